"""Online backups. Only verified content is written, and no verified copy is replaced."""

import zipfile
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.utils import timezone
from filelock import FileLock

from backend.core.exceptions import ServiceError
from backend.core.files import create_draft_directory, remove_abandoned_drafts, write_atomically
from backend.operations.models import Backup
from backend.operations.services.manifest import DATABASE_NAME, TIMESTAMP_FORMAT, Manifest, list_states, merge_checksums
from backend.operations.services.snapshots import save_snapshot, translate_database_errors
from backend.operations.services.stored_files import StoredFile, compute_checksum, format_labels, list_stored_files
from labeling.progress import Progress
from labeling.version import __version__

MAX_RETAINED_STATES = 14


@dataclass
class BackupReport:
    copied_bytes: int = 0
    unsaved: list[StoredFile] = field(default_factory=list)  # neither the original nor a copy is intact
    recoverable: list[StoredFile] = field(default_factory=list)  # only the backup's copy is intact
    warnings: list[str] = field(default_factory=list)  # damage to the backup itself

    def format_error(self, target: Path) -> str:
        """Return a message that lists the damaged originals, or "" if all are intact."""
        sentences = []
        if self.unsaved:
            sentences.append(f"Not saved, since the original is missing or damaged: {format_labels(self.unsaved)}.")
        if self.recoverable:
            sentences.append(
                f"The original is missing or damaged, and the backup keeps its intact copy: "
                f"{format_labels(self.recoverable)}. Run `grainmark doctor --backup {target}`."
            )
        return " ".join([*sentences, "The rest is saved."]) if sentences else ""


def create_backup(target: Path, progress: Progress) -> BackupReport:
    """Write a new zip or, if `target` is a directory, add a state to it. Record the result and return its report."""
    if target.resolve().is_relative_to(settings.DATA_DIR):
        raise ServiceError(f"{target}: a backup cannot be kept inside the data folder.")
    with FileLock(settings.DATA_DIR / "locks" / "backup"), translate_database_errors():
        if target.is_file():
            raise ServiceError(f"{target}: the file exists, and a backup overwrites nothing.")
        record = Backup(target=str(target.resolve()), started_at=timezone.now())
        try:
            report = _write_backup(target, record.started_at, progress)
        except Exception as error:
            record.error = str(error) or type(error).__name__
            record.save()
            raise
        record.copied_bytes, record.error = report.copied_bytes, report.format_error(target)
        record.warning = " ".join(report.warnings)
        record.save()
    return report


def _write_backup(target: Path, created_at: datetime, progress: Progress) -> BackupReport:
    progress(0, "Saving the database")
    with create_draft_directory(settings.DATA_DIR / "tmp") as temporary_directory:
        snapshot = temporary_directory / f"database-{created_at:{TIMESTAMP_FORMAT}}.sqlite3"
        save_snapshot(snapshot)
        # Listed after the snapshot: a file is always stored before the row that names it.
        run = _BackupRun(created_at, snapshot, list_stored_files(), progress)
        write = run.write_directory if target.is_dir() else run.write_zip
        try:
            write(target)
        except OSError as error:  # a failed write names no file, and two disks are involved
            raise ServiceError(f"{target}: {error.strerror}. The backup did not finish.") from error
    # An export or an import may be deleted at any moment.
    report, current_paths = run.report, {file.path for file in list_stored_files()}
    report.unsaved = [file for file in report.unsaved if file.path in current_paths]
    report.recoverable = [file for file in report.recoverable if file.path in current_paths]
    return report


