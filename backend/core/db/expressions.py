"""Query expressions that several apps use."""

from typing import Any

from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce


def count_related(rows: QuerySet[Any], foreign_key: str) -> Coalesce:
    """Return an annotation that counts the `rows` whose `foreign_key` lookup refers to the outer query's row."""
    groups = rows.filter(**{foreign_key: OuterRef("id")}).order_by().values(foreign_key)
    return Coalesce(Subquery(groups.annotate(total=Count("pk")).values("total")), 0)
