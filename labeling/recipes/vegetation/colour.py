"""Vegetation indices, and the colour cast correction that they need."""

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.filters import threshold_otsu

from labeling.masks import Mask
from labeling.photo import Pixels

Index = NDArray[np.float32]  # one value a pixel

_SAMPLE_SIDE = 400
_MIN_CAST = 1.08
_GREEN_BOOST = 0.15


def compute_excess_green(pixels: Pixels) -> Index:
    """Return ExG = 2G − R − B for each pixel."""
    return _sum_weighted_channels(pixels, -1, 2, -1)


def compute_excess_green_minus_red(pixels: Pixels) -> Index:
    """Return ExGR = 3G − 2.4R − B for each pixel."""
    return _sum_weighted_channels(pixels, -2.4, 3, -1)


def compute_normalized_exg(pixels: Pixels) -> Index:
    """Return ExG over the square root of the brightness.

    Dividing by the full brightness would rate dark algae as leaves.
    """
    return np.divide(
        compute_excess_green(pixels), np.sqrt(_sum_weighted_channels(pixels, 1, 1, 1) + 30), dtype=np.float32
    )


def compute_otsu_mask(index: Index) -> Mask:
    return index > threshold_otsu(index)


def has_leaf_hue(pixels: Pixels) -> Mask:
    """Return which `pixels` are yellow to blue-green.

    The indices alone also accept a turquoise tray or an orange stone.
    """
    return (pixels[..., 1] > pixels[..., 2]) & (compute_excess_green_minus_red(pixels) > 0)


def remove_colour_cast(pixels: Pixels) -> Pixels:
    """Return `pixels` without the red or purple cast of grow lights.

    Unlike brown soil, a cast also tints the highlights.
    """
    step = max(1, max(pixels.shape[:2]) // _SAMPLE_SIDE)
    sample = pixels[::step, ::step].reshape(-1, 3) + 1.0
    brightness = sample.sum(1)
    brightest = sample[brightness >= np.quantile(brightness, 0.98)]
    cast = np.minimum(*(np.median(colours / colours[:, 1:2], axis=0) for colours in (sample, brightest))).clip(1, 4)
    if cast[0] < _MIN_CAST:
        return pixels
    return cv2.transform(pixels, np.diag(cast.mean() / cast))


def enhance_green(pixels: Pixels) -> Pixels:
    """Return a copy of `pixels` with green raised by a fraction of each pixel's excess green."""
    enhanced = pixels.copy()
    boost = cv2.transform(pixels, _GREEN_BOOST * np.array([[-1, 2, -1]]))
    enhanced[..., 1] = cv2.add(pixels[..., 1], boost)
    return enhanced


def _sum_weighted_channels(pixels: Pixels, red: float, green: float, blue: float) -> Index:
    return cv2.transform(pixels.astype(np.float32), np.array([[red, green, blue]]))
