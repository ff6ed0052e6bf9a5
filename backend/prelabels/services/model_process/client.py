"""The web process's client of its model process, which starts on first use and restarts after a crash or a hang."""

import contextlib
import itertools
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from typing import Any, NamedTuple

from backend.core.exceptions import Conflict, Unavailable
from backend.core.resources import get_request_thread_count
from backend.prelabels.services.model_process.messages import (
    CancelRequest,
    ModelRequest,
    ModelResponse,
    RequestQueue,
    StatusMessage,
)
from labeling.errors import ModelError

TIMEOUT_SECONDS = {RequestQueue.QUICK: 60.0, RequestQueue.SLOW: 180.0}
# Each pending request blocks a request thread.
MAX_PENDING_PER_QUEUE = {RequestQueue.QUICK: min(32, get_request_thread_count() // 2), RequestQueue.SLOW: 3}
MAX_PENDING_PER_CALLER = 8
_STOPPED_MESSAGE = "The model stopped, perhaps for lack of memory. It starts again with the next try."


class _PendingRequest(NamedTuple):
    queue: RequestQueue
    caller: int | None
    future: Future[Any]


class ModelProcess:
    def __init__(self) -> None:
        self._connection, child_connection = multiprocessing.Pipe()
        command = [
            sys.executable,
            "-P",
            "-m",
            "backend.prelabels.services.model_process.server",
            str(child_connection.fileno()),
        ]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with child_connection:
            self.child = subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, pass_fds=[child_connection.fileno()]
            )
        self.has_stopped = False
        self._lock, self._send_lock = threading.Lock(), threading.Lock()
        self._request_ids = itertools.count()
        self._pending: dict[int, _PendingRequest] = {}
        self._last_status = dict.fromkeys(RequestQueue, (time.monotonic(), "starting"))
        threading.Thread(target=self._receive_messages, daemon=True, name="model-process").start()

    def submit(self, queue: RequestQueue, function: str, *arguments: Any, caller: int | None = None) -> Future[Any]:
        """Queue a call of `function` ("module:name") and return its future.

        One `caller` cannot fill a queue: its quick requests are limited, and a slow request replaces its previous one.
        """
        future: Future[Any] = Future()
        with self._lock:
            if self.has_stopped:
                raise Unavailable(_STOPPED_MESSAGE)
            queued = {request_id: pending for request_id, pending in self._pending.items() if pending.queue == queue}
            caller_request_ids = [
                request_id for request_id, pending in queued.items() if caller is not None and pending.caller == caller
            ]
            replaced = caller_request_ids if queue == RequestQueue.SLOW else []
            if (
                len(queued) - len(replaced) >= MAX_PENDING_PER_QUEUE[queue]
                or len(caller_request_ids) >= MAX_PENDING_PER_CALLER
            ):
                self._stop_if_hung(queue)
                raise Unavailable("The model is busy with other requests. Try again in a moment.")
            if not queued:
                self._last_status[queue] = time.monotonic(), "starting"
            for replaced_id in replaced:
                self._pending.pop(replaced_id).future.set_exception(
                    Conflict("Your newer request has replaced this one.")
                )
            request_id = next(self._request_ids)
            self._pending[request_id] = _PendingRequest(queue, caller, future)
        request = ModelRequest(request_id, queue, function, arguments, time.time() + TIMEOUT_SECONDS[queue])
        with self._send_lock, contextlib.suppress(OSError):  # the receiver thread reports a broken connection
            for message in (*map(CancelRequest, replaced), request):
                self._connection.send(message)
        return future

    def call(self, queue: RequestQueue, function: str, *arguments: Any, caller: int | None = None) -> Any:
        """Submit a request and return its result. Raise Unavailable on a model error or after `TIMEOUT_SECONDS`."""
        try:
            return self.submit(queue, function, *arguments, caller=caller).result(TIMEOUT_SECONDS[queue])
        except ModelError as error:
            raise Unavailable(str(error)) from error
        except TimeoutError:
            self._stop_if_hung(queue)
            status = self._last_status[queue][1]
            raise Unavailable(
                f"The model gave no answer in {TIMEOUT_SECONDS[queue]:g} s ({status}). Try again."
            ) from None

    def stop(self) -> None:
        self.has_stopped = True
        self.child.kill()

    def _stop_if_hung(self, queue: RequestQueue) -> None:
        """Kill the process if `queue` has reported no progress for half its timeout.

        Downloads and long runs do report.
        """
        if time.monotonic() - self._last_status[queue][0] > TIMEOUT_SECONDS[queue] / 2:
            self.stop()

    def _receive_messages(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                self._handle_message(self._connection.recv())
        with self._lock:
            self.stop()
            for pending in self._pending.values():
                pending.future.set_exception(ModelError(_STOPPED_MESSAGE))
        self.child.wait()
        with self._send_lock:
            self._connection.close()

    def _handle_message(self, message: ModelResponse | StatusMessage) -> None:
        if isinstance(message, StatusMessage):
            self._last_status[message.queue] = time.monotonic(), message.message
            return
        with self._lock:
            pending = self._pending.pop(message.request_id, None)
        if pending and message.error:
            pending.future.set_exception(message.error)
        elif pending:
            pending.future.set_result(message.value)


_model_process: ModelProcess | None = None
_start_lock = threading.Lock()


def get_model_process() -> ModelProcess:
    """Return the running model process, and start one if there is none."""
    global _model_process
    with _start_lock:
        if _model_process is None or _model_process.has_stopped:
            _model_process = ModelProcess()
        return _model_process
