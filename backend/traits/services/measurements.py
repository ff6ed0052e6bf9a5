"""Stores each object's traits, in pixels. An object is measured again only if its outline changes."""

import threading
import zlib
from collections.abc import Iterator
from functools import partial

import numpy as np
import shapely
from django.db.models import F, QuerySet
from numpy.typing import NDArray

from backend.annotations.selectors.objects import get_active_objects
from backend.jobs.services.runner import run_cancellable
from backend.photos.models import Photo
from backend.photos.services.storage import verify_original
from backend.traits.models import Measurements
from labeling.packing import unpack_many
from labeling.photo import read_photo
from labeling.progress import Progress, ignore_progress
from labeling.traits import TRAITS, measure

NO_CLASS = 0
MEASUREMENT_DTYPE = np.dtype(
    [
        ("key", "<i8"),
        ("uuid", "V16"),
        ("class", "<i8"),
        ("outline", "<u4"),
        ("centre", "<f4", 2),
        ("values", "<f4", len(TRAITS)),
    ]
)
_PHOTOS_PER_QUERY = 20
_decode_lock = threading.Lock()  # limits concurrent downloads to one decoded photo in memory


def filter_unmeasured(photos: QuerySet[Photo]) -> QuerySet[Photo]:
    """Return the `photos` that have no measurements for their current revision."""
    return photos.exclude(id__in=photos.filter(measurements__revision=F("revision")).values("id"))


def iter_measurements(photos: QuerySet[Photo]) -> Iterator[tuple[Photo, NDArray[np.void]]]:
    """Yield each photo with an (N,) `MEASUREMENT_DTYPE` array of its objects, and measure it if necessary."""
    remaining, last_id = photos.select_related("project", "lot", "measurements").order_by("id"), 0
    while page := list(remaining.filter(id__gt=last_id)[:_PHOTOS_PER_QUERY]):
        for photo in page:
            yield photo, get_or_compute_measurements(photo)
        last_id = page[-1].id


def get_or_compute_measurements(photo: Photo, progress: Progress = ignore_progress) -> NDArray[np.void]:
    """Return an (N,) `MEASUREMENT_DTYPE` array of the objects of `photo`, and store it if it was outdated."""
    stored = getattr(photo, "measurements", None)
    stored_records = np.frombuffer(stored.records if stored else b"", MEASUREMENT_DTYPE)
    if stored and stored.revision == photo.revision:
        return stored_records
    records = _measure_objects(photo, stored_records, progress)
    Measurements.objects.update_or_create(
        photo=photo, defaults={"revision": photo.revision, "records": records.tobytes()}
    )
    return records


def _measure_objects(photo: Photo, stored_records: NDArray[np.void], progress: Progress) -> NDArray[np.void]:
    objects = list(get_active_objects(photo).order_by("id").values_list("id", "uuid", "label_class", "geometry"))
    cached_records = {(int(record["key"]), int(record["outline"])): record for record in stored_records}
    records, new = np.zeros(len(objects), MEASUREMENT_DTYPE), {}
    for row, (key, uuid, class_id, outline) in enumerate(objects):
        checksum = zlib.crc32(outline.encode())
        if (key, checksum) in cached_records:
            records[row] = cached_records[key, checksum]
        else:
            records[row], new[row] = (key, uuid.bytes, NO_CLASS, checksum, 0, 0), outline
        records["class"][row] = class_id or NO_CLASS
    if new:
        shapes = unpack_many(list(new.values()))
        records["centre"][list(new)] = shapely.get_coordinates(shapely.centroid(shapes))
        # Not from the pyramid, whose compression would change the texture.
        with _decode_lock:
            pixels = run_cancellable(partial(read_photo, verify_original(photo)), progress, 0, "Reading the photo")
            records["values"][list(new)] = measure(pixels, shapes, progress)
    return records
