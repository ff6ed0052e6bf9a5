"""Enqueues the pre-label job of a new photo."""

from typing import Any

from django.dispatch import receiver

from backend.accounts.models import Actor
from backend.jobs.models import Job
from backend.jobs.services.jobs import enqueue_job
from backend.photos.models import Photo
from backend.photos.services.ingestion import prelabel_requested


@receiver(prelabel_requested)
def enqueue_prelabel(photo: Photo, user: Actor, **_: Any) -> None:
    enqueue_job(Job.Kind.PRELABEL, project=photo.project, photo_id=photo.id, user=user)
