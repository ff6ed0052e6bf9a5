"""The one geometry type: a shapely MultiPolygon in float pixels of the upright photo.

Pixel (0, 0) covers the square from (0, 0) to (1, 1).
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry, MultiPolygon, Polygon

from labeling.errors import GeometryError

STEPS_PER_PIXEL = 16
MAX_VERTICES = 100_000
MAX_COORDINATE = 1e7
# Repair takes time in proportion to the crossings, of which a scribble has the square of its vertices.
MAX_CROSSINGS = 10_000
MAX_CONTACTS = 100_000  # pairs of edges that touch or overlap; a traced mask has a few for each line one pixel wide
# GEOS compares every pair of edges whose bounding boxes overlap. A traced outline has about three for each vertex.
MAX_EDGE_PAIRS = 5_000_000
_PAIRS_PER_QUERY = 500_000  # bounds the memory

PixelBox = tuple[int, int, int, int]  # left, top, right, bottom; right and bottom are exclusive
Coordinates = list[list[list[list[float]]]]  # parts, rings (the outline, then holes), points, x and y


def as_multipolygon(shape: Geometry) -> MultiPolygon:
    """Return the polygons of `shape`, without the lines and points that clipping leaves."""
    if isinstance(shape, MultiPolygon):
        return shape
    if isinstance(shape, Polygon):
        return MultiPolygon() if shape.is_empty else shapely.multipolygons([shape])
    parts = shapely.get_parts(shapely.get_parts(shape))
    return MultiPolygon([part for part in parts if isinstance(part, Polygon) and not part.is_empty])


def get_largest_part(shape: Geometry) -> Polygon:
    """Return the polygon of `shape` with the most area, or an empty one."""
    parts = shapely.get_parts(as_multipolygon(shape))
    return parts[shapely.area(parts).argmax()] if len(parts) else Polygon()


def repair_geometry(shape: Geometry, photo_size: tuple[int, int]) -> MultiPolygon:
    """Return `shape` made valid, clipped to `photo_size` and snapped to the grid.

    Raise GeometryError if it cannot be.
    """
    points = shapely.get_coordinates(shape)
    _check_points(points)
    shape = shapely.transform(shape, lambda xy: np.rint(xy * STEPS_PER_PIXEL) / STEPS_PER_PIXEL)
    if len(points) ** 2 > MAX_EDGE_PAIRS:
        _check_edge_pairs(shape)
    if not shape.is_valid:
        _check_crossings(shape)
        shape = _snap_to_grid(_make_valid(shape))
    if shape.area == 0:
        raise GeometryError("The shape has no area.")
    if points.min() < 0 or (points.max(axis=0) > photo_size).any():
        shape = _snap_to_grid(as_multipolygon(shape.intersection(shapely.box(0, 0, *photo_size))))
        if shape.area == 0:
            raise GeometryError("The shape lies outside the photo.")
    return as_multipolygon(shape)


def from_coordinates(parts: Any) -> MultiPolygon:
    """Parse GeoJSON-style nested lists. Rings need not repeat their first point."""
    try:
        polygons = [[_parse_ring(points) for points in rings] for rings in parts]
        return MultiPolygon([Polygon(rings[0], rings[1:]) for rings in polygons])
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        raise GeometryError("A geometry is a list of parts, each a list of rings of [x, y] points.") from error


def to_coordinates(geometry: MultiPolygon) -> Coordinates:
    """Return `geometry` as nested lists of parts, rings and [x, y] points, without closing points."""
    return [
        [shapely.get_coordinates(ring)[:-1].tolist() for ring in shapely.get_rings(part)] for part in geometry.geoms
    ]


def pixel_box(geometry: Geometry) -> PixelBox:
    """Return the smallest integer (left, top, right, bottom) box that contains `geometry`."""
    left, top, right, bottom = geometry.bounds
    return math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)


def compute_iou(first: Geometry, second: Geometry) -> float:
    """Return the area of the intersection over the area of the union. At least one shape must have an area."""
    return first.intersection(second).area / first.union(second).area


def find_overlaps(
    first: Sequence[MultiPolygon], second: Sequence[MultiPolygon]
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """Return the overlapping pairs as three arrays: index in `first`, index in `second`, and intersection area."""
    left, right = np.array(first, dtype=object), np.array(second, dtype=object)
    in_first, in_second = shapely.STRtree(right).query(left, predicate="intersects")
    intersection = shapely.area(shapely.intersection(left[in_first], right[in_second]))
    return in_first[intersection > 0], in_second[intersection > 0], intersection[intersection > 0]


def _parse_ring(points: Any) -> NDArray[np.float64]:
    ring = np.array(points, dtype=float)
    if ring.ndim != 2 or ring.shape[1] != 2:
        raise ValueError("not a list of points")
    if len(ring) < 3:
        raise GeometryError("An outline needs at least 3 points.")
    _check_points(ring)
    return ring


def _check_points(points: NDArray[np.float64]) -> None:
    if len(points) > MAX_VERTICES:
        raise GeometryError(f"The shape has {len(points):,} vertices; the limit is {MAX_VERTICES:,}.")
    if not (np.abs(points) <= MAX_COORDINATE).all():
        raise GeometryError("The shape has a coordinate that is not a number, or is far outside any photo.")


def _make_valid(shape: Geometry) -> Geometry:
    """Repair each part first: GEOS unions a multipolygon's parts, which is slow and only needed if they overlap."""
    parts = shapely.make_valid(shapely.get_parts(shape), method="structure", keep_collapsed=False)
    pieces = as_multipolygon(shapely.geometrycollections(parts))
    return pieces if pieces.is_valid else shapely.make_valid(pieces, method="structure", keep_collapsed=False)


