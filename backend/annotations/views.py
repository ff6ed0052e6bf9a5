from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from backend.accounts.permissions import get_request_user
from backend.annotations.selectors.history import get_batch_summaries, get_undo_jobs
from backend.annotations.selectors.objects import annotate_class_usage
from backend.annotations.services.class_restoration import get_restorable_class_ids
from backend.jobs.models import Job
from backend.projects.permissions import get_project
from backend.projects.selectors import get_active_classes
from backend.projects.services.classes import HOTKEYS
from backend.projects.views import render_project_page


def show_classes(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(get_request_user(request), slug)
    job = project.jobs.filter(kind__in=[Job.Kind.REMOVE_CLASS, Job.Kind.RESTORE_CLASS]).order_by("id").last()
    return render_project_page(
        request,
        project,
        "classes/list.html",
        classes=annotate_class_usage(get_active_classes(project)),
        hotkeys=HOTKEYS,
        job=job if job and job.state != Job.State.DONE else None,
        restorable_ids=get_restorable_class_ids(project),
    )


def show_history(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(get_request_user(request), slug)
    page = Paginator(get_batch_summaries(project), 50).get_page(request.GET.get("page"))
    undo_jobs = get_undo_jobs(project, [row["batch"] for row in page])
    rows = [row | {"undo": undo_jobs.get(row["batch"])} for row in page]
    return render_project_page(request, project, "history/history.html", page=page, rows=rows)
