"""The embedder's input: one object, masked, rotated upright and scaled to fill the crop."""

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from labeling.geometry import get_largest_part
from labeling.masks import Mask
from labeling.photo import Pixels

CROP_SIZE = 84  # six patches a side; 112 takes twice as long and is no more accurate
_FILL = 0.94
_BACKGROUND_COLOUR = (124, 116, 104)  # zero after normalization
_FRACTION_BITS = 4


def extract_upright_crop(pixels: Pixels, geometry: MultiPolygon) -> tuple[Pixels, Mask]:
    """Return the square crop of `CROP_SIZE` pixels and the object's mask in it.

    `geometry` is in the coordinates of `pixels`.
    """
    rings = [shapely.get_coordinates(ring) - 0.5 for ring in shapely.get_rings(shapely.get_parts(geometry))]
    rotation = _compute_upright_rotation(geometry)
    rotated = np.vstack(rings) @ rotation.T
    low, high = rotated.min(axis=0), rotated.max(axis=0)
    scale = CROP_SIZE * _FILL / (high - low).max()
    matrix = np.column_stack([scale * rotation, (CROP_SIZE - 1) / 2 - scale * (low + high) / 2])

    inside = np.zeros((CROP_SIZE, CROP_SIZE), np.uint8)
    corners = [np.rint(cv2.transform(ring[None], matrix)[0] * 2**_FRACTION_BITS).astype(np.int32) for ring in rings]
    cv2.fillPoly(inside, corners, 1, shift=_FRACTION_BITS)
    # The rim is mixed with the background's colour.
    core = cv2.erode(inside, None)
    mask = (core if core.any() else inside).astype(bool)

    crop = _warp_crop(pixels, matrix, scale)
    crop[~mask] = _BACKGROUND_COLOUR
    return crop, mask


def compute_moments(geometry: MultiPolygon) -> dict[str, float]:
    """Return OpenCV's moments of the largest part of `geometry`."""
    points = shapely.get_coordinates(get_largest_part(geometry).exterior)
    return cv2.moments((points - points[0]).astype(np.float32))


def _compute_upright_rotation(geometry: MultiPolygon) -> NDArray[np.float64]:
    """Return the (2, 2) rotation that makes the major axis vertical, pointed end down, for rotation invariance."""
    m = compute_moments(geometry)
    angle = np.arctan2(2 * m["mu11"], m["mu20"] - m["mu02"]) / 2
    x, y = np.cos(angle), np.sin(angle)
    if m["mu30"] * x**3 + 3 * m["mu21"] * x * x * y + 3 * m["mu12"] * x * y * y + m["mu03"] * y**3 < 0:
        x, y = -x, -y
    return np.array([[y, -x], [x, y]])


def _warp_crop(pixels: Pixels, matrix: NDArray[np.float64], scale: float) -> Pixels:
    # Downsample first, because warping alone would alias fine textures.
    for _ in range(int(-np.log2(scale) + 0.25)):
        pixels = cv2.pyrDown(pixels)
        matrix = matrix * (2, 2, 1)
    return cv2.warpAffine(pixels, matrix, (CROP_SIZE, CROP_SIZE), borderMode=cv2.BORDER_REPLICATE)
