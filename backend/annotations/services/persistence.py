"""Applies a logged edit to the object rows and the class counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

import numpy as np
import shapely
from django.db.models import QuerySet

from backend.annotations.models import ClassCount, PhotoObject
from backend.annotations.services.changes import COLUMNS, Fields
from backend.core.db.bulk import insert_rows, update_rows
from backend.core.db.prepared import prepare_query, update_where
from backend.photos.models import Photo
from labeling.packing import unpack_many

_MEASURED_COLUMNS = "left", "top", "right", "bottom", "area"
_KEY_COLUMNS = "photo_id", "uuid"


type Measures = dict[str, list[float]]  # the values of `_MEASURED_COLUMNS` by packed geometry


def write_objects(photo: Photo, current: dict[UUID, Fields], changed: dict[UUID, Fields], measures: Measures) -> None:
    """Insert or update the `changed` objects. Geometries that are missing from `measures` are measured here."""
    measures = measures | measure_geometries(each for each in changed.values() if each.get("geometry") not in measures)
    # Objects with the same changed fields share one statement.
    groups: dict[tuple[bool, tuple[str, ...]], list[tuple[Any, ...]]] = defaultdict(list)
    for object_id, fields in changed.items():
        is_new = object_id not in current
        version = 1 if is_new else current[object_id]["version"] + 1
        measured = measures[fields["geometry"]] if "geometry" in fields else ()
        row = *fields.values(), *measured, version, photo.revision, photo.id, object_id
        groups[is_new, tuple(fields)].append(row)
    for (is_new, names), rows in groups.items():
        measured_columns = _MEASURED_COLUMNS if "geometry" in names else ()
        columns = *(COLUMNS[name] for name in names), *measured_columns, "version", "revision"
        if is_new:
            insert_rows(PhotoObject, (*columns, *_KEY_COLUMNS), rows)
        else:
            update_rows(PhotoObject, columns, _KEY_COLUMNS, rows)


def write_counts(photo: Photo, current: dict[UUID, Fields], changed: dict[UUID, Fields]) -> bool:
    """Update the class counts of `photo`, and return whether any changed."""
    after = [current.get(object_id, {}) | fields for object_id, fields in changed.items()]
    deltas = Counter(fields["class"] for fields in after if not fields["deleted"])
    deltas.subtract(fields["class"] for fields in current.values() if not fields["deleted"])
    if not any(deltas.values()):
        return False
    # `apply_edit` saves these with the revision, in one UPDATE.
    photo.object_count += deltas.total()
    photo.unnamed_count += deltas[None]
    rows = {row.label_class_id: row for row in _select_class_counts(photo.id)}
    added = []
    for class_id, delta in deltas.items():
        if not delta:
            continue
        if (row := rows.get(class_id)) is None:
            added.append((class_id, delta))
        elif row.count + delta:
            update_where(ClassCount, {"id": row.id}, count=row.count + delta)
        else:
            row.delete()
    if added:
        insert_rows(ClassCount, ["label_class_id", "count"], added, photo=photo)
    return True


@prepare_query
def _select_class_counts(photo_id: int) -> QuerySet[ClassCount]:
    return ClassCount.objects.filter(photo=photo_id)


def measure_geometries(objects: Iterable[Mapping[str, Any]]) -> Measures:
    """Return [left, top, right, bottom, area] in photo pixels for each packed geometry in `objects`."""
    geometries = [fields["geometry"] for fields in objects if "geometry" in fields]
    if not geometries:
        return {}
    shapes = np.array(unpack_many(geometries), dtype=object)
    return dict(zip(geometries, np.column_stack([shapely.bounds(shapes), shapely.area(shapes)]).tolist(), strict=True))
