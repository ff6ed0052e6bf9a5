"""Converts exceptions to responses: {"code", "detail"} for the API, and an error page for other paths."""

import errno
import re
import sys
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from backend.core.exceptions import Busy, DiskFull, NotFound, ServiceError, TooLarge, Unavailable
from labeling.errors import LabelingError, ModelError

# The operating system's messages, which PostgreSQL passes on, and SQLite's.
_NO_SPACE = re.compile("No space left on device|Disk quota exceeded|disk is full")
# The timeouts of SQLite's lock and of psycopg's pool, and PostgreSQL's lock conflicts and connection limit.
_DATABASE_BUSY = re.compile(
    "database (table )?is locked|couldn't get a connection|deadlock detected|lock timeout|too many clients"
)
_RETRY_AFTER = {"Retry-After": "1"}  # seconds


def to_service_error(error: BaseException) -> ServiceError | None:
    """Return the ServiceError that corresponds to `error`, or None if `error` is unexpected."""
    if isinstance(error, LabelingError):
        return Unavailable(str(error)) if isinstance(error, ModelError) else ServiceError(str(error))
    if isinstance(error, ValidationError):
        return ServiceError(_format_first_error(error.detail), fields=error.detail)
    if isinstance(error, OSError | OperationalError) and _NO_SPACE.search(str(error)):
        return DiskFull("The server's disk is full, so nothing was saved. An admin must free some space.")
    if isinstance(error, OperationalError) and _DATABASE_BUSY.search(str(error)):
        return Busy("The database is busy with other work. Try again in a moment.")
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        return Busy("The server has too many files open. Try again in a moment.")
    return error if isinstance(error, ServiceError) else None


def handle_api_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Return the JSON response for `error`, or None if it is unexpected. This is DRF's exception handler."""
    if service_error := to_service_error(error):
        body = {"code": service_error.code, "detail": str(service_error), **service_error.extra}
        return Response(body, service_error.status, headers=_RETRY_AFTER if isinstance(service_error, Busy) else None)
    if response := exception_handler(error, context):
        detail = response.data["detail"]
        response.data = {"code": "csrf" if detail.startswith("CSRF") else detail.code, "detail": detail}
    return response


def build_error_response(request: HttpRequest, service_error: ServiceError) -> HttpResponse:
    """Return `service_error` as JSON for an API path, or else as an error page."""
    if isinstance(service_error, Busy):
        return _render_without_database(
            request, service_error.status, service_error.code, str(service_error), _RETRY_AFTER
        )
    status = service_error.status
    if request.path.startswith("/api/"):
        return JsonResponse({"code": service_error.code, "detail": str(service_error)}, status=status)
    return render(request, "error.html", {"status": status, "detail": str(service_error)}, status=status)


def handle_not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return build_error_response(request, NotFound("There is nothing at this address."))


def handle_bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Return the error response for a request that Django cannot parse."""
    if isinstance(exception, TooManyFilesSent):
        limit = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        error: ServiceError = TooLarge(f"The request is past the limit of {limit:,} files. Send several, or one zip.")
    elif isinstance(exception, TooManyFieldsSent):
        error = TooLarge(f"The request is past the limit of {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields.")
    elif isinstance(exception, RequestDataTooBig):
        error = TooLarge(f"The request is past the limit of {settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20:,} MB.")
    else:
        error = ServiceError("The request is malformed.")
    return build_error_response(request, error)


def handle_server_error(request: HttpRequest) -> HttpResponse:
    # A middleware's exception, such as one from reading the session, reaches no other handler.
    if (error := sys.exception()) and isinstance(service_error := to_service_error(error), Busy):
        return build_error_response(request, service_error)
    return _render_without_database(request, 500, "server_error", "The server failed. Its log has the cause.")


def _render_without_database(
    request: HttpRequest, status: int, code: str, detail: str, headers: dict[str, str] | None = None
) -> HttpResponse:
    """Render an error without the request context, since loading `request.user` needs the database."""
    if request.path.startswith("/api/"):
        return JsonResponse({"code": code, "detail": detail}, status=status, headers=headers)
    page = render_to_string("error.html", {"status": status, "detail": detail})
    return HttpResponse(page, status=status, headers=headers)


def _format_first_error(detail: Any, path: str = "") -> str:
    if isinstance(detail, dict):
        name, inner = next(iter(detail.items()))
        return _format_first_error(inner, path if name == "non_field_errors" else f"{path} {name}".replace("_", " "))
    if isinstance(detail, list):
        return _format_first_error(next(filter(None, detail)), path)
    return f"{path.strip().capitalize()}: {detail}" if path else str(detail)
