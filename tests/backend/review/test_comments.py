from uuid import uuid4

import pytest

from tests.backend.review.steps import get_error, post_step
from tests.support.factories import create_client, make_objects, make_photo, make_square


def test_a_comment_is_pinned_to_an_object_or_a_spot_and_resolved(reviewer, labeler, viewer, photo):
    [seed] = make_objects(photo, [make_square(100, 200)])
    first = post_step(reviewer, photo, "comments", text="Two grains", object=seed.uuid).json()
    post_step(reviewer, photo, "comments", text="Missed", x=5, y=0)
    url = f"/api/photos/{photo.id}/comments/"
    create_client(labeler).patch(f"{url}{first['id']}/", {"resolved": True})

    listed = [
        (it["text"], it["object"], it["x"], it["y"], it["resolved_by"]) for it in create_client(viewer).get(url).json()
    ]
    assert listed == [("Two grains", str(seed.uuid), 130, 230, "labeler"), ("Missed", None, 5, 0, None)]
    assert create_client(labeler).patch(f"{url}{first['id']}/", {"resolved": False}).json()["resolved_by"] is None


@pytest.mark.parametrize(
    "body", [{}, {"x": 1}, {"x": -1, "y": 1}, {"x": "nan", "y": 1}, {"object": uuid4()}, {"x": 1, "y": 1, "text": " "}]
)
def test_a_comment_needs_words_and_a_place_on_the_photo(reviewer, photo, body):
    assert get_error(post_step(reviewer, photo, "comments", **{"text": "Look"} | body)) == (400, "invalid")


def test_a_comment_is_reached_only_through_its_own_photo(project, reviewer, photo):
    comment = post_step(reviewer, photo, "comments", text="Look", x=1, y=1).json()
    url = f"/api/photos/{make_photo(project).id}/comments/{comment['id']}/"
    assert create_client(reviewer).patch(url, {"resolved": True}).status_code == 404
