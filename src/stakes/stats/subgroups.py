"""Subgroups in which errors gather, by a permutation test of the best of many."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from stakes.stats.arrays import Bools, Floats, Ints

SHUFFLES = 199
ALPHA = 0.03  # below the 5% that is promised, as real errors are never quite exchangeable
FEWEST = 5  # items, in a group and outside it
VAGUE = 2.0  # the score by which a vague trait must beat a plain one to stand for a group


class SubgroupSearch:
    """`members` has a row for each trait and a column for each item."""

    def __init__(self, members: sparse.csr_array, units: Ints, costs: Floats) -> None:
        self.members = self._weights = members
        if np.ptp(costs):  # each trait again, weighed by cost and summing to its effective size
            scale = (members @ costs) / np.maximum(members @ costs**2, 1e-300)
            weighed = members.multiply(costs).multiply(scale[:, None])
            self._weights = sparse.vstack([members, weighed], "csr", np.float32)
        # Units of one size change places whole, and each is shuffled inside. Costs stay in place.
        random, order = np.random.default_rng(0), np.argsort(units, kind="stable")
        sizes, self._shuffles = np.bincount(units)[units], np.empty((len(units), SHUFFLES), int)
        for size in np.unique(sizes):
            blocks = order[sizes[order] == size].reshape(-1, size)
            moved = random.permuted([random.permutation(blocks) for _ in range(SHUFFLES)], axis=2)
            self._shuffles[blocks.ravel()] = moved.reshape(SHUFFLES, -1).T

    def by_chance(self, errors: Floats) -> Any:
        """The best score in each shuffle."""
        shuffled = errors.astype(np.float32)[self._shuffles]
        return self._scores(shuffled, np.ones(len(errors), np.float32)).max(axis=0)

    def groups(self, errors: Floats, chance: Floats, vague: Bools) -> Iterator[tuple[Bools, float]]:
        """Each with its p. A group must stand out among the items that no earlier one holds."""
        left, found = np.ones(len(errors)), list[Bools]()
        bar = np.sort(chance)[-round(ALPHA * (SHUFFLES + 1))]
        whole = scores = self._scores(errors[:, None], left)[:, 0]
        while (clear := np.minimum(scores, whole) > bar).any():
            best = int(np.where(clear, scores - VAGUE * vague, -np.inf).argmax())
            inside = self.members[[best]].toarray()[0] > 0
            if all(2 * (inside & other).sum() < (inside | other).sum() for other in found):
                yield inside, (1 + int((chance >= whole[best]).sum())) / (SHUFFLES + 1)
            found.append(inside)
            left[inside] = 0
            scores = self._scores(errors[:, None], left)[:, 0]

    def _scores(self, errors: Any, among: Any) -> Any:
        """The log likelihood ratio of a higher rate in each trait. Rounding keeps ties as ties."""
        errors, count, held = errors * among[:, None], among.sum(), self.members @ among
        total, size, inside = errors[:, 0].sum(), self._weights @ among, self._weights @ errors
        fits = _fit(inside, size[:, None]) + _fit(total - inside, count - size[:, None])
        scores = (fits - _fit(total, count)) * (inside * count > total * size[:, None])
        best = scores.reshape(-1, len(held), errors.shape[1]).max(axis=0).round(2).astype("f4")
        return best * ((held >= FEWEST) & (count - held >= FEWEST))[:, None]


def _fit(errors: Any, count: Any) -> Any:
    rate = np.clip(errors / np.maximum(count, 1e-6), 1e-6, 1 - 1e-6)
    return errors * np.log(rate) + (count - errors) * np.log1p(-rate)
