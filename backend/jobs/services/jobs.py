"""Enqueues, cancels and retries jobs, and publishes their state."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from itertools import batched
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from backend.accounts.models import SYSTEM, Actor, to_stored_user
from backend.core.db.bulk import insert_rows
from backend.core.exceptions import Conflict
from backend.core.realtime.events import get_photo_group, publish_events, publish_project_change
from backend.jobs.models import Job
from backend.jobs.serializers import JobSerializer
from backend.jobs.services.broker import wake_worker
from backend.jobs.services.registry import JOB_REGISTRY
from backend.projects.models import Project, Role
from backend.projects.permissions import require_role

_JOBS_PER_QUERY = 500


@transaction.atomic(savepoint=False)
def enqueue_job(
    kind: Job.Kind,
    *,
    project: Project,
    photo_id: int | None = None,
    user: Actor = SYSTEM,
    params: dict[str, Any] | None = None,
) -> Job:
    """Return a new job of `kind`, or an identical one that is still waiting. The caller has checked the role."""
    identity_fields = {"kind": kind, "project": project, "photo_id": photo_id}
    for waiting in Job.objects.filter(state=Job.State.WAITING, **identity_fields):
        if waiting.params == (params or {}):
            return waiting
    creator = to_stored_user(user)
    job = Job.objects.create(
        **identity_fields,
        queue=JOB_REGISTRY[kind].queue,
        priority=JOB_REGISTRY[kind].priority,
        params=params or {},
        created_by=creator,
    )
    publish_job(job)
    transaction.on_commit(partial(wake_worker, job.queue))
    return job


@transaction.atomic(savepoint=False)
def enqueue_jobs(
    kind: Job.Kind, *, project: Project, tasks: Sequence[tuple[int | None, dict[str, Any]]], user: Actor = SYSTEM
) -> None:
    """Enqueue a job for each (photo id, params) in `tasks`. The caller has excluded those that are already waiting."""
    if not tasks:
        return
    queue, last_id = JOB_REGISTRY[kind].queue, Job.objects.order_by("-id").values_list("id", flat=True).first() or 0
    shared = {"kind": kind, "project": project, "queue": queue, "priority": JOB_REGISTRY[kind].priority}
    rows = ((uuid4(), *task) for task in tasks)
    insert_rows(Job, ["uuid", "photo_id", "params"], rows, created_by=to_stored_user(user), **shared)
    _publish_jobs_on_commit(project, project.jobs.filter(kind=kind, id__gt=last_id))
    transaction.on_commit(partial(wake_worker, queue))


@transaction.atomic(savepoint=False)
def delay_job(job: Job, delay: timedelta) -> None:
    """Keep workers from claiming the waiting `job` until `delay` has passed."""
    job.start_after = timezone.now() + delay
    job.save(update_fields=["start_after"])
    transaction.on_commit(partial(wake_worker, job.queue, job.start_after))


@transaction.atomic
def cancel_jobs(*, user: Actor, project: Project, jobs: QuerySet[Job]) -> int:
    """Cancel the unfinished `jobs` and return their count. A running job is stopped by its worker.

    A labeler cancels only their own jobs, and a reviewer any.
    """
    if require_role(user, project, Role.LABELER) == Role.LABELER:
        jobs = jobs.filter(created_by=to_stored_user(user))
    unfinished, now = jobs.filter(project=project, state__in=Job.UNFINISHED), timezone.now()
    count = unfinished.update(cancel_requested=True)
    if unfinished.filter(state=Job.State.WAITING).update(state=Job.State.CANCELLED, finished_at=now):
        _publish_jobs_on_commit(project, project.jobs.filter(state=Job.State.CANCELLED, finished_at=now))
    return count


@transaction.atomic
def retry_job(*, user: Actor, job: Job) -> None:
    """Requeue a failed or cancelled `job`.

    It runs with its creator's permissions, so only they or an owner may retry.
    """
    require_role(user, job.project, Role.LABELER if user == job.created_by else Role.OWNER)
    stopped = Job.objects.filter(id=job.id, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if not stopped.update(state=Job.State.WAITING, attempts=0, error="", progress=0, cancel_requested=False):
        raise Conflict("Only a failed or cancelled job can be tried again.")
    job.refresh_from_db()
    publish_job(job)
    transaction.on_commit(partial(wake_worker, job.queue))


def publish_job(job: Job) -> None:
    _publish_jobs(job.project_id, [job])


def _publish_jobs_on_commit(project: Project, jobs: QuerySet[Job]) -> None:
    """Publish `jobs` after the commit, since serializing thousands is slow and needs no lock."""

    def publish_batches() -> None:
        for job_ids in batched(jobs.values_list("id", flat=True), _JOBS_PER_QUERY, strict=False):
            _publish_jobs(project.id, list(Job.objects.filter(id__in=job_ids)))

    transaction.on_commit(publish_batches, robust=True)


def _publish_jobs(project_id: int, jobs: Sequence[Job]) -> None:
    if visible := [job for job in jobs if not JOB_REGISTRY[job.kind].silent]:
        publish_project_change(project_id, "jobs")
        serialize = JobSerializer().to_representation
        publish_events(
            (get_photo_group(job.photo_id), {"type": "job", **serialize(job)}) for job in visible if job.photo_id
        )
