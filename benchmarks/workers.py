"""Two one-core workers against one, turns between projects, and storage per photo: python -m benchmarks.workers

Needs Linux, two cores, PostgreSQL and Redis.
"""

import argparse
import io
import os
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import httpx
import psycopg

from benchmarks.lab import count_jobs, create_project, make_distinct_copy, run_server, upload_photo
from tests.support.reference import compose_belt
from tests.support.server import build_command_environment, wait_until
from tests.support.services import run_services

BATCH = 1000


@contextmanager
def run_pinned_worker(core: int, data: Path, urls: dict[str, str]) -> Iterator[None]:
    command = ["taskset", "--cpu-list", str(core), sys.executable, "-m", "backend", "worker", "models"]
    with subprocess.Popen(command, env=build_command_environment(data, OMP_NUM_THREADS="1", **urls)) as worker:
        yield
        worker.kill()


def measure_seconds_until(condition: Callable[[], bool]) -> float:
    start = time.perf_counter()
    wait_until(lambda: condition() or time.sleep(0.3), 900)
    return time.perf_counter() - start


def measure_seconds_per_photo(api: httpx.Client, workers: int) -> float:
    """Over three rounds of the running batch, from the end of one photo to the end of another."""

    def finish(photos: int) -> float:
        goal = count_jobs(api, "batch", "done") + photos
        return measure_seconds_until(lambda: count_jobs(api, "batch", "done") >= goal)

    wait_until(lambda: count_jobs(api, "batch", "running") == workers)
    finish(2 * workers)  # until every worker has loaded its model
    return finish(3 * workers) / (3 * workers)


def create_batch_zip(content: bytes) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for number in range(BATCH):
            archive.writestr(f"{number}.jpg", make_distinct_copy(content, number))
    return file.getvalue()


def compare_workers(urls: dict[str, str]) -> None:
    content = cv2.imencode(".jpg", cv2.imread(str(compose_belt()[0]))[:2000, :3000])[1].tobytes()
    cores = sorted(os.sched_getaffinity(0))
    # No quick worker: making the batch's pyramids would take a core from one of the two runs.
    with run_server("none", **urls) as (data, api):
        upload_photo(api, create_project(api, "Batch"), create_batch_zip(content), prelabel=True, name="batch.zip")
        with run_pinned_worker(cores[0], data, urls):
            alone = measure_seconds_per_photo(api, 1)
            upload_photo(api, create_project(api, "Other"), content, prelabel=True)
            before = count_jobs(api, "batch", "done")
            waited = measure_seconds_until(lambda: count_jobs(api, "other", "done") == 1)
            ahead = count_jobs(api, "batch", "done") - before
            print(
                f"Another project's photo was done in {waited:.1f} s, after {ahead} of the {BATCH:,} queued before it"
            )
            with run_pinned_worker(cores[1], data, urls):
                together = measure_seconds_per_photo(api, 2)
    print(f"A 6 MP photo every {alone:.2f} s with one worker, {together:.2f} s with two: {alone / together:.2f}×")


def measure_storage(urls: dict[str, str]) -> None:
    def measure_database_bytes() -> int:
        with psycopg.connect(urls["DATABASE_URL"]) as connection:
            return connection.execute("SELECT pg_database_size(current_database())").fetchall()[0][0]

    def is_idle() -> bool:
        with psycopg.connect(urls["DATABASE_URL"]) as connection:
            return not connection.execute("SELECT 1 FROM jobs_job WHERE state IN ('waiting', 'running')").fetchall()

    with run_server("all", **urls) as (data, api):
        create_project(api, "Belts")
        for seed in (1, 2):  # the first loads the models and gives each table its first pages
            before = (
                measure_database_bytes(),
                {folder.name: measure_directory_bytes(folder) for folder in data.iterdir()},
            )
            photo = upload_photo(api, "belts", compose_belt(seed=seed)[0].read_bytes(), prelabel=True)
            seconds = measure_seconds_until(is_idle)
        objects = api.get(f"/api/photos/{photo}/").json()["object_count"]
        print(f"A 63 MP photo with {objects} objects took {seconds:.0f} s of background work, and")
        print(f"{(measure_database_bytes() - before[0]) / 1e6:8.1f} MB in the database")
        for folder in data.iterdir():
            if (grown := measure_directory_bytes(folder) - before[1].get(folder.name, 0)) > 50_000:
                print(f"{grown / 1e6:8.1f} MB in {folder.name}/")


def measure_directory_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


if __name__ == "__main__":
    parts = {"workers": compare_workers, "storage": measure_storage}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts, help="by default both")
    chosen = parser.parse_args().parts or parts
    with run_services() as (postgres, broker):
        for name in chosen:
            parts[name]({"DATABASE_URL": postgres.create_database(), "REDIS_URL": broker.url})
