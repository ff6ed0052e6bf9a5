from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from backend.accounts.permissions import get_request_user
from backend.core.responses import build_csv_response
from backend.core.serializers import validate_data
from backend.projects.permissions import get_project
from backend.traits.selectors.groups import ObjectGroup, resolve_group
from backend.traits.selectors.studies import filter_scored_objects, get_study_status
from backend.traits.serializers import (
    GroupQuerySerializer,
    PickedObjectsSerializer,
    PickQuerySerializer,
    TraitsStatusSerializer,
    TraitsStudySerializer,
)
from backend.traits.services.csv_export import export_trait_rows
from backend.traits.services.studies import enqueue_study


class StudyView(APIView):
    @extend_schema(parameters=[GroupQuerySerializer], responses=TraitsStudySerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Returns the trait distributions of a class, and its count of unusual objects."""
        group = _get_requested_group(request, slug)
        status = get_study_status(group)
        figures = group.studies.values_list("figures", flat=True).first() if status.basis else None
        return Response({"status": TraitsStatusSerializer(status).data, "figures": figures})

    @extend_schema(parameters=[GroupQuerySerializer], request=None, responses={202: TraitsStatusSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Starts a job that updates the statistics. Poll with GET until `current` is true or the job ends."""
        group = _get_requested_group(request, slug)
        enqueue_study(user=get_request_user(request), group=group)
        return Response(TraitsStatusSerializer(get_study_status(group)).data, 202)


@extend_schema(parameters=[GroupQuerySerializer, PickQuerySerializer], responses=PickedObjectsSerializer)
@api_view(["GET"])
def list_scored_objects(request: Request, slug: str) -> Response:
    """Returns the measured objects, the most unusual first. `below=0` selects the unusual ones."""
    count, matches = filter_scored_objects(
        _get_requested_group(request, slug), validate_data(PickQuerySerializer, request.query_params)
    )
    return Response(PickedObjectsSerializer({"count": count, "results": matches}).data)


@extend_schema(
    operation_id="traits_csv", parameters=[GroupQuerySerializer], responses={(200, "text/csv"): OpenApiTypes.STR}
)
@api_view(["GET"])
def download_traits(request: Request, slug: str) -> StreamingHttpResponse:
    """Returns CSV with a row for each object. Photos without measurements are measured first."""
    group = _get_requested_group(request, slug)
    rows = export_trait_rows(group, all_classes=not request.query_params.get("class"))
    return build_csv_response(rows, f"{group.project.name} traits.csv")


def _get_requested_group(request: Request, slug: str) -> ObjectGroup:
    return resolve_group(
        get_project(get_request_user(request), slug), **validate_data(GroupQuerySerializer, request.query_params)
    )
