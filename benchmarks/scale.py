"""The main pages on PostgreSQL with 100 photos, and with a hundred times as much: python -m benchmarks.scale

The small project is made through the services, with a working history. The large one is copies of it, made by SQL.
"""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any
from uuid import uuid4

import httpx
import psycopg
from tqdm import tqdm

from benchmarks.lab import make_distinct_copy
from benchmarks.seeding import create_belt_project, draw_tiled_belt, get_login_headers, use_installation
from tests.support.server import Server
from tests.support.services import run_services

PHOTOS, PHOTOS_PER_LOT = 100, 10
# The steps of twenty photos: 60% end approved, 25% in review, and 15% are with the labelers.
HISTORIES = [
    *["submit approve"] * 10,
    *["submit send-back submit approve"] * 2,
    *["submit"] * 5,
    *("submit send-back", "", ""),
]
PHOTO = 53  # one in review
PAGES = {
    "Photo list": ["/projects/imports/photos/"],
    "Approval queue": ["/projects/imports/queue/"],
    "Dashboard": ["/projects/imports/dashboard/"],
    "Opening a photo": [
        f"/photos/{PHOTO}/",
        *(
            f"/api/photos/{PHOTO}/{part}"
            for part in ("objects/?geometry=packed", "review/", "comments/", "suggestions/")
        ),
    ],
}
ID_STEP = 10**6  # more than any id of the small project
ROUNDS = 21
TARGET_RATIO = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=100)
    parser.add_argument("--keep", type=Path, help="a folder for the databases, so that another run only adds to them")
    parser.add_argument("--fill-only", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="grainmark-scale-")))
        data, is_new = folder / "data", not (folder / "postgres").exists()
        (folder / "postgres").mkdir(parents=True, exist_ok=True)
        folder.chmod(0o755)  # PostgreSQL may run as another user
        postgres, broker = stack.enter_context(run_services(folder / "postgres"))
        small = postgres.create_database("small") if is_new else postgres.url("small")
        use_installation(data, DATABASE_URL=small, REDIS_URL=broker.url)
        if is_new:
            seed_database()
        large = postgres.create_database("large", template="small") if is_new else postgres.url("large")
        with psycopg.connect(large, autocommit=True) as database:
            duplicate_rows(database, options.copies)
        if options.fill_only:
            return
        clients = []
        for url in (small, large):
            server = stack.enter_context(Server(data, "--workers", "none", DATABASE_URL=url, REDIS_URL=broker.url))
            with psycopg.connect(url, autocommit=True) as database:
                vacuum_database(database)
                [(login,)] = database.execute("SELECT session_key FROM django_session LIMIT 1")
            client = httpx.Client(base_url=server.url, cookies={"sessionid": login}, timeout=60, trust_env=False)
            clients.append(stack.enter_context(client))
        ratios = [compare_servers(name, paths, clients) for name, paths in PAGES.items()]
    sys.exit(0 if max(ratios) <= TARGET_RATIO else 1)


def seed_database() -> None:
    """Makes the small project, and logs its reviewer in."""
    from django.db import connection

    from backend.accounts.models import SYSTEM
    from backend.annotations.models import EditKind, Origin
    from backend.annotations.services.changes import Change, repair_and_pack_geometry
    from backend.annotations.services.edits import apply_edit
    from backend.projects.models import Role
    from tests.support.factories import compare_objects, make_photo, make_user, run_jobs

    project, class_ids = create_belt_project()
    labeler, reviewer = (make_user(role.value, project, role) for role in (Role.LABELER, Role.REVIEWER))
    jpeg, outlines, species = draw_tiled_belt(2, 1)
    photos = [
        make_photo(
            project, f"{number}.jpg", content=make_distinct_copy(jpeg, number), lot=f"Lot {number // PHOTOS_PER_LOT}"
        )
        for number in range(PHOTOS)
    ]
    geometries = [repair_and_pack_geometry(outline, photos[0]) for outline in outlines]
    for number, photo in enumerate(photos):
        # One photo in ten keeps its quarantine seeds.
        names = species if number % 10 == 3 else [name.replace("wild oat", "wheat") for name in species]
        fields = [{"geometry": each, "class": class_ids[name]} for each, name in zip(geometries, names, strict=True)]
        changes = [Change("create", uuid4(), fields=each) for each in fields]
        job = project.jobs.create(photo_id=photo.id, kind="prelabel", queue="models", state="done")
        apply_edit(user=SYSTEM, photo=photo, changes=changes, kind=EditKind.PRELABEL, origin=Origin.MODEL, job=job)
        for change in changes[:3]:
            apply_edit(user=labeler, photo=photo, changes=[Change("update", change.object, 1, {"confirmed": True})])
        compare_objects(photo)
        take_steps(photo, HISTORIES[number % len(HISTORIES)].split(), labeler, reviewer)
    project.jobs.filter(kind="pyramid").delete()  # no tile is asked for
    run_jobs()
    add_examples(photos)
    get_login_headers(reviewer)
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]


