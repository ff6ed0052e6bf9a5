"""The job that records the finds of a class that became a quarantine class."""

from backend.jobs.models import Job, Queue
from backend.jobs.services.registry import register_job_kind
from backend.photos.selectors import lock_photo
from backend.review.services import finds
from labeling.progress import Progress


@register_job_kind(Job.Kind.LIST_FINDS, title="List the quarantine finds", queue=Queue.QUICK, silent=True)
def record_project_finds(job: Job, progress: Progress) -> None:
    photos = job.project.photos.filter(class_counts__label_class__quarantine=True)
    photo_ids = list(photos.values_list("id", flat=True).distinct())
    for index, photo_id in enumerate(photo_ids):
        progress(index / len(photo_ids), "")
        with lock_photo(photo_id) as photo:
            finds.record_classified_finds(photo)
