"""A photo's WebSocket. Tabs exchange presence messages and the server stores none, so it scales across processes."""

from typing import Annotated, Any, Literal
from uuid import UUID

from django.urls import path
from pydantic import BaseModel, Field, ValidationError

from backend.core.json import dumps
from backend.core.realtime.consumers import RealtimeConsumer
from backend.core.realtime.dispatcher import enqueue_message
from backend.core.realtime.events import get_photo_group
from backend.photos.selectors import get_photo
from backend.projects.permissions import get_role

MAX_SELECTION = 100

Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]


class PresenceMessage(BaseModel):
    """A tab's cursor, viewport and selection, in photo pixels. An omitted field is unchanged."""

    type: Literal["presence"]
    cursor: tuple[Coordinate, Coordinate] | None = None
    view: tuple[Coordinate, Coordinate, Coordinate, Coordinate] | None = None
    selection: list[UUID] = Field([], max_length=MAX_SELECTION)


class PhotoConsumer(RealtimeConsumer):
    has_sent_presence = False

    @property
    def photo_id(self) -> int:
        return self.scope["url_route"]["kwargs"]["photo_id"]

    def authorize_connection(self) -> tuple[list[str], dict[str, Any]]:
        photo = get_photo(self.user, self.photo_id)
        role = get_role(self.user, photo.project)
        return [get_photo_group(photo.id)], {"revision": photo.revision, "state": photo.state, "role": role}

    async def handle_message(self, text: str) -> None:
        try:
            presence = PresenceMessage.model_validate_json(text)
        except ValidationError as error:
            first_error = error.errors()[0]
            return await self.send_error(
                f"{first_error['loc'][0] if first_error['loc'] else 'The message'}: {first_error['msg']}."
            )
        self.has_sent_presence = True
        user = {"id": self.user.id, "name": self.user.username}
        self._broadcast_event({**presence.model_dump(exclude_unset=True), "user": user})

    async def disconnect(self, code: int) -> None:
        await super().disconnect(code)
        if self.has_sent_presence:
            self._broadcast_event({"type": "left"})

    def _broadcast_event(self, event: dict[str, Any]) -> None:
        message = {"type": "forward", "sender": self.peer_id, "text": dumps({**event, "peer": self.peer_id}).decode()}
        enqueue_message(get_photo_group(self.photo_id), message)


websocket_urlpatterns = [path("ws/photos/<int:photo_id>/", PhotoConsumer.as_asgi())]
