"""The workflow as a client of the REST API takes it."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from backend.annotations.services.changes import Change
from backend.annotations.services.edits import apply_edit
from backend.annotations.services.flags import get_flags
from backend.review.services.finds import decide_finds
from backend.review.services.workflow import approve_photo, submit_photo
from tests.support.factories import compare_objects, create_client, make_objects, make_photo, make_square


def post_step(user, photo, name, **body):
    response = create_client(user).post(f"/api/photos/{photo.id}/{name}/", body)
    photo.refresh_from_db()
    return response


def get_error(response):
    return response.status_code, response.json()["code"]


def create_labelled_photo(project, counts, name="belt.jpg", lot=""):
    """A small photo with so many pre-labels of each class (None: unnamed)."""
    photo = make_photo(project, name, size=(600, 400), lot=lot)
    for row, (label_class, count) in enumerate(counts.items()):
        make_objects(photo, [make_square(10 + 50 * at, 10 + 50 * row, 40) for at in range(count)], label_class)
    return photo


def create_submission(user, photo):
    submit_photo(user=user, photo=photo)
    photo.refresh_from_db()
    return photo


def create_approval(labeler, reviewer, photo):
    """Decides about each flagged object first, by confirming it."""
    if not photo.insights.exists():
        compare_objects(photo)
    while flags := get_flags(photo):
        change_object(labeler, photo.photo_objects.get(uuid=min(flags)), confirmed=True)
    approve_photo(
        user=reviewer, photo=photo, revision=create_submission(labeler, photo).revision, reason="Looked at all"
    )
    photo.refresh_from_db()
    return photo


def confirm_finds(reviewer, photo):
    find_ids = [find.id for find in photo.finds.all()]
    decide_finds(user=reviewer, project=photo.project, find_ids=find_ids, status="confirmed")


def change_object(user, target, op="update", **fields):
    target.refresh_from_db()
    apply_edit(user=user, photo=target.photo, changes=[Change(op, target.uuid, target.version, fields)])


def count_queries(user, path):
    client = create_client(user)
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    return len(queries)
