"""Merges the finds that a redrawn or reimported seed produces. A migration also calls this, with historical models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from labeling.duplicates import DUPLICATE_IOU_THRESHOLD
from labeling.packing import unpack_many

MIN_REPLACED_FRACTION = 0.5  # of the smaller outline, where one is deleted: a box or a piece may replace a whole seed


def merge_duplicate_finds(finds: Sequence[Any]) -> bool:
    """Merge the `finds` of one photo that outline the same seed. Return whether any was deleted."""
    ranked = sorted(finds, key=lambda find: (find.object.deleted, not find.named, -find.object_id))
    shapes = np.array(unpack_many([find.object.geometry for find in ranked]), dtype=object)
    areas, tree = shapely.area(shapes), shapely.STRtree(shapes)
    groups: dict[int, list[Any]] = {}
    is_representative = np.zeros(len(ranked), bool)
    # Each find is compared only with one representative per group, so N duplicates take linear time.
    for index, find in enumerate(ranked):
        nearby = tree.query(shapes[index])
        representatives = np.sort(nearby[is_representative[nearby]])
        overlap_areas = shapely.area(shapely.intersection(shapes[representatives], shapes[index]))
        if find.object.deleted:
            is_same_seed = overlap_areas > MIN_REPLACED_FRACTION * np.minimum(areas[representatives], areas[index])
        else:
            is_same_seed = overlap_areas > DUPLICATE_IOU_THRESHOLD * (
                areas[representatives] + areas[index] - overlap_areas
            )
        if is_same_seed.any():
            groups[int(representatives[is_same_seed][overlap_areas[is_same_seed].argmax()])].append(find)
        else:
            groups[index], is_representative[index] = [find], True
    for group in groups.values():
        if len(group) > 1:
            _merge_finds(group)
    return len(groups) < len(ranked)


def _merge_finds(group: list[Any]) -> None:
    """Keep the find with the latest decision, or else the oldest, and point it to the object of `group[0]`."""
    current, decided = group[0], [find for find in group if find.decided_at]
    # A confirmation takes precedence over a rejection, which may only have marked a duplicate.
    kept = max(decided, key=lambda find: (find.status == "confirmed", find.decided_at), default=None)
    kept = kept or min(group, key=lambda find: find.id)
    if (
        current.named
        and kept is not current
        and (kept.status == "rejected" or kept.label_class_id != current.label_class_id)
    ):
        kept.status = "suspected"
    # With version 0, undoing the newer naming does not withdraw a find that an older one had listed.
    object_version = 0 if any(find.named for find in group[1:]) else current.object_version
    label_class_id = current.label_class_id if current.named else kept.label_class_id
    kept.object_id, kept.object_version, kept.label_class_id = current.object_id, object_version, label_class_id
    kept.named = any(find.named for find in group)
    type(kept).objects.using(kept._state.db).filter(id__in=[find.id for find in group if find is not kept]).delete()
    kept.save()
