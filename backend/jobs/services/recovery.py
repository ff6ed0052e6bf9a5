"""Recovers jobs after a lost broker message or a worker crash."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from backend.core.lifespan import run_in_daemon_thread, run_periodically
from backend.jobs.models import Job, Queue
from backend.jobs.services.broker import wake_worker
from backend.jobs.services.jobs import publish_job
from backend.jobs.services.registry import get_silent_kinds
from backend.jobs.services.scheduler import get_due_jobs

MAX_ATTEMPTS = 3
SWEEP_SECONDS = 5


async def run_sweep_loop() -> None:
    await run_periodically(lambda: run_in_daemon_thread(sweep_jobs), SWEEP_SECONDS)


def sweep_jobs() -> None:
    """Recover jobs with an expired lease, delete old silent jobs, and wake the workers that have waiting jobs."""
    now = timezone.now()
    if (expired := Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=now)).exists():
        recover_jobs(expired)
    finished_silent = Job.objects.filter(state=Job.State.DONE, kind__in=get_silent_kinds())
    if (old := finished_silent.filter(finished_at__lt=now - timedelta(minutes=10))).exists():
        old.delete()
    for queue in Queue:
        if get_due_jobs(queue).exists():
            wake_worker(queue)


@transaction.atomic
def recover_jobs(jobs: QuerySet[Job]) -> None:
    """Requeue the running `jobs` of a crashed worker. A job fails once it has used `MAX_ATTEMPTS`."""
    for job in jobs.filter(state=Job.State.RUNNING).select_for_update():
        if job.cancel_requested:
            job.state = Job.State.CANCELLED
        elif job.attempts < MAX_ATTEMPTS:
            job.state = Job.State.WAITING
        else:
            job.state = Job.State.FAILED
            job.error = f"The worker stopped {MAX_ATTEMPTS} times on this job. The machine may be out of memory."
        job.progress, job.message = 0, ""
        job.save()
        publish_job(job)


@transaction.atomic
def requeue_jobs(jobs: QuerySet[Job]) -> None:
    """Requeue the running `jobs` of a worker that was shut down deliberately, without counting the attempt."""
    jobs.filter(state=Job.State.RUNNING).update(attempts=F("attempts") - 1)
    recover_jobs(jobs)
