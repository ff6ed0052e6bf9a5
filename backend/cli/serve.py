import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

import click
import psutil
import uvicorn
from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout

from backend.cli import data_option
from backend.cli.startup import start_django
from backend.core.exceptions import ServiceError
from backend.core.resources import raise_open_file_limit
from backend.operations.services.cleanup import remove_temporary_files

QUEUES = {"all": ["quick", "models"], "quick": ["quick"], "none": []}
WILDCARD_ADDRESSES = ("0.0.0.0", "::")
MAX_SOCKET_MESSAGE_BYTES = 256 * 1024
SQLITE_TIMEOUT_SECONDS = 10  # then a request answers 503; workers and commands wait longer


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 serves the whole network.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--demo", is_flag=True, help="Add a project with a drawn photo, and pre-label it.")
@click.option("--workers", type=click.Choice(QUEUES), default="all", help="Which queues to run workers for.")
@data_option
def command(host: str, port: int, demo: bool, workers: str) -> None:
    """Run the web app and its workers, until Ctrl-C."""
    raise_open_file_limit()
    start_django()
    from backend.accounts.services.users import get_first_admin_path
    from backend.jobs.services.supervisor import supervise_workers

    # Uvicorn raises the signal again once it has stopped; unhandled, SIGTERM would skip the clean-up below.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _hold_server_lock(), _create_listener(host, port) as listener:
        settings.SQLITE["OPTIONS"]["timeout"] = SQLITE_TIMEOUT_SECONDS
        connection.close()
        settings.ALLOWED_HOSTS += _list_allowed_hosts(host)
        # Uploads are spooled whole, and the system's temporary directory may be small or in memory.
        tempfile.tempdir = str(settings.DATA_DIR / "tmp")
        if not settings.REDIS_URL:  # no other web process can be using them
            remove_temporary_files(max_age=timedelta(0))
        with supervise_workers(QUEUES[workers]), suppress(KeyboardInterrupt):
            if demo:
                from backend.photos.services.demo import add_demo_project

                add_demo_project()
            url = _build_public_url(host, listener.getsockname()[1])
            click.echo(f"Grainmark is at {url}/ with its data in {settings.DATA_DIR}. Ctrl-C stops it.")
            if path := get_first_admin_path():
                click.echo(f"Create the first admin with this one-time link: {url}{path}")
            config = uvicorn.Config(
                "backend.asgi:application",
                log_config=None,
                access_log=False,
                ws_max_size=MAX_SOCKET_MESSAGE_BYTES,
                ws_per_message_deflate=False,
                timeout_graceful_shutdown=3,
            )
            uvicorn.Server(config).run([listener])


@contextmanager
def _hold_server_lock() -> Iterator[None]:
    """Allow one server per data directory unless Redis is used, since a second would miss the first one's events."""
    lock = FileLock(settings.DATA_DIR / "locks" / "serve")
    try:
        if not settings.REDIS_URL:
            lock.acquire(blocking=False)
    except Timeout as error:
        raise ServiceError(f"{settings.DATA_DIR}: another `grainmark serve` is using this data folder.") from error
    yield
    lock.release()


def _create_listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).split(" (")[0]
        raise ServiceError(f"Cannot listen on {host}:{port}: {cause}. Choose another --host or --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _build_public_url(host: str, port: int) -> str:
    if settings.HTTPS and settings.PUBLIC_HOSTS:
        return f"https://{settings.PUBLIC_HOSTS[0]}"
    return f"http://{socket.gethostname() if host in WILDCARD_ADDRESSES else _format_url_host(host)}:{port}"


def _list_allowed_hosts(host: str) -> list[str]:
    """Return the host names of this server. Other names are rejected, to prevent DNS rebinding."""
    name = socket.gethostname()
    addresses = [
        _format_url_host(address.address)
        for interface in psutil.net_if_addrs().values()
        for address in interface
        if address.family in (socket.AF_INET, socket.AF_INET6)
    ]
    return [_format_url_host(host), name, f"{name}.local", *addresses]


def _format_url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host
