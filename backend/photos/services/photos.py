"""Updates, moves, soft-deletes and restores photos."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from backend.accounts.models import Actor
from backend.core.exceptions import NotFound
from backend.core.realtime.events import get_photo_group, publish_project_change, recheck_access
from backend.jobs.services.jobs import cancel_jobs
from backend.photos.models import Lot, Photo, PhotoState
from backend.photos.selectors import lock_photo
from backend.photos.services.lots import get_or_create_lot, require_lot_access
from backend.photos.services.states import publish_photo, record_photo_change, require_editable
from backend.photos.validators import clean_text
from backend.projects.models import Project, Role
from backend.projects.permissions import lock_project, require_role


def update_photo(*, user: Actor, photo: Photo, **fields: Any) -> Photo:
    """Set `name` or `mm_per_pixel` from `fields`, and return the updated photo."""
    with lock_photo(photo.id) as photo:
        require_editable(user, photo)
        name, scale = clean_text(fields.get("name", photo.name)), fields.get("mm_per_pixel", photo.mm_per_pixel)
        if name != photo.name:
            require_lot_access(user, [photo.lot], "rename its photos")
            record_photo_change(user, [photo], "photo", "renamed", field="name", before=photo.name, after=name)
        if scale != photo.mm_per_pixel:
            what = "calibrated" if scale else "calibration removed"
            record_photo_change(
                user, [photo], "scale", what, field="mm_per_pixel", before=photo.mm_per_pixel, after=scale
            )
        photo.name, photo.mm_per_pixel = name, scale
        photo.save(update_fields=["name", "mm_per_pixel"])
        publish_photo(photo)
    return photo


@transaction.atomic
def move_photos_to_lot(*, user: Actor, project: Project, photo_ids: Sequence[int], lot: str) -> None:
    """Move the photos `photo_ids` to the lot named `lot`. A blank `lot` removes them from their lots."""
    lock_project(user, project, Role.LABELER)
    target = get_or_create_lot(user, project, lot)
    photos = get_selected_photos(project, photo_ids).exclude(lot=target)
    by_lot: dict[Lot | None, list[Photo]] = defaultdict(list)
    # The row locks keep a photo from being submitted between the check and the move.
    locked = list(photos.select_for_update(no_key=True).only("project", "lot", "revision").order_by("id"))
    lots = project.lots.in_bulk({photo.lot_id for photo in locked})
    for photo in locked:
        by_lot[lots.get(photo.lot_id)].append(photo)
    if not by_lot:
        return
    require_lot_access(user, [*by_lot, target], "move photos into or out of it")
    if photos.filter(state=PhotoState.APPROVED).exists():
        require_role(user, project, Role.REVIEWER)
    what = f"moved to {target.name}" if target else "taken out of its lot"
    for source, moved in by_lot.items():
        before, after = (each.name if each else None for each in (source, target))
        record_photo_change(user, moved, "lot", what, field="lot", before=before, after=after)
    photos.update(lot=target)
    publish_project_change(project.id, "photos")


@transaction.atomic
def soft_delete_photos(*, user: Actor, project: Project, photo_ids: Sequence[int]) -> None:
    require_role(user, project, Role.OWNER)
    photos = get_selected_photos(project, photo_ids).filter(deleted_at=None)
    record_photo_change(
        user, photos.only("project", "revision"), "bin", "moved to the bin", field="in_bin", before=False, after=True
    )
    photos.update(deleted_at=timezone.now())
    cancel_jobs(user=user, project=project, jobs=project.jobs.filter(photo_id__in=photo_ids))
    recheck_access(*map(get_photo_group, photo_ids))
    publish_project_change(project.id, "photos")


@transaction.atomic
def restore_photos(*, user: Actor, project: Project, photo_ids: Sequence[int]) -> None:
    require_role(user, project, Role.OWNER)
    photos = get_selected_photos(project, photo_ids).exclude(deleted_at=None)
    record_photo_change(
        user,
        photos.only("project", "revision"),
        "bin",
        "restored from the bin",
        field="in_bin",
        before=True,
        after=False,
    )
    photos.update(deleted_at=None)
    publish_project_change(project.id, "photos")


def get_selected_photos(project: Project, photo_ids: Sequence[int]) -> QuerySet[Photo]:
    """Return the photos `photo_ids`. Raise NotFound if any is not in `project`."""
    photos = project.photos.filter(id__in=photo_ids)
    if photos.count() != len(set(photo_ids)):
        raise NotFound("One of the photos is not in this project.")
    return photos
