"""Bulk inserts and updates. The ORM compiles SQL for each value, which holds the write lock ten times as long."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction

# The database drivers take these fields' Python values as they are.
_PLAIN_FIELDS = (models.CharField, models.TextField, models.IntegerField, models.FloatField, models.BooleanField)


@transaction.atomic(savepoint=False)
def insert_rows(model: Any, columns: Sequence[str], rows: Iterable[Sequence[Any]], **shared_values: Any) -> None:
    """Insert `rows` of values for `columns`. The other columns are as in `model(**shared_values)`. Sends no signal."""
    database, prototype = connections[DEFAULT_DB_ALIAS], model(**shared_values)
    fields = [model._meta.get_field(name) for name in columns]
    shared_fields = [field for field in model._meta.concrete_fields if field not in (*fields, model._meta.auto_field)]
    shared = [field.get_db_prep_save(field.pre_save(prototype, True), database) for field in shared_fields]
    names = [f'"{field.column}"' for field in (*fields, *shared_fields)]
    sql = f'INSERT INTO "{model._meta.db_table}" ({", ".join(names)}) VALUES ({", ".join(["%s"] * len(names))})'
    with database.cursor() as cursor:
        cursor.executemany(sql, [row + shared for row in _adapt_rows(fields, rows)])


@transaction.atomic(savepoint=False)
def update_rows(model: Any, columns: Sequence[str], keys: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Update rows of `model`. Each of `rows` has the new values for `columns`, then the values of `keys` to match."""
    fields = [model._meta.get_field(name) for name in (*columns, *keys)]
    terms = [f'"{field.column}" = %s' for field in fields]
    assignments, conditions = ", ".join(terms[: len(columns)]), " AND ".join(terms[len(columns) :])
    sql = f'UPDATE "{model._meta.db_table}" SET {assignments} WHERE {conditions}'
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.executemany(sql, list(_adapt_rows(fields, rows)))


def _adapt_rows(fields: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Iterator[list[Any]]:
    database = connections[DEFAULT_DB_ALIAS]
    adapters = [
        (index, field.get_db_prep_save)
        for index, field in enumerate(fields)
        if not isinstance(field.target_field if field.is_relation else field, _PLAIN_FIELDS)
    ]
    for row in map(list, rows):
        for index, adapt in adapters:
            row[index] = adapt(row[index], database)
        yield row
