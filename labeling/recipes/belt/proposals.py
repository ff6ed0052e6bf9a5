"""Splits foreground that has no outline at its necks, into regions that probably hold one object each.

The parameters were set on composed belts and on the reference photos.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from labeling import contours
from labeling.components import Contour, compute_depth_map, find_connected_components
from labeling.contours import Ring
from labeling.masks import Mask

NECK_FRACTION = 0.75  # a region ends where the foreground narrows to this fraction of its greatest width
MAX_HALF_LENGTH = 24  # half-widths, to either side of the deepest point
MAX_DEFECT_PER_LENGTH, MAX_DEFECT_PER_WIDTH = 0.035, 0.3  # the second-deepest convexity defect of a single seed
MAX_HOLE_COUNT = 30  # a seed's markings leave fewer holes in its foreground

_Rectangle = tuple[tuple[float, float], tuple[float, float], float]  # centre, sides, degrees
_Core = tuple[tuple[float, float], _Rectangle, float]  # deepest point, rectangle, and the margin around that


@dataclass(frozen=True)
class RegionProposal:
    """A rotated rectangle in photo pixels."""

    point: tuple[float, float]  # the deepest of the region
    center: tuple[float, float]
    length: float
    width: float
    angle: float  # of its length, in radians

    @classmethod
    def from_ring(cls, ring: Ring) -> Self:
        rectangle = cv2.minAreaRect(ring.astype(np.float32))
        return cls.from_core(((rectangle[0][0], rectangle[0][1]), rectangle, 0), (-0.5, -0.5), 1)

    @classmethod
    def from_core(cls, core: _Core, origin_xy: tuple[float, float], cell_size: int) -> Self:
        """Return the proposal for `core`, which is in cells from `origin_xy`."""
        point, (center, sides, degrees), margin = core
        point_xy, center_xy = (
            ((x + origin_xy[0] + 0.5) * cell_size, (y + origin_xy[1] + 0.5) * cell_size) for x, y in (point, center)
        )
        length, width = ((side + 2 * margin) * cell_size for side in (max(sides), min(sides)))
        return cls(point_xy, center_xy, length, width, math.radians(degrees + (90 if sides[1] > sides[0] else 0)))


def propose_regions(mask: Mask, cell_size: int, min_width: float, min_length: float) -> list[RegionProposal]:
    """Return the regions of `mask`, the widest first. `cell_size`, `min_width` and `min_length` are photo pixels."""
    proposals, min_depth = [], min_width / cell_size / 2
    for outline, holes in find_connected_components(mask, 3 * min_depth):
        if (contours.compute_length_and_width(outline)[0] + 1) * cell_size < min_length:
            continue
        is_single = _is_single_object(outline, holes)
        depth, origin = compute_depth_map(outline, [] if is_single else holes)
        _, max_depth, _, point = cv2.minMaxLoc(depth)
        if max_depth < min_depth:
            continue
        cores = [] if is_single else list(_find_cores(depth, min_depth))
        if len(cores) < 2:
            cores = [(point, cv2.minAreaRect(outline - origin), 0.5)]
        proposals += [RegionProposal.from_core(core, origin, cell_size) for core in cores]
    return sorted((each for each in proposals if each.length >= min_length), key=lambda each: -each.width)


def _is_single_object(outline: Contour, holes: list[Contour]) -> bool:
    """Return whether `outline` has no neck, and its `holes` are few and small enough to be markings."""
    length, width = contours.compute_length_and_width(outline)
    has_neck = contours.compute_convexity_defects(outline[:, 0])[1] >= 0.5 + min(
        MAX_DEFECT_PER_LENGTH * length, MAX_DEFECT_PER_WIDTH * width
    )
    is_hollow = sum(map(cv2.contourArea, holes)) >= cv2.contourArea(outline) / 2
    return not has_neck and not is_hollow and len(holes) < MAX_HOLE_COUNT


def _find_cores(depth: NDArray[np.float32], min_depth: float) -> Iterator[_Core]:
    """Yield the region around each peak of `depth`, unless it joins that of a higher peak."""
    is_peak = depth >= np.maximum(cv2.dilate(depth, np.ones((3, 3), np.uint8)), min_depth)
    rows, columns = np.divmod(np.flatnonzero(is_peak), depth.shape[1])
    order = np.argsort(-depth[rows, columns], kind="stable")
    is_assigned = np.zeros(depth.shape, np.uint8)
    for x, y in zip(columns[order].tolist(), rows[order].tolist(), strict=True):
        if is_assigned[y, x]:
            continue
        peak, radius = float(depth[y, x]), math.ceil(MAX_HALF_LENGTH * depth[y, x])
        left, top = max(0, x - radius), max(0, y - radius)
        nearby = depth[top : y + radius + 1, left : x + radius + 1]
        filled = np.zeros(np.add(nearby.shape, 2), np.uint8)
        flags = 8 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY
        box = cv2.floodFill(nearby, filled, (x - left, y - top), 0, (1 - NECK_FRACTION) * peak, 1e9, flags)[3]
        core = filled[box[1] + 1 : box[1] + 1 + box[3], box[0] + 1 : box[0] + 1 + box[2]]
        left, top = left + box[0], top + box[1]
        window = is_assigned[top : top + box[3], left : left + box[2]]
        if not (window & core).any():
            points = cv2.findNonZero(core) + np.array([left, top], np.int32)
            yield (x, y), cv2.minAreaRect(points), NECK_FRACTION * peak
        window |= core
