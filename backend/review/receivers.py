"""Updates the quarantine finds when objects, suggestions or classes change."""

from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver

from backend.annotations.models import ClassCount, Edit
from backend.annotations.services.changes import Change
from backend.annotations.signals import edit_applied
from backend.jobs.models import Job
from backend.jobs.services.jobs import enqueue_job
from backend.photos.models import Photo
from backend.projects.models import LabelClass, Project
from backend.projects.services.classes import classes_changed
from backend.review.services import finds
from backend.suggestions.signals import suggestions_refreshed


@receiver(edit_applied)
def update_finds_on_edit(photo: Photo, edit: Edit, changes: Sequence[Change], **_: Any) -> None:
    finds.update_finds(photo, edit, changes)


@receiver(suggestions_refreshed)
def update_finds_on_refresh(photo: Photo, **_: Any) -> None:
    finds.record_predicted_finds(photo)


@receiver(classes_changed)
def update_finds_on_class_change(project: Project, updated: Sequence[LabelClass], **_: Any) -> None:
    if ClassCount.objects.filter(label_class__in=[each.id for each in updated if each.quarantine]).exists():
        enqueue_job(Job.Kind.LIST_FINDS, project=project)
