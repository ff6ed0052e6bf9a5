from typing import Any
from uuid import UUID

from backend.annotations.selectors.history import get_batch_edits
from backend.annotations.services.class_removal import run_removal
from backend.annotations.services.class_restoration import run_restoration
from backend.annotations.services.history import undo_batch_on_photo
from backend.annotations.signals import undo_finished, undo_started
from backend.core.exceptions import ServiceError
from backend.jobs.models import Job, Queue
from backend.jobs.services.registry import register_job_kind
from labeling.progress import Progress

register_job_kind(Job.Kind.REMOVE_CLASS, title="Merge or delete a class", queue=Queue.QUICK)(run_removal)
register_job_kind(Job.Kind.RESTORE_CLASS, title="Restore a class's objects", queue=Queue.QUICK)(run_restoration)


MAX_REASONS = 20


@register_job_kind(Job.Kind.UNDO_BATCH, title="Undo a bulk action", queue=Queue.QUICK)
def undo_batch(job: Job, progress: Progress) -> dict[str, Any]:
    """Undo a batch photo by photo. A photo that is not editable is reported and skipped; a later undo includes it."""
    batch = UUID(job.params["batch"])
    photo_ids = sorted(set(get_batch_edits(job.project).filter(batch=batch).values_list("photo_id", flat=True)))
    undone, skipped, reasons = 0, 0, []
    undo_started.send(Job, job=job, batch=batch)
    for index, photo_id in enumerate(photo_ids):
        progress(index / len(photo_ids), f"Photo {index + 1} of {len(photo_ids)}")
        try:
            counts = undo_batch_on_photo(job=job, photo_id=photo_id, batch=batch)
        except ServiceError as error:
            reasons.append(str(error))
        else:
            undone, skipped = undone + counts[0], skipped + counts[1]
    undo_finished.send(Job, job=job, batch=batch)
    refused = list(dict.fromkeys(reasons))[:MAX_REASONS]
    return {"undone": undone, "skipped": skipped, "refused_photos": len(reasons), "refused": refused}
