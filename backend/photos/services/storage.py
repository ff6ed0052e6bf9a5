"""Photo file storage. Originals are content-addressed and immutable; pyramids are a cache."""

import hashlib
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from backend.accounts.models import SYSTEM
from backend.core.exceptions import Conflict, ServiceError
from backend.core.files import move_durably, write_atomically
from backend.core.resources import release_connection
from backend.jobs.models import Job
from backend.jobs.services.jobs import retry_job
from backend.photos.models import Photo
from labeling.errors import PyramidError
from labeling.pyramid import Pyramid, write_pyramid

_REPAIR_ADVICE = "Upload the photo again, or have an admin run `grainmark doctor --backup PATH`."


class OriginalUnavailableError(ServiceError):
    code = "original_unavailable"


def get_original_path(photo: Photo) -> Path:
    return settings.DATA_DIR / "photos" / photo.sha256[:2] / f"{photo.sha256}{photo.suffix}"


def verify_original(photo: Photo) -> Path:
    """Return the original's path. Raise `OriginalUnavailableError` unless its content matches `photo.sha256`."""
    path = get_original_path(photo)
    try:
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == photo.sha256:
                return path
        cause = "is damaged"
    except FileNotFoundError:
        cause = "is missing"
    except OSError as error:
        cause = f"cannot be read ({error.strerror})"
    raise OriginalUnavailableError(f"{photo.name}: the stored original {cause}. {_REPAIR_ADVICE}")


def has_intact_original(photo: Photo) -> bool:
    try:
        verify_original(photo)
    except OriginalUnavailableError:
        return False
    return True


def store_original(photo: Photo, draft: Path) -> None:
    """Store `draft`, which must match `photo.sha256`. Delete the pyramid, which may derive from a damaged original."""
    move_durably(draft, get_original_path(photo))
    StoredPyramid(photo).path.unlink(missing_ok=True)


def retry_jobs_after_repair(photo: Photo) -> None:
    """Retry the jobs that failed in `verify_original`, in every project that has the content of `photo`."""
    photos = Photo.objects.filter(sha256=photo.sha256, deleted_at=None, project__deleted_at=None)
    for job in Job.objects.filter(
        photo_id__in=photos.values("id"), state=Job.State.FAILED, error__endswith=_REPAIR_ADVICE
    ):
        with suppress(Conflict):  # somebody has retried it meanwhile
            retry_job(user=SYSTEM, job=job)


class StoredPyramid(Pyramid):
    """A pyramid that is rebuilt on demand if a tile is missing or damaged, so that viewing waits for no job."""

    def __init__(self, photo: Photo) -> None:
        super().__init__(settings.DATA_DIR / "pyramids" / photo.sha256[:2] / f"{photo.sha256}.zip", photo.size)
        self._photo = photo

    def read_tile(self, level: int, column: int, row: int) -> bytes:
        with suppress(PyramidError):
            return super().read_tile(level, column, row)
        release_connection()
        with FileLock(settings.DATA_DIR / "locks" / f"pyramid-{self._photo.sha256[:2]}"):
            with suppress(PyramidError):  # another process may have built it meanwhile
                return super().read_tile(level, column, row)
            with write_atomically(self.path) as draft:
                write_pyramid(verify_original(self._photo), draft)
            return super().read_tile(level, column, row)


def open_pyramid(photo: Photo) -> Pyramid:
    return StoredPyramid(photo)


def ensure_pyramid(photo: Photo) -> Path:
    """Return the path of the pyramid of `photo`, building it if it cannot be opened."""
    pyramid = StoredPyramid(photo)
    pyramid.read_tile(0, 0, 0)
    return pyramid.path
