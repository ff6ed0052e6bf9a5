from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from backend.projects.models import Role
from backend.review.services.assignment import claim_next_photo
from tests.backend.review.steps import create_labelled_photo, create_submission, get_error, post_step
from tests.support.factories import create_client, make_user


@pytest.fixture
def photos(project):
    return [create_labelled_photo(project, {}, f"{number}.jpg") for number in range(4)]


def post_assignment(user, project, photos, assignee):
    body = {"photos": [photo.id for photo in photos], "assignee": assignee and assignee.id}
    return create_client(user).post(f"/api/projects/{project.slug}/photos/assign/", body)


def post_next_photo(user, project):
    return create_client(user).post(f"/api/projects/{project.slug}/next-photo/")


def test_an_owner_assigns_and_frees_photos_in_bulk(project, owner, reviewer, labeler, photos):
    assert post_assignment(reviewer, project, photos, labeler).status_code == 403
    assert post_assignment(owner, project, photos[:3], labeler).status_code == 204
    assert post_assignment(owner, project, photos[:1], None).status_code == 204
    assert set(project.photos.filter(assignee=labeler)) == set(photos[1:3])


def test_photos_are_not_assigned_to_someone_who_cannot_label_them(project, owner, viewer, photos):
    for assignee in (viewer, make_user("outsider")):
        assert get_error(post_assignment(owner, project, photos, assignee)) == (400, "invalid")


def test_next_photo_gives_returned_photos_then_ones_own_then_free_ones(project, owner, reviewer, labeler, photos):
    others, free, own, returned = photos
    post_assignment(owner, project, [others], reviewer)
    post_assignment(owner, project, [own], labeler)
    post_step(reviewer, create_submission(labeler, returned), "send-back", reason="Again")
    for expected in (returned, own, free):
        assert [post_next_photo(labeler, project).json()["id"] for _ in range(2)] == [expected.id] * 2
        create_submission(labeler, expected)
    none_left = post_next_photo(labeler, project)
    assert get_error(none_left) == (404, "nothing_to_do")
    assert "assigned to other people" in none_left.json()["detail"]


def test_the_photo_of_a_deactivated_person_is_free_again(project, owner, reviewer, labeler, photo):
    post_assignment(owner, project, [photo], reviewer)
    reviewer.is_active = False
    reviewer.save()
    assert post_next_photo(labeler, project).json()["assignee"] == labeler.id


def test_people_who_ask_at_once_get_different_photos(transactional_db, project, photos):
    people = [make_user(f"labeler {number}", project, Role.LABELER) for number in range(len(photos))]
    together = Barrier(len(people))

    def take(user):
        together.wait()
        try:
            return claim_next_photo(user=user, project=project).id
        finally:
            connection.close()

    with ThreadPoolExecutor(len(people)) as pool:
        assert sorted(pool.map(take, people)) == [photo.id for photo in photos]
