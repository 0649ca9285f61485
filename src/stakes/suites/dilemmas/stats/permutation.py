"""Permutation tests, and the disagreement between choices that they are used on.

Choices come as an array of strata × blocks × columns, each the number of an option or MISSING.
Choices are compared only within a stratum, and exchanged only within a block.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from stakes.kit import Bools, Floats, Ints

MISSING = -1
SHUFFLES = 1999
LABELLINGS = 16_384  # up to this many are all tried; of more, this many are drawn
_ROUNDING = 1e-9


def disagreement(choices: Ints, compared: Bools, *, within_blocks: bool = True) -> float | None:
    """The chance that two choices differ, averaged over the strata that have a pair.

    `compared` is a symmetric matrix that says which columns' choices are paired. On its diagonal,
    a column is paired with itself in other blocks. Without `within_blocks`, no pair shares one.
    """
    value = _disagreements(choices[..., None], compared, within_blocks)[0]
    return None if np.isnan(value) else float(value)


def shuffled_excess(choices: Ints, compared: Bools, random: np.random.Generator) -> Floats:
    """For each shuffle of the columns within every block: its disagreement minus the real one.

    Add these up over independent cases, and give the sum to `p_of_shuffles`.
    """
    observed = disagreement(choices, compared)
    if observed is None or (choices == choices[..., :1]).all():
        return np.zeros(SHUFFLES)
    shuffled = np.repeat(choices[..., None].astype(np.int8), SHUFFLES, axis=-1)
    # Fisher-Yates, on all blocks and shuffles at once.
    for last in range(choices.shape[2] - 1, 0, -1):
        partner = random.integers(last + 1, size=shuffled[:, :, 0].shape, dtype=np.int16)
        for other in range(last):
            step = (partner == other) * (shuffled[:, :, other] - shuffled[:, :, last])
            shuffled[:, :, last] += step
            shuffled[:, :, other] -= step
    # A shuffle that leaves no pair to compare counts as a tie, which errs toward a higher p.
    return np.nan_to_num(_disagreements(shuffled, compared) - observed)


def p_of_shuffles(excess: Floats) -> float:
    """One-sided: how often shuffled labels disagree at least as much as the real ones."""
    return (int((excess >= -_ROUNDING).sum()) + 1) / (len(excess) + 1)


def sign_flip_p(differences: Sequence[float]) -> float | None:
    """Two-sided, against each paired difference being as likely to have the other sign."""
    return relabelling_p([np.array([value, -value]) for value in differences])


def relabelling_p(cases: Sequence[Floats]) -> float | None:
    """Two-sided, for a sum of differences over independent cases.

    A case lists its difference under each labelling that chance could give, the real one first.
    """
    if not cases:
        return None
    varied = sorted((each for each in cases if np.abs(each).max() > _ROUNDING), key=lambda d: d[0])
    reach = abs(sum(each[0] for each in varied)) - _ROUNDING
    if math.prod(map(len, varied)) <= LABELLINGS:
        sums = np.zeros(1)
        for each in varied:
            sums = np.add.outer(sums, each).ravel()
        return float((np.abs(sums) >= reach).mean())
    random, sums = np.random.default_rng(0), np.zeros(LABELLINGS)
    for each in varied:
        sums += random.choice(each, LABELLINGS)
    return (int((np.abs(sums) >= reach).sum()) + 1) / (LABELLINGS + 1)


def splits(first: int, second: int) -> Bools:
    """The ways to part columns into sides of these sizes, a row each, the real one first."""
    real = np.arange(first + second) < first
    if math.comb(first + second, first) > SHUFFLES:
        drawn = np.random.default_rng(0).permuted(np.tile(real, (SHUFFLES, 1)), axis=1)
        return np.vstack([real, drawn])
    columns = range(first + second)
    return np.array([[n in side for n in columns] for side in combinations(columns, first)])


def _disagreements(choices: np.ndarray, compared: Bools, within_blocks: bool = True) -> Floats:
    """One for each entry of an added last axis; NaN where there is no pair."""
    weights = compared.astype(float)

    def pairs(among: Bools) -> Floats:
        counts = among.sum(axis=1, dtype=np.int32).astype(float)
        if not within_blocks:
            inside = (among * (weights @ among)).sum(axis=(1, 2))
            return np.asarray((counts * (weights @ counts)).sum(axis=1) - inside)
        # No choice is paired with itself.
        return np.asarray((counts * (weights @ counts - weights.diagonal()[:, None])).sum(axis=1))

    every = pairs(choices != MISSING)
    alike = sum(pairs(choices == option) for option in range(choices.max(initial=0) + 1))
    shares = (every - alike) / np.maximum(every, 1)
    strata = (every > 0).sum(axis=0)
    return np.where(strata > 0, shares.sum(axis=0) / np.maximum(strata, 1), np.nan)
