"""Removes the temporary files that killed processes left in the data directory."""

import time
from contextlib import suppress
from datetime import timedelta

from django.conf import settings

from backend.core.files import remove_abandoned_drafts, remove_path
from backend.core.lifespan import run_in_daemon_thread, run_periodically

CLEANUP_INTERVAL_SECONDS = 600
# Django's upload files have no lock to tell whether they are in use. No request lasts this long.
MAX_UPLOAD_AGE = timedelta(days=1)


async def run_cleanup_loop() -> None:
    await run_periodically(lambda: run_in_daemon_thread(_clean_data_directory), CLEANUP_INTERVAL_SECONDS)


def remove_abandoned_writes() -> None:
    """Remove the temporary directories of interrupted writes.

    It scans only four directories, so every command runs it.
    """
    for name in ("tmp", "exports", "imports", "before-upgrade"):
        remove_abandoned_drafts(settings.DATA_DIR / name)


def remove_temporary_files(max_age: timedelta) -> None:
    """Remove the `tempfile` files that were last modified at least `max_age` ago."""
    for path in list((settings.DATA_DIR / "tmp").glob("tmp*")):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime >= max_age.total_seconds():
                remove_path(path)


def _clean_data_directory() -> None:
    remove_abandoned_writes()
    remove_temporary_files(MAX_UPLOAD_AGE)
    for directory in settings.DATA_DIR.glob("pyramids/*/"):
        remove_abandoned_drafts(directory)
