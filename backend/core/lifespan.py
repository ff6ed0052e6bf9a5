"""Background tasks that run for the lifetime of the web process."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from typing import Any

from django.db import connections

logger = logging.getLogger(__name__)


def create_lifespan_handler(
    *background_tasks: Callable[[], Coroutine[Any, Any, None]],
) -> Callable[..., Awaitable[None]]:
    """Return an ASGI lifespan application that runs `background_tasks` from startup to shutdown."""

    async def handle_lifespan(scope: Any, receive: Any, send: Any) -> None:
        await receive()
        tasks = [asyncio.create_task(background_task()) for background_task in background_tasks]
        await send({"type": "lifespan.startup.complete"})
        await receive()
        for task in tasks:
            task.cancel()
        await send({"type": "lifespan.shutdown.complete"})

    return handle_lifespan


async def run_periodically(callback: Callable[[], Awaitable[Any]], interval_seconds: float) -> None:
    """Await `callback` forever, `interval_seconds` apart. An exception, as from a database restart, is only logged."""
    while True:
        try:
            await callback()
        except Exception:
            logger.exception("A background task failed and will be retried")
            await asyncio.sleep(2)
        await asyncio.sleep(interval_seconds)


async def run_in_daemon_thread(function: Callable[[], None]) -> None:
    """Await the blocking `function` in a daemon thread, which does not delay process exit."""
    future: Future[None] = Future()
    future.set_running_or_notify_cancel()

    def run_function() -> None:
        try:
            function()
            future.set_result(None)
        except Exception as error:
            future.set_exception(error)
        finally:
            connections.close_all()

    threading.Thread(target=run_function, daemon=True).start()
    await asyncio.wrap_future(future)
