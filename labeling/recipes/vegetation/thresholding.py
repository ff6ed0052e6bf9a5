"""Segments vegetation by ExGR and multi-Otsu, with guards for bare soil, algae, shade and yellowed leaves."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.filters import threshold_multiotsu

from labeling.masks import Mask
from labeling.photo import Pixels
from labeling.recipes.vegetation.colour import (
    Index,
    compute_excess_green_minus_red,
    compute_normalized_exg,
    has_leaf_hue,
)

_SAMPLE_SIZE = 500_000  # pixels that thresholds are taken from
_MIN_EXGR = 15  # no grey or brown reaches it
_MIN_NORMALIZED_EXG = 1.2
_EDGE, _VIVID, _STALK = 0.5, 0.75, 0.3  # fractions of the range from the ground's level to the leaves'
_MAX_NOISE_FRACTION = 0.04  # of a typical part's area
_MIN_NOISE_COUNT = 5  # this many faint components indicate algae or moss


@dataclass(frozen=True)
class VegetationMasks:
    leaves: Mask
    stalks: Mask  # also whatever is faintly green, which may join two leaves
    noise_area: float  # of the larger green noise components on the ground, or 0
    normalized_exg: Index


def segment_vegetation(pixels: Pixels) -> VegetationMasks:
    """Return the leaf and stalk masks of `pixels`."""
    hue, normalized_exg, exgr = (
        has_leaf_hue(pixels),
        compute_normalized_exg(pixels),
        compute_excess_green_minus_red(pixels),
    )
    green = hue & (exgr > compute_plant_threshold(exgr, pixels)) & (normalized_exg > _MIN_NORMALIZED_EXG)
    if not green.any():
        return VegetationMasks(green, green, 0, normalized_exg)

    # Where plants are few, Otsu's classes are all ground. The threshold is then set from the leaves' own level.
    level = _compute_typical_level(normalized_exg[green])
    ground = min(
        level / 2, max(0, float(np.median(_subsample_values(normalized_exg[~green])))) if not green.all() else 0
    )
    edge, vivid, stalk = (ground + share * (level - ground) for share in (_EDGE, _VIVID, _STALK))
    leaves = hue & (normalized_exg > edge)

    count, parts, stats, _ = cv2.connectedComponentsWithStats(leaves.view(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA] * (np.arange(count) > 0)
    is_vivid = np.bincount(parts[green & (normalized_exg > vivid)], minlength=count) > 0.15 * areas
    is_noise = ~is_vivid & (areas < _MAX_NOISE_FRACTION * compute_weighted_median(areas, areas * is_vivid + 1e-9))
    faint = areas[is_noise & (areas > 3)]
    noise_area = float(np.quantile(faint, 0.75)) if len(faint) >= _MIN_NOISE_COUNT else 0
    return VegetationMasks((~is_noise & (areas > 3))[parts], normalized_exg > stalk, noise_area, normalized_exg)


def compute_plant_threshold(exgr: Index, pixels: Pixels) -> float:
    """Return multi-Otsu's upper threshold of `exgr`, or its lower one if the middle class is shaded leaves."""
    values, brightness = _subsample_values(exgr.ravel()), _subsample_values(pixels.reshape(-1, 3)).sum(1) + 30
    counts, edges = np.histogram(values, 256)
    if np.count_nonzero(counts) < 3:
        return _MIN_EXGR
    thresholds = threshold_multiotsu(hist=(counts, edges[1:]), classes=3)
    classes = np.digitize(values, thresholds)
    ground, middle, top = np.bincount(classes, values / brightness, 3) / np.bincount(classes, minlength=3).clip(1)
    return max(_MIN_EXGR, float(thresholds[0 if middle - ground > top - middle else 1]))


def compute_weighted_median(values: NDArray[Any], weights: NDArray[Any]) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _compute_typical_level(normalized_exg: Index) -> float:
    """Return the median of `normalized_exg` weighted by its cube, so that a few leaves outweigh a large area
    of algae.
    """
    values = _subsample_values(normalized_exg)
    return compute_weighted_median(values, values.astype(float) ** 3)


def _subsample_values(values: NDArray[Any]) -> NDArray[Any]:
    return values[:: len(values) // _SAMPLE_SIZE + 1]
