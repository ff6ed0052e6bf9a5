"""The gallery's first screen in a large project: from asking for the page until every crop in view is painted.

python -m benchmarks.gallery [--objects 500000] [--data DIR]

The demo photo is copied until the project has that many objects. Scores and embeddings are random, so the crops
of one screen come from as many photos, which is the slowest case. Each visit starts with an empty browser cache.
"""

import argparse
import hashlib
import os
import statistics
import tempfile
from typing import Any

import django
import numpy as np
import pyvips

from benchmarks.editor.chromium import PAINTED, open_page
from labeling.demo import SPECIES, draw_belt
from tests.support.server import Server

VISITS = 3
FIRST_SCREEN = f"""async () => {{
  while (document.getElementById("wall").ariaBusy !== "false") await new Promise(requestAnimationFrame);
  {PAINTED};
  return [performance.now(), document.querySelectorAll(".tile img").length];
}}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, default=500_000)
    parser.add_argument("--data", help="a folder in which to keep the project for the next run")
    options = parser.parse_args()
    for name in ("DATABASE_URL", "REDIS_URL"):  # never a real lab's
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(prefix="grainmark-gallery-") as scratch:
        data = options.data or scratch
        os.environ.update(GRAINMARK_DATA=data, DJANGO_SETTINGS_MODULE="backend.settings", DJANGO_ALLOW_ASYNC_UNSAFE="1")
        django.setup()
        with Server(data, "--workers", "none") as server:
            measure(server, prepare(options.objects))


def measure(server: Server, project: Any) -> None:
    from tests.support.factories import create_client

    first, classes = project.photos.earliest("id"), dict(project.classes.values_list("name", "id"))
    views = {
        "one photo, oddest first": f"photo={first.id}",
        "project, oddest first": "",
        "project, most doubtful first": "sort=doubt",
        "project, largest first": "sort=largest",
        "project, the common class": f"class={classes['wheat']}",
        "project, a rare class": f"class={classes['wild oat']}",
        "project, unknown only": "only=unknown",
        "project, most alike first": f"sort=likeness&like={first.photo_objects.earliest('id').id}",
        "one lot, in groups": f"sort=groups&lot={first.lot_id}",
    }
    login = create_client(project.memberships.get().user).cookies["sessionid"].value
    print(f"{project.insights.count():,} objects on {project.photos.count()} photos; load {os.getloadavg()[0]:.1f}")
    with open_page() as page:
        page.context.add_cookies([{"name": "sessionid", "value": login, "url": server.url}])
        devtools = page.context.new_cdp_session(page)
        for name, query in views.items():
            seconds = []
            for _ in range(VISITS):
                page.goto("about:blank")
                devtools.send("Network.clearBrowserCache")
                page.goto(f"{server.url}/projects/{project.slug}/gallery/?{query}")
                milliseconds, crops = page.evaluate(FIRST_SCREEN)
                seconds.append(milliseconds / 1000)
            print(
                f"{name:30} {statistics.median(seconds):.2f} s (slowest {max(seconds):.2f}), {crops} crops", flush=True
            )


def prepare(object_count: int) -> Any:
    from django.db import transaction

    from backend.accounts.models import SYSTEM
    from backend.projects.models import Project, Role
    from backend.projects.services.classes import create_class
    from backend.projects.services.projects import create_project
    from tests.support.factories import make_objects, make_photo, make_user

    if project := Project.objects.first():
        return project
    pixels, instances = draw_belt()
    with transaction.atomic():
        project = create_project(user=SYSTEM, name="Large")
        make_user("reviewer", project, Role.REVIEWER)
        jpeg = pyvips.Image.new_from_array(pixels, interpretation="srgb").jpegsave_buffer(Q=92)
        photo = make_photo(project, content=jpeg, lot="Lot 0")
        for species in SPECIES:
            shapes = [each.geometry for each in instances if each.label == species.name]
            make_objects(photo, shapes, create_class(user=SYSTEM, project=project, name=species.name))
        for number in range(1, -(-object_count // len(instances))):
            copy_photo(photo, number)
        add_derived_data(project)
    return project


def copy_photo(photo: Any, number: int) -> None:
    """By SQL, since half a million edits would take minutes."""
    from django.conf import settings
    from django.db import connection

    from backend.annotations.models import ClassCount, PhotoObject
    from backend.photos.services.storage import ensure_pyramid

    twin = type(photo).objects.get(id=photo.id)
    twin.pk, twin.name, twin.sha256 = None, f"belt-{number}.jpg", hashlib.sha256(str(number).encode()).hexdigest()
    twin.lot = photo.project.lots.get_or_create(name=f"Lot {number // 20}")[0]
    twin.save()
    pyramid = settings.DATA_DIR / "pyramids" / twin.sha256[:2] / f"{twin.sha256}.zip"
    pyramid.parent.mkdir(parents=True, exist_ok=True)
    pyramid.hardlink_to(ensure_pyramid(photo))
    for meta in (PhotoObject._meta, ClassCount._meta):
        names = ", ".join(f'"{field.column}"' for field in meta.concrete_fields if field.name not in ("id", "photo"))
        rows = f"SELECT %s, {names} FROM {meta.db_table} WHERE photo_id = %s"
        connection.cursor().execute(f"INSERT INTO {meta.db_table} (photo_id, {names}) {rows}", [twin.id, photo.id])


def add_derived_data(project: Any) -> None:
    import zlib

    from django.db import connection

    from backend.jobs.models import Job
    from backend.suggestions.models import Embeddings, Insight
    from backend.suggestions.services.embeddings import EMBEDDING_DTYPE

    random = np.random.default_rng(0)
    looks = {class_id: random.normal(0, 19, 384) for class_id in project.classes.values_list("id", flat=True)}
    columns = "object_id, photo_id, project_id, unknown, doubt, oddness"
    insert = f"INSERT INTO {Insight._meta.db_table} ({columns}) VALUES (%s, %s, %s, %s, %s, %s)"
    for photo in project.photos.all():
        keys, outlines, classes = zip(
            *photo.photo_objects.order_by("id").values_list("id", "geometry", "label_class"), strict=True
        )
        records = np.zeros(len(keys), EMBEDDING_DTYPE)
        records["object"], records["outline"] = keys, [zlib.crc32(outline.encode()) for outline in outlines]
        records["features"]["look"] = [looks[each] for each in classes] + random.integers(-12, 13, (len(keys), 384))
        Embeddings.objects.create(photo=photo, version=1, records=records.tobytes())
        # Doubt has many ties, as it has where whole classes disagree with their examples.
        scores = zip(keys, random.random(len(keys)).tolist(), strict=True)
        rows = [(key, photo.id, project.id, score > 0.999, round(score * 7 % 1), score) for key, score in scores]
        connection.cursor().executemany(insert, rows)
    Job.objects.all().delete()


if __name__ == "__main__":
    main()
