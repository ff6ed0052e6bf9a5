import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import IO, Any

from asgiref.sync import sync_to_async
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.db import close_old_connections
from django.http import HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase

from backend.core.resources import get_request_thread_count

# Threads start on demand. The pool is large because a request may block on a model or a lock.
_executor = ThreadPoolExecutor(get_request_thread_count(), thread_name_prefix="request")


class ThreadPoolASGIHandler(ASGIHandler):
    """Runs the synchronous middleware and view in a single call on a pooled thread.

    Django's handler starts a thread per request, and switches to it for each hook of each middleware.
    """

    def __init__(self) -> None:
        self.load_middleware(is_async=False)

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        response = await asyncio.get_running_loop().run_in_executor(_executor, self._process_request, scope, body)
        if response.streaming:
            await self._send_download(response, receive, send)
        else:
            await self.send_response(response, send)

    def _process_request(self, scope: Any, body: IO[bytes]) -> HttpResponseBase:
        with body:
            request, error_response = self.create_request(scope, body)
            response = self.get_response(request) if request else error_response
        assert response is not None
        if isinstance(response, StreamingHttpResponse) and response.is_async:
            close_old_connections()
            return response
        with closing(response):
            if isinstance(response, StreamingHttpResponse):  # a static file, and those are small
                return HttpResponse(response, status=response.status_code, headers=response.headers)
            return response

    async def _send_download(self, response: HttpResponseBase, receive: Any, send: Any) -> None:
        send_task, disconnect_task = (
            asyncio.create_task(self.send_response(response, send)),
            asyncio.create_task(receive()),
        )
        try:
            await asyncio.wait([send_task, disconnect_task], return_when=asyncio.FIRST_COMPLETED)
            if send_task.done():
                send_task.result()
        finally:
            send_task.cancel()
            disconnect_task.cancel()
            await sync_to_async(response.close)()
