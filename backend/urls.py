from importlib.util import find_spec

from django.conf import settings
from django.urls import include, path

urlpatterns = [path("", include(f"{app}.urls")) for app in settings.GRAINMARK_APPS if find_spec(f"{app}.urls")]

handler400 = "backend.core.exception_handlers.handle_bad_request"
handler404 = "backend.core.exception_handlers.handle_not_found"
handler500 = "backend.core.exception_handlers.handle_server_error"