def add_examples(photos: list[Any]) -> None:
    """As many as a photo of one crop teaches. No page reads their features, so no model has to run."""
    from backend.suggestions.models import Example
    from backend.suggestions.services.examples import MAX_EXAMPLES_PER_PHOTO
    from labeling.classification.features import FEATURES

    alike = {"source": Example.Source.BULK, "box": [0, 0, 1, 1], "features": bytes(FEATURES.itemsize)}
    Example.objects.bulk_create(
        Example(project=photo.project, photo=photo, object=each, label_class_id=each.label_class_id, **alike)
        for photo in photos
        for each in photo.photo_objects.order_by("id")[:MAX_EXAMPLES_PER_PHOTO]
    )


def take_steps(photo: Any, steps: list[str], labeler: Any, reviewer: Any) -> None:
    from backend.reports.services import add_active_time
    from backend.review.services import workflow
    from backend.review.services.comments import add_comment

    for step in steps:
        user, activity = (labeler, "labeling") if step == "submit" else (reviewer, "review")
        add_active_time(user=user, photo=photo, activity=activity, seconds=30 + photo.id)
        if step == "submit":
            workflow.submit_photo(user=user, photo=photo)
        elif step == "approve":
            workflow.approve_photo(user=user, photo=photo, revision=photo.revision, reason="Looked at all")
        else:
            add_comment(user=user, photo=photo, text="Missed", x=1, y=1)
            workflow.request_changes(user=user, photo=photo, reason="See the comment")


def duplicate_rows(database: psycopg.Connection[Any], copies: int) -> None:
    """Copies the lots, the photos and every row that belongs to a photo, with the ids among them shifted alike."""
    from django.apps import apps

    from backend.photos.models import Lot, Photo

    models = [Lot, Photo, *(model for model in apps.get_models() if hasattr(model, "photo_id"))]
    [(photo_count,)] = database.execute("SELECT count(*) FROM photos_photo")
    database.execute("SET session_replication_role = replica")  # skips the checks of foreign keys
    for copy in tqdm(range(photo_count // PHOTOS, copies), "Copies", disable=None):
        with database.transaction():
            for model in models:
                values = {}
                for field in model._meta.concrete_fields:
                    value = column = f'"{field.column}"'
                    if field.primary_key or field.related_model in models or field.name == "photo_id":
                        value = f"{column} + {copy * ID_STEP}"
                    elif (model, field.name) in ((Lot, "name"), (Photo, "sha256")):
                        value = f"left('{copy}-' || {column}, 64)"
                    values[column] = value
                table, key = model._meta.db_table, model._meta.pk.column
                rows = f"SELECT {', '.join(values.values())} FROM {table} WHERE {key} < {ID_STEP}"
                database.execute(f"INSERT INTO {table} ({', '.join(values)}) {rows}")


def vacuum_database(database: psycopg.Connection[Any]) -> None:
    """What autovacuum and the checkpointer would have done in time."""
    database.execute("VACUUM ANALYZE")
    database.execute("CHECKPOINT")
    [(photos, objects, size)] = database.execute(
        "SELECT count(*), (SELECT count(*) FROM annotations_photoobject), pg_database_size(current_database()) "
        "FROM photos_photo"
    )
    print(f"{photos:,} photos, {objects:,} objects, {size / 1e6:,.0f} MB")


def compare_servers(name: str, paths: list[str], clients: list[httpx.Client]) -> float:
    """The two servers take turns, so that a busy moment hits both."""

    def measure_milliseconds(client: httpx.Client) -> float:
        start = time.perf_counter()
        for path in paths:
            client.get(path).raise_for_status()
        return 1000 * (time.perf_counter() - start)

    rounds = [[measure_milliseconds(client) for client in clients] for _ in range(ROUNDS)]
    small, large = map(median, zip(*rounds, strict=True))
    print(f"{name:16} {small:6.1f} ms {large:6.1f} ms {large / small:5.2f}×")
    return large / small


if __name__ == "__main__":
    main()
