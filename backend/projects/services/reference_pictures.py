"""A class's reference pictures. They are re-encoded as JPEG, so that only pixel data is ever served."""

from collections.abc import Sequence
from pathlib import Path

import pyvips
from django.db import transaction

from backend.accounts.models import Actor
from backend.core.exceptions import ServiceError, TooLarge
from backend.projects.models import LabelClass, ReferencePicture
from backend.projects.permissions import lock_project
from backend.projects.services.audit import record_changes
from backend.projects.services.classes import publish_class_changes
from labeling.photo import open_photo, verify_photo

MAX_PICTURES = 20
MAX_BYTES = 200 * 2**20
MAX_SIDE = 2048
THUMBNAIL_SIDE = 256


def read_picture(path: Path, name: str) -> bytes:
    """Return the image at `path` as a JPEG of at most `MAX_SIDE` pixels a side. `name` is for error messages."""
    if path.stat().st_size > MAX_BYTES:
        raise TooLarge(f"{name}: the file is past the limit of {MAX_BYTES >> 20} MB.")
    verify_photo(path, name)
    with open_photo(path) as image:
        return image.thumbnail_image(MAX_SIDE, size="down", no_rotate=True).jpegsave_buffer(Q=92, keep="none")


def create_thumbnail(jpeg: bytes) -> bytes:
    return pyvips.Image.thumbnail_buffer(jpeg, THUMBNAIL_SIDE, size="down").jpegsave_buffer(Q=85, keep="none")


def validate_picture_count(label_class: LabelClass, added_count: int) -> None:
    if label_class.pictures.count() + added_count > MAX_PICTURES:
        raise ServiceError(f"A class can have {MAX_PICTURES} reference pictures at most.")


@transaction.atomic
def add_pictures(*, user: Actor, label_class: LabelClass, jpegs: Sequence[bytes]) -> None:
    """Add `jpegs` to `label_class`, skipping duplicates."""
    lock_project(user, label_class.project)
    validate_picture_count(label_class, len(jpegs))
    previous_count = label_class.pictures.count()
    for jpeg in jpegs:
        ReferencePicture.objects.get_or_create(label_class=label_class, jpeg=jpeg)
    _publish_picture_change(user, label_class, previous_count)


@transaction.atomic
def remove_picture(*, user: Actor, picture: ReferencePicture) -> None:
    lock_project(user, picture.label_class.project)
    previous_count = picture.label_class.pictures.count()
    picture.delete()
    _publish_picture_change(user, picture.label_class, previous_count)


def _publish_picture_change(user: Actor, label_class: LabelClass, previous_count: int) -> None:
    # `label_class.pictures` may be a prefetched, and now stale, list.
    count = ReferencePicture.objects.filter(label_class=label_class).count()
    record_changes(user, label_class.project, "class", label_class, {"pictures": previous_count}, {"pictures": count})
    publish_class_changes(label_class.project)
