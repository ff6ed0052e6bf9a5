"""ASGI middleware that limits the request body size. Django spools a whole body to disk before a view can reject it."""

import io
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib import auth
from django.core.handlers.asgi import ASGIRequest
from rest_framework.exceptions import AuthenticationFailed

from backend.accounts.permissions import TokenAuthentication
from backend.core.exception_handlers import to_service_error
from backend.core.json import dumps

MAX_ANONYMOUS_BODY_BYTES = 2**20
MAX_UPLOAD_BYTES = 16 * 2**30

Application = Callable[[Any, Any, Any], Awaitable[None]]


def limit_body_size(application: Application) -> Application:
    """Return `application` wrapped so that an oversized body gets 413, and a large anonymous one gets 401."""

    async def handle_request(scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        is_upload = headers.get(b"content-type", b"").startswith(b"multipart/")
        limit = MAX_UPLOAD_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        declared_bytes, received_bytes, is_authenticated = int(headers.get(b"content-length", 0)), 0, False

        async def receive_within_limit() -> Any:
            nonlocal received_bytes, is_authenticated
            message = await receive()
            received_bytes += len(message.get("body", b""))
            if max(declared_bytes, received_bytes) > limit:
                return await _send_error_response(
                    send, 413, "too_large", f"The request is past the limit of {limit >> 20:,} MB."
                )
            if max(declared_bytes, received_bytes) > MAX_ANONYMOUS_BODY_BYTES and not is_authenticated:
                if not await _is_authenticated(scope):
                    return await _send_error_response(send, 401, "not_authenticated", "Log in, or send an API token.")
                is_authenticated = True
            return message

        try:
            await application(scope, receive_within_limit, send)
        except OSError as error:  # while the body was being spooled
            if not (service_error := to_service_error(error)):
                raise
            await _send_error_response(send, service_error.status, service_error.code, str(service_error))

    return handle_request


async def _send_error_response(send: Any, status: int, code: str, detail: str) -> dict[str, str]:
    """Send a JSON error, and return the ASGI message that makes Django abort the request."""
    await send({"type": "http.response.start", "status": status, "headers": [(b"content-type", b"application/json")]})
    await send({"type": "http.response.body", "body": dumps({"code": code, "detail": detail})})
    return {"type": "http.disconnect"}


@database_sync_to_async
def _is_authenticated(scope: Any) -> bool:
    request: Any = ASGIRequest(scope, io.BytesIO())
    key = request.COOKIES.get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    try:
        return bool(TokenAuthentication().authenticate(request)) or auth.get_user(request).is_authenticated
    except AuthenticationFailed:
        return False
