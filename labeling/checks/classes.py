"""Checks for objects whose class needs human review."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from labeling.checks import IssueKind
from labeling.checks.issues import ClassificationContext, Fix, Outlines, QualityIssue
from labeling.classification import OUTLIER_THRESHOLD
from labeling.classification.few_shot import (
    CLASS_VARIANCE,
    CONFIDENT_DISTANCE,
    MAX_DISTANCE,
    MIN_MARGIN,
    NO_CLASS,
    Classes,
    Flags,
)
from labeling.classification.similarity import Scores, compute_distances, find_nearest, order_by_diversity
from labeling.geometry import pixel_box

MAX_LOW_CONFIDENCE_ISSUES = 8  # unusual or doubtful objects are often correct, so only the worst are listed
_SMALL_OBJECT_AREA = 900
_VOTER_COUNT = 9
_MAX_VOTER_POOL = 1500
_MAX_RARE_COUNT = 5  # objects of one class on a photo


def find_class_issues(outlines: Outlines, context: ClassificationContext) -> Iterator[QualityIssue]:
    """Yield the issues about quarantine, unknown, wrong, unusual and ambiguous classes."""
    if not len(context.rows):
        return
    result, names = context.result, context.class_names
    is_named = context.classes != NO_CLASS
    displayed_classes = np.where(is_named, context.classes, result.suggested)
    own_distance = result.get_distances_to(displayed_classes)

    def build_issue(
        kind: IssueKind, index: np.intp, reason: str, strength: float, name: int = NO_CLASS
    ) -> QualityIssue:
        row = int(context.rows[index])
        verb = "Yes, it is" if name == context.classes[index] else "Name it"
        fix = None if name == NO_CLASS else Fix(f"{verb} {names[name]}", name=int(name))
        return QualityIssue(kind, (row,), pixel_box(outlines.shapes[row]), reason, float(strength), fix)

    near = result.near_quarantine
    seen_as_quarantine = context.is_user_assigned & np.isin(context.classes, list(context.examples.quarantine))
    near_distance = result.get_distances_to(near)
    for index in np.flatnonzero((near != NO_CLASS) & ~seen_as_quarantine):
        reason = f"It looks like {names[near[index]]}, a quarantine class."
        yield build_issue(IssueKind.QUARANTINE, index, reason, -near_distance[index], near[index])

    unknown = np.flatnonzero(result.unknown & ~context.is_user_assigned)
    novelty = result.distances.min(axis=1, initial=2) + result.outlier_scores
    reason = "It is unlike every example." if len(result.known) else "It is unlike most objects on this photo."
    for rank, index in enumerate(unknown[order_by_diversity(context.vectors[unknown], novelty[unknown])]):
        yield build_issue(IssueKind.UNKNOWN, index, reason, -rank)

    outvoted, winners = _find_outvoted(context, own_distance)
    for index, winner in zip(outvoted, winners, strict=True):
        reason = f"It is named {names[context.classes[index]]}, but its look-alikes are {names[winner]}."
        yield build_issue(IssueKind.CLASS, index, reason, min(own_distance[index], 2), winner)
    is_mismatch = is_named & ~context.is_user_assigned & (own_distance > MAX_DISTANCE) & (result.suggested != NO_CLASS)
    for index in np.setdiff1d(np.flatnonzero(is_mismatch & np.isfinite(own_distance)), outvoted):
        better = result.suggested[index]
        reason = f"It is named {names[context.classes[index]]}, but looks more like {names[better]}."
        yield build_issue(IssueKind.CLASS, index, reason, own_distance[index], better)

    # A weed seed of a few dozen pixels resembles dust, so a small object must match its examples closely.
    is_small = np.isin(displayed_classes, list(context.examples.ignored)) & (
        outlines.areas[context.rows] < _SMALL_OBJECT_AREA
    )
    for index in np.flatnonzero(
        is_small & (own_distance > CLASS_VARIANCE) & np.isfinite(own_distance) & ~context.is_user_assigned
    ):
        reason = f"It may be {names[displayed_classes[index]]}, or a small seed."
        yield build_issue(
            IssueKind.UNUSUAL,
            index,
            reason,
            min(own_distance[index], 2) + result.outlier_scores[index],
            displayed_classes[index],
        )
    # One seed mislabelled as debris would cause similar seeds to be classified as debris.
    seed_distances = np.where(np.isin(result.known, list(context.examples.ignored)), np.inf, result.distances)
    is_debris = np.isin(displayed_classes, list(context.examples.ignored)) & ~is_small & ~context.is_user_assigned
    for index in np.flatnonzero(is_debris & (seed_distances.min(axis=1, initial=np.inf) < MAX_DISTANCE)):
        reason = (
            f"It may be {names[displayed_classes[index]]}, or {names[result.known[seed_distances[index].argmin()]]}."
        )
        yield build_issue(IssueKind.UNUSUAL, index, reason, 2 - seed_distances[index].min(), displayed_classes[index])
    for index, reason in _find_class_outliers(context, displayed_classes, own_distance):
        yield build_issue(
            IssueKind.UNUSUAL,
            index,
            reason,
            min(own_distance[index], 2) + result.outlier_scores[index],
            displayed_classes[index],
        )

    if len(result.known) > 1:
        order = np.argsort(result.distances, axis=1)[:, :2]
        margin = np.diff(np.take_along_axis(result.distances, order, axis=1))[:, 0]
        for index in _select_worst(
            (margin < MIN_MARGIN / 2) & (displayed_classes != NO_CLASS) & ~context.is_user_assigned, -margin
        ):
            first, second = (names[number] for number in result.known[order[index]])
            yield build_issue(
                IssueKind.DOUBTFUL, index, f"It could be {first} or {second}.", -margin[index], displayed_classes[index]
            )


def _find_class_outliers(
    context: ClassificationContext, displayed_classes: Classes, own_distance: Scores
) -> Iterator[tuple[np.intp, str]]:
    """Yield the index and reason of each class's worst outliers, since a bulk assignment can give a seed any class."""
    outlier_scores = context.result.outlier_scores
    numbers, counts = np.unique(displayed_classes[displayed_classes != NO_CLASS], return_counts=True)
    for number, count in zip(numbers.tolist(), counts, strict=True):
        name, is_candidate = (
            context.class_names[number],
            (displayed_classes == number) & (outlier_scores >= OUTLIER_THRESHOLD) & ~context.is_user_assigned,
        )
        reason, max_count = f"It is unusual for {name}.", MAX_LOW_CONFIDENCE_ISSUES
        if count <= _MAX_RARE_COUNT < counts.max():
            reason = f"It may be {name}, which is rare on this photo."
        elif count < counts.max():  # a minority class is all outliers, so use the distance to its examples
            is_candidate &= np.isfinite(own_distance) & (own_distance > CONFIDENT_DISTANCE)
            max_count = _MAX_RARE_COUNT
        for index in _select_worst(is_candidate, np.minimum(own_distance, 2) + outlier_scores, max_count):
            yield index, reason


