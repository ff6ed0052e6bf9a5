"""Damaging files and filling disks."""

import os
import resource
from contextlib import contextmanager


def list_names(directory):
    return sorted(path.name for path in directory.iterdir())


def flip_byte(path, offset=None):
    """Keeps the size and the modification time, as bit rot does."""
    stat, content = path.stat(), bytearray(path.read_bytes())
    content[len(content) // 2 if offset is None else offset] ^= 0xFF
    path.write_bytes(content)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def truncate_file(path):
    path.write_bytes(b"")


def delete_file(path):
    path.unlink()


DAMAGES = [flip_byte, truncate_file, delete_file]


@contextmanager
def limit_file_size(max_bytes):
    """Writes past `max_bytes` fail, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
