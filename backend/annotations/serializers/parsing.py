"""Parses edit requests. Pydantic validates thousands of changes far faster than a DRF serializer."""

from typing import Annotated, Any, Literal, Self
from uuid import UUID, uuid5

import pydantic
from pydantic import BaseModel, ConfigDict, Field

from backend.annotations.services.changes import Change, Op, repair_and_pack_geometry
from backend.annotations.validators import MAX_CHANGES
from backend.core.exceptions import ServiceError
from backend.photos.models import Photo
from labeling.errors import GeometryError
from labeling.geometry import from_coordinates
from labeling.packing import unpack

Id = Annotated[int, Field(ge=0, lt=2**63, strict=True)]
_GEOMETRY = "Parts, each a list of rings (the outline, then holes) of [x, y] points; or packed text"


class ChangeInput(BaseModel):
    model_config = ConfigDict(extra="forbid")

    op: Op
    object: UUID | None = Field(None, description="A create may leave it out")
    version: Id | None = Field(None, description="The version that the change is based on; not for a create")
    label_class: Id | None = Field(None, alias="class")
    geometry: str | list[Any] = Field("", description=_GEOMETRY)
    named_by: Literal["", "person", "rest", "suggestion", "model", "import"] = ""
    outline_touched: bool = False
    confirmed: bool = False

    @pydantic.model_validator(mode="after")
    def validate_base_version(self) -> Self:
        if self.op != "create" and (self.object is None or self.version is None):
            raise ValueError(f"{self.op} needs the object and the version that it is based on")
        return self


class EditInput(BaseModel):
    id: UUID = Field(description="Made by the client, so that a retry applies once")
    changes: list[ChangeInput] = Field(min_length=1, max_length=MAX_CHANGES, fail_fast=True)
    kind: Literal["manual", "bulk", "undo", "redo"] = Field(
        "manual", description='"bulk" if the action was on several objects, even if it changes one: it ends no flag'
    )
    reverts: UUID | None = Field(None, description="With undo and redo: the id of your edit that this takes back")
    action: str = Field("", max_length=100, pattern=r"^[^\x00]*$", description="Shown in the history")
    author: Id | None = Field(None, description="If given, the edit is refused under any other login")

    @pydantic.model_validator(mode="after")
    def validate_revert(self) -> Self:
        if (self.kind in ("undo", "redo")) != (self.reverts is not None):
            raise ValueError('"reverts" goes with the kinds "undo" and "redo"')
        return self


def parse_edit(data: Any) -> EditInput:
    try:
        return EditInput.model_validate(data)
    except pydantic.ValidationError as error:
        first_error = error.errors()[0]
        raise ServiceError(f"{'.'.join(map(str, first_error['loc'])) or 'The edit'}: {first_error['msg']}.") from error


def to_changes(edit: EditInput, photo: Photo) -> list[Change]:
    """Return the changes of `edit`, with geometry repaired to fit `photo`. Raise ServiceError for invalid geometry."""
    changes = []
    for index, change in enumerate(edit.changes):
        fields = change.model_dump(by_alias=True, exclude_unset=True, exclude={"op", "object", "version", "geometry"})
        if "geometry" in change.model_fields_set:
            try:
                geometry = change.geometry
                fields["geometry"] = repair_and_pack_geometry(
                    unpack(geometry) if isinstance(geometry, str) else from_coordinates(geometry), photo
                )
            except GeometryError as error:
                raise ServiceError(f"Change {index + 1}: {error}" if len(edit.changes) > 1 else str(error)) from error
        version = None if change.op == "create" else change.version
        changes.append(Change(change.op, change.object or uuid5(edit.id, str(index)), version, fields))
    return changes
