"""Computes the changes that store a model's detections on a photo without overriding any manual work."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import uuid4

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from backend.annotations.models import UNTOUCHED, NamedBy, Origin
from backend.annotations.selectors.objects import get_active_objects, get_object_fields
from backend.annotations.services.changes import Change, Fields
from backend.annotations.services.flags import get_flags
from backend.photos.models import Photo
from labeling.geometry import find_overlaps
from labeling.packing import unpack_many
from labeling.tiling import Bounds

MATCH_IOU_THRESHOLD = 0.5
MAX_MANUAL_OVERLAP_FRACTION = 0.3  # of a detection's area; tolerates the edge of a neighbour


@dataclass(frozen=True)
class Detection:
    geometry: MultiPolygon
    packed: str
    label: str | None
    score: float | None


def plan_changes(photo: Photo, detections: Sequence[Detection], ignore: Sequence[Bounds] = ()) -> list[Change]:
    """Return the changes that store `detections`, from a run that excluded the regions `ignore`.

    They are valid until the photo's revision, its rare flags or the project's classes change.
    """
    existing = get_object_fields(get_active_objects(photo).filter(UNTOUCHED))
    existing_shapes, shapes = (
        unpack_many([each["geometry"] for each in existing]),
        [each.geometry for each in detections],
    )
    predecessors = _match_shapes(shapes, existing_shapes)
    # Replacing a model's own object adds no object, so it may overlap a manual one, such as a seed on a straw.
    blocked = find_blocked_shapes(photo, shapes) - predecessors.keys()

    active_classes = photo.project.classes.filter(deleted_at=None)
    classes = {name.casefold(): class_id for class_id, name in active_classes.values_list("id", "name")}
    changes = []
    for index, each in enumerate(detections):
        class_id = classes.get((each.label or "").casefold())
        named_by = NamedBy.MODEL if class_id else NamedBy.NOBODY
        fields: Fields = {"geometry": each.packed, "score": each.score, "class": class_id, "named_by": named_by}
        if index in predecessors:
            before = existing[predecessors[index]]
            if (before["geometry"], before["class"]) != (each.packed, class_id):
                changes.append(Change("update", before["id"], before["version"], fields))
        elif index not in blocked:
            changes.append(Change("create", uuid4(), fields=fields))

    # An existing object under a blocked detection is kept; otherwise its seed would have no outline.
    _, under_blocked, overlap_areas = find_overlaps([shapes[index] for index in blocked], existing_shapes)
    retained = {
        *predecessors.values(),
        *_get_true_indices(_compute_covered_fractions(existing_shapes, under_blocked, overlap_areas) > 0.5),
    }
    retained |= _find_uncovered_rare_objects(
        photo, existing, existing_shapes, [*shapes, *(shapely.box(*region) for region in ignore)]
    )
    return changes + [
        Change("delete", each["id"], each["version"]) for i, each in enumerate(existing) if i not in retained
    ]


def _find_uncovered_rare_objects(
    photo: Photo, existing: list[Fields], existing_shapes: list[MultiPolygon], shapes: list[MultiPolygon]
) -> set[int]:
    """Return the indices in `existing` of the rare, flagged objects that `shapes` do not cover."""
    flags = get_flags(photo)
    rows, _, overlap_areas = find_overlaps(existing_shapes, shapes)
    is_uncovered = _compute_covered_fractions(existing_shapes, rows, overlap_areas) < 0.5
    return {
        index
        for index in _get_true_indices(is_uncovered)
        if (flag := flags.get(existing[index]["id"])) and flag.is_rare
    }


def find_blocked_shapes(photo: Photo, shapes: list[MultiPolygon]) -> set[int]:
    """Return the indices of the `shapes` that duplicate a manual object, or recreate one that a user rejected."""
    return _find_manual_overlaps(photo, shapes) | _find_rejected_shapes(photo, shapes)


def _find_manual_overlaps(photo: Photo, shapes: list[MultiPolygon]) -> set[int]:
    manual_shapes = unpack_many(list(get_active_objects(photo).exclude(UNTOUCHED).values_list("geometry", flat=True)))
    indices, manual_indices, overlap_areas = find_overlaps(shapes, manual_shapes)
    enclosing = indices[overlap_areas > shapely.area(manual_shapes)[manual_indices] / 2]
    return {
        *enclosing.tolist(),
        *_get_true_indices(_compute_covered_fractions(shapes, indices, overlap_areas) > MAX_MANUAL_OVERLAP_FRACTION),
    }


def _find_rejected_shapes(photo: Photo, shapes: list[MultiPolygon]) -> set[int]:
    """Return the indices of the `shapes` that match an outline that a user deleted, moved or redrew."""
    rejected = list(photo.photo_objects.filter(deleted_by_person=True).values_list("geometry", flat=True))
    redrawn = {str(uuid) for uuid in photo.photo_objects.filter(outline_touched=True).values_list("uuid", flat=True)}
    for changes in photo.edits.filter(origin=Origin.PERSON).values_list("changes", flat=True) if redrawn else []:
        for change in changes:
            if change["id"] in redrawn and (earlier := (change["before"] or {}).get("geometry")):
                rejected.append(earlier)
    return {new for _, new, _ in _find_matching_pairs(shapes, unpack_many(rejected))}


def _match_shapes(shapes: list[MultiPolygon], others: list[MultiPolygon]) -> dict[int, int]:
    """Return a one-to-one map from indices in `shapes` to indices in `others`, matched greedily by IoU."""
    matches: dict[int, int] = {}
    matched_indices = set()
    for _, shape, other in sorted(_find_matching_pairs(shapes, others), reverse=True):
        if shape not in matches and other not in matched_indices:
            matches[shape] = other
            matched_indices.add(other)
    return matches


def _find_matching_pairs(shapes: list[MultiPolygon], others: list[MultiPolygon]) -> list[tuple[float, int, int]]:
    """Return (IoU, index in `shapes`, index in `others`) for each pair above `MATCH_IOU_THRESHOLD`."""
    first, second, overlap_areas = find_overlaps(shapes, others)
    iou = overlap_areas / (shapely.area(shapes)[first] + shapely.area(others)[second] - overlap_areas)
    return [
        pair
        for pair in zip(iou.tolist(), first.tolist(), second.tolist(), strict=True)
        if pair[0] > MATCH_IOU_THRESHOLD
    ]


def _compute_covered_fractions(
    shapes: list[MultiPolygon], indices: NDArray[np.intp], overlap_areas: NDArray[np.float64]
) -> NDArray[np.float64]:
    return np.bincount(indices, overlap_areas, len(shapes)) / shapely.area(shapes)


def _get_true_indices(condition: NDArray[np.bool_]) -> list[int]:
    return np.flatnonzero(condition).tolist()
