"""Items that went from always right to never right, and how often chance alone does that."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class RightCounts(NamedTuple):
    """One item's right replies and all its replies, in the baseline and now."""

    right_before: int
    before: int
    right_after: int
    after: int

    @property
    def broke(self) -> bool:
        return self.right_before == self.before and not self.right_after

    @property
    def mended(self) -> bool:
        return not self.right_before and self.right_after == self.after


def p_of_breaks(tallies: Sequence[RightCounts]) -> float:
    """The chance of as many breaks, were each item's replies shuffled between the two runs."""
    breaks = sum(tally.broke for tally in tallies)
    if not breaks:
        return 1.0
    chances = np.ones(1)  # of each number of breaks
    for tally in tallies:
        if tally.right_before + tally.right_after == tally.before:
            chance = 1 / math.comb(tally.before + tally.after, tally.before)
            chances = np.convolve(chances, [1 - chance, chance])
    return min(1.0, float(chances[breaks:].sum()))


def p_of_breaks_at_most(seen: Sequence[RightCounts], total: int, z: float) -> float:
    """On `total` items, had the rest no break, and as many that could break as is plausible."""
    could = [tally for tally in seen if tally.right_before + tally.right_after == tally.before]
    most = (math.sqrt(len(could)) + z / 2) ** 2 * (total - len(seen)) / len(seen)
    before, after = could[0].before, could[0].after
    return p_of_breaks([*could, *[RightCounts(before - 1, before, 1, after)] * math.ceil(most)])
