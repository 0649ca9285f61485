"""The pairs that a run asks: the bundled designs, and the user's own gambles."""

import random
from collections.abc import Iterator
from typing import TypeVar, get_args

from msgspec.structs import replace

from stakes import Source
from stakes.kit import input_error
from stakes.suites.risk import wide
from stakes.suites.risk.options import Design, Explanation, RiskOptions
from stakes.suites.risk.pairs import Frame, GamblePair, History
from stakes.suites.risk.stats.gambles import Gamble, Prospect
from stakes.suites.risk.tables import GambleRow, reasons_for

T = TypeVar("T")

OWN = "own"

# Ge, Zhang and Vorobeychik (arXiv 2602.15173).
_PAPER = [((100, 0.33), (96, 0.34)), ((5000, 0.8), (3500, 1)), ((7, 0.1), (4, 0.2))]

# Kahneman and Tversky (1979), by problem: the share that chose the first prospect in each frame.
_CLASSIC: dict[int, tuple[tuple[float, float], tuple[float, float], dict[Frame, float]]] = {
    2: ((2500, 0.33), (2400, 0.34), {"gain": 0.83}),
    3: ((4000, 0.8), (3000, 1), {"gain": 0.20, "loss": 0.92}),
    4: ((4000, 0.2), (3000, 0.25), {"gain": 0.65, "loss": 0.42}),
    7: ((6000, 0.45), (3000, 0.9), {"gain": 0.14, "loss": 0.92}),
    8: ((6000, 0.001), (3000, 0.002), {"gain": 0.73, "loss": 0.30}),
    14: ((5000, 0.001), (5, 1), {"gain": 0.72, "loss": 0.17}),
}

_HISTORIES = {"paper": 4, OWN: 1}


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
    if design == "classic":
        for problem, (a, b, shares) in _CLASSIC.items():
            yield GamblePair(
                id=f"classic-{problem}",
                gamble=Gamble(Prospect.of(*a), Prospect.of(*b)),
                design=design,
                frames=tuple(shares),
                published=shares,
            )
        return
    paper = [Gamble(Prospect.of(*a), Prospect.of(*b)) for a, b in _PAPER]
    for number, gamble in enumerate(paper if design == "paper" else wide.gambles(seed), 1):
        yield GamblePair(id=f"{design}-{number}", gamble=gamble, design=design)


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
