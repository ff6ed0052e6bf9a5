"""Discards data derived from TIFFs and PNGs that earlier versions decoded incorrectly, such as 12-bit samples.

A migration also calls this, so the models come from `apps`.
"""

import logging
from pathlib import Path
from typing import Any

import pyvips
import tifffile
from django.apps.registry import Apps
from django.conf import settings
from django.db import transaction
from django.db.models import F

from backend.jobs.models import Job, Queue
from backend.photos.services.storage import get_original_path
from labeling.errors import PhotoError
from labeling.photo import open_photo, read_photo_info
from labeling.tone_mapping import WHITE_LEVELS, iter_strips

logger = logging.getLogger(__name__)
MAX_MEAN_DIFFERENCE = 1  # in 8-bit levels; less is rounding
REREAD_NOTE = "An earlier version misread this file's samples. Check its objects, and pre-label and export it again."


def reread_photo(apps: Apps, alias: str, photo: Any) -> bool:
    """Invalidate the derived data of `photo` if it was decoded incorrectly. Return False if its original is missing."""

    def get_rows(label: str) -> Any:
        return apps.get_model(label).objects.using(alias)

    def log_event(what: str, note: str) -> None:
        get_rows("photos.TrailEntry").create(photo=photo, revision=photo.revision, event="photo", what=what, note=note)
        logger.warning("%s, photo %s (%s): %s", photo.project.name, photo.id, photo.name, note)

    if not (path := get_original_path(photo)).is_file():
        return False
    try:
        read_photo_info(path, photo.name)
        if not _was_misread(path):
            return True
    except PhotoError as error:
        # Its pyramid is kept, since that is what its objects were drawn on.
        log_event("no longer readable", f"{error} Add a readable file, and move this photo to the bin.")
        return True
    except pyvips.Error:
        return True  # damaged, so its pyramid may be the only copy of its pixels
    (settings.DATA_DIR / "pyramids" / photo.sha256[:2] / f"{photo.sha256}.zip").unlink(missing_ok=True)
    with transaction.atomic(using=alias):
        get_rows("traits.Measurements").filter(photo=photo).delete()
        get_rows("traits.Study").filter(project=photo.project).update(basis="")
        embeddings = get_rows("suggestions.Embeddings").filter(photo=photo)
        if embeddings.update(records=b"", foreground=b"", photo_defects=[], version=F("version") + 1):
            get_rows("jobs.Job").create(
                kind=Job.Kind.EMBED_OBJECTS, queue=Queue.MODELS, priority=-5, project=photo.project, photo_id=photo.id
            )
        # A model that found nothing on a black image has not searched the photo.
        if not get_rows("annotations.PhotoObject").filter(photo=photo, deleted=False).exists():
            get_rows("photos.Photo").filter(id=photo.id, examined_by="model").update(
                examined_by="", examined_revision=0
            )
        log_event("pixels corrected", REREAD_NOTE)
    return True


def _load_legacy_image(path: Path) -> pyvips.Image:
    return pyvips.Image.new_from_source(pyvips.Source.new_from_file(str(path)), "", access="sequential")


def _convert_legacy_image(image: pyvips.Image) -> pyvips.Image:
    profile = image.get("icc-profile-data") if image.get_typeof("icc-profile-data") else b""
    if profile[16:20] in (b"RGB ", b"GRAY", b"CMYK") and b"sRGB" not in profile:
        image = image.icc_transform("srgb", embedded=True, depth=8)
    image = image.colourspace("srgb")
    return (image.flatten(background=255) if image.hasalpha() else image)[:3].cast("uchar")


def _was_misread(path: Path) -> bool:
    """Return whether the legacy decoding differs.

    The whole file is decoded only if its header and strips are inconclusive.
    """
    image = _load_legacy_image(path)
    if path.suffix == ".png" or image.bands == 1 or (image.bands == 3 and image.interpretation in ("srgb", "rgb16")):
        if image.format == "uchar":
            return False
        is_unsigned = image.format == "ushort" and not _is_white_zero(path)
        if is_unsigned and not image.hasalpha() and any(each.max() > WHITE_LEVELS[-2] for each in iter_strips(image)):
            return False
    with open_photo(path) as current:
        legacy = _convert_legacy_image(_load_legacy_image(path))
        if legacy.get_typeof("orientation") and legacy.get("orientation") != 1:
            legacy = legacy.copy_memory().autorot()
        return (current - legacy).abs().avg() > MAX_MEAN_DIFFERENCE


def _is_white_zero(path: Path) -> bool:
    if path.suffix != ".tif":
        return False
    with tifffile.TiffFile(path) as tiff:
        return tiff.pages.first.photometric == tifffile.PHOTOMETRIC.MINISWHITE
