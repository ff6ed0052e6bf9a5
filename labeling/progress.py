"""Progress callbacks for long-running work."""

from collections.abc import Callable

# Called with the completed fraction (0 to 1) and a status message. Raising from it cancels the work.
Progress = Callable[[float, str], None]


def ignore_progress(fraction: float, message: str) -> None:
    pass


def scale_progress(progress: Progress, start: float, end: float) -> Progress:
    """Return a callback that maps a step's 0 to 1 onto the range `start` to `end` of `progress`."""
    return lambda fraction, message: progress(start + fraction * (end - start), message)
