"""The sign-flip test: swap two runs' rows within units, and see how often chance does as much.

It is exact for an unchanged model, whatever the costs, weights and repeats.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from stakes.stats.arrays import Floats, Ints
from stakes.stats.estimators import Totals

POWER = 0.8
_EXACT_SUMS = 4096  # beyond this many, the smaller changes are summed as one normal variable
_GRID = 720_720 * 1024  # halves, thirds and so on stay whole numbers, so that equal sums merge
_TRIALS = 200
_erfc = np.frompyfunc(math.erfc, 1, 1)


class Swaps(NamedTuple):
    """Each unit's part in B minus A. Swapping its rows turns that part's sign."""

    changes: Floats
    lowest: Floats  # had the unit gone as low in B as it can
    highest: Floats
    shares: Floats  # of the figure; they add up to 1
    # Whether the runs count clearly different numbers of observations, as when one makes far more
    # errors to be corrected. Swapping evens that out, and loses power.
    is_lopsided: bool

    def negated(self) -> "Swaps":
        return self._replace(changes=-self.changes, lowest=-self.highest, highest=-self.lowest)

    def p_above(self, bound: float = 0.0) -> float:
        """One-sided: small where the difference is surely above the bound."""
        p = flip_p(self.changes)
        return max(p, flip_p(self.changes - bound * self.shares)) if bound else p

    def detectable(self, alpha: float, bound: float = 0.0) -> float | None:
        """The smallest rise that `p_above` would usually find, or None if it would find none.

        Units go as high as they can, at random. The others vary as much as they did.
        """

        def is_found(chance: float) -> bool:
            random, misses = np.random.default_rng(0), 0
            for _ in range(_TRIALS):
                hit, sign = random.random((2, len(self.changes)))
                changes = np.where(hit < chance, self.highest, np.sign(sign - 0.5) * self.changes)
                misses += self._replace(changes=changes).p_above(bound) > alpha
                if misses > (1 - POWER) * _TRIALS:
                    return False
            return True

        if not is_found(1.0):
            return None
        low, high = 1 / len(self.changes), 1.0
        while high > 1.04 * low:
            middle = math.sqrt(low * high)
            low, high = (low, middle) if is_found(middle) else (middle, high)
        return high * float(self.highest.sum())

    def growth_to_tell(self, alpha: float) -> float | None:
        """How many times the sample a one-sided test would need, if units go on as they did."""
        moved = self.changes[self.changes != 0]
        if abs(moved.sum()) <= 1e-9 * np.abs(moved).sum():
            return None
        if (moved > 0).all() or (moved < 0).all():  # then only their number matters to the test
            moved = np.ones(len(moved))
        total, squares = float(moved.sum()), float(moved @ moved)
        # The test goes by the total over the root of the squares. This is how much that varies.
        influence = moved - total * moved**2 / (2 * squares)
        spread = max(0.0, float(influence @ influence) - (total / 2) ** 2 / len(self.changes))
        z = NormalDist().inv_cdf
        reach = z(1 - alpha) * math.sqrt(squares) + z(POWER) * math.sqrt(spread)
        total, step = abs(total), float(np.abs(moved).min())
        return ((reach + math.sqrt(reach**2 + 4 * total * step)) / (2 * total)) ** 2


def swaps(terms: Sequence[tuple[int, Totals, Totals]]) -> Swaps:
    """Of a signed sum of ratios, each as A and as B have it."""
    units = np.unique(np.concatenate([each.units for _, *both in terms for each in both]))
    parts, shares, is_lopsided = np.zeros((3, len(units))), np.zeros(len(units)), False
    for sign, a, b in terms:
        sums = np.zeros((4, len(units), 2))
        sums[0, np.searchsorted(units, a.units)] = a.observed
        sums[1:, np.searchsorted(units, b.units)] = b.observed, b.low, b.high
        # Measured from the pooled ratio, which no swap can move.
        top, bottom = sums[:2].sum(axis=(0, 1))
        excess = (sums[..., 0] - top / bottom * sums[..., 1]) / (bottom / 2)
        change = excess[1:] - excess[0]
        change[np.abs(change) <= 1e-9 * np.abs(excess[0]) + 1e-15 * abs(top / bottom)] = 0
        parts += change if sign > 0 else -change[[0, 2, 1]]
        shares += (sums[0, :, 1] + sums[1, :, 1]) / bottom / len(terms)
        gaps = sums[1, :, 1] - sums[0, :, 1]
        is_lopsided |= bool(abs(gaps.sum()) > max(3 * math.sqrt(gaps @ gaps), 0.1 * bottom))
    parts[np.abs(parts) <= 1e-12 * np.abs(parts).max()] = 0  # terms that cancel
    return Swaps(parts[0], parts[1], parts[2], shares, is_lopsided)


def flip_p(changes: Floats) -> float:
    """The chance of a sum at least as high, were each change as likely to have the other sign."""
    moved = changes[changes != 0]
    if not len(moved) or moved.max() < 0:
        return 1.0
    if moved.min() > 0:
        return max(0.5 ** len(moved), 1e-300)
    steps = np.rint(moved / np.abs(moved).max() * _GRID).astype(np.int64)
    reach = int(steps.sum()) - len(steps)  # rounding must not break a tie
    sizes, counts = (each[::-1] for each in np.unique(np.abs(steps), return_counts=True))
    sums, chances, done = _exact_sums(sizes, counts)
    if not sizes[done:].any():
        return min(1.0, float(chances[sums >= reach].sum()))
    spread = math.sqrt(2 * float(sizes[done:].astype(float) ** 2 @ counts[done:]))
    # The sums lie two of these apart, so it is the correction for continuity.
    tails = _erfc((reach - np.gcd.reduce(sizes) - sums) / spread).astype(float) / 2
    return min(1.0, max(float(chances @ tails), 0.5 ** len(moved), 1e-300))


def _exact_sums(sizes: Ints, counts: Ints) -> tuple[Ints, Floats, int]:
    """Each sum of the first sizes under all signs, its chance, and how many sizes that took in."""
    sums, chances = np.zeros(1, dtype=np.int64), np.ones(1)
    for done, (size, count) in enumerate(zip(sizes, counts.tolist(), strict=True)):
        if len(sums) * (count + 1) > _EXACT_SUMS:
            return sums, chances, done
        every = np.add.outer(sums, size * np.arange(-count, count + 1, 2)).ravel()
        sums, same = np.unique(every, return_inverse=True)
        chances = np.bincount(same, np.outer(chances, _binomial(count)).ravel()).astype(float)
    return sums, chances, len(sizes)


@lru_cache(maxsize=256)
def _binomial(count: int) -> Floats:
    ways, every = [1], 2**count
    for heads in range(count):
        ways.append(ways[-1] * (count - heads) // (heads + 1))
    return np.array([each / every for each in ways])
