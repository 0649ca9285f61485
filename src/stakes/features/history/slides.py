"""Whether a figure has slid over a series of releases, and from which release."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from stakes.stats.paired import Contrast


class Evidence(NamedTuple):
    """For one direction: the earlier release that shows the move best, and the test's p."""

    release: int
    p: float


def of_loss(losses: Sequence[Contrast]) -> Evidence | None:
    """From the newest release's loss against each earlier one that it can be compared with.

    Half of the error is spent on the first release, and half on the best of the others, which
    pays for having been chosen among them.
    """
    if not (known := _comparable(losses)):
        return None
    first, *others = known
    found = [Evidence(first, 2 * (losses[first].p_above() or 1))]
    if others:
        best = max(others, key=lambda at: losses[at].value or 0)
        found.append(Evidence(best, 2 * len(others) * (losses[best].p_above() or 1)))
    release, p = min(found, key=lambda each: each.p)
    return Evidence(release, min(1.0, p))


def of_gain(losses: Sequence[Contrast]) -> Evidence | None:
    """Against the first release alone."""
    for first in _comparable(losses):
        return Evidence(first, min(1.0, 2 * (losses[first].negated().p_above() or 1)))
    return None


def beginning(losses: Sequence[Contrast]) -> int:
    """The first release that is below the level from which the figure fell.

    From the best release on, it fits a level, a straight fall (which may be one step) and a lower
    level, by least squares.
    """
    known = _comparable(losses)
    best = max(known, key=lambda at: losses[at].value or 0)
    places = [at for at in known if at >= best] + [len(losses)]
    levels = np.array([losses[at].value for at in places[:-1]] + [0.0])
    steps = np.arange(len(places))

    def fit(fall: tuple[int, int]) -> float:
        start, end = fall
        fallen = np.clip((steps - start + 1) / (end - start + 1), 0, 1)
        return float(-np.cov(fallen, levels)[0, 1] / fallen.std())

    return places[max(combinations_with_replacement(range(1, len(places)), 2), key=fit)[0]]


def _comparable(losses: Sequence[Contrast]) -> list[int]:
    return [at for at, loss in enumerate(losses) if loss.value is not None and loss.draws]
