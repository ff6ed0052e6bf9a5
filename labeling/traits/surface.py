"""The colour and the texture of an object's own pixels."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from shapely import MultiPolygon

from labeling.geometry import pixel_box
from labeling.masks import Mask, to_mask
from labeling.photo import Pixels

# Each pixel and its neighbour to the right, below, below right and below left.
_NEIGHBOURS = (
    (np.s_[:, :-1], np.s_[:, 1:]),
    (np.s_[:-1, :], np.s_[1:, :]),
    (np.s_[:-1, :-1], np.s_[1:, 1:]),
    (np.s_[:-1, 1:], np.s_[1:, :-1]),
)


def measure_surface(pixels: Pixels, geometry: MultiPolygon) -> dict[str, float]:
    """Return the colour and texture traits of `geometry` by name, without those that it has too few pixels for."""
    left, top, right, bottom = np.clip(pixel_box(geometry), 0, pixels.shape[1::-1] * 2).tolist()
    if left == right or top == bottom or not (mask := to_mask(geometry, (left, top, right, bottom))).any():
        return {}
    crop = pixels[top:bottom, left:right]
    red, green, blue, _ = cv2.mean(crop, mask.view(np.uint8))
    counts = _compute_co_occurrences(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), mask)
    return {"red": red, "green": green, "blue": blue, "exg": 2 * green - red - blue} | _measure_texture(counts)


def _compute_co_occurrences(grey: NDArray[np.uint8], mask: Mask) -> NDArray[np.float32]:
    """Return the symmetric grey-level co-occurrence matrix of the levels in `mask`. scikit-image's takes no mask."""
    darkest, lightest, *_ = cv2.minMaxLoc(grey, mask.view(np.uint8))
    levels, span = int(lightest - darkest) + 1, [darkest, lightest + 1]
    counts = np.zeros((levels, levels), np.float32)
    for source, neighbour in _NEIGHBOURS:
        if (both := mask[source] & mask[neighbour]).any():
            counts += cv2.calcHist([grey[source], grey[neighbour]], [0, 1], both.view(np.uint8), [levels] * 2, span * 2)
    return counts + counts.T


def _measure_texture(counts: NDArray[np.float32]) -> dict[str, float]:
    cells = np.flatnonzero(counts > 0)
    if not len(cells):
        return {}
    probabilities = counts.ravel()[cells].astype(float)
    probabilities /= probabilities.sum()
    first, second = np.divmod(cells, len(counts))
    differences = np.abs(first - second)
    contrast, second_moment = probabilities @ differences**2, probabilities @ probabilities
    variance = probabilities @ (first - probabilities @ first) ** 2
    return {
        "contrast": contrast,
        "dissimilarity": probabilities @ differences,
        "homogeneity": probabilities @ (1 / (1 + differences**2)),
        "energy": math.sqrt(second_moment),
        "correlation": 1 - contrast / (2 * variance) if variance else 1,  # since the matrix is symmetric
        "second_moment": second_moment,
    }
