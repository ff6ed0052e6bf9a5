"""Executes a pre-label job in a model worker."""

from collections import Counter
from typing import Any

from backend.annotations.models import EditKind, Origin
from backend.annotations.services.edits import apply_edit
from backend.annotations.services.flags import get_flags
from backend.core.exceptions import Locked
from backend.jobs.models import Job
from backend.photos.models import ExaminedBy, Photo
from backend.photos.selectors import get_job_photo, lock_photo
from backend.photos.services.states import mark_examined, require_editable
from backend.photos.services.storage import verify_original
from backend.prelabels.selectors import get_run_settings
from backend.prelabels.services.planning import Detection, plan_changes
from backend.prelabels.services.recipes import PRELABEL_ACTION
from labeling.instances import Instance
from labeling.packing import pack
from labeling.progress import Progress, scale_progress
from labeling.recipes import parse_recipe_settings, prelabel


def prelabel_photo(job: Job, progress: Progress) -> dict[str, Any]:
    """Pre-label the photo of `job`. Return the counts `added`, `replaced` and `removed`, or the reason `skipped`.

    A job without its own settings uses the project's settings at the time that it starts.
    """
    photo = get_job_photo(job)
    if existing_edit := photo.edits.filter(uuid=job.uuid).first():
        return _count_operations([change["op"] for change in existing_edit.changes])
    recipe = job.params.get("recipe", job.project.recipe)
    settings = parse_recipe_settings(
        recipe, get_run_settings(photo, job.params.get("settings", job.project.recipe_settings))
    )
    source = {"recipe": recipe, "models": settings.list_models(), "settings": settings.model_dump(mode="json")}
    try:
        require_editable(job.actor, photo, is_manual=False)
        progress(0, "Reading the photo")
        instances = prelabel(
            verify_original(photo), recipe, progress=scale_progress(progress, 0, 0.98), **dict(settings)
        )
        detections = [
            Detection(each.geometry, pack(each.geometry), each.label, _round_score(each)) for each in instances
        ]
        return _store_detections(job, photo, detections, source, progress)
    except Locked as reason:
        return {"skipped": str(reason)}


def _store_detections(
    job: Job, photo: Photo, detections: list[Detection], source: dict[str, Any], progress: Progress
) -> dict[str, Any]:
    """Plan the changes before locking the photo, to keep the lock short, and replan only if the inputs changed."""
    photo.refresh_from_db(fields=["revision"])
    inputs, changes = _get_plan_inputs(photo), plan_changes(photo, detections, source["settings"]["ignore"])
    progress(1, "Saving")
    with lock_photo(photo.id) as photo:
        require_editable(job.actor, photo, is_manual=False)
        if _get_plan_inputs(photo) != inputs:
            changes = plan_changes(photo, detections, source["settings"]["ignore"])
        if changes:
            edit, _ = apply_edit(
                user=job.actor,
                photo=photo,
                changes=changes,
                kind=EditKind.PRELABEL,
                action=PRELABEL_ACTION,
                edit_id=job.uuid,
                origin=Origin.MODEL,
                batch=job.params.get("batch"),
                job=job,
                source=source,
            )
            photo.revision = edit.revision
        mark_examined(photo, ExaminedBy.MODEL)
    return _count_operations([change.op for change in changes])


def _get_plan_inputs(photo: Photo) -> tuple[object, ...]:
    rare_ids = {uuid for uuid, flag in get_flags(photo).items() if flag.is_rare}
    return photo.revision, rare_ids, list(photo.project.classes.filter(deleted_at=None).values_list("id", "name"))


def _count_operations(ops: list[str]) -> dict[str, Any]:
    counts = Counter(ops)
    return {"added": counts["create"], "replaced": counts["update"], "removed": counts["delete"]}


def _round_score(instance: Instance) -> float | None:
    return None if instance.score is None else round(float(instance.score), 4)
