"""Restores or soft-deletes the classes that an import created when its batch is undone or redone."""

from typing import Any
from uuid import UUID

from django.dispatch import receiver

from backend.annotations.signals import undo_finished, undo_started
from backend.datasets.services.imports.classes import delete_undone_import_classes, restore_classes_for_undo
from backend.jobs.models import Job


@receiver(undo_started)
def restore_imported_classes(job: Job, batch: UUID, **_: Any) -> None:
    restore_classes_for_undo(job.actor, job.project, batch)


@receiver(undo_finished)
def soft_delete_imported_classes(job: Job, **_: Any) -> None:
    delete_undone_import_classes(job.actor, job.project)
