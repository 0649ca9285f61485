"""Which of many marks differ between groups, by more than the search alone would find."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from stakes.stats.arrays import Bools, Floats, Ints

SHUFFLES = 1999


def searched_p(
    marks: Bools, groups: Ints, strata: Ints, pairs: Sequence[tuple[int, int]]
) -> tuple[Floats, Floats]:
    """For each pair of groups and each column of marks, a score and its p by max-T.

    Groups are shuffled within strata. The statistic is the sum, over the strata that have both
    groups, of their difference in means. It is two-sided.
    """
    order = np.argsort(strata, kind="stable")
    groups, strata, table = groups[order], strata[order], sparse.csr_array(marks[order].T * 1.0)
    counts = np.zeros((strata.max() + 1, groups.max() + 1))
    np.add.at(counts, (strata, groups), 1)
    weights = np.zeros((len(groups), len(pairs)))
    for at, (one, other) in enumerate(pairs):
        has_both = counts[strata, one] * counts[strata, other] > 0
        weights[:, at] = has_both * ((groups == one) * 1 - (groups == other))
    weights /= counts[strata, groups][:, None]

    random = np.random.default_rng(0)
    shuffles = (np.argsort(strata + random.random(len(strata))) for _ in range(SHUFFLES))
    gaps = np.array([table @ weights, *(table @ weights[shuffle] for shuffle in shuffles)])
    gaps = np.abs(gaps).round(9)
    scores = gaps / np.sqrt((gaps**2).mean(axis=0)).clip(1e-9)
    largest = np.sort(scores.max(axis=(1, 2)))
    return scores[0].T, np.asarray(1 - np.searchsorted(largest, scores[0].T - 1e-9) / len(largest))
