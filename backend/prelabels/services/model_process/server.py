"""The model process.

It uses neither Django nor the database, and exits when its connection to the web process closes.
"""

import contextlib
import os
import signal
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pkgutil import resolve_name

from backend.prelabels.services.model_process.messages import (
    CancelRequest,
    ModelRequest,
    ModelResponse,
    RequestQueue,
    StatusMessage,
)
from labeling.errors import LabelingError, ModelError


def serve_requests(connection: Connection) -> None:
    """Execute the requests from `connection`, on one thread per queue, until it closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the web process handles SIGINT
    executors = {
        RequestQueue.QUICK: ThreadPoolExecutor(1),
        RequestQueue.SLOW: ThreadPoolExecutor(1, initializer=_lower_thread_priority),
    }
    send_lock, import_lock = threading.Lock(), threading.Lock()
    pending_ids: set[int] = set()

    def send_message(message: ModelResponse | StatusMessage) -> None:
        with send_lock:
            connection.send(message)

    def execute_request(request: ModelRequest) -> None:
        def report_progress(_: float, text: str) -> None:
            if request.request_id not in pending_ids:
                raise ModelError("The request was cancelled.")
            send_message(StatusMessage(request.queue, text))

        try:
            if time.time() > request.expires_at:
                raise ModelError("The model was busy for too long. Try again.")
            report_progress(0, "working")
            with import_lock:  # transformers cannot be imported by two threads at once
                function = resolve_name(request.function)
            send_message(ModelResponse(request.request_id, function(*request.arguments, progress=report_progress)))
        except LabelingError as error:
            send_message(ModelResponse(request.request_id, error=error))
        except Exception as error:
            traceback.print_exc()
            send_message(
                ModelResponse(
                    request.request_id, error=ModelError(f"The model failed ({type(error).__name__}); see the log.")
                )
            )
        pending_ids.discard(request.request_id)

    with contextlib.suppress(EOFError, OSError):
        while True:
            message = connection.recv()
            if isinstance(message, CancelRequest):
                pending_ids.discard(message.request_id)
            else:
                pending_ids.add(message.request_id)
                executors[message.queue].submit(execute_request, message)
    os._exit(0)  # without waiting for a model that is still running


def _lower_thread_priority() -> None:
    """Lower the calling thread's priority. On Linux, priority is per thread and is inherited by new threads."""
    if sys.platform == "linux":
        os.nice(5)


if __name__ == "__main__":
    serve_requests(Connection(int(sys.argv[1])))
