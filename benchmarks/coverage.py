"""How often the 95% intervals hold the true value, and their width beside a plain bootstrap's.

Usage: python benchmarks/coverage.py [TRIALS]
"""

import sys

import numpy as np
from population import population, sample

from stakes.stats.estimators import Ratio, UtilityArea
from stakes.stats.intervals import estimate, value_of
from stakes.stats.utility import State

ERROR_RATES = (0.05, 0.12, 0.3)
SIZES = (24, 200, 1000)
RESAMPLES = 400


def estimators(area: UtilityArea) -> dict[str, Ratio | UtilityArea]:
    zero = np.zeros(len(area.cost))
    rate = area.mean(zero + (area.state == State.MISSED), zero, zero + 1)
    return {"rate": rate, "mean_utility": area.mean_utility(), "utility_auc": area}


def coverage(whole: UtilityArea, size: int, trials: int) -> dict[str, float]:
    random = np.random.default_rng(size)
    truth = {name: value_of(each) for name, each in estimators(whole).items()}
    held = dict.fromkeys(truth, 0)
    for _ in range(trials):
        drawn = sample(whole, random.integers(len(whole.cost), size=size))
        for name, each in estimators(drawn).items():
            found = estimate(each)
            held[name] += found.low <= truth[name] <= found.high
    return {name: count / trials for name, count in held.items()}


def relative_width(whole: UtilityArea, size: int, trials: int) -> dict[str, float]:
    """Our mean width over that of a percentile bootstrap, which computes every figure anew."""
    random = np.random.default_rng(size)
    ours, plain = np.zeros(3), np.zeros(3)
    for _ in range(trials):
        drawn = sample(whole, random.integers(len(whole.cost), size=size))
        ours += [found.high - found.low for found in map(estimate, estimators(drawn).values())]
        resamples = (sample(drawn, random.integers(size, size=size)) for _ in range(RESAMPLES))
        figures = [
            (np.mean(each.state == State.MISSED), each.replies().utility().mean(), value_of(each))
            for each in resamples
        ]
        plain += np.ptp(np.quantile(figures, [0.025, 0.975], axis=0), axis=0)
    return dict(zip(estimators(whole), (ours / plain).tolist(), strict=True))


def main(trials: int = 1000) -> None:
    print("errs  items  rate  mean_utility  utility_auc")
    for errs in ERROR_RATES:
        whole = population(errs)
        for size in SIZES:
            shares = coverage(whole, size, trials).values()
            print(f"{errs:4.0%} {size:6} ", *(f"{share:7.1%}" for share in shares), flush=True)
        widths = relative_width(whole, SIZES[-1], max(1, trials // 25)).values()
        print(f"{errs:4.0%}  width ", *(f"{width:7.2f}" for width in widths), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
