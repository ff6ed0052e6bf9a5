"""Preloads modules and caches, to reduce the latency of a web process's first edit."""

import gc

from django.urls import reverse

from backend.core.lifespan import run_in_daemon_thread
from backend.jobs.services.broker import get_celery_app
from backend.projects.services.colours import build_palette


async def warm_up_process() -> None:
    await run_in_daemon_thread(_preload_caches)


def _preload_caches() -> None:
    reverse("health")  # imports every view
    get_celery_app().finalize()
    build_palette()  # otherwise `create_class` computes it while holding the write lock
    gc.freeze()  # otherwise each full collection traverses all of Django and blocks the event loop
