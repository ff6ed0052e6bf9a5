"""The registry of job kinds. Each app registers its own in tasks.py."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from backend.jobs.models import Job, Queue
from labeling.progress import Progress

# A handler must be idempotent, since it runs again after a crash.
Handler = Callable[[Job, Progress], dict[str, Any] | None]


@dataclass(frozen=True)
class JobKind:
    handler: Handler
    title: str
    queue: Queue
    priority: int
    silent: bool  # hidden from users, and deleted after completion


JOB_REGISTRY: dict[str, JobKind] = {}


def register_job_kind(
    name: Job.Kind, *, title: str, queue: Queue, priority: int = 0, silent: bool = False
) -> Callable[[Handler], Handler]:
    """Return a decorator that registers a handler for the job kind `name`. A higher `priority` runs first."""

    def register_handler(handler: Handler) -> Handler:
        JOB_REGISTRY[name] = JobKind(handler, title, queue, priority, silent)
        return handler

    return register_handler


def get_silent_kinds() -> list[str]:
    return [name for name, kind in JOB_REGISTRY.items() if kind.silent]
