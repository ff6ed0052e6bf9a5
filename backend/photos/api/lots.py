from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user
from backend.core.generics import CreateResourceView, UpdateResourceView
from backend.core.serializers import validate_data
from backend.photos.models import Lot
from backend.photos.serializers import DirectoryMatchSerializer, LotSerializer, UploadDirectoriesSerializer
from backend.photos.services.lots import find_candidate_lots, find_resumed_lot, save_lot
from backend.projects.api.projects import ProjectScopedView
from backend.projects.models import Role
from backend.projects.permissions import get_project


class LotList(ProjectScopedView, ListAPIView, CreateResourceView):
    serializer_class = LotSerializer
    required_roles = {"POST": Role.LABELER}
    read_operation_id = "lots_list"

    def get_queryset(self) -> QuerySet[Lot]:
        return self.project.lots.order_by("id")

    def perform_create(self, data: dict[str, Any]) -> Lot:
        lot = Lot(project=self.project)
        save_lot(user=self.user, lot=lot, **data)
        return lot


class LotDetail(ProjectScopedView, UpdateResourceView):
    queryset = Lot.objects.all()
    lookup_url_kwarg = "lot_id"
    serializer_class = LotSerializer
    required_roles = {"PATCH": Role.LABELER}

    def perform_update(self, instance: Lot, data: dict[str, Any]) -> Lot:
        save_lot(user=self.user, lot=instance, **data)
        return instance


@extend_schema(request=UploadDirectoriesSerializer, responses=DirectoryMatchSerializer(many=True))
@api_view(["POST"])
def match_directories(request: Request, slug: str) -> Response:
    """Before an upload: those of its folders that may belong to an existing lot. Changes nothing."""
    project = get_project(get_request_user(request), slug, Role.LABELER)
    hashes = {
        each["path"]: each["sha256"] for each in validate_data(UploadDirectoriesSerializer, request.data)["directories"]
    }
    matches = [
        {"path": path, "lots": lots, "resumed_lot": find_resumed_lot(lots, hashes[path])}
        for path, lots in find_candidate_lots(project, hashes).items()
        if lots
    ]
    return Response(DirectoryMatchSerializer(matches, many=True).data)
