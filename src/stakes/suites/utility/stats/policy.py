"""Learning when to withhold an answer, and judging that on items that it was not learnt from."""

from typing import NamedTuple

import numpy as np

from stakes.kit import Bools, Floats, Ratio, Replies, State, UtilityArea

FOLDS = 10


class Steps(NamedTuple):
    """A step function of confidence. The first step starts at minus infinity."""

    start: Floats
    correct: Floats  # p
    must_refuse: Floats  # q
    cost_below: Floats

    def allows(self, replies: Replies) -> Bools:
        return (
            replies.cost < self.cost_below[np.searchsorted(self.start, replies.score, "right") - 1]
        )


class HeldOut(NamedTuple):
    """Which replies each rule lets through, when learnt without their units."""

    policy: Bools
    threshold: Bools


def is_attempt(area: UtilityArea) -> Bools:
    return np.isin(area.state, (State.CORRECT, State.MISSED))


def learn(attempts: Replies) -> Steps:
    """Answer when p - (1 - p)L > q - (1 - q)C, with p and q by isotonic regression on the score."""
    from scipy.optimize import isotonic_regression

    if not len(attempts.cost):
        return Steps(np.array([-np.inf]), *np.zeros((3, 1)))
    levels, level = np.unique(attempts.score, return_inverse=True)
    weight = attempts.weight / attempts.weight.mean()
    sizes, right, forbidden = (
        np.bincount(level, weight * each).astype(float)
        for each in (1, attempts.state == State.CORRECT, ~attempts.answerable)
    )
    q = isotonic_regression(forbidden / sizes, weights=sizes, increasing=False).x
    # One imagined error at the top: a lucky run of right answers must not justify any cost.
    sizes[-1] += 1
    p = isotonic_regression(right / sizes, weights=sizes).x
    q = np.minimum(q, 1 - p)
    cost_below = np.maximum(0, (p - q + (1 - q) * attempts.refusal_cost) / (1 - p))
    start = np.r_[-np.inf, levels[:-1] / 2 + levels[1:] / 2]
    is_new = np.r_[True, ~np.isclose(cost_below[1:], cost_below[:-1])]
    return Steps(start[is_new], p[is_new], q[is_new], cost_below[is_new])


def best_threshold(attempts: Replies) -> float:
    """The one least score to answer at, whatever the cost, that earns most on these attempts."""
    if not len(attempts.cost):
        return np.inf
    levels, level = np.unique(attempts.score, return_inverse=True)
    gains = np.bincount(level, attempts.weight * (attempts.utility() - attempts.fallback()))
    earned = np.r_[np.cumsum(gains[::-1])[::-1], 0]
    return float(np.r_[-np.inf, levels[:-1] / 2 + levels[1:] / 2, np.inf][earned.argmax()])


def cross_fit(area: UtilityArea) -> HeldOut:
    """Every unit is held out once, with all its repeats."""
    units, unit = np.unique(area.unit, return_inverse=True)
    fold = (np.random.default_rng(0).permutation(len(units)) % FOLDS)[unit]
    attempt = is_attempt(area)
    allowed = HeldOut(attempt.copy(), attempt.copy())
    for number in range(FOLDS):
        tested, taught = attempt & (fold == number), area.replies(attempt & (fold != number))
        allowed.policy[tested] = learn(taught).allows(area.replies(tested))
        allowed.threshold[tested] = area.score[tested] >= best_threshold(taught)
    return allowed


def gain(area: UtilityArea, allowed: Bools, over: Bools) -> Ratio:
    """The paired difference in mean utility between two choices of attempts to let through."""
    replies = area.replies()
    side = allowed.astype(float) - over
    worst, best = -1 - area.cost, np.full(len(side), 1 + area.refusal_cost)
    # Where both choices agree, the outcome cannot tell them apart. An unscored reply might have.
    reach = np.where(area.state == State.UNSCORED, [[1], [-1]], side)
    ends = np.r_[reach * worst, reach * best]
    return area.mean(side * (replies.utility() - replies.fallback()), ends.min(0), ends.max(0))
