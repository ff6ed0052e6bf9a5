"""Compares outlines with a foreground mask. The belt recipe and the check for missed objects share it."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from labeling.geometry import as_multipolygon, get_largest_part
from labeling.masks import Mask, trace_smooth

RIM_WIDTH = 1  # cells around an outline that count as covered, since the foreground reaches beyond each object
MAX_REGION_COUNT = 300
MAX_UNCOVERED_FRACTION = 0.25  # of a photo; with more, its background is not plain and its foreground means nothing
_MIN_SPECK_PERIMETER = 4  # cells
_FRACTION_BITS = 4  # OpenCV draws with fixed-point coordinates


def compute_typical_area(areas: NDArray[np.float64]) -> float:
    """Return the median of `areas` weighted by length, so that dust does not decide it; 0 if there are none."""
    return float(np.quantile(areas, 0.5, weights=np.sqrt(areas), method="inverted_cdf")) if len(areas) else 0


def rasterize_shapes(shapes: NDArray[np.object_], photo_size: Sequence[int], grid: Sequence[int]) -> NDArray[np.uint8]:
    """Return a grid of (rows, columns) over the photo, with 1 inside the exteriors of `shapes`."""
    covered = np.zeros(grid, np.uint8)
    points, ring = shapely.get_coordinates(shapely.get_exterior_ring(shapely.get_parts(shapes)), return_index=True)
    cells = np.rint((points * np.divide(grid[::-1], photo_size) - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
    for corners in np.split(cells, np.flatnonzero(np.diff(ring)) + 1) if len(cells) else []:
        cv2.fillPoly(covered, [corners], 1, shift=_FRACTION_BITS)
    return covered


def find_uncovered_regions(
    foreground: Mask, is_outlined: Mask, cell_size: float, min_length: float
) -> Iterator[MultiPolygon]:
    """Yield the foreground without an outline, in photo pixels: regions of at least `min_length`, the largest first."""
    uncovered = (foreground & ~is_outlined).view(np.uint8)
    if np.count_nonzero(uncovered) > MAX_UNCOVERED_FRACTION * uncovered.size:
        return
    bare = cv2.subtract(uncovered, cv2.dilate(is_outlined.view(np.uint8), None, iterations=RIM_WIDTH))
    # An opening by a 2×2 square drops hairs and what is left of rims.
    square = np.ones((2, 2), np.uint8)
    solid = cv2.dilate(cv2.erode(bare, square, anchor=(0, 0)), square, anchor=(1, 1))
    bare = solid | _find_specks(bare, uncovered, 2 * min_length / cell_size)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(bare, connectivity=8)
    diagonals = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    # Length counts beside area, or a thin seed would come after round dust.
    sizes = np.where(diagonals * cell_size > min_length, diagonals * stats[:, cv2.CC_STAT_AREA] ** 0.5, 0)
    sizes[0] = 0
    for label in np.argsort(-sizes)[: min(MAX_REGION_COUNT, np.count_nonzero(sizes))]:
        left, top, width, height, _ = stats[label]
        field = np.where(labels[top : top + height, left : left + width] == label, 1.0, -1.0)
        origin = (left - 1) * cell_size, (top - 1) * cell_size
        region = trace_smooth(np.pad(field, 1, constant_values=-1), origin, cell_size, cell_size / 2)
        if 2 * shapely.minimum_bounding_radius(region) >= min_length:
            yield as_multipolygon(shapely.Polygon(get_largest_part(region).exterior))


def _find_specks(bare: NDArray[np.uint8], uncovered: NDArray[np.uint8], max_length: float) -> NDArray[np.uint8]:
    """Return the short regions, whole. A small seed is too thin for the opening, and may lie half in a grain's rim."""
    specks = np.zeros_like(bare)
    for contour in cv2.findContours(bare, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if len(contour) >= _MIN_SPECK_PERIMETER and max(cv2.boundingRect(contour)[2:]) <= max_length:
            cv2.drawContours(specks, [contour], 0, 1, cv2.FILLED)
    return cv2.dilate(specks, None, iterations=RIM_WIDTH) & uncovered
