"""The traits of an outline."""

import math

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

_SIMPLIFY_TOLERANCE = (
    1.1  # pixels: about the most that the steps of a traced mask stray from a chord between two of them
)


def measure_shape(geometry: MultiPolygon) -> dict[str, float]:
    """Return the shape traits of `geometry` by name, in pixels."""
    starts, ends = _get_edges(geometry)
    (minor, major), axes = np.linalg.eigh(_compute_covariance(starts, ends))
    width, length = sorted(np.ptp(starts @ axes, axis=0))
    # Along the pixels' edges, a disc's outline would be as long as the square's around it.
    outline = shapely.simplify(geometry, _SIMPLIFY_TOLERANCE) if _is_pixel_aligned(ends - starts) else geometry
    return {
        "area": geometry.area,
        "perimeter": outline.length,
        "length": length,
        "width": width,
        "solidity": outline.area / outline.convex_hull.area,
        "eccentricity": math.sqrt(1 - max(0, minor) / major),
        "circularity": 4 * math.pi * outline.area / outline.length**2,
    }


def _get_edges(geometry: MultiPolygon) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the (n, 2) starts and ends of the edges, relative to the centroid. Holes wind opposite to exteriors."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(geometry)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    points -= shapely.get_coordinates(geometry.centroid)
    is_edge = ring[:-1] == ring[1:]
    return points[:-1][is_edge], points[1:][is_edge]


def _compute_covariance(starts: NDArray[np.float64], ends: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the (2, 2) covariance of the enclosed area, summed over the triangles from the centroid to each edge."""
    areas = starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]
    moments = [(corner.T * areas) @ corner for corner in (starts, ends, starts + ends)]
    return np.sum(moments, axis=0) / (12 * areas.sum())


def _is_pixel_aligned(edges: NDArray[np.float64]) -> bool:
    """Return whether `edges` were traced from a mask: all are axis-aligned or diagonal, and some are one pixel long."""
    dx, dy = np.abs(edges).T
    return bool(((dx == 0) | (dy == 0) | (dx == dy)).all() and (np.maximum(dx, dy) <= 1).any())
