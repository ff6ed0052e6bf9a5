"""Reconstructs earlier object states by reverting logged changes from the current state."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.db.models import QuerySet

from backend.annotations.models import Edit, Origin
from backend.annotations.selectors.objects import get_object_fields
from backend.annotations.services.changes import Fields
from backend.core.exceptions import NotFound
from backend.photos.models import Photo

PRELABEL: Literal["prelabel"] = "prelabel"


@dataclass(frozen=True)
class Difference:
    id: UUID
    kinds: list[str]  # "added", "removed", "outline", "class"
    before: Fields | None  # None where the object is deleted or not yet created
    after: Fields | None


def rewind_objects(objects: list[Fields], edits: QuerySet[Edit]) -> list[tuple[Fields, Fields | None]]:
    """Return each of `objects` with its state before `edits`, or with None if they created it.

    An object is not rewound past an edit that is missing from `edits`.
    """
    earlier: dict[str, Fields | None] = {str(each["id"]): each for each in objects}
    for entries in edits.order_by("-revision").values_list("changes", flat=True).iterator(chunk_size=50):
        for entry in entries:
            known = earlier.get(entry["id"])
            if known and known["version"] == entry["version"]:
                before = entry["before"]
                earlier[entry["id"]] = None if before is None else known | before | {"version": known["version"] - 1}
    return list(zip(objects, earlier.values(), strict=True))


def get_changes_since(photo: Photo, revision: int) -> list[tuple[Fields, Fields | None]]:
    """Return (current state, state at `revision`) for each object of `photo` that has changed since."""
    _require_revision(photo, revision)
    changed = photo.photo_objects.filter(revision__gt=revision).order_by("id")
    return rewind_objects(get_object_fields(changed), photo.edits.filter(revision__gt=revision))


def get_objects_at_revision(photo: Photo, revision: int) -> list[Fields]:
    """Return the objects that were active on `photo` at `revision`."""
    _require_revision(photo, revision)
    pairs = rewind_objects(
        get_object_fields(photo.photo_objects.order_by("id")), photo.edits.filter(revision__gt=revision)
    )
    return [previous_state for _, previous_state in pairs if previous_state and not previous_state["deleted"]]


def compute_diff(photo: Photo, since: int | Literal["prelabel"]) -> list[Difference]:
    """Return the differences from revision `since`, or for "prelabel" from each object's last model or import edit."""
    if since == PRELABEL:
        pairs = rewind_objects(
            get_object_fields(photo.photo_objects.order_by("id")), photo.edits.filter(origin=Origin.PERSON)
        )
    else:
        pairs = get_changes_since(photo, since)
    differences = []
    for current_state, previous_state in pairs:
        before, after = (each if each and not each["deleted"] else None for each in (previous_state, current_state))
        if kinds := _classify_difference(before, after):
            differences.append(Difference(current_state["id"], kinds, before, after))
    return differences


def _classify_difference(before: Fields | None, after: Fields | None) -> list[str]:
    if before and after:
        return [kind for kind, name in (("outline", "geometry"), ("class", "class")) if before[name] != after[name]]
    return ["removed"] if before else ["added"] if after else []


def _require_revision(photo: Photo, revision: int) -> None:
    if revision > photo.revision:
        raise NotFound(f"{photo.name} has no revision {revision}. Its newest is {photo.revision}.")
