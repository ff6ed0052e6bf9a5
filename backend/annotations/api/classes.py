from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view, parser_classes
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from backend.accounts.permissions import get_request_user
from backend.annotations.selectors.objects import annotate_class_usage
from backend.annotations.serializers.classes import (
    ClassFileSerializer,
    ClassQuerySerializer,
    ImportOutcomeSerializer,
    NewPicturesSerializer,
    PictureQuerySerializer,
    RemovalSerializer,
    RestorableObjectsSerializer,
    RestorationSerializer,
    RestoredSerializer,
    UsageSerializer,
)
from backend.annotations.services.class_removal import remove_class
from backend.annotations.services.class_restoration import count_restorable_objects, restore_class
from backend.core.exceptions import ServiceError
from backend.core.generics import CreateResourceView, UpdateResourceView
from backend.core.json import JSONParser
from backend.core.responses import build_jpeg_response
from backend.core.serializers import validate_data
from backend.jobs.serializers import JobSerializer
from backend.projects.api.projects import ProjectScopedView
from backend.projects.models import LabelClass, ReferencePicture, Role
from backend.projects.permissions import get_in_project, get_project
from backend.projects.selectors import get_active_classes, prefetch_pictures
from backend.projects.serializers import ClassSerializer
from backend.projects.services import reference_pictures
from backend.projects.services.class_import import ImportResult, import_classes, preview_import
from backend.projects.services.classes import create_class, update_class
from labeling.formats.class_list import MAX_BYTES, read_class_list


class ClassList(ProjectScopedView, ListAPIView, CreateResourceView):
    serializer_class = ClassSerializer
    query_serializer_class = ClassQuerySerializer
    pagination_class = None

    def get_queryset(self) -> QuerySet[LabelClass]:
        if self.query["binned"]:
            return prefetch_pictures(self.project.classes.exclude(deleted_at=None))
        return get_active_classes(self.project)

    def perform_create(self, data: dict[str, Any]) -> LabelClass:
        """Creates a class. Only `name` is required: an unused colour and hotkey are assigned."""
        return create_class(user=self.user, project=self.project, **data)


@extend_schema(request=ClassFileSerializer, responses=ImportOutcomeSerializer)
@api_view(["POST"])
@parser_classes([MultiPartParser, JSONParser])
def import_class_list(request: Request, slug: str) -> Response:
    """Adds a list of classes. Those that exist are updated from its filled cells."""
    return _run_import(request, slug, import_classes)


@extend_schema(request=ClassFileSerializer, responses=ImportOutcomeSerializer)
@api_view(["POST"])
@parser_classes([MultiPartParser, JSONParser])
def preview_class_list(request: Request, slug: str) -> Response:
    """Returns the result that the import would have, without storing it."""
    return _run_import(request, slug, preview_import)


def _run_import(request: Request, slug: str, service: Callable[..., ImportResult]) -> Response:
    project = get_project(get_request_user(request), slug, Role.OWNER)
    sent = validate_data(ClassFileSerializer, request.data)
    if bool(sent.get("text")) == ("file" in sent):
        raise ServiceError("Give either a file or the list as text.")
    file = sent.get("file")
    content, source = (file.read(MAX_BYTES + 1), file.name) if file else (sent["text"].encode(), "The list")
    result = service(
        user=get_request_user(request), project=project, class_list=read_class_list(content, source), source=source
    )
    return Response(ImportOutcomeSerializer(result).data)


class ClassDetail(ProjectScopedView, RetrieveAPIView, UpdateResourceView):
    queryset = prefetch_pictures(LabelClass.objects.filter(deleted_at=None))
    lookup_url_kwarg = "class_id"
    serializer_class = ClassSerializer

    def perform_update(self, instance: LabelClass, data: dict[str, Any]) -> LabelClass:
        update_class(user=self.user, label_class=instance, **data)
        return instance


class ClassRemoval(APIView):
    @extend_schema(responses=UsageSerializer)
    def get(self, request: Request, class_id: int) -> Response:
        """Returns the counts of the objects and photos that removing the class would change."""
        usage = annotate_class_usage(LabelClass.objects.filter(id=_get_class(request, class_id).id)).get()
        return Response(UsageSerializer(usage).data)

    @extend_schema(request=RemovalSerializer, responses={202: JobSerializer, 204: None})
    def post(self, request: Request, class_id: int) -> Response:
        """Moves the class to the bin: at once if it has no objects, else by a job that moves them first.

        Answers 409 "would_reopen" with `approved_photos` until `reopen` is that many.
        """
        label_class, removal = _get_class(request, class_id), validate_data(RemovalSerializer, request.data)
        job = remove_class(user=get_request_user(request), label_class=label_class, **removal)
        return Response(JobSerializer(job).data, 202) if job else Response(status=204)


class ClassRestoration(APIView):
    @extend_schema(responses=RestorableObjectsSerializer)
    def get(self, request: Request, class_id: int) -> Response:
        """Returns the counts of the objects that can be restored with the class."""
        label_class = get_in_project(get_request_user(request), LabelClass.objects.all(), class_id, Role.OWNER)
        return Response(count_restorable_objects(label_class))

    @extend_schema(request=RestorationSerializer, responses=RestoredSerializer)
    def post(self, request: Request, class_id: int) -> Response:
        """Takes the class out of the bin, if it is there, and starts a job that brings back its `objects`.

        For "all", answers 409 "would_reopen" with `approved_photos` until `reopen` is that many.
        """
        user = get_request_user(request)
        label_class = get_in_project(user, LabelClass.objects.all(), class_id, Role.OWNER)
        options = validate_data(RestorationSerializer, request.data)
        job = restore_class(user=user, label_class=label_class, **options)
        return Response(RestoredSerializer({"batch": label_class.emptied_by, "job": job}).data)


@extend_schema(request=NewPicturesSerializer, responses={201: ClassSerializer})
@api_view(["POST"])
@parser_classes([MultiPartParser])
def add_pictures(request: Request, class_id: int) -> Response:
    label_class = _get_class(request, class_id)
    files = validate_data(NewPicturesSerializer, request.data)["pictures"]
    reference_pictures.validate_picture_count(label_class, len(files))
    jpegs = [reference_pictures.read_picture(Path(file.temporary_file_path()), file.name) for file in files]
    reference_pictures.add_pictures(user=get_request_user(request), label_class=label_class, jpegs=jpegs)
    return Response(ClassSerializer(_get_class(request, class_id)).data, 201)


class PictureDetail(APIView):
    @extend_schema(parameters=[PictureQuerySerializer], responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    def get(self, request: Request, picture_id: int) -> HttpResponse:
        jpeg = bytes(_get_picture(request, picture_id).jpeg)
        is_thumbnail = validate_data(PictureQuerySerializer, request.query_params)["thumbnail"]
        return build_jpeg_response(reference_pictures.create_thumbnail(jpeg) if is_thumbnail else jpeg)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, picture_id: int) -> Response:
        reference_pictures.remove_picture(user=get_request_user(request), picture=_get_picture(request, picture_id))
        return Response(status=204)


def _get_class(request: Request, class_id: int) -> LabelClass:
    classes = prefetch_pictures(LabelClass.objects.filter(deleted_at=None))
    return get_in_project(get_request_user(request), classes, class_id, Role.OWNER)


def _get_picture(request: Request, picture_id: int) -> ReferencePicture:
    class_id = ReferencePicture.objects.filter(id=picture_id).values_list("label_class", flat=True).first()
    return get_in_project(get_request_user(request), LabelClass.objects.all(), class_id or 0).pictures.get(
        id=picture_id
    )
