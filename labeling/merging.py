"""Merges the instances of overlapping tiles into one list without duplicates or truncated objects.

The wheat paper decides by a box's position alone, which drops or duplicates objects near the edge of the overlap. Here
an outline is dropped only if another tile has an outline of the same object.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import Geometry

from labeling.geometry import as_multipolygon, find_overlaps
from labeling.instances import Instance
from labeling.tiling import Tile

SAME_OBJECT_IOU = 0.3  # within the tiles' intersection; pairs are merged in descending order of IoU
MIN_COVERED_FRACTION = 0.7
DETAIL_AREA_RANGE = (
    0.02,
    0.4,
)  # of its object's area; a larger part is one object of a cluster, a smaller one lies on background


@dataclass(frozen=True, eq=False)
class _Observation[T: Instance]:
    """One instance as detected in one tile."""

    tile: Tile
    instance: T
    clearance: float


def merge_tiles[T: Instance](
    found: Iterable[tuple[Tile, Sequence[T]]],
    margin: float,
    complete: Callable[[list[T]], list[T]] | None = None,
) -> list[T]:
    """Return the instances of `found`, which gives each tile's in photo coordinates, without duplicates.

    An outline within `margin` pixels of a seam counts as truncated, so `margin` should exceed the outlines' jitter.
    `complete` receives the instances that still end at a seam, because the adjacent tile missed them, and returns as
    many.
    """
    observations = [
        _Observation(tile, instance, tile.measure_clearance(instance.geometry.bounds))
        for tile, instances in found
        for instance in instances
        if not instance.geometry.is_empty
    ]
    whole = [
        _select_best_outline(group)
        for group in _group_observations(
            [observation for observation in observations if observation.clearance > margin], 0
        )
    ]

    # An object that is truncated in every tile is wider than the overlap, or was missed by the tile that contains it.
    cut = [observation for observation in observations if observation.clearance <= margin]
    explained = _find_covered([observation.instance for observation in cut], whole, margin)
    groups = _group_observations(
        [observation for index, observation in enumerate(cut) if index not in explained], margin
    )
    stitched = [_stitch_pieces(group, margin) for group in groups]
    slivers = _find_covered(stitched, stitched, margin, only_by_larger=True)

    finished = whole
    unfinished: list[T] = []
    for index, (group, instance) in enumerate(zip(groups, stitched, strict=True)):
        if index not in slivers:
            (unfinished if _ends_at_seam(instance, group, margin) else finished).append(instance)
    return finished + (complete(unfinished) if complete and unfinished else unfinished)


def suppress_overlapping(instances: Sequence[Instance]) -> list[Instance]:
    """Return `instances` without the lower-scoring one of each pair that shares over half of the smaller area.

    A model often scores a detail, such as a grain's germ, above the whole object, so the object replaces its detail.
    """
    geometries = [instance.geometry for instance in instances]
    areas, scores = shapely.area(geometries), np.array([instance.score or 0 for instance in instances])
    conflicts = defaultdict(set)
    for first, second, intersection in zip(*find_overlaps(geometries, geometries), strict=True):
        if intersection > min(areas[first], areas[second]) / 2:
            conflicts[int(first)].add(int(second))
    best_first = [index for index in np.lexsort((-areas, -scores)).tolist() if areas[index] > 0]
    kept: set[int] = set()
    for index in best_first:
        if kept.isdisjoint(conflicts[index]):
            kept.add(index)
    wholes: set[int] = set()
    for index in best_first:
        if len(inside := kept & conflicts[index]) == 1 and not inside & wholes:
            (detail,) = inside
            is_detail = DETAIL_AREA_RANGE[0] < areas[detail] / areas[index] < DETAIL_AREA_RANGE[1]
            if is_detail and scores[index] >= scores[detail] / 3:
                kept ^= {detail, index}
                wholes.add(index)
    return [instances[index] for index in sorted(kept)]


def _group_observations[T: Instance](
    observations: list[_Observation[T]], max_distance: float
) -> list[list[_Observation[T]]]:
    """Group `observations` by object, in descending order of IoU. A group has at most one from each tile."""
    shapes = np.array([observation.instance.geometry for observation in observations], dtype=object)
    near = shapely.STRtree(shapes).query(shapes, predicate="dwithin", distance=2 * max_distance)
    if max_distance:
        # Pieces on either side of a seam may share no area, so they are compared after growing across it.
        shapes = shapely.buffer(shapes, 3 * max_distance, quad_segs=2)
    pairs = [
        (
            _compute_shared_region_iou(
                shapes[first], shapes[second], observations[first].tile, observations[second].tile, max_distance
            ),
            first,
            second,
        )
        for first, second in near.T.tolist()
        if first < second and observations[first].tile != observations[second].tile
    ]
    group_of = [[index] for index in range(len(observations))]
    for iou, first, second in sorted(pairs, reverse=True):
        if iou < SAME_OBJECT_IOU:
            break
        joined = group_of[first] + group_of[second]
        if len({observations[index].tile for index in joined}) == len(joined):
            for index in joined:
                group_of[index] = joined
    return [[observations[member] for member in group] for index, group in enumerate(group_of) if index == min(group)]


def _compute_shared_region_iou(
    first: Geometry, second: Geometry, first_tile: Tile, second_tile: Tile, max_distance: float
) -> float:
    """Return the IoU of `first` and `second` within the intersection of their tiles, padded by `max_distance`."""
    left, top = np.maximum(first_tile.box[:2], second_tile.box[:2]) - max_distance
    right, bottom = np.minimum(first_tile.box[2:], second_tile.box[2:]) + max_distance
    if left >= right or top >= bottom:
        return 0
    first, second = shapely.intersection([first, second], shapely.box(left, top, right, bottom))
    intersection = first.intersection(second).area
    return intersection and intersection / (first.area + second.area - intersection)


def _find_covered(
    pieces: Sequence[Instance], objects: Sequence[Instance], margin: float, only_by_larger: bool = False
) -> set[int]:
    """Return the indexes of the `pieces` that `objects` cover, with a tolerance of `margin` pixels."""
    shapes = np.array([instance.geometry for instance in objects], dtype=object)
    tree, covered = shapely.STRtree(shapes), set()
    for index, piece in enumerate(pieces):
        near = shapes[tree.query(piece.geometry, predicate="dwithin", distance=margin)]
        if only_by_larger:
            near = near[shapely.area(near) > piece.geometry.area]
        cover = shapely.union_all(shapely.buffer(near, margin, quad_segs=2))
        if piece.geometry.intersection(cover).area > MIN_COVERED_FRACTION * piece.geometry.area:
            covered.add(index)
    return covered


def _select_best_outline[T: Instance](group: list[_Observation[T]]) -> T:
    """Return the highest-scoring instance of `group`, with the outline that lies furthest from a seam."""
    outline = max(group, key=lambda observation: observation.clearance).instance.geometry
    return replace(_get_most_confident(group), geometry=outline)


def _stitch_pieces[T: Instance](group: list[_Observation[T]], margin: float) -> T:
    pieces = [observation.instance.geometry for observation in group]
    outline = as_multipolygon(shapely.union_all(pieces))
    if len(outline.geoms) > max(len(piece.geoms) for piece in pieces):
        # The pieces stop short of the seam: close the gap.
        closed = outline.buffer(2 * margin, join_style="mitre").buffer(-2 * margin, join_style="mitre")
        outline = as_multipolygon(closed.union(outline))
    return replace(_get_most_confident(group), geometry=outline)


def _get_most_confident[T: Instance](group: list[_Observation[T]]) -> T:
    return max((observation.instance for observation in group), key=lambda instance: instance.score or 0)


def _ends_at_seam(instance: Instance, group: list[_Observation], margin: float) -> bool:
    seen = shapely.union_all([shapely.box(*observation.tile.box) for observation in group])
    unseen = shapely.box(0, 0, *group[0].tile.photo_size).difference(seen)
    return bool(shapely.dwithin(instance.geometry, unseen, margin))
