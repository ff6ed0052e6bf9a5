"""Start-up, and the time from an upload to a viewable photo: python -m benchmarks.photos

Where GRAINMARK_LABEL_STUDIO names a virtual environment with label-studio, its start-up is timed too.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path

import cv2
import httpx

from benchmarks.lab import count_jobs, create_project, make_distinct_copy, run_server, upload_photo
from benchmarks.label_studio import run_label_studio
from tests.support.reference import compose_belt
from tests.support.server import Server, run_grainmark, wait_until

REPEATS = 3
serial = count()


def print_timing(what: str, work: Callable[[], object], repeats: int = REPEATS) -> None:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(f"{what:<66}{statistics.median(seconds):6.2f} s", flush=True)


def time_start_up(data: Path) -> None:
    print_timing("grainmark --help", lambda: run_grainmark(data, "--help"))
    for what in ("a new data folder", "an existing one", "an existing one"):
        server = Server(data)
        print_timing(f"serve until /healthz answers, on {what}", server.start, 1)
        server.stop()
        if os.environ.get("GRAINMARK_LABEL_STUDIO"):
            data.with_name("label-studio").mkdir(exist_ok=True)
            with ExitStack() as running:
                starting = run_label_studio(data.with_name("label-studio"))
                print_timing(f"Label Studio, on {what}", partial(running.enter_context, starting), 1)


def upload_and_view(api: httpx.Client, content: bytes) -> None:
    photo = upload_photo(api, "belts", make_distinct_copy(content, next(serial)), prelabel=False)
    tiles = api.get(f"/api/photos/{photo}/").json()["tiles"]
    api.get(f"{tiles}14/8_6.jpg").raise_for_status()


def time_uploads() -> None:
    content = compose_belt()[0].read_bytes()
    with run_server("all") as (_, api):
        create_project(api, "Belts")
        print_timing("63 MP, start of the upload to a full-size tile", lambda: upload_and_view(api, content))
        for _ in range(3):
            upload_photo(api, "belts", make_distinct_copy(content, next(serial)), prelabel=True)
        wait_until(lambda: count_jobs(api, "belts", "running"))
        time.sleep(10)  # past the loading of the model
        print_timing("the same, with pre-labels running and queued", lambda: upload_and_view(api, content))


def time_import(folder: Path, photos: int) -> None:
    content = cv2.imencode(".jpg", cv2.imread(str(compose_belt()[0]))[:1500, :2000])[1].tobytes()
    (folder / str(photos)).mkdir()
    for number in range(photos):
        (folder / str(photos) / f"{number}.jpg").write_bytes(make_distinct_copy(content, next(serial)))
    arguments = folder / "data", "import", "Small", folder / str(photos)
    print_timing(f"grainmark import, {photos} photos of 3 MP", lambda: run_grainmark(*arguments).check_returncode(), 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_start_up(Path(scratch) / "data")
        time_import(Path(scratch), 50)
        time_import(Path(scratch), 500)
    time_uploads()
