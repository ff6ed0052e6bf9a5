"""The measures over a set of photos, class-agnostic and for each class."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from statistics import correlation, fmean, linear_regression
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labeling.metrics.average_precision import AveragePrecision, ObjectArrays, compute_average_precision
from labeling.metrics.pairs import Pair, PhotoPairs, match_pairs
from labeling.metrics.pixels import PixelMeasures

ROUGH_IOU = 0.9
_CALIBRATION_BINS = 10


@dataclass(frozen=True)
class CountFit:
    """The least-squares line through the photos' predicted counts against their true ones."""

    r2: float
    slope: float
    intercept: float


@dataclass(frozen=True)
class Measures:
    """A match counts from IoU 0.5. A measure is None where it would divide by zero, or needs masks that are absent."""

    true: int
    predicted: int
    matched: int
    precision: float | None
    recall: float | None
    f1: float | None
    found: float | None  # class-agnostic recall
    iou: float | None  # the mean over matches
    dice: float | None
    count_error: float  # the mean over photos of the difference between the counts, without its sign
    count_fit: CountFit | None
    ece: float | None  # expected calibration error of the scores
    fixes_per_100: float | None  # missed, spurious and rough outlines, per 100 true objects
    mask_ap: AveragePrecision | None
    box_ap: AveragePrecision | None


@dataclass(frozen=True)
class Report:
    photos: int
    matched_by: str  # "mask" or "box"
    overall: Measures
    classes: dict[str, Measures]
    mean_mask_ap: AveragePrecision | None  # over the classes in the truth: COCO's mAP
    mean_box_ap: AveragePrecision | None
    pixels: PixelMeasures | None  # the mean over photos
    counts: list[tuple[int, int]]  # true and predicted, for each photo


def summarize(photos: Sequence[PhotoPairs]) -> Report:
    """Return the report over `photos`, each a result of `pair_up`."""
    counts = Counter(label for photo in photos for label in photo.true_labels)
    labels = {*counts, *(label for photo in photos for label in photo.predicted_labels)}
    found = Counter(photo.true_labels[pair[1]] for photo in photos for pair in match_pairs(photo.primary_pairs))
    masks = all(photo.by_mask is not None for photo in photos)
    classes = {
        label: _compute_measures([_filter_by_class(photo, label) for photo in photos], found[label], masks)
        for label in sorted(labels, key=lambda label: (-counts[label], label))
    }
    pixels = [photo.pixels for photo in photos if photo.pixels]
    return Report(
        len(photos),
        "mask" if masks else "box",
        _compute_measures(photos, found.total(), masks),
        classes,
        _average_precisions(measures.mask_ap for measures in classes.values()),
        _average_precisions(measures.box_ap for measures in classes.values()),
        PixelMeasures(*np.mean(pixels, axis=0).tolist()) if pixels else None,
        _get_object_counts(photos),
    )


def _filter_by_class(photo: PhotoPairs, label: str) -> PhotoPairs:
    def build_index_map(labels: list[str]) -> dict[int, int]:
        return {old: new for new, old in enumerate(index for index, name in enumerate(labels) if name == label)}

    def remap_pairs(pairs: list[Pair]) -> list[Pair]:
        return [(predicted[p], true[t], iou) for p, t, iou in pairs if p in predicted and t in true]

    true, predicted = build_index_map(photo.true_labels), build_index_map(photo.predicted_labels)
    scores = [photo.scores[index] for index in predicted]
    by_mask = None if photo.by_mask is None else remap_pairs(photo.by_mask)
    areas = [photo.true_areas[index] for index in true], [photo.predicted_areas[index] for index in predicted]
    return PhotoPairs([label] * len(true), [label] * len(predicted), scores, remap_pairs(photo.by_box), by_mask, *areas)


def _compute_measures(photos: Sequence[PhotoPairs], found: int, masks: bool) -> Measures:
    # Number the objects through all photos.
    by_box: list[Pair] = []
    primary_pairs: list[Pair] = []
    scores: list[float] = []
    true = 0
    for photo in photos:
        by_box += [(p + len(scores), t + true, iou) for p, t, iou in photo.by_box]
        primary_pairs += [(p + len(scores), t + true, iou) for p, t, iou in photo.primary_pairs]
        scores += photo.scores
        true += len(photo.true_labels)
    objects = ObjectArrays(
        np.array([area for photo in photos for area in photo.true_areas]),
        np.array([area for photo in photos for area in photo.predicted_areas]),
        np.array(scores),
        np.array([rank for photo in photos for rank in range(len(photo.scores))]),
    )

    matches = match_pairs(primary_pairs)
    ious = np.array([pair[2] for pair in matches])
    matched, predicted = len(ious), len(scores)
    rough = int((ious < ROUGH_IOU).sum()) if masks else 0
    miscounted = sum(abs(len(photo.scores) - len(photo.true_labels)) for photo in photos)
    return Measures(
        true=true,
        predicted=predicted,
        matched=matched,
        precision=_divide_or_none(matched, predicted),
        recall=_divide_or_none(matched, true),
        f1=_divide_or_none(2 * matched, true + predicted),
        found=_divide_or_none(found, true),
        iou=_divide_or_none(ious.sum(), matched),
        dice=_divide_or_none((2 * ious / (1 + ious)).sum(), matched),
        count_error=_divide_or_none(miscounted, len(photos)) or 0.0,
        count_fit=_fit_counts(_get_object_counts(photos)),
        ece=_compute_calibration_error(objects.scores, [pair[0] for pair in matches]),
        fixes_per_100=_divide_or_none(100 * (true + predicted - 2 * matched + rough), true),
        mask_ap=compute_average_precision(primary_pairs, objects) if masks else None,
        box_ap=compute_average_precision(by_box, objects),
    )


def _get_object_counts(photos: Sequence[PhotoPairs]) -> list[tuple[int, int]]:
    return [(len(photo.true_labels), len(photo.scores)) for photo in photos]


def _fit_counts(counts: list[tuple[int, int]]) -> CountFit | None:
    """Return the least-squares fit, or None for fewer than three photos or equal true counts."""
    true, predicted = [count for count, _ in counts], [count for _, count in counts]
    if len(counts) < 3 or len(set(true)) == 1:
        return None
    r2 = correlation(true, predicted) ** 2 if len(set(predicted)) > 1 else 0.0
    return CountFit(r2, *linear_regression(true, predicted))


def _compute_calibration_error(scores: NDArray[np.floating], matched: list[int]) -> float | None:
    if not len(scores) or scores.min() < 0 or scores.max() > 1:
        return None
    excess = scores - np.isin(np.arange(len(scores)), matched)
    bins = (np.ceil(scores * _CALIBRATION_BINS) - 1).clip(0).astype(int)
    return _divide_or_none(np.abs(np.bincount(bins, excess)).sum(), len(scores))


def _divide_or_none(numerator: float, denominator: int) -> float | None:
    return float(numerator / denominator) if denominator else None


def _average_precisions(values: Iterable[AveragePrecision | None]) -> AveragePrecision | None:
    rows = [astuple(value) for value in values if value]
    columns = [[value for value in column if value is not None] for column in zip(*rows, strict=True)]
    means: list[Any] = [fmean(column) if column else None for column in columns]
    return AveragePrecision(*means) if rows else None
