"""The big jobs. Each fills a project in this process, and returns the requests to measure."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

import httpx
import numpy as np
import shapely

from backend.accounts.models import SYSTEM
from backend.annotations.models import EditKind, Origin, PhotoObject
from backend.annotations.services.changes import Change
from backend.annotations.services.edits import apply_edit
from backend.core.db.bulk import insert_rows
from backend.jobs.models import Job
from backend.photos.models import Photo
from backend.projects.models import Project
from backend.projects.services.classes import create_class
from labeling.packing import pack
from tests.support.factories import compare_objects, make_photo
from tests.support.server import wait_until

PHOTO_SIZE = 9000, 7000
EXPORT_SECONDS = 3  # until the exports are cancelled

type Steps = Iterator[tuple[str, Callable[[], object]]]  # a step that returns text adds it to its title


@dataclass(frozen=True)
class Scenario:
    api: httpx.Client
    project: Project
    scale: float

    def scale_count(self, count: int) -> int:
        return round(count * self.scale)

    def post(self, path: str, body: dict[str, Any]) -> httpx.Response:
        """A relative `path` is within the project's routes."""
        url = path if path.startswith("/") else f"/api/projects/{self.project.slug}/{path}"
        response = self.api.post(url, json=body)
        assert response.is_success, response.text
        return response

    def post_edit(self, photo: Photo, changes: list[dict[str, Any]]) -> httpx.Response:
        return self.post(f"/api/photos/{photo.id}/edits/?geometry=packed", {"id": str(uuid4()), "changes": changes})


def import_classes(scenario: Scenario) -> Steps:
    count = scenario.scale_count(1000)
    body = {"text": "name,scientific_name\n" + "\n".join(f"seed {index},Semen {index}" for index in range(count))}
    yield f"Import {count:,} classes", partial(scenario.post, "classes/import/", body)


def change_photos(scenario: Scenario) -> Steps:
    photo, count = make_photo(scenario.project), scenario.scale_count(2000)
    fields = {name: getattr(photo, name) for name in ("project", "name", "width", "height", "suffix", "byte_size")}
    insert_rows(Photo, ["sha256"], [[f"{index:064}"] for index in range(count - 1)], **fields)
    photo_ids = list(scenario.project.photos.values_list("id", flat=True))
    yield f"Pre-label all of {count:,} photos", partial(scenario.post, "prelabels/run/", {"scope": "all"})
    yield "Cancel them all", partial(scenario.post, "/api/jobs/cancel/", {"project": scenario.project.slug})
    yield "Move them to a lot", partial(scenario.post, "photos/move/", {"photos": photo_ids, "lot": "Ship"})
    yield "Move them to the bin", partial(scenario.post, "photos/bin/", {"photos": photo_ids})


def edit_objects(scenario: Scenario) -> Steps:
    photo, count = make_photo(scenario.project, size=PHOTO_SIZE), scenario.scale_count(30_000)
    wheat = create_class(user=SYSTEM, project=scenario.project, name="wheat")
    ids = [str(uuid4()) for _ in range(count)]
    centers = (np.column_stack(np.divmod(np.arange(count), 150)) + 1) * 40
    created = [
        {"op": "create", "object": key, "geometry": geometry}
        for key, geometry in zip(ids, pack_discs(centers, 15), strict=True)
    ]
    yield f"Create {count:,} objects in one edit", partial(scenario.post_edit, photo, created)
    named = [{"op": "update", "object": key, "version": 1, "class": wheat.id} for key in ids]
    yield "Name them in one edit", partial(scenario.post_edit, photo, named)
    restore_url = f"/api/photos/{photo.id}/revisions/1/restore/"
    yield "Restore the revision before that", partial(scenario.post, restore_url, {"seen": 2})


def edit_in_gallery(scenario: Scenario) -> Steps:
    count = scenario.scale_count(200)
    wheat = create_class(user=SYSTEM, project=scenario.project, name="wheat")
    for _ in range(count):
        add_discs(photo := make_photo(scenario.project, size=(64, 64)), np.array([[32, 32]]), 15)
        compare_objects(photo)
    objects = PhotoObject.objects.filter(photo__project=scenario.project)
    selection = [{"key": key, "version": 1} for key in objects.values_list("id", flat=True)]
    body = {"id": str(uuid4()), "action": "name", "class": wheat.id, "objects": selection}
    yield f"Name objects on {count:,} photos in the gallery", partial(scenario.post, "gallery/edits/", body)


def check_geometry(scenario: Scenario) -> Steps:
    photo, count = make_photo(scenario.project, size=PHOTO_SIZE), scenario.scale_count(400)
    add_discs(photo, np.random.default_rng(0).normal(500, 3, (count, 2)), 60)
    photo.jobs.filter(kind="suggest").delete()  # so that the web process runs the checks
    refresh_url = f"/api/photos/{photo.id}/suggestions/refresh/"
    yield f"Check {count:,} stacked outlines", partial(scenario.post, refresh_url, {})

    angles = np.linspace(0, 2 * np.pi, 2 * scenario.scale_count(2000), endpoint=False)
    ring = 3000 + np.resize([2500, 100], len(angles))[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    ring[[1, 5]] = ring[[5, 1]]
    changes = [{"op": "create", "geometry": [[ring.tolist()]]}]
    yield f"Repair a self-crossing ring of {len(ring):,} vertices", partial(scenario.post_edit, photo, changes)


def export_tiles(scenario: Scenario) -> Steps:
    """With the smallest tiles that the server accepts, from 32 px up."""
    photo = make_photo(scenario.project, size=PHOTO_SIZE)
    add_discs(photo, np.random.default_rng(0).uniform(100, 6900, (scenario.scale_count(2000), 2)), 15)
    url = f"/api/projects/{scenario.project.slug}/exports/preview/"
    choices = ({"format": "coco", "all": True, "tile": str(side)} for side in (32, 64, 128, 256, 512))
    options = next(each for each in choices if scenario.api.post(url, json=each).is_success)

    def export_and_cancel() -> str:
        for _ in range(3):
            scenario.post("exports/", options)
        exports = scenario.project.jobs.filter(kind="export")
        wait_until(exports.exclude(started_at=None).exists)
        time.sleep(EXPORT_SECONDS)
        states = list(exports.values_list("state", "error"))
        assert (Job.State.RUNNING, "") in states, states
        unfinished, start = exports.filter(state__in=Job.UNFINISHED), time.perf_counter()
        scenario.post("/api/jobs/cancel/", {"project": scenario.project.slug})
        wait_until(lambda: not unfinished.exists())
        return f", stopped {time.perf_counter() - start:.1f} s after Cancel"

    yield f"Three exports with {options['tile']} px tiles", export_and_cancel


def pack_discs(centers: Any, radius: float) -> list[str]:
    """Each has 32 vertices."""
    return [pack(shapely.MultiPolygon([disc])) for disc in shapely.buffer(shapely.points(centers), radius, quad_segs=8)]


def add_discs(photo: Photo, centers: Any, radius: float) -> None:
    changes = [Change("create", uuid4(), fields={"geometry": geometry}) for geometry in pack_discs(centers, radius)]
    apply_edit(user=SYSTEM, photo=photo, changes=changes, kind=EditKind.PRELABEL, origin=Origin.MODEL)


SCENARIOS = import_classes, change_photos, edit_in_gallery, check_geometry, export_tiles, edit_objects
