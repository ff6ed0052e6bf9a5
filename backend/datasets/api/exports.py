"""REST endpoints for exports and split pins."""

from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.generics import DestroyAPIView, ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user
from backend.core.exceptions import Conflict, NotFound
from backend.core.generics import CreateResourceView
from backend.core.responses import build_file_response
from backend.core.serializers import validate_data
from backend.datasets.models import Export
from backend.datasets.serializers.exports import ExportChoicesSerializer, ExportSerializer, PinSerializer
from backend.datasets.services.exports import planning
from backend.datasets.services.exports.lifecycle import delete_export, get_exports, pin_lot, start_export
from backend.datasets.services.exports.schemas import ExportOptions, Summary
from backend.photos.models import Lot
from backend.projects.api.projects import ProjectScopedView
from backend.projects.models import Role
from backend.projects.permissions import get_in_project, get_project


class ExportList(ProjectScopedView, ListAPIView, CreateResourceView):
    """The project's exports, newest first."""

    serializer_class = ExportSerializer
    input_serializer_class = ExportChoicesSerializer
    required_roles = {"POST": Role.LABELER}
    write_status = 202
    read_operation_id = "exports_list"

    def get_queryset(self) -> QuerySet[Export]:
        return get_exports().filter(project=self.project)

    def perform_create(self, data: dict[str, Any]) -> Export:
        """Freezes the project as it is now, and starts to write the zip. `download` is set once it is there."""
        return start_export(user=self.user, project=self.project, options=ExportOptions(**data))


class ExportDetail(ProjectScopedView, RetrieveAPIView, DestroyAPIView):
    queryset = get_exports()
    lookup_url_kwarg = "export_id"
    serializer_class = ExportSerializer
    required_roles = {"DELETE": Role.VIEWER}  # the service's requirement depends on who created the export

    def perform_destroy(self, instance: Export) -> None:
        """Deletes the zip. For its maker, or an owner."""
        delete_export(user=self.user, export=instance)


@extend_schema(request=ExportChoicesSerializer, responses=Summary)
@api_view(["POST"])
def preview_export(request: Request, slug: str) -> Response:
    """Returns the summary of an export with these options, without creating it."""
    project = get_project(get_request_user(request), slug)
    return Response(planning.preview_export(project, _parse_options(request)).model_dump(mode="json"))


@extend_schema(responses={(200, "application/zip"): bytes})
@api_view(["GET"])
def download_export(request: Request, export_id: int) -> StreamingHttpResponse:
    export = _get_export(request, export_id)
    if export.byte_size is None:
        raise Conflict("The export is not finished.", code="not_ready")
    if not export.path.exists():
        raise NotFound("The export's file is no longer in the data folder. Export again.")
    timestamp = f"{timezone.localtime(export.created_at):%Y%m%d-%H%M}"
    name = f"{export.project.slug}-{export.summary['options']['format']}-{timestamp}.zip"
    return build_file_response(export.path, name, "application/zip")


@extend_schema(request=PinSerializer, responses=PinSerializer)
@api_view(["PUT"])
def pin_lot_split(request: Request, lot_id: int) -> Response:
    """Pins a lot to a split, for all later exports."""
    user = get_request_user(request)
    lot, data = (
        get_in_project(user, Lot.objects.all(), lot_id, Role.REVIEWER),
        validate_data(PinSerializer, request.data),
    )
    pin_lot(user=user, lot=lot, split=data["split"])
    return Response(data)


def _parse_options(request: Request) -> ExportOptions:
    return ExportOptions(**validate_data(ExportChoicesSerializer, request.data))


def _get_export(request: Request, export_id: int) -> Export:
    return get_in_project(get_request_user(request), get_exports(), export_id)
