"""Estimates the empty belt: its colour at each position, and how much it varies by itself.

Colours are in 8-bit RGB levels. The parameters were set on composed belts and on the reference photos.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from labeling.masks import Mask
from labeling.photo import Pixels

Field = NDArray[np.float32]

_SAMPLE_COUNT = 150_000  # pixels; single ones, since averaging would hide the weave and the noise
_LAB_BIN_COUNTS = (16, 64, 64)
_MAX_GRADUAL_STEP = 22  # levels between neighbouring samples that uneven light can explain
_MIN_KNOWN_FRACTION = 0.2  # of a gradual region, for all of it to count as background
_ITERATION_COUNT = 4  # each follows the uneven light further from the most common colour
_SPREAD_PERCENTILE = 80
_MIN_TINT_TOLERANCE, _TINT_TOLERANCE_PER_BRIGHTNESS = 5, 0.03  # levels; levels per level
_MIN_LIGHT_TOLERANCE, _LIGHT_TOLERANCE_PER_BRIGHTNESS = 15, 0.35
_MAP_SIDE = 48  # cells along the longer side of the colour map
_MEDIAN_RADIUS = 1.6  # object sizes
_MAX_LOCAL_SPREAD = 0.06  # of the brightness
_BLACK_OFFSET = 2  # levels, which give a black belt a hue: grey


@dataclass(frozen=True)
class Background:
    colors: Field  # (rows, columns, 3): a coarse map of the belt without its objects
    tint_spread: float  # how far the belt's own pixels are from the map in hue and saturation
    light_spread: float  # the same in brightness

    @property
    def mean_color(self) -> Field:
        return self.colors.mean((0, 1))

    def resize_colors(self, shape: tuple[int, ...]) -> Field:
        return cv2.resize(self.colors, shape[1::-1], interpolation=cv2.INTER_LINEAR)


def estimate_background(pixels: Pixels, ignore_mask: Mask) -> Background:
    """Return the background of `pixels`, judged from those outside `ignore_mask` if there are any."""
    stride = max(1, round(math.sqrt(pixels.shape[0] * pixels.shape[1] / _SAMPLE_COUNT)))
    sample, is_usable = np.ascontiguousarray(pixels[::stride, ::stride]), ~ignore_mask[::stride, ::stride]
    is_usable |= not is_usable.any()
    is_background = _find_dominant_color(sample, is_usable)
    colors, is_shaded = sample.astype(np.float32), np.zeros_like(is_background)
    regions = _label_gradual_regions(sample)
    for _ in range(_ITERATION_COUNT):
        is_connected = is_usable & _select_regions(regions, is_background) & ~is_shaded
        color_map = _interpolate_colors(colors, is_background | is_connected)
        tint, light, brightness = compute_deviation(colors, cv2.resize(color_map, sample.shape[1::-1]))
        tint_spread = float(np.percentile(tint[is_background], _SPREAD_PERCENTILE))
        light_spread = float(np.percentile(np.abs(light[is_background]), _SPREAD_PERCENTILE))
        max_tint = max(_MIN_TINT_TOLERANCE, 2 * tint_spread) + _TINT_TOLERANCE_PER_BRIGHTNESS * brightness
        max_light = _LIGHT_TOLERANCE_PER_BRIGHTNESS * brightness
        matches = is_usable & (tint <= max_tint) & (np.abs(light) <= _MIN_LIGHT_TOLERANCE + max_light)
        is_shaded = light < -max_light
        is_background = matches if matches.any() else is_background
    return Background(color_map, tint_spread, light_spread)


def estimate_local_background(pixels: Pixels, depth: Field, object_size: float) -> Background | None:
    """Return the median colour within the region where `depth` is above 0, or None if it is not plain, as in a heap."""
    stride = max(1, round(object_size / 8))
    sample, depth = pixels[::stride, ::stride].copy(), depth[::stride, ::stride]
    is_inner = depth > object_size
    if not is_inner.any():
        return None
    # A chequerboard of black and white around the region leaves its medians as they are.
    rows, columns = np.nonzero(depth == 0)
    sample[rows, columns] = 255 * ((rows + columns) % 2)[:, None]
    colors = cv2.medianBlur(sample, 2 * round(_MEDIAN_RADIUS * object_size / stride) + 1).astype(np.float32)
    tint, light, brightness = compute_deviation(sample.astype(np.float32), colors)
    tint_spread, light_spread = (float(np.median(np.abs(values[is_inner]))) for values in (tint, light))
    if math.hypot(tint_spread, light_spread) > _MAX_LOCAL_SPREAD * np.median(brightness[is_inner]) + _BLACK_OFFSET:
        return None
    return Background(colors, 1.5 * tint_spread, 2 * light_spread)  # from medians to about _SPREAD_PERCENTILE


def compute_deviation(colors: Field, background_colors: Field) -> tuple[Field, Field, Field]:
    """Return each colour's distance from the background's hue, its excess along it, and the background's brightness.

    A shadow or a weave only scales the background's colour, which leaves the first at zero.
    """
    hue = background_colors + _BLACK_OFFSET
    brightness = cv2.sqrt(_compute_dot_product(hue, hue))
    difference = colors - background_colors
    light = _compute_dot_product(difference, hue) / brightness
    return cv2.sqrt(np.maximum(_compute_dot_product(difference, difference) - light * light, 0)), light, brightness


def _compute_dot_product(first: Field, second: Field) -> Field:
    return cv2.transform(first * second, np.ones((1, 3), np.float32))


def _find_dominant_color(sample: Pixels, is_usable: Mask) -> Mask:
    """Return the pixels of the colour whose histogram peak is highest, weighted by how widely it is distributed."""
    lab = cv2.cvtColor(sample, cv2.COLOR_RGB2Lab)
    bins = lab // np.array([256 // count for count in _LAB_BIN_COUNTS], np.uint8)
    counts = cv2.calcHist([lab], [0, 1, 2], is_usable.view(np.uint8), _LAB_BIN_COUNTS, [0, 256] * 3)
    density = ndimage.gaussian_filter(counts.reshape(_LAB_BIN_COUNTS), (1.5, 0.7, 0.7))
    peaks = np.argwhere((density == ndimage.maximum_filter(density, 3)) & (density > 0.1 * density.max()))

    def select_pixels(peak: NDArray[np.intp]) -> Mask:
        return is_usable & (cv2.inRange(bins, peak - (2.0, 1, 1), np.add(peak, (2.0, 1, 1))) > 0)

    def score_peak(peak: NDArray[np.intp]) -> float:
        blocks = cv2.resize(select_pixels(peak).astype(np.float32), (8, 8), interpolation=cv2.INTER_AREA)
        return density[tuple(peak)] * (blocks > 0.01).mean()

    selected = select_pixels(max(peaks, key=score_peak))
    return selected if selected.any() else is_usable


def _label_gradual_regions(sample: Pixels) -> NDArray[np.int32]:
    """Number the regions within which colour changes only gradually, as it does from the belt into a glare."""
    steps = cv2.morphologyEx(cv2.medianBlur(sample, 3), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return cv2.connectedComponents(cv2.inRange(steps, (0, 0, 0), (_MAX_GRADUAL_STEP,) * 3), connectivity=4)[1]


def _select_regions(regions: NDArray[np.int32], is_background: Mask) -> Mask:
    """Return the pixels of the regions of which `_MIN_KNOWN_FRACTION` is known background."""
    is_selected = np.bincount(regions.ravel(), is_background.ravel()) > _MIN_KNOWN_FRACTION * np.bincount(
        regions.ravel()
    )
    is_selected[0] = False
    return is_selected[regions]


def _interpolate_colors(colors: Field, is_known: Mask) -> Field:
    """Return a coarse map of the known pixels' mean colour, interpolated smoothly across the gaps between them."""
    weights = is_known.astype(np.float32)[..., None]
    size = tuple(max(2, round(_MAP_SIDE * side / max(is_known.shape))) for side in is_known.shape[::-1])
    sums = cv2.resize(np.dstack([colors * weights, weights]), size, interpolation=cv2.INTER_AREA)
    sums = cv2.GaussianBlur(sums, (0, 0), 1.5) + 0.01 * cv2.GaussianBlur(sums, (0, 0), 6) + 1e-4 * sums.mean((0, 1))
    return sums[..., :3] / sums[..., 3:]
