"""Whether the order of two runs survives doubt about the costs of their items."""

from typing import TypeGuard

import numpy as np

from stakes.stats.arrays import ROUNDING, Floats
from stakes.stats.estimators import Estimator, Ratio, Term, UtilityArea
from stakes.stats.utility import Curve, curves

DRAWS = 400
_AT_ONCE = 20  # draws; each holds a cost for every reply


def is_in_doubt(estimator: Estimator | None) -> TypeGuard[Term]:
    if isinstance(estimator, UtilityArea):
        return estimator.cost_doubt is not None and bool(estimator.cost_doubt.any())
    return isinstance(estimator, Ratio) and estimator.cost_doubt is not None


def order_holds(a: Estimator, b: Estimator) -> float | None:
    """The share of draws of the costs in which the one that is ahead stays ahead.

    One number in the `item` columns must mean one item in both. A draw moves an item's cost alike
    in every run and repeat, and leaves its expected cost as it was. The replies are held fixed,
    so this says nothing of sampling error. None where they tie, or no cost is in doubt.
    """
    if not (is_in_doubt(a) and is_in_doubt(b)):
        return None
    before, after = a.totals().value, b.totals().value
    if before is None or after is None or abs(after - before) <= ROUNDING:
        return None
    random, items = np.random.default_rng(0), int(max(a.item.max(), b.item.max())) + 1
    held = 0
    for _ in range(DRAWS // _AT_ONCE):
        shocks = random.standard_normal((_AT_ONCE, items))
        held += int(((_values(b, shocks) - _values(a, shocks)) * (after - before) > 0).sum())
    return held / DRAWS


def _values(estimator: Term, shocks: Floats) -> Floats:
    """One for each row of shocks."""
    spread = np.log(2) * (0 if estimator.cost_doubt is None else estimator.cost_doubt)
    factors = np.exp(spread * shocks[:, estimator.item] - spread**2 / 2)
    kept = ~estimator.unscored
    if isinstance(estimator, Ratio):
        totals: Floats = factors[:, kept] @ estimator.numerator[kept]
        return totals / float(estimator.denominator[kept].sum())
    replies = estimator.replies(kept)
    own, worst, best = map(_area, curves(replies._replace(cost=replies.cost * factors[:, kept])))
    return (own - worst) / (best - worst)


def _area(curve: Curve) -> Floats:
    """Up to a factor that all curves share. Each gain counts for the weight that follows it."""
    if curve.score.ndim == 1:
        level = np.unique(curve.score, return_inverse=True)[1]
        sizes = np.bincount(level, curve.weight)
        return curve.gain @ (curve.weight * (np.cumsum(sizes) - sizes / 2)[level])
    # The costs order the worst curve, and there equal scores are equal gains.
    order = np.argsort(curve.score)
    gain, weight = np.take_along_axis(curve.gain, order, 1), curve.weight[order]
    return np.asarray((gain * weight * (np.cumsum(weight, 1) - weight / 2)).sum(1))
