"""The ASGI application: HTTP, WebSockets and background tasks."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "backend.settings")
django.setup(set_prefix=False)

# These import models, so they come after Django is set up.
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from channels.sessions import CookieMiddleware  # noqa: E402
from django.urls import re_path  # noqa: E402

from backend.core.asgi_handler import ThreadPoolASGIHandler  # noqa: E402
from backend.core.lifespan import create_lifespan_handler  # noqa: E402
from backend.core.realtime.consumers import NotFoundConsumer  # noqa: E402
from backend.core.realtime.dispatcher import run_delivery_loop, run_publish_loop  # noqa: E402
from backend.core.realtime.relay import run_relay_loop  # noqa: E402
from backend.jobs.services.recovery import run_sweep_loop  # noqa: E402
from backend.middleware import limit_body_size  # noqa: E402
from backend.operations.services.cleanup import run_cleanup_loop  # noqa: E402
from backend.operations.services.schedule import run_backup_loop  # noqa: E402
from backend.photos import consumers as photo_sockets  # noqa: E402
from backend.projects import consumers as project_sockets  # noqa: E402
from backend.warmup import warm_up_process  # noqa: E402

websocket_routes = [
    *photo_sockets.websocket_urlpatterns,
    *project_sockets.websocket_urlpatterns,
    re_path("", NotFoundConsumer.as_asgi()),
]
background_tasks = [
    run_delivery_loop,
    run_publish_loop,
    run_relay_loop,
    run_sweep_loop,
    run_backup_loop,
    run_cleanup_loop,
    warm_up_process,
]
application = ProtocolTypeRouter(
    {
        "http": limit_body_size(ThreadPoolASGIHandler()),
        "websocket": CookieMiddleware(URLRouter(websocket_routes)),
        "lifespan": create_lifespan_handler(*background_tasks),
    }
)
