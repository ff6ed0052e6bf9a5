"""One person's job never stops the others. Statements are counted here; `benchmarks.contention` measures time."""

import resource
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.db import OperationalError, connection, transaction
from psycopg_pool import PoolTimeout

from backend.accounts.models import SYSTEM
from backend.annotations.selectors.objects import BULK_QUERY_THRESHOLD
from backend.annotations.services.changes import Change, repair_and_pack_geometry
from backend.annotations.services.edits import apply_edit
from backend.core.db.bulk import insert_rows
from backend.core.exceptions import Conflict
from backend.jobs.models import Job
from backend.photos.models import Photo
from backend.photos.selectors import lock_photo
from backend.projects.models import Project
from backend.projects.services.projects import create_project
from tests.support.factories import create_client, make_objects, make_square

MAX_STATEMENTS = 50


def add_photos(photo, count):
    fields = {name: getattr(photo, name) for name in ("project", "name", "width", "height", "suffix", "byte_size")}
    insert_rows(Photo, ["sha256"], [[f"{number:064}"] for number in range(count)], **fields)


def test_class_list_is_imported_in_few_statements(project, owner, wheat, django_assert_max_num_queries):
    client, url = create_client(owner), f"/api/projects/{project.slug}/classes/import/"
    for scientific_name, expected in ("old", (1000, 0)), ("new", (0, 1000)):
        text = "name,scientific_name\n" + "\n".join(f"seed {number},{scientific_name}" for number in range(1000))
        with django_assert_max_num_queries(MAX_STATEMENTS):
            result = client.post(url, {"text": text}).json()
        assert (result["added"], result["updated"]) == expected
    assert list(project.classes.values_list("number", flat=True)) == list(range(1001))
    assert "".join(project.classes.values_list("hotkey", flat=True)) == "1234567890"
    assert len(set(project.classes.values_list("colour", flat=True)[:300])) == 300
    assert project.audit_entries.filter(field="scientific_name", before="old", after="new").count() == 1000

    with django_assert_max_num_queries(MAX_STATEMENTS):
        copy = create_project(user=SYSTEM, name="Copy", copy_from=project)
    assert list(copy.classes.values_list("number", "name")) == list(project.classes.values_list("number", "name"))


def test_many_photos_are_queued_and_cancelled_in_few_statements(project, owner, photo, django_assert_max_num_queries):
    add_photos(photo, 299)
    client, jobs = create_client(owner), project.jobs.filter(kind="prelabel")
    with django_assert_max_num_queries(MAX_STATEMENTS):
        assert client.post(f"/api/projects/{project.slug}/prelabels/run/", {"scope": "all"}).json()["queued"] == 300
    assert len({job.uuid for job in jobs}) == len({job.photo_id for job in jobs}) == 300
    assert set(jobs.values_list("state", "queue", "created_by")) == {("waiting", "models", owner.id)}
    with django_assert_max_num_queries(MAX_STATEMENTS):
        answer = client.post("/api/jobs/cancel/", {"project": project.slug, "kind": "prelabel"})
    assert answer.json() == {"cancelled": 300}
    assert jobs.filter(state=Job.State.CANCELLED).count() == 300


def test_many_objects_are_created_and_moved_in_few_statements(photo, django_assert_max_num_queries):
    with django_assert_max_num_queries(MAX_STATEMENTS):
        rows = make_objects(photo, [make_square(3 * number, 0, 2) for number in range(300)])
    changes = [
        Change("update", row.uuid, 1, {"geometry": repair_and_pack_geometry(make_square(row.left, 9, 3), photo)})
        for row in rows
    ]
    with django_assert_max_num_queries(MAX_STATEMENTS):
        apply_edit(user=SYSTEM, photo=photo, changes=changes)
    stored = photo.photo_objects.order_by("id").values_list("left", "bottom", "area", "version", "revision")
    assert list(stored) == [(3 * number, 12, 9, 2, 2) for number in range(300)]


@contextmanager
def hold_lock_in_another_program():
    with closing(sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def hold_lock_in_another_thread():
    acquired, released = threading.Event(), threading.Event()

    def hold():
        with closing(connection), transaction.atomic():
            acquired.set()
            released.wait()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(hold)
        assert acquired.wait(30)
        try:
            yield
        finally:
            released.set()


if connection.vendor == "sqlite":

    @pytest.mark.parametrize("hold_lock", [hold_lock_in_another_program, hold_lock_in_another_thread])
    def test_busy_database_answers_503_and_a_retry_applies(transactional_db, photo, labeler, monkeypatch, hold_lock):
        client, url = create_client(labeler), f"/api/photos/{photo.id}/edits/"
        edit = {
            "id": uuid4(),
            "changes": [{"op": "create", "geometry": repair_and_pack_geometry(make_square(0, 0), photo)}],
        }
        monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.05)
        connection.close()
        with hold_lock():
            answer = client.post(url, edit)
            with pytest.raises(OperationalError, match="locked"):
                Project.objects.update(name="Renamed")
        assert (answer.status_code, answer.json()["code"], answer["Retry-After"]) == (503, "busy", "1")
        assert client.post(url, edit).status_code == 201
        connection.close()


@pytest.mark.parametrize("url", ["/", "/api/projects/"])
def test_exhausted_pool_answers_503(owner, url):
    def time_out(*_):
        raise OperationalError(str(PoolTimeout("couldn't get a connection after 15.00 sec")))

    client = create_client(owner)
    client.raise_request_exception = False
    with connection.execute_wrapper(time_out):
        answer = client.get(url)
    assert (answer.status_code, b"database is busy" in answer.content) == (503, True)


@pytest.mark.parametrize(("hard_limit", "expected"), [(4096, "4096 256"), (256, "256 32")])
def test_open_file_limit_is_raised_or_else_bounds_the_threads(hard_limit, expected):
    script = (
        f"import resource; resource.setrlimit({resource.RLIMIT_NOFILE}, (256, {hard_limit}));"
        "from backend.core.resources import *; raise_open_file_limit();"
        "print(resource.getrlimit(resource.RLIMIT_NOFILE)[0], get_request_thread_count())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == expected


def test_click_waits_for_the_model_without_a_pooled_connection(transactional_db, labeler, photo, monkeypatch):
    is_pooled_connection_held = []

    def wait_for_model(*_, **__):
        is_pooled_connection_held.append(connection.vendor == "postgresql" and connection.connection is not None)

    monkeypatch.setattr(
        "backend.prelabels.services.assist.get_model_process", lambda: SimpleNamespace(call=wait_for_model)
    )
    answer = create_client(labeler).post(f"/api/photos/{photo.id}/segment/", {"points": [[5, 5]]})
    assert (answer.status_code, is_pooled_connection_held) == (200, [False])


def test_big_edit_sees_a_change_made_after_its_objects_were_preloaded(photo, monkeypatch):
    rows = make_objects(photo, [make_square(3 * number, 0, 2) for number in range(BULK_QUERY_THRESHOLD)])
    changes = [Change("update", row.uuid, 1, {"confirmed": True}) for row in rows]

    def interfere(photo_id):
        monkeypatch.undo()
        apply_edit(user=SYSTEM, photo=photo, changes=changes[:1])
        return lock_photo(photo_id)

    monkeypatch.setattr("backend.annotations.services.edits.lock_photo", interfere)
    with pytest.raises(Conflict, match="1 of the objects changed"):
        apply_edit(user=SYSTEM, photo=photo, changes=changes)
