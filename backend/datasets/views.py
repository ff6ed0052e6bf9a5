"""The export and import pages."""

from collections import defaultdict
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from backend.accounts.permissions import get_request_user
from backend.annotations.selectors.history import get_undo_jobs
from backend.core.exceptions import NotFound
from backend.datasets.models import LabelImport
from backend.datasets.services.exports.classes import get_latest_class_map
from backend.datasets.services.exports.lifecycle import get_exports
from backend.datasets.services.exports.schemas import Summary
from backend.datasets.services.exports.tiling import MAX_TILE_SIZE, MIN_TILE_SIZE
from backend.datasets.services.imports.lifecycle import get_imports, get_mask_jobs
from backend.datasets.services.imports.schemas import Report
from backend.jobs.models import Job
from backend.projects.models import Role
from backend.projects.permissions import get_project
from backend.projects.views import render_project_page
from labeling.formats.layouts import LAYOUTS


def render_exports_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(get_request_user(request), slug)
    page = Paginator(get_exports().filter(project=project), 20).get_page(request.GET.get("page"))
    summaries = [Summary.model_validate(export.summary) for export in page]
    classes, other_classes = get_latest_class_map(project)
    return render_project_page(
        request,
        project,
        "datasets/exports.html",
        page=page,
        exports=[
            (export, summary, LAYOUTS[summary.options.format].title)
            for export, summary in zip(page, summaries, strict=True)
        ],
        formats=[(name, layout.title, layout.has_images) for name, layout in LAYOUTS.items()],
        lots=project.lots.order_by("name"),
        classes=classes,
        other_classes=other_classes,
        tile_limits=(MIN_TILE_SIZE, MAX_TILE_SIZE),
    )


def render_imports_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(get_request_user(request), slug, Role.OWNER)
    page = Paginator(get_imports(project), 20).get_page(request.GET.get("page"))
    undo_jobs = get_undo_jobs(project, [upload.uuid for upload in page])
    uploads = [(upload, undo_jobs.get(upload.uuid)) for upload in page]
    return render_project_page(request, project, "datasets/imports.html", page=page, uploads=uploads)


def render_import_page(request: HttpRequest, slug: str, import_id: int) -> HttpResponse:
    project = get_project(get_request_user(request), slug, Role.OWNER)
    upload = project.label_imports.select_related("job").filter(id=import_id).first()
    if upload is None:
        raise NotFound("This upload has been discarded.")
    report = Report.model_validate(upload.report or {})
    reasons = defaultdict(list)
    for skipped in sorted(report.skipped, key=lambda skipped: not skipped.is_fault):
        reasons[skipped.reason, skipped.is_fault].append(skipped.where)
    return render_project_page(
        request,
        project,
        "datasets/import.html",
        upload=upload,
        job=upload.job,
        report=report,
        totals={field: report.sum_field(field) for field in ("added", "boxes", "present", "replaced", "corrected")},
        reasons=[(reason, is_fault, locations) for (reason, is_fault), locations in reasons.items()],
        page=Paginator(report.photos, 50).get_page(request.GET.get("page")),
        class_names=project.classes.filter(deleted_at=None).values_list("name", flat=True),
        undo=get_undo_jobs(project, [upload.uuid]).get(upload.uuid),
        masks=_summarize_mask_jobs(upload),
    )


def _summarize_mask_jobs(upload: LabelImport) -> dict[str, Any]:
    jobs = list(get_mask_jobs(upload).order_by("id"))
    latest = {job.photo_id: job for job in jobs}.values()
    return {
        "is_busy": any(job.state in Job.UNFINISHED for job in latest),
        "is_done": bool(jobs) and all(job.state == Job.State.DONE for job in latest),
        "progress": sum(job.progress for job in latest) / max(1, len(latest)),
        "outlined": sum(job.result.get("outlined", 0) for job in jobs),
        "left": sum(job.result.get("left", 0) for job in latest),
        "errors": list(dict.fromkeys(job.error for job in latest if job.error))[:5],
    }
