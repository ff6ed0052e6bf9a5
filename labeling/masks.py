"""Conversion between geometries and masks. A mask covers only its object's box, never the whole photo."""

import contourpy
import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from labeling.geometry import PixelBox, as_multipolygon, pixel_box

Mask = NDArray[np.bool_]


def to_mask(geometry: MultiPolygon, box: PixelBox | None = None) -> Mask:
    """Return the (height, width) mask of the pixels whose centres lie in `geometry`, over `box` or else its
    `pixel_box`.
    """
    box = box or pixel_box(geometry)
    width, height = box[2] - box[0], box[3] - box[1]
    inside = np.diff(compute_run_boundaries(geometry, box), prepend=0, append=width * height)
    return np.ascontiguousarray(np.repeat(np.arange(len(inside)) % 2 == 1, inside).reshape(width, height).T)


def compute_run_boundaries(geometry: MultiPolygon, box: PixelBox) -> NDArray[np.int64]:
    """Return the sorted column-major positions in `box` at which the mask of `geometry` changes value."""
    left, top, right, bottom = box
    points, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(geometry)), return_index=True)
    points -= left + 0.5, top + 0.5
    is_edge = ring[:-1] == ring[1:]
    start, end = points[:-1][is_edge], points[1:][is_edge]

    # Each edge crosses the centre lines of a range of columns. A centre right on an edge goes as in pycocotools.
    first, last = np.sort((np.floor([start[:, 0], end[:, 0]]) + 1).clip(0, right - left).astype(np.int64), axis=0)
    counts = last - first
    edge = np.repeat(np.arange(len(counts)), counts)
    column = np.arange(len(edge)) + (first - (np.cumsum(counts) - counts))[edge]
    along = (end - start)[edge]
    y = start[edge, 1] + (column - start[edge, 0]) * along[:, 1] / along[:, 0]
    row = np.where(along[:, 1] == 0, np.floor(y) + 1, np.ceil(y)).clip(0, bottom - top).astype(np.int64)

    # Two crossings at one position cancel out.
    positions, crossings = np.unique(column * (bottom - top) + row, return_counts=True)
    return positions[crossings % 2 == 1]


def trace_exact(mask: Mask, origin_xy: tuple[int, int] = (0, 0)) -> MultiPolygon:
    """Return the outline of `mask` along pixel edges, offset by `origin_xy`. `to_mask` is its exact inverse."""
    # OpenCV traces through pixel centres. At twice the size, each centre is nearest to one corner of a real pixel.
    doubled = mask.astype(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    contours, hierarchy = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return MultiPolygon()
    rings = [(contour[:, 0] + 1) // 2 + origin_xy for contour in contours]
    holes: dict[int, list[NDArray[np.int32]]] = {index: [] for index in np.flatnonzero(hierarchy[0, :, 3] < 0).tolist()}
    for ring, parent in zip(rings, hierarchy[0, :, 3], strict=True):
        if parent >= 0:
            holes[parent].append(ring)
    shape = shapely.remove_repeated_points(MultiPolygon([(rings[index], inner) for index, inner in holes.items()]))
    return as_multipolygon(shapely.make_valid(shape, method="structure", keep_collapsed=False))


def trace_smooth(
    field: NDArray[np.floating], origin_xy: tuple[float, float] = (0, 0), scale: float = 1, tolerance: float = 0.2
) -> MultiPolygon:
    """Return the sub-pixel outline of the region where `field`, such as a model's logits, is positive.

    One cell of `field` is `scale` photo pixels wide. The outline is simplified within `tolerance` photo pixels.
    """
    parts = [(outline, holes) for outline, *holes in _trace_rings(field, origin_xy, scale)]
    shape = shapely.simplify(MultiPolygon(parts), tolerance)
    return as_multipolygon(shapely.make_valid(shape, method="structure", keep_collapsed=False))


def trace_largest(field: NDArray[np.floating], origin_xy: tuple[float, float], scale: float) -> MultiPolygon:
    """Return the largest part of `trace_smooth`, filled and unsimplified. `field` has a positive value and no 0."""
    outlines = [shapely.polygons(outline) for outline, *_ in _trace_rings(field, origin_xy, scale)]
    return as_multipolygon(max(outlines, key=shapely.area))


def _trace_rings(
    field: NDArray[np.floating], origin_xy: tuple[float, float], scale: float
) -> list[list[NDArray[np.float64]]]:
    """Return the exterior, and then the holes, of each region where `field` is positive."""
    # The repeated border lets a shape run right up to the field's edge.
    padded = cv2.copyMakeBorder(field.astype(np.float64), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    generator = contourpy.contour_generator(z=padded)
    size = field.shape[::-1]
    return [
        np.split((points - 0.5).clip(0, size) * scale + origin_xy, offsets[1:-1])
        for points, offsets in zip(*generator.filled(0, np.inf), strict=True)
    ]