class _BackupRun:
    def __init__(self, created_at: datetime, snapshot: Path, files: list[StoredFile], progress: Progress) -> None:
        self.report = BackupReport(copied_bytes=snapshot.stat().st_size)
        self._created_at, self._snapshot, self._files, self._progress = created_at, snapshot, files, progress
        self._manifest_name = f"manifest-{created_at:{TIMESTAMP_FORMAT}}.json"
        self._checksums: dict[str, str] = {}

    def write_zip(self, target: Path) -> None:
        with write_atomically(target) as temporary_path, zipfile.ZipFile(temporary_path, "w") as archive:
            with archive.open(self._snapshot.name, "w", force_zip64=True) as output:
                database_checksum = compute_checksum(self._snapshot, output)
            for index, file in enumerate(self._files):
                self._progress(index / len(self._files), file.name)
                self._add_to_zip(file, archive)
            archive.writestr(self._manifest_name, self._serialize_manifest(database_checksum))

    def _add_to_zip(self, file: StoredFile, archive: zipfile.ZipFile) -> None:
        # Verified first, because a zip member cannot be removed.
        if checksum := file.verify_original({}):
            self._checksums[file.name] = checksum
            with archive.open(file.name, "w", force_zip64=True) as output:
                is_saved = compute_checksum(file.path, output) == checksum
            if is_saved:
                self.report.copied_bytes += archive.getinfo(file.name).file_size
                return
        self.report.unsaved.append(file)

    def write_directory(self, directory: Path) -> None:
        for pattern in ("photos/*/", "exports/", "imports/"):  # 0.1.0 wrote its temporary files there
            for subdirectory in directory.glob(pattern):
                remove_abandoned_drafts(subdirectory)
        recorded = merge_checksums(list_states(directory))
        replaced = []
        with create_draft_directory(directory) as temporary_directory:
            for index, file in enumerate(self._files):
                self._progress(index / len(self._files), file.name)
                copy = directory / file.name
                was_saved = file.name in recorded or copy.exists()
                if self._update_copy(file, copy, recorded, temporary_directory / "copy") and was_saved:
                    replaced.append(file)
        if replaced:
            self.report.warnings.append(f"Replaced missing or damaged copies in the backup: {format_labels(replaced)}.")
        # The manifest is written last, so that an interrupted run creates no state.
        with (
            write_atomically(directory / self._manifest_name) as temporary_manifest,
            write_atomically(directory / self._snapshot.name) as temporary_database,
            temporary_database.open("wb") as output,
        ):
            temporary_manifest.write_bytes(self._serialize_manifest(compute_checksum(self._snapshot, output)))
        self._remove_old_states(directory)

    def _update_copy(self, file: StoredFile, copy: Path, recorded: dict[str, str], temporary_path: Path) -> bool:
        """Write `copy` if it is missing or damaged and the original is intact. Return whether it was written."""
        expected = file.get_expected_checksum(recorded)
        original_checksum = file.verify_original(recorded)
        checksum = file.verify_file(copy, expected or original_checksum)
        if checksum and not original_checksum:
            self.report.recoverable.append(file)
        is_written = False
        if original_checksum and not checksum:
            checksum = file.copy_verified(file.path, copy, original_checksum, temporary_path)
            is_written = checksum is not None
        if is_written:
            self.report.copied_bytes += copy.stat().st_size
        if not checksum:
            self.report.unsaved.append(file)
        # Also without a copy: the checksum must outlive the states that recorded it.
        if known_checksum := checksum or expected:
            self._checksums[file.name] = known_checksum
        return is_written

    def _remove_old_states(self, directory: Path) -> None:
        """Keep `MAX_RETAINED_STATES` intact states and the damaged ones among them. This run's state is always kept."""
        intact_count = 1
        for state in list_states(directory):
            if state.manifest_name == self._manifest_name:
                continue
            if intact_count >= MAX_RETAINED_STATES:
                (directory / state.manifest_name).unlink()
            elif not state.manifest:
                self.report.warnings.append(f"The earlier state's {state.manifest_name} is damaged.")
            elif compute_checksum(directory / state.database_name) != state.manifest.database_sha256:
                self.report.warnings.append(f"The earlier state's {state.database_name} is missing or damaged.")
            else:
                intact_count += 1
        # Also the snapshots of runs that were killed before their manifest.
        for path in list(directory.iterdir()):
            if (match := DATABASE_NAME.fullmatch(path.name)) and not (directory / f"manifest-{match[1]}.json").exists():
                path.unlink()

    def _serialize_manifest(self, database_checksum: str | None) -> bytes:
        if database_checksum is None:
            raise ServiceError(f"{self._snapshot}: the database snapshot cannot be read.")
        manifest = Manifest(
            format=1,
            version=__version__,
            created_at=self._created_at,
            database=self._snapshot.name,
            database_sha256=database_checksum,
            files=self._checksums,
        )
        return manifest.model_dump_json(indent=1).encode()
