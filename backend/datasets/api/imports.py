"""REST endpoints for label imports."""

from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.generics import DestroyAPIView, ListAPIView, RetrieveAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user
from backend.core.generics import UpdateResourceView
from backend.core.responses import build_csv_response
from backend.core.serializers import validate_data
from backend.datasets.models import LabelImport
from backend.datasets.serializers.imports import (
    ImportChoicesSerializer,
    ImportReportSerializer,
    LabelImportSerializer,
    LabelUploadSerializer,
)
from backend.datasets.services.imports import lifecycle
from backend.datasets.services.imports.schemas import Report
from backend.jobs.serializers import JobSerializer
from backend.projects.api.projects import ProjectScopedView
from backend.projects.models import Role
from backend.projects.permissions import get_in_project


class ImportList(ProjectScopedView, ListAPIView):
    """The label files that were uploaded, newest first."""

    parser_classes = [MultiPartParser]
    serializer_class = LabelImportSerializer
    input_serializer_class = LabelUploadSerializer
    required_roles = {"GET": Role.OWNER}
    read_operation_id = "imports_list"

    def get_queryset(self) -> QuerySet[LabelImport]:
        return lifecycle.get_imports(self.project)

    @extend_schema(responses={202: ImportReportSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Uploads labels, and starts their preview. No photo changes yet."""
        file = self.validate_input()["file"]
        return _build_accepted_response(
            lifecycle.upload_labels(user=self.user, project=self.project, content=file, name=file.name)
        )


class ImportDetail(ProjectScopedView, RetrieveAPIView, UpdateResourceView, DestroyAPIView):
    queryset = LabelImport.objects.select_related("job")
    lookup_url_kwarg = "import_id"
    serializer_class = ImportReportSerializer
    input_serializer_class = ImportChoicesSerializer
    required_roles = {"GET": Role.OWNER}
    write_status = 202

    def perform_update(self, instance: LabelImport, data: dict[str, Any]) -> LabelImport:
        """Previews again, with other options."""
        lifecycle.update_import_options(user=self.user, upload=instance, options=data)
        return instance

    def perform_destroy(self, instance: LabelImport) -> None:
        """Discards an upload that has not been imported."""
        lifecycle.discard_import(user=self.user, upload=instance)


@extend_schema(request=ImportChoicesSerializer, responses={202: ImportReportSerializer})
@api_view(["POST"])
def start_import(request: Request, import_id: int) -> Response:
    """Imports the labels. Options that are left out stay as in the preview."""
    upload, options = _get_upload(request, import_id), validate_data(ImportChoicesSerializer, request.data)
    lifecycle.start_import(user=get_request_user(request), upload=upload, options=options)
    return _build_accepted_response(upload)


@extend_schema(request=None, responses={202: JobSerializer(many=True)})
@api_view(["POST"])
def convert_boxes_to_masks(request: Request, import_id: int) -> Response:
    """Starts jobs in which SAM converts the import's boxes to masks."""
    jobs = lifecycle.start_mask_conversion(user=get_request_user(request), upload=_get_upload(request, import_id))
    return Response(JobSerializer(jobs, many=True).data, 202)


@extend_schema(responses={(200, "text/csv"): str})
@api_view(["GET"])
def download_skipped_items(request: Request, import_id: int) -> StreamingHttpResponse:
    """Returns every item that the import skips, with its reason."""
    report = Report.model_validate(_get_upload(request, import_id).report or {})
    return build_csv_response(
        [("where", "reason"), *((each.where, each.reason) for each in report.skipped)], "skipped.csv"
    )


def _get_upload(request: Request, import_id: int) -> LabelImport:
    return get_in_project(get_request_user(request), LabelImport.objects.select_related("job"), import_id, Role.OWNER)


def _build_accepted_response(upload: LabelImport) -> Response:
    return Response(ImportReportSerializer(upload).data, 202)
