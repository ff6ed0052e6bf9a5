"""Scans small detections again at a finer scale.

At a grain's scale a 1 mm seed is 5 network pixels wide: the network notices it, but can neither outline it nor tell it
from dust or a shadow. A size is the square root of an area.
"""

from collections.abc import Sequence
from itertools import compress, islice

import numpy as np
import shapely

from labeling.geometry import find_overlaps
from labeling.recipes.belt.decoding import Detection
from labeling.recipes.belt.scanning import Scanner, Window
from labeling.tiling import Tile

MAX_SMALL_SIZE = 16  # network pixels; a smaller detection is scanned again
REFINED_SIZE = 22  # network pixels: the size that it has in that scan
ZOOM_RANGE = 1.7, 4  # of that scan, relative to the first
MIN_PIXEL_SIZE = 0.7  # photo pixels per network pixel; enlarged further, noise passes for objects
MIN_LENGTH = 9  # photo pixels; the first scan underestimates by up to half, so anything shorter is dust
MIN_MARGIN, MARGIN_FRACTION = 18, 0.3  # around a detection: network pixels, and of its length
WINDOW_STEP = 32  # network pixels; windows of one size run as a batch
MAX_WINDOW_COUNT = 3000  # bounds the time on soil or gravel, at about three scans of a typical belt
MIN_REFINED_SCORE = 0.5
MIN_SHARED_FRACTION = 0.3  # of the first detection's area lies in the one that replaces it
MAX_COVERED_FRACTION = 0.3  # of a refined detection lies on others; with more it is a duplicate, or a grain's germ


def refine_small_detections(scanner: Scanner, detections: Sequence[Detection]) -> list[Detection]:
    """Return `detections`, with each small one replaced by what a finer scan finds there, if that is a whole object."""
    detections = sorted(detections, key=lambda each: -each.confidence)
    candidates = ((index, _create_window(scanner, each)) for index, each in enumerate(detections))
    windows = dict(islice(((index, window) for index, window in candidates if window), MAX_WINDOW_COUNT))
    refined = []
    for (index, window), found in zip(windows.items(), scanner.scan_windows(list(windows.values())), strict=True):
        refined += [
            each
            for each in found
            if each.confidence > MIN_REFINED_SCORE
            and window.tile.measure_clearance(each.geometry.bounds) > window.pixel_size
            and each.geometry.intersects(detections[index].geometry)
        ]
    others = [each for index, each in enumerate(detections) if index not in windows]
    refined = _drop_duplicates(select_uncovered(refined, others, MAX_COVERED_FRACTION))
    return [
        *others,
        *refined,
        *select_uncovered([detections[index] for index in windows], refined, MIN_SHARED_FRACTION),
    ]


def select_uncovered(
    candidates: Sequence[Detection], others: Sequence[Detection], max_fraction: float
) -> list[Detection]:
    """Return the `candidates` of whose area `others` cover less than `max_fraction`."""
    shapes = [each.geometry for each in candidates]
    rows, _, shared = find_overlaps(shapes, [each.geometry for each in others])
    is_uncovered = np.bincount(rows, shared, len(shapes)) < max_fraction * shapely.area(shapes)
    return list(compress(candidates, is_uncovered))


def _create_window(scanner: Scanner, detection: Detection) -> Window | None:
    """Return the window for the second scan of `detection`, or None if it needs none."""
    if detection.size >= MAX_SMALL_SIZE * detection.pixel_size:
        return None
    pixel_size = float(np.clip(detection.size / REFINED_SIZE, *np.divide(detection.pixel_size, ZOOM_RANGE[::-1])))
    pixel_size = max(MIN_PIXEL_SIZE, pixel_size)
    corners = np.reshape(detection.geometry.bounds, (2, 2))
    extent = corners[1] - corners[0]
    if extent.max() < MIN_LENGTH or MIN_PIXEL_SIZE * ZOOM_RANGE[0] > detection.pixel_size:
        return None
    margin = max(MIN_MARGIN, MARGIN_FRACTION * extent.max() / pixel_size)
    size = np.ceil((extent / pixel_size + 2 * margin) / WINDOW_STEP) * WINDOW_STEP * pixel_size
    size = np.minimum(size.round(), scanner.photo_size)
    left, top = (corners.mean(axis=0) - size / 2).clip(0, scanner.photo_size - size).astype(int).tolist()
    return Window(Tile((left, top, left + int(size[0]), top + int(size[1])), scanner.photo_size), pixel_size)


def _drop_duplicates(detections: Sequence[Detection]) -> list[Detection]:
    """Return each object once, although the windows of neighbours overlap. The most confident view is kept."""
    detections = sorted(detections, key=lambda each: -each.confidence)
    shapes = [each.geometry for each in detections]
    rows, columns, shared = find_overlaps(shapes, shapes)
    areas = shapely.area(shapes)
    is_duplicate = (columns < rows) & (shared > MAX_COVERED_FRACTION * np.minimum(areas[rows], areas[columns]))
    duplicates = set(rows[is_duplicate].tolist())
    return [each for index, each in enumerate(detections) if index not in duplicates]
