from typing import Any

from django.urls import path

from backend.core.realtime.consumers import RealtimeConsumer
from backend.core.realtime.events import get_project_group
from backend.projects.permissions import get_project


class ProjectConsumer(RealtimeConsumer):
    """Sends change events to a project's open pages."""

    def authorize_connection(self) -> tuple[list[str], dict[str, Any]]:
        return [get_project_group(get_project(self.user, self.scope["url_route"]["kwargs"]["slug"]).id)], {}


websocket_urlpatterns = [path("ws/projects/<str:slug>/", ProjectConsumer.as_asgi())]
