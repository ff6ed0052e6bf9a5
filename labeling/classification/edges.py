"""Measures how well an outline follows an edge in the photo. It needs no uniform background."""

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from labeling.geometry import get_largest_part
from labeling.photo import Pixels

_SAMPLES = 48
_WEAK_STEP = 0.3  # of the object's contrast with its surroundings


def compute_edge_tolerance(geometry: MultiPolygon) -> float:
    """Return the maximum distance, in pixels, between the outline and the object's edge. It grows with thickness."""
    return max(2.0, 0.2 * geometry.area / geometry.length)


def compute_off_edge_fraction(pixels: Pixels, geometry: MultiPolygon) -> float:
    """Return the fraction of the outline with a similar colour on both sides.

    `geometry` is in the coordinates of `pixels`.
    """
    ring = shapely.get_coordinates(shapely.orient_polygons(get_largest_part(geometry)).exterior)
    along = np.append(0, np.cumsum(np.hypot(*np.diff(ring, axis=0).T)))
    stops = np.linspace(0, along[-1], _SAMPLES, endpoint=False)
    points = np.column_stack([np.interp(stops, along, ring[:, axis]) for axis in (0, 1)])
    forward = np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)
    outward = forward[:, ::-1] * (1, -1) / np.hypot(*forward.T).clip(1e-6)[:, None] * compute_edge_tolerance(geometry)

    # Where the photo ends, there is no edge to follow.
    seen = ((points + outward > 0) & (points + outward < pixels.shape[1::-1])).all(axis=1)
    if not seen.any():
        return 0.0
    inner, outer = _sample_colours(pixels, (points - outward)[seen]), _sample_colours(pixels, (points + outward)[seen])
    body = _sample_colours(pixels, (points + points.mean(axis=0)) / 2)
    contrast = np.linalg.norm(np.median(body, axis=0) - np.median(outer, axis=0))
    return float(np.count_nonzero(np.linalg.norm(inner - outer, axis=1) < _WEAK_STEP * contrast) / _SAMPLES)


def _sample_colours(pixels: Pixels, points: NDArray[np.float64]) -> NDArray[np.float32]:
    x, y = points.astype(int).clip(0, np.subtract(pixels.shape[1::-1], 1)).T
    # Lightness counts for little, since a shadow changes it too.
    return cv2.cvtColor(pixels[None, y, x], cv2.COLOR_RGB2Lab)[0] * np.array([0.4, 1, 1], np.float32)
