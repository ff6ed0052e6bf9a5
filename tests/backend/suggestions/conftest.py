from uuid import uuid4

import pytest

from backend.jobs.models import Queue
from tests.backend.suggestions.belts import paint_belt, plain_embedder  # noqa: F401
from tests.support.factories import create_client, make_objects, make_photo, run_jobs


class Bench:
    """A labeler at one pre-labelled photo, working through the REST API."""

    def __init__(self, project, user, belt, **fields):
        self.belt, self.client = belt, create_client(user)
        self.photo = make_photo(project, pixels=belt.pixels)
        self.objects = make_objects(self.photo, belt.shapes, **fields)
        self.url = f"/api/photos/{self.photo.id}"

    def get_objects(self, kind):
        return [self.objects[row] for row in self.belt.rows(kind)]

    def ids(self, kind):
        return {str(each.uuid) for each in self.get_objects(kind)}

    def run_jobs(self):
        run_jobs(Queue.MODELS, Queue.QUICK)
        return self

    def edit(self, objects, op="update", **fields):
        versions = dict(self.photo.photo_objects.values_list("id", "version"))
        changes = [{"op": op, "object": each.uuid, "version": versions[each.id], **fields} for each in objects]
        return self.client.post(f"{self.url}/edits/", {"id": uuid4(), "changes": changes}, format="json")

    def name(self, objects, label_class, **fields):
        response = self.edit(objects, **{"class": label_class.id}, **fields)
        assert response.status_code == 201, response.json()
        return self.run_jobs()

    def accept(self, **body):
        return self.client.post(f"{self.url}/suggestions/accept/", body, format="json")

    @property
    def advice(self):
        return self.client.get(f"{self.url}/suggestions/").json()

    def get_suggested(self, label_class):
        return set(self.advice["suggested"].get(str(label_class.id), []))

    def checks(self, kind):
        return [check for check in self.advice["checks"] if check["kind"] == kind]

    def get_named(self, label_class):
        named = self.photo.photo_objects.filter(label_class=label_class, deleted=False)
        return {str(uuid) for uuid in named.values_list("uuid", flat=True)}


@pytest.fixture
def open_belt(project, labeler, plain_embedder):  # noqa: F811
    def open_painted(belt=None, fields=None, **counts):
        return Bench(project, labeler, belt or paint_belt(project.photos.count(), **counts), **fields or {})

    return open_painted


@pytest.fixture
def bench(open_belt):
    return open_belt(wheat=40, weed=3, stranger=1, chaff=3).run_jobs()
