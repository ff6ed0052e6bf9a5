"""Nearest-neighbour classification against labelled examples, without training."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from labeling.classification import OUTLIER_THRESHOLD
from labeling.classification.features import Vectors, compute_sizes, find_non_seeds
from labeling.classification.similarity import (
    Scores,
    compute_cluster_distances,
    compute_distances,
    compute_outlier_scores,
    find_nearest,
)

Classes = NDArray[np.int64]  # numbers of the caller's choice
Flags = NDArray[np.bool_]
NO_CLASS = -1

CLASS_VARIANCE = 0.28  # the usual distance of a seed from the centre of its species
CONFIDENT_DISTANCE = 0.36  # an object within this distance of a class is a confident match
MAX_DISTANCE = 0.54  # an object beyond this distance from every class is unknown
MAX_DEBRIS_DISTANCE = 0.5  # smaller, because debris is seldom reviewed
MAX_NON_SEED_DISTANCE = 0.9  # the debris distance for objects that cannot be seeds
MIN_MARGIN = 0.1
MIN_CROP_DEBRIS_EXAMPLES = 10  # to call a photo's main crop debris; chosen as more than mistaken keys produce
_NEIGHBOURS, _MAX_NEIGHBOURS = 5, 20
_MAX_DISTANCE_SCALE = 1.35
_MIN_CLUSTER_SIZE = 6
_CLUSTER_ITERATIONS = 2  # an atypical example matches only the margin of its cluster in the first iteration
_PRIOR_EXAMPLES = 2  # the weight of the prior CLASS_VARIANCE, in examples


@dataclass(frozen=True)
class Examples:
    vectors: Vectors
    classes: Classes
    quarantine: frozenset[int] = field(default_factory=frozenset)
    ignored: frozenset[int] = field(default_factory=frozenset)


@dataclass(frozen=True)
class ClassificationResult:
    """The classification of one photo's objects. Each array except `known` has one row per object."""

    known: Classes  # the classes that have examples
    distances: Scores  # the distance to each of them
    suggested: Classes  # NO_CLASS where there is none to suggest
    unknown: Flags  # unlike every example or, before there are any, unlike its neighbours
    near_quarantine: Classes  # the quarantine class that it may belong to, else NO_CLASS
    uncertainty: Scores  # from 0 to 1
    outlier_scores: Scores

    def get_distances_to(self, classes: Classes) -> Scores:
        """Return each object's distance to its entry of `classes`; infinite where that class has no examples."""
        return np.where(self.known == classes[:, None], self.distances, np.inf).min(axis=1, initial=np.inf)


def classify_objects(
    vectors: Vectors, examples: Examples, own_example: NDArray[np.intp] | None = None
) -> ClassificationResult:
    """Classify `vectors`, the objects of one photo, against `examples`.

    `own_example` gives each object's row in `examples`, or -1, so that no object is its own neighbour.
    """
    outlier_scores, known = compute_outlier_scores(vectors), np.unique(examples.classes)
    if not len(known) or not len(vectors):
        no_classes, class_distances = np.full(len(vectors), NO_CLASS), np.zeros((len(vectors), len(known)), np.float32)
        return ClassificationResult(
            known,
            class_distances,
            no_classes,
            outlier_scores >= OUTLIER_THRESHOLD,
            no_classes,
            np.zeros_like(outlier_scores),
            outlier_scores,
        )

    own_example = np.full(len(vectors), -1) if own_example is None else own_example
    members = [np.flatnonzero(examples.classes == number) for number in known]
    is_debris, is_quarantine = np.isin(known, list(examples.ignored)), np.isin(known, list(examples.quarantine))
    class_distances = np.column_stack(
        [
            _compute_class_distance(vectors, examples.vectors[rows], own_example[:, None] == rows, debris)
            for rows, debris in zip(members, is_debris.tolist(), strict=True)
        ]
    )
    # One mistaken example can call a good grain debris, so a photo's main crop is not measured against debris.
    is_crop = _find_main_crop(vectors, examples)
    class_distances[np.ix_(is_crop, is_debris)] = np.maximum(
        class_distances[np.ix_(is_crop, is_debris)], MAX_NON_SEED_DISTANCE
    )
    example_distances, class_distances = class_distances, _refine_with_clusters(vectors, class_distances, ~is_debris)
    distance_scales = np.array([_compute_distance_scale(examples.vectors[rows]) for rows in members], np.float32)
    class_distances = class_distances * np.where(is_debris, 1, distance_scales)

    # Debris needs a margin: a seed misclassified as debris goes unreviewed, while the opposite error is noticed.
    ranked = class_distances + MIN_MARGIN * is_debris
    # An object that is common on its photo is probably a crop without examples, so it needs a confident debris match.
    max_debris_distance = np.where(
        find_non_seeds(vectors),
        MAX_NON_SEED_DISTANCE,
        np.where(outlier_scores < OUTLIER_THRESHOLD, CONFIDENT_DISTANCE, MAX_DEBRIS_DISTANCE),
    )[:, None]
    eligible = np.where(class_distances < np.where(is_debris, max_debris_distance, MAX_DISTANCE), ranked, np.inf)
    best, second = _find_two_smallest(ranked)
    unknown = eligible.min(axis=1) > best + MIN_MARGIN
    suggested = np.where(unknown, NO_CLASS, known[eligible.argmin(axis=1)])
    uncertainty = np.maximum(1 - (second - best) / (3 * MIN_MARGIN), class_distances.min(axis=1) / MAX_DISTANCE).clip(
        0, 1
    )

    # The mean of n examples is off their class's centre by CLASS_VARIANCE / n, so a smaller margin is not significant.
    # Cluster refinement favours the photo's common class, so the unrefined distances are tested too.
    mean_error = CLASS_VARIANCE / np.array([len(rows) for rows in members], np.float32)
    margin = np.minimum(
        class_distances - best[:, None], example_distances - example_distances.min(axis=1, keepdims=True)
    )
    is_runner_up = (margin < MIN_MARGIN + mean_error) & (
        class_distances < MAX_DISTANCE + mean_error / 2 * (best < MAX_DISTANCE)[:, None]
    )
    is_near = is_quarantine & (
        is_runner_up | ((class_distances < MAX_DISTANCE) & (outlier_scores >= OUTLIER_THRESHOLD)[:, None])
    )
    near = np.where(is_near.any(axis=1), known[np.where(is_near, class_distances, np.inf).argmin(axis=1)], NO_CLASS)
    return ClassificationResult(
        known,
        class_distances,
        suggested,
        unknown,
        near,
        np.where(unknown, 1, uncertainty).astype(np.float32),
        outlier_scores,
    )


