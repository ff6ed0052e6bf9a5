"""The immutable files that the database references and that cannot be rebuilt."""

import hashlib
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django.conf import settings

from backend.core.files import move_durably
from backend.core.formatting import format_list
from backend.datasets.models import Export, LabelImport
from backend.photos.models import Photo
from backend.photos.services.storage import StoredPyramid, get_original_path
from labeling.archives import ZIP_READ_ERRORS

ReadablePath = Path | zipfile.Path


@dataclass(frozen=True)
class StoredFile:
    path: Path  # in the data directory
    label: str  # the display name
    photo: Photo | None = None
    is_zip: bool = False

    @property
    def name(self) -> str:
        """The path relative to the data directory or to a backup."""
        return self.path.relative_to(settings.DATA_DIR).as_posix()

    @property
    def description(self) -> str:
        return f"{self.label} ({self.name})"

    def get_expected_checksum(self, recorded: dict[str, str]) -> str | None:
        """Return the photo's SHA-256, or else the checksum in `recorded`, in which 0.1.0 also listed damaged photos."""
        return self.photo.sha256 if self.photo else recorded.get(self.name)

    def verify_file(self, path: Path, expected: str | None) -> str | None:
        """Return the checksum of `path` if it is an intact version of this file, or else None."""
        checksum = compute_checksum(path)
        return checksum if self._is_intact(path, checksum, expected) else None

    def verify_original(self, recorded: dict[str, str]) -> str | None:
        """Return the result of `verify_file` for the file in the data directory."""
        # An export that is written again after a restore differs in its timestamps, so its own CRCs decide.
        return self.verify_file(self.path, None if self.is_zip else self.get_expected_checksum(recorded))

    def restore_from(self, backup_root: ReadablePath, expected: str | None, temporary_path: Path) -> bool:
        """Restore this file from `backup_root`. Return False, and change nothing, if it has no intact copy."""
        if not self.copy_verified(backup_root / self.name, self.path, expected, temporary_path):
            return False
        if self.photo:  # its pyramid may show the damaged original
            StoredPyramid(self.photo).path.unlink(missing_ok=True)
        return True

    def copy_verified(
        self, source: ReadablePath, target: Path, expected: str | None, temporary_path: Path
    ) -> str | None:
        """Copy `source` to `target` through `temporary_path`, and return its checksum.

        Return None if it is not intact.
        """
        with temporary_path.open("wb") as output:
            checksum = compute_checksum(source, output)
        if not self._is_intact(temporary_path, checksum, expected):
            return None
        move_durably(temporary_path, target)
        return checksum

    def _is_intact(self, path: Path, checksum: str | None, expected: str | None) -> bool:
        if checksum is None:
            return False
        if expected:
            return checksum == expected
        return not self.is_zip or has_valid_crcs(path)


def list_stored_files() -> list[StoredFile]:
    """Return each stored file once, including those of deleted photos."""
    photos = Photo.objects.only("name", "sha256", "suffix", "width", "height").order_by("id")
    exports = Export.objects.exclude(byte_size=None).only("uuid").order_by("id")
    imports = LabelImport.objects.only("uuid", "name").order_by("id")
    files = [
        *(StoredFile(get_original_path(photo), photo.name, photo) for photo in photos),
        *(StoredFile(export.path, f"export {export.id}", is_zip=True) for export in exports),
        *(StoredFile(label_import.path, label_import.name) for label_import in imports),
    ]
    return list({file.path: file for file in files}.values())


def format_labels(files: Sequence[StoredFile]) -> str:
    return format_list([file.label for file in files])


def compute_checksum(source: ReadablePath, output: IO[bytes] | None = None) -> str | None:
    """Return the SHA-256 of `source`, or None on a read error. Also copy it to `output`, whose errors propagate."""
    digest = hashlib.sha256()
    for chunk in _read_chunks(source):
        if chunk is None:
            return None
        digest.update(chunk)
        if output:
            output.write(chunk)
    return digest.hexdigest()


def _read_chunks(source: ReadablePath) -> Iterator[bytes | None]:
    """Yield the content of `source` in chunks, and None after a read error."""
    try:
        with source.open("rb") as file:
            while chunk := file.read(2**20):
                yield chunk
    except ZIP_READ_ERRORS:
        yield None


def has_valid_crcs(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except ZIP_READ_ERRORS:
        return False
