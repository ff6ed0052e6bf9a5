"""Verifies a client's undo or redo against the edit log, since the kind that a client declares is untrusted."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from backend.accounts.models import Actor, to_stored_user
from backend.annotations.models import Origin
from backend.annotations.services.changes import FLAG_FIELDS, Change, Fields
from backend.core.exceptions import ServiceError
from backend.photos.models import Photo

_INVERSE_OPS = {"create": "delete", "restore": "delete", "delete": "restore", "update": "update"}


def resolve_revert(
    user: Actor, photo: Photo, edit_id: UUID, changes: Sequence[Change], current: dict[UUID, Fields]
) -> list[Change]:
    """Return `changes` with the logged values from before the user's edit `edit_id`.

    Raise ServiceError unless each change exactly inverts that edit, on an object that is unchanged since.
    """
    edit = photo.edits.filter(uuid=edit_id, author=to_stored_user(user), origin=Origin.PERSON).first()
    entries = {entry["id"]: entry for entry in edit.changes} if edit else {}
    resolved = []
    for change in changes:
        entry = entries.get(str(change.object))
        if entry is None or not _is_inverse(change, entry, current[change.object]):
            raise ServiceError(
                f"The change to {change.object} does not revert an edit {edit_id} of yours.", code="no_revert"
            )
        before = entry["before"] or {}
        # Set even if unchanged, since `compute_changed_fields` would otherwise derive them.
        fields = {name: current[change.object][name] for name in ("named_by", "outline_touched")} | before
        resolved.append(Change(change.op, change.object, change.version, fields, entry["version"] - 1))
    return resolved


def _is_inverse(change: Change, entry: dict[str, Any], current: Fields) -> bool:
    if change.op != _INVERSE_OPS[entry["op"]]:
        return False
    restored = current | (entry["before"] or {})
    # Undoing a later edit may have pinned the flag, or marked a deletion as a person's.
    is_unchanged = all(
        current[name] == value
        for name, value in entry["after"].items()
        if name not in (*FLAG_FIELDS, "deleted_by_person")
    )
    # The client may know an outline only as it sent it, before it was repaired.
    return is_unchanged and all(restored[name] == value for name, value in change.fields.items() if name != "geometry")
