"""Finds what makes a whole photo's outlines unreliable: no plain background, glare, blur or a heap. It needs no model.

The parameters were set on composed belts and on the reference photos.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from labeling.coverage import MAX_UNCOVERED_FRACTION, compute_typical_area, rasterize_shapes
from labeling.foreground import Foreground
from labeling.geometry import PixelBox
from labeling.photo import Pixels

CLIPPED_LEVEL = 250  # 8-bit, in all three channels
MAX_WHITE_BACKGROUND_LEVEL = 235  # on a brighter background, clipped pixels are normal
MIN_GLARE_AREA = 3  # typical object areas, in one piece
MAX_EDGE_WIDTH = 0.11  # of the square root of the typical area; a wider edge is blurred
MIN_BLURRED_EDGE_WIDTH = 6  # photo pixels; a sharp photo of small seeds has edges of 2 to 4
EDGE_SAMPLE_COUNT = 60  # objects
MIN_HEAP_CONTACT = 0.6  # of an object's outline borders other objects
MIN_HEAP_OBJECT_COUNT = 15

_MESSAGES = {
    "background": "The photo has no plain background, or much of it has no outline, so objects may be missed. Look at "
    "all of it, or use the text recipe with a prompt that names the objects, or the plants recipe for plants in soil.",
    "glare": "Glare hides part of the photo, so objects there may be missed. Retake it with diffuse light.",
    "blur": "The photo is blurred, so small seeds may be missed and outlines are rough. Refocus, and retake it.",
    "heap": "Objects lie in a heap, so some may be hidden or outlined together. Spread them out, and retake the photo.",
}


@dataclass(frozen=True)
class PhotoDefect:
    kind: str  # a key of _MESSAGES
    box: PixelBox

    @property
    def message(self) -> str:
        return _MESSAGES[self.kind]


def find_photo_defects(pixels: Pixels, shapes: NDArray[np.object_], foreground: Foreground) -> Iterator[PhotoDefect]:
    """Yield at most one defect of each kind for the photo `pixels` with the outlines `shapes`."""
    whole_photo = 0, 0, pixels.shape[1], pixels.shape[0]
    if not foreground.is_plain or _is_mostly_uncovered(shapes, foreground, whole_photo[2:]):
        yield PhotoDefect("background", whole_photo)
    if not len(shapes):
        return
    typical_area = compute_typical_area(shapely.area(shapes))
    if box := _find_glare(foreground, typical_area):
        yield PhotoDefect("glare", box)
    if _measure_edge_width(pixels, shapes, typical_area) > max(
        MIN_BLURRED_EDGE_WIDTH, MAX_EDGE_WIDTH * typical_area**0.5
    ):
        yield PhotoDefect("blur", whole_photo)
    if box := _find_heap(shapes, typical_area):
        yield PhotoDefect("heap", box)


def _is_mostly_uncovered(shapes: NDArray[np.object_], foreground: Foreground, photo_size: tuple[int, int]) -> bool:
    """Return whether so much foreground has no outline that the check for missed objects gives up."""
    is_outlined = rasterize_shapes(shapes, photo_size, foreground.mask.shape)
    return bool(np.mean(foreground.mask > is_outlined) > MAX_UNCOVERED_FRACTION)


def _find_glare(foreground: Foreground, typical_area: float) -> PixelBox | None:
    """Return the box of the largest clipped region, if it could hide several objects and is no margin of the photo."""
    if foreground.background.mean_color.min() > MAX_WHITE_BACKGROUND_LEVEL:
        return None
    is_clipped = cv2.inRange(foreground.pixels, (CLIPPED_LEVEL,) * 3, (255,) * 3)
    contours = cv2.findContours(is_clipped, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    corners = {(x, y) for x in (0, is_clipped.shape[1] - 1) for y in (0, is_clipped.shape[0] - 1)}
    inner = [contour for contour in contours if corners.isdisjoint(map(tuple, contour[:, 0].tolist()))]
    largest = max(inner, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) * foreground.cell_size**2 < MIN_GLARE_AREA * typical_area:
        return None
    left, top, width, height = (value * foreground.cell_size for value in cv2.boundingRect(largest))
    return left, top, left + width, top + height


def _measure_edge_width(pixels: Pixels, shapes: NDArray[np.object_], typical_area: float) -> float:
    """Return the median width of the objects' edges in pixels: their contrast over their steepest slope."""
    areas = shapely.area(shapes)
    typical = shapes[np.argsort(np.abs(np.log(areas / typical_area + 1e-9)))[:EDGE_SAMPLE_COUNT]]
    outlines = shapely.get_exterior_ring(shapely.get_geometry(typical, 0))[:, None]
    positions = np.linspace(0, 1, 16, endpoint=False)
    points, ahead = (
        shapely.get_coordinates(shapely.line_interpolate_point(outlines, positions + offset, normalized=True))
        for offset in (0, 0.01)
    )
    normals = (ahead - points)[:, ::-1] * (1, -1)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
    half_length = max(MIN_BLURRED_EDGE_WIDTH, round(1.5 * MAX_EDGE_WIDTH * typical_area**0.5))
    samples = points[:, None] + normals[:, None] * np.arange(-half_length, half_length + 1)[:, None]
    columns, rows = np.moveaxis(samples.astype(int).clip(0, np.subtract(pixels.shape[1::-1], 1)), -1, 0)
    profiles = pixels[rows, columns].astype(np.float32)
    slopes = np.linalg.norm(profiles[:, 2:] - profiles[:, :-2], axis=2).max(axis=1) / 2
    return float(np.median(np.linalg.norm(np.ptp(profiles, axis=1), axis=1) / (slopes + 1e-3)))


def _find_heap(shapes: NDArray[np.object_], typical_area: float) -> PixelBox | None:
    """Return the box of the objects that are mostly surrounded by others, if there are many."""
    gap, tree = 0.04 * typical_area**0.5 + 1, shapely.STRtree(shapes)
    crowded = shapes[np.bincount(tree.query(shapes, "dwithin", gap)[0], minlength=len(shapes)) > 3]
    if len(crowded) < MIN_HEAP_OBJECT_COUNT:
        return None
    outlines = shapely.get_exterior_ring(shapely.get_geometry(crowded, 0))[:, None]
    points = shapely.line_interpolate_point(outlines, np.linspace(0, 1, 20, endpoint=False), normalized=True)
    shape_counts = np.bincount(tree.query(points.ravel(), "dwithin", gap)[0], minlength=points.size)
    buried = crowded[(shape_counts.reshape(points.shape) > 1).mean(axis=1) > MIN_HEAP_CONTACT]
    if len(buried) < MIN_HEAP_OBJECT_COUNT:
        return None
    left, top, right, bottom = shapely.total_bounds(buried).astype(int).tolist()
    return left, top, right, bottom
