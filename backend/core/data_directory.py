"""The directory that holds all of an installation's stored data."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def ensure_data_directory() -> Path:
    """Return the data directory (`GRAINMARK_DATA` or the platform's default), creating it if necessary."""
    directory = Path(os.environ.get("GRAINMARK_DATA") or user_data_path("grainmark")).expanduser().resolve()
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in ("locks", "tmp"):
        (directory / name).mkdir(exist_ok=True)
    return directory


def load_secret_key(directory: Path) -> str:
    """Return the secret key stored in `directory`, generating it on first use."""
    path = directory / "secret-key"
    with FileLock(directory / "locks" / "secret-key"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
