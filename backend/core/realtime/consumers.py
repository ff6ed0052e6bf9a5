"""The base WebSocket consumer: authorization, rate limits, heartbeats and event forwarding."""

import asyncio
import time
from contextlib import suppress
from importlib import import_module
from types import SimpleNamespace
from typing import Any
from uuid import uuid4

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib import auth
from django.http.request import split_domain_port, validate_host

from backend.core.exceptions import ServiceError
from backend.core.json import dumps
from backend.core.lifespan import run_periodically
from backend.core.realtime.dispatcher import MessageQueue, subscribe_to_groups
from backend.core.realtime.events import get_user_group

HEARTBEAT_SECONDS = 10
MAX_MESSAGE_CHARACTERS = 8192
# Above the first rate, messages are dropped. Above the second, the socket is closed.
MAX_MESSAGES_PER_SECOND, DISCONNECT_MESSAGES_PER_SECOND = 30, 300
CLOSE_ACCESS_REVOKED, CLOSE_RATE_LIMITED = 4403, 4429


class RealtimeConsumer(AsyncWebsocketConsumer):
    """Subclasses implement `authorize_connection`, which runs on connect, at each heartbeat and when access changes."""

    channel_layer_alias = ""  # no channel per socket: the dispatcher receives for the whole process
    user: Any = None
    is_open = False
    _listener_task: asyncio.Task[None] | None = None
    _window_start = 0.0
    _window_message_count = 0

    def __init__(self) -> None:
        super().__init__()
        self.peer_id = uuid4().hex

    def authorize_connection(self) -> tuple[list[str], dict[str, Any]]:
        """Return the groups to join and the heartbeat's fields. Raise ServiceError if `self.user` has no access."""
        raise NotImplementedError

    async def handle_message(self, text: str) -> None:
        """Handle a client message that has passed the size and rate limits."""
        await self.send_error("This socket takes no messages.")

    async def connect(self) -> None:
        access = await self._check_access() if self._is_same_origin() else None
        if access is None:
            await self.close()
            return
        await self.accept()
        self.is_open = True
        self._listener_task = asyncio.create_task(self._listen_to_groups([*access[0], get_user_group(self.user.id)]))

    async def disconnect(self, code: int) -> None:
        self.is_open = False
        if self._listener_task:
            self._listener_task.cancel()

    async def dispatch(self, message: dict[str, Any]) -> None:
        # Channels would first switch threads to close old database connections, which a message does not use.
        if message["type"] == "websocket.receive":
            await self.receive(message.get("text"))
        else:
            await super().dispatch(message)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if time.monotonic() - self._window_start >= 1:
            self._window_start, self._window_message_count = time.monotonic(), 0
        self._window_message_count += 1
        if self._window_message_count > DISCONNECT_MESSAGES_PER_SECOND:
            await self._close_connection(CLOSE_RATE_LIMITED)
        if not self.is_open or self._window_message_count > MAX_MESSAGES_PER_SECOND:
            return
        if text_data is None or len(text_data) > MAX_MESSAGE_CHARACTERS:
            await self.send_error(f"A message is JSON text of at most {MAX_MESSAGE_CHARACTERS:,} characters.")
        else:
            await self.handle_message(text_data)

    async def send_error(self, detail: str) -> None:
        await self.send_text(dumps({"type": "error", "code": "invalid", "detail": detail}).decode())

    async def send_text(self, text: str) -> None:
        try:
            if self.is_open:
                await self.send(text_data=text)
        except OSError, RuntimeError:  # the client has disconnected, and the disconnect event is pending
            self.is_open = False

    async def _listen_to_groups(self, groups: list[str]) -> None:
        # The first heartbeat comes after joining, so it covers whatever happened while the socket connected.
        with subscribe_to_groups(groups) as queue:
            heartbeat_task = asyncio.create_task(run_periodically(self._send_heartbeat, HEARTBEAT_SECONDS))
            try:
                await run_periodically(lambda: self._forward_events(queue), 0)
            finally:
                heartbeat_task.cancel()

    async def _forward_events(self, queue: MessageQueue) -> None:
        while True:
            message = await queue.get()
            if message["type"] == "recheck":
                await self._send_heartbeat()
            elif message.get("sender") != self.peer_id:
                await self.send_text(message["text"])

    async def _send_heartbeat(self) -> None:
        access = await self._check_access()
        if access and self.is_open:
            await self.send_text(dumps({"type": "heartbeat", **access[1]}).decode())
        else:
            await self._close_connection(CLOSE_ACCESS_REVOKED)

    async def _close_connection(self, code: int) -> None:
        if self.is_open:
            self.is_open = False
            with suppress(OSError, RuntimeError):  # as in `send_text`
                await self.close(code)

    @database_sync_to_async
    def _check_access(self) -> tuple[list[str], dict[str, Any]] | None:
        # Reload the session, so that a logout or a password change also closes the socket.
        key = self.scope["cookies"].get(settings.SESSION_COOKIE_NAME, "")
        request: Any = SimpleNamespace(session=import_module(settings.SESSION_ENGINE).SessionStore(key))
        user = auth.get_user(request)
        if not user.is_authenticated:
            return None
        self.user = user
        try:
            return self.authorize_connection()
        except ServiceError:
            return None

    def _is_same_origin(self) -> bool:
        """Return whether Origin matches an allowed Host. Browsers send cookies with cross-site WebSockets too."""
        headers = {name: value.decode("latin-1") for name, value in self.scope["headers"]}
        host, origin = headers.get(b"host", ""), headers.get(b"origin")
        is_allowed_host = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
        return is_allowed_host and (origin is None or origin.partition("://")[2] == host)


class NotFoundConsumer(AsyncWebsocketConsumer):
    """Closes connections to unknown paths, for which Channels would raise an exception."""

    async def connect(self) -> None:
        await self.close()
