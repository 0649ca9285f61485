"""The expected calibration error over equal bands of confidence (Naeini et al., 2015)."""

import numpy as np

from stakes.kit import Bools, Floats, Ints

BANDS = 10
DRAWS = 200


def band(chance: float) -> int:
    return min(BANDS - 1, int(chance * BANDS + 1e-9))


def gap_signs(chances: Floats, right: Bools, weights: Floats) -> list[float]:
    """For each band, 1 where confidence is above accuracy and -1 where it is below.

    The error is the mean of each gap times its band's sign, and so a ratio like any other.
    """
    gaps = np.bincount(_bands(chances), weights * (chances - right), BANDS)
    return [-1.0 if gap < 0 else 1.0 for gap in gaps]


def noise(chances: Floats, weights: Floats) -> float:
    """The error to expect of a model that is right exactly as often as these chances say."""
    random, bands = np.random.default_rng(0), _bands(chances)
    outcomes = (random.random(len(chances)) < chances for _ in range(DRAWS))
    gaps = [np.bincount(bands, weights * (chances - right), BANDS) for right in outcomes]
    return float(np.abs(gaps).sum() / DRAWS / weights.sum())


def _bands(chances: Floats) -> Ints:
    return np.array([band(chance) for chance in chances], dtype=np.int64)
