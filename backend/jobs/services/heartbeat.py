"""Worker heartbeats."""

import logging
import os
import time
from datetime import timedelta
from pathlib import Path

from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone

from backend.jobs.models import Worker
from backend.jobs.services.scheduler import get_worker_name

HEARTBEAT_INTERVAL = timedelta(seconds=15)
logger = logging.getLogger(__name__)


def get_active_workers() -> QuerySet[Worker]:
    """Return the workers with a heartbeat in the last three intervals."""
    return Worker.objects.filter(seen_at__gt=timezone.now() - 3 * HEARTBEAT_INTERVAL).order_by("queue", "name")


def run_heartbeat_loop(queue: str) -> None:
    while True:
        try:
            now = timezone.now()
            Worker.objects.update_or_create(
                name=get_worker_name(os.getpid()), defaults={"queue": queue, "seen_at": now}
            )
            Worker.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
            if alive_file := os.environ.get("GRAINMARK_ALIVE_FILE"):  # for a container's health check
                Path(alive_file).touch()
        except DatabaseError as error:
            logger.warning("Could not report that this worker is alive: %s", error)
        finally:
            connection.close()
        time.sleep(HEARTBEAT_INTERVAL.total_seconds())
