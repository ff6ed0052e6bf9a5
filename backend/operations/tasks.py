from django.apps import apps
from django.db import DEFAULT_DB_ALIAS

from backend.jobs.models import Job, Queue
from backend.jobs.services.registry import register_job_kind
from backend.operations.services.rereading import reread_photo
from backend.photos.selectors import get_job_photo
from labeling.progress import Progress


@register_job_kind(Job.Kind.REREAD_PHOTO, title="Check how the photo is read", queue=Queue.QUICK, silent=True)
def run_reread_job(job: Job, progress: Progress) -> None:
    reread_photo(apps, DEFAULT_DB_ALIAS, get_job_photo(job))
