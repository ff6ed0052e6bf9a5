from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user
from backend.core.exceptions import NotFound
from backend.core.generics import ResourceView
from backend.core.responses import build_file_response, build_jpeg_response
from backend.core.serializers import validate_data
from backend.photos.models import Photo, TrailEntry
from backend.photos.selectors import annotate_photo_list, filter_photos, get_photo
from backend.photos.serializers import (
    PhotoChangesSerializer,
    PhotoQuerySerializer,
    PhotoSelectionSerializer,
    PhotoSerializer,
    ScaleChangeSerializer,
)
from backend.photos.services.photos import move_photos_to_lot, restore_photos, soft_delete_photos, update_photo
from backend.photos.services.storage import open_pyramid, verify_original
from backend.projects.api.projects import ProjectScopedView
from backend.projects.models import Role
from backend.projects.permissions import get_project, get_visible_projects


class LotChoiceSerializer(PhotoSelectionSerializer):
    lot = serializers.CharField(
        allow_blank=True,
        max_length=255,
        help_text="Its name; a new one is created. Blank takes the photos out of their lots",
    )


def serialize_photo(photo: Photo) -> dict[str, Any]:
    return PhotoSerializer(annotate_photo_list(Photo.objects.all()).get(id=photo.id)).data


class PhotoScopedView(ProjectScopedView):
    """Takes the project from `photo`, the one with the URL's `photo_id`."""

    photo: Photo

    def load_scope(self, role: Role) -> None:
        self.instance = self.photo = get_photo(self.user, self.kwargs["photo_id"], role)
        self.project = self.photo.project


class PhotoList(ResourceView, ListAPIView):
    serializer_class = PhotoSerializer
    query_serializer_class = PhotoQuerySerializer

    def get_queryset(self) -> QuerySet[Photo]:
        user, filters = get_request_user(self.request), dict(self.query)
        projects = [get_project(user, filters.pop("project"))] if "project" in filters else get_visible_projects(user)
        return annotate_photo_list(
            filter_photos(Photo.objects.filter(project__in=projects, deleted_at=None), **filters)
        )


class PhotoDetail(PhotoScopedView):
    serializer_class = PhotoSerializer
    input_serializer_class = PhotoChangesSerializer
    required_roles = {"PATCH": Role.LABELER}

    def get(self, request: Request, photo_id: int) -> Response:
        return Response(serialize_photo(self.photo))

    def patch(self, request: Request, photo_id: int) -> Response:
        update_photo(user=self.user, photo=self.photo, **self.validate_input())
        return Response(serialize_photo(self.photo))


class ScaleChangeList(PhotoScopedView, ListAPIView):
    """The changes to the photo's own scale, newest first. To undo one, set `mm_per_pixel` to its `before`."""

    serializer_class = ScaleChangeSerializer
    read_operation_id = "photos_scale_changes_retrieve"

    def get_queryset(self) -> QuerySet[TrailEntry]:
        return self.photo.trail_entries.filter(event="scale").select_related("user").order_by("-id")


@extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
@api_view(["GET"])
def get_tile(request: Request, photo_id: int, content: str, level: int, column: int, row: int) -> HttpResponse:
    photo = get_photo(get_request_user(request), photo_id)
    try:
        if photo.sha256.startswith(content):
            return build_jpeg_response(open_pyramid(photo).read_tile(level, column, row))
    except KeyError:
        pass
    raise NotFound("The photo has no such tile.")


@extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
@api_view(["GET"])
def download_original(request: Request, photo_id: int) -> StreamingHttpResponse:
    """Returns the uploaded file, unchanged."""
    photo = get_photo(get_request_user(request), photo_id)
    return build_file_response(verify_original(photo), photo.name)


@extend_schema(request=LotChoiceSerializer, responses={204: None})
@api_view(["POST"])
def move_selected_photos(request: Request, slug: str) -> Response:
    user = get_request_user(request)
    project, choice = get_project(user, slug, Role.LABELER), validate_data(LotChoiceSerializer, request.data)
    move_photos_to_lot(user=user, project=project, photo_ids=choice["photos"], lot=choice["lot"])
    return Response(status=204)


@extend_schema(request=PhotoSelectionSerializer, responses={204: None})
@api_view(["POST"])
def delete_selected_photos(request: Request, slug: str) -> Response:
    user = get_request_user(request)
    project = get_project(user, slug, Role.OWNER)
    soft_delete_photos(
        user=user, project=project, photo_ids=validate_data(PhotoSelectionSerializer, request.data)["photos"]
    )
    return Response(status=204)


@extend_schema(request=PhotoSelectionSerializer, responses={204: None})
@api_view(["POST"])
def restore_selected_photos(request: Request, slug: str) -> Response:
    user = get_request_user(request)
    project = get_project(user, slug, Role.OWNER)
    restore_photos(
        user=user, project=project, photo_ids=validate_data(PhotoSelectionSerializer, request.data)["photos"]
    )
    return Response(status=204)
