"""The real settings, with the database backend in `base.py`."""

from backend.settings import *  # noqa: F403
from backend.settings import SQLITE

SQLITE["ENGINE"] = "benchmarks.contention"
