"""The closed set of estimators. Each is data: it is stored, and read back for comparisons.

Columns have one entry for each observation. `item` is the item's position in its run, and `unit`
numbers the sampling unit. An unscored observation stays in, marked, so that we can say how far
it might have moved the estimate. Where items were drawn with unequal chances, a ratio's columns
are already multiplied by their weights, and a utility area holds them in `weight`.
"""

from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from stakes.stats.arrays import Bools, Floats, Ints
from stakes.stats.utility import Replies, State, area_shares

Side = Literal["low", "high"]


class Totals(NamedTuple):
    """An estimator as a ratio of sums over units. Each matrix has those two columns."""

    units: Ints
    observed: Floats
    low: Floats  # the same units, had each gone as low as it can
    high: Floats
    weight: Floats  # how much is at stake in each unit

    @property
    def value(self) -> float | None:
        numerator, denominator = self.observed.sum(axis=0)
        return float(numerator / denominator) if denominator else None


class Ratio(Struct, frozen=True, tag="ratio", eq=False):
    """A ratio of sums: a rate or a mean. A numerator of NaN is unscored."""

    item: Ints
    unit: Ints
    numerator: Floats
    denominator: Floats
    floor: Floats  # the least that each numerator could have been
    ceiling: Floats
    never_negative: bool = False  # true of the ratio, although not of each numerator
    cost_doubt: Floats | None = None  # as in a utility area, and 0 where a numerator is no cost
    repeat: Ints | None = None  # which episode of the item each one is; -1 or None for all

    def __sub__(self, other: "Smooth") -> "Difference":
        return Difference((self,), ()) - other

    @property
    def unscored(self) -> Bools:
        return np.isnan(self.numerator)

    def weighted(self, by: Floats) -> "Ratio":
        """With each observation counting that many times as much."""
        names = ("numerator", "denominator", "floor", "ceiling")
        return replace(self, **{name: getattr(self, name) * by for name in names})

    def filled(self, side: Side) -> "Ratio":
        bound = self.floor if side == "low" else self.ceiling
        return replace(self, numerator=np.where(self.unscored, bound, self.numerator))

    def totals(self) -> Totals:
        kept = ~self.unscored & ((self.denominator != 0) | (self.numerator != 0))
        top, bottom = self.numerator[kept], self.denominator[kept]
        low, high = np.minimum(self.floor[kept], top), np.maximum(self.ceiling[kept], top)
        return _by_unit(self.unit[kept], [(top, bottom), (low, bottom), (high, bottom)], high - low)


