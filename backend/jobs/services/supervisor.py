"""Runs one worker process per queue during `grainmark serve`, and restarts any that exits."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import DatabaseError, connection

from backend.jobs.models import Job, Worker
from backend.jobs.services.recovery import recover_jobs, requeue_jobs
from backend.jobs.services.scheduler import get_worker_name

logger = logging.getLogger(__name__)


@contextmanager
def supervise_workers(queues: Iterable[str]) -> Iterator[None]:
    stop_event = threading.Event()
    threads = [threading.Thread(target=_supervise_worker, args=(queue, stop_event), daemon=True) for queue in queues]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop_event.set()
        for thread in threads:
            thread.join()


def _supervise_worker(queue: str, stop_event: threading.Event) -> None:
    command = [sys.executable, "-P", "-m", "backend", "worker", queue, "--supervised"]
    while not stop_event.is_set():
        # A separate process group keeps Ctrl-C from reaching the worker directly.
        with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as worker:
            while worker.poll() is None and not stop_event.wait(0.2):
                pass
            worker.kill()
        jobs = Job.objects.filter(worker=get_worker_name(worker.pid))
        try:
            if stop_event.is_set():
                requeue_jobs(jobs)
            else:
                logger.warning("The %s worker stopped with code %s; starting another", queue, worker.returncode)
                recover_jobs(jobs)
            Worker.objects.filter(name=get_worker_name(worker.pid)).delete()
        except DatabaseError as error:
            logger.warning("The worker's job will be requeued when its lease expires: %s", error)
        finally:
            connection.close()
        stop_event.wait(1)
