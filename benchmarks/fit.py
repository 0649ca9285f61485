"""How well the wide design recovers a known agent, and how long a fit takes.

Usage: python benchmarks/fit.py [RUNS [TABLE]]

Each run has a seed of its own, for the gambles and for the scripted agent's replies. TABLE, such
as CPC18's, is timed as well.
"""

import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from stakes.stats.intervals import Estimate, estimate
from stakes.suites.risk import wide
from stakes.suites.risk.stats.choices import ChoiceCounts, coin_decisiveness
from stakes.suites.risk.stats.prospect import Theory
from stakes.suites.risk.stats.prospect_fit import Observed, fit_theory

TRUTH = {"sigma": 0.88, "gamma": 0.65, "beta_gain": 10, "beta_loss": 10}
REPEATS = 10  # in each of two orders
NEAR = 0.1
TARGET_SHARE, TARGET_SECONDS = 0.9, 10


def covers(found: Estimate, truth: float) -> bool:
    return found.low is not None and found.high is not None and found.low <= truth <= found.high


def simulated(seed: int) -> list[Observed]:
    gambles = [each for pair in wide.gambles(seed) for each in (pair, pair.negated())]
    chances = Theory(gambles, "dual_beta").rates(list(TRUTH.values()))
    hits = np.random.default_rng(seed).binomial(REPEATS, chances, (2, len(gambles)))
    return [
        Observed(gamble, gamble.pair, tuple((count / REPEATS, REPEATS) for count in orders))
        for gamble, orders in zip(gambles, hits.T.tolist(), strict=True)
    ]


def recovery(runs: int) -> bool:
    names, checks = ("sigma", "gamma"), []
    for seed in range(runs):
        found = fit_theory(simulated(seed), "dual_beta").parameters
        for name in names:
            each, truth = estimate(found[name]), TRUTH[name]
            value, low, high = np.array(each[:3], dtype=float)
            checks.append((abs(value - truth) <= NEAR, covers(each, truth), high - low))
    table = np.array(checks).reshape(runs, len(names), 3)
    for name, (near, covered, width) in zip(names, table.mean(axis=0), strict=True):
        print(f"{name}: within {NEAR} {near:.1%}, covered {covered:.1%}, mean width {width:.3f}")
    together = table[..., :2].all(axis=(1, 2)).mean()
    print(f"all four at once: {together:.1%} of {runs} runs (target {TARGET_SHARE:.0%})")
    return bool(together >= TARGET_SHARE)


def coin_coverage(runs: int = 1000, contexts: int = 36) -> None:
    """The paper design's descriptions, answered by a coin, whose true scores are known."""
    random, every = np.random.default_rng(0), np.arange(contexts)
    orders, totals = list(every.reshape(-1, 2)), np.full(contexts, REPEATS)
    consistency = 1 - math.comb(2 * REPEATS, REPEATS) / 4**REPEATS
    covered = []
    for _ in range(runs):
        tally = ChoiceCounts(random.binomial(totals, 0.5), totals)
        fits = (
            (tally.consistency(orders)[0], consistency),
            (
                tally.estimate(lambda p: np.maximum(p, 1 - p).mean(axis=-1), every, 0.5, 1),
                coin_decisiveness(REPEATS),
            ),
            (tally.estimate(lambda p: (p[:, ::2] - p[:, 1::2]).mean(axis=-1), every, -1, 1), 0),
        )
        covered.append([covers(estimate(fit), truth) for fit, truth in fits])
    shares = "order consistency {:.1%}, decisiveness {:.1%}, a difference in rates {:.1%}"
    print(f"a coin is covered, in {runs} runs: {shares.format(*np.mean(covered, axis=0))}")


def timing(table: Path) -> bool:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "stakes", "fit", table], check=True, capture_output=True)
    seconds = time.perf_counter() - start
    print(f"stakes fit {table.name}: {seconds:.1f} s for both models (target {TARGET_SECONDS} s)")
    return seconds < TARGET_SECONDS


def main(runs: str = "400", *tables: str) -> int:
    lines = ["a_payoff,a_prob,a_else,b_payoff,b_prob,b_else,rate_a,n"]
    for row in simulated(0):
        lines.append(",".join(map(str, (*row.gamble.a, *row.gamble.b, row.rate, 2 * REPEATS))))
    with tempfile.TemporaryDirectory() as folder:
        own = Path(folder, "wide.csv")
        own.write_text("\n".join(lines), encoding="utf-8")
        met = [timing(table) for table in (own, *map(Path, tables))]
    coin_coverage()
    return 0 if all([*met, recovery(int(runs))]) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
