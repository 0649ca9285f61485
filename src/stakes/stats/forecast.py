"""What a figure will be on the whole sheet, from the units that have been asked so far.

The test is Owen's empirical likelihood, which allows for skew, with the finite-population
correction and one pseudo-unit on the side in doubt. Units are numbered in the order of play.
"""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from stakes.stats.arrays import ROUNDING, Floats
from stakes.stats.estimators import Ratio, Smooth, Term, Totals, signed_terms
from stakes.stats.utility import State

FIRST_LOOK, GROWTH = 24, 1.3
# The pseudo-unit is spread over so many real ones, picked in proportion to what is at stake.
_PIECES = (np.arange(8) + 0.5) / 8


class Look(NamedTuple):
    """A point at which a run may stop."""

    chosen: int  # the first units were put there on purpose, and are no random sample
    asked: int
    total: int

    @property
    def share(self) -> float:
        """Of the units in random order, how many have been asked."""
        rest = self.total - self.chosen
        return (self.asked - self.chosen) / rest if rest else 1.0


def looks(total: int, chosen: int = 0) -> list[Look]:
    """The last is the whole sheet. One within a tenth of that would save too little."""
    sizes, size = [chosen] if 0 < chosen < total else [], FIRST_LOOK
    while size < 0.9 * (total - chosen):
        sizes.append(chosen + size)
        size = math.ceil(GROWTH * size)
    return [Look(chosen, asked, total) for asked in (*sizes, total)]


class Forecast(NamedTuple):
    value: float
    least: float  # whatever the units that are left may bring
    most: float
    share: float  # as its look has it
    parts: Floats  # how far each unit of the sample moves the value
    weights: Floats  # and its share of the denominator
    lowest: Floats  # the least and the most by which each unit of the sheet could move it
    highest: Floats

    def __neg__(self) -> "Forecast":
        ends = -self.value, -self.most, -self.least
        return Forecast(*ends, self.share, -self.parts, self.weights, -self.highest, -self.lowest)

    def plus(self, other: "Forecast") -> "Forecast":
        """Paired by unit, so both must come from the same look."""
        return Forecast(
            self.value + other.value,
            self.least + other.least,
            self.most + other.most,
            self.share,
            self.parts + other.parts,
            (self.weights + other.weights) / 2,
            self.lowest + other.lowest,
            self.highest + other.highest,
        )

    @property
    def variance(self) -> float:
        return float(self.parts.var()) * len(self.parts) * (1 - self.share) if self.share < 1 else 0

    def is_above(self, bound: float, z: float) -> bool:
        """Whether the whole sheet's figure is above the bound, by z standard errors' evidence."""
        if self.least > bound + ROUNDING:
            return True
        if self.value <= bound + ROUNDING or self.share == 1:
            return False
        null = self.parts.mean() + (bound - self.value) / len(self.parts)
        excess = np.concatenate([self.parts, self.pseudo_unit()]) - null
        counts = np.ones(len(excess))
        counts[len(self.parts) :] = 1 / len(_PIECES)
        return 2 * _log_likelihood_ratio(excess, counts) > z**2 * (1 - self.share)

    def pseudo_unit(self) -> Floats:
        order = np.argsort(self.lowest)
        reach = np.cumsum((self.highest - self.lowest)[order])
        return np.asarray(self.lowest[order[np.searchsorted(reach, _PIECES * reach[-1])]])

    def flip_error(self, bound: float) -> float:
        """The standard error by which the whole sheet's sign-flip test of a bound will go."""
        changes = self.parts + (self.value - bound) * self.weights
        return math.sqrt(float(changes @ changes) * self.share)


def forecast(estimator: Smooth, look: Look) -> Forecast | None:
    """None where the figure is undefined so far. Units beyond the look count as unknown."""
    if not look.share:
        return None
    total = None
    for sign, term in signed_terms(estimator):
        if (own := _of_term(term, look)) is None:
            return None
        own = own if sign > 0 else -own
        total = own if total is None else total.plus(own)
    return total


def _of_term(term: Term, look: Look) -> Forecast | None:
    unknown = term.unit >= look.asked
    if isinstance(term, Ratio):
        term = replace(term, numerator=np.where(unknown, np.nan, term.numerator))
    else:
        term = replace(term, state=np.where(unknown, State.UNSCORED, term.state))
    sample = term.weighted(np.where(term.unit < look.chosen, 1, 1 / look.share))
    seen = sample.totals()
    if (value := seen.value) is None:
        return None
    whole = float(seen.observed[:, 1].sum())

    def by_unit(totals: Totals, column: Floats) -> Floats:
        return np.bincount(totals.units, column / whole, look.total)[look.chosen :].astype(float)

    def moves(totals: Totals, sums: Floats) -> Floats:
        return by_unit(totals, sums[:, 0] - value * sums[:, 1])

    filled = sample.filled("low")
    if isinstance(sample, Ratio) or isinstance(filled, Ratio):
        every = filled.totals()
    else:
        every = filled.totals(sample.scored())
    least, most = (value, value) if look.share == 1 else _certain_range(term)
    n = look.asked - look.chosen
    parts, weights = moves(seen, seen.observed)[:n], by_unit(seen, seen.observed[:, 1])[:n]
    ends = moves(every, every.low), moves(every, every.high)
    return Forecast(value, least, most, look.share, parts, weights, *ends)


def _certain_range(term: Term) -> tuple[float, float]:
    """Only a ratio that has a place for each unknown unit has one."""
    if not isinstance(term, Ratio) or not term.denominator[term.unscored].any():
        return -math.inf, math.inf
    known, whole = np.nansum(term.numerator), term.denominator.sum()
    low, high = (known + bound[term.unscored].sum() for bound in (term.floor, term.ceiling))
    return float(low / whole), float(high / whole)


def _log_likelihood_ratio(excess: Floats, counts: Floats) -> float:
    """Against a mean of zero or less. It is the gain of the best fixed bet on these values."""
    if counts @ excess <= 0:
        return 0.0
    if excess.min() >= 0:
        return math.inf
    low, high = 0.0, -1 / float(excess.min())
    for _ in range(16):
        bet = (low + high) / 2
        low, high = (bet, high) if counts @ (excess / (1 + bet * excess)) > 0 else (low, bet)
    return float(counts @ np.log1p(low * excess))
