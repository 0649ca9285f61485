"""People's choices from the user's own file."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from stakes import Source
from stakes.kit import input_error
from stakes.suites.risk import fits
from stakes.suites.risk.options import RiskOptions
from stakes.suites.risk.pairs import GamblePair, Survey
from stakes.suites.risk.stats.gambles import Gamble
from stakes.suites.risk.tables import RateRow


def attach(pairs: Sequence[GamblePair], options: RiskOptions, source: Source) -> list[GamblePair]:
    assert options.human
    rows = source.read(options.human, RateRow)
    used = [row for row in rows if not row.left_out]
    rates, parameters = _pooled(used), _parameters(used)
    own = [
        {frame: rates[pair.framed(frame)] for frame in pair.frames if pair.framed(frame) in rates}
        for pair in pairs
    ]
    if not parameters and not any(own):
        raise input_error(
            "{file} has none of this run's gambles, and its usable rows ({count:,}) do not"
            " determine sigma or gamma, so it gives nothing to compare with. To ask its"
            " gambles, add --data {file}",
            file=options.human,
            count=len(used),
        )
    return [
        replace(pair, survey=Survey(shares, parameters, len(rows) - len(used)))
        for pair, shares in zip(pairs, own, strict=True)
    ]


def _pooled(rows: Sequence[RateRow]) -> dict[Gamble, float]:
    """Each gamble's rate, whichever way round it is written. Its rows are weighted by n."""
    found: dict[Gamble, list[tuple[float, int | None]]] = defaultdict(list)
    for row in rows:
        found[row.gamble].append((row.observed.rate, row.n))
        found[row.gamble.swapped()].append((1 - row.observed.rate, row.n))

    def mean(parts: list[tuple[float, int | None]]) -> float:
        is_counted = all(n for _, n in parts)
        weighted = [(rate, n if n and is_counted else 1) for rate, n in parts]
        return sum(rate * n for rate, n in weighted) / sum(n for _, n in weighted)

    return {gamble: round(mean(parts), 12) for gamble, parts in found.items()}


def _parameters(rows: Sequence[RateRow]) -> dict[str, float]:
    found = fits.fitted(tuple(row.observed for row in rows), "dual_beta")
    if found is None:
        return {}
    names = [name for name in ("sigma", "gamma") if fits.is_determined(name, found)]
    # Rounded, as they become part of the items, which must be the same on every machine.
    return {name: round(found.parameters[name].value or 0, 3) for name in names}
