"""Starts, runs and deletes exports, and pins lots to splits."""

from functools import partial
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet

from backend.accounts.models import Actor, to_stored_user
from backend.core.exceptions import NotFound
from backend.core.realtime.events import publish_project_change
from backend.datasets.models import Export, Placement
from backend.datasets.services.exports.classes import build_stored_class_map
from backend.datasets.services.exports.planning import freeze_export_plan
from backend.datasets.services.exports.schemas import ExportOptions, ExportPlan, FrozenPhoto, Summary
from backend.datasets.services.exports.writer import write_export
from backend.jobs.models import Job
from backend.jobs.services.jobs import cancel_jobs, enqueue_job
from backend.photos.models import Lot
from backend.projects.models import Project, Role
from backend.projects.permissions import require_role
from labeling.progress import Progress


def get_exports() -> QuerySet[Export]:
    """Return all exports, the newest first, with the large `photos` field deferred."""
    return Export.objects.defer("photos").select_related("job", "created_by").order_by("-id")


@transaction.atomic
def start_export(*, user: Actor, project: Project, options: ExportOptions) -> Export:
    """Return a new export and enqueue its job. Its content is frozen now, whenever the job runs."""
    require_role(user, project, Role.LABELER)
    plan, uuid = freeze_export_plan(project, options), uuid4()
    return Export.objects.create(
        project=project,
        uuid=uuid,
        job=enqueue_job(Job.Kind.EXPORT, project=project, user=user, params={"export": str(uuid)}),
        class_map=build_stored_class_map(project, options),
        created_by=to_stored_user(user),
        **_serialize_plan(plan),
    )


def _serialize_plan(plan: ExportPlan) -> dict[str, Any]:
    photos = [photo.model_dump(mode="json") for photo in plan.photos]
    return {"summary": plan.summary.model_dump(mode="json"), "photos": photos}


def run_export(job: Job, progress: Progress) -> None:
    """Write the zip of the export of `job`, and store its size and final plan."""
    export = Export.objects.filter(job=job).first()
    if export is None:
        raise NotFound("The export has been deleted.")
    plan = ExportPlan(
        Summary.model_validate(export.summary), [FrozenPhoto.model_validate(each) for each in export.photos]
    )
    plan = write_export(plan, export.path, progress)
    if not Export.objects.filter(id=export.id).update(byte_size=export.path.stat().st_size, **_serialize_plan(plan)):
        export.path.unlink(missing_ok=True)


@transaction.atomic
def delete_export(*, user: Actor, export: Export) -> None:
    require_role(user, export.project, Role.LABELER if user == export.created_by else Role.OWNER)
    cancel_jobs(user=user, project=export.project, jobs=Job.objects.filter(id=export.job_id))
    transaction.on_commit(partial(export.path.unlink, missing_ok=True))
    export.delete()
    publish_project_change(export.project_id, "exports")


@transaction.atomic
def pin_lot(*, user: Actor, lot: Lot, split: str) -> None:
    """Move all photos that are in `lot` now to `split`, from the next export on. An empty `split` removes the pin."""
    require_role(user, lot.project, Role.REVIEWER)
    Project.objects.select_for_update(no_key=True).get(id=lot.project_id)
    if split:
        values = {"split": split, "pinned": True}
        pin, _ = Placement.objects.update_or_create(project=lot.project, lot=lot, defaults=values)
        Placement.objects.filter(overridden_by=pin).update(overridden_by=None)
        Placement.objects.filter(photo__lot=lot).update(overridden_by=pin)
    else:
        Placement.objects.filter(lot=lot, pinned=True).delete()
