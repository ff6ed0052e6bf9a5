"""Queries for a photo's objects, and for their counts per class."""

from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet, Sum

from backend.annotations.models import PhotoObject
from backend.annotations.services.changes import COLUMNS, Fields
from backend.core.db.prepared import prepare_query
from backend.photos.models import Photo, PhotoState
from backend.projects.models import LabelClass

_NAMES = ["id", "version", *COLUMNS]
_COLUMNS = ["uuid", "version", *COLUMNS.values()]
_IDS_PER_QUERY = 10_000
BULK_QUERY_THRESHOLD = 200  # from this object count on, a query by ids costs more than a few extra queries


def get_active_objects(photo: Photo) -> QuerySet[PhotoObject]:
    return PhotoObject.objects.filter(photo=photo, deleted=False)


def get_object_fields(objects: QuerySet[PhotoObject]) -> list[Fields]:
    """Return `objects` as dicts with the field names of the API and the log, and packed geometry."""
    return [dict(zip(_NAMES, row, strict=True)) for row in objects.values_list(*_COLUMNS)]


def get_objects_by_id(photo: Photo, ids: Iterable[UUID]) -> dict[UUID, Fields]:
    """Return the fields of the objects `ids` on `photo`, by id, including tombstones."""
    requested_ids = list(ids)
    if len(requested_ids) == 1:
        return {row[0]: dict(zip(_NAMES, row, strict=True)) for row in _select_object(photo.id, requested_ids[0])}
    if len(requested_ids) >= BULK_QUERY_THRESHOLD and photo.photo_objects.count() <= 1.5 * len(requested_ids):
        scanned = {each["id"]: each for each in get_object_fields(PhotoObject.objects.filter(photo=photo))}
        return {uuid: fields for uuid in requested_ids if (fields := scanned.get(uuid))}
    return {
        each["id"]: each for objects in iter_object_batches(photo, requested_ids) for each in get_object_fields(objects)
    }


@prepare_query
def _select_object(photo_id: int, object_id: UUID) -> QuerySet[PhotoObject, Any]:
    return PhotoObject.objects.filter(photo=photo_id, uuid=object_id).values_list(*_COLUMNS)


def iter_object_batches(photo: Photo, ids: Iterable[UUID]) -> Iterator[QuerySet[PhotoObject]]:
    """Yield querysets that together cover `ids`, since databases limit the number of query parameters."""
    requested_ids = list(ids)
    for start in range(0, len(requested_ids), _IDS_PER_QUERY):
        yield PhotoObject.objects.filter(photo=photo, uuid__in=requested_ids[start : start + _IDS_PER_QUERY])


def annotate_class_usage(classes: QuerySet[LabelClass]) -> QuerySet[LabelClass]:
    """Return `classes` with `object_count`, `photo_count` and `approved_photos`, counting soft-deleted photos too."""
    return classes.annotate(
        object_count=Sum("counts__count", default=0),
        photo_count=Count("counts"),
        approved_photos=Count("counts", filter=Q(counts__photo__state=PhotoState.APPROVED)),
    ).order_by("number")
