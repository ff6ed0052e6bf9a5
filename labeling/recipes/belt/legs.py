"""Outlines insects and arachnids from the colour foreground. Both models lose thin legs, and split jointed bodies.

Lengths are in body radii unless stated. The parameters were set on drawn insects and one photo of arachnids.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon
from skimage.segmentation import watershed

from labeling import contours
from labeling.components import compute_depth_map, find_connected_components
from labeling.contours import Ring
from labeling.coverage import rasterize_shapes
from labeling.geometry import as_multipolygon
from labeling.masks import Mask, trace_smooth
from labeling.recipes.belt.decoding import Detection
from labeling.recipes.belt.scene import Scene

MIN_LEG_COUNT = 4  # for each body
MAX_LINE_WIDTH, MIN_LINE_CONTRAST = 7, 25  # cells; 8-bit levels above the background's own spread
MIN_LEG_LENGTH = 0.8
MIN_BODY_RADIUS = 0.42  # what is thicker than this is body: head, thorax or abdomen
MIN_ANIMAL_RADIUS = 0.55  # of a second animal in the same component
MAX_SEGMENT_GAP = 0.7  # between two parts of one body
MIN_DEFECT_DEPTH = 0.3  # of the square root of the area: legs leave at least two such convexity defects
MIN_SEED_SCORE, MIN_SEED_COUNT = 0.6, 10  # of the detections that are taken for seeds lying against an animal
MAX_SEED_COLOR_DISTANCE = 70  # 8-bit levels from their median colour
MAX_SEED_CONTACT = 0.2  # of an animal's outline; the gaps of a heap have far more
RIM_WIDTH = 0.3  # cells by which the foreground reaches beyond an edge
MAX_SEGMENT_COUNT = 3  # detections within a body; with more it is a cluster of seeds on a scratched surface
MAX_ANIMAL_COUNT = 4  # with tangled legs; a component with more bodies is a cluster of seeds


def find_animals(scene: Scene, detections: Sequence[Detection]) -> Iterator[tuple[Ring, MultiPolygon]]:
    """Yield the body and the whole outline of each animal with legs, in photo pixels."""
    foreground, cell_size = scene.foreground, scene.cell_size
    if not foreground.is_plain:
        return
    is_seed = cv2.dilate(_rasterize_seeds(scene, detections), None)
    centers = (shapely.get_coordinates([each.body_geometry.centroid for each in detections]) / cell_size).astype(int)
    is_near_seed = cv2.dilate(is_seed, None)
    mask = (foreground.mask | foreground.is_shadow | _find_dark_lines(scene)) > is_seed
    for outline, holes in find_connected_components(mask, scene.typical_length / 2 / cell_size):
        contact = is_near_seed[outline[:, 0, 1], outline[:, 0, 0]].mean()
        if contact > MAX_SEED_CONTACT or contours.compute_relative_defects(outline[:, 0])[1] < MIN_DEFECT_DEPTH:
            continue
        depth, origin = compute_depth_map(outline, holes)
        radius = float(depth.max())
        body_distance = _compute_distance(depth >= MIN_BODY_RADIUS * radius) - MIN_BODY_RADIUS * radius
        bodies = cv2.connectedComponents((body_distance < MAX_SEGMENT_GAP * radius / 2).view(np.uint8))[1]
        body_labels = np.unique(bodies[depth > MIN_ANIMAL_RADIUS * radius])  # the others are knees and crossings
        if len(body_labels) > MAX_ANIMAL_COUNT or _count_legs(depth, body_distance) < MIN_LEG_COUNT * len(body_labels):
            continue
        columns, rows = (centers - origin).T
        is_inside = (columns >= 0) & (columns < depth.shape[1]) & (rows >= 0) & (rows < depth.shape[0])
        if np.count_nonzero(body_distance[rows[is_inside], columns[is_inside]] < 0) > MAX_SEGMENT_COUNT * len(
            body_labels
        ):
            continue
        markers = bodies * (np.isin(bodies, body_labels) & (depth > 0))
        labels = watershed(np.zeros_like(depth), markers, connectivity=2, mask=depth > 0)
        origin_xy = origin[0] * cell_size, origin[1] * cell_size
        for label in body_labels:
            whole = labels == label
            body = _trace_mask(whole & (body_distance < 1), origin_xy, cell_size)
            # The segments of a body may be joined by necks thinner than MIN_BODY_RADIUS.
            gap = MAX_SEGMENT_GAP * radius * cell_size / 2
            if parts := as_multipolygon(body.buffer(gap).buffer(-gap)).geoms:
                ring = shapely.get_coordinates(max(parts, key=shapely.area).exterior)[:-1]
                yield ring, as_multipolygon(_trace_mask(whole, origin_xy, cell_size).buffer(-RIM_WIDTH * cell_size))


def _find_dark_lines(scene: Scene) -> Mask:
    """Return thin, dark lines. A leg may have a shadow's colour, which the foreground leaves out."""
    gray = cv2.cvtColor(scene.foreground.pixels, cv2.COLOR_RGB2GRAY)
    contrast = cv2.morphologyEx(gray, cv2.MORPH_BLACKHAT, np.ones((MAX_LINE_WIDTH,) * 2, np.uint8))
    return contrast > MIN_LINE_CONTRAST + scene.foreground.background.light_spread


def _rasterize_seeds(scene: Scene, detections: Sequence[Detection]) -> NDArray[np.uint8]:
    """Return 1 on the detections that have the photo's most common colour, if there are enough of them."""
    foreground = scene.foreground
    shapes = np.array([each.geometry for each in detections if each.confidence > MIN_SEED_SCORE], object)
    if len(shapes) < MIN_SEED_COUNT:
        return np.zeros(foreground.mask.shape, np.uint8)
    cells = (shapely.get_coordinates(shapely.centroid(shapes)) / scene.cell_size).astype(int)
    columns, rows = cells.clip(0, np.subtract(foreground.mask.shape[::-1], 1)).T
    colors = foreground.pixels[rows, columns].astype(np.float32)
    is_common = np.linalg.norm(colors - np.median(colors, axis=0), axis=1) < MAX_SEED_COLOR_DISTANCE
    is_common &= shapely.length(shapes) ** 2 < 30 * shapely.area(shapes)  # compact; a disc has 4π
    is_common &= is_common.sum() >= MIN_SEED_COUNT
    return rasterize_shapes(shapes[is_common], scene.pixels.shape[1::-1], foreground.mask.shape)


def _count_legs(depth: NDArray[np.float32], body_distance: NDArray[np.float32]) -> int:
    """Return how many strands cross a band around the bodies."""
    is_in_band = np.abs(body_distance - MIN_LEG_LENGTH * depth.max()) < 1
    return cv2.connectedComponents(((depth > 0) & is_in_band).view(np.uint8))[0] - 1


def _compute_distance(mask: Mask) -> NDArray[np.float32]:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5)


def _trace_mask(mask: Mask, origin_xy: tuple[float, float], cell_size: int) -> MultiPolygon:
    return trace_smooth(np.where(mask, 1.0, -1.0), origin_xy, cell_size)
