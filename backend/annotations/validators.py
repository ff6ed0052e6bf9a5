"""The rules that an edit must pass, in the order in which `apply_edit` checks them.

1. `validate_structure`: the number of changes, one change per object, and a geometry for each new object.
2. `validate_retry`: an edit id that is already logged must come with the same author and changes.
3. `require_editable` (photos app): the user's role and the photo's state.
4. `validate_versions`: each object exists and has the version that the client saw.
5. `resolve_revert`: an undo or redo matches the logged edit that it reverts.
6. `validate_classes`: each class belongs to the project and is not soft-deleted.
7. `validate_model_edit`: a model changes no object that a person has modified.
8. `validate_bulk_classification`: no object that needs individual review is classified in bulk.
9. `update_flag_states`: only a decision about that one object deletes a flagged object.

Steps 5 and 9 also compute the fields to write, so they are defined with that computation.
"""

from collections.abc import Collection, Sequence
from uuid import UUID

from backend.accounts.models import Actor, to_stored_user
from backend.annotations.models import REVERT_KINDS, UNTOUCHED, Edit, EditKind, Origin
from backend.annotations.selectors.objects import iter_object_batches
from backend.annotations.services.changes import Change, Fields
from backend.annotations.services.flags import UNREVIEWED_NAMING, get_held_objects
from backend.core.exceptions import Conflict, ServiceError
from backend.photos.models import Photo
from backend.projects.selectors import get_class_states

MAX_CHANGES = 100_000


def validate_structure(changes: Sequence[Change]) -> None:
    if not 0 < len(changes) <= MAX_CHANGES:
        raise ServiceError(f"An edit has from 1 to {MAX_CHANGES:,} changes, and this one has {len(changes):,}.")
    if len({change.object for change in changes}) < len(changes):
        raise ServiceError("An edit can change each object only once.")
    if any(change.op == "create" and not change.fields.get("geometry") for change in changes):
        raise ServiceError("A new object needs a geometry.")


def validate_retry(logged_edit: Edit, user: Actor, changes: Sequence[Change]) -> None:
    # A job that runs again may plan its changes differently; the first run stands.
    if logged_edit.job_id:
        return
    logged = [(entry["id"], entry["op"], entry["version"]) for entry in logged_edit.changes]
    sent = [(str(change.object), change.op, (change.version or 0) + 1) for change in changes]
    if logged_edit.author != to_stored_user(user) or logged != sent:
        raise ServiceError("This id was already used for a different edit.")


def validate_versions(photo: Photo, changes: Sequence[Change], current: dict[UUID, Fields]) -> None:
    stale_count = 0
    for change in changes:
        stored = current.get(change.object)
        if stored is None and change.op != "create":
            raise ServiceError(f"The photo has no object {change.object}.")
        if stored and (stored["version"] != change.version or stored["deleted"] != (change.op == "restore")):
            stale_count += 1
    if stale_count:
        detail = f"{stale_count} of the objects changed since you saw them. Nothing was saved."
        raise Conflict(detail, revision=photo.revision, objects=list(current.values()))


def validate_classes(photo: Photo, current: dict[UUID, Fields], changed: dict[UUID, Fields]) -> None:
    after = [current.get(key, {}) | fields for key, fields in changed.items() if fields.keys() & {"class", "deleted"}]
    if class_ids := {fields["class"] for fields in after} - {None}:
        deleted_at = {class_id: timestamp for class_id, timestamp, _ in get_class_states(photo.project_id)}
        if unknown_ids := class_ids - deleted_at.keys():
            raise ServiceError(f"The project has no class {min(unknown_ids)}.")
        if any(deleted_at.get(fields["class"]) for fields in after if not fields["deleted"]):
            raise ServiceError("That class is in the bin. An owner can restore it.")


def validate_model_edit(photo: Photo, origin: Origin, object_ids: Collection[UUID]) -> None:
    if origin == Origin.MODEL and any(
        objects.exclude(UNTOUCHED).exists() for objects in iter_object_batches(photo, object_ids)
    ):
        raise Conflict("A model cannot change an object that a person has touched.")


def validate_bulk_classification(photo: Photo, kind: EditKind, changes: Sequence[Change]) -> None:
    """Reject a class from a suggestion or from "name the rest" for an object in `get_held_objects`."""
    # These kinds only repeat a classification that was valid at the time, and clear no flag.
    if kind in (*REVERT_KINDS, EditKind.CLASS_MERGE):
        return
    class_ids = {
        change.object: change.fields["class"]
        for change in changes
        if change.fields.get("named_by") in UNREVIEWED_NAMING and change.fields.get("class")
    }
    if not class_ids:
        return
    allowed_classes = get_held_objects(photo)
    if rejected_ids := [
        uuid for uuid, class_id in class_ids.items() if allowed_classes.get(uuid, class_id) != class_id
    ]:
        raise ServiceError(
            f"Of these objects, {len(rejected_ids):,} cannot be named unseen: they are unknown, look like a quarantine "
            "class, may not be debris, or have not been compared yet. Leave them out, or name them one by one.",
            code="needs_a_look",
            held=rejected_ids,
        )
