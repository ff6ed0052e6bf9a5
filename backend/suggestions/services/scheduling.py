"""Enqueues the analysis jobs. Equal jobs coalesce, so each photo has at most one waiting job of a kind."""

from django.db import transaction
from django.db.models import QuerySet

from backend.core.db.prepared import prepare_query
from backend.jobs.models import Job
from backend.jobs.services.jobs import enqueue_job, enqueue_jobs
from backend.photos.models import Photo
from backend.projects.models import Project, ReferencePicture

# Embedding has lower priority than batch pre-labels, unless a user has the photo open.
LOW_PRIORITY, HIGH_PRIORITY = -5, 50


@prepare_query
def get_waiting_jobs(photo_id: int) -> QuerySet[Job, tuple[str, int]]:
    """Return the (kind, priority) of each waiting job of the photo."""
    return Job.objects.filter(photo_id=photo_id, state=Job.State.WAITING).values_list("kind", "priority")


@transaction.atomic(savepoint=False)
def enqueue_embedding(photo: Photo, *, high_priority: bool = False) -> None:
    job = enqueue_job(Job.Kind.EMBED_OBJECTS, project=photo.project, photo_id=photo.id)
    if high_priority and job.priority < HIGH_PRIORITY:
        Job.objects.filter(id=job.id).update(priority=HIGH_PRIORITY)


def enqueue_photo_refresh(photo: Photo) -> Job:
    return enqueue_job(Job.Kind.REFRESH_PHOTO, project=photo.project, photo_id=photo.id)


def enqueue_project_refresh(project: Project) -> None:
    """Enqueue a low-priority job that refreshes all stale photos of `project`."""
    enqueue_job(Job.Kind.REFRESH_PROJECT, project=project)


def enqueue_reference_pictures(project: Project) -> None:
    """Enqueue a job for each reference picture of `project` that has neither examples nor an earlier job."""
    attempted_ids = {
        params["picture"]
        for params in project.jobs.filter(kind=Job.Kind.EMBED_PICTURE).values_list("params", flat=True)
    }
    pictures = ReferencePicture.objects.filter(label_class__project=project, examples=None)
    pending_ids = sorted(set(pictures.values_list("id", flat=True)) - attempted_ids)
    enqueue_jobs(
        Job.Kind.EMBED_PICTURE, project=project, tasks=[(None, {"picture": picture_id}) for picture_id in pending_ids]
    )
