"""Atomic file writes. A crash or a full disk leaves the complete file or none, and temporary files are cleaned up."""

import fcntl
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_DRAFT_NAME = re.compile(r"\.draft-[0-9a-f]{32}")


@contextmanager
def write_atomically(target: Path) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `target` if the block succeeds. Sibling files are deleted."""
    with create_draft_directory(target.parent) as directory:
        draft = directory / f"draft{target.suffix}"
        yield draft
        move_durably(draft, target)


@contextmanager
def create_draft_directory(parent: Path) -> Iterator[Path]:
    """Yield a temporary directory in `parent`. After a crash, `remove_abandoned_drafts` deletes it.

    A sibling lock file marks it as in use. The kernel releases the lock however the process exits.
    """
    parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned_drafts(parent)
    while True:
        directory = parent / f".draft-{uuid.uuid4().hex}"
        lock_path = directory.with_suffix(".lock")
        with lock_path.open("x") as lock:
            with suppress(OSError):  # on a share without locks, no other process can lock the draft to remove it
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not lock_path.exists():  # another process removed it before it was locked
                continue
            try:
                directory.mkdir()
                yield directory
            finally:
                shutil.rmtree(directory, ignore_errors=True)
                lock_path.unlink(missing_ok=True)
            return


def remove_abandoned_drafts(parent: Path) -> None:
    """Delete the draft directories in `parent` that no running process has locked."""
    for path in list(parent.glob(".draft-*")):
        if match := _DRAFT_NAME.match(path.name):
            lock_path = parent / f"{match[0]}.lock"
            with suppress(OSError), lock_path.open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                remove_path(path)
                lock_path.unlink(missing_ok=True)


def remove_path(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def move_durably(source: Path, target: Path) -> None:
    """Rename `source` to `target`, and fsync both the file and its new directory."""
    target.parent.mkdir(parents=True, exist_ok=True)
    _fsync_path(source)
    source.replace(target)
    _fsync_path(target.parent)


def _fsync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
