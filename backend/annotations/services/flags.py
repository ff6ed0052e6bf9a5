"""Determines which objects are flagged, and which edits clear a flag.

An object is flagged while it is unknown, resembles a quarantine class, or has not been compared with the examples. Only
a person's decision about that single object clears the flag. Any other edit pins it, so that it persists when the
comparison changes. The state is a logged field of the object, so undoing a decision restores the flag.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import shapely
from django.db.models import Q, QuerySet

from backend.annotations.models import REVERT_KINDS, EditKind, FlagState, NamedBy, Origin, PhotoObject
from backend.annotations.selectors.objects import BULK_QUERY_THRESHOLD, get_active_objects, iter_object_batches
from backend.annotations.services.changes import Change, Fields
from backend.core.db.prepared import prepare_query
from backend.core.exceptions import ServiceError
from backend.core.formatting import format_count
from backend.jobs.models import Job
from backend.photos.models import ExaminedBy, Photo
from backend.photos.services.states import set_examined
from backend.projects.selectors import get_class_states
from labeling.classification import OUTLIER_THRESHOLD
from labeling.geometry import find_overlaps
from labeling.packing import unpack_many

DECIDED_STATES = (FlagState.DECIDED, FlagState.CLEARED)
UNREVIEWED_NAMING = (NamedBy.REST, NamedBy.SUGGESTION)
MIN_SUCCESSOR_OVERLAP = 0.2  # of the smaller outline; touching neighbours share far less

# A model's new outline is compared again. Pinning would make every flag permanent in a project with few examples.
_UNPINNED_KINDS = (EditKind.PRELABEL, EditKind.BOXES_TO_MASKS)
_COLUMNS = "uuid", "flag_state", "flag_class", "label_class", "insight__unknown", "insight__near_quarantine"


class FlagReason(StrEnum):
    QUARANTINE = "quarantine"
    UNKNOWN = "unknown"
    UNCOMPARED = "uncompared"


@dataclass(frozen=True)
class Flag:
    reason: FlagReason
    quarantine_class: int | None = None
    is_rare: bool = False  # it resembles a quarantine class, or is an outlier on its photo

    @property
    def is_compared(self) -> bool:
        """False if the object is only flagged because the examples have not been compared with it yet."""
        return self.reason != FlagReason.UNCOMPARED


class Comparison(NamedTuple):
    """The result of comparing one object with the examples."""

    is_unknown: bool
    quarantine_class: int | None
    outlier_score: float


def compute_flag(
    state: str,
    flag_class: int | None,
    label_class: int | None,
    comparison: Comparison | None,
    quarantine_classes: Collection[int],
) -> Flag | None:
    """Return the flag of an object with these fields, or None. `comparison` is None until it has been compared."""
    resembled = comparison.quarantine_class if comparison else None
    if state == FlagState.PINNED:
        resembled = resembled if resembled in quarantine_classes else flag_class
    resembled = resembled if resembled in quarantine_classes else None
    if state in DECIDED_STATES:
        # A decision does not cover a resemblance that was found after it.
        is_open = resembled not in (None, flag_class) and label_class not in quarantine_classes
        return Flag(FlagReason.QUARANTINE, resembled, is_rare=True) if is_open else None
    if resembled:
        return Flag(FlagReason.QUARANTINE, resembled, is_rare=True)
    if state == FlagState.PINNED:
        return Flag(FlagReason.UNKNOWN, is_rare=True)
    if comparison is None:
        return Flag(FlagReason.UNCOMPARED)
    is_outlier = comparison.outlier_score >= OUTLIER_THRESHOLD
    return Flag(FlagReason.UNKNOWN, is_rare=is_outlier) if comparison.is_unknown else None


def get_flags(photo: Photo, object_ids: Collection[UUID] | None = None) -> dict[UUID, Flag]:
    """Return the flags of the photo's objects, or of `object_ids`.

    Where the comparison has failed, no object is flagged as uncompared: the photo as a whole is not screened.
    """
    if object_ids is None or len(object_ids) >= BULK_QUERY_THRESHOLD:
        candidates = Q(insight=None) | Q(insight__unknown=True) | Q(insight__near_quarantine__isnull=False)
        rows = list(_select_columns(get_active_objects(photo).filter(candidates | Q(flag_state=FlagState.PINNED))))
        if object_ids is not None:
            requested = set(object_ids)
            rows = [row for row in rows if row[0] in requested]
    elif len(object_ids) == 1:
        rows = _select_object_columns(photo.id, *object_ids)
    else:
        rows = [
            row
            for objects in iter_object_batches(photo, object_ids)
            for row in _select_columns(objects.filter(deleted=False))
        ]
    quarantine_classes = get_quarantine_classes(photo.project_id) if rows else set()
    flags = {}
    for uuid, state, flag_class, label_class, *comparison in rows:
        compared = None if comparison[0] is None else Comparison(*comparison)
        if flag := compute_flag(state, flag_class, label_class, compared, quarantine_classes):
            flags[uuid] = flag
    if not all(flag.is_compared for flag in flags.values()) and get_comparison_error(photo):
        return {uuid: flag for uuid, flag in flags.items() if flag.is_compared}
    return flags


def get_held_objects(photo: Photo, flags: dict[UUID, Flag] | None = None) -> dict[UUID, int | None]:
    """Return the UUIDs of the objects that need individual review, each with the one class id allowed in bulk, or None.

    `flags` is the result of `get_flags(photo)`, if the caller already has it.
    """
    # Objects of an ignored class are never reviewed, and a small seed can be misclassified as debris.
    has_open_check = Q(checks__isnull=False, checks__dismissed_at=None)
    uncertain = get_active_objects(photo).filter(
        has_open_check, label_class=None, insight__suggested_class__ignored=True
    )
    flags = get_flags(photo) if flags is None else flags
    return dict.fromkeys(uncertain.values_list("uuid", flat=True)) | {
        uuid: flag.quarantine_class for uuid, flag in flags.items()
    }


def get_quarantine_classes(project_id: int) -> set[int]:
    return {
        class_id
        for class_id, binned_at, is_quarantine in get_class_states(project_id)
        if is_quarantine and not binned_at
    }


def get_comparison_error(photo: Photo) -> str:
    """Return why the photo's objects could not be compared, or "". A success deletes earlier failures."""
    return "".join(error for (error,) in _select_last_failure(photo.id))


