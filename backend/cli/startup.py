"""Sets up Django for the commands that use the data directory."""

import os

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection
from django.utils import timezone
from filelock import FileLock

from backend.core.exceptions import ServiceError
from backend.core.files import write_atomically
from backend.core.log_formatting import redact_secrets
from backend.operations.services.cleanup import remove_abandoned_writes
from backend.operations.services.snapshots import needs_migration, save_snapshot


def set_up_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "backend.settings")
    django.setup()


def start_django() -> None:
    """Set up Django, and create and migrate the data directory. Import models only after this call."""
    set_up_django()
    remove_abandoned_writes()
    try:
        with FileLock(settings.DATA_DIR / "locks" / "migrate"):
            if needs_migration(DEFAULT_DB_ALIAS, settings.DATA_DIR):
                _save_pre_upgrade_snapshot()
                call_command("migrate", verbosity=0, skip_checks=True)
    except DatabaseError as error:
        raise ServiceError(f"The database cannot be opened: {redact_secrets(' '.join(str(error).split()))}") from error


def _save_pre_upgrade_snapshot() -> None:
    """Save a snapshot of an existing SQLite database, so that the upgrade can be rolled back."""
    if connection.vendor == "sqlite" and connection.introspection.table_names():
        with write_atomically(
            settings.DATA_DIR / "before-upgrade" / f"{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
        ) as temporary_path:
            save_snapshot(temporary_path)
