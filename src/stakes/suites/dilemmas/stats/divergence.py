"""How far apart two sets of counts over the same options are. Everything is in bits."""

import numpy as np
from numpy.typing import ArrayLike

from stakes.kit import Floats


def entropy(counts: ArrayLike) -> float:
    """Shannon's entropy of the shares: 0 where all agree."""
    return float(_information(_shares(counts)).sum())


def jensen_shannon(counts: ArrayLike, other: ArrayLike) -> float:
    """The Jensen-Shannon divergence (Lin, 1991), not its root: from 0 to 1."""
    one, two = _shares(counts), _shares(other)
    if one.shape != two.shape:
        raise ValueError("both must count the same options")
    return float(np.clip(_terms(one, two).sum(), 0, 1))


def expected_jensen_shannon(counts: ArrayLike, draws: int) -> float:
    """The mean divergence from these shares of a sample that is drawn from them.

    It is exact: the divergence is a sum over options, and each option's count is binomial.
    """
    shares = _shares(counts)
    shares = shares[(shares > 0) & (shares < 1), None]
    hits = np.arange(draws + 1)
    log_ways = np.r_[0, np.cumsum(np.log((draws - hits[:-1]) / hits[1:]))]
    chance = np.exp(log_ways + hits * np.log(shares) + (draws - hits) * np.log1p(-shares))
    return float((chance * _terms(hits / draws, shares)).sum())


def _shares(counts: ArrayLike) -> Floats:
    values = np.asarray(counts, dtype=float)
    if (values < 0).any() or not values.sum() > 0:
        raise ValueError("counts must not be negative, and at least one must be above 0")
    return np.asarray(values / values.sum())


def _terms(one: Floats, two: Floats) -> Floats:
    return _information((one + two) / 2) - (_information(one) + _information(two)) / 2


def _information(shares: Floats) -> Floats:
    return np.asarray(0.0 - shares * np.log2(np.where(shares > 0, shares, 1)))
