"""One figure measured under several readings of the same replies, put together item by item."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import astuple, replace

from stakes.stats.arrays import ROUNDING, Floats, Ints
from stakes.stats.estimators import Difference, Estimator, Ratio, Smooth, Term, signed_terms
from stakes.stats.intervals import value_of

Sums = list[tuple[int, Floats, Floats]]  # by term: its sign, each item's numerator and denominator


def is_same(one: Any, other: Any) -> bool:
    if type(one) is not type(other):
        return False
    if isinstance(one, np.ndarray):
        return one is other or (one.shape == other.shape and one.tobytes() == other.tobytes())
    if isinstance(one, tuple):
        return len(one) == len(other) and all(map(is_same, one, other))
    return is_same(astuple(one), astuple(other)) if isinstance(one, Estimator) else one == other


def can_blend(estimators: Sequence[Estimator]) -> bool:
    """Whether they are sums over items, all of one form."""
    sums = [signed_terms(each) for each in estimators if isinstance(each, Smooth)]
    forms = {tuple((sign, type(term)) for sign, term in terms) for terms in sums}
    return len(sums) == len(estimators) and len(forms) == 1


def items_of(estimator: Smooth) -> Ints:
    return np.unique(np.concatenate([term.item for _, term in signed_terms(estimator)]))


def blend(parts: Sequence[tuple[Any, Floats]]) -> Smooth:
    """The sum of estimators of one form, each with a weight for every item of the run.

    A negative weight takes away what was seen, so it brings no doubt about what might have been.
    """
    first, weights = parts[0][0], [weight for _, weight in parts]
    alike = zip(*(signed_terms(estimator) for estimator, _ in parts), strict=True)
    joined = [_joined([term for _, term in terms], weights) for terms in alike]
    if not isinstance(first, Difference):
        return joined[0]
    return Difference(tuple(joined[: len(first.plus)]), tuple(joined[len(first.plus) :]))


def extremes(readings: Sequence[Estimator], items: int) -> tuple[Estimator, Estimator] | None:
    """The lowest and the highest that any choice of one reading for each item gives.

    None where they all give one value. No reading's own value lies outside the two.
    """
    distinct: list[Estimator] = []
    for each in readings:
        if not any(is_same(each, seen) for seen in distinct):
            distinct.append(each)
    if len(distinct) < 2:
        return None
    valued = [(value, each) for each in distinct if (value := value_of(each)) is not None]
    if not valued:
        return None
    sums = [_sums(each, items) for each in distinct] if can_blend(distinct) else []

    def end(sign: int) -> tuple[float, Estimator]:
        best = max(valued, key=lambda pair: sign * pair[0])
        # Dinkelbach's method: each item takes the reading that most pulls the ratio that way.
        for _ in range(3 if sums else 0):
            pulls = sign * np.array([_pull(each, _sums(best[1], items)) for each in sums])
            if pulls.max(axis=0).sum() <= ROUNDING:
                break
            chosen = pulls.argmax(axis=0)
            mixed = blend([(each, 1.0 * (chosen == n)) for n, each in enumerate(distinct)])
            value = value_of(mixed)
            if value is None or sign * (value - best[0]) <= ROUNDING:
                break
            best = value, mixed
        return best

    (low, lowest), (high, highest) = end(-1), end(1)
    return (lowest, highest) if high - low > ROUNDING else None


def limits(estimator: Smooth) -> tuple[float, float]:
    """The least and the most that it could be on these items, whatever the replies."""
    least = most = 0.0
    for sign, term in signed_terms(estimator):
        low, high = 0.0, 1.0
        if isinstance(term, Ratio):
            totals = term.totals()
            whole = totals.observed[:, 1].sum() or 1
            low, high = totals.low[:, 0].sum() / whole, totals.high[:, 0].sum() / whole
        least, most = (least + low, most + high) if sign > 0 else (least - high, most - low)
    return float(least), float(most)


def _joined(terms: Sequence[Any], weights: Sequence[Floats]) -> Term:
    own = [weight[term.item] for term, weight in zip(terms, weights, strict=True)]
    parts, kept = list(map(_weighted, terms, own)), np.concatenate(own) != 0
    item = np.concatenate([part.item for part in parts])
    order = np.flatnonzero(kept)[np.argsort(item[kept], kind="stable")]

    def column(name: str) -> Any:
        columns = ((getattr(part, name), len(part.item)) for part in parts)
        return np.concatenate([np.zeros(n) if each is None else each for each, n in columns])[order]

    names = [
        name
        for name in parts[0].__struct_fields__
        if any(isinstance(getattr(part, name), np.ndarray) for part in parts)
    ]
    return replace(parts[0], **{name: column(name) for name in names})


def _weighted(term: Term, weight: Floats) -> Term:
    if isinstance(term, Ratio):
        fixed = (weight < 0) & ~term.unscored
        floor, ceiling = (
            np.where(fixed, term.numerator, end) for end in (term.floor, term.ceiling)
        )
        term = replace(term, floor=floor, ceiling=ceiling)
    return term.weighted(weight)


def _sums(estimator: Any, items: int) -> Sums:
    sums = []
    for sign, term in signed_terms(estimator):
        # An area has no share for each item, but rises with each item's utility.
        ratio = term if isinstance(term, Ratio) else term.mean_utility()
        scored = ~ratio.unscored
        top, bottom = (
            np.bincount(ratio.item[scored], column[scored], items).astype(float)
            for column in (ratio.numerator, ratio.denominator)
        )
        sums.append((sign, top, bottom))
    return sums


def _pull(reading: Sums, now: Sums) -> Floats:
    """How far each item would move the value, were it read that way."""
    pull = np.zeros(len(now[0][1]))
    for (sign, top, bottom), (_, old_top, old_bottom) in zip(reading, now, strict=True):
        whole = old_bottom.sum()
        pull += sign * (top - old_top - old_top.sum() / whole * (bottom - old_bottom)) / whole
    return pull
