from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.utils.deprecation import MiddlewareMixin

from backend.core.exception_handlers import build_error_response, to_service_error


class PageMiddleware(MiddlewareMixin):
    """Sets the CSRF cookie on HTML responses, and renders a ServiceError as an error page."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.setdefault("Cache-Control", "private, no-cache")
        if response.get("Content-Type", "").startswith("text/html"):
            get_token(request)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        service_error = to_service_error(error)
        return build_error_response(request, service_error) if service_error else None


class AllowedHostMiddleware(MiddlewareMixin):
    """Rejects a disallowed host with the setting to change. Django would send a bare 400 and log a traceback."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        try:
            request.get_host()
        except DisallowedHost:
            message = "This server does not answer to that host name. Its admin can add the name to GRAINMARK_HOSTS."
            return HttpResponse(message, status=400, content_type="text/plain")
        return None
