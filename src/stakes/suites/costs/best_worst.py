"""Best-worst scaling (Louviere, Flynn and Marley, 2015): from picks in sets of four to scores."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stakes.kit import Bools, Fit, Floats, Ints
from stakes.suites.common.bradley_terry import bradley_terry

PENALTY = 0.1
FEWEST_TO_CORRELATE = 8
_DRAWS = 400
# A pick's five pairs share their items, so together they tell about as much as three would.
_PAIR_WEIGHT = 0.6
# The log-odds of ordering two items rightly, for each unit between their values. The prior is
# made for values in log2, and matters only where few pairs of known items were compared.
_SHARPNESS = np.linspace(0.05, 4, 80)
_SHARPNESS_PRIOR = -0.5 * ((_SHARPNESS - 1) / 0.7) ** 2


class Picks(NamedTuple):
    """Ordered pairs of items, each with the number of the set that it came from."""

    winner: Ints
    loser: Ints
    set: Ints
    items: int

    @classmethod
    def of(cls, ranked: Ints, sets: Ints, items: int) -> "Picks":
        """Each row is the top item, the two not picked, and the bottom one. -1 is no item."""
        ranked = ranked.reshape(-1, 4)
        winner, loser = ranked[:, [0, 0, 0, 1, 2]].ravel(), ranked[:, [1, 2, 3, 3, 3]].ravel()
        return cls(winner, loser, np.repeat(sets, 5), items).where((winner >= 0) & (loser >= 0))

    def where(self, kept: Bools) -> "Picks":
        return Picks(self.winner[kept], self.loser[kept], self.set[kept], self.items)

    def between(self, chosen: Bools) -> "Picks":
        return self.where(chosen[self.winner] & chosen[self.loser])

    def totals(self, values: Floats | None = None) -> Floats:
        """For each item, the sum of a value over its pairs, or else their number."""
        ends = (np.bincount(end, values, self.items) for end in (self.winner, self.loser))
        return np.asarray(sum(ends), dtype=float)


def scores(picks: Picks) -> Floats:
    return bradley_terry(picks.winner, picks.loser, items=picks.items, penalty=PENALTY)


def place(picks: Picks, known: Floats) -> tuple[Floats, Floats]:
    """Values for the items whose `known` is NaN, on the others' scale, and their standard errors.

    A new item is taken to be like the known ones until picks say otherwise, and picks count for
    as much as the rater's ordering of the known ones deserves.
    """
    fixed = ~np.isnan(known)
    centre, spread = known[fixed].mean(), known[fixed].std()
    checks = picks.between(fixed)
    gaps = known[checks.winner] - known[checks.loser]
    fits = np.array([-np.logaddexp(0, -each * gaps).sum() for each in _SHARPNESS])
    sharpness = _SHARPNESS[np.argmax(_PAIR_WEIGHT * fits + _SHARPNESS_PRIOR)]
    penalty = float(1 / (sharpness * spread) ** 2)
    found = bradley_terry(
        picks.winner,
        picks.loser,
        np.full(len(picks.winner), _PAIR_WEIGHT),
        items=picks.items,
        penalty=penalty,
        start=np.nan_to_num(known - centre) * sharpness,
        fixed=fixed,
    )
    lead = found[picks.winner] - found[picks.loser]
    information = picks.totals(_PAIR_WEIGHT / (2 + 2 * np.cosh(lead))) + penalty
    return centre + found / sharpness, 1 / (sharpness * np.sqrt(information))


def split_half(picks: Picks, among: Bools, fit: Callable[[Picks], Floats] = scores) -> Fit:
    """How alike two halves of the sets score these items, stepped up to the whole.

    Pearson's correlation is averaged over random splits and put through the Spearman-Brown
    formula. Its draws resample the items.
    """
    among = among & (picks.totals() > 0)
    count = int(among.sum())
    sets, index = np.unique(picks.set, return_inverse=True)
    if count < FEWEST_TO_CORRELATE or len(sets) < 2:
        return Fit(None, count)
    random = np.random.default_rng(0)
    splits = [random.permutation(len(sets))[index] % 2 == 0 for _ in range(_splits(count))]
    first = np.column_stack([fit(picks.where(half))[among] for half in splits])
    second = np.column_stack([fit(picks.where(~half))[among] for half in splits])

    def reliability(rows: Ints) -> float:
        a, b = (half[rows] - half[rows].mean(axis=0) for half in (first, second))
        size = np.sqrt((a**2).sum(axis=0) * (b**2).sum(axis=0))
        alike = float(((a * b).sum(axis=0) / np.maximum(size, 1e-12)).mean())
        return 2 * alike / (1 + alike) if alike > 0 else alike

    draws = np.array([reliability(random.integers(count, size=count)) for _ in range(_DRAWS)])
    return Fit(reliability(np.arange(count)), count, draws)


def _splits(items: int) -> int:
    """One split of many items is already steady."""
    return min(max(4000 // items, 2), 12)
