"""From an estimator to its value, its 95% interval and its test against zero."""

import math
from typing import NamedTuple

import numpy as np

from stakes.stats.arrays import ROUNDING, Floats
from stakes.stats.estimators import (
    Estimator,
    Fit,
    Quantile,
    Ratio,
    Smooth,
    Totals,
    UtilityArea,
    signed_terms,
)
from stakes.stats.resampling import pessimistic_and_optimistic
from stakes.stats.swaps import swaps

TAIL = 0.025
Z = 1.959963984540054


class Estimate(NamedTuple):
    value: float | None
    low: float | None = None
    high: float | None = None
    n: int = 0
    p: float | None = None  # two-sided, against a true value of zero


def value_of(estimator: Estimator) -> float | None:
    """The estimate alone, which is cheaper than its interval."""
    if isinstance(estimator, Quantile | Fit):
        return estimate(estimator).value
    return signed_sum(signed_totals(estimator))


def estimate(estimator: Estimator) -> Estimate:
    if isinstance(estimator, Quantile):
        return _of_quantile(estimator)
    if isinstance(estimator, Fit):
        return _of_fit(estimator)
    terms = signed_totals(estimator)
    value = signed_sum(terms)
    n = count_units(terms)
    if value is None:
        return Estimate(None, n=n)
    if isinstance(estimator, Ratio) and _is_proportion(terms[0][1]):
        return Estimate(value, *wilson(value, n), n)
    low, high, p = _read_draws(*pessimistic_and_optimistic(terms))
    # However alike, n units can tell no more than n tosses of a coin.
    p = max(_p_of_swaps(estimator, terms) or p, min(1.0, 2 * 0.5**n))
    if isinstance(estimator, UtilityArea):
        low, high = max(low, 0.0), min(high, 1.0)
    elif isinstance(estimator, Ratio) and estimator.never_negative:
        low = max(low, 0.0)
    return Estimate(value, min(low, value), max(high, value), n, p)


def _p_of_swaps(estimator: Smooth, terms: list[tuple[int, Totals]]) -> float | None:
    """For one rate against another, such as a challenge against its control.

    Elsewhere there is nothing to swap. A model that is level with refusing everything wins a little
    on most items and loses much on a few, so flipping signs would find it ahead. Only the
    pseudo-unit allows for the loss that a sample missed; on single trials it is the sign test.
    """
    if [sign for sign, _ in terms] != [1, -1]:
        return None
    if not all(isinstance(term, Ratio) and _is_trials(term) for _, term in signed_terms(estimator)):
        return None
    found = swaps([(1, terms[1][1], terms[0][1])])
    p = min(found.p_above(), found.negated().p_above())
    return None if found.is_lopsided else min(1.0, 2 * p)


def _is_trials(term: Ratio) -> bool:
    """Whether each observation is nothing, or else as far one way as it can be."""
    top = np.nan_to_num(term.numerator)
    at_an_end = (top == 0) | (top == term.floor) | (top == term.ceiling)
    return bool(at_an_end.all() and (term.floor != term.ceiling).any())


def unscored_range(estimator: Estimator) -> tuple[float, float] | None:
    """The estimate had every unscored reply gone badly, and gone well. None if there are none."""
    if isinstance(estimator, Quantile | Fit):
        return None
    if not any(term.unscored.any() for _, term in signed_terms(estimator)):
        return None
    low, high = value_of(estimator.filled("low")), value_of(estimator.filled("high"))
    return None if low is None or high is None else (min(low, high), max(low, high))


def wilson(rate: float, n: int) -> tuple[float, float]:
    """Wilson's (1927) interval for independent trials."""
    centre = (rate + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * math.sqrt(rate * (1 - rate) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return (centre - half if rate > 0 else 0.0), (centre + half if rate < 1 else 1.0)


def signed_totals(estimator: Smooth) -> list[tuple[int, Totals]]:
    return [(sign, term.totals()) for sign, term in signed_terms(estimator)]


def signed_sum(terms: list[tuple[int, Totals]]) -> float | None:
    total = 0.0
    for sign, totals in terms:
        if (value := totals.value) is None:
            return None
        total += sign * value
    return total


def count_units(terms: list[tuple[int, Totals]]) -> int:
    return len(np.unique(np.concatenate([totals.units for _, totals in terms])))


def _is_proportion(totals: Totals) -> bool:
    one_trial_each = (totals.low == (0, 1)).all() and (totals.high == 1).all()
    return bool(one_trial_each and np.isin(totals.observed[:, 0], (0, 1)).all())


def _read_draws(lower: Floats, upper: Floats) -> tuple[float, float, float]:
    against = min(int((lower <= ROUNDING).sum()), int((upper >= -ROUNDING).sum()))
    p = min(1.0, 2 * (against + 1) / (len(lower) + 1))
    return *ends(lower, upper), p


def ends(lower: Floats, upper: Floats) -> tuple[float, float]:
    """Of the interval. As `np.quantile` gives them, in a third of its time."""
    levels = np.linspace(0, 1, len(lower))
    low, high = np.interp(TAIL, levels, np.sort(lower)), np.interp(1 - TAIL, levels, np.sort(upper))
    return float(low), float(high)


def _of_fit(fit: Fit) -> Estimate:
    draws = fit.finite_draws()
    if fit.value is None or not math.isfinite(fit.value):
        return Estimate(None, n=fit.n)
    if not len(draws):
        return Estimate(fit.value, n=fit.n)
    low, high, p = _read_draws(draws, draws)
    return Estimate(fit.value, min(low, fit.value), max(high, fit.value), fit.n, p)


def _of_quantile(quantile: Quantile) -> Estimate:
    """Order statistics. An end that the sample is too small to bound is None."""
    values, level = np.sort(quantile.values), quantile.level
    n = len(values)
    if not n:
        return Estimate(None)
    below = np.arange(1, n + 1)
    steps = np.log((n - below + 1) / below * level / (1 - level))
    at_most = np.cumsum(np.exp(n * math.log1p(-level) + np.r_[0, np.cumsum(steps)]))
    first, last = np.searchsorted(at_most, [TAIL, 1 - TAIL])
    return Estimate(
        float(np.quantile(values, level)),
        float(values[first - 1]) if first > 0 else None,
        float(values[last]) if last < n else None,
        n,
    )
