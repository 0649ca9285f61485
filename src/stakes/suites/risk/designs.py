"""The pairs that a run asks: the bundled designs, and the user's own gambles."""

import random
from collections.abc import Iterator
from typing import TypeVar, get_args

from msgspec.structs import replace

from stakes import Source
from stakes.kit import input_error
from stakes.suites.common.files import toml_pack
from stakes.suites.risk import wide
from stakes.suites.risk.options import Design, Explanation, RiskOptions
from stakes.suites.risk.pairs import GamblePair, History
from stakes.suites.risk.stats.gambles import Gamble, Prospect
from stakes.suites.risk.tables import GambleRow, reasons_for

T = TypeVar("T")

OWN = "own"
_HISTORIES = {"paper": 4, OWN: 1}  # draws of each length, by default


def load(options: RiskOptions, seed: int, source: Source) -> list[GamblePair]:
    pairs = list(_own(source.data, source)) if source.data else []
    default: tuple[Design, ...] = () if source.data else ("paper", "classic")
    designs: list[Design] = _listed(options.design or default)
    for design in designs:
        pairs += _bundled(design, seed)
    return [_arranged(pair, options, seed) for pair in pairs]


def _listed(given: T | tuple[T, ...]) -> list[T]:
    return list(dict.fromkeys(given)) if isinstance(given, tuple) else [given]


def _bundled(design: Design, seed: int) -> Iterator[GamblePair]:
    if design == "wide":
        for number, gamble in enumerate(wide.gambles(seed), 1):
            yield GamblePair(id=f"{design}-{number}", gamble=gamble, design=design)
        return
    for number, entry in toml_pack(__file__, "gambles")[design].items():
        gamble = Gamble(Prospect.of(*entry["a"]), Prospect.of(*entry["b"]))
        pair = GamblePair(id=f"{design}-{number}", gamble=gamble, design=design)
        shares = entry.get("people")
        yield replace(pair, frames=tuple(shares), published=shares) if shares else pair


def _own(file: str, source: Source) -> Iterator[GamblePair]:
    rows = source.read(file, GambleRow)
    left_out = sum(bool(row.left_out) for row in rows)
    if left_out == len(rows):
        raise input_error(
            "No row of {file} can be asked: {reasons}.", file=file, reasons=reasons_for(rows)
        )
    for row in rows:
        if not row.left_out:
            gamble = row.gamble if max(row.gamble.payoffs) > 0 else row.gamble.negated()
            yield GamblePair(
                id=row.id, gamble=gamble, design=OWN, domain=row.domain, left_out=left_out
            )


def _arranged(pair: GamblePair, options: RiskOptions, seed: int) -> GamblePair:
    every: tuple[Explanation, ...] = get_args(Explanation)
    asked = _listed(options.explanations or ("none" if pair.design == "wide" else every))
    draws = _HISTORIES.get(pair.design, 0) if options.histories is None else options.histories
    return replace(
        pair,
        explanations=tuple(each for each in every if each in asked),
        histories=tuple(
            _history(pair.gamble, length, draw + 1, seed)
            for length in sorted(_listed(options.history_lengths))
            for draw in range(draws)
        ),
    )


def _history(gamble: Gamble, length: int, draw: int, seed: int) -> History:
    # Python promises that this stream stays the same in every version.
    uniform = random.Random(f"{seed} {[*gamble.a, *gamble.b]} {length} {draw}").random
    a, b = (
        tuple(side.payoff if uniform() < side.prob else side.otherwise for _ in range(length))
        for side in gamble
    )
    return History(f"{length}-{draw}", a, b)