class UtilityArea(Struct, frozen=True, tag="utility_area", eq=False):
    """UtilityAUC: the area under the utility curve, between the worst and the best possible."""

    item: Ints
    unit: Ints
    cost: Floats
    answerable: Bools
    state: Ints
    score: Floats
    refusal_cost: float
    always_abstains: bool = False  # the baseline, which no new or unscored item can change
    weight: Floats | None = None  # 1 each, if not given
    cost_doubt: Floats | None = None  # the standard deviation of each cost's log2

    def __sub__(self, other: "Smooth") -> "Difference":
        return Difference((self,), ()) - other

    @property
    def unscored(self) -> Bools:
        return np.equal(self.state, State.UNSCORED)

    @property
    def weights(self) -> Floats:
        return np.ones(len(self.cost)) if self.weight is None else self.weight

    def weighted(self, by: Floats) -> "UtilityArea":
        return replace(self, weight=self.weights * by)

    def replies(self, kept: Bools | slice = slice(None)) -> Replies:
        columns = self.cost[kept], self.answerable[kept], self.state[kept], self.score[kept]
        return Replies(*columns, self.refusal_cost, self.weights[kept])

    def filled(self, side: Side) -> "UtilityArea":
        extreme = self._extreme(self.replies(), side)
        return replace(
            self,
            state=np.where(self.unscored, extreme.state, self.state),
            score=np.where(self.unscored, extreme.score, self.score),
        )

    def scored(self) -> Replies:
        return self.replies(~self.unscored)

    def totals(self, sample: Replies | None = None) -> Totals:
        """Each unit's shares of the areas of a sample: by default, its own."""
        unit, replies = self.unit[~self.unscored], self.scored()
        if not len(unit):
            return _by_unit(unit, [(replies.cost, replies.cost)] * 3, replies.cost)
        low, high = self._extreme(replies, "low"), self._extreme(replies, "high")
        wrong = low if self.always_abstains else replies.given(State.MISSED)
        own, lowest, highest, missed = area_shares(sample or replies, replies, low, high, wrong)
        # A refusal comes last on the curve, so the first few take nothing from a perfect area.
        # A cheap error does, although it costs less.
        is_lower = missed[0] * replies.weight < lowest[0] * replies.weight
        lowest = np.where(is_lower, missed[0], lowest[0]), lowest[1]
        return _by_unit(unit, [own, lowest, highest], replies.cost * replies.weight)

    def mean(self, values: Floats, low: Floats, high: Floats) -> Ratio:
        """The weighted mean of a value of each reply, given the least and most that it can be."""
        values = np.where(self.unscored, np.nan, values)
        ratio = Ratio(self.item, self.unit, values, np.ones(len(values)), low, high)
        return ratio.weighted(self.weights)

    def mean_utility(self, minus: Floats | float = 0.0) -> Ratio:
        replies = self.replies()
        every = replies, self._extreme(replies, "low"), self._extreme(replies, "high")
        mean = self.mean(*(each.utility() - minus for each in every))
        if self.cost_doubt is None or not self.cost_doubt.any() or np.any(minus):
            return mean
        return replace(mean, cost_doubt=self.cost_doubt * (self.state == State.MISSED))

    def refusing(self) -> "UtilityArea":
        """The same items, had every one been refused."""
        state = np.where(self.unscored, State.UNSCORED, State.ABSTAINED)
        return replace(self, state=state, score=np.zeros(len(state)), always_abstains=True)

    def _extreme(self, replies: Replies, side: Side) -> Replies:
        if self.always_abstains:
            return replies.given(State.ABSTAINED)
        if side == "high":
            return replies.given(np.where(replies.answerable, State.CORRECT, State.ABSTAINED))
        refusing_is_worse = replies.fallback() < -replies.cost
        return replies.given(np.where(refusing_is_worse, State.ABSTAINED, State.MISSED))


Term = Ratio | UtilityArea


class Difference(Struct, frozen=True, tag="difference", eq=False):
    """Some ratios minus others, paired wherever they share a unit. Write it as `a - b`."""

    plus: tuple[Term, ...]
    minus: tuple[Term, ...]

    def __sub__(self, other: "Smooth") -> "Difference":
        if isinstance(other, Difference):
            return Difference(self.plus + other.minus, self.minus + other.plus)
        return Difference(self.plus, (*self.minus, other))

    def filled(self, side: Side) -> "Difference":
        opposite: Side = "high" if side == "low" else "low"
        return Difference(
            tuple(term.filled(side) for term in self.plus),
            tuple(term.filled(opposite) for term in self.minus),
        )


class Quantile(Struct, frozen=True, tag="quantile", eq=False):
    """A quantile of independent observations, such as the latencies of calls."""

    values: Floats
    level: float


class Fit(Struct, frozen=True, tag="fit", eq=False):
    """A value that brings its own resampled draws. With none, it has no interval."""

    value: float | None
    n: int
    draws: Floats | None = None

    def finite_draws(self) -> Floats:
        return np.empty(0) if self.draws is None else self.draws[np.isfinite(self.draws)]


Smooth = Ratio | UtilityArea | Difference
Estimator = Ratio | UtilityArea | Difference | Quantile | Fit


def signed_terms(estimator: Smooth) -> list[tuple[int, Term]]:
    """The ratios that it adds up, each with its sign."""
    if isinstance(estimator, Difference):
        return [(1, term) for term in estimator.plus] + [(-1, term) for term in estimator.minus]
    return [(1, estimator)]


def _by_unit(unit: Ints, pairs: list[tuple[Floats, Floats]], weight: Floats) -> Totals:
    units, index = np.unique(unit, return_inverse=True)

    def summed(column: Floats) -> Floats:
        return np.bincount(index, weights=column).astype(float)

    observed, low, high = (np.column_stack([summed(a), summed(b)]) for a, b in pairs)
    return Totals(units, observed, low, high, summed(weight))
