"""COCO exports from a running server, beside Label Studio's: python -m benchmarks.exports"""

import io
import os
import re
import statistics
import tempfile
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from uuid import uuid4

import click
import httpx
import numpy as np
import psutil

from backend.cli.startup import start_django
from benchmarks.editor.baseline import LAYOUT, create_region
from benchmarks.editor.scene import SIZE, create_outlines
from benchmarks.lab import make_distinct_copy
from benchmarks.label_studio import run_label_studio
from labeling.formats.pixels import encode_image
from labeling.packing import pack
from tests.support.server import Server

PHOTOS, OBJECTS, REPEATS = 20, 2_000, 5
# No pixel is read for an export without photos.
BLANK = encode_image(np.zeros((SIZE[1], SIZE[0], 3), np.uint8), ".jpg")


def seed_project(lots: int) -> str:
    """Makes what the data folder lacks of a project with PHOTOS photos a lot, and returns an admin's token."""
    start_django()
    from django.db import transaction

    from backend.accounts.models import SYSTEM, User
    from backend.accounts.services.users import create_token
    from backend.annotations.models import EditKind, Origin
    from backend.annotations.services.changes import Change
    from backend.annotations.services.edits import apply_edit
    from backend.photos.services.ingestion import add_photo
    from backend.projects.services.classes import create_class
    from backend.projects.services.projects import resolve_project

    project = resolve_project("belts", create=True)
    wheat = project.classes.first() or create_class(user=SYSTEM, project=project, name="wheat")
    objects = [{"geometry": pack(shape), "class": wheat.id} for shape in create_outlines(OBJECTS)]
    for number in range(project.photos.count(), lots * PHOTOS):
        content, lot = io.BytesIO(make_distinct_copy(BLANK, number)), f"Ship {number // PHOTOS}"
        changes = [Change("create", uuid4(), fields=fields) for fields in objects]
        with transaction.atomic():
            arrival = add_photo(user=SYSTEM, project=project, content=content, path=f"{number}.jpg", lot=lot)
            apply_edit(user=SYSTEM, photo=arrival.photo, changes=changes, kind=EditKind.IMPORT, origin=Origin.IMPORT)
    project.jobs.all().delete()  # pyramids and pre-labels, which would run beside the exports
    admin, _ = User.objects.get_or_create(username="admin", is_superuser=True)
    return create_token(user=admin, name="benchmark")


def download_export(api: httpx.Client, lots: list[int]) -> bytes:
    options = {"format": "coco", "all": True, "photos": False, "lots": lots}
    state = api.post("/api/projects/belts/exports/", json=options).raise_for_status().json()
    while not state["download"]:
        assert not state["job"]["error"], state["job"]["error"]
        time.sleep(0.05)
        state = api.get(f"/api/exports/{state['id']}/").json()
    return api.get(state["download"]).raise_for_status().content


def print_timing(what: str, work: Callable[[], bytes], photos: int, repeats: int) -> None:
    """From the request to the last byte of the zip, which must hold every object as a polygon."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        content = work()
        seconds.append(time.perf_counter() - start)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        documents = (archive.read(name) for name in archive.namelist() if name.endswith(".json"))
        polygons = sum(len(re.findall(rb'"segmentation":\s*\[', document)) for document in documents)
    assert polygons == photos * OBJECTS
    times = f"median {statistics.median(seconds):.2f} s of {', '.join(f'{each:.2f}' for each in seconds)}"
    print(f"{what}, {photos} photos: {times}; {len(content) / 1e6:.0f} MB", flush=True)


def read_peak_megabytes(process: psutil.Process) -> str:
    """Linux keeps each process's highest resident size."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    assert found
    return f"{int(found[1]) / 1024:.0f} MB"


def time_exports(data: Path, token: str) -> None:
    with Server(data, "--workers", "quick") as server:
        api = httpx.Client(base_url=server.url, headers={"Authorization": f"Token {token}"}, trust_env=False)
        lots = sorted(lot["id"] for lot in api.get("/api/projects/belts/lots/").json()["results"])
        web = psutil.Process(server.process.pid)
        download_export(api, lots[:1])  # not timed: the worker is still starting
        print_timing("Grainmark", partial(download_export, api, lots[:1]), PHOTOS, REPEATS)
        print_timing("Grainmark", partial(download_export, api, lots), PHOTOS * len(lots), 1)
        print(
            f"Peak memory: web {read_peak_megabytes(web)}, worker {', '.join(map(read_peak_megabytes, web.children()))}"
        )


def time_label_studio() -> None:
    with run_label_studio() as server:
        project = server.api("POST", "/api/projects/", {"title": "Belts", "label_config": LAYOUT}).json()["id"]
        route, annotation = f"/api/projects/{project}", {"result": list(map(create_region, create_outlines(OBJECTS)))}
        for number in range(PHOTOS):
            server.api("POST", f"{route}/import", files={"file": (f"{number}.jpg", BLANK)})
        for task in server.api("GET", f"/api/tasks/?project={project}").json()["tasks"]:
            server.api("POST", f"/api/tasks/{task['id']}/annotations/", annotation)
        print_timing("Label Studio", lambda: server.api("GET", f"{route}/export?exportType=COCO").content, PHOTOS, 2)


@click.command()
@click.option("--lots", default=10, help=f"Of {PHOTOS} photos each.")
@click.option("--data", type=click.Path(path_type=Path), help="Keep the project here, as filling it takes minutes.")
@click.option("--alone", is_flag=True, help="Leave out Label Studio.")
def main(lots: int, data: Path | None, alone: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = data or Path(scratch)
        os.environ["GRAINMARK_DATA"] = str(data)
        time_exports(data, seed_project(lots))
    if not alone:
        time_label_studio()


if __name__ == "__main__":
    main()
