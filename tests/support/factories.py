"""Test data, made through the real services."""

import io
import itertools
from functools import cache
from uuid import uuid4

import numpy as np
import shapely
from asgiref.sync import async_to_sync
from django.contrib.auth.hashers import make_password
from PIL import Image
from rest_framework.test import APIClient

from backend.accounts.models import SYSTEM, User
from backend.annotations.models import EditKind, Origin
from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.services.changes import Change, repair_and_pack_geometry
from backend.annotations.services.edits import apply_edit
from backend.jobs.models import Queue
from backend.jobs.services.runner import run_waiting_jobs
from backend.photos.services.ingestion import add_photo
from backend.projects.models import Membership
from backend.suggestions.services.analysis import refresh_analysis
from backend.suggestions.services.embeddings import get_embeddings, match_embedding_records

PASSWORD = "a long test password"
_KINDS = {Origin.MODEL: EditKind.PRELABEL, Origin.IMPORT: EditKind.IMPORT, Origin.PERSON: EditKind.MANUAL}
_serial = itertools.count()


@cache
def _get_password_hash():
    return make_password(PASSWORD)


def make_user(name, project=None, role=None, admin=False):
    user = User.objects.create(username=name, password=_get_password_hash(), is_superuser=admin)
    if project:
        Membership.objects.create(project=project, user=user, role=role)
    return user


def create_client(user):
    """For pages and for REST."""
    client = APIClient()
    client.force_login(user)
    return client


def encode_image(size=(1200, 900), pixels=None, image_format="JPEG"):
    """A plain blue photo, unless `pixels` are given. No two have the same bytes."""
    image = Image.new("RGB", size, (14, 32, 105)) if pixels is None else Image.fromarray(np.asarray(pixels))
    file = io.BytesIO()
    image.save(file, image_format, quality=95)
    return file.getvalue() + str(next(_serial)).encode()


def make_photo(project, name="belt.jpg", size=(1200, 900), *, pixels=None, content=None, lot="", examined_by="person"):
    """A stored photo with no pre-label queued."""
    file = io.BytesIO(content or encode_image(size, pixels))
    photo = add_photo(user=SYSTEM, project=project, content=file, path=name, lot=lot, prelabel=False).photo
    photo.examined_by = examined_by
    photo.save(update_fields=["examined_by"])
    return photo


def make_square(left, top, side=60):
    return shapely.MultiPolygon([shapely.box(left, top, left + side, top + side)])


def make_objects(photo, shapes, label_class=None, *, origin=Origin.MODEL, user=SYSTEM, **fields):
    """Adds the shapes in one edit, and returns their rows in the same order."""
    fields["class"] = label_class.id if label_class else None
    changes = [
        Change("create", uuid4(), fields={"geometry": repair_and_pack_geometry(shape, photo), **fields})
        for shape in shapes
    ]
    edit, _ = apply_edit(user=user, photo=photo, changes=changes, kind=_KINDS[origin], origin=origin)
    photo.refresh_from_db()
    return list(photo.photo_objects.filter(revision=edit.revision).order_by("id"))


def compare_objects(photo):
    """Stands in for the embedder: all of the photo's objects look alike, and nothing else is on it."""
    photo.refresh_from_db()
    stored = get_embeddings(photo)
    rows = list(get_active_objects(photo).order_by("id").values_list("id", "geometry"))
    stored.records = match_embedding_records(stored, [row[0] for row in rows], [row[1] for row in rows])[0].tobytes()
    stored.version += 1
    stored.save()
    refresh_analysis(photo)
    return photo


def make_compared_objects(photo, shapes, **options):
    """As `make_objects`. None of them is flagged, so an action on several objects takes them all."""
    rows = make_objects(photo, shapes, **options)
    compare_objects(photo)
    return rows


def run_jobs(*queues):
    """Runs what is waiting, in this process. Without arguments, the quick queue."""
    for queue in queues or [Queue.QUICK]:
        run_waiting_jobs(queue)


def read_download(response):
    async def read():
        return b"".join([chunk async for chunk in response.streaming_content])

    return async_to_sync(read)()
