"""Bulk actions across photos: one edit per photo, with a shared batch id so that they are undone together."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import QuerySet

from backend.accounts.models import Actor
from backend.annotations.models import EditKind
from backend.annotations.services.changes import Change
from backend.annotations.services.edits import apply_edit
from backend.core.exceptions import Conflict, Locked
from backend.core.formatting import format_count
from backend.photos.models import Photo, PhotoState
from backend.photos.selectors import lock_photo
from backend.photos.services.states import require_editable, set_state
from backend.projects.models import Project, Role
from backend.projects.permissions import is_role_at_least, require_role


def validate_reopening(user: Actor, project: Project, photos: QuerySet[Photo], confirmed_count: int) -> list[int]:
    """Return the ids of the approved `photos`. Raise unless a reviewer has confirmed that many in `confirmed_count`."""
    approved = list(photos.filter(state=PhotoState.APPROVED).values_list("id", flat=True))
    count_text = format_count(len(approved), "approved photo")
    if approved and not is_role_at_least(require_role(user, project), Role.REVIEWER):
        raise Locked(f"This would change {count_text}, which only a reviewer can reopen.")
    if len(approved) > confirmed_count:
        raise Conflict(f"This would reopen {count_text}.", code="would_reopen", approved_photos=len(approved))
    return approved


def validate_photo_states(user: Actor, photos: QuerySet[Photo]) -> None:
    """Raise as `apply_batch_edit` would for the state of any of `photos`. `validate_reopening` checks approved ones."""
    for photo in photos.exclude(state=PhotoState.APPROVED).select_related("project"):
        if not _can_override_state(user, photo):
            require_editable(user, photo)


def _can_override_state(user: Actor, photo: Photo) -> bool:
    """Return whether an owner is editing a deleted or rejected `photo`, which must not retain a deleted class."""
    is_inactive = bool(photo.deleted_at) or photo.state == PhotoState.REJECTED
    return is_inactive and require_role(user, photo.project) == Role.OWNER


def apply_batch_edit(
    *, user: Actor, photo: Photo, changes: Sequence[Change], batch: UUID, kind: EditKind, action: str
) -> None:
    """Apply `changes` as part of `batch`.

    An approved `photo` returns to review; an owner may edit a deleted or rejected one.
    """
    with lock_photo(photo.id) as photo:
        if photo.state == PhotoState.APPROVED:
            require_role(user, photo.project, Role.REVIEWER)
            set_state(user=user, photo=photo, state=PhotoState.IN_REVIEW, note=f"Reopened by a bulk action: {action}")
        apply_edit(
            user=user,
            photo=photo,
            changes=changes,
            kind=kind,
            action=action[:100],
            batch=batch,
            in_any_state=_can_override_state(user, photo),
        )
