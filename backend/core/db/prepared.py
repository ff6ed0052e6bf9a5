"""Queries that are compiled once. For the few that run on every request or edit, compilation is most of the cost."""

from collections.abc import Callable
from datetime import datetime
from functools import cache, wraps
from inspect import signature
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connection, models
from django.db.backends.utils import CursorWrapper
from django.db.models.query import get_related_populators

_FIELDS: dict[type, models.Field[Any, Any]] = {
    int: models.BigIntegerField(),
    str: models.TextField(),
    UUID: models.UUIDField(),
    datetime: models.DateTimeField(),
}


def prepare_query[**Values](build_queryset: Callable[Values, models.QuerySet[Any, Any]]) -> Callable[Values, list[Any]]:
    """Decorate a queryset builder so that it returns the rows: model instances, or the tuples of `values_list`.

    `build_queryset` runs once, on placeholders, so it may only use its arguments in filters. Pass them by position.
    """

    @cache
    def compile_statement() -> _Statement:
        placeholders: Any = map(_Placeholder, range(len(signature(build_queryset).parameters)))
        return _Statement(build_queryset(*placeholders))  # type: ignore[call-arg]

    @wraps(build_queryset)
    def fetch_rows(*values: Values.args, **keyword_values: Values.kwargs) -> list[Any]:
        return (
            list(build_queryset(*values, **keyword_values))
            if keyword_values or not all(map(_is_bindable, values))
            else compile_statement().fetch_rows(values)
        )

    return fetch_rows


def update_where(model: type[models.Model], where: dict[str, Any], **values: Any) -> None:
    """Run `model.objects.filter(**where).update(**values)` with cached SQL. Keys are columns, and values are
    scalars.
    """
    sql, fields = _compile_update(model, tuple(values), tuple(where))
    with _open_cursor() as cursor:
        field_values = zip(fields, [*values.values(), *where.values()], strict=True)
        cursor.execute(sql, [field.get_db_prep_save(value, cursor.db) for field, value in field_values])


@cache
def _compile_update(model: Any, changed: tuple[str, ...], where: tuple[str, ...]) -> tuple[str, list[Any]]:
    fields = [model._meta.get_field(name) for name in (*changed, *where)]
    terms = [f'"{field.column}" = %s' for field in fields]
    assignments, conditions = ", ".join(terms[: len(changed)]), " AND ".join(terms[len(changed) :])
    return f'UPDATE "{model._meta.db_table}" SET {assignments} WHERE {conditions}', fields


def _open_cursor() -> CursorWrapper:
    """Return a cursor with server-side binding.

    Django's inlines the values, so PostgreSQL would plan every query again.
    """
    cursor = connection.cursor()
    if cursor.db.vendor == "postgresql":
        cursor.cursor = cursor.db.Database.Cursor(cursor.db.connection)
    return cursor


def _is_bindable(value: object) -> bool:
    """Return False for a `value` that the ORM treats specially, such as None or an integer beyond 64 bits."""
    return type(value) in _FIELDS and not (isinstance(value, int) and abs(value) >= 2**63)


class _Placeholder(models.Expression):
    def __init__(self, position: int) -> None:
        super().__init__(models.Field())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Statement:
    def __init__(self, queryset: models.QuerySet[Any, Any]) -> None:
        self.compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.params = self.compiler.as_sql()
        self.converters = self.compiler.get_converters([column for column, *_ in self.compiler.select])
        self.model = queryset.model if queryset.query.default_cols else None
        if self.model:
            self.names = [field.attname for field in self.model._meta.concrete_fields]
            layout = self.compiler.klass_info, self.compiler.select
            self.related = get_related_populators(*layout, DEFAULT_DB_ALIAS, models.FETCH_ONE)

    def fetch_rows(self, values: tuple[object, ...]) -> list[Any]:
        with _open_cursor() as cursor:
            bound_values = [_FIELDS[type(value)].get_db_prep_value(value, cursor.db) for value in values]
            params = [bound_values[each.position] if isinstance(each, _Placeholder) else each for each in self.params]
            cursor.execute(self.sql, params)
            rows = self.compiler.apply_converters(cursor.fetchall(), self.converters)
        return [self._build_instance(self.model, row) if self.model else tuple(row) for row in rows]

    def _build_instance(self, model: type[models.Model], row: list[Any]) -> models.Model:
        instance = model.from_db(DEFAULT_DB_ALIAS, self.names, row[: len(self.names)])
        for related in self.related:
            related.populate(row, instance)
        return instance
