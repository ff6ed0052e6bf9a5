"""Fills a throwaway installation through the product's own services, for the benchmarks of teamwork and scale."""

import os
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import cv2
import numpy as np
from shapely import MultiPolygon
from shapely.affinity import affine_transform

from backend.cli.startup import start_django
from benchmarks.lab import make_distinct_copy
from labeling.demo import SPECIES, draw_belt
from tests.support.server import wait_until

PATCH_OBJECTS = 250
_DRAWN, _PATCH = (4812, 4678), (1800, 1750)  # 5 by 4 patches make a photo of 9000×7000


def use_installation(data: str | Path, **urls: str) -> None:
    """Sets Django up in this process. Import models only after this."""
    for name in ("DATABASE_URL", "REDIS_URL"):  # never a real lab's
        os.environ.pop(name, None)
    os.environ.update(urls, GRAINMARK_DATA=str(data), DJANGO_ALLOW_ASYNC_UNSAFE="1")
    start_django()


def create_belt_project() -> tuple[Any, dict[str, int]]:
    """The project, and the id of each species' class."""
    from backend.accounts.models import SYSTEM
    from backend.projects.services.classes import create_class
    from backend.projects.services.projects import create_project

    project = create_project(user=SYSTEM, name="Imports")
    for name in (species.name for species in SPECIES):
        create_class(user=SYSTEM, project=project, name=name, quarantine=name == "wild oat")
    return project, dict(project.classes.values_list("name", "id"))


def create_outlined_photos(project: Any, count: int, columns: int, rows: int) -> list[Any]:
    """Photos of `draw_tiled_belt`, with its outlines as unnamed pre-labels."""
    from backend.accounts.models import SYSTEM
    from backend.annotations.models import EditKind, Origin
    from backend.annotations.services.changes import Change, repair_and_pack_geometry
    from backend.annotations.services.edits import apply_edit
    from tests.support.factories import make_photo

    jpeg, outlines, _ = draw_tiled_belt(columns, rows)
    photos = [make_photo(project, f"{number}.jpg", content=make_distinct_copy(jpeg, number)) for number in range(count)]
    changes = [
        Change("create", uuid4(), fields={"geometry": repair_and_pack_geometry(each, photos[0])}) for each in outlines
    ]
    for photo in photos:
        apply_edit(user=SYSTEM, photo=photo, changes=changes, kind=EditKind.PRELABEL, origin=Origin.MODEL)
    return photos


def create_analyzed_photos(project: Any, count: int, columns: int, rows: int) -> list[Any]:
    """The same, once the running workers have nothing left to do for them."""
    from django.db import transaction

    from backend.jobs.models import Job
    from backend.suggestions.models import Embeddings
    from backend.suggestions.services.embeddings import match_embedding_records

    def wait_for_workers() -> None:
        wait_until(lambda: not Job.objects.filter(state__in=Job.UNFINISHED).exists(), 300)
        assert not (errors := list(Job.objects.exclude(error="").values_list("error"))), errors

    # The model describes one patch. All the others look the same, and get copies.
    [patch] = create_outlined_photos(project, 1, 1, 1)
    wait_for_workers()
    described = Embeddings.objects.get(photo=patch)
    mask = cv2.imdecode(np.frombuffer(described.foreground, np.uint8), cv2.IMREAD_GRAYSCALE)
    foreground = cv2.imencode(".png", np.tile(mask, (rows, columns)))[1].tobytes()
    with transaction.atomic():
        photos = create_outlined_photos(project, count, columns, rows)
        for photo in photos:
            ids, outlines = zip(*photo.photo_objects.order_by("id").values_list("id", "geometry"), strict=True)
            records, _ = match_embedding_records(described, ids, outlines)
            records["features"] = np.resize(np.frombuffer(described.records, records.dtype)["features"], len(ids))
            Embeddings.objects.create(photo=photo, version=1, records=records.tobytes(), foreground=foreground)
    wait_for_workers()
    return photos


def get_login_headers(user: Any) -> dict[str, str]:
    """The headers of a browser that is logged in."""
    from tests.support.factories import create_client

    csrf = "a" * 32
    return {
        "Cookie": f"sessionid={create_client(user).cookies['sessionid'].value}; csrftoken={csrf}",
        "X-CSRFToken": csrf,
    }


@cache
def draw_tiled_belt(columns: int, rows: int) -> tuple[bytes, list[MultiPolygon], list[str]]:
    """The demo's belt, made smaller and repeated: its JPEG, its outlines, and their species."""
    pixels, seeds = _draw_patch()
    (width, height), scale = _PATCH, _PATCH[0] / _DRAWN[0]
    corners = [(column * width, row * height) for column in range(columns) for row in range(rows)]
    outlines = [affine_transform(seed.geometry, [scale, 0, 0, scale, *corner]) for corner in corners for seed in seeds]
    jpeg = cv2.imencode(".jpg", np.tile(pixels[..., ::-1], (rows, columns, 1)))[1].tobytes()
    return jpeg, outlines, [seed.label for seed in seeds] * len(corners)


@cache
def _draw_patch() -> tuple[Any, list[Any]]:
    pixels, seeds = draw_belt(_DRAWN)
    assert len(seeds) == PATCH_OBJECTS
    return cv2.resize(pixels, _PATCH, interpolation=cv2.INTER_AREA), seeds
