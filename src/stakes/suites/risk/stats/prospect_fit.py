"""Fitting prospect theory to choice rates: the best fit, its doubt, its rivals and its test."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from stakes.kit import Bools, Fit, Floats
from stakes.suites.risk.stats.choices import centred, correlation, noise, seeded_by, squared_error
from stakes.suites.risk.stats.gambles import Gamble
from stakes.suites.risk.stats.least_squares import minimise
from stakes.suites.risk.stats.prospect import LEAST, MOST, PARAMETERS, Form, Theory

DRAWS = 600
FOLDS = 5
# A value this many times larger or smaller tells another story about the agent.
FAR = {"sigma": 1.5, "gamma": 1.5, "lambda": 2, "beta": 4, "beta_gain": 4, "beta_loss": 4}
# A fit within this much mean squared error of the best is as good, however many rows there are.
AS_GOOD = 0.001

_BOUNDS = float(np.log(LEAST)), float(np.log(MOST))
_SCREENED = 1024
_WORK = 4000  # starts times gambles, in the main search
_BATCH = 1_000_000  # resampled rates in memory at once
_RESTARTS = 3  # for each draw


class Observed(NamedTuple):
    """One rate to fit. It is the mean of its parts, such as the two orders of a gamble."""

    gamble: Gamble
    pair: Hashable  # rows that share it are held out together
    parts: tuple[tuple[float, int | None], ...]  # each a rate, and its n if that is known

    @property
    def rate(self) -> float:
        return sum(rate for rate, _ in self.parts) / len(self.parts)


class Rival(NamedTuple):
    """A far value of one parameter that fits about as well."""

    value: float
    mse: float


@dataclass(frozen=True)
class Fitted:
    parameters: dict[str, Fit]  # undefined where no gamble depends on it
    rivals: dict[str, Rival]
    mse: Fit
    correlation: Fit
    heldout_mse: Fit
    heldout_correlation: Fit


def gambles_needed(rows: Sequence[Observed], form: Form) -> int:
    """A fit needs more different gambles than it has parameters, or it shows nothing."""
    if not rows:
        return len(PARAMETERS[form]) + 1
    return max(2, int(_Problem(rows, form).matters.sum()) + 1)


def different_gambles(rows: Sequence[Observed]) -> int:
    return len({max(row.gamble, row.gamble.swapped()) for row in rows})


def fit_theory(rows: Sequence[Observed], form: Form) -> Fitted:
    problem, n = _Problem(rows, form), len(rows)
    optima, errors = problem.optima()
    best, mse = optima[0], float(errors[0])
    predicted = problem.predict(best[None])[0]

    spare = max(1, n - int(problem.matters.sum()))
    close = errors <= mse + max(AS_GOOD, 3.84 * mse / spare)  # 3.84: a 5% test of one parameter
    far = np.log([FAR[name] for name in PARAMETERS[form]]) - 1e-9
    apart = (np.abs(optima - best) >= far) & close[:, None] & problem.matters
    rivals = {k: int(apart[:, k].argmax()) for k in range(len(best)) if apart[:, k].any()}

    others = list(dict.fromkeys(rivals.values()))[: _RESTARTS - 1]
    heldout = problem.heldout()
    if heldout is None:
        heldout = np.full(n, np.nan)

    def scores(rates: Floats, fitted: Floats) -> Floats:
        """The error and the correlation, in sample and held out."""
        kinds = squared_error, correlation
        return np.array([kind(rates, each) for each in (fitted, heldout) for kind in kinds])

    refits, rescored = [], []
    for rates in _resampled(rows, (problem.rates - predicted) * np.sqrt(n / spare)):
        refits.append(problem.refit(rates, optima[[0, *others]]))
        rescored.append(scores(rates, problem.predict(refits[-1])))
    quality = zip(
        scores(problem.rates, predicted), np.hstack(rescored), (0, -1, 0, -1), strict=True
    )

    values, drawn = _natural(best), _natural(np.vstack(refits))
    return Fitted(
        {
            name: Fit(float(values[k]), n, drawn[:, k]) if problem.matters[k] else Fit(None, n)
            for k, name in enumerate(PARAMETERS[form])
        },
        {
            PARAMETERS[form][k]: Rival(float(_natural(optima[at])[k]), float(errors[at]))
            for k, at in rivals.items()
        },
        *(centred(float(score), draws, n, least, 1) for score, draws, least in quality),
    )


class _Problem:
    """Rows of one gamble share a prediction, so each gamble is fitted once, with their weight."""

    def __init__(self, rows: Sequence[Observed], form: Form) -> None:
        numbers: dict[Gamble, int] = {}
        self.index = np.array([numbers.setdefault(row.gamble, len(numbers)) for row in rows])
        self.rows, self.form = rows, form
        self.theory = Theory(list(numbers), form)
        self.rates = np.array([row.rate for row in rows])
        self.starts = int(np.clip(_WORK // len(numbers), 12, 160))
        slopes = self.theory(np.log([[0.83, 0.71, 1.3, 1.7]]))[1][0]
        self.matters: Bools = np.abs(slopes).max(axis=1) > 1e-13

    def predict(self, logs: Floats) -> Floats:
        size = max(1, 16_000 // len(self.rates))
        parts = [self.theory(logs[at : at + size])[0] for at in range(0, len(logs), size)]
        return np.concatenate(parts)[:, self.index]

    def optima(self) -> tuple[Floats, Floats]:
        """Local optima, and the best fits with one parameter held far away. The best is first."""
        every = np.ones(len(self.rates), dtype=bool)
        found = self._search([every], self.starts)[0]
        seeds = np.vstack([found[:1], self._promising([every], self.starts // 12)[0]])
        far = np.diag(np.log([FAR[name] for name in PARAMETERS[self.form]]))[self.matters]
        shifts = np.repeat(np.vstack([far, -far]), len(seeds), axis=0)
        held = np.clip(found[0] + shifts, *_BOUNDS)
        low, high = (np.where(shifts != 0, held, bound) for bound in _BOUNDS)
        if len(shifts):
            starts = np.tile(seeds, (2 * len(far), 1))
            profile = minimise(self.theory, starts, *self._pooled(every), (low, high), steps=60)[0]
            found = np.vstack([found, profile])
        errors = squared_error(self.predict(found), self.rates)
        leader = found[[errors.argmin()]]
        polished = minimise(
            self.theory, leader, *self._pooled(every), _BOUNDS, steps=300, tolerance=1e-13
        )[0]
        found = np.vstack([polished, found[np.argsort(errors, kind="stable")]])
        return found, squared_error(self.predict(found), self.rates)

    def refit(self, rates: Floats, starts: Floats) -> Floats:
        """The best fit to each row of rates, from a few starts."""
        counts = np.bincount(self.index).astype(float)
        targets = np.array([np.bincount(self.index, row) for row in rates]) / counts
        found, losses = minimise(
            self.theory,
            np.tile(starts, (len(rates), 1)),
            np.repeat(targets, len(starts), axis=0),
            counts,
            _BOUNDS,
            steps=30,
            tolerance=1e-5,
        )
        # Where the data cannot choose between starts, each must have its share of the draws.
        losses = losses + np.random.default_rng(0).random(len(losses)) * 1e-9
        winners = losses.reshape(len(rates), -1).argmin(axis=1)
        return np.asarray(found[np.arange(len(rates)) * len(starts) + winners])

    def heldout(self) -> Floats | None:
        """Each row as predicted by a fit, from fresh starts, that never saw its pair."""
        pairs = sorted({row.pair for row in self.rows}, key=repr)
        if len(pairs) < 2:
            return None
        order = np.random.default_rng(0).permutation(len(pairs))
        folds = dict(zip(pairs, order % FOLDS, strict=True))
        fold = np.array([folds[row.pair] for row in self.rows])
        searches = self._search([fold != k for k in range(fold.max() + 1)], self.starts // 3)
        predicted = self.predict(np.array([found[0] for found in searches]))
        return np.asarray(predicted[fold, np.arange(len(fold))])

    def _pooled(self, kept: Bools) -> tuple[Floats, Floats]:
        counts = np.bincount(self.index, kept).astype(float)
        return np.bincount(self.index, self.rates * kept) / np.maximum(counts, 1), counts

    def _promising(self, subsets: list[Bools], count: int) -> Floats:
        starts = _starts(self.form)[: _SCREENED * self.starts // 64]
        losses = np.array(subsets) @ ((self.predict(starts) - self.rates) ** 2).T
        return starts[np.argsort(losses, axis=1, kind="stable")[:, :count]]

    def _search(self, subsets: list[Bools], count: int) -> Floats:
        """For each subset of the rows, the optima from `count` starts, the best first."""
        # Starts that fit well at once tend to share a valley, so half are taken as they come.
        blind = np.tile(_starts(self.form)[: count // 2], (len(subsets), 1, 1))
        starts = np.hstack([blind, self._promising(subsets, count - count // 2)])
        pooled = np.repeat([self._pooled(kept) for kept in subsets], count, axis=0)
        found, losses = minimise(
            self.theory, starts.reshape(-1, 4), pooled[:, 0], pooled[:, 1], _BOUNDS, tolerance=1e-7
        )
        order = np.argsort(losses.reshape(len(subsets), count), axis=1, kind="stable")
        return np.take_along_axis(found.reshape(starts.shape), order[..., None], axis=1)


@cache
def _starts(form: Form) -> Floats:
    """Log parameters: most of them near where agents are found, and a fifth anywhere."""
    random = np.random.default_rng(0)
    starts = random.normal(-0.1, 0.6, (_SCREENED, 4))
    starts[:, 2] = random.uniform(0, _BOUNDS[1], _SCREENED)
    if form == "dual_beta":
        starts[:, 3] += starts[:, 2]
    starts[4::5] = random.uniform(*_BOUNDS, starts[4::5].shape)
    return np.clip(starts, *_BOUNDS)


def _natural(logs: Floats) -> Floats:
    """From logs, with a bound exactly as it is stated."""
    return np.select([logs <= _BOUNDS[0], logs >= _BOUNDS[1]], [LEAST, MOST], np.exp(logs))


def _resampled(rows: Sequence[Observed], residuals: Floats) -> Iterator[Floats]:
    """Rates with noise added: that of their n, or without one the size of their own residual."""
    owner = np.array([number for number, row in enumerate(rows) for _ in row.parts])
    rates = np.array([rate for row in rows for rate, _ in row.parts])
    totals = np.array([n or 0 for row in rows for _, n in row.parts], dtype=np.int64)
    random, firsts = seeded_by(rates, totals), np.flatnonzero(np.diff(owner, prepend=-1))
    batch = max(1, _BATCH // len(rates))
    for done in range(0, DRAWS, batch):
        counted = noise(rates * totals, totals, random, min(batch, DRAWS - done))
        guessed = random.standard_normal(counted.shape) * residuals[owner]
        drawn = rates + np.where(totals > 0, counted, guessed)
        yield np.add.reduceat(drawn, firsts, axis=1) / np.bincount(owner)
