"""Enqueues the embedding and refresh jobs when their inputs change."""

from typing import Any

from django.dispatch import receiver

from backend.annotations.models import Edit, Origin
from backend.annotations.signals import edit_applied
from backend.jobs.models import Job
from backend.photos.models import Photo
from backend.photos.services.states import photo_examined
from backend.prelabels.signals import ignore_regions_changed
from backend.projects.models import Project
from backend.projects.services.classes import classes_changed
from backend.suggestions.models import Analysis
from backend.suggestions.services import scheduling


@receiver(edit_applied)
def enqueue_jobs_on_edit(photo: Photo, edit: Edit, **_: Any) -> None:
    # On a busy photo both jobs are usually waiting already, which one narrow query tells.
    waiting = dict(scheduling.get_waiting_jobs(photo.id))
    is_prioritized = waiting.get(Job.Kind.EMBED_OBJECTS) == scheduling.HIGH_PRIORITY
    if not is_prioritized and any("geometry" in change["after"] for change in edit.changes):
        scheduling.enqueue_embedding(photo, high_priority=edit.origin == Origin.PERSON)
    if Job.Kind.REFRESH_PHOTO not in waiting:
        scheduling.enqueue_photo_refresh(photo)


@receiver(photo_examined)
def enqueue_embedding_on_examination(photo: Photo, **_: Any) -> None:
    scheduling.enqueue_embedding(photo)  # it also finds the foreground, which shows what an empty photo lacks


@receiver(classes_changed)
def enqueue_jobs_on_class_change(project: Project, **_: Any) -> None:
    scheduling.enqueue_reference_pictures(project)
    if Analysis.objects.filter(photo__project=project).exists():
        scheduling.enqueue_project_refresh(project)


@receiver(ignore_regions_changed)
def invalidate_checks(project: Project, photo: Photo | None, **_: Any) -> None:
    """An empty `lesson` marks an analysis as stale. Approved photos do not depend on it, and keep their checks."""
    if photo:
        Analysis.objects.filter(photo=photo).update(lesson="")
        scheduling.enqueue_photo_refresh(photo)
    elif Analysis.objects.filter(photo__project=project).update(lesson=""):
        scheduling.enqueue_project_refresh(project)
