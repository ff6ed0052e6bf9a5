"""Scheduled backups. Each web process polls, and the one whose conditional update succeeds runs the backup."""

import os
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from backend.accounts.models import Actor
from backend.accounts.permissions import require_admin
from backend.core.exceptions import ServiceError
from backend.core.lifespan import run_in_daemon_thread, run_periodically
from backend.operations.models import Backup, BackupSchedule
from backend.operations.services.backup import create_backup
from labeling.progress import ignore_progress

POLL_INTERVAL_SECONDS = 10
RETRY_DELAY = timedelta(hours=1)


@transaction.atomic
def set_backup_schedule(*, user: Actor, folder: str, every_hours: int) -> None:
    """Schedule a backup to the directory `folder` every `every_hours`, starting now. An empty `folder` disables it."""
    require_admin(user)
    BackupSchedule.objects.all().delete()
    if not folder:
        return
    path = Path(folder)
    if not (path.is_absolute() and path.is_dir() and os.access(path, os.W_OK)):
        raise ServiceError(f"{folder} is not the full path of a folder that the server can write to.")
    if path.resolve().is_relative_to(settings.DATA_DIR):
        raise ServiceError("Backups cannot be kept inside the data folder.")
    BackupSchedule.objects.create(folder=folder, every_hours=every_hours, next_at=timezone.now())


def get_last_successful_backup() -> Backup | None:
    return Backup.objects.filter(error="").order_by("started_at").last()


async def run_backup_loop() -> None:
    await run_periodically(lambda: run_in_daemon_thread(run_backup_if_due), POLL_INTERVAL_SECONDS)


def run_backup_if_due() -> None:
    now = timezone.now()
    due = BackupSchedule.objects.filter(next_at__lte=now)
    # Schedule a retry first, since the process may be killed during the backup.
    if not (schedule := due.first()) or not due.update(next_at=now + RETRY_DELAY):
        return
    if not Path(schedule.folder).is_dir():
        Backup.objects.create(target=schedule.folder, started_at=now, error="The folder is gone. Is its disk mounted?")
        return
    create_backup(Path(schedule.folder), ignore_progress)
    # A run reads every file, so wait at least its duration to prevent continuous disk load.
    interval = max(timedelta(hours=schedule.every_hours), 2 * (timezone.now() - now))
    BackupSchedule.objects.filter(id=schedule.id).update(next_at=now + interval)
