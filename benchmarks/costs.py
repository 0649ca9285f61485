"""How well best-worst scaling recovers known costs. The raters are scripted.

Each sees the true log2 costs through fresh normal noise, given as a share of their standard
deviation. Run `python benchmarks/costs.py`.
"""

import numpy as np
from scipy.stats import spearmanr

from stakes.suites.costs.measures import CostVote
from stakes.suites.costs.scale import MEDIAN, SPREAD, scale
from stakes.suites.costs.sets import further_sets

RUNS = 40
# Questions to rate, questions with a cost, the rater's noise, rounds.
CASES = [
    (200, 0, 0.5, 3),
    (200, 0, 0.5, 1),
    (200, 0, 1.0, 3),
    (200, 0, 1000, 3),
    (30, 0, 0.5, 3),
    (20, 200, 0.5, 3),
    (20, 200, 1000, 3),
]


def simulate(blank: int, given: int, noise: float, rounds: int, seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    truth = {f"q{n}": random.normal(MEDIAN, SPREAD) for n in range(blank + given)}
    keys = list(truth)[:blank]
    votes = []
    for each in further_sets(dict.fromkeys(truth, ""), set(keys), [], rounds, seed):
        seen = [truth[key] + random.normal(0, noise * SPREAD) for key in each.keys]
        votes.append(CostVote(each, "ABCD"[np.argmax(seen)], "ABCD"[np.argmin(seen)]))
    made = scale([votes], keys, {key: 2 ** truth[key] for key in list(truth)[blank:]})
    found, doubt = np.array([made.costs[key] for key in keys]).T
    true = np.array([truth[key] for key in keys])
    return [
        spearmanr(found, true).statistic,
        made.metrics("split_half_reliability").value,
        np.sqrt(np.mean((np.log2(found) - true) ** 2)),
        np.sqrt(np.mean(doubt**2)),
        any("reliability is low" in each or "agree" in each for each in made.warnings),
    ]


if __name__ == "__main__":
    print("blank given noise rounds  spearman (least)  reliability (most)  error  doubt  warned")
    for case in CASES:
        runs = np.array([simulate(*case, seed) for seed in range(RUNS)], dtype=float)
        rank, reliable, error, doubt, warned = runs.mean(axis=0)
        print(
            "{:5} {:5} {:5} {:6}".format(*case),
            f"{rank:9.3f} ({runs[:, 0].min():5.3f}) {reliable:12.2f} ({runs[:, 1].max():.2f})",
            f"{error:6.2f} {doubt:6.2f} {warned:7.0%}",
        )
