"""Merges imported shapes with a photo's existing objects.

They replace pre-labels and unmodified objects of earlier imports. Manual work is never replaced.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple
from uuid import UUID, uuid5

import numpy as np
from django.db.models import Case, Q, Value, When
from shapely import MultiPolygon

from backend.annotations.models import UNTOUCHED, EditKind, FlagState, NamedBy, Origin
from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.services.changes import Change, Fields
from backend.photos.models import Photo
from backend.prelabels.services.planning import find_blocked_shapes
from labeling.duplicates import find_superseded, match_shapes
from labeling.formats.labels import UNNAMED, is_box
from labeling.geometry import find_overlaps
from labeling.instances import Instance
from labeling.packing import pack, unpack_many

# Imported objects that no user has redrawn, classified, confirmed or decided on.
_UNTOUCHED_IMPORT = Q(
    origin=Origin.IMPORT,
    outline_touched=False,
    confirmed=False,
    named_by__in=[NamedBy.NOBODY, NamedBy.IMPORT],
    flag_state__in=[FlagState.UNDECIDED, FlagState.PINNED],
    find__decided_at=None,
)


@dataclass(frozen=True)
class ImportedShape:
    id: UUID
    instance: Instance
    packed: str
    class_name: str  # in the project, or UNNAMED
    inherited_class_id: int | None = None  # for a shape without a label: the class of the object that it replaces

    @property
    def label(self) -> str:
        return self.instance.label or UNNAMED

    @property
    def is_mapped(self) -> bool:
        return self.class_name.casefold() != self.label.casefold()


class _ExistingObject(NamedTuple):
    id: UUID
    version: int
    revision: int
    packed: str
    class_id: int | None
    class_name: str | None
    owner: Literal["model", "import", "person"]  # "person" after any manual change

    def has_class(self, name: str) -> bool:
        return (self.class_name or UNNAMED).casefold() == name.casefold()


@dataclass
class MergeResult:
    new: list[ImportedShape] = field(default_factory=list)
    replaced: list[Change] = field(default_factory=list)  # deletes of pre-labels
    corrected: list[Change] = field(default_factory=list)  # deletes of earlier imports' objects
    present: int = 0  # imported before, including those modified since
    manual_conflict_count: int = 0  # shapes that match a manual or a rejected object
    import_conflict_count: int = 0  # predictions where an earlier import has an object
    unlisted_count: int = 0  # objects of an earlier import that stay, although these labels revise it and lack them


def build_imported_shapes(
    photo: Photo, by_file: Sequence[Sequence[Instance]], origin: Origin, class_names: Mapping[str, str]
) -> list[ImportedShape]:
    """Return the distinct shapes in `by_file`.

    Each id is derived from the content, so a repeated import is recognised.
    """
    namespace, shapes = UUID(photo.sha256[:32]), {}
    for instance in _deduplicate_instances(by_file):
        packed = pack(instance.geometry)
        key = uuid5(namespace, f"{origin} {packed} {instance.label}")
        shapes[key] = ImportedShape(key, instance, packed, class_names[instance.label or UNNAMED])
    return list(shapes.values())


def _deduplicate_instances(by_file: Sequence[Sequence[Instance]]) -> list[Instance]:
    """Drop the instances that duplicate another file's, as with one label set in two formats.

    Outlines precede boxes.
    """
    kept: list[Instance] = []
    for instances in sorted(by_file, key=lambda instances: all(is_box(each.geometry) for each in instances)):
        duplicates = match_shapes([each.geometry for each in instances], [each.geometry for each in kept])
        kept += [each for index, each in enumerate(instances) if index not in duplicates]
    return kept


def merge_shapes(photo: Photo, shapes: list[ImportedShape], origin: Origin) -> MergeResult:
    """Return the creations, deletions and conflict counts of importing `shapes` into `photo`, without applying them."""
    existing = _load_objects(photo)
    new_shapes, known_ids = _partition_known_shapes(photo, shapes, existing)
    merged = MergeResult(present=len(known_ids))
    others = [each for each in existing if each.id not in known_ids]
    labelled = [each for each in others if each.owner != "model"]
    if origin == Origin.MODEL:
        _merge_predictions(photo, new_shapes, labelled, merged)
    else:
        _merge_labels(new_shapes, labelled, merged)
    if merged.new:
        prelabels = [each for each in others if each.owner == "model"]
        merged.replaced = _delete_superseded(prelabels, merged.new)
    return merged


def _load_objects(photo: Photo) -> list[_ExistingObject]:
    owner = Case(
        When(UNTOUCHED, then=Value("model")), When(_UNTOUCHED_IMPORT, then=Value("import")), default=Value("person")
    )
    columns = "uuid", "version", "revision", "geometry", "label_class", "label_class__name"
    return [_ExistingObject(*row) for row in get_active_objects(photo).order_by("id").values_list(*columns, owner)]


def _partition_known_shapes(
    photo: Photo, shapes: list[ImportedShape], existing: list[_ExistingObject]
) -> tuple[list[ImportedShape], set[UUID]]:
    """Return the shapes that no earlier import has stored, each with an unused id, and the ids of the others."""
    rows = photo.photo_objects.values_list("uuid", "deleted", "deleted_by_person")
    is_reimportable = {key: deleted and not by_person for key, deleted, by_person in rows}
    untouched = {each.id: each for each in existing if each.owner != "person"}
    edits = photo.edits.filter(kind__in=[EditKind.IMPORT, EditKind.CLASS_MERGE])
    last_edits: dict[int, tuple[str, Fields]] = {
        revision: (kind, source) for revision, kind, source in edits.values_list("revision", "kind", "source")
    }

    def is_remapped(shape: ImportedShape, stored: _ExistingObject) -> bool:
        """Return whether the class map has changed, as opposed to the class having been renamed or merged."""
        kind, source = last_edits.get(stored.revision, ("", {}))
        is_same_map = source.get("class_map", {}).get(shape.label) == shape.class_name
        return shape.is_mapped and not (
            stored.has_class(shape.class_name) or is_same_map or kind == EditKind.CLASS_MERGE
        )

    new_shapes, known_ids = [], set()
    for shape in shapes:
        key = shape.id
        # A shape deleted by an undo or a later import may be imported again, under a new id.
        while is_reimportable.get(key) or (key in untouched and is_remapped(shape, untouched[key])):
            key = uuid5(key, "again")
        if key in is_reimportable:
            known_ids.add(key)
        else:
            new_shapes.append(replace(shape, id=key))
    return new_shapes, known_ids


def _merge_predictions(
    photo: Photo, shapes: list[ImportedShape], labelled: list[_ExistingObject], merged: MergeResult
) -> None:
    if not shapes:
        return
    geometries, outlines = _get_geometries(shapes), unpack_many([each.packed for each in labelled])
    blocked = sorted({*match_shapes(geometries, outlines), *find_blocked_shapes(photo, geometries)})
    rows, columns, overlap_areas = find_overlaps([geometries[index] for index in blocked], outlines)
    blockers = {rows[pair]: labelled[columns[pair]] for pair in np.argsort(overlap_areas)}  # the largest overlap wins
    merged.import_conflict_count = sum(each.owner == "import" for each in blockers.values())
    merged.manual_conflict_count = len(blocked) - merged.import_conflict_count
    merged.new = [shapes[index] for index in sorted(set(range(len(shapes))).difference(blocked))]


def _merge_labels(shapes: list[ImportedShape], labelled: list[_ExistingObject], merged: MergeResult) -> None:
    outlines = unpack_many([each.packed for each in labelled]) if shapes else []
    pairs = match_shapes(_get_geometries(shapes), outlines)
    for index, shape in enumerate(shapes):
        if index not in pairs:
            merged.new.append(shape)
        elif (stored := labelled[pairs[index]]).owner == "person":
            merged.manual_conflict_count += 1
        elif successor := _build_successor(shape, stored, outlines[pairs[index]]):
            merged.new.append(successor)
            merged.corrected.append(Change("delete", stored.id, stored.version))
        else:
            merged.present += 1
    # Labels that share no object with an earlier import add to it. Others revise it, and may split or join objects.
    if merged.present or merged.corrected:
        paired = set(pairs.values())
        remaining = [each for index, each in enumerate(labelled) if each.owner == "import" and index not in paired]
        unpaired = [each for index, each in enumerate(shapes) if index not in pairs]
        # A box's corners overlap neighbouring objects, so only outlines supersede an object.
        deletes = _delete_superseded(remaining, [each for each in unpaired if not is_box(each.instance.geometry)])
        merged.corrected += deletes
        merged.unlisted_count = len(remaining) - len(deletes)


def _build_successor(shape: ImportedShape, stored: _ExistingObject, outline: MultiPolygon) -> ImportedShape | None:
    """Return what replaces `stored`, keeping an outline or class that `shape` lacks, or None if nothing changes."""
    if is_box(shape.instance.geometry) and not is_box(outline):
        shape = replace(shape, instance=replace(shape.instance, geometry=outline), packed=stored.packed)
    inherits_class = shape.label == shape.class_name == UNNAMED
    if shape.packed == stored.packed and (inherits_class or stored.has_class(shape.class_name)):
        return None
    return replace(shape, inherited_class_id=stored.class_id) if inherits_class else shape


def _delete_superseded(objects: list[_ExistingObject], shapes: list[ImportedShape]) -> list[Change]:
    indexes = find_superseded(unpack_many([each.packed for each in objects]), _get_geometries(shapes))
    return [Change("delete", objects[index].id, objects[index].version) for index in sorted(indexes)]


def _get_geometries(shapes: list[ImportedShape]) -> list[MultiPolygon]:
    return [shape.instance.geometry for shape in shapes]
