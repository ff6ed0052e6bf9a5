"""Ingests a single photo from any source."""

import hashlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from django.conf import settings
from django.db import transaction
from django.dispatch import Signal

from backend.accounts.models import Actor, to_actor, to_stored_user
from backend.core.exceptions import TooLarge
from backend.core.files import create_draft_directory
from backend.core.realtime.events import publish_project_change
from backend.core.resources import release_connection
from backend.jobs.models import Job
from backend.jobs.services.jobs import enqueue_job
from backend.photos.models import Photo
from backend.photos.services.lots import SourceDirectory, resolve_lot
from backend.photos.services.states import record_photo_change
from backend.photos.services.storage import has_intact_original, retry_jobs_after_repair, store_original
from backend.photos.validators import clean_text
from backend.projects.models import Project, Role
from backend.projects.permissions import require_role
from labeling.photo import verify_photo

MAX_PHOTO_BYTES = 4 * 2**30

prelabel_requested = Signal()  # photo, user; sent inside the transaction


@dataclass(frozen=True)
class AddPhotoResult:
    photo: Photo
    outcome: Literal["added", "duplicate", "repaired", "in_bin"]


def add_photo(
    *,
    user: Actor,
    project: Project,
    content: IO[bytes],
    path: str,
    lot: str = "",
    directory: SourceDirectory | None = None,
    new_lot: bool = False,
    prelabel: bool = True,
) -> AddPhotoResult:
    """Store `content` as a photo, unless `project` has one with the same hash. `path` is its relative path.

    If that photo's stored original is missing or damaged, `content` replaces it. `resolve_lot` chooses the lot from
    `lot`, `directory` and `new_lot`.
    """
    require_role(user, project, Role.LABELER)
    path = clean_text(path.replace("\\", "/"))
    with create_draft_directory(settings.DATA_DIR / "tmp") as draft_directory:
        draft = draft_directory / "photo"
        sha256 = _copy_and_hash(content, draft, path)
        if duplicate := _find_duplicate(project, sha256):
            return duplicate if has_intact_original(duplicate.photo) else _repair_original(duplicate, draft)
        release_connection()
        info = verify_photo(draft, path)
        photo = Photo(
            project=project,
            name=PurePosixPath(path).name[-255:] or f"photo{info.suffix}",
            source_path=path,
            sha256=sha256,
            suffix=info.suffix,
            byte_size=draft.stat().st_size,
            width=info.width,
            height=info.height,
            added_by=to_stored_user(user),
        )
        # Store the file first: a crash may leave a file without a row, but never a row without its file.
        store_original(photo, draft)
    return _create_photo_record(user, photo, lot, directory or SourceDirectory(""), new_lot, prelabel)


def describe_photo(photo: Photo) -> str:
    """Return the name of `photo` with its lot, since cameras reuse file names."""
    return f"{photo.name} in the lot {photo.lot.name}" if photo.lot else photo.name


def request_prelabel(photo: Photo) -> None:
    if photo.project.prelabel_new_photos:
        prelabel_requested.send(Photo, photo=photo, user=to_actor(photo.added_by))


@transaction.atomic
def _create_photo_record(
    user: Actor, photo: Photo, lot: str, directory: SourceDirectory, new_lot: bool, prelabel: bool
) -> AddPhotoResult:
    photo.project = project = Project.objects.select_for_update(no_key=True).get(id=photo.project_id)
    if duplicate := _find_duplicate(project, photo.sha256):
        return duplicate
    # Labelers may add to a locked lot, as retakes require: the report is provisional until the photo is approved.
    photo.lot = resolve_lot(user, project, directory, name=lot, new_lot=new_lot)
    photo.save()
    if photo.lot:
        name = photo.lot.name
        record_photo_change(user, [photo], "lot", f"added to {name}", field="lot", before=None, after=name)
    enqueue_job(Job.Kind.BUILD_PYRAMID, project=project, photo_id=photo.id)
    if prelabel:
        request_prelabel(photo)
    publish_project_change(project.id, "photos")
    return AddPhotoResult(photo, "added")


def _repair_original(duplicate: AddPhotoResult, draft: Path) -> AddPhotoResult:
    store_original(duplicate.photo, draft)
    retry_jobs_after_repair(duplicate.photo)
    publish_project_change(duplicate.photo.project_id, "photos")
    return duplicate if duplicate.outcome == "in_bin" else AddPhotoResult(duplicate.photo, "repaired")


def _find_duplicate(project: Project, sha256: str) -> AddPhotoResult | None:
    photo = project.photos.filter(sha256=sha256).first()
    return AddPhotoResult(photo, "in_bin" if photo.deleted_at else "duplicate") if photo else None


def _copy_and_hash(content: IO[bytes], target: Path, name: str) -> str:
    digest = hashlib.sha256()
    with target.open("wb") as file:
        while chunk := content.read(2**20):
            digest.update(chunk)
            file.write(chunk)
            if file.tell() > MAX_PHOTO_BYTES:
                raise TooLarge(f"{name}: the file is past the limit of {MAX_PHOTO_BYTES >> 30} GB.")
    return digest.hexdigest()
