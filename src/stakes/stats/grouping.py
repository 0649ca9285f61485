"""Clusters of texts that say the same thing, from their embeddings."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stakes.stats.arrays import Ints

Vectors = NDArray[np.floating[Any]]

ALIKE = 0.3  # the mean cosine between two clusters at which they join, once texts are centred
MOST_LINKED = 3000  # of more texts, a sample makes the clusters, and the rest join the nearest
TYPICAL = 3


class Grouping(NamedTuple):
    numbers: Ints  # each text's cluster, from the largest down; -1 for a text that stands alone
    typical: list[list[int]]  # of each cluster, the different texts that lie nearest to its centre


def group_texts(texts: Sequence[str], vectors: Vectors, alike: float = ALIKE) -> Grouping:
    """By average linkage. The order of the texts makes no difference."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(texts) < 2:
        return Grouping(np.full(len(texts), -1), [])
    _, first, places, counts = np.unique(
        np.array(texts, dtype=object), return_index=True, return_inverse=True, return_counts=True
    )
    points = unit(vectors[first].astype(np.float32))
    # Embedders differ in how alike they make unrelated texts. Taking out what all share evens that.
    points = unit(points - points.sum(axis=0) / (len(points) + 1))
    sample = np.sort(np.random.default_rng(0).permutation(len(points))[:MOST_LINKED])
    found = np.zeros(len(sample), dtype=np.int32)
    if len(sample) > 1:
        distances = (1 - points[sample] @ points[sample].T)[np.triu_indices(len(sample), 1)]
        found = fcluster(linkage(distances.clip(0), "average"), 1 - alike, "distance") - 1
    means = np.array([points[sample[found == n]].mean(axis=0) for n in range(found.max() + 1)])
    likeness = points @ means.T
    labels = np.where(likeness.max(axis=1) >= alike, likeness.argmax(axis=1), -1)
    labels[sample] = found

    sizes = np.bincount(labels[labels >= 0], counts[labels >= 0])
    numbers, typical = np.full(len(points), -1), list[list[int]]()
    for label in np.argsort(-sizes, kind="stable")[: (sizes > 1).sum()]:
        members = np.flatnonzero(labels == label)
        numbers[members] = len(typical)
        central = points[members] @ (counts[members] @ points[members])
        typical.append(first[members[np.argsort(-central, kind="stable")[:TYPICAL]]].tolist())
    return Grouping(numbers[places], typical)


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))
