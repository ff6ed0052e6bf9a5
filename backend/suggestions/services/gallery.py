"""Bulk edits from the gallery: one edit per photo under one batch id, all validated before the first is saved."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import batched
from uuid import UUID

from django.db import transaction

from backend.accounts.models import User
from backend.annotations.models import Edit, EditKind, NamedBy, PhotoObject
from backend.annotations.services.batches import apply_batch_edit, validate_photo_states, validate_reopening
from backend.annotations.services.changes import Change, Fields
from backend.annotations.services.flags import get_flags, get_held_objects
from backend.core.exception_handlers import to_service_error
from backend.core.exceptions import Conflict, NotFound, ServiceError
from backend.core.formatting import format_count
from backend.core.realtime.events import publish_project_change
from backend.photos.models import Photo
from backend.projects.models import Project, Role
from backend.projects.permissions import require_role
from backend.suggestions.selectors.gallery import get_objects_by_key

MAX_PHOTOS = 500
PHOTOS_PER_TRANSACTION = 20  # each holds SQLite's write lock for about 10 ms


@dataclass(frozen=True)
class SelectedObject:
    key: int
    version: int
    seen: bool = True


@dataclass
class BulkEditResult:
    changed: list[int] = field(default_factory=list)
    held: list[int] = field(default_factory=list)


def edit_objects(
    *,
    user: User,
    project: Project,
    batch: UUID,
    action: str,
    selection: Sequence[SelectedObject],
    class_id: int | None = None,
    reopen: int = 0,
) -> BulkEditResult:
    """Apply `action` to `selection`, and return the keys of the changed and of the skipped objects.

    `action` is "name", "confirm" (which also accepts a suggested class) or "delete". `reopen` is the number of approved
    photos that `user` agrees to reopen.
    """
    require_role(user, project, Role.LABELER)
    rows = get_objects_by_key(project, {each.key for each in selection})
    if len(rows) < len(selection):
        raise NotFound("An object is listed twice, is not in this project, or its photo is in the bin.")
    if Edit.objects.filter(batch=batch).exists():
        return _get_previous_result(user, batch, rows)
    photos = {row.photo_id: row.photo for row in rows.values()}
    if len(photos) > MAX_PHOTOS:
        raise ServiceError(
            f"One action reaches {MAX_PHOTOS} photos at most, and this has {len(photos):,}. Select fewer."
        )
    _validate_versions(selection)

    result, changes = BulkEditResult(), defaultdict(list)
    # An action on one visible crop is a decision about that object. Any other skips restricted objects.
    is_decision = len(selection) == 1 and selection[0].seen
    flags = {photo_id: get_flags(photo) for photo_id, photo in photos.items()}
    restricted = {
        photo_id: get_held_objects(photo, flags[photo_id]) for photo_id, photo in photos.items() if not is_decision
    }
    for each in selection:
        row = rows[each.key]
        fields = (
            _build_decision_fields(row, action, class_id, row.uuid in flags[row.photo_id])
            if is_decision
            else _build_bulk_fields(row, action, class_id, each.seen)
        )
        if row.uuid in restricted.get(row.photo_id, ()):
            result.held.append(row.id)
        elif fields or action == "delete":
            op = Change("delete" if action == "delete" else "update", row.uuid, row.version, fields)
            changes[row.photo_id].append(op)
            result.changed.append(row.id)

    affected_photos = Photo.objects.filter(id__in=list(changes)).order_by("id")
    approved = validate_reopening(user, project, affected_photos, reopen)
    validate_photo_states(user, affected_photos)
    kind, saved_photos = EditKind.MANUAL if is_decision else EditKind.BULK, set[int]()
    try:
        for photo_ids in batched(sorted(changes), PHOTOS_PER_TRANSACTION, strict=False):
            with transaction.atomic():
                # Lock in id order to prevent deadlocks.
                group = affected_photos.filter(id__in=photo_ids)
                list(group.select_for_update(no_key=True))
                _validate_versions([each for each in selection if rows[each.key].photo_id in photo_ids])
                validate_reopening(user, project, group.exclude(id__in=approved), reopen - len(approved))
                for photo_id in photo_ids:
                    photo, label = photos[photo_id], f"{action} in the gallery"
                    apply_batch_edit(
                        user=user, photo=photo, changes=changes[photo_id], batch=batch, kind=kind, action=label
                    )
                publish_project_change(project.id, "objects")
            saved_photos.update(photo_ids)
    except Exception as error:
        if not (saved_photos and (service_error := to_service_error(error))):
            raise
        raise Conflict(
            f"The action was saved on {format_count(len(saved_photos), 'photo')} of {len(changes):,}, and can be "
            "undone in the history. On the others it failed: "
            f"{str(service_error).removesuffix(' Nothing was saved.')}",
            code="partly_saved",
            changed=[key for key in result.changed if rows[key].photo_id in saved_photos],
        ) from error
    return result


def _validate_versions(selection: Sequence[SelectedObject]) -> None:
    objects = PhotoObject.objects.filter(id__in=[each.key for each in selection]).values_list(
        "id", "version", "deleted"
    )
    versions = {key: version for key, version, is_deleted in objects if not is_deleted}
    if stale := [each.key for each in selection if versions.get(each.key) != each.version]:
        raise Conflict(f"{len(stale):,} of the objects changed since you saw them. Nothing was saved.", stale=stale)


def _build_bulk_fields(row: PhotoObject, action: str, class_id: int | None, seen: bool) -> Fields:
    """Return the fields that `action` changes. A class assigned without `seen` is recorded as `NamedBy.REST`."""
    if action == "confirm":
        suggested = hasattr(row, "insight") and row.label_class_id is None and row.insight.suggested_class_id
        accepted = {"class": suggested, "named_by": NamedBy.SUGGESTION} if suggested else {}
        return accepted if row.confirmed else {**accepted, "confirmed": True}
    if action == "name" and class_id != row.label_class_id:
        return {"class": class_id} if seen or class_id is None else {"class": class_id, "named_by": NamedBy.REST}
    if action == "name" and class_id and seen and row.named_by != NamedBy.PERSON:
        return {"class": class_id}
    return {}


def _build_decision_fields(row: PhotoObject, action: str, class_id: int | None, is_flagged: bool) -> Fields:
    """Return the fields of a user's decision about one object. They clear its flag even if no value changes."""
    fields = _build_bulk_fields(row, action, class_id, seen=True)
    if "named_by" in fields:
        fields["named_by"] = NamedBy.PERSON
    if is_flagged and not fields and action != "delete":
        return {"confirmed": True} if action == "confirm" else {"class": class_id}
    return fields


def _get_previous_result(user: User, batch: UUID, rows: dict[int, PhotoObject]) -> BulkEditResult:
    edits = Edit.objects.filter(batch=batch, author=user).values_list("photo", "changes")
    logged_objects = {(photo_id, entry["id"]) for photo_id, entries in edits for entry in entries}
    changed = [key for key, row in rows.items() if (row.photo_id, str(row.uuid)) in logged_objects]
    if not changed or len(changed) < len(logged_objects):
        raise ServiceError("This id was already used for a different edit.")
    return BulkEditResult(changed)