def _find_main_crop(vectors: Vectors, examples: Examples) -> Flags:
    """Return the objects near the photo's median one, unless many `examples` agree that it is debris."""
    weights = compute_sizes(vectors) * ~find_non_seeds(vectors) + 1e-9  # so that dust is not the median
    median = np.quantile(vectors, 0.5, axis=0, weights=weights, method="inverted_cdf", keepdims=True)
    is_debris = np.isin(
        examples.classes[compute_distances(examples.vectors, median)[:, 0] < CONFIDENT_DISTANCE], list(examples.ignored)
    )
    if is_debris.sum() >= MIN_CROP_DEBRIS_EXAMPLES and is_debris.mean() >= 0.5:
        return np.zeros(len(vectors), bool)
    is_near = compute_distances(vectors, median)[:, 0] < MAX_DISTANCE
    return is_near & (is_near.sum() >= _MIN_CLUSTER_SIZE and weights[is_near].sum() > weights.sum() / 2)


def _compute_class_distance(vectors: Vectors, examples: Vectors, is_self: Flags, is_debris: bool) -> Scores:
    """Return each vector's distance to one class: to the mean of its nearest `examples`, or to a very close
    single one.
    """
    table = compute_distances(vectors, examples)
    table[is_self] = np.inf
    # Any object has a few close neighbours in a large class, so more are used, except for debris, which is multimodal.
    neighbours = _NEIGHBOURS if is_debris else min(_MAX_NEIGHBOURS, max(_NEIGHBOURS, len(examples) * 2 // 3))
    columns = find_nearest(table, min(neighbours, len(examples)))
    near = np.take_along_axis(table, columns, axis=1)
    usable = np.isfinite(near)
    count = usable.sum(axis=1).clip(1)
    weights = usable / count[:, None]

    # The distance to a mean follows from the distances to its points and among them.
    pairwise_distances = compute_distances(examples, examples)[columns[:, :, None], columns[:, None, :]]
    to_mean = (np.where(usable, near, 0) * weights).sum(axis=1) - np.einsum(
        "ni,nij,nj->n", weights, pairwise_distances, weights
    ) / 2
    # The mean of a few examples is itself off the true centre, by CLASS_VARIANCE / count on average.
    distance = np.minimum(
        to_mean - CLASS_VARIANCE / count, near.min(axis=1) - CLASS_VARIANCE / 2 * _NEIGHBOURS / neighbours
    )
    return np.where(usable.any(axis=1), distance, 4 * MAX_DISTANCE).clip(0).astype(np.float32)


def _refine_with_clusters(vectors: Vectors, class_distances: Scores, allowed: Flags) -> Scores:
    """Return `class_distances` reduced by using confidently matched objects as examples, which adapts to the
    lighting.
    """
    refined = class_distances
    for _ in range(_CLUSTER_ITERATIONS):
        best, second = _find_two_smallest(refined)
        confident_columns = np.where(
            (best < CONFIDENT_DISTANCE) & (second - best > MIN_MARGIN), refined.argmin(axis=1), -1
        )
        refined = class_distances.copy()
        for column in np.flatnonzero(allowed):
            if len(cluster := np.flatnonzero(confident_columns == column)) >= _MIN_CLUSTER_SIZE:
                refined[:, column] = np.minimum(class_distances[:, column], compute_cluster_distances(vectors, cluster))
    return refined


def _compute_distance_scale(examples: Vectors) -> float:
    """Return a distance multiplier, above 1 for a class of low variance, so that it accepts fewer outliers."""
    scatter = np.nansum(np.square(examples - examples.mean(axis=0)))
    variance = (scatter + _PRIOR_EXAMPLES * CLASS_VARIANCE) / (len(examples) - 1 + _PRIOR_EXAMPLES)
    return float(np.clip((CLASS_VARIANCE / variance) ** 0.5, 1, _MAX_DISTANCE_SCALE))


def _find_two_smallest(table: Scores) -> tuple[Scores, Scores]:
    ordered = np.sort(np.pad(table, ((0, 0), (0, 1)), constant_values=np.inf), axis=1)
    return ordered[:, 0], ordered[:, 1]
