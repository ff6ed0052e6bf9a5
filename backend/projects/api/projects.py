from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.generics import DestroyAPIView, ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.models import User
from backend.accounts.permissions import get_request_user
from backend.core.generics import CreateResourceView, ResourceView, UpdateResourceView
from backend.projects.models import Project, Role
from backend.projects.permissions import (
    get_deleted_project,
    get_deleted_projects,
    get_in_project,
    get_project,
    get_visible_projects,
)
from backend.projects.serializers import NewProjectSerializer, ProjectSerializer
from backend.projects.services.projects import create_project, restore_project, soft_delete_project, update_project


class ProjectQuerySerializer(serializers.Serializer[None]):
    binned = serializers.BooleanField(default=False, help_text="List the ones in the bin instead")


class ProjectScopedView(ResourceView):
    """Checks the user's role in `project`, before any handler runs and before any input is validated.

    The project is that of the `queryset` row whose id is in `lookup_url_kwarg`, or else the one with the URL's `slug`.
    """

    required_roles: dict[str, Role] = {}  # by HTTP method; by default, GET needs a viewer and any other an owner
    project: Project

    @property
    def user(self) -> User:
        return get_request_user(self.request)

    def authorize(self, method: str) -> None:
        self.load_scope(self.required_roles.get(method, Role.VIEWER if method == "GET" else Role.OWNER))

    def load_scope(self, role: Role) -> None:
        """Set `project` and `instance`, or raise unless the user has `role` in the project."""
        if self.lookup_url_kwarg:
            self.instance = get_in_project(self.user, self.get_queryset(), self.kwargs[self.lookup_url_kwarg], role)
            self.project = self.instance.project
        else:
            self.instance = self.project = get_project(self.user, self.kwargs["slug"], role)

    def get_object(self) -> Any:
        return self.instance


class ProjectList(ListAPIView, CreateResourceView):
    serializer_class = ProjectSerializer
    input_serializer_class = NewProjectSerializer
    query_serializer_class = ProjectQuerySerializer

    def get_queryset(self) -> QuerySet[Project]:
        select = get_deleted_projects if self.query["binned"] else get_visible_projects
        return select(get_request_user(self.request)).order_by("id")

    def perform_create(self, data: dict[str, Any]) -> Project:
        """Creates a project, with you as its owner."""
        user = get_request_user(self.request)
        source = get_project(user, data["copy_from"]) if data["copy_from"] else None
        return create_project(user=user, name=data["name"], copy_from=source)


class ProjectDetail(ProjectScopedView, RetrieveAPIView, UpdateResourceView, DestroyAPIView):
    serializer_class = ProjectSerializer

    def perform_update(self, instance: Project, data: dict[str, Any]) -> Project:
        update_project(user=self.user, project=instance, **data)
        return instance

    def perform_destroy(self, instance: Project) -> None:
        """Moves the project to the bin."""
        soft_delete_project(user=self.user, project=instance)


@extend_schema(request=None, responses=ProjectSerializer)
@api_view(["POST"])
def restore_deleted_project(request: Request, slug: str) -> Response:
    project = get_deleted_project(get_request_user(request), slug)
    restore_project(user=get_request_user(request), project=project)
    return Response(ProjectSerializer(project).data)
