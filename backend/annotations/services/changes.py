"""The effect of one change on one object, computed without database access."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import UUID

from shapely import Geometry

from backend.annotations.models import FlagState, NamedBy, Origin
from backend.photos.models import Photo
from labeling.geometry import repair_geometry
from labeling.packing import pack

Op = Literal["create", "update", "delete", "restore"]
Fields = dict[str, Any]

DEFAULT_FIELDS: Fields = {
    "class": None,
    "geometry": "",
    "origin": Origin.PERSON,
    "score": None,
    "outline_touched": False,
    "named_by": NamedBy.NOBODY,
    "confirmed": False,
    "flag_state": FlagState.UNDECIDED,
    "flag_class": None,
    "deleted": False,
    "deleted_by_person": False,
}
FLAG_FIELDS = "flag_state", "flag_class"  # only flags.py and reverts set these
# The fields' names in the API and the log, and their columns.
COLUMNS = {name: name for name in DEFAULT_FIELDS} | {"class": "label_class_id"}


@dataclass(frozen=True)
class Change:
    op: Op
    object: UUID
    version: int | None = None  # the version that it is based on; none for a create
    fields: Mapping[str, Any] = field(default_factory=dict)  # keys of DEFAULT_FIELDS; geometry is repaired and packed
    reverts_to: int | None = None  # in a revert, the version that the object returns to; 0 is before it was created


def repair_and_pack_geometry(shape: Geometry, photo: Photo) -> str:
    """Return `shape` repaired to fit `photo`, as packed text. Repair is slow, so call this before locking the photo."""
    return pack(repair_geometry(shape, photo.size))


def compute_changed_fields(change: Change, current: Fields | None, origin: Origin) -> Fields:
    """Return all fields of a new object (`current` is None), or those of an existing one whose value changes."""
    by_person = origin == Origin.PERSON
    implied: Fields = {}
    if "class" in change.fields:
        # Clearing the class is also a user's choice, which no model may override.
        is_choice = change.fields["class"] is not None or (current and current["class"] is not None)
        implied["named_by"] = NamedBy(origin) if is_choice else (current or DEFAULT_FIELDS)["named_by"]
    if "geometry" in change.fields and by_person:
        implied["outline_touched"] = True
    if change.op in ("delete", "restore"):
        implied |= {"deleted": change.op == "delete", "deleted_by_person": change.op == "delete" and by_person}
    if current is None:
        return {**DEFAULT_FIELDS, "origin": origin, **implied, **change.fields}
    return {name: value for name, value in {**implied, **change.fields}.items() if value != current[name]}
