"""Restores a backup into an empty installation, on SQLite or PostgreSQL."""

from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import transaction

from backend.accounts.models import User
from backend.core.exceptions import ServiceError
from backend.core.files import create_draft_directory
from backend.jobs.models import Job, Worker
from backend.jobs.services.recovery import requeue_jobs
from backend.operations.models import BackupSchedule
from backend.operations.services.manifest import BackupState, OpenBackup, merge_checksums, open_backup
from backend.operations.services.snapshots import is_intact_snapshot, load_snapshot, translate_database_errors
from backend.operations.services.stored_files import StoredFile, compute_checksum, list_stored_files
from backend.projects.models import Project
from labeling.progress import Progress


@dataclass
class RestoreReport:
    state: BackupState
    warnings: list[str]  # damage to manifests and database snapshots
    restored_count: int = 0
    unavailable: list[StoredFile] = field(default_factory=list)  # the backup has no intact copy


def restore_backup(path: Path, progress: Progress) -> RestoreReport:
    """Restore the newest usable state at `path` and each intact file that it references. Return the report."""
    if User.objects.exists() or Project.objects.exists():
        raise ServiceError(f"{settings.DATA_DIR}: it already holds data. Restore into a new data folder and database.")
    with open_backup(path) as backup, create_draft_directory(settings.DATA_DIR / "tmp") as temporary_directory:
        if not backup.states:
            raise ServiceError(f"{path}: this is not a Grainmark backup; it has no manifest.")
        progress(0, "Loading the database")
        snapshot = temporary_directory / "database.sqlite3"
        report = _stage_snapshot(backup, path, snapshot)
        # The commit comes last, so that an interrupted restore leaves an empty installation and can run again.
        with translate_database_errors(), transaction.atomic():
            load_snapshot(snapshot, path)
            _reset_host_state()
            _restore_files(backup, report, temporary_directory / "copy", progress)
    return report


def _stage_snapshot(backup: OpenBackup, path: Path, target: Path) -> RestoreReport:
    """Copy the newest intact database snapshot to `target`, and return a report for its state."""
    failures: list[str] = []
    for state in backup.states:
        source = backup.root / state.database_name
        with target.open("wb") as output:
            checksum = compute_checksum(source, output)
        if checksum and (checksum == state.manifest.database_sha256 if state.manifest else is_intact_snapshot(target)):
            warnings = [f"{failure} An earlier state was restored." for failure in failures]
            if not state.manifest:
                warnings.append(f"{state.manifest_name} is damaged. Its database passed SQLite's integrity check.")
            return RestoreReport(state, warnings)
        cause = "is damaged: it does not match its checksum" if source.exists() else "is missing"
        failures.append(f"{state.database_name} {cause}.")
    raise ServiceError(f"{path}: {failures[0]} Nothing was restored.")


def _restore_files(backup: OpenBackup, report: RestoreReport, temporary_path: Path, progress: Progress) -> None:
    """Restore the files that the database references, because a 0.1.0 manifest omits lost originals."""
    files, recorded = list_stored_files(), merge_checksums(backup.states)
    for index, file in enumerate(files):
        progress(index / len(files), file.name)
        expected = file.get_expected_checksum(recorded)
        # An interrupted restore, or a data directory that lost only its database, has the file already.
        if (expected and file.verify_file(file.path, expected)) or file.restore_from(
            backup.root, expected, temporary_path
        ):
            report.restored_count += 1
        else:
            report.unavailable.append(file)


def _reset_host_state() -> None:
    # A trial restore must not write its own backups into the original installation's directory.
    BackupSchedule.objects.all().delete()
    Session.objects.all().delete()
    Worker.objects.all().delete()
    requeue_jobs(Job.objects.all())
