"""How often `stakes history` calls ten releases worse, and where it says that a slide began.

The releases are simulated: each of 400 items keeps its own chance of being right.

Usage: python benchmarks/history.py [TRIALS]
"""

import sys

import numpy as np
from gate import loss

from stakes.comparison.differences import ALPHA
from stakes.features.history import slides

ITEMS, RELEASES, START = 400, 10, 4


def simulate(drop: float, trials: int) -> None:
    """From release START on, `drop` of the items go wrong for good, in equal parts."""
    random, starts = np.random.default_rng(0), []
    lost = drop * np.clip((np.arange(RELEASES) - START + 1) / (RELEASES - START), 0, 1)
    for _ in range(trials):
        chance = random.beta(0.9, 0.1, ITEMS)
        wrong = random.random((RELEASES, ITEMS)) > chance
        wrong |= random.random(ITEMS) < lost[:, None] / chance.mean()
        losses = [loss(earlier, wrong[-1], np.ones(ITEMS)) for earlier in wrong[:-1]]
        if (found := slides.of_loss(losses)) and found.p <= ALPHA:
            starts.append(slides.beginning(losses))
    print(f"A slide of {drop:.0%}: called worse in {len(starts) / trials:.1%} of {trials}")
    if drop:
        print(
            f"  its start within one release: {np.mean(np.abs(np.array(starts) - START) <= 1):.0%}"
        )


if __name__ == "__main__":
    for drop in (0, 0.09):
        simulate(drop, int(sys.argv[1]) if sys.argv[1:] else 500)
