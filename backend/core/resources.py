"""Process-wide resources: file descriptors, request threads and pooled database connections."""

import resource

from django.db import connection

OPEN_FILE_LIMIT = 10_240  # OPEN_MAX, the most that every version of macOS grants
MAX_REQUEST_THREADS = 256
# A thread has SQLite's database and WAL files, a socket and a tile or an upload open. As many again are left for
# idle sockets and cached pyramids.
_FILES_PER_THREAD = 8


def raise_open_file_limit() -> None:
    """Raise the soft limit, which is 256 on macOS, as far as the hard limit allows. Subprocesses inherit it."""
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    if _cap_limit(soft_limit) < _cap_limit(hard_limit):
        resource.setrlimit(resource.RLIMIT_NOFILE, (_cap_limit(hard_limit), hard_limit))


def get_request_thread_count() -> int:
    """Return how many requests may run at once. Under a low limit of open files, the others queue."""
    soft_limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return min(MAX_REQUEST_THREADS, _cap_limit(soft_limit) // _FILES_PER_THREAD)


def release_connection() -> None:
    """Return this thread's connection to PostgreSQL's pool before a long wait. The next query takes another."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def _cap_limit(limit: int) -> int:
    return OPEN_FILE_LIMIT if limit == resource.RLIM_INFINITY else min(limit, OPEN_FILE_LIMIT)
