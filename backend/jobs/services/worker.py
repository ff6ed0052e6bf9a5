"""A Celery worker for one queue."""

import gc
import os
import sys
import threading
import warnings

from celery.exceptions import CPendingDeprecationWarning
from django.db import connection

from backend.jobs.models import Queue
from backend.jobs.services.broker import WAKE_TASK, get_celery_app, wake_worker
from backend.jobs.services.heartbeat import run_heartbeat_loop
from backend.jobs.services.runner import run_waiting_jobs
from backend.jobs.services.scheduler import MAX_RUNNING_JOBS

QUICK_THREADS = MAX_RUNNING_JOBS + 1  # reserves a thread for silent jobs during long exports
NICENESS = {Queue.QUICK: 10, Queue.MODELS: 19}  # both below the web process's priority


def run_worker(queue: Queue) -> None:
    os.nice(NICENESS[queue])
    app = get_celery_app()

    @app.task(name=WAKE_TASK)
    def handle_wake_message(queue_name: str) -> None:
        try:
            # The quick worker's other threads run other jobs, which a restart would interrupt.
            run_waiting_jobs(queue_name, abort=_restart_process if queue == Queue.MODELS else None)
        finally:
            connection.close()

    # Neither pool forks, which CUDA would not survive.
    pool_options = ["--pool=threads", f"--concurrency={QUICK_THREADS}"]
    if queue == Queue.MODELS:
        pool_options = ["--pool=solo"]
    threading.Thread(target=run_heartbeat_loop, args=[queue], daemon=True).start()
    wake_worker(queue)
    standalone_options = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    # Celery's warning about root concerns pickled messages, and only JSON is accepted here.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    warnings.filterwarnings("ignore", category=CPendingDeprecationWarning)
    gc.freeze()  # otherwise each collection traverses all of Django, which takes a fifth of an export's time
    app.worker_main(
        ["--quiet", "worker", f"--queues={queue}", "--loglevel=WARNING", *pool_options, *standalone_options]
    )


def _restart_process() -> None:
    """Re-execute this process, the only way to interrupt a model.

    It keeps its PID and stdin, so needs no supervisor.
    """
    os.execv(sys.executable, sys.orig_argv)


def exit_with_parent() -> None:
    """Exit this process when stdin closes, which happens however the parent process terminates."""

    def wait_for_eof() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=wait_for_eof, daemon=True).start()
