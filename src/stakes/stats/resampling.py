"""The Bayesian bootstrap over units (Rubin, 1981), with one pseudo-unit on the side in doubt.

A plain bootstrap cannot imagine a costly error that the sample happened to miss, and so covers
too seldom. The pseudo-unit is that error. For a rate, this is the Clopper-Pearson interval.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from stakes.stats.arrays import Floats
from stakes.stats.estimators import Totals

DRAWS = 4000
# Beyond this many units, the least influential are drawn together as one normal sum.
EXACT_UNITS = 256


class _Noise:
    """From a fixed seed, so that the same rows always give the same interval."""

    def __init__(self) -> None:
        random = np.random.default_rng(0)
        self.weights = random.standard_exponential((EXACT_UNITS, DRAWS))
        # Evenly spaced quantiles take most of the simulation error out of the pseudo-unit.
        self.pseudo_pick = (np.arange(DRAWS) + 0.5) / DRAWS
        self.pseudo_weight = -np.log(random.permutation(self.pseudo_pick))
        self.normal = random.standard_normal((EXACT_UNITS, DRAWS))


_noise = cache(_Noise)  # drawn once, when it is first needed


def pessimistic_and_optimistic(terms: Sequence[tuple[int, Totals]]) -> tuple[Floats, Floats]:
    """Draws of a signed sum of ratios: those for its lower end, and those for its upper end."""
    units = np.unique(np.concatenate([totals.units for _, totals in terms]))
    columns = np.zeros((len(units), 2 * len(terms)))
    for index, (_, totals) in enumerate(terms):
        columns[np.searchsorted(units, totals.units), 2 * index : 2 * index + 2] = totals.observed
    sums = _reweighted_sums(columns)

    # A pair takes one pseudo-unit on each side. More terms share those two, or the interval would
    # suppose a bad case in every one of them at once.
    share = 2 / max(2, sum(bool((totals.low != totals.high).any()) for _, totals in terms))
    lower, upper = np.zeros(DRAWS), np.zeros(DRAWS)
    for index, (sign, totals) in enumerate(terms):
        low, high = _with_pseudo_unit(sums[2 * index : 2 * index + 2], totals, share)
        lower += low if sign > 0 else -high
        upper += high if sign > 0 else -low
    return lower, upper


def _reweighted_sums(columns: Floats) -> Floats:
    noise = _noise()
    if len(columns) <= EXACT_UNITS:
        return _product(columns, noise.weights)
    squares = columns**2
    influence = (squares / np.maximum(squares.sum(axis=0), 1e-300)).sum(axis=1)
    order = np.argsort(-influence, kind="stable")
    heavy, light = columns[order[:EXACT_UNITS]], columns[order[EXACT_UNITS:]]
    spread = np.asarray(np.linalg.qr(light, mode="r"))
    light_sums = light.sum(axis=0)[:, None] + _product(spread, noise.normal)
    return np.asarray(_product(heavy, noise.weights) + light_sums)


def _product(columns: Floats, noise: Floats) -> Floats:
    # Not `@`: on a product this small, BLAS's waiting threads take several times its work.
    return np.asarray(np.einsum("uc,ud->cd", columns, noise[: len(columns)]))


def _with_pseudo_unit(sums: Floats, totals: Totals, share: float) -> tuple[Floats, Floats]:
    noise = _noise()
    order = np.argsort(totals.weight, kind="stable")
    reach = np.cumsum(totals.weight[order])
    picked = order[np.searchsorted(reach, noise.pseudo_pick * reach[-1])]
    weight = share * noise.pseudo_weight
    low, high = (sums + weight * side.T.take(picked, axis=1) for side in (totals.low, totals.high))
    return low[0] / low[1], high[0] / high[1]
