"""Uploads, previews and starts imports. All require the owner role, since an import can create classes."""

import shutil
from functools import partial
from typing import IO, Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from backend.accounts.models import Actor, to_stored_user
from backend.annotations.selectors.history import get_undo_chain
from backend.core.exceptions import Conflict
from backend.core.files import write_atomically
from backend.core.realtime.events import publish_project_change
from backend.datasets.models import LabelImport
from backend.datasets.services.imports.importer import Importer
from backend.datasets.services.imports.schemas import ImportOptions, Report
from backend.jobs.models import Job
from backend.jobs.services.jobs import cancel_jobs, enqueue_job, enqueue_jobs
from backend.photos.selectors import get_active_photos
from backend.photos.validators import clean_text
from backend.projects.models import Project, Role
from backend.projects.permissions import require_role
from labeling.formats.files import open_labels
from labeling.formats.reader import read_labels
from labeling.progress import Progress, scale_progress


def get_imports(project: Project) -> QuerySet[LabelImport]:
    return project.label_imports.defer("report").select_related("job", "created_by").order_by("-id")


def upload_labels(*, user: Actor, project: Project, content: IO[bytes], name: str) -> LabelImport:
    """Store `content`, enqueue its preview, and return the new LabelImport."""
    require_role(user, project, Role.OWNER)
    upload = LabelImport(project=project, name=clean_text(name)[-255:], created_by=to_stored_user(user))
    with write_atomically(upload.path) as temporary_path, temporary_path.open("wb") as file:
        shutil.copyfileobj(content, file)
    with transaction.atomic():
        upload.save()
        _enqueue_import_job(Job.Kind.PREVIEW_IMPORT, user, upload, {})
    return upload


@transaction.atomic
def update_import_options(*, user: Actor, upload: LabelImport, options: dict[str, Any]) -> None:
    """Merge `options` into those of `upload`, and enqueue a new preview."""
    _lock_preview(user, upload)
    _enqueue_import_job(Job.Kind.PREVIEW_IMPORT, user, upload, options)


@transaction.atomic
def start_import(*, user: Actor, upload: LabelImport, options: dict[str, Any]) -> None:
    _lock_preview(user, upload)
    _cancel_preview(user, upload)
    upload.started_at = timezone.now()
    _enqueue_import_job(Job.Kind.IMPORT_LABELS, user, upload, options)


@transaction.atomic
def discard_import(*, user: Actor, upload: LabelImport) -> None:
    _lock_preview(user, upload)
    _cancel_preview(user, upload)
    transaction.on_commit(partial(upload.path.unlink, missing_ok=True))
    upload.delete()
    publish_project_change(upload.project_id, "imports")


@transaction.atomic
def start_mask_conversion(*, user: Actor, upload: LabelImport) -> list[Job]:
    """Enqueue a box-to-mask job for each photo that received boxes from `upload`, and return the waiting jobs."""
    require_role(user, upload.project, Role.OWNER)
    if not upload.started_at or upload.job is None or upload.job.state != Job.State.DONE:
        raise Conflict("Import the labels first.", code="not_imported")
    return list(_enqueue_mask_jobs(user, upload))


def get_mask_jobs(upload: LabelImport) -> QuerySet[Job]:
    return upload.project.jobs.filter(kind=Job.Kind.BOXES_TO_MASKS, params__batch=str(upload.uuid))


def run_import(job: Job, progress: Progress) -> None:
    """Run the preview or the import, depending on `job.kind`, and store its report."""
    is_preview = job.kind == Job.Kind.PREVIEW_IMPORT
    row = LabelImport.objects.filter(id=job.params["upload"], started_at__isnull=is_preview)
    if (upload := row.first()) is None:
        return
    if len(get_undo_chain(job.project, upload.uuid)) > 1:
        raise Conflict("This import was undone, so it cannot be resumed. Upload the labels again.", code="undone")
    options = ImportOptions.model_validate(upload.options)
    with open_labels(upload.path, upload.name) as files:
        labels = read_labels(files, scale_progress(progress, 0, 0.2))
        batch = None if is_preview else upload.uuid
        importer = Importer(job.project, labels, options, upload.name, batch, job.actor, job)
        upload.report = importer.run(files, scale_progress(progress, 0.2, 1)).model_dump(mode="json")
    with transaction.atomic():
        row.update(report=upload.report)
        if options.boxes_to_masks and not is_preview:
            _enqueue_mask_jobs(job.actor, upload)


def _lock_preview(user: Actor, upload: LabelImport) -> None:
    require_role(user, upload.project, Role.OWNER)
    upload.refresh_from_db(from_queryset=LabelImport.objects.select_for_update())
    if upload.started_at:
        raise Conflict("These labels have been imported. You can undo that, or upload them again.", code="imported")


def _cancel_preview(user: Actor, upload: LabelImport) -> None:
    cancel_jobs(
        user=user,
        project=upload.project,
        jobs=Job.objects.filter(kind=Job.Kind.PREVIEW_IMPORT, params__upload=upload.id),
    )


def _enqueue_import_job(kind: Job.Kind, user: Actor, upload: LabelImport, options: dict[str, Any]) -> None:
    upload.options = ImportOptions.model_validate(upload.options | options).model_dump()
    upload.job = enqueue_job(kind, project=upload.project, user=user, params={"upload": upload.id})
    upload.save(update_fields=["options", "job", "started_at"])


def _enqueue_mask_jobs(user: Actor, upload: LabelImport) -> QuerySet[Job]:
    """Enqueue a job for each photo with boxes that has no waiting one, and return all waiting jobs of `upload`."""
    waiting = get_mask_jobs(upload).filter(state=Job.State.WAITING).order_by("id")
    eligible_ids = set(
        get_active_photos(upload.project).exclude(id__in=waiting.values("photo_id")).values_list("id", flat=True)
    )
    photos = Report.model_validate(upload.report).photos
    tasks = [(photo.id, {"batch": str(upload.uuid)}) for photo in photos if photo.boxes and photo.id in eligible_ids]
    enqueue_jobs(Job.Kind.BOXES_TO_MASKS, project=upload.project, tasks=tasks, user=user)
    return waiting
