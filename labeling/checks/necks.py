"""Detects two seeds in one outline by the opposite convexity defects where they touch."""

from itertools import combinations

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon, Polygon

from labeling.contours import compute_convexity_depths
from labeling.geometry import as_multipolygon, get_largest_part

_MIN_PIECE_FRACTION = 0.012  # of the whole: a 1 mm seed stuck to a grain
_MIN_SOLIDITY = 0.85
_MIN_DEFECT_RATIO = 0.13  # the shallower defect's depth, over the neck's width
_MAX_NECK_RATIO = 1.45  # the neck's width, over the root of the smaller piece's area
_MIN_DEFECT_DEPTH = 2.5
_MAX_DEFECT_ANGLE = 130  # degrees: two bodies meet in a wedge, while a beak or a joint curves gently


def compute_solidity(shapes: MultiPolygon | Polygon | NDArray[np.object_]) -> NDArray[np.float64]:
    """Return the area of each of `shapes` divided by the area of its convex hull."""
    return shapely.area(shapes) / shapely.area(shapely.convex_hull(shapes))


def split_at_neck(shape: MultiPolygon) -> tuple[MultiPolygon, MultiPolygon] | None:
    """Return the two seeds that `shape` appears to contain, the larger first, or None."""
    largest = get_largest_part(shape)
    if shape.area - largest.area > _MIN_PIECE_FRACTION * shape.area:
        return as_multipolygon(largest), as_multipolygon(shape.difference(largest))

    ring = shapely.get_coordinates(largest.exterior)[:-1]
    radius = max(4, 0.1 * shape.area**0.5)
    defects = [
        defect
        for defect in _find_deepest_defects(ring)
        if _compute_defect_angle(largest, ring[defect[0]], radius) < _MAX_DEFECT_ANGLE
    ]
    for (start, depth), (end, other_depth) in combinations(defects, 2):
        start, end = sorted((start, end))
        neck = float(np.hypot(*(ring[start] - ring[end])))
        if min(depth, other_depth) < _MIN_DEFECT_RATIO * neck or not 2 <= end - start <= len(ring) - 2:
            continue
        sides = Polygon(ring[start : end + 1]), Polygon(np.vstack([ring[end:], ring[: start + 1]]))
        small, large = sorted(sides, key=shapely.area)
        if (
            small.is_valid
            and large.is_valid
            and small.area > _MIN_PIECE_FRACTION * shape.area
            and neck < _MAX_NECK_RATIO * small.area**0.5
            and compute_solidity(small) > _MIN_SOLIDITY
        ):
            return as_multipolygon(large), as_multipolygon(small)
    return None


def _find_deepest_defects(ring: NDArray[np.float64]) -> list[tuple[int, float]]:
    """Return the vertex index and the depth of the four deepest convexity defects of `ring`."""
    depths, hull = compute_convexity_depths(ring - ring[0])
    # Each vertex lies under the hull's edge that starts at or before it.
    edge = np.searchsorted(hull, np.arange(len(ring)), side="right") - 1
    deep = np.flatnonzero(depths > _MIN_DEFECT_DEPTH)
    deepest = {edge[vertex] % len(hull): vertex for vertex in deep[np.argsort(depths[deep])].tolist()}
    return sorted(((vertex, float(depths[vertex])) for vertex in deepest.values()), key=lambda defect: -defect[1])[:4]


def _compute_defect_angle(shape: Polygon, point: NDArray[np.float64], radius: float) -> float:
    """Return the exterior angle of `shape` at `point`, in degrees, measured within `radius` pixels."""
    disc = shapely.Point(point).buffer(radius, 4)
    return 360 * (1 - disc.intersection(shape).area / disc.area)