def update_flag_states(
    photo: Photo, kind: EditKind, changes: Sequence[Change], current: dict[UUID, Fields], changed: dict[UUID, Fields]
) -> None:
    """Add the edit's effect on each object's flag to `changed`. Raise ServiceError if the edit would lose a flag."""
    after = {uuid: current.get(uuid, {}) | fields for uuid, fields in changed.items()}
    flags = get_flags(photo, current.keys()) if current else {}

    def set_state(uuid: UUID, state: FlagState, flag_class: int | None) -> None:
        for name, value in (("flag_state", state), ("flag_class", flag_class)):
            if uuid in current and current[uuid][name] == value:
                changed[uuid].pop(name, None)
            else:
                changed[uuid][name] = value

    if is_decision(kind, changes):
        uuid = changes[0].object
        if (flag := flags.get(uuid)) and flag.is_compared:
            set_state(uuid, FlagState.CLEARED, flag.quarantine_class)
        elif after[uuid]["flag_state"] not in DECIDED_STATES:
            set_state(uuid, FlagState.DECIDED, None)
        return

    rare_flags = {uuid: flag for uuid, flag in flags.items() if flag.is_rare and kind not in _UNPINNED_KINDS}
    for uuid, before in current.items():
        keeps_decision = _keeps_decision(kind, before, changed[uuid], len(changes))
        if kind in REVERT_KINDS and after[uuid]["flag_state"] in DECIDED_STATES:
            continue  # the log proves that a person made this decision
        if uuid in rare_flags:
            set_state(uuid, FlagState.PINNED, rare_flags[uuid].quarantine_class)
        elif before["flag_state"] == FlagState.CLEARED and not keeps_decision:
            set_state(uuid, FlagState.PINNED, before["flag_class"])
        elif before["flag_state"] == FlagState.DECIDED and not keeps_decision:
            set_state(uuid, FlagState.UNDECIDED, None)

    checks_deletions = kind not in (*REVERT_KINDS, EditKind.PRELABEL)
    traced = [uuid for uuid in flags if uuid in rare_flags or (checks_deletions and after[uuid]["deleted"])]
    successors = _find_successors(traced, current, changed, after)
    for predecessor, successor in successors:
        if predecessor in rare_flags:
            set_state(successor, FlagState.PINNED, rare_flags[predecessor].quarantine_class)
    if checks_deletions:
        replaced = {predecessor for predecessor, _ in successors}
        deleted = [uuid for uuid in flags if after[uuid]["deleted"] and uuid not in replaced]
        _validate_deletions([uuid for uuid in deleted if flags[uuid].is_compared])
        # A model's object is deleted before any comparison or review, so the photo is no longer examined.
        if any(current[uuid]["origin"] == Origin.MODEL for uuid in deleted):
            set_examined(photo, ExaminedBy.NOBODY)


