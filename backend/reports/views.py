from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from backend.accounts.permissions import get_request_user
from backend.core.serializers import validate_data
from backend.photos.selectors import get_lot_choices
from backend.photos.serializers import NameSearchSerializer
from backend.projects.permissions import get_in_project, get_project
from backend.projects.views import render_project_page
from backend.reports.selectors.dashboard import build_dashboard
from backend.reports.selectors.lots import build_lot_report, get_lots_with_progress, list_caveats
from backend.reports.serializers import DashboardFilterSerializer, DashboardSerializer
from backend.review.api.finds import FindSerializer, SightingSerializer

LOTS_PER_PAGE = 50


def render_dashboard_page(request: HttpRequest, slug: str) -> HttpResponse:
    project, filters = (
        get_project(get_request_user(request), slug),
        validate_data(DashboardFilterSerializer, request.GET),
    )
    figures = DashboardSerializer(build_dashboard(project, **filters)).data
    lots = get_lot_choices(project.lots.all(), filters.get("lot"))
    return render_project_page(request, project, "reports/dashboard.html", figures=figures, filters=filters, lots=lots)


def render_lots_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(get_request_user(request), slug)
    lots = get_lots_with_progress(project).filter(
        name__icontains=validate_data(NameSearchSerializer, request.GET).get("search", "")
    )
    page: Any = Paginator(lots, LOTS_PER_PAGE).get_page(request.GET.get("page"))
    rows = [(lot, list_caveats(lot)) for lot in page]
    return render_project_page(request, project, "reports/lots.html", page=page, rows=rows)


def render_lot_report_page(request: HttpRequest, slug: str, lot_id: int) -> HttpResponse:
    user = get_request_user(request)
    project = get_project(user, slug)
    report = build_lot_report(get_in_project(user, project.lots.all(), lot_id))
    return render_project_page(
        request,
        project,
        "reports/lot.html",
        report=report,
        lot=report.lot,
        finds=FindSerializer(report.finds, many=True).data,
        unknowns=SightingSerializer(report.unknowns, many=True).data,
    )
