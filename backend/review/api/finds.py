"""REST endpoints for quarantine finds."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user
from backend.annotations.models import PhotoObject
from backend.annotations.services.crops import build_crop_url
from backend.core.serializers import IdField, validate_data
from backend.photos.serializers import MAX_SELECTION
from backend.projects.api.projects import ProjectScopedView
from backend.projects.models import Role
from backend.projects.permissions import get_project
from backend.review.models import Find
from backend.review.serializers import MAX_TEXT_LENGTH
from backend.review.services.finds import decide_finds, get_finds

PICTURE_SIZE = 256


class SightingSerializer(serializers.Serializer[Any]):
    """An object as lists show it: a picture that leads to its place."""

    id = serializers.UUIDField(source="uuid")
    photo = serializers.IntegerField(source="photo_id")
    photo_name = serializers.CharField(source="photo.name")
    class_name = serializers.CharField(source="label_class.name", allow_null=True)
    deleted = serializers.BooleanField()
    picture = serializers.SerializerMethodField()
    link = serializers.SerializerMethodField()

    def get_picture(self, photo_object: PhotoObject) -> str:
        return build_crop_url(photo_object, size=PICTURE_SIZE)

    def get_link(self, photo_object: PhotoObject) -> str:
        coordinates = (
            f"x={(photo_object.left + photo_object.right) / 2:.0f}&y={(photo_object.top + photo_object.bottom) / 2:.0f}"
        )
        return (
            f"/photos/{photo_object.photo_id}/?{coordinates if photo_object.deleted else f'object={photo_object.uuid}'}"
        )


class FindSerializer(serializers.ModelSerializer[Find]):
    object = SightingSerializer()
    lot_name = serializers.CharField(source="object.photo.lot.name", allow_null=True)
    class_name = serializers.CharField(source="label_class.name")
    story = serializers.SerializerMethodField(help_text="Why it is listed, and what has become of the object")
    decided_by = serializers.CharField(source="decided_by.username", allow_null=True)

    class Meta:
        model = Find
        fields = [
            *("id", "object", "lot_name", "label_class", "class_name", "named", "story", "created_at"),
            *("status", "note", "decided_by", "decided_at"),
        ]

    def get_story(self, find: Find) -> str:
        current_class = find.object.label_class
        prefix = "Named as this" if find.named else "Looks like this"
        if find.object.deleted:
            return f"{prefix}; since deleted"
        if current_class == find.label_class:
            return "Named as this"
        return f"{prefix}; now {f'named {current_class.name}' if current_class else 'unnamed'}"


class FindFilterSerializer(serializers.Serializer[None]):
    status = serializers.ChoiceField(Find.Status.choices, required=False)
    lot = IdField(required=False)
    photo = IdField(required=False)


class FindDecisionSerializer(serializers.Serializer[None]):
    finds = serializers.ListField(child=IdField(), allow_empty=False, max_length=MAX_SELECTION)
    status = serializers.ChoiceField([Find.Status.CONFIRMED, Find.Status.REJECTED])
    note = serializers.CharField(
        max_length=MAX_TEXT_LENGTH, required=False, allow_blank=True, help_text="Needed to reject"
    )


class FindList(ProjectScopedView, ListAPIView):
    serializer_class = FindSerializer
    query_serializer_class = FindFilterSerializer
    read_operation_id = "projects_finds_retrieve"

    def get_queryset(self) -> QuerySet[Find]:
        return get_finds(self.project, **self.query)


@extend_schema(request=FindDecisionSerializer, responses={204: None})
@api_view(["POST"])
def create_find_decision(request: Request, slug: str) -> Response:
    user = get_request_user(request)
    project, decision = get_project(user, slug, Role.REVIEWER), validate_data(FindDecisionSerializer, request.data)
    decide_finds(user=user, project=project, find_ids=decision.pop("finds"), **decision)
    return Response(status=204)
