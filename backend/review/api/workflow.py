"""REST endpoints for assignment, state transitions and the review queue."""

from collections.abc import Callable

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from backend.accounts.permissions import get_request_user
from backend.core.serializers import validate_data
from backend.photos.api.photos import PhotoScopedView, serialize_photo
from backend.photos.models import Photo
from backend.photos.selectors import get_photo
from backend.photos.serializers import PhotoSerializer
from backend.photos.services.states import mark_manually_labelled
from backend.projects.api.projects import ProjectScopedView
from backend.projects.models import Role
from backend.projects.permissions import get_project
from backend.review import selectors, serializers
from backend.review.services import assignment, workflow


@extend_schema(request=None, responses=PhotoSerializer)
@api_view(["POST"])
def submit_photo(request: Request, photo_id: int) -> Response:
    return _apply_transition(request, photo_id, Role.LABELER, workflow.submit_photo)


@extend_schema(request=None, responses=PhotoSerializer)
@api_view(["POST"])
def withdraw_photo(request: Request, photo_id: int) -> Response:
    """Withdraws your own submission from the review queue."""
    return _apply_transition(request, photo_id, Role.LABELER, workflow.withdraw_photo)


@extend_schema(request=None, responses=PhotoSerializer)
@api_view(["POST"])
def mark_labelled_by_hand(request: Request, photo_id: int) -> Response:
    """Declares that every object is outlined on a photo that no pre-label or import has examined."""
    return _apply_transition(request, photo_id, Role.LABELER, mark_manually_labelled)


@extend_schema(request=serializers.ApprovalSerializer, responses=PhotoSerializer)
@api_view(["POST"])
def approve_photo(request: Request, photo_id: int) -> Response:
    """Answers 409 with the code `moved_on`, `unnamed`, `not_examined`, `flagged` or `comparing`; `not_screened`, which
    the field of that name overrides; or `open_checks`, which a `reason` overrides."""
    return _apply_transition(request, photo_id, Role.REVIEWER, workflow.approve_photo, serializers.ApprovalSerializer)


@extend_schema(request=serializers.ReasonSerializer, responses=PhotoSerializer)
@api_view(["POST"])
def request_changes(request: Request, photo_id: int) -> Response:
    return _apply_transition(request, photo_id, Role.REVIEWER, workflow.request_changes, serializers.ReasonSerializer)


@extend_schema(request=serializers.ReasonSerializer, responses=PhotoSerializer)
@api_view(["POST"])
def reject_photo(request: Request, photo_id: int) -> Response:
    """Rejects the photo for a retake."""
    return _apply_transition(request, photo_id, Role.LABELER, workflow.reject_photo, serializers.ReasonSerializer)


@extend_schema(request=serializers.OptionalReasonSerializer, responses=PhotoSerializer)
@api_view(["POST"])
def reopen_photo(request: Request, photo_id: int) -> Response:
    """Puts an approved photo back in review, or a rejected one back in progress."""
    return _apply_transition(
        request, photo_id, Role.REVIEWER, workflow.reopen_photo, serializers.OptionalReasonSerializer
    )


class ReviewStatusDetail(PhotoScopedView, RetrieveAPIView):
    serializer_class = serializers.ReviewStatusSerializer

    def get_object(self) -> object:
        return selectors.get_review_status(self.user, self.photo)


class QueuedPhotoList(ProjectScopedView, ListAPIView):
    """The photos in review: those that may hold a quarantine object first, then the longest waiting."""

    serializer_class = serializers.QueuedPhotoSerializer
    query_serializer_class = serializers.QueueQuerySerializer
    read_operation_id = "projects_queue_retrieve"

    def get_queryset(self) -> QuerySet[Photo]:
        filters = dict(self.query)
        only_approvable = filters.pop("approvable")
        photos = selectors.get_review_queue(self.project, **filters)
        if only_approvable:
            photos = selectors.filter_approvable(self.user, self.project, photos)
        return selectors.annotate_queue_details(self.project, photos)


@extend_schema(request=serializers.AssignmentSerializer, responses={204: None})
@api_view(["POST"])
def assign_photos(request: Request, slug: str) -> Response:
    user = get_request_user(request)
    project, data = get_project(user, slug, Role.OWNER), validate_data(serializers.AssignmentSerializer, request.data)
    assignment.assign_photos(user=user, project=project, photo_ids=data["photos"], assignee_id=data["assignee"])
    return Response(status=204)


@extend_schema(request=None, responses=PhotoSerializer)
@api_view(["POST"])
def claim_next_photo(request: Request, slug: str) -> Response:
    """Returns your highest-priority photo, or else assigns you an unassigned one. 404 if there is none."""
    user = get_request_user(request)
    return Response(
        serialize_photo(assignment.claim_next_photo(user=user, project=get_project(user, slug, Role.LABELER)))
    )


def _apply_transition(
    request: Request,
    photo_id: int,
    role: Role,
    transition: Callable[..., object],
    serializer_class: type[Serializer[None]] | None = None,
) -> Response:
    user = get_request_user(request)
    photo = get_photo(user, photo_id, role)
    transition(user=user, photo=photo, **(validate_data(serializer_class, request.data) if serializer_class else {}))
    return Response(serialize_photo(photo))
