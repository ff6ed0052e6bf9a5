"""Contours as arrays of points, and fast shape measurements on them."""

import math
from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

Ring = NDArray[Any]  # (points, 2): x and y; the last point joins the first


def compute_area(ring: Ring) -> float:
    """Return the area of `ring` in square pixels."""
    return cv2.contourArea(ring.astype(np.float32))


def compute_length_and_width(ring: Ring) -> tuple[float, float]:
    """Return the longer and the shorter side of the minimum-area rectangle around `ring`."""
    sides = cv2.minAreaRect(ring.astype(np.float32))[1]
    return max(sides), min(sides)


def is_compact(ring: Ring) -> bool:
    """Return whether `ring` is wide and fills its minimum-area rectangle, as a seed does and a thread does not."""
    length, width = compute_length_and_width(ring)
    return width > 0.35 * length and compute_area(ring) > 0.68 * length * width


def compute_fraction_inside(ring: Ring, other: Ring) -> float:
    """Return the fraction of the area of `ring` that lies inside `other`."""
    shape, other_shape = (shapely.make_valid(shapely.polygons(points)) for points in (ring, other))
    return shape.intersection(other_shape).area / (shape.area + 1e-6)


def compute_relative_defects(ring: Ring) -> list[float]:
    """Return the two largest convexity defect depths, divided by the square root of the area.

    Touching seeds have two.
    """
    size = math.sqrt(compute_area(ring) + 1)
    return [defect / size for defect in compute_convexity_defects(ring)]


def compute_convexity_defects(ring: Ring) -> list[float]:
    """Return the depths of the two deepest convexity defects of `ring`, in pixels, the deeper first."""
    depth, corners, _ = _compute_hull_depths(ring)
    return sorted([0.0, *np.maximum.reduceat(depth, corners).tolist()], reverse=True)[:2]


def split_at_defects(ring: Ring) -> list[Ring]:
    """Cut `ring` between its two deepest convexity defects, and return both parts, the smaller first."""
    depth, corners, start = _compute_hull_depths(ring)
    bottoms = [
        corner + int(defect.argmax()) for corner, defect in zip(corners, np.split(depth, corners[1:]), strict=True)
    ]
    first, second = sorted((bottom + start) % len(ring) for bottom in sorted(bottoms, key=lambda at: -depth[at])[:2])
    return sorted([ring[first : second + 1], np.concatenate([ring[second:], ring[: first + 1]])], key=compute_area)


def compute_convexity_depths(ring: Ring) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """Return each vertex's distance in pixels from the hull edge that spans it, and the sorted hull vertex indexes."""
    points = ring.astype(np.float32)
    hull = np.sort(cv2.convexHull(points, returnPoints=False).ravel())
    next_corner = np.searchsorted(hull, np.arange(len(points)), side="right")
    start = points[hull[next_corner - 1]]
    edge, offset = points[hull[next_corner % len(hull)]] - start, points - start
    return np.abs(edge[:, 0] * offset[:, 1] - edge[:, 1] * offset[:, 0]) / (np.hypot(*edge.T) + 1e-6), hull


def _compute_hull_depths(ring: Ring) -> tuple[NDArray[np.float32], NDArray[np.int32], int]:
    """Return each point's depth below the convex hull, the hull's vertex indexes, and the index that both
    count from.
    """
    depth, corners = compute_convexity_depths(ring)
    first = int(corners[0])
    return np.concatenate([depth[first:], depth[:first]]), corners - first, first
