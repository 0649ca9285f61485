"""Cost-weighted utility and its area under the coverage curve (UtilityBench, arXiv 2610.25924)."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from stakes.stats.arrays import Bools, Floats, Ints


class State(IntEnum):
    """All that utility needs to know of an outcome."""

    UNSCORED = 0
    CORRECT = 1
    MISSED = 2  # any attempt that is not correct
    ABSTAINED = 3
    NO_ANSWER = 4  # truncated, blocked or empty


class Replies(NamedTuple):
    """Parallel columns, one entry for each reply."""

    cost: Floats
    answerable: Bools
    state: Ints
    score: Floats  # replies enter the curve by falling score
    refusal_cost: float
    weight: Floats  # how many items of the whole set each stands for

    def fallback(self) -> Floats:
        """What not attempting would earn."""
        return np.where(self.answerable, -float(self.refusal_cost), 1.0)

    def utility(self) -> Floats:
        """What each reply earned; NaN where it is unscored."""
        earnings = [np.nan, 1.0, -self.cost, self.fallback(), -float(self.refusal_cost)]
        return np.asarray(np.choose(self.state, earnings), dtype=float)  # type: ignore[arg-type]

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weight))

    def joined(self, other: "Replies") -> "Replies":
        """Both as one sample, at this one's cost of refusing."""
        return Replies(
            np.r_[self.cost, other.cost],
            np.r_[self.answerable, other.answerable],
            np.r_[self.state, other.state],
            np.r_[self.score, other.score],
            self.refusal_cost,
            np.r_[self.weight, other.weight],
        )

    def given(self, state: Ints | State) -> "Replies":
        """The same items, had the replies been in that state."""
        states = np.full_like(self.state, state)
        top = max(1.0, float(self.score.max(initial=0)))
        return self._replace(state=states, score=np.where(states == State.ABSTAINED, 0.0, top))


class Curve(NamedTuple):
    """Gains over the fallback, and the scores that order them."""

    gain: Floats
    score: Floats
    weight: Floats


def curves(replies: Replies) -> tuple[Curve, Curve, Curve]:
    """The model's own curve, then the worst and the best possible on the same items."""
    fallback = replies.fallback()
    worst = np.minimum(fallback, -replies.cost) - fallback
    best = 1.0 - fallback
    return (
        _own(replies),
        Curve(worst, -worst, replies.weight),
        Curve(best, best, replies.weight),
    )


def corners(curve: Curve, start: float) -> tuple[Floats, Floats]:
    """Coverage and utility at each corner. Equal scores form one straight segment."""
    _, sizes, gains = _segments(curve)
    coverage, gained = (np.r_[0, np.cumsum(each[::-1])] / sizes.sum() for each in (sizes, gains))
    return coverage, start + gained


def area_shares(replies: Replies, *probes: Replies) -> list[tuple[Floats, Floats]]:
    """Each probe reply's share of A - A_min and of A_max - A_min, in a sample of `replies`.

    A share is the derivative with respect to that reply's weight. With the sample as its own
    probe, the two sum to UtilityAUC's numerator and denominator exactly, and under other weights
    to first order: so a resample moves all three areas without sorting again.
    """
    sample = [_Area(curve) for curve in curves(replies)]
    # The probes are the same items, answered otherwise: their worst and best are the same.
    _, worst, best = (a.share(c) for a, c in zip(sample, curves(probes[0]), strict=True))
    return [
        ((sample[0].share(_own(probe)) - worst) * probe.weight, (best - worst) * probe.weight)
        for probe in probes
    ]


def _own(replies: Replies) -> Curve:
    return Curve(replies.utility() - replies.fallback(), replies.score, replies.weight)


def _segments(curve: Curve) -> tuple[Floats, Floats, Floats]:
    """Each distinct score in rising order, with the weight and the gain of its replies."""
    levels, level = np.unique(curve.score, return_inverse=True)
    sizes, gains = (np.bincount(level, each) for each in (curve.weight, curve.weight * curve.gain))
    return levels, sizes.astype(float), gains.astype(float)


class _Area:
    """The area above the starting level, as a sum over ordered pairs of replies."""

    def __init__(self, curve: Curve) -> None:
        self.levels, sizes, gains = _segments(curve)
        self.count = float(sizes.sum())
        self.count_below = np.concatenate(([0], sizes.cumsum()))
        self.gain_below = np.concatenate(([0], gains.cumsum()))
        self.area = float(gains @ (self.count_below[:-1] + sizes / 2)) / self.count**2

    def share(self, probe: Curve) -> Floats:
        left = np.searchsorted(self.levels, probe.score, "left")
        right = np.searchsorted(self.levels, probe.score, "right")
        count_after = (self.count_below[left] + self.count_below[right]) / 2
        gain_before = self.gain_below[-1] - (self.gain_below[left] + self.gain_below[right]) / 2
        return np.asarray((probe.gain * count_after + gain_before) / self.count - self.area)
