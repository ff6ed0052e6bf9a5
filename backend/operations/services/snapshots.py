"""Snapshots of the whole database. A snapshot is always an SQLite file, which migrations can upgrade."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections, models, transaction
from django.db.migrations.executor import MigrationExecutor

from backend.core.exceptions import ServiceError
from backend.core.log_formatting import redact_secrets

FILE_ALIAS = "file"
ROWS_PER_BATCH = 2000


def needs_migration(alias: str, name: object) -> bool:
    """Return whether the database `alias` has unapplied migrations.

    Raise, citing `name`, if a newer version migrated it.
    """
    executor = MigrationExecutor(connections[alias])
    graph = executor.loader.graph
    if executor.loader.applied_migrations.keys() - graph.nodes.keys():
        raise ServiceError(f"{name}: a newer Grainmark wrote this data. Upgrade to open it.")
    return bool(executor.migration_plan(graph.leaf_nodes()))


def save_snapshot(target: Path) -> None:
    """Write a consistent snapshot of the database to `target`, while the server is in use."""
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=60)) as source:
            source.execute("VACUUM INTO ?", [str(target)])
        return
    with _connect_migrated_file(target, target), transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        _copy_rows(DEFAULT_DB_ALIAS, FILE_ALIAS)


def load_snapshot(source: Path, name: object) -> None:
    """Migrate the file `source` in place, then replace all rows with its rows in one transaction.

    Errors cite `name`.
    """
    with _connect_migrated_file(source, name):
        _copy_rows(FILE_ALIAS, DEFAULT_DB_ALIAS)


def is_intact_snapshot(path: Path) -> bool:
    """Return whether `path` passes SQLite's integrity check, for a snapshot without a recorded checksum."""
    try:
        with closing(sqlite3.connect(path)) as database:
            database.execute("SELECT 1 FROM django_migrations")  # an empty file would pass the check below
            return bool(database.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))
    except sqlite3.DatabaseError, UnicodeError:
        return False


@contextmanager
def translate_database_errors() -> Iterator[None]:
    """Convert a database error, such as a full disk or a lost connection, to a one-line service error."""
    try:
        yield
    except (OperationalError, sqlite3.DatabaseError) as error:
        cause = redact_secrets(" ".join(str(error).split()))
        raise ServiceError(f"The database cannot be copied: {cause}.") from error


@contextmanager
def _connect_migrated_file(path: Path, name: object) -> Iterator[None]:
    database_settings = {DEFAULT_DB_ALIAS: {"ENGINE": "django.db.backends.sqlite3", "NAME": path}}
    connections.settings[FILE_ALIAS] = connections.configure_settings(database_settings)[DEFAULT_DB_ALIAS]
    try:
        if needs_migration(FILE_ALIAS, name):
            call_command("migrate", database=FILE_ALIAS, verbosity=0, skip_checks=True)
        yield
    finally:
        connections[FILE_ALIAS].close()
        del connections[FILE_ALIAS], connections.settings[FILE_ALIAS]


def _copy_rows(source: str, target: str) -> None:
    tables, database = apps.get_models(include_auto_created=True), connections[target]
    # Foreign keys are checked at the commit, so the tables' order does not matter.
    with transaction.atomic(using=target), database.cursor() as cursor:
        for statement in database.ops.sql_flush(no_style(), [table._meta.db_table for table in tables]):
            cursor.execute(statement)
        for table in tables:
            _copy_table(table, source, target)
        for statement in database.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)


def _copy_table(table: type[models.Model], source: str, target: str) -> None:
    """Copy the rows of `table` in raw SQL, because `bulk_create` would overwrite automatic timestamps."""
    database, fields = connections[target], table._meta.concrete_fields
    quote = database.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    insert = f"INSERT INTO {quote(table._meta.db_table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    # One edit can hold thousands of outlines.
    batch_size = (
        20 if any(isinstance(field, models.JSONField | models.BinaryField) for field in fields) else ROWS_PER_BATCH
    )
    rows = (
        table._base_manager.using(source)
        .order_by()
        .values_list(*(field.attname for field in fields))
        .iterator(batch_size)
    )
    with database.cursor() as cursor:
        while batch := list(islice(rows, batch_size)):
            prepared = [[f.get_db_prep_save(v, database) for f, v in zip(fields, row, strict=True)] for row in batch]
            cursor.executemany(insert, prepared)
