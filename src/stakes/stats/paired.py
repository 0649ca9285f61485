"""The difference between two runs' estimators: its interval, its tests and its power."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict, replace

from stakes.stats.arrays import ROUNDING, Floats, Ints
from stakes.stats.estimators import (
    Difference,
    Estimator,
    Fit,
    Quantile,
    Ratio,
    Smooth,
    Term,
    Totals,
    signed_terms,
)
from stakes.stats.intervals import TAIL, Z, count_units, ends, signed_sum, signed_totals, value_of
from stakes.stats.resampling import DRAWS, pessimistic_and_optimistic
from stakes.stats.swaps import POWER, Swaps, swaps

_FEW_DRAWS = 10


class Pairing(NamedTuple):
    """Where one run's items stand among those that two runs share, by position in that run."""

    item: Ints  # -1 for one that is not shared
    unit: Ints
    reweight: Floats  # brings the run's sampling weights to those that both are to use
    # Where the runs repeat items unevenly, brings each item's replies to the fewer of the two.
    per_reply: Floats | None = None


@dataclass(frozen=True)
class Contrast:
    """B minus A."""

    a: float | None
    b: float | None
    n: int
    # For the interval's lower end, and its upper. They are large, so they are made when needed.
    draws: Callable[[], tuple[Floats, Floats]] | None = None
    swaps: Swaps | None = None  # a time or a fit has no rows to swap, and is tested by its draws
    terms: int = 1  # how many ratios each run's figure is made of

    @property
    def value(self) -> float | None:
        return None if self.a is None or self.b is None else self.b - self.a

    def interval(self) -> tuple[float, float] | tuple[None, None]:
        if self.value is None or self.draws is None:
            return None, None
        low, high = ends(*self.draws())
        return min(low, self.value), max(high, self.value)

    def negated(self) -> "Contrast":
        """A minus B."""

        def draws() -> tuple[Floats, Floats]:
            assert self.draws
            lower, upper = self.draws()
            return -upper, -lower

        turned = self.swaps and self.swaps.negated()
        return Contrast(self.b, self.a, self.n, self.draws and draws, turned, self.terms)

    def p_above(self, bound: float = 0.0) -> float | None:
        """One-sided: small where the difference is surely above the bound."""
        if self.draws is None or self.value is None:
            return None
        if self.swaps and not self.swaps.is_lopsided:
            p = self.swaps.p_above(bound)
        else:
            p = _share_not_above(self.draws()[0], bound)
            # Lopsided terms of a sum would each shrink by a factor of their own.
            if self.swaps and self.terms == 1:
                p = min(p, self.swaps.p_above(bound))
        return p if self.value > bound else max(p, 0.5)

    def p(self) -> float | None:
        """Two-sided, against no difference."""
        p = (self if (self.value or 0) > 0 else self.negated()).p_above()
        return None if p is None else min(1.0, 2 * p)

    def detectable(self, alpha: float, bound: float = 0.0) -> float | None:
        """The smallest difference that `p_above` would usually find at this level, if any."""
        if self.swaps and not self.swaps.is_lopsided:
            return self.swaps.detectable(alpha, bound)
        error = self._error()
        return None if error is None else bound + _z_with_power(alpha) * error

    def growth_to_tell(self, alpha: float) -> float | None:
        """How many times the sample `p` would need, if the difference is as it seems."""
        if not self.value or abs(self.value) < ROUNDING:
            return None
        if self.swaps and not self.swaps.is_lopsided:
            return self.swaps.growth_to_tell(alpha / 2)
        error = self._error()
        return None if error is None else (_z_with_power(alpha / 2) * error / self.value) ** 2

    def _error(self) -> float | None:
        low, high = self.interval()
        return None if low is None or high is None else (high - low) / (2 * Z)


def contrast(a: Estimator, b: Estimator, pairings: tuple[Pairing, Pairing]) -> Contrast:
    if isinstance(a, Quantile | Fit) or isinstance(b, Quantile | Fit):
        is_whole = all((pairing.item >= 0).all() for pairing in pairings)
        return _unpaired(a, b, is_whole)
    a, b = shared(a, b, pairings)
    before, after = signed_totals(a), signed_totals(b)
    n, values = count_units(before + after), (signed_sum(before), signed_sum(after))
    if None in values:
        return Contrast(*values, n)
    draws = partial(pessimistic_and_optimistic, after + [(-sign, each) for sign, each in before])
    if [sign for sign, _ in before] != [sign for sign, _ in after]:  # the suite has changed
        return Contrast(*values, n, draws)
    alike = zip(signed_terms(a), signed_terms(b), before, after, strict=True)
    terms = [
        (sign, *(_in_one_sample(old, new) or (was, now)))
        for (sign, old), (_, new), (_, was), (_, now) in alike
    ]
    return Contrast(*values, n, draws, swaps(terms), len(terms))


