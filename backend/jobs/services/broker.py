"""The Celery application. A message has no payload: it only wakes a worker, which claims jobs from the database."""

import logging
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from celery import Celery

WAKE_TASK = "grainmark.wake"
logger = logging.getLogger(__name__)


@cache
def get_celery_app() -> Celery:
    # Imported lazily, since most commands and requests enqueue no job.
    from celery import Celery

    app = Celery("grainmark", broker=settings.REDIS_URL or "filesystem://localhost", fixups=[])
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        # Any worker can take any job, so one worker may prefetch all pending messages.
        worker_prefetch_multiplier=1 if settings.REDIS_URL else 0,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    if not settings.REDIS_URL:
        directory = settings.DATA_DIR / "broker"
        directory.mkdir(parents=True, exist_ok=True)
        app.conf.broker_transport = "backend.jobs.services.filesystem_transport:Transport"
        app.conf.broker_transport_options = {
            "data_folder_in": str(directory),
            "data_folder_out": str(directory),
            "polling_interval": 0.05,
        }
    return app


def wake_worker(queue: str, eta: datetime | None = None) -> None:
    """Notify a worker of `queue`. A broker failure is only logged, since `sweep_jobs` notifies again."""
    try:
        get_celery_app().send_task(WAKE_TASK, args=[queue], queue=queue, eta=eta)
    except Exception as error:
        logger.warning("Could not wake a worker; the next sweep will: %s", error)