def _check_edge_pairs(shape: Geometry) -> None:
    pair_count = 0
    for first, _ in _find_edge_pairs(_get_edges(shape)):
        if (pair_count := pair_count + len(first)) > MAX_EDGE_PAIRS:
            raise GeometryError(
                f"The outline is too tangled: it crosses itself or runs close to itself in over {MAX_EDGE_PAIRS:,} "
                "pairs of edges."
            )


def _check_crossings(shape: Geometry) -> None:
    edges = _get_edges(shape)
    crossing_count, contact_count = 0, -len(edges)  # each edge touches the next
    for first, second in _find_edge_pairs(edges):
        sides = np.maximum(_compare_sides(edges[first], edges[second]), _compare_sides(edges[second], edges[first]))
        crossing_count += int(np.count_nonzero(sides < 0))
        contact_count += int(np.count_nonzero(sides == 0))
        if crossing_count > MAX_CROSSINGS:
            raise GeometryError(f"The outline crosses itself more than {MAX_CROSSINGS:,} times.")
        if contact_count > MAX_CONTACTS:
            raise GeometryError(f"The outline touches or retraces itself more than {MAX_CONTACTS:,} times.")


def _get_edges(shape: Geometry) -> NDArray[np.float64]:
    """Return the edges that have a length, as (edges, 4): x and y of the start, then of the end."""
    points, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(shape)), return_index=True)
    is_edge = (ring[:-1] == ring[1:]) & (points[:-1] != points[1:]).any(axis=1)
    return np.hstack([points[:-1], points[1:]])[is_edge]


def _find_edge_pairs(edges: NDArray[np.float64]) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Yield, in batches, the two indexes of each pair of `edges` whose bounding boxes overlap."""
    lines = shapely.linestrings(edges.reshape(-1, 2, 2))
    tree, batch_size = shapely.STRtree(lines), max(1, _PAIRS_PER_QUERY // max(1, len(lines)))
    for start in range(0, len(lines), batch_size):
        first, second = tree.query(lines[start : start + batch_size])
        is_ordered = first + start < second
        yield first[is_ordered] + start, second[is_ordered]


def _compare_sides(lines: NDArray[np.float64], edges: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return below 0 where an edge's ends lie on opposite sides of its line, 0 where one is on it, else above 0."""
    x, y, end_x, end_y = lines.T
    width, height = end_x - x, end_y - y
    start_side = width * (edges[:, 1] - y) - height * (edges[:, 0] - x)
    end_side = width * (edges[:, 3] - y) - height * (edges[:, 2] - x)
    return start_side * end_side


def _snap_to_grid(shape: Geometry) -> Geometry:
    # The second call drops the grid, which GEOS would otherwise apply to every later operation on the shape.
    return shapely.set_precision(shapely.set_precision(shape, 1 / STEPS_PER_PIXEL), 0)
