from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.generics import RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user
from backend.core.responses import build_csv_response
from backend.core.serializers import validate_data
from backend.photos.models import Lot
from backend.photos.selectors import get_photo
from backend.projects.api.projects import ProjectScopedView
from backend.projects.models import Role
from backend.projects.permissions import get_in_project
from backend.reports.selectors.dashboard import Dashboard, build_dashboard
from backend.reports.selectors.lot_csv import build_report_rows
from backend.reports.selectors.lots import LotReport, build_lot_report
from backend.reports.serializers import (
    DashboardFilterSerializer,
    DashboardSerializer,
    LotReportSerializer,
    TimeReportSerializer,
)
from backend.reports.services import add_active_time


@extend_schema(request=TimeReportSerializer, responses={204: None})
@api_view(["POST"])
def report_active_time(request: Request, photo_id: int) -> Response:
    """Adds to the time that you have worked on the photo."""
    user = get_request_user(request)
    add_active_time(
        user=user, photo=get_photo(user, photo_id, Role.LABELER), **validate_data(TimeReportSerializer, request.data)
    )
    return Response(status=204)


class DashboardDetail(ProjectScopedView, RetrieveAPIView):
    serializer_class = DashboardSerializer
    query_serializer_class = DashboardFilterSerializer

    def get_object(self) -> Dashboard:
        return build_dashboard(self.project, **self.query)


class LotReportDetail(ProjectScopedView, RetrieveAPIView):
    queryset = Lot.objects.all()
    lookup_url_kwarg = "lot_id"
    serializer_class = LotReportSerializer

    def get_object(self) -> LotReport:
        return build_lot_report(self.instance)


@extend_schema(operation_id="lots_report_csv", responses={(200, "text/csv"): OpenApiTypes.STR})
@api_view(["GET"])
def download_lot_report(request: Request, lot_id: int) -> StreamingHttpResponse:
    report = build_lot_report(get_in_project(get_request_user(request), Lot.objects.all(), lot_id))
    name = f"{report.lot.name} {'provisional report' if report.provisional else 'report'}.csv"
    return build_csv_response(build_report_rows(report, request.build_absolute_uri), name)
