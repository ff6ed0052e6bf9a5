from django.core.paginator import Paginator
from django.db.models import Max, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse

from backend.accounts.permissions import get_request_user
from backend.jobs.models import Job
from backend.photos.selectors import annotate_photo_list, annotate_photo_name, get_active_photos
from backend.photos.services.states import OPEN_STATES
from backend.prelabels.serializers import PrelabelSetupSerializer
from backend.prelabels.services.quality import get_quality_report
from backend.projects.permissions import get_project
from backend.projects.views import render_project_page

PHOTOS_PER_PAGE = 25


def render_prelabels_page(request: HttpRequest, slug: str) -> HttpResponse:
    user = get_request_user(request)
    project = get_project(user, slug)
    runs = project.jobs.filter(kind=Job.Kind.PRELABEL)
    photos = get_active_photos(project).filter(state__in=OPEN_STATES)
    last_state = Job.objects.filter(kind=Job.Kind.PRELABEL, photo_id=OuterRef("id")).order_by("-id").values("state")[:1]
    failed = photos.alias(last_state=Subquery(last_state)).filter(last_state=Job.State.FAILED)
    only_failed = "failed" in request.GET
    listed = annotate_photo_list(failed if only_failed else photos).order_by("-id")
    page = Paginator(listed, PHOTOS_PER_PAGE).get_page(request.GET.get("page"))
    last_runs = runs.filter(photo_id__in=[photo.id for photo in page]).values("photo_id").annotate(last=Max("id"))
    runs_by_photo = {run.photo_id: run for run in Job.objects.filter(id__in=last_runs.values("last"))}
    quality, updating = get_quality_report(project)
    return render_project_page(
        request,
        project,
        "prelabels/page.html",
        setup=PrelabelSetupSerializer(project, context={"request": request}).data,
        page=page,
        rows=[(photo, runs_by_photo.get(photo.id)) for photo in page],
        only_failed=only_failed,
        failed_count=failed.count(),
        waiting_count=runs.filter(state=Job.State.WAITING).count(),
        running=annotate_photo_name(runs.filter(state=Job.State.RUNNING)),
        quality=quality,
        updating=updating,
    )
