"""Detects and repairs missing and damaged files in the data directory."""

from contextlib import suppress
from pathlib import Path

from django.conf import settings

from backend.core.exceptions import ServiceError
from backend.core.files import create_draft_directory
from backend.operations.services.manifest import merge_checksums, open_backup
from backend.operations.services.stored_files import StoredFile, has_valid_crcs, list_stored_files
from backend.photos.models import Photo
from backend.photos.services.storage import (
    OriginalUnavailableError,
    StoredPyramid,
    ensure_pyramid,
    retry_jobs_after_repair,
)
from labeling.errors import PhotoError
from labeling.progress import Progress


def find_damaged_files(progress: Progress, recorded: dict[str, str] | None = None) -> list[StoredFile]:
    """Return the missing and damaged files. `recorded` holds a backup's checksums, the only ones of imported labels."""
    files, damaged = list_stored_files(), []
    for index, file in enumerate(files):
        progress(index / len(files), file.name)
        if not file.verify_original(recorded or {}):
            damaged.append(file)
    return damaged


def repair_files(backup_path: Path, progress: Progress) -> tuple[list[StoredFile], list[StoredFile]]:
    """Replace each damaged file with its verified copy in `backup_path`.

    Return the repaired and the unrepaired files.
    """
    repaired, damaged = [], []
    with open_backup(backup_path) as backup, create_draft_directory(settings.DATA_DIR / "tmp") as temporary_directory:
        # An interrupted first run has no manifest, but its photos can be verified.
        if not backup.states and not (backup.root / "photos").exists():
            raise ServiceError(f"{backup_path}: this is not a Grainmark backup; it has no manifest.")
        recorded = merge_checksums(backup.states)
        for file in find_damaged_files(progress, recorded):
            if file.restore_from(backup.root, file.get_expected_checksum(recorded), temporary_directory / "copy"):
                repaired.append(file)
                if file.photo:
                    retry_jobs_after_repair(file.photo)
            else:
                damaged.append(file)
    return repaired, damaged


def repair_pyramids() -> list[Photo]:
    """Rebuild the pyramids that fail their CRCs, and return their photos."""
    rebuilt = []
    for photo in (file.photo for file in list_stored_files() if file.photo):
        path = StoredPyramid(photo).path
        if path.exists() and not has_valid_crcs(path):
            path.unlink(missing_ok=True)
            # The photo and storage checks report these errors, and opening the photo retries.
            with suppress(OriginalUnavailableError, PhotoError, OSError):
                ensure_pyramid(photo)
                rebuilt.append(photo)
    return rebuilt
