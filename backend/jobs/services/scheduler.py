"""Selects and claims the next job, round-robin over projects, so that a large batch starves no other project."""

import os
import socket
import threading
from collections import Counter
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from backend.jobs.models import Job
from backend.jobs.services.registry import get_silent_kinds
from backend.projects.models import Project

LEASE_DURATION = timedelta(seconds=30)
# Limits per worker. Silent jobs, such as pyramids and suggestions, are short and count against neither limit.
MAX_RUNNING_JOBS = 3
MAX_RUNNING_JOBS_PER_USER = 2
_claim_lock = threading.Lock()


def get_worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def get_due_jobs(queue: str) -> QuerySet[Job]:
    """Return the waiting jobs of `queue` whose `start_after` is unset or has passed."""
    return Job.objects.filter(state=Job.State.WAITING, queue=queue).exclude(start_after__gt=timezone.now())


def claim_next_job(queue: str) -> Job | None:
    """Mark the next waiting job of `queue` as running and return it, or None if no job may start."""
    with _claim_lock:  # so that the worker's threads cannot exceed the limits concurrently
        return _claim_first_available(queue)


def _claim_first_available(queue: str) -> Job | None:
    while job := _select_next_job(queue):
        now = timezone.now()
        # The conditional UPDATE succeeds for exactly one worker.
        if Job.objects.filter(id=job.id, state=Job.State.WAITING).update(
            state=Job.State.RUNNING,
            attempts=F("attempts") + 1,
            worker=get_worker_name(os.getpid()),
            started_at=now,
            lease_until=now + LEASE_DURATION,
        ):
            return Job.objects.select_related("project", "created_by").get(id=job.id)
    return None


def _select_next_job(queue: str) -> Job | None:
    waiting = _exclude_over_limit(get_due_jobs(queue), queue)
    # Skip duplicates of running jobs, which would race with them.
    running = Job.objects.filter(state=Job.State.RUNNING, queue=queue)
    for running_job in running.values("kind", "project", "photo_id", "params"):
        waiting = waiting.exclude(**running_job)
    started = Job.objects.filter(project=OuterRef("id"), queue=queue, started_at__isnull=False)
    project = (
        Project.objects.filter(Exists(waiting.filter(project=OuterRef("id"))))
        .alias(last_turn=Subquery(started.order_by("-started_at").values("started_at")[:1]))
        .order_by(F("last_turn").asc(nulls_first=True), "id")
        .first()
    )
    return waiting.filter(project=project).order_by("-priority", "id").first() if project else None


def _exclude_over_limit(waiting: QuerySet[Job], queue: str) -> QuerySet[Job]:
    is_silent = Q(kind__in=get_silent_kinds())
    running = Job.objects.filter(~is_silent, state=Job.State.RUNNING, queue=queue, worker=get_worker_name(os.getpid()))
    counts = Counter(running.values_list("created_by", flat=True))
    if counts.total() >= MAX_RUNNING_JOBS:
        return waiting.filter(is_silent)
    for user_id, count in counts.items():
        if count >= MAX_RUNNING_JOBS_PER_USER:
            waiting = waiting.filter(is_silent | ~Q(created_by=user_id))
    return waiting
