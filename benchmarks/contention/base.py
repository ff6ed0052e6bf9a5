"""The product's SQLite backend, which here also logs each hold of the write lock."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backend.core.db.sqlite import base

LOG_NAME = "lock-holds.log"  # in the data directory; a line has one hold's CPU seconds and wall seconds


class DatabaseWrapper(base.DatabaseWrapper):
    @contextmanager
    def _hold_write_lock(self) -> Iterator[None]:
        with super()._hold_write_lock():
            cpu_start, wall_start = time.thread_time(), time.perf_counter()
            yield
            line = f"{time.thread_time() - cpu_start} {time.perf_counter() - wall_start}\n"
        with Path(self.settings_dict["NAME"]).with_name(LOG_NAME).open("a") as log:
            log.write(line)
