"""Runs claimed jobs, in a worker or in a command, and stops cancelled ones."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from backend.core.exception_handlers import to_service_error
from backend.core.exceptions import Busy
from backend.jobs.models import Job
from backend.jobs.services.jobs import publish_job
from backend.jobs.services.registry import JOB_REGISTRY
from backend.jobs.services.scheduler import LEASE_DURATION, claim_next_job
from labeling.progress import Progress

PROGRESS_INTERVAL_SECONDS = 0.5
# A job that reports no progress is aborted within the sum of these after a cancel; the target is 2 s.
CANCEL_POLL_SECONDS, CANCEL_GRACE_SECONDS = 0.25, 1.0
logger = logging.getLogger(__name__)


class JobCancelled(BaseException):
    """Derives from BaseException, so that no `except Exception` in a handler catches it."""


def run_waiting_jobs(queue: str, abort: Callable[[], None] | None = None) -> None:
    while job := claim_next_job(queue):
        run_job(job, abort)


def run_job(job: Job, abort: Callable[[], None] | None = None) -> None:
    """Run the claimed `job` and store its outcome.

    Another thread calls `abort` if a cancelled job does not stop in time.
    """
    last_report = 0.0

    def report_progress(fraction: float, message: str) -> None:
        nonlocal last_report
        # The final report is never throttled, so that a job detects cancellation before it stores its result.
        if fraction < 1 and time.monotonic() - last_report < PROGRESS_INTERVAL_SECONDS:
            return
        last_report = time.monotonic()
        if not _update_job(
            job, _select_current_run(job).filter(cancel_requested=False), progress=fraction, message=message[:200]
        ):
            raise JobCancelled

    outcome: dict[str, Any]
    try:
        publish_job(job)
        with _maintain_lease(job), _abort_on_cancel(job, abort):
            outcome = {
                "state": Job.State.DONE,
                "progress": 1,
                "result": JOB_REGISTRY[job.kind].handler(job, report_progress) or {},
            }
    except JobCancelled:
        outcome = {"state": Job.State.CANCELLED}
    except Exception as error:
        if isinstance(error, OperationalError | InterfaceError) and isinstance(to_service_error(error), Busy | None):
            # A database outage does not fail the job. It runs again when its lease expires.
            raise
        outcome = {"state": Job.State.FAILED, "error": _describe_failure(job, error)}
    _update_job(job, _select_current_run(job), **outcome, message="", finished_at=timezone.now())
    logger.info("Job finished", extra={"job": job.id, "kind": job.kind, "photo": job.photo_id, "state": job.state})


def _describe_failure(job: Job, error: Exception) -> str:
    if service_error := to_service_error(error):
        return str(service_error)
    logger.error("Job %s (%s) failed", job.id, job.kind, exc_info=error)
    return error.strerror if isinstance(error, OSError) and error.strerror else f"{type(error).__name__}: {error}"


def _select_current_run(job: Job) -> QuerySet[Job]:
    """Return a queryset of the row of `job`, which is empty once another worker has claimed the job."""
    return Job.objects.filter(id=job.id, state=Job.State.RUNNING, started_at=job.started_at)


@transaction.atomic
def _update_job(job: Job, row: QuerySet[Job], **fields: Any) -> bool:
    if not row.update(**fields):
        return False
    for name, value in fields.items():
        setattr(job, name, value)
    publish_job(job)
    return True


@contextmanager
def _abort_on_cancel(job: Job, abort: Callable[[], None] | None) -> Iterator[None]:
    if abort is None or JOB_REGISTRY[job.kind].silent:
        yield
        return
    finished = threading.Event()
    # After its last report a job is storing its result, and must not be marked as cancelled.
    cancelled = _select_current_run(job).filter(cancel_requested=True, progress__lt=1)

    def poll_cancellation() -> None:
        while not finished.wait(CANCEL_POLL_SECONDS):
            try:
                is_overdue = cancelled.exists() and not finished.wait(CANCEL_GRACE_SECONDS)
                if is_overdue and _update_job(
                    job, cancelled, state=Job.State.CANCELLED, message="", finished_at=timezone.now()
                ):
                    abort()
            except DatabaseError as error:
                logger.warning("Could not check whether job %s is cancelled: %s", job.id, error)
                connection.close()
        connection.close()

    watcher = threading.Thread(target=poll_cancellation, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()  # or an abort could reach the next job


@contextmanager
def _maintain_lease(job: Job) -> Iterator[None]:
    finished = threading.Event()

    def renew_lease() -> None:
        while not finished.wait(LEASE_DURATION.total_seconds() / 4):
            try:
                _select_current_run(job).update(lease_until=timezone.now() + LEASE_DURATION)
            except DatabaseError as error:
                logger.warning("Could not renew the lease of job %s: %s", job.id, error)
            finally:
                connection.close()

    threading.Thread(target=renew_lease, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


_PROGRESS_POLL_SECONDS = 0.25


def run_cancellable[Result](compute: Callable[[], Result], progress: Progress, fraction: float, message: str) -> Result:
    """Return the result of `compute`, run in a thread while this one reports `fraction` and `message`.

    Use it for a step that reports no progress, such as a forward pass. Cancellation abandons the thread, so `compute`
    must have no side effects and finish within seconds.
    """
    future: Future[Result] = Future()

    def compute_result() -> None:
        try:
            future.set_result(compute())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=compute_result, daemon=True).start()
    while not wait([future], _PROGRESS_POLL_SECONDS).done:
        progress(fraction, message)
    return future.result()
