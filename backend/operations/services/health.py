"""The health checks of `grainmark doctor`. The Server page shows those that need no model library."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Literal

from django.conf import settings
from django.db import connection
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django.utils.timesince import timesince

from backend.core.formatting import format_list
from backend.core.log_formatting import redact_secrets
from backend.jobs.models import Queue
from backend.jobs.services.broker import get_celery_app
from backend.jobs.services.heartbeat import get_active_workers
from backend.operations.services.repair import find_damaged_files, repair_files, repair_pyramids
from backend.operations.services.schedule import get_last_successful_backup
from backend.photos.models import Photo
from labeling.errors import ModelError
from labeling.progress import Progress

LOW_SPACE_BYTES = 5 * 2**30
CRITICAL_SPACE_BYTES = 200 * 2**20
MAX_BACKUP_AGE = timedelta(days=7)


@dataclass(frozen=True)
class HealthCheckResult:
    subject: str
    level: Literal["ok", "warning", "failed"]
    text: str
    mend: str = ""


def check_database() -> HealthCheckResult:
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            (result,) = cursor.execute("PRAGMA quick_check(1)").fetchone()
        if result != "ok":
            return HealthCheckResult("database", "failed", f"SQLite is damaged: {result}", "Restore the latest backup.")
    return HealthCheckResult("database", "ok", f"{connection.display_name}, up to date.")


def check_stored_files(backup_path: Path | None, progress: Progress) -> list[HealthCheckResult]:
    """Verify every photo, export and imported label file, repair them from `backup_path` if given, and return the
    results.
    """
    repaired, damaged = repair_files(backup_path, progress) if backup_path else ([], find_damaged_files(progress))
    results = [HealthCheckResult("photos", "ok", f"Repaired from the backup: {file.description}.") for file in repaired]
    if rebuilt := repair_pyramids():
        results.append(
            HealthCheckResult(
                "photos", "ok", f"Rebuilt the damaged tiles of {format_list([each.name for each in rebuilt])}."
            )
        )
    if not damaged:
        return [
            *results,
            HealthCheckResult("photos", "ok", f"All {Photo.objects.count():,} originals match their checksums."),
        ]
    results += [HealthCheckResult("photos", "failed", f"Missing or damaged: {file.description}.") for file in damaged]
    if backup_path:
        remedy = f"{backup_path} has no intact copy. Try another backup, or upload the photos again."
    else:
        latest = get_last_successful_backup()
        remedy = (
            f"Check that {settings.DATA_DIR} is the shared folder. Then run "
            f"`grainmark doctor --backup {latest.target if latest else 'PATH'}`, or upload the photos again."
        )
    if any(file.is_zip for file in damaged):
        remedy += " An export can also be deleted on its project's Exports page."
    return [*results[:-1], replace(results[-1], mend=remedy)]


def check_workers() -> HealthCheckResult:
    queues = list(get_active_workers().values_list("queue", flat=True))
    if unserved_queues := [queue for queue in Queue.values if queue not in queues]:
        remedy = f"Start `grainmark serve`, or `grainmark worker {unserved_queues[0]}`."
        return HealthCheckResult(
            "workers", "warning", f"No worker takes the {' or the '.join(unserved_queues)} queue.", remedy
        )
    return HealthCheckResult(
        "workers", "ok", ", ".join(f"{queues.count(queue)} for {queue}" for queue in Queue.values) + "."
    )


def check_backups() -> HealthCheckResult:
    remedy = "Schedule backups on the Server page, or run `grainmark backup FILE`."
    if not (backup := get_last_successful_backup()):
        return HealthCheckResult("backups", "warning", "There is no backup yet.", remedy)
    text = f"The last good backup was made {timesince(backup.started_at)} ago, to {backup.target}."
    is_stale = timezone.now() - backup.started_at > MAX_BACKUP_AGE
    return (
        HealthCheckResult("backups", "warning", text, remedy) if is_stale else HealthCheckResult("backups", "ok", text)
    )


def check_broker() -> HealthCheckResult:
    if not settings.REDIS_URL and connection.vendor != "sqlite":
        return HealthCheckResult(
            "broker", "warning", "The data folder.", "Set REDIS_URL to run more than one web process."
        )
    try:
        with get_celery_app().connection_for_write(connect_timeout=3) as broker:
            broker.ensure_connection(max_retries=0)
    except Exception as error:
        return HealthCheckResult(
            "broker", "failed", redact_secrets(str(error)), "Check REDIS_URL, and that Redis is running."
        )
    return HealthCheckResult("broker", "ok", "Redis." if settings.REDIS_URL else "The data folder.")


def check_storage() -> HealthCheckResult:
    try:
        with tempfile.TemporaryFile(dir=settings.DATA_DIR / "tmp", buffering=0) as file:
            file.write(b"probe")
    except OSError as error:
        remedy = "Free some space, or give this account the right to write there."
        return HealthCheckResult("storage", "failed", f"{settings.DATA_DIR}: {error.strerror}.", remedy)
    free = shutil.disk_usage(settings.DATA_DIR).free
    text = f"{filesizeformat(free)} free in {settings.DATA_DIR}."
    if free < LOW_SPACE_BYTES:
        remedy = "Delete old exports, or pyramids/, which is rebuilt as photos are opened."
        return HealthCheckResult("storage", "failed" if free < CRITICAL_SPACE_BYTES else "warning", text, remedy)
    return HealthCheckResult("storage", "ok", text)


def check_models() -> HealthCheckResult:
    from labeling.models.embedder import EMBEDDER
    from labeling.models.hub import find_local_directory
    from labeling.models.names import get_sam2_name

    if missing := [name for name in (get_sam2_name(), EMBEDDER) if not find_local_directory(name)]:
        remedy = "They download on first use. To fetch them now, run `grainmark models`."
        return HealthCheckResult("models", "warning", f"Not on this machine: {', '.join(missing)}.", remedy)
    return HealthCheckResult("models", "ok", "The default models are on this machine.")


def check_gpu() -> HealthCheckResult:
    from labeling.models.device import get_device, get_precision

    try:
        text = f"Models run on {get_device()} in {get_precision()}."
    except ModelError as error:
        return HealthCheckResult("gpu", "failed", str(error))
    if get_device().type == "cpu" and shutil.which("nvidia-smi"):
        remedy = "If `nvidia-smi` lists a GPU, install a CUDA build of torch that its driver supports."
        return HealthCheckResult("gpu", "warning", text, remedy)
    return HealthCheckResult("gpu", "ok", text)


DATABASE_INDEPENDENT_CHECKS = (check_broker, check_storage, check_models, check_gpu)
