"""The plant papers' pixel-level measures of one photo, on foreground against background.

PySODMetrics has the last two, but pins old NumPy and scikit-image, and needs whole-photo float arrays.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # loads ndimage, which is slow to import, on first use
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from labeling.formats.labels import Size
from labeling.masks import Mask
from labeling.metrics.foreground import Foreground, Rle, merge_masks

_TILE, _MARGIN = 256, 40  # beyond the margin, a false pixel's weight is within 0.004 of its limit
_MAX_EXACT_TILES, _SAMPLED_TILES = 64, 12


@dataclass(frozen=True)
class PixelMeasures:
    dice: float
    iou: float
    false_positive_rate: float
    ece: float  # a mask is binary, so this is the fraction of misclassified pixels
    structure: float
    weighted_f: float


def compute_pixel_measures(truth: Sequence[Rle], predicted: Sequence[Rle], size: Size) -> PixelMeasures:
    """Return the measures for the unions of the run-length masks `truth` and `predicted`, in an image of `size`."""
    unions = [merge_masks(truth, size), merge_masks(predicted, size)]
    true, prediction, intersection = map(Foreground, [*unions, coco_mask.merge(unions, intersect=True)])
    total, error_count = size[0] * size[1], true.area + prediction.area - 2 * intersection.area
    return PixelMeasures(
        dice=2 * intersection.area / (2 * intersection.area + error_count) if error_count else 1.0,
        iou=intersection.area / (intersection.area + error_count) if error_count else 1.0,
        false_positive_rate=(prediction.area - intersection.area) / max(1, total - true.area),
        ece=error_count / total,
        structure=_compute_structure_measure(true, prediction, intersection),
        weighted_f=_compute_weighted_f(true, prediction, intersection) if error_count else 1.0,
    )


def _compute_structure_measure(true: Foreground, prediction: Foreground, intersection: Foreground) -> float:
    """Return the structure measure (Fan et al. 2017) with α = 0.5. For binary masks, each term follows from counts."""
    total = true.width * true.height
    if true.area in (0, total):
        return 1 - abs(true.area - prediction.area) / total
    background = total - true.area
    by_object = _compute_object_similarity(intersection.area, true.area) + _compute_object_similarity(
        background - prediction.area + intersection.area, background
    )
    x, y = (round(index) + 1 for index in true.compute_centroid_xy())
    xs, ys = [0, x, true.width], [0, y, true.height]
    quarters = [
        np.outer(np.diff(xs), np.diff(ys)),
        *(pixels.count_pixels(xs, ys) for pixels in (true, prediction, intersection)),
    ]
    by_region = sum(_compute_region_similarity(*counts) for counts in np.reshape(quarters, (4, 4)).T if counts[0])
    return max(0.0, float(by_object + by_region) / total / 2)


def _compute_object_similarity(correct: int, total: int) -> float:
    """Return the object-aware similarity term, weighted by `total`."""
    mean = correct / total
    return total * 2 * mean / (mean**2 + 1 + np.sqrt(mean * (1 - mean) * total / max(1, total - 1)))


def _compute_region_similarity(total: float, true: float, prediction: float, intersection: float) -> float:
    """Return the region-aware similarity term (SSIM) of one quadrant, weighted by `total`."""
    x, y = true / total, prediction / total
    numerator, denominator = 4 * x * y * (intersection / total - x * y), (x**2 + y**2) * (x * (1 - x) + y * (1 - y))
    return total * (numerator / denominator if denominator else 1)


def _compute_weighted_f(true: Foreground, prediction: Foreground, intersection: Foreground) -> float:
    """Return the weighted F-measure (Margolin et al. 2014) with β = 1. In a large photo, mean weights are sampled."""
    if not intersection.area:
        return 0.0
    xs, ys = ([*range(0, side, _TILE), side] for side in (true.width, true.height))
    hits = intersection.count_pixels(xs, ys)
    totals = []
    for is_false_negative, errors in (
        (True, true.count_pixels(xs, ys) - hits),
        (False, prediction.count_pixels(xs, ys) - hits),
    ):
        tiles = np.flatnonzero(errors)
        counts = errors.flat[tiles]
        if len(tiles) > _MAX_EXACT_TILES:
            # Tiles are drawn in proportion to their errors, and each draw represents an equal fraction of them.
            steps = (np.arange(_SAMPLED_TILES) + 0.5) * counts.sum() / _SAMPLED_TILES
            tiles, counts = tiles[np.searchsorted(counts.cumsum(), steps)], counts.sum() / _SAMPLED_TILES
        corners = np.column_stack(np.unravel_index(tiles, errors.shape)) * _TILE
        totals.append(
            np.sum(
                counts * np.array([_compute_mean_weight(true, prediction, x, y, is_false_negative) for x, y in corners])
            )
        )
    missed, false = totals
    return float(2 * (true.area - missed) / (2 * true.area - missed + false))


def _compute_mean_weight(true: Foreground, prediction: Foreground, x: int, y: int, is_false_negative: bool) -> float:
    """Return the mean weight of the false negatives, or else the false positives, in the tile at (`x`, `y`)."""
    left, top = max(0, x - _MARGIN), max(0, y - _MARGIN)
    box = left, top, min(true.width, x + _TILE + _MARGIN), min(true.height, y + _TILE + _MARGIN)
    is_true, is_predicted = true.to_mask(box), prediction.to_mask(box)
    errors = is_true & ~is_predicted if is_false_negative else is_predicted & ~is_true
    weights = (
        _compute_false_negative_weights(is_true, errors)
        if is_false_negative
        else _compute_false_positive_weights(is_true)
    )
    tile = np.s_[y - top : y - top + _TILE, x - left : x - left + _TILE]
    return float(weights[tile][errors[tile]].mean())


def _compute_false_negative_weights(is_true: Mask, missed: Mask) -> NDArray[np.floating]:
    """Return each pixel's false negative weight, which is lower among true positives."""
    nearest = scipy.ndimage.distance_transform_edt(~is_true, return_distances=False, return_indices=True)
    return scipy.ndimage.gaussian_filter(missed[tuple(nearest)].astype(float), 5, radius=3, mode="constant")


def _compute_false_positive_weights(is_true: Mask) -> NDArray[np.floating]:
    """Return each pixel's false positive weight, which rises from 1 to 2 with the distance from a true object."""
    return (
        2 - 0.5 ** (scipy.ndimage.distance_transform_edt(~is_true) / 5)
        if is_true.any()
        else np.full(is_true.shape, 2.0)
    )
