"""Distances, outlier scores and clustering of feature vectors, without class labels.

All distances are squared. Two seeds of one species lie about 0.5 apart, and two species about 1.
"""

import numpy as np
from numpy.typing import NDArray

from labeling.classification.features import Vectors

Scores = NDArray[np.float32]

_NEIGHBOUR_SAMPLE_SIZE, _NEIGHBOUR_FRACTION, _MIN_NEIGHBOURS = 400, 0.15, 10
_OUTLIER_MEDIAN_RATIO, _MIN_OUTLIER_DISTANCE = 2.5, 0.3
_GROUP_SAMPLE, _GROUP_DISTANCE = 2000, 0.72


def compute_distances(first: Vectors, second: Vectors) -> Scores:
    """Return the squared distances from `first` (rows) to `second` (columns). An unknown size contributes 0."""
    a, b = first[:, :-1], second[:, :-1]
    squares = a @ (-2 * b.T)
    squares += np.einsum("ij,ij->i", a, a)[:, None]
    squares += np.einsum("ij,ij->i", b, b)
    squares += np.fmax(np.square(first[:, -1:] - second[:, -1]), 0)
    return np.maximum(squares, 0, out=squares)


def find_nearest(table: Scores, count: int) -> NDArray[np.intp]:
    """Return the columns of the `count` smallest values in each row of `table`, unordered."""
    return np.argpartition(table, count - 1, axis=1)[:, :count]


def compute_cluster_distances(vectors: Vectors, cluster: NDArray[np.intp]) -> Scores:
    """Return each vector's distance to the mean of its nearest neighbours in `cluster`, two or more row indexes."""
    sample = cluster[_sample_evenly(len(cluster), _NEIGHBOUR_SAMPLE_SIZE)]
    table = compute_distances(vectors, vectors[sample])
    table[sample, np.arange(len(sample))] = np.inf

    # Many neighbours, so that a few dozen seeds of one weed still score as outliers.
    count = min(len(sample) - 1, max(_MIN_NEIGHBOURS, round(_NEIGHBOUR_FRACTION * len(sample))))
    weights = np.zeros_like(table)
    np.put_along_axis(weights, find_nearest(table, count), 1 / count, axis=1)
    # The mean of a few neighbours is itself a little off their true centre.
    return np.nansum(np.square(vectors - weights @ vectors[sample]), axis=1) * (count / (count + 1))


def compute_outlier_scores(vectors: Vectors) -> Scores:
    """Return a score from 0 to 1 for how far each of `vectors` lies from every large cluster among them."""
    if len(vectors) < 2:
        return np.zeros(len(vectors), np.float32)
    cluster_distances = compute_cluster_distances(vectors, np.arange(len(vectors)))
    return cluster_distances / (
        cluster_distances + max(_MIN_OUTLIER_DISTANCE, _OUTLIER_MEDIAN_RATIO * float(np.median(cluster_distances)))
    )


def cluster_vectors(vectors: Vectors) -> NDArray[np.intp]:
    """Return a cluster index for each of `vectors`, from 0 for the largest cluster."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import, and seldom needed

    if len(vectors) < 2:
        return np.zeros(len(vectors), np.intp)
    sample = vectors[_sample_evenly(len(vectors), _GROUP_SAMPLE)]
    tree = linkage(compute_distances(sample, sample)[np.triu_indices(len(sample), 1)], "average")
    cluster_ids = fcluster(tree, _GROUP_DISTANCE, "distance")
    centres = np.stack([sample[cluster_ids == number].mean(axis=0) for number in np.unique(cluster_ids)])

    # Objects far from every centre form a separate cluster, so that those outside the sample stay visible.
    table = compute_distances(vectors, centres)
    groups = np.where(table.min(axis=1) < _GROUP_DISTANCE, table.argmin(axis=1), len(centres))
    return np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups]


def order_by_diversity(vectors: Vectors, novelty: Scores, count: int = 40) -> NDArray[np.intp]:
    """Return an ordering whose first `count` indexes are a farthest-point sample, so that rare objects appear early."""
    remaining = novelty.astype(np.float32)
    first: list[int] = []
    for _ in range(min(count, len(vectors))):
        first.append(int(remaining.argmax()))
        remaining = np.minimum(remaining, compute_distances(vectors, vectors[first[-1:]])[:, 0])
        remaining[first] = -np.inf
    return np.append(first, np.argsort(-remaining)[: len(vectors) - len(first)]).astype(np.intp)


def _sample_evenly(total: int, max_count: int) -> NDArray[np.intp]:
    """Return up to `max_count` evenly spaced indexes below `total`."""
    return np.linspace(0, total - 1, min(total, max_count)).astype(np.intp)
