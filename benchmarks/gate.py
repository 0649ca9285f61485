"""The gate's power and false alarms, and whether two samples compare fairly.

The models are simulated. Each figure comes from the function that the gate or `compare` calls.

Usage: python benchmarks/gate.py [TRIALS]
"""

import sys
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from population import population, sample

from stakes.comparison.gate import shown_breaks, shown_losses
from stakes.plan.selection import draw
from stakes.stats.arrays import Bools, Floats
from stakes.stats.breaks import RightCounts
from stakes.stats.estimators import UtilityArea
from stakes.stats.paired import Contrast, Pairing, contrast
from stakes.stats.samples import DrawnItems, joint_weights
from stakes.stats.utility import State
from stakes.store.manifest import Selection
from stakes.suites.utility import PackQuestion, UtilityOptions, suite
from stakes.suites.utility.options import COST_LEVELS

COSTS = np.repeat([COST_LEVELS[level] for level in ("low", "medium", "high")], [40, 40, 20])
SET_SIZE = 2000


def loss(before: Bools, after: Bools, costs: Floats = COSTS) -> Contrast:
    """Of mean utility, from which items each run got wrong."""
    every, ones = np.arange(len(costs)), np.ones(len(costs))
    a, b = (
        UtilityArea(every, every, costs, ones > 0, state, ones, 2.0).mean_utility()
        for state in (np.where(wrong, State.MISSED, State.CORRECT) for wrong in (before, after))
    )
    return contrast(a, b, (Pairing(every, every, ones),) * 2).negated()


def no_worse_fails(errs: float, redrawn: float, trials: int, rules: int = 1) -> float:
    """The baseline errs on 5%. An item keeps its difficulty, unless its luck is `redrawn`."""
    random, failed = np.random.default_rng(0), 0
    for _ in range(trials):
        was, fresh, pick = random.random((3, rules, len(COSTS)))
        now = np.where(pick < redrawn, fresh, was)
        losses = [loss(a < 0.05, b < errs) for a, b in zip(was, now, strict=True)]
        failed += any(is_shown for _, is_shown in shown_losses(losses, [0] * rules))
    return failed / trials


def no_breaks_fails(broken: int, coins: int, repeats: int, trials: int) -> float:
    """Of 40 items, the bot tosses a coin on `coins`. The others are right, unless broken."""
    random, failed = np.random.default_rng(0), 0
    chances = np.ones((2, 40))
    chances[:, :coins], chances[1, 40 - broken :] = 0.5, 0
    for _ in range(trials):
        right = random.binomial(repeats, chances).T.tolist()
        ((_, is_shown),) = shown_breaks([[RightCounts(a, repeats, b, repeats) for a, b in right]])
        failed += is_shown
    return failed / trials


class Design(NamedTuple):
    by: str
    limit: int | None
    seed: int = 0  # added to the trial's


class Fairness(NamedTuple):
    truth: float
    refused: float
    bias: float
    bias_error: float  # the standard error of that, from the number of trials
    coverage: float


DESIGNS = {
    "whole set, cost 200": (Design("uniform", None), Design("cost", 200)),
    "cost 200, cost 400, one seed": (Design("cost", 200), Design("cost", 400)),
    "uniform 300, cost 300, one seed": (Design("uniform", 300), Design("cost", 300)),
    "uniform 100, cost 100, one seed": (Design("uniform", 100), Design("cost", 100)),
    "uniform 400, cost 400, two seeds": (Design("uniform", 400), Design("cost", 400, 1)),
    "uniform 400, uniform 400, two seeds": (Design("uniform", 400), Design("uniform", 400, 1)),
    "cost 400, cost 400, two seeds": (Design("cost", 400), Design("cost", 400, 1)),
}


def fairness(designs: tuple[Design, Design], trials: int) -> Fairness:
    """Of the difference in mean utility between models that err on 5% and 20% of 2,000 items."""
    chosen = np.random.default_rng(0).permutation(15_000)[:SET_SIZE]
    models = [sample(population(errs), chosen) for errs in (0.05, 0.2)]
    costs = models[0].cost.tolist()
    items = [PackQuestion(id=str(n), question="?", cost=cost) for n, cost in enumerate(costs)]
    before, after = (model.mean_utility().totals().value or 0 for model in models)
    truth, found = after - before, []
    for trial in range(trials):
        samples = [
            DrawnItems(
                draw(suite, UtilityOptions(sample=by), items, Selection(2 * trial + seed, limit)),
                2 * trial + seed if limit else None,
            )
            for by, limit, seed in designs
        ]
        shared = [name for name in samples[0].weights if name in samples[1].weights]
        if (weights := joint_weights(*samples, shared)) is None:
            continue
        kept, every = np.array(shared, dtype=int), np.arange(len(shared))
        a, b = (replace(sample(m, kept), weight=None).mean_utility() for m in models)
        change = contrast(a, b, (Pairing(every, every, weights),) * 2)
        low, high = change.interval()
        found.append((change.value - truth, low <= truth <= high))
    if not found:
        return Fairness(truth, 1, np.nan, np.nan, np.nan)
    errors, covered = np.array(found).T
    error = errors.std() / len(found) ** 0.5
    return Fairness(truth, 1 - len(found) / trials, errors.mean(), error, covered.mean())


def main(trials: int) -> None:
    print("--no-worse mean_utility, 100 items: items redrawn, fails at 15% errors, fails at 5%")
    for redrawn in (0, 0.2, 0.5, 1):
        caught, alarms = (no_worse_fails(errs, redrawn, trials) for errs in (0.15, 0.05))
        print(f"{redrawn:8.0%} {caught:8.1%} {alarms:8.1%}")
    print(f"Five rules, all redrawn, unchanged: {no_worse_fails(0.05, 1, trials, 5):.1%}")
    print("\n--no-breaks, 40 items: repeats, coins, fails with 3 breaks, fails unchanged")
    for repeats, coins in ((1, 0), (1, 10), (2, 0), (2, 10), (3, 0), (3, 10), (5, 10)):
        caught, alarms = (no_breaks_fails(n, coins, repeats, trials) for n in (3, 0))
        print(f"{repeats:8} {coins:8} {caught:8.1%} {alarms:8.1%}")
    print("\nTwo samples: true difference, refused, bias, coverage")
    for name, designs in DESIGNS.items():
        truth, refused, bias, error, coverage = fairness(designs, trials // 2)
        print(f"{name:38} {truth:.3f} {refused:6.1%} {bias:+.3f} ± {error:.3f} {coverage:6.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
