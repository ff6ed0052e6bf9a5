"""A lot with a submitted photo or a find changes only at a reviewer's request."""

import pytest

from backend.photos.models import Lot
from tests.backend.photos.test_intake import upload_files
from tests.backend.review.steps import (
    change_object,
    confirm_finds,
    create_approval,
    create_labelled_photo,
    create_submission,
    get_error,
    post_step,
)
from tests.support.factories import create_client, encode_image, make_photo

MOVE_URL = "/api/projects/imports/photos/move/"
REQUESTS = {
    "move out": lambda photo, other: ("post", MOVE_URL, {"photos": [photo.id], "lot": "New"}),
    "take out": lambda photo, other: ("post", MOVE_URL, {"photos": [photo.id], "lot": ""}),
    "move in": lambda photo, other: ("post", MOVE_URL, {"photos": [other.id], "lot": "A"}),
    "rename lot": lambda photo, other: ("patch", f"/api/lots/{photo.lot_id}/", {"name": "C"}),
    "details": lambda photo, other: ("patch", f"/api/lots/{photo.lot_id}/", {"details": "Clean"}),
    "expected": lambda photo, other: ("patch", f"/api/lots/{photo.lot_id}/", {"expected_photos": 1}),
    "rename photo": lambda photo, other: ("patch", f"/api/photos/{photo.id}/", {"name": "x.jpg"}),
    "reject": lambda photo, other: ("post", f"/api/photos/{photo.id}/reject/", {"reason": "Blurred"}),
}


def send_request(user, name, photo, other):
    method, url, body = REQUESTS[name](photo, other)
    return getattr(create_client(user), method)(url, body)


@pytest.mark.parametrize("name", REQUESTS)
def test_labeler_changes_an_unlocked_lot(project, labeler, name):
    assert send_request(labeler, name, make_photo(project, lot="A"), make_photo(project, lot="B")).status_code < 300


@pytest.mark.parametrize("name", REQUESTS)
@pytest.mark.parametrize("cause", ["withdrawn submission", "find on a deleted object"])
def test_locked_lot_needs_a_reviewer(project, labeler, reviewer, weed, name, cause):
    photo, other = make_photo(project, lot="A"), make_photo(project, lot="B")
    if cause == "withdrawn submission":
        post_step(labeler, create_submission(labeler, make_photo(project, lot="A")), "withdraw")
    else:
        change_object(labeler, create_labelled_photo(project, {weed: 1}, lot="A").photo_objects.get(), "delete")

    assert get_error(send_request(labeler, name, photo, other)) == (403, "lot_locked")
    assert sorted(Lot.objects.values_list("name", "details", "expected_photos")) == [("A", "", None), ("B", "", None)]
    assert send_request(reviewer, name, photo, other).status_code < 300


def test_confirmed_find_stays_on_the_report(project, labeler, reviewer, wheat, weed):
    create_approval(labeler, reviewer, create_labelled_photo(project, {wheat: 1}, lot="A"))
    infested = create_labelled_photo(project, {weed: 1}, lot="A")
    confirm_finds(reviewer, infested)
    assert send_request(labeler, "move out", infested, None).status_code == 403
    report = create_client(labeler).get(f"/api/lots/{infested.lot_id}/report/").json()
    assert (report["provisional"], [find["status"] for find in report["finds"]]) == (True, ["confirmed"])


def test_request_that_changes_nothing_is_accepted(project, labeler):
    photo = create_submission(labeler, make_photo(project, lot="A"))
    assert create_client(labeler).patch(f"/api/lots/{photo.lot_id}/", {"name": "A", "details": ""}).status_code == 200
    assert create_client(labeler).post(MOVE_URL, {"photos": [photo.id], "lot": "A"}).status_code == 204


def test_labeler_uploads_a_retake_and_the_report_becomes_provisional(project, labeler, reviewer, wheat):
    photo = create_approval(labeler, reviewer, create_labelled_photo(project, {wheat: 1}, lot="A"))
    assert upload_files(labeler, project, {"retake.jpg": encode_image()}, lot="A")[0]["outcome"] == "added"
    report = create_client(labeler).get(f"/api/lots/{photo.lot_id}/report/").json()
    assert (report["provisional"], len(report["photos"])) == (True, 2)
