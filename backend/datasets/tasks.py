from uuid import UUID

from backend.datasets.services.exports.lifecycle import run_export
from backend.datasets.services.imports.lifecycle import run_import
from backend.datasets.services.imports.masks import segment_imported_boxes
from backend.jobs.models import Job, Queue
from backend.jobs.services.registry import register_job_kind
from backend.photos.selectors import get_job_photo
from labeling.progress import Progress

register_job_kind(Job.Kind.EXPORT, title="Export a dataset", queue=Queue.QUICK)(run_export)
register_job_kind(Job.Kind.PREVIEW_IMPORT, title="Preview an import", queue=Queue.QUICK, priority=1)(run_import)
register_job_kind(Job.Kind.IMPORT_LABELS, title="Import labels", queue=Queue.QUICK)(run_import)


@register_job_kind(Job.Kind.BOXES_TO_MASKS, title="Turn boxes into masks", queue=Queue.MODELS)
def convert_boxes_to_masks(job: Job, progress: Progress) -> dict[str, int]:
    photo, batch = get_job_photo(job), UUID(job.params["batch"])
    return segment_imported_boxes(user=job.actor, photo=photo, batch=batch, progress=progress, job=job)
