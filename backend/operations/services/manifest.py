"""The manifest and layout of a backup. A backup file is a zip; a backup directory has one state per run."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from backend.core.exceptions import ServiceError
from backend.operations.services.stored_files import ReadablePath
from labeling.archives import ZIP_READ_ERRORS, open_archive

TIMESTAMP_FORMAT = "%Y%m%d-%H%M%S-%f"
MANIFEST_NAME = re.compile(r"manifest-(\d{8}-\d{6}-\d{6})\.json")
DATABASE_NAME = re.compile(r"database-(\d{8}-\d{6}-\d{6})\.sqlite3")

Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Manifest(BaseModel):
    format: Literal[1]
    version: str
    created_at: datetime
    database: str = Field(pattern=r"^database-[\w-]+\.sqlite3$")
    database_sha256: Sha256
    files: dict[str, Sha256]  # the expected checksums, by `StoredFile.name`


@dataclass(frozen=True)
class BackupState:
    """One finished run: a manifest and its database snapshot."""

    manifest_name: str
    database_name: str
    manifest: Manifest | None  # None if it is damaged


@dataclass(frozen=True)
class OpenBackup:
    root: ReadablePath
    states: list[BackupState]  # newest first


@contextmanager
def open_backup(path: Path) -> Iterator[OpenBackup]:
    """Yield the root and states of `path`: a zip, a backup directory, or one manifest in such a directory."""
    if path.is_dir():
        yield OpenBackup(path, list_states(path))
    elif path.suffix.lower() == ".json":
        state = _read_state(path.parent, path.name)
        yield OpenBackup(path.parent, [state] if state else [])
    else:
        with open_archive(path, str(path), max_files=None) as archive:
            root = zipfile.Path(archive)
            yield OpenBackup(root, list_states(root))


def list_states(root: ReadablePath) -> list[BackupState]:
    """Return the states under `root`, the newest first. Unrelated files are ignored."""
    names = sorted((path.name for path in root.iterdir() if MANIFEST_NAME.fullmatch(path.name)), reverse=True)
    return [state for name in names if (state := _read_state(root, name))]


def merge_checksums(states: Sequence[BackupState]) -> dict[str, str]:
    """Return the newest checksum that `states` record for each file name."""
    manifests = [state.manifest for state in reversed(states) if state.manifest]
    return {name: checksum for manifest in manifests for name, checksum in manifest.files.items()}


def _read_state(root: ReadablePath, name: str) -> BackupState | None:
    """Return the state of the manifest `name`, or None if it is invalid and has no database snapshot in `root`."""
    is_newer_format = False
    try:
        manifest = Manifest.model_validate_json((root / name).read_bytes())
        return BackupState(name, manifest.database, manifest)
    except ValidationError as error:
        is_newer_format = any(each["type"] == "literal_error" for each in error.errors())
    except ZIP_READ_ERRORS:
        pass
    match = MANIFEST_NAME.fullmatch(name)
    if not match or not (root / (database_name := f"database-{match[1]}.sqlite3")).exists():
        return None
    if is_newer_format:
        raise ServiceError(f"{root / name}: a newer Grainmark wrote this backup. Upgrade to use it.")
    return BackupState(name, database_name, None)
