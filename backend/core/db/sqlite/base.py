"""Django's SQLite backend, with a fair lock around each write.

SQLite's own writers sleep and retry, so one can starve for as long as a job commits transactions back to back.
"""

import fcntl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

_POLL_SECONDS = 0.001  # flock has no timeout; a small edit holds the lock for a few times this
_TIMEOUT_MESSAGE = "database is locked"  # the same as SQLite's
_process_lock = threading.Lock()


@contextmanager
def hold_write_lock(lock_directory: Path, timeout_seconds: float) -> Iterator[None]:
    """Exclude every other writer, or raise OperationalError after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    with ExitStack() as held:
        if not _process_lock.acquire(timeout=timeout_seconds):
            raise OperationalError(_TIMEOUT_MESSAGE)
        held.callback(_process_lock.release)
        # The next writer holds the turnstile, so a process that releases the lock cannot take it back first.
        with _hold_file_lock(lock_directory / "write-turnstile", deadline):
            held.enter_context(_hold_file_lock(lock_directory / "write", deadline))
        yield


@contextmanager
def _hold_file_lock(path: Path, deadline: float) -> Iterator[None]:
    with path.open("ab", buffering=0) as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise OperationalError(_TIMEOUT_MESSAGE) from None
                time.sleep(_POLL_SECONDS)
        yield


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._transaction_lock = ExitStack()
        self.execute_wrappers.append(self._lock_autocommit_write)

    def _hold_write_lock(self) -> Any:
        lock_directory = Path(self.settings_dict["NAME"]).parent / "locks"
        return hold_write_lock(lock_directory, self.settings_dict["OPTIONS"]["timeout"])

    def _lock_autocommit_write(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        if self.connection.in_transaction or not sql.startswith(("INSERT", "UPDATE", "DELETE")):
            return execute(sql, *arguments)
        with self._hold_write_lock():
            return execute(sql, *arguments)

    def _start_transaction_under_autocommit(self) -> None:
        with ExitStack() as held:
            held.enter_context(self._hold_write_lock())
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
            self._transaction_lock = held.pop_all()

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]  # a rollback follows a failure
        self._transaction_lock.close()

    def _rollback(self) -> None:
        with self._transaction_lock:
            super()._rollback()  # type: ignore[misc]

    def _close(self) -> None:
        with self._transaction_lock:
            super()._close()  # type: ignore[misc]
