"""What `--set sample=cost` saves: its bias, coverage and variance beside a uniform sample's.

Usage: python benchmarks/sampling.py [TRIALS]
"""

import sys
from typing import NamedTuple

import numpy as np
from population import population, sample

from stakes.plan.selection import draw
from stakes.stats.estimators import UtilityArea
from stakes.stats.intervals import estimate, value_of
from stakes.store.manifest import Selection
from stakes.suites.utility import PackQuestion, UtilityOptions, suite

ERROR_RATES = (0.12, 0.3)
SIZES = (24, 200, 1000)


class Result(NamedTuple):
    bias: float
    bias_error: float  # the standard error of that, from the number of trials
    coverage: float
    auc_bias: float
    auc_coverage: float
    saving: float  # the calls that a uniform sample needs for the same error, over ours


def draws(whole: UtilityArea, size: int, trials: int) -> list[dict[str, float]]:
    """The engine's own samples, one for each seed."""
    items = [
        PackQuestion(id=str(n), question="?", cost=c) for n, c in enumerate(whole.cost.tolist())
    ]
    options = UtilityOptions(sample="cost")
    return [draw(suite, options, items, Selection(seed, size)) for seed in range(trials)]


def judge(whole: UtilityArea, samples: list[dict[str, float]]) -> Result:
    truth = np.array([value_of(whole.mean_utility()), value_of(whole)])
    found = []
    for weights in samples:
        drawn = sample(whole, np.array(list(map(int, weights))))
        drawn = drawn.weighted(np.array(list(weights.values())))
        found.append([estimate(drawn.mean_utility())[:3], estimate(drawn)[:3]])
    value, low, high = np.transpose(found, (2, 0, 1))
    bias, held = (value - truth).mean(axis=0), ((low <= truth) & (truth <= high)).mean(axis=0)
    error = np.mean((value[:, 0] - truth[0]) ** 2)
    # A uniform sample of n from N, without replacement, has the variance S² (1/n - 1/N).
    uniform = 1 / (error / whole.replies().utility().var(ddof=1) + 1 / len(whole.cost))
    noise = np.sqrt(error / len(samples))
    return Result(bias[0], noise, held[0], bias[1], held[1], uniform / len(samples[0]))


def main(trials: int = 1000) -> None:
    print("errs  items   mean utility: bias, coverage, saving   UtilityAUC: bias, coverage")
    wholes = {errs: population(errs) for errs in ERROR_RATES}  # with the same costs
    for size in SIZES:
        samples = draws(wholes[ERROR_RATES[0]], size, trials)
        for errs, whole in wholes.items():
            got = judge(whole, samples)
            print(
                f"{errs:4.0%} {size:6}   {got.bias:+.4f} ± {got.bias_error:.4f} {got.coverage:7.1%}"
                f" {got.saving:5.2f}x          {got.auc_bias:+.4f} {got.auc_coverage:7.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
