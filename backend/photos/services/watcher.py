"""Polls a directory that a camera writes to. Its files are never modified."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath

from django.db import close_old_connections

from backend.accounts.models import COMMAND_LINE
from backend.core.exception_handlers import to_service_error
from backend.core.exceptions import ServiceError
from backend.photos.services.sources import (
    IngestionResult,
    ingest_photos,
    is_photo_candidate,
    is_zip,
    list_photo_sources,
)
from backend.photos.validators import clean_text, validate_name_encoding
from backend.projects.models import Project

# Cameras and copy programs rename these when they have finished.
UNFINISHED_SUFFIXES = (".tmp", ".part", ".partial", ".crdownload", ".filepart", "~")

FileSignature = tuple[int, int]  # size in bytes, mtime in nanoseconds


class DirectoryWatcher:
    def __init__(self, project: Project, directory: Path, lot_pattern: str = "", name_encoding: str = "") -> None:
        validate_name_encoding(name_encoding)
        try:
            self._lot_pattern = re.compile(lot_pattern) if lot_pattern else None
        except re.error as error:
            raise ServiceError(f"The lot pattern is not a regular expression: {error}.") from error
        self._project, self._directory = project, directory.resolve()
        self._name_encoding = name_encoding
        self._last_failure = ""
        self._last_seen: dict[Path, FileSignature] = {}
        self._processed: dict[Path, FileSignature] = {}

    def poll_directory(self) -> Iterator[IngestionResult]:
        """Ingest each file that is unchanged since the previous poll, and yield the results.

        A partly written file fails to decode, and is retried once it has grown. A failure with another cause, such as a
        full disk, is reported once, and the file is retried at each poll.
        """
        before, self._last_seen = self._last_seen, self._read_signatures()
        for path, signature in sorted(self._last_seen.items()):
            if signature[0] and before.get(path) == signature and self._processed.get(path) != signature:
                try:
                    yield from self._import_file(path)
                except Exception as error:
                    close_old_connections()
                    cause = str(to_service_error(error) or error)
                    if cause != self._last_failure:
                        name = clean_text(path.name)
                        yield IngestionResult(
                            name, "refused", detail=f"{name}: not added yet, and will be retried. {cause}"
                        )
                    self._last_failure = cause
                else:
                    self._processed[path], self._last_failure = signature, ""

    def _import_file(self, path: Path) -> Iterator[IngestionResult]:
        relative_path = path.relative_to(self._directory).as_posix()
        # A photo at the top level has no lot, while a zip there counts as a subdirectory.
        display_path = (
            f"{self._directory.name}/{relative_path}"
            if "/" in relative_path or is_zip(relative_path)
            else relative_path
        )
        with ExitStack() as archives:
            for source in list_photo_sources(path, display_path, archives, str(path), self._name_encoding):
                lot = self._extract_lot_name(PurePosixPath(source.path).name)
                yield from ingest_photos(user=COMMAND_LINE, project=self._project, sources=[source], lot=lot)

    def _read_signatures(self) -> dict[Path, FileSignature]:
        signatures = {}
        for path in self._directory.rglob("*"):
            name = path.relative_to(self._directory).as_posix()
            with suppress(OSError):
                if is_photo_candidate(name) and not name.lower().endswith(UNFINISHED_SUFFIXES) and path.is_file():
                    stat = path.stat()
                    signatures[path] = stat.st_size, stat.st_mtime_ns
        return signatures

    def _extract_lot_name(self, name: str) -> str:
        match = self._lot_pattern.search(name) if self._lot_pattern else None
        return (match[1] if match.groups() else match[0]) or "" if match else ""
