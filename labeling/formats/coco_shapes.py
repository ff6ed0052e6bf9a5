"""Encodes shapes as COCO segmentations that pycocotools rasterizes to the same pixels.

A polygon is written vertex for vertex. A shape with a hole is written as a run-length mask. pycocotools rounds vertices
to fifths of a pixel, which distorts an object a few pixels wide, so such a shape is traced along its pixel edges.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from labeling.formats.flat_geometry import get_first_rings, get_geometry, get_next_points
from labeling.formats.labels import Size
from labeling.formats.rle import encode_rle
from labeling.geometry import pixel_box
from labeling.masks import to_mask, trace_exact
from labeling.packing import Rings

MAX_ERROR_FRACTION = 0.015  # of an object's pixels
# Of the pixels along a slanted outline, about 6% come out differently, and over a third only along a single edge.
_MAX_ERRORS_PER_LENGTH = 0.35
_COCO_UPSAMPLING = 5


def encode_segmentations(flat: Rings, areas: NDArray[np.float64], size: Size) -> list[Any]:
    """Return a list of flat coordinate arrays, or a run-length mask, for each shape of `flat` in an image of `size`."""
    coordinates, first_ring = flat.points.ravel(), get_first_rings(flat)
    rings = [coordinates[start:end] for start, end in pairwise((2 * flat.ring_offsets).tolist())]
    encoded: list[Any] = [rings[start:end] for start, end in pairwise(first_ring.tolist())]

    has_holes = np.diff(first_ring) > np.diff(flat.geometry_offsets)
    for index in np.flatnonzero(has_holes | _find_distorted_shapes(flat, areas)).tolist():
        shape = get_geometry(flat, index)
        if not has_holes[index]:
            box = pixel_box(shape)
            shape = trace_exact(to_mask(shape, box), box[:2])
        if any(part.interiors for part in shape.geoms):
            encoded[index] = encode_rle(shape, size)[0]
        elif not shape.is_empty:
            encoded[index] = [shapely.get_coordinates(part)[:-1].ravel() for part in shape.geoms]
    return encoded


def _find_distorted_shapes(flat: Rings, areas: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Return which shapes pycocotools would rasterize with an error above `MAX_ERROR_FRACTION` of their area."""
    following, offsets = get_next_points(flat), flat.ring_offsets[get_first_rings(flat)]
    dx, dy = (following - flat.points).T
    lengths = np.sqrt(dx**2 + dy**2) * (dx * dy != 0)
    total, longest = (operation.reduceat(lengths, offsets[:-1]) for operation in (np.add, np.maximum))
    is_at_risk = _MAX_ERRORS_PER_LENGTH * total + longest > 0.02 * areas
    edges = np.flatnonzero(np.repeat(is_at_risk, np.diff(offsets)) & (lengths > 0))
    crossing_edge, errors = _compute_row_errors(flat.points[edges], following[edges])
    owners = np.searchsorted(offsets, edges, side="right") - 1
    return np.bincount(owners[crossing_edge], errors, len(areas)) > MAX_ERROR_FRACTION * areas


def _compute_row_errors(start: NDArray[np.float64], end: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Return, for each column that an edge crosses, the edge's index and pycocotools' error in rows."""
    from_column, to_column = np.floor(start[:, 0] + 0.5), np.floor(end[:, 0] + 0.5)
    counts = np.abs(to_column - from_column).astype(np.intp)
    edge = np.repeat(np.arange(len(counts)), counts)
    centre = np.arange(len(edge)) + (np.minimum(from_column, to_column) + 0.5 - (np.cumsum(counts) - counts))[edge]

    def interpolate_edges(
        start: NDArray[np.float64], end: NDArray[np.float64], x: NDArray[np.float64]
    ) -> tuple[Any, Any]:
        x0, y0, dx, dy = (column.take(edge) for column in (*start.T, *(end - start).T))
        return y0 + (x - x0) * dy / dx, dy / dx

    exact, _ = interpolate_edges(start, end, centre)
    rounded, slope = interpolate_edges(
        np.floor(start * _COCO_UPSAMPLING + 0.5), np.floor(end * _COCO_UPSAMPLING + 0.5), centre * _COCO_UPSAMPLING
    )
    rounded += 2.5 - np.minimum(np.abs(slope), 1) / 2
    row = np.ceil(exact - 0.5)
    # Where the rounding is a tie, it may go either way.
    return edge, np.maximum(
        *(np.abs(np.floor((rounded + epsilon) / _COCO_UPSAMPLING) - row) for epsilon in (-1e-6, 1e-6))
    )
