"""The only write path for objects, used by people, models, imports, bulk actions and undo."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID, uuid4

from django.db.models import QuerySet

from backend.accounts.models import Actor, User, to_stored_user
from backend.annotations import validators
from backend.annotations.models import Edit, EditKind, Origin
from backend.annotations.selectors.objects import BULK_QUERY_THRESHOLD, get_objects_by_id
from backend.annotations.services import flags
from backend.annotations.services.changes import Change, Fields, compute_changed_fields
from backend.annotations.services.persistence import measure_geometries, write_counts, write_objects
from backend.annotations.services.reverts import resolve_revert
from backend.annotations.signals import edit_applied
from backend.core.db.prepared import prepare_query, update_where
from backend.core.realtime.events import get_photo_group, publish_event, publish_project_change
from backend.jobs.models import Job
from backend.photos.models import Photo, PhotoState
from backend.photos.selectors import lock_photo
from backend.photos.services.states import require_editable, set_state

# Above this count the event omits the changes, and browsers fetch them over HTTP.
MAX_PUBLISHED_CHANGES = 200


def apply_edit(
    *,
    user: Actor,
    photo: Photo,
    changes: Sequence[Change],
    kind: EditKind = EditKind.MANUAL,
    reverts: UUID | None = None,
    action: str = "",
    edit_id: UUID | None = None,
    origin: Origin = Origin.PERSON,
    batch: UUID | None = None,
    job: Job | None = None,
    source: dict[str, Any] | None = None,
    in_any_state: bool = False,
) -> tuple[Edit, bool]:
    """Apply `changes` atomically. Return the edit and whether it is new: `edit_id` is an idempotency key.

    `reverts` is the id of the edit that a client's undo or redo inverts, and is verified against the log. With
    `in_any_state`, the caller holds `lock_photo` and has checked the role.
    """
    validators.validate_structure(changes)
    measures = measure_geometries(change.fields for change in changes)
    preloaded = _preload_objects(photo, changes)
    with lock_photo(photo.id) as photo:
        # Before any other check: a retry must learn that it succeeded, even if the photo has been approved since.
        if edit_id and (earlier := _select_logged_edit(photo.id, edit_id)):
            validators.validate_retry(earlier[0], user, changes)
            return earlier[0], False

        if not in_any_state:
            require_editable(user, photo, is_manual=origin == Origin.PERSON)
        current = preloaded.get(photo.revision)
        if current is None:
            current = get_objects_by_id(photo, (change.object for change in changes))
        validators.validate_versions(photo, changes, current)
        if reverts:
            changes = resolve_revert(user, photo, reverts, changes, current)
        changed = {
            change.object: compute_changed_fields(change, current.get(change.object), origin) for change in changes
        }
        validators.validate_classes(photo, current, changed)
        validators.validate_model_edit(photo, origin, current.keys())
        validators.validate_bulk_classification(photo, kind, changes)
        flags.update_flag_states(photo, kind, changes, current, changed)

        photo.revision += 1
        edit = Edit.objects.create(
            photo=photo,
            uuid=edit_id or uuid4(),
            revision=photo.revision,
            batch=batch,
            kind=kind,
            action=action,
            origin=origin,
            author=to_stored_user(user),
            job=job,
            source=source or {},
            change_count=len(changes),
            changes=[
                _build_log_entry(change, current.get(change.object), changed[change.object]) for change in changes
            ],
        )
        write_objects(photo, current, changed, measures)
        if write_counts(photo, current, changed):
            publish_project_change(photo.project_id, "objects")
        update_where(
            Photo,
            {"id": photo.id},
            revision=photo.revision,
            object_count=photo.object_count,
            unnamed_count=photo.unnamed_count,
        )
        if isinstance(user, User) and origin == Origin.PERSON and not batch and photo.state == PhotoState.TODO:
            _mark_in_progress(user, photo)
        is_small = len(changes) <= MAX_PUBLISHED_CHANGES
        publish_event(get_photo_group(photo.id), {"type": "edit", **serialize_edit(edit, with_changes=is_small)})
        edit_applied.send(Edit, photo=photo, edit=edit, changes=changes)
    return edit, True


def serialize_edit(edit: Edit, *, with_changes: bool = True) -> dict[str, Any]:
    """Return `edit` as the API and the socket send it. Its "changes" is None unless `with_changes` is set."""
    changes = ({"id": entry["id"], "version": entry["version"], **entry["after"]} for entry in edit.changes)
    return {
        "revision": edit.revision,
        "edit": edit.uuid,
        "author": {"id": edit.author.id, "name": edit.author.username} if edit.author else None,
        "kind": edit.kind,
        "action": edit.action,
        "changes": list(changes) if with_changes else None,
    }


def _preload_objects(photo: Photo, changes: Sequence[Change]) -> dict[int, dict[UUID, Fields]]:
    """Return a large edit's objects, read before locking and keyed by the revision at which they are valid."""
    if len(changes) < BULK_QUERY_THRESHOLD:
        return {}
    revision = Photo.objects.values_list("revision", flat=True).get(id=photo.id)  # first: an edit in between raises it
    return {revision: get_objects_by_id(photo, (change.object for change in changes))}


@prepare_query
def _select_logged_edit(photo_id: int, edit_id: UUID) -> QuerySet[Edit]:
    return Edit.objects.filter(photo=photo_id, uuid=edit_id)


def _build_log_entry(change: Change, current: Fields | None, changed: Fields) -> dict[str, Any]:
    entry = {"id": str(change.object), "op": change.op, "version": 1, "before": None, "after": changed}
    if current is None:
        return entry
    if change.op == "restore":
        # A browser that never saw the object needs all of it.
        changed = {name: value for name, value in current.items() if name not in ("id", "version")} | changed
    before = {name: current[name] for name in changed}
    return entry | {"version": current["version"] + 1, "before": before, "after": changed}


def _mark_in_progress(user: User, photo: Photo) -> None:
    if photo.assignee_id is None:
        photo.assignee = user
        photo.save(update_fields=["assignee"])
    set_state(user=user, photo=photo, state=PhotoState.IN_PROGRESS)