def _in_one_sample(a: Term, b: Term) -> tuple[Totals, Totals] | None:
    """A reply's share of an area depends on the others. Among both runs', no swap can move it."""
    if isinstance(a, Ratio) or isinstance(b, Ratio) or a.refusal_cost != b.refusal_cost:
        return None
    pool = a.scored().joined(b.scored())
    return a.totals(pool), b.totals(pool)


def shared(
    a: Smooth, b: Smooth, pairings: tuple[Pairing, Pairing], *, keep_unscored: bool = False
) -> tuple[Smooth, Smooth]:
    """Both on the shared items alone, less those that either run could not score at all."""
    lost = [
        pairing.item[np.setdiff1d(term.item, term.item[~term.unscored])]
        for estimator, pairing in zip((a, b), pairings, strict=True)
        for _, term in signed_terms(estimator)
        if term.unscored.any() and not keep_unscored
    ]
    left_out = np.concatenate([[-1], *lost])

    def restricted(estimator: Smooth, pairing: Pairing) -> Smooth:
        cut = partial(_renumbered, pairing=pairing, left_out=left_out)
        if isinstance(estimator, Difference):
            return Difference(tuple(map(cut, estimator.plus)), tuple(map(cut, estimator.minus)))
        return cut(estimator)

    return restricted(a, pairings[0]), restricted(b, pairings[1])


def _renumbered(term: Term, pairing: Pairing, left_out: Ints) -> Term:
    kept = ~np.isin(pairing.item[term.item], left_out)
    columns = {k: v[kept] for k, v in asdict(term).items() if isinstance(v, np.ndarray)}
    positions = columns["item"]
    columns |= {"item": pairing.item[positions], "unit": pairing.unit[positions]}
    term, reweight = replace(term, **columns), pairing.reweight[positions]
    # A term with one observation an item has already taken its repeats together.
    if pairing.per_reply is not None and len(np.unique(positions)) < len(positions):
        reweight = reweight * pairing.per_reply[positions]
    return term if (reweight == 1).all() else term.weighted(reweight)


def _share_not_above(draws: Floats, bound: float) -> float:
    count = int((draws <= bound + ROUNDING).sum())
    counted = (count + 1) / (len(draws) + 1)
    if count >= _FEW_DRAWS or len(draws) < 20 * _FEW_DRAWS:
        return counted
    # Too few draws lie out here to be counted, and an adjustment over many tests needs small
    # values. An exponential tail is no thinner than that of a sum of exponential weights.
    edge = np.quantile(draws, 0.05)
    scale = float(np.mean(edge - draws[draws <= edge]))
    beyond = 0.05 * math.exp(-(edge - bound) / scale) if scale > ROUNDING else counted
    return max(beyond, count / len(draws), 1e-12)


def _unpaired(a: Estimator, b: Estimator, is_whole: bool) -> Contrast:
    """Times belong to calls, not items. A fit cannot be cut down to the shared items."""
    random = np.random.default_rng(0)

    def draws(estimator: Estimator) -> tuple[int, Floats | None]:
        if isinstance(estimator, Quantile):
            return len(estimator.values), _quantile_draws(estimator, random)
        if not isinstance(estimator, Fit):
            return 0, None
        own = estimator.finite_draws()
        return estimator.n, random.choice(own, DRAWS) if len(own) else None

    (count, before), (other_count, after) = draws(a), draws(b)
    n = min(count, other_count)
    if not is_whole and (isinstance(a, Fit) or isinstance(b, Fit)):
        return Contrast(None, None, n)
    values = value_of(a), value_of(b)
    if None in values or before is None or after is None:
        return Contrast(*values, n)
    return Contrast(*values, n, lambda: (after - before, after - before))


def _quantile_draws(quantile: Quantile, random: np.random.Generator) -> Floats | None:
    """None where the sample is too small to bound the quantile on both sides."""
    values, level = np.sort(quantile.values), quantile.level
    if max(level, 1 - level) ** len(values) > TAIL:
        return None
    below = random.binomial(len(values), level, DRAWS) - random.integers(0, 2, DRAWS)
    return np.asarray(values[np.clip(below, 0, len(values) - 1)])


def _z_with_power(alpha: float) -> float:
    return NormalDist().inv_cdf(1 - alpha) + NormalDist().inv_cdf(POWER)
