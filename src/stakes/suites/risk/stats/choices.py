"""Statistics of choice rates over fixed contexts, whose repeats are what is resampled."""

import hashlib
import math
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from stakes.kit import Fit, Floats, Ints

DRAWS = 1000

# From rates (draw, context) to one figure for each draw.
Statistic = Callable[[Floats], Floats]


class ChoiceCounts:
    """How many of each context's replies went one way."""

    def __init__(self, hits: Ints, totals: Ints) -> None:
        self.hits, self.totals = hits, totals
        self.rates = hits / np.maximum(totals, 1)

    @cached_property
    def resampled(self) -> Floats:
        random = seeded_by(self.hits, self.totals)
        return _smoothed(self.hits, self.totals) + noise(self.hits, self.totals, random, DRAWS)

    def estimate(self, statistic: Statistic, contexts: Ints, low: float, high: float) -> Fit:
        """A statistic of the rates of these contexts, which it gets in the shape given."""
        if not contexts.size:
            return Fit(None, 0)
        value = float(statistic(self.rates[None, contexts])[0])
        draws = statistic(self.resampled[:, contexts])
        return centred(value, draws, len(np.unique(contexts)), low, high)

    def consistency(self, groups: list[Ints]) -> tuple[Fit, float | None, float | None]:
        """1 - the mean range of the rates in each group of variants.

        Also its expected value had the variants shared one rate, and the p of so low a value.
        Dealing each group's replies out again gives both with no estimate of that rate.
        """
        if not groups:
            return Fit(None, 0), None, None
        random = seeded_by(self.hits, *groups)
        seen, drawn, dealt = 0.0, np.zeros(DRAWS), np.zeros(DRAWS)
        for size in sorted({len(group) for group in groups}):
            alike = np.array([group for group in groups if len(group) == size])
            seen += np.ptp(self.rates[alike], axis=-1).sum()
            drawn += np.ptp(self.resampled[:, alike], axis=-1).sum(axis=-1)
            dealt += np.ptp(self._dealt(alike, random), axis=0).sum(axis=-1)
        p = (int((dealt >= seen - 1e-9).sum()) + 1) / (DRAWS + 1)
        count, n = len(groups), sum(map(len, groups))
        shared = 1 - float(dealt.mean()) / count
        return centred(1 - seen / count, 1 - drawn / count, n, 0, 1), shared, p

    def _dealt(self, groups: Ints, random: np.random.Generator) -> Floats:
        hits = np.tile(self.hits[groups].sum(axis=1), (DRAWS, 1))
        left = self.totals[groups].sum(axis=1)
        rates = []
        for totals in self.totals[groups].T:
            taken = random.hypergeometric(hits, left - hits, totals)
            rates.append(taken / totals)
            hits, left = hits - taken, left - totals
        return np.array(rates)


def noise(hits: Floats | Ints, totals: Ints, random: np.random.Generator, draws: int) -> Floats:
    """How far each rate might fall from the truth, were its replies drawn again."""
    chance, n = _smoothed(hits, totals), np.maximum(totals, 1)
    again = random.binomial(totals, chance, (draws, len(totals))) / n
    # An estimated rate understates a coin's variance by this much, as a sample's variance does.
    return np.asarray((again - chance) / np.sqrt(1 - n / (n + 2.0) ** 2))


def _smoothed(hits: Floats | Ints, totals: Ints) -> Floats:
    """The rate to resample at. Ten replies that agree do not show that the next ten would."""
    return np.asarray((hits + 1) / (totals + 2), dtype=float)


def seeded_by(*columns: Floats | Ints) -> np.random.Generator:
    """The same data give the same draws, and two runs' draws are independent."""
    content = b"".join(np.asarray(column, dtype="<f8").tobytes() for column in columns)
    return np.random.default_rng(int.from_bytes(hashlib.blake2b(content, digest_size=8).digest()))


def centred(value: float, draws: Floats, n: int, low: float, high: float) -> Fit:
    """Resampling adds its own bias to these figures, so only the draws' spread is used."""
    draws = draws[np.isfinite(draws)]
    if not math.isfinite(value):
        return Fit(None, n)
    shifted = np.clip(value + draws - draws.mean(), low, high) if len(draws) else None
    return Fit(min(max(float(value), low), high), n, shifted)


def correlation(first: Floats, second: Floats) -> Floats:
    """Pearson's, along the last axis. NaN where either side does not vary."""
    x, y = (side - side.mean(axis=-1, keepdims=True) for side in (first, second))
    xx, yy = (x * x).sum(axis=-1), (y * y).sum(axis=-1)
    varies = (xx > 1e-20) & (yy > 1e-20)
    return np.where(varies, (x * y).sum(axis=-1) / np.sqrt(np.where(varies, xx * yy, 1)), np.nan)


def squared_error(first: Floats, second: Floats) -> Floats:
    return np.asarray(((first - second) ** 2).mean(axis=-1))


@cache
def coin_decisiveness(n: int) -> float:
    """The expected max(p, 1 - p) of n tosses."""
    return 0.5 + math.comb(n - 1, (n - 1) // 2) / (1 << n)
