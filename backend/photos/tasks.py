from backend.jobs.models import Job, Queue
from backend.jobs.services.registry import register_job_kind
from backend.photos.selectors import get_job_photo
from backend.photos.services.storage import ensure_pyramid
from labeling.progress import Progress


@register_job_kind(Job.Kind.BUILD_PYRAMID, title="Prepare the photo for viewing", queue=Queue.QUICK, silent=True)
def build_pyramid(job: Job, progress: Progress) -> None:
    ensure_pyramid(get_job_photo(job))
