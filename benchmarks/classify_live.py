"""Times embedding and corrections on a running server: python -m benchmarks.classify_live

A belt of 3,000 objects is uploaded and pre-labelled. Each correction then names one object with a new class, and is
timed until that class is suggested for another object.
"""

import statistics
import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

import httpx

from benchmarks.lab import count_jobs, create_project, run_server, upload_photo
from tests.support.reference import compose_belt

CORRECTIONS = 5


def main() -> None:
    path, _ = compose_belt("dense", "navy", 1)
    with run_server("all") as (_, api):
        project = create_project(api, "Corrections")
        photo = upload_photo(api, project, path.read_bytes(), prelabel=True)
        url = f"/api/photos/{photo}"

        def advice() -> dict[str, Any]:
            return api.get(f"{url}/suggestions/").raise_for_status().json()

        def is_suggested(class_id: int) -> bool:
            return str(class_id) in advice()["suggested"]

        measure_seconds_until(lambda: count_jobs(api, project, "running"))
        outlining = measure_seconds_until(lambda: not count_jobs(api, project, "running"))
        comparing = measure_seconds_until(lambda: not advice()["waiting"])
        objects = api.get(f"{url}/objects/").raise_for_status().json()["objects"]
        print(f"{len(objects):,} objects: outlined in {outlining:.1f} s, embedded and checked {comparing:.1f} s later")

        unknown = set(advice()["unknown"])
        grain = next(each for each in objects if each["id"] not in unknown)
        seconds = []
        for number in range(CORRECTIONS):
            class_id = create_class(api, project, f"class {number}")
            time.sleep(1.5)  # a person's pace, and the new class's own refresh is over
            change = {"op": "update", "object": grain["id"], "version": grain["version"] + number, "class": class_id}
            start = time.perf_counter()
            api.post(f"{url}/edits/", json={"id": str(uuid.uuid4()), "changes": [change]}).raise_for_status()
            measure_seconds_until(partial(is_suggested, class_id), 0.1)
            seconds.append(time.perf_counter() - start)
        print(f"Suggestions follow a correction in {statistics.median(seconds):.2f} s (slowest {max(seconds):.2f})")


def create_class(api: httpx.Client, project: str, name: str) -> int:
    return api.post(f"/api/projects/{project}/classes/", json={"name": name}).raise_for_status().json()["id"]


def measure_seconds_until(condition: Callable[[], object], pause: float = 0.5) -> float:
    start = time.perf_counter()
    while not condition():
        time.sleep(pause)
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