def _find_outvoted(context: ClassificationContext, own_distance: Scores) -> tuple[NDArray[np.intp], Classes]:
    """Return the indexes of the classified objects whose nearest neighbours vote for another class, and those
    classes.
    """
    named = np.flatnonzero(context.classes != NO_CLASS)
    # Voters are the examples, and this photo's other named objects; only the largest classes are subsampled.
    others = named[context.own_example[named] < 0]
    others = others[np.argsort(np.bincount(context.classes[others])[context.classes[others]], kind="stable")][
        :_MAX_VOTER_POOL
    ]
    vectors = np.vstack([context.examples.vectors, context.vectors[others]])
    known, votes_for = np.unique(np.append(context.examples.classes, context.classes[others]), return_inverse=True)
    if len(known) < 2 or not len(named):
        return named[:0], known[:0]

    own = context.own_example.copy()
    own[others] = len(context.examples.classes) + np.arange(len(others))
    table = compute_distances(context.vectors[named], vectors)
    table[own[named, None] == np.arange(len(vectors))] = np.inf
    columns = find_nearest(table, min(_VOTER_COUNT, len(vectors)))
    voter_distances = np.take_along_axis(table, columns, axis=1)
    # Only close neighbours vote; otherwise a class with a single example would always be outvoted.
    counts = (voter_distances < MAX_DISTANCE + MIN_MARGIN) & (
        voter_distances < voter_distances.min(axis=1, keepdims=True) + 2 * MIN_MARGIN
    )
    votes = (np.eye(len(known))[votes_for[columns]] * counts[..., None]).sum(axis=1)
    winners, own_votes = known[votes.argmax(axis=1)], (votes * (known == context.classes[named, None])).sum(axis=1)

    to_winner = context.result.get_distances_to(_scatter_classes(winners, named, len(own)))[named]
    is_outvoted = (
        (votes.max(axis=1) > 2 * own_votes)
        & (to_winner < MAX_DISTANCE)
        & (to_winner < own_distance[named] + MIN_MARGIN)
    )
    return named[is_outvoted], winners[is_outvoted]


def _scatter_classes(classes: Classes, rows: NDArray[np.intp], length: int) -> Classes:
    full = np.full(length, NO_CLASS)
    full[rows] = classes
    return full


def _select_worst(
    candidates: Flags, severity: NDArray[np.floating], max_count: int = MAX_LOW_CONFIDENCE_ISSUES
) -> NDArray[np.intp]:
    rows = np.flatnonzero(candidates)
    return rows[np.argsort(-severity[rows])[:max_count]]
