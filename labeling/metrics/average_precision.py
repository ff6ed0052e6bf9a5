"""COCO's average precision and recall, for any number of objects in a photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from labeling.metrics.pairs import Pair, match_pairs

_COCO_THRESHOLDS = np.linspace(0.5, 0.95, 10)
_THRESHOLDS = np.append(_COCO_THRESHOLDS, 0.98)
_RECALL_LEVELS = np.linspace(0, 1, 101)
_SIZES = (0, 32**2), (32**2, 96**2), (96**2, np.inf)  # small, medium and large, by area
_MAX_DETECTIONS = 10


@dataclass(frozen=True)
class AveragePrecision:
    """The last four are means over IoUs of 0.5 to 0.95. A size is None if no true object has it."""

    at_50: float
    at_50_95: float
    at_98: float
    small: float | None
    medium: float | None
    large: float | None
    recall_at_10: float  # with the ten best predictions of each photo


@dataclass(frozen=True)
class ObjectArrays:
    """The objects of all photos, numbered consecutively."""

    true_areas: NDArray[np.floating]
    predicted_areas: NDArray[np.floating]
    scores: NDArray[np.floating]
    ranks: NDArray[np.integer]  # of each prediction within its photo, from 0


def compute_average_precision(pairs: Sequence[Pair], objects: ObjectArrays) -> AveragePrecision | None:
    """Return COCO's AP for `pairs`, or None if `objects` has no true object.

    COCOeval's own matching compares every prediction with every true object in Python, which takes minutes for one
    dense
    photo. This gives the same result from the overlapping `pairs` alone.
    """
    if not len(objects.true_areas):
        return None
    table = np.array(pairs).reshape(-1, 3)
    matches = _match_at_thresholds(table, len(objects.scores))
    overall = _compute_precisions(matches, objects, (0, np.inf))

    def compute_size_precision(size: tuple[float, float]) -> float | None:
        if (is_other_size := _is_outside_range(objects.true_areas, size)).all():
            return None
        # A prediction tries the true objects of this size first.
        order = np.lexsort((is_other_size[table[:, 1].astype(int)], table[:, 0]))
        return float(
            _compute_precisions(_match_at_thresholds(table[order], len(objects.scores)), objects, size)[:-1].mean()
        )

    small, medium, large = map(compute_size_precision, _SIZES)
    recall = (matches[:-1, objects.ranks < _MAX_DETECTIONS] >= 0).sum(1).mean() / len(objects.true_areas)
    at_50, at_50_95, at_98 = float(overall[0]), float(overall[:-1].mean()), float(overall[-1])
    return AveragePrecision(at_50, at_50_95, at_98, small, medium, large, float(recall))


def _match_at_thresholds(pairs: NDArray[np.floating], prediction_count: int) -> NDArray[np.intp]:
    """Return the (thresholds, predictions) index of each prediction's true object, or -1."""
    predicted, true, iou = pairs[:, 0].astype(int), pairs[:, 1].astype(int), pairs[:, 2]
    is_unique = (np.bincount(predicted)[predicted] == 1) & (np.bincount(true)[true] == 1)
    contested_pairs = list(zip(*(column[~is_unique].tolist() for column in (predicted, true, iou)), strict=True))
    matches = np.full((len(_THRESHOLDS), prediction_count), -1)
    for row, threshold in zip(matches, _THRESHOLDS.tolist(), strict=True):
        row[predicted[is_unique & (iou >= threshold)]] = true[is_unique & (iou >= threshold)]
        for predicted_index, true_index, _ in match_pairs(contested_pairs, threshold):
            row[predicted_index] = true_index
    return matches


def _compute_precisions(
    matches: NDArray[np.intp], objects: ObjectArrays, size: tuple[float, float]
) -> NDArray[np.floating]:
    """Return the AP at each threshold. Objects outside the area range `size`, and their matches, are ignored."""
    is_other_size, matched = _is_outside_range(objects.true_areas, size), matches >= 0
    ignored = np.where(matched, is_other_size[matches], _is_outside_range(objects.predicted_areas, size))
    order, true_count = np.argsort(-objects.scores, kind="stable"), np.count_nonzero(~is_other_size)
    rows = zip(matched[:, order], ignored[:, order], strict=True)
    return np.array([_compute_interpolated_ap(is_match[~is_ignored], true_count) for is_match, is_ignored in rows])


def _compute_interpolated_ap(is_match: NDArray[np.bool_], true_count: int | np.integer) -> float:
    """Return COCO's 101-point AP. `is_match` has one value per prediction, in order of descending score."""
    true_positives = np.cumsum(is_match)
    precision = np.append(true_positives / np.arange(1, len(is_match) + 1), 0)  # 0 at a recall that is never reached
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return float(envelope[np.searchsorted(true_positives / true_count, _RECALL_LEVELS)].mean())


def _is_outside_range(areas: NDArray[np.floating], size: tuple[float, float]) -> NDArray[np.bool_]:
    return (areas < size[0]) | (areas > size[1])
