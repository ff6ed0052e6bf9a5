"""The analysis jobs. Every process imports this module, so the image libraries are imported lazily."""

from datetime import timedelta

from backend.jobs.models import Job, Queue
from backend.jobs.services.jobs import delay_job
from backend.jobs.services.registry import register_job_kind
from backend.photos.selectors import get_job_photo
from backend.projects.models import ReferencePicture
from backend.suggestions.services import scheduling
from labeling.progress import Progress

MIN_CONCURRENT_EDITS = 10  # during one refresh, to delay the next
REFRESH_DELAY = timedelta(seconds=5)


@register_job_kind(
    Job.Kind.EMBED_OBJECTS,
    title="Compare the objects",
    queue=Queue.MODELS,
    priority=scheduling.LOW_PRIORITY,
    silent=True,
)
def embed_objects(job: Job, progress: Progress) -> None:
    from backend.suggestions.services.embeddings import embed_photo

    photo = get_job_photo(job)
    embed_photo(photo, progress)
    photo.jobs.filter(kind=Job.Kind.EMBED_OBJECTS, state=Job.State.FAILED).delete()
    scheduling.enqueue_photo_refresh(photo)


@register_job_kind(
    Job.Kind.EMBED_PICTURE,
    title="Learn from a reference picture",
    queue=Queue.MODELS,
    priority=scheduling.HIGH_PRIORITY,
)
def embed_reference_picture(job: Job, progress: Progress) -> None:
    from backend.suggestions.services.examples import create_reference_examples

    if picture := ReferencePicture.objects.filter(id=job.params["picture"]).first():
        create_reference_examples(picture, progress)


@register_job_kind(Job.Kind.REFRESH_PHOTO, title="Suggest classes", queue=Queue.QUICK, priority=10, silent=True)
def refresh_photo_suggestions(job: Job, progress: Progress) -> None:
    from backend.suggestions.services.analysis import refresh_analysis_if_stale

    photo = get_job_photo(job)
    refresh_analysis_if_stale(photo)
    # Frequent edits invalidate each result immediately, and continuous refreshes would only slow those edits down.
    if photo.edits.filter(revision__gt=photo.revision).count() >= MIN_CONCURRENT_EDITS:
        delay_job(scheduling.enqueue_photo_refresh(photo), REFRESH_DELAY)
    scheduling.enqueue_project_refresh(job.project)


@register_job_kind(
    Job.Kind.REFRESH_PROJECT, title="Suggest classes on other photos", queue=Queue.QUICK, priority=-10, silent=True
)
def refresh_project_suggestions(job: Job, progress: Progress) -> None:
    """Refresh one photo per job, so that other jobs interleave. Yield to waiting photo jobs, which enqueue it again."""
    from backend.suggestions.services.analysis import refresh_oldest_analysis

    is_urgent = job.project.jobs.filter(kind=Job.Kind.REFRESH_PHOTO, state=Job.State.WAITING).exists()
    if not is_urgent and refresh_oldest_analysis(job.project):
        scheduling.enqueue_project_refresh(job.project)
