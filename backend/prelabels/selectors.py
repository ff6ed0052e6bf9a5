"""Queries for the regions that pre-labels and Missed checks exclude."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from backend.photos.models import Photo
from backend.prelabels.models import IgnoreRegion
from backend.projects.models import Project

Box = Sequence[float]  # left, top, right, bottom, in pixels of the photo


def get_project_ignore_boxes(project: Project) -> list[Box]:
    return project.recipe_settings.get("ignore") or []


def get_photo_ignore_regions(photo: Photo) -> QuerySet[IgnoreRegion]:
    return photo.ignore_regions.select_related("created_by").order_by("id")


def get_ignore_boxes(photo: Photo) -> list[Box]:
    """Return the ignore regions of `photo` and of its project."""
    return get_run_settings(photo, photo.project.recipe_settings)["ignore"]


def get_run_settings(photo: Photo, settings: dict[str, Any]) -> dict[str, Any]:
    """Return the recipe `settings` with the regions of `photo` appended to `ignore`."""
    photo_boxes = get_photo_ignore_regions(photo).values_list("box", flat=True)
    return settings | {"ignore": [*(settings.get("ignore") or []), *photo_boxes]}
