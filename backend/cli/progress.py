"""Progress and warnings on standard error, so that standard output holds only results."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from labeling.progress import Progress

_LOG_INTERVAL_SECONDS = 5


@contextmanager
def show_progress() -> Iterator[Progress]:
    """Yield a progress callback that draws a bar on a terminal, or else logs a line every `_LOG_INTERVAL_SECONDS`."""
    bar_format = "{percentage:3.0f}% |{bar:20}| {elapsed} {desc}"
    with tqdm(total=1, bar_format=bar_format, leave=False, disable=None, miniters=0) as bar:
        last_log_time = time.monotonic()

        def report_progress(fraction: float, message: str) -> None:
            nonlocal last_log_time
            if not bar.disable:
                bar.set_description_str(message, refresh=False)
                bar.update(min(1, fraction) - bar.n)
            elif time.monotonic() - last_log_time > _LOG_INTERVAL_SECONDS:
                last_log_time = time.monotonic()
                print_warning(f"{fraction:4.0%} {message}")

        yield report_progress


def print_warning(text: str) -> None:
    tqdm.write(text, file=sys.stderr)
