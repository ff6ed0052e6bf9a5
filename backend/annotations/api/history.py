from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user
from backend.annotations.api.edits import (
    AppliedEditSerializer,
    GeometryQuerySerializer,
    ObjectsSerializer,
    convert_geometry_format,
)
from backend.annotations.models import Edit
from backend.annotations.selectors import history, revisions
from backend.annotations.selectors.audit import iter_audit_rows
from backend.annotations.serializers.history import (
    AuditQuerySerializer,
    BatchSerializer,
    DiffQuerySerializer,
    DiffSerializer,
    HistoryEntrySerializer,
    HistoryQuerySerializer,
    RestoreSerializer,
)
from backend.annotations.services.edits import serialize_edit
from backend.annotations.services.history import enqueue_batch_undo, restore_revision
from backend.core.responses import build_csv_response
from backend.core.serializers import validate_data
from backend.jobs.serializers import JobSerializer
from backend.photos.api.photos import PhotoScopedView
from backend.photos.selectors import get_photo
from backend.projects.api.projects import ProjectScopedView
from backend.projects.models import Role
from backend.projects.permissions import get_project


class HistoryEntryList(PhotoScopedView, ListAPIView):
    """The edits to a photo or to one of its objects, newest first."""

    serializer_class = HistoryEntrySerializer
    query_serializer_class = HistoryQuerySerializer
    read_operation_id = "photos_history_retrieve"

    def get_queryset(self) -> QuerySet[Edit]:
        edits = history.get_photo_history(self.photo, self.query.get("object"))
        return edits.filter(revision__lt=self.query["before"]) if "before" in self.query else edits

    def get_serializer_context(self) -> dict[str, Any]:
        if getattr(self, "swagger_fake_view", False):  # schema generation has no project
            return {}
        return {"names": history.get_class_names(self.project), "object": self.query.get("object")}


@extend_schema(parameters=[GeometryQuerySerializer], responses=ObjectsSerializer)
@api_view(["GET"])
def get_revision(request: Request, photo_id: int, number: int) -> Response:
    """Returns the photo's objects at a revision."""
    photo, query = (
        get_photo(get_request_user(request), photo_id),
        validate_data(GeometryQuerySerializer, request.query_params),
    )
    return Response(
        {
            "revision": number,
            "objects": convert_geometry_format(revisions.get_objects_at_revision(photo, number), query["geometry"]),
        }
    )


@extend_schema(parameters=[GeometryQuerySerializer], request=RestoreSerializer, responses={201: AppliedEditSerializer})
@api_view(["POST"])
def restore_to_revision(request: Request, photo_id: int, number: int) -> Response:
    """Restores the photo, or one object, to a revision, as a new edit. 409 if it changed after `seen`."""
    user = get_request_user(request)
    photo = get_photo(user, photo_id, Role.LABELER)
    query = validate_data(GeometryQuerySerializer, request.query_params)
    sent = validate_data(RestoreSerializer, request.data)
    edit = restore_revision(
        user=user, photo=photo, revision=number, seen=sent["seen"], object_id=sent.get("object"), edit_id=sent.get("id")
    )
    body = serialize_edit(edit)
    convert_geometry_format(body["changes"], query["geometry"])
    return Response(body, 201)


@extend_schema(parameters=[DiffQuerySerializer], responses=DiffSerializer)
@api_view(["GET"])
def get_diff(request: Request, photo_id: int) -> Response:
    """Returns the objects that were added, removed, reshaped or renamed since a revision or the pre-label."""
    photo = get_photo(get_request_user(request), photo_id)
    query = validate_data(DiffQuerySerializer, request.query_params)
    since = revisions.PRELABEL if query["since"] == revisions.PRELABEL else int(query["since"])
    found = revisions.compute_diff(photo, since)
    convert_geometry_format([side for each in found for side in (each.before, each.after) if side], query["geometry"])
    return Response({"since": since, "revision": photo.revision, "objects": found})


class BatchList(ProjectScopedView, ListAPIView):
    """The project's bulk actions, newest first."""

    serializer_class = BatchSerializer
    read_operation_id = "projects_batches_retrieve"

    def get_queryset(self) -> QuerySet[Any]:
        return history.get_batch_summaries(self.project)


@extend_schema(request=None, responses={202: JobSerializer})
@api_view(["POST"])
def undo_batch(request: Request, slug: str, batch: UUID) -> Response:
    """Starts a job that reverts a bulk action. Objects that have changed since are skipped."""
    user = get_request_user(request)
    job = enqueue_batch_undo(user=user, project=get_project(user, slug, Role.LABELER), batch=batch)
    return Response(JobSerializer(job).data, 202)


@extend_schema(parameters=[AuditQuerySerializer], responses={(200, "text/csv"): str})
@api_view(["GET"])
def download_audit_trail(request: Request, slug: str) -> StreamingHttpResponse:
    """Returns the audit trail as CSV: edits, state changes, decisions about finds, moves and deletions."""
    project = get_project(get_request_user(request), slug)
    query = validate_data(AuditQuerySerializer, request.query_params)
    return build_csv_response(
        iter_audit_rows(project, per_object=query["rows"] == "objects"), f"{project.slug}-audit.csv"
    )
