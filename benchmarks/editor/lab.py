"""A throwaway Grainmark server with belt photos on it. Django must be set up before this is imported."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from uuid import uuid4

from playwright.sync_api import Page

from backend.accounts.models import SYSTEM, User
from backend.annotations.models import EditKind, Origin
from backend.annotations.services.changes import Change
from backend.annotations.services.edits import apply_edit
from backend.jobs.models import Job, Queue
from backend.photos.models import Photo
from backend.projects.services.classes import create_class
from backend.projects.services.projects import create_project
from benchmarks.editor.chromium import open_page
from benchmarks.editor.scene import create_outlines, get_photo_path
from labeling.packing import pack
from tests.support.factories import create_client, make_photo, make_user, run_jobs
from tests.support.server import wait_until


def add_belt(count: int) -> Photo:
    """The belt with so many unnamed outlines. Each has a project of its own, so that they can share one pyramid."""
    project = create_project(user=SYSTEM, name=f"Belt {Photo.objects.count() + 1}")
    for name in ("wheat", "weed"):
        create_class(user=SYSTEM, project=project, name=name)
    photo = make_photo(project, content=get_photo_path().read_bytes())
    run_jobs()
    if count:
        changes = [Change("create", uuid4(), fields={"geometry": each, "score": 0.9}) for each in _pack_outlines(count)]
        apply_edit(user=SYSTEM, photo=photo, changes=changes, kind=EditKind.PRELABEL, origin=Origin.MODEL)
    return photo


def wait_for_jobs(*queues: Queue) -> None:
    unfinished = Job.objects.filter(queue__in=queues, state__in=[Job.State.WAITING, Job.State.RUNNING])
    wait_until(lambda: not unfinished.exists(), 240)


@contextmanager
def open_logged_in_page(url: str) -> Iterator[Page]:
    login = create_client(_get_user()).cookies["sessionid"].value
    with open_page() as page:
        page.context.add_cookies([{"name": "sessionid", "value": login, "url": url}])
        yield page


@cache
def _get_user() -> User:
    return make_user("admin", admin=True)


@cache
def _pack_outlines(count: int) -> list[str]:
    return [pack(shape) for shape in create_outlines(count)]
