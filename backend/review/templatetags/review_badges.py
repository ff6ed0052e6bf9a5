"""The counts of pending reviews in the navigation of every project page."""

from typing import Any

from django import template
from django.db.models import QuerySet

from backend.photos.models import PhotoState
from backend.photos.selectors import get_active_photos
from backend.projects.models import Project
from backend.review.models import Find
from backend.review.services.finds import get_finds

MAX_BADGE_COUNT = 99
register = template.Library()


@register.simple_tag
def get_review_badges(project: Project) -> dict[str, str]:
    """Return the badge texts for the `photos` in review and the suspected `finds` of `project`."""
    return {
        "photos": _format_badge(get_active_photos(project).filter(state=PhotoState.IN_REVIEW)),
        "finds": _format_badge(get_finds(project, status=Find.Status.SUSPECTED)),
    }


def _format_badge(rows: QuerySet[Any]) -> str:
    """Return the row count as text. Counting stops after `MAX_BADGE_COUNT`, since every page runs this query."""
    count = rows.order_by()[: MAX_BADGE_COUNT + 1].count()
    return f"{MAX_BADGE_COUNT}+" if count > MAX_BADGE_COUNT else str(count or "")
