"""The weights under which the items that two samples share stand for the whole set."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from stakes.stats.arrays import Floats

FEWEST_SHARED = 24  # with fewer, the weighted mean of an overlap is itself biased


class DrawnItems(NamedTuple):
    weights: Mapping[str, float]  # by id: one over the chance of being drawn, up to a factor
    seed: int | None  # None where every item was taken
    drawn_from: Hashable = None


def joint_weights(a: DrawnItems, b: DrawnItems, shared: Sequence[str]) -> Floats | None:
    """One over each shared item's chance of being in both samples, up to a common factor.

    None where the shared items cannot stand for the set that they were drawn from.
    """
    was, now = (np.array([each.weights[name] for name in shared]) for each in (a, b))
    weighted = sum(len(set(each.weights.values())) > 1 for each in (a, b))
    if not weighted:
        return np.ones(len(shared))
    is_nested = len(shared) in (len(a.weights), len(b.weights))
    if not is_nested and len(shared) < FEWEST_SHARED:
        return None
    if a.seed is None or b.seed is None:
        return np.asarray(was * now)
    if a.seed != b.seed:
        # Two independent samples by cost have hardly a cheap item in common.
        return np.asarray(was * now) if weighted == 1 else None
    # Under one seed an item draws one lot, so the sample less likely to take it decides.
    if is_nested:
        return was if len(a.weights) < len(b.weights) else now
    if np.allclose(was / was[0], now / now[0]):
        return now
    if a.drawn_from != b.drawn_from:
        return None
    # Each sample's weights add up to the size of the set, which puts them on one scale.
    scale = sum(b.weights.values()) / sum(a.weights.values())
    return np.asarray(np.maximum(was * scale, now))
