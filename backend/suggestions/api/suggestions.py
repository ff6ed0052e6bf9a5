"""REST endpoints for suggestions, checks and examples."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user
from backend.annotations.api.edits import AppliedEditSerializer
from backend.annotations.services.edits import serialize_edit
from backend.core.generics import UpdateResourceView
from backend.core.responses import build_jpeg_response
from backend.core.serializers import validate_data
from backend.photos.models import Photo
from backend.photos.selectors import get_photo
from backend.projects.api.projects import ProjectScopedView
from backend.projects.models import Role
from backend.projects.permissions import get_in_project, get_project, is_role_at_least, require_role
from backend.suggestions.models import Example
from backend.suggestions.selectors.examples import EXAMPLE_ORDERING, get_examples
from backend.suggestions.selectors.thumbnails import render_example_thumbnail
from backend.suggestions.serializers.suggestions import (
    AcceptInputSerializer,
    AdviceSerializer,
    ExampleSerializer,
    ExamplesQuerySerializer,
)
from backend.suggestions.services.analysis import refresh_analysis_if_stale
from backend.suggestions.services.checks import set_check_dismissed
from backend.suggestions.services.examples import set_example_removed
from backend.suggestions.services.suggestions import (
    accept_suggestions,
    get_or_create_debris_class,
    get_suggestions,
    prioritize_photo_jobs,
)

_ACTIVE_EXAMPLES = Example.objects.filter(photo__deleted_at=None)


@extend_schema(responses=AdviceSerializer)
@api_view(["GET"])
def retrieve_suggestions(request: Request, photo_id: int) -> Response:
    """Returns a photo's stored class suggestions and open checks. They are updated within seconds of an edit."""
    photo = get_photo(get_request_user(request), photo_id)
    prioritize_photo_jobs(photo)
    return _build_suggestions_response(request, photo)


@extend_schema(request=None, responses=AdviceSerializer)
@api_view(["POST"])
def refresh_suggestions(request: Request, photo_id: int) -> Response:
    """Recomputes and returns a photo's suggestions and checks. A failed embedding is retried."""
    photo = get_photo(get_request_user(request), photo_id, Role.LABELER)
    refresh_analysis_if_stale(photo)
    prioritize_photo_jobs(photo, retry=True)
    return _build_suggestions_response(request, photo)


@extend_schema(request=AcceptInputSerializer, responses={201: AppliedEditSerializer})
@api_view(["POST"])
def accept_photo_suggestions(request: Request, photo_id: int) -> Response:
    """Assigns the suggested classes to unnamed objects in one edit, except unknowns and quarantine look-alikes."""
    user = get_request_user(request)
    photo, body = get_photo(user, photo_id, Role.LABELER), validate_data(AcceptInputSerializer, request.data)
    only = set(body["objects"]) if "objects" in body else None
    return Response(serialize_edit(accept_suggestions(user=user, photo=photo, only=only, edit_id=body.get("id"))), 201)


@extend_schema(request=None, responses=inline_serializer("DebrisClass", {"class": serializers.IntegerField()}))
@api_view(["POST"])
def create_debris_class(request: Request, slug: str) -> Response:
    """Returns the ignored class that "not a seed" assigns, and creates it if necessary."""
    user = get_request_user(request)
    return Response({"class": get_or_create_debris_class(user=user, project=get_project(user, slug, Role.LABELER)).id})


@extend_schema(request=None, responses={204: None})
@api_view(["PUT", "DELETE"])
def update_check_dismissal(request: Request, photo_id: int, key: str) -> Response:
    """PUT dismisses a check for good, and DELETE takes that back."""
    user = get_request_user(request)
    set_check_dismissed(
        user=user, photo=get_photo(user, photo_id, Role.LABELER), key=key, dismissed=request.method == "PUT"
    )
    return Response(status=204)


class ExampleList(ProjectScopedView, ListAPIView):
    """What the project learns its classes from, the most trusted first."""

    serializer_class = ExampleSerializer
    query_serializer_class = ExamplesQuerySerializer
    read_operation_id = "projects_examples_retrieve"

    def get_queryset(self) -> QuerySet[Example]:
        return get_examples(self.project).filter(**self.query).select_related("object").order_by(*EXAMPLE_ORDERING)


class ExampleDetail(ProjectScopedView, UpdateResourceView):
    queryset = _ACTIVE_EXAMPLES
    lookup_url_kwarg = "example_id"
    serializer_class = input_serializer_class = ExampleSerializer  # `removed` is required
    required_roles = {"PATCH": Role.LABELER}

    def perform_update(self, instance: Example, data: dict[str, Any]) -> Example:
        """Removes or restores an example. Its object keeps its class."""
        set_example_removed(user=self.user, example=instance, removed=data["removed"])
        return instance


@extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
@api_view(["GET"])
def get_example_picture(request: Request, example_id: int) -> HttpResponse:
    return build_jpeg_response(
        render_example_thumbnail(get_in_project(get_request_user(request), _ACTIVE_EXAMPLES, example_id))
    )


def _build_suggestions_response(request: Request, photo: Photo) -> Response:
    return Response(
        get_suggestions(
            photo, with_sample=is_role_at_least(require_role(get_request_user(request), photo.project), Role.REVIEWER)
        )
    )
