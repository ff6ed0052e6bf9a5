"""A photo's workflow state, its examination status, and the audit entries for its other changes.

A photo is examined once it has been searched for objects. Until then, having no objects does not mean that it is empty.
"""

from collections.abc import Iterable
from typing import Any

from django.dispatch import Signal

from backend.accounts.models import Actor, to_stored_user
from backend.core.db.bulk import insert_rows
from backend.core.exceptions import Locked
from backend.core.realtime.events import get_photo_group, publish_event, publish_project_change
from backend.photos.models import ExaminedBy, Photo, PhotoState, StateChange, TrailEntry
from backend.photos.selectors import lock_photo
from backend.projects.models import Role
from backend.projects.permissions import is_role_at_least, require_role


def record_photo_change(
    user: Actor, photos: Iterable[Photo], event: str, what: str, *, field: str, before: Any, after: Any
) -> None:
    """Add an audit entry to each of `photos`: `field` changed from `before` to `after`. `what` is the display text."""
    change = {"event": event, "what": what, "field": field, "before": before, "after": after}
    rows = [(photo.id, photo.revision) for photo in photos]
    insert_rows(TrailEntry, ["photo_id", "revision"], rows, user=to_stored_user(user), **change)


OPEN_STATES = (PhotoState.TODO, PhotoState.IN_PROGRESS, PhotoState.CHANGES_REQUESTED)

state_changed = Signal()  # photo, change; sent inside the transaction


def require_editable(user: Actor, photo: Photo, *, is_manual: bool = True) -> None:
    """Raise unless `photo` may be edited. In review, only a reviewer's edit with `is_manual` is allowed."""
    role = require_role(user, photo.project, Role.LABELER)
    if photo.deleted_at:
        raise Locked(f"{photo.name} is in the bin.")
    if photo.state == PhotoState.IN_REVIEW and not (is_manual and is_role_at_least(role, Role.REVIEWER)):
        raise Locked(f"{photo.name} is in review. Until it is sent back, only a reviewer can change it, by hand.")
    if photo.state in (PhotoState.APPROVED, PhotoState.REJECTED):
        raise Locked(f"{photo.name} is {photo.state}. A reviewer can reopen it.")


def set_state(*, user: Actor, photo: Photo, state: PhotoState, note: str = "") -> StateChange:
    """Set the `state` of `photo` and return the log entry.

    The caller holds `lock_photo` and has validated the transition.
    """
    change = StateChange.objects.create(
        photo=photo, user=to_stored_user(user), before=photo.state, after=state, revision=photo.revision, note=note
    )
    # Reopening an approved photo also puts it in review, and is no submission.
    if photo.state in OPEN_STATES and state == PhotoState.IN_REVIEW:
        photo.submitted_by = change.user
    photo.times_sent_back += state == PhotoState.CHANGES_REQUESTED
    photo.state, photo.state_since = state, change.created_at
    photo.save(update_fields=["state", "state_since", "submitted_by", "times_sent_back"])
    publish_photo(photo)
    state_changed.send(Photo, photo=photo, change=change)
    return change


def publish_photo(photo: Photo) -> None:
    fields = {"state": photo.state, "assignee": photo.assignee_id, "name": photo.name, "mm_per_pixel": photo.scale}
    publish_event(get_photo_group(photo.id), {"type": "photo", "examined_by": photo.examined_by, **fields})
    publish_project_change(photo.project_id, "photos")


photo_examined = Signal()  # photo; sent inside the transaction


def set_examined(photo: Photo, examined_by: ExaminedBy) -> None:
    """Set or clear `examined_by`, as of the current revision of `photo`. The caller holds `lock_photo`."""
    photo.examined_by, photo.examined_revision = examined_by, photo.revision if examined_by else 0
    photo.save(update_fields=["examined_by", "examined_revision"])
    publish_photo(photo)
    publish_event(get_photo_group(photo.id), {"type": "suggestions"})
    if examined_by:
        photo_examined.send(Photo, photo=photo)


def mark_examined(photo: Photo, examined_by: ExaminedBy) -> None:
    """Set `examined_by` unless `photo` is already examined. The caller holds `lock_photo`."""
    if not photo.examined_by:
        set_examined(photo, examined_by)


def mark_manually_labelled(*, user: Actor, photo: Photo) -> Photo:
    """Record that the user has outlined every object on a photo that no model or import has searched."""
    with lock_photo(photo.id) as photo:
        require_editable(user, photo)
        if not photo.examined_by:
            set_examined(photo, ExaminedBy.PERSON)
            what = "declared as labelled by hand"
            record_photo_change(
                user, [photo], "examination", what, field="examined_by", before="", after=photo.examined_by
            )
    return photo
