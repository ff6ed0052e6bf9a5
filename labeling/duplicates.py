"""Duplicate detection between two sets of shapes, which may mix outlines and boxes."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import MultiPolygon

from labeling.formats.labels import is_box
from labeling.geometry import find_overlaps

DUPLICATE_IOU_THRESHOLD = 0.5


def match_shapes(first: Sequence[MultiPolygon], second: Sequence[MultiPolygon]) -> dict[int, int]:
    """Return a one-to-one map from indexes of `first` to indexes of `second`, matched greedily by IoU.

    A box is compared with the other shape's bounding box, because a diagonal seed fills little of its own.
    """
    if not (first and second):
        return {}
    left, right = np.array(first, dtype=object), np.array(second, dtype=object)
    in_first, in_second = shapely.STRtree(right).query(left)
    by_box = np.array([is_box(shape) for shape in first])[in_first]
    by_box |= np.array([is_box(shape) for shape in second])[in_second]
    first_shapes, second_shapes = (
        np.where(by_box, shapely.envelope(side), side) for side in (left[in_first], right[in_second])
    )
    intersection = shapely.area(shapely.intersection(first_shapes, second_shapes))
    iou = intersection / (shapely.area(first_shapes) + shapely.area(second_shapes) - intersection)
    pairs: dict[int, int] = {}
    matched = set()
    for pair_index in np.argsort(-iou, kind="stable")[: np.count_nonzero(iou > DUPLICATE_IOU_THRESHOLD)]:
        one, other = int(in_first[pair_index]), int(in_second[pair_index])
        if one not in pairs and other not in matched:
            pairs[one] = other
            matched.add(other)
    return pairs


def find_superseded(old: Sequence[MultiPolygon], new: Sequence[MultiPolygon]) -> set[int]:
    """Return the indexes of the `old` shapes that match a `new` one, are a fragment of one, or enclose one."""
    pairs = match_shapes(new, old)
    indexes = set(pairs.values())
    unmatched = [index for index in range(len(old)) if index not in indexes]
    # A box's corners overlap neighbouring objects, so a matched box supersedes only its match.
    superseding = [shape for index, shape in enumerate(new) if not (index in pairs and is_box(shape))]
    if unmatched and superseding:
        others = [old[index] for index in unmatched]
        other, shape, intersection = find_overlaps(others, superseding)
        is_piece = np.bincount(other, intersection, len(others)) > shapely.area(others) / 2
        clusters = other[intersection > shapely.area(superseding)[shape] / 2]
        indexes |= {unmatched[index] for index in (*np.flatnonzero(is_piece), *clusters)}
    return indexes