def is_decision(kind: EditKind, changes: Sequence[Change]) -> bool:
    """Return whether the edit is a person's naming, confirming, deleting or dismissing of one object."""
    if kind not in (EditKind.MANUAL, EditKind.DISMISSAL) or len(changes) > 1:
        return False
    if kind == EditKind.DISMISSAL:
        return True
    fields = changes[0].fields
    is_named = fields.get("class") is not None and fields.get("named_by", NamedBy.PERSON) == NamedBy.PERSON
    is_confirmed = bool(fields.get("confirmed")) and fields.get("named_by") not in UNREVIEWED_NAMING
    return is_named or is_confirmed or changes[0].op == "delete"


def _keeps_decision(kind: EditKind, before: Fields, fields: Fields, change_count: int) -> bool:
    """Return whether a person's decision about an object remains valid after its `fields` change."""
    if kind in (*REVERT_KINDS, EditKind.RETRACTION) or before["deleted"]:
        return False
    is_renamed = "class" in fields and before["class"] is not None and kind != EditKind.CLASS_MERGE
    is_split_or_merged = "geometry" in fields and change_count > 1 and kind not in _UNPINNED_KINDS
    return not (is_renamed or is_split_or_merged)


def _find_successors(
    flagged: Iterable[UUID], current: dict[UUID, Fields], changed: dict[UUID, Fields], after: dict[UUID, Fields]
) -> list[tuple[UUID, UUID]]:
    """Return (old id, new id) for each `flagged` object that the edit deletes or reshapes and another that
    overlaps it.
    """
    old = [uuid for uuid in flagged if changed[uuid].keys() & {"geometry", "deleted"}]
    new = [uuid for uuid, fields in changed.items() if fields.keys() & {"geometry", "deleted"}] if old else []
    new = [uuid for uuid in new if not after[uuid]["deleted"]]
    if not new:
        return []
    old_shapes = unpack_many([current[uuid]["geometry"] for uuid in old])
    new_shapes = unpack_many([after[uuid]["geometry"] for uuid in new])
    rows, columns, shared = find_overlaps(old_shapes, new_shapes)
    smaller = np.minimum(shapely.area(old_shapes)[rows], shapely.area(new_shapes)[columns])
    pairs = np.column_stack([rows, columns])[shared > MIN_SUCCESSOR_OVERLAP * smaller].tolist()
    return [(old[row], new[column]) for row, column in pairs if old[row] != new[column]]


def _validate_deletions(flagged_ids: list[UUID]) -> None:
    if flagged_ids:
        raise ServiceError(
            f"This would delete {format_count(len(flagged_ids), 'flagged object')}: "
            "unknown, or like a quarantine class. Nothing was saved. Leave them out, or delete them one by one.",
            code="needs_a_look",
            held=flagged_ids,
        )


def _select_columns(objects: QuerySet[PhotoObject]) -> QuerySet[PhotoObject, Any]:
    return objects.values_list(*_COLUMNS, "insight__oddness")


@prepare_query
def _select_object_columns(photo_id: int, object_id: UUID) -> QuerySet[PhotoObject, Any]:
    return _select_columns(PhotoObject.objects.filter(photo=photo_id, uuid=object_id, deleted=False))


@prepare_query
def _select_last_failure(photo_id: int) -> QuerySet[Job, Any]:
    failures = Job.objects.filter(photo_id=photo_id, kind=Job.Kind.EMBED_OBJECTS, state=Job.State.FAILED)
    return failures.order_by("-id").values_list("error")[:1]
