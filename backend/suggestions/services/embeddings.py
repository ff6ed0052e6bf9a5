"""Stores each object's features. An object is embedded again only if its outline changes."""

import zlib
from collections.abc import Sequence
from dataclasses import astuple

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from backend.annotations.selectors.objects import get_active_objects
from backend.photos.models import Photo
from backend.photos.services.storage import open_pyramid, verify_original
from backend.suggestions.models import Embeddings
from labeling.classification.features import FEATURES, extract_features, extract_features_from_reader
from labeling.foreground import find_foreground
from labeling.masks import Mask
from labeling.packing import unpack_many
from labeling.photo import read_photo
from labeling.photo_defects import find_photo_defects
from labeling.progress import Progress, ignore_progress

EMBEDDING_DTYPE = np.dtype([("object", "<i8"), ("outline", "<u4"), ("features", FEATURES)])  # in the order of `object`
_MAX_TILE_READ_OBJECTS = 50  # up to this count, reading tiles is faster than decoding the photo


def embed_photo(photo: Photo, progress: Progress = ignore_progress) -> None:
    """Embed the new and changed objects of `photo`. It runs a model, so call it only on the models queue."""
    objects = list(get_active_objects(photo).order_by("id").values_list("id", "geometry"))
    ids, outlines = [row[0] for row in objects], [row[1] for row in objects]
    stored = get_embeddings(photo)
    records, is_embedded = match_embedding_records(stored, ids, outlines)
    new = np.flatnonzero(~is_embedded)
    if not len(new) and stored.foreground:
        return

    shapes = unpack_many([outlines[row] for row in new])
    if (
        stored.foreground
        and len(new) <= _MAX_TILE_READ_OBJECTS
        and shapely.area(shapes).sum() < photo.width * photo.height / 4
    ):
        records["features"][new] = extract_features_from_reader(open_pyramid(photo).read, photo.size, shapes, progress)
    else:
        pixels = read_photo(verify_original(photo))
        records["features"][new] = extract_features(pixels, shapes, progress)
        all_shapes = np.array(unpack_many(outlines), object)
        foreground = find_foreground(pixels, all_shapes)
        stored.photo_defects = [astuple(defect) for defect in find_photo_defects(pixels, all_shapes, foreground)]
        mask = foreground.mask.astype(np.uint8)
        stored.foreground = cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_BILEVEL, 1])[1].tobytes()
    stored.records, stored.version = records.tobytes(), stored.version + 1
    stored.save()


def get_embeddings(photo: Photo) -> Embeddings:
    """Return the Embeddings row of `photo`, or an unsaved empty one."""
    return Embeddings.objects.filter(photo=photo).first() or Embeddings(photo=photo, version=0)


def match_embedding_records(
    stored: Embeddings, ids: Sequence[int], outlines: Sequence[str]
) -> tuple[NDArray[np.void], NDArray[np.bool_]]:
    """Return an (N,) `EMBEDDING_DTYPE` array for `ids`, and an (N,) mask of those with features for their
    `outlines`.
    """
    records = np.zeros(len(ids), EMBEDDING_DTYPE)
    records["object"], records["outline"] = ids, [zlib.crc32(outline.encode()) for outline in outlines]
    stored_records = np.frombuffer(stored.records, EMBEDDING_DTYPE)
    if not len(stored_records):
        return records, np.zeros(len(ids), bool)
    stored_records = stored_records[
        np.searchsorted(stored_records["object"], records["object"]).clip(max=len(stored_records) - 1)
    ]
    is_embedded = (stored_records["object"] == records["object"]) & (stored_records["outline"] == records["outline"])
    records[is_embedded] = stored_records[is_embedded]
    return records, is_embedded


def decode_foreground(stored: Embeddings) -> Mask | None:
    """Return the foreground mask in `stored`, or None if it has not been computed."""
    png = np.frombuffer(stored.foreground, np.uint8)
    return cv2.imdecode(png, cv2.IMREAD_GRAYSCALE) > 0 if len(png) else None


def get_comparable_scale(scale: float | None, other_scale: float | None) -> float:
    """Return the pixel size of a photo with `scale` in the unit of one with `other_scale` (mm or px), or NaN."""
    return (scale or 1) if bool(scale) == bool(other_scale) else np.nan
