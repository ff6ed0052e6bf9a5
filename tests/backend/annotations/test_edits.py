import random
from collections import Counter
from uuid import uuid4

import pytest

from backend.accounts.models import SYSTEM
from backend.annotations.models import UNTOUCHED, Origin
from backend.annotations.selectors.objects import get_active_objects, get_object_fields
from backend.annotations.services.changes import Change
from backend.annotations.services.edits import apply_edit
from backend.core.exceptions import Conflict, Locked
from backend.photos.models import Photo, PhotoState
from backend.projects.services.classes import create_class
from backend.projects.services.projects import create_project
from tests.support.factories import create_client, make_objects, make_square

TRIANGLE = [[[[10, 10], [50, 10], [10, 40]]]]


def post_changes(client, photo, *changes, **edit):
    return client.post(f"/api/photos/{photo.id}/edits/", {"id": str(uuid4()), "changes": changes, **edit})


def build_change(op, row, version=1, **fields):
    return {"op": op, "object": str(row.uuid), "version": version, **fields}


def list_objects(client, photo, query=""):
    return client.get(f"/api/photos/{photo.id}/objects/{query}").json()


@pytest.fixture
def client(labeler):
    return create_client(labeler)


def test_created_object_is_listed_with_its_geometry(client, photo, wheat):
    assert post_changes(client, photo, {"op": "create", "geometry": TRIANGLE, "class": wheat.id}).status_code == 201
    answer = list_objects(client, photo)
    [found] = answer["objects"]
    assert (answer["revision"], found["version"], found["class"], found["geometry"]) == (1, 1, wheat.id, TRIANGLE)
    assert (found["origin"], found["named_by"], found["outline_touched"]) == ("person", "person", True)
    assert get_active_objects(photo).get().area == 600


def test_first_edit_starts_the_photo_and_assigns_it(client, photo, labeler):
    post_changes(client, photo, {"op": "create", "geometry": TRIANGLE})
    photo.refresh_from_db()
    assert (photo.state, photo.assignee) == (PhotoState.IN_PROGRESS, labeler)


def test_repeated_edit_applies_once_even_after_approval(client, photo):
    edit_id = str(uuid4())
    first = post_changes(client, photo, {"op": "create", "geometry": TRIANGLE}, id=edit_id)
    Photo.objects.update(state=PhotoState.APPROVED)
    again = post_changes(client, photo, {"op": "create", "geometry": TRIANGLE}, id=edit_id)
    assert (again.status_code, again.json()) == (200, first.json())
    assert get_active_objects(photo).count() == 1


def test_edit_id_cannot_hide_a_different_edit(client, photo):
    first, second = make_objects(photo, [make_square(0, 0), make_square(100, 0)])
    edit_id = str(uuid4())
    post_changes(client, photo, build_change("delete", first), id=edit_id)
    assert post_changes(client, photo, build_change("delete", second), id=edit_id).status_code == 400


def test_stale_change_rejects_the_whole_edit_with_the_current_objects(client, photo, wheat, weed):
    first, second = make_objects(photo, [make_square(0, 0), make_square(100, 0)])
    post_changes(client, photo, build_change("update", first, **{"class": weed.id}))
    response = post_changes(
        client, photo, build_change("delete", second), build_change("update", first, **{"class": wheat.id})
    )
    assert response.status_code == 409
    classes = {each["id"]: each["class"] for each in response.json()["objects"]}
    assert classes == {str(first.uuid): weed.id, str(second.uuid): None}
    assert get_active_objects(photo).count() == 2


def test_catching_up_gives_only_what_changed_and_the_tombstones(client, photo):
    first, _ = make_objects(photo, [make_square(0, 0), make_square(100, 0)])
    post_changes(client, photo, build_change("delete", first))
    [found] = list_objects(client, photo, "?since=1")["objects"]
    assert (found["id"], found["version"], found["deleted"]) == (str(first.uuid), 2, True)


def test_class_of_another_project_is_refused(client, photo):
    foreign = create_class(user=SYSTEM, project=create_project(user=SYSTEM, name="Other"), name="rye")
    response = post_changes(client, photo, {"op": "create", "geometry": TRIANGLE, "class": foreign.id})
    assert (response.status_code, response.json()["detail"]) == (400, f"The project has no class {foreign.id}.")


def test_edit_made_under_another_login_is_refused(client, photo, reviewer):
    response = post_changes(client, photo, {"op": "create", "geometry": TRIANGLE}, author=reviewer.id)
    assert (response.status_code, response.json()["code"]) == (403, "wrong_account")


def test_photo_in_review_takes_only_a_reviewers_hand(client, photo, reviewer):
    Photo.objects.update(state=PhotoState.IN_REVIEW)
    assert post_changes(client, photo, {"op": "create", "geometry": TRIANGLE}).status_code == 423
    assert post_changes(create_client(reviewer), photo, {"op": "create", "geometry": TRIANGLE}).status_code == 201
    with pytest.raises(Locked):
        make_objects(photo, [make_square(0, 0)], origin=Origin.MODEL)


@pytest.mark.parametrize("touch", [{"confirmed": True}, {"geometry": TRIANGLE}, {"class": None}])
def test_model_cannot_change_what_a_person_touched(client, photo, wheat, touch):
    [row] = make_objects(photo, [make_square(0, 0)], wheat)
    post_changes(client, photo, build_change("update", row, **touch))
    assert not photo.photo_objects.filter(UNTOUCHED).exists()
    with pytest.raises(Conflict):
        apply_edit(user=SYSTEM, photo=photo, changes=[Change("delete", row.uuid, 2)], origin=Origin.MODEL)


def test_log_replays_to_the_stored_objects_and_counts_stay_right(client, photo, wheat, weed):
    rng = random.Random(0)
    make_objects(photo, [make_square(70 * index, 0) for index in range(6)])
    for _ in range(60):
        changes = [{"op": "create", "geometry": TRIANGLE}] if rng.random() < 0.2 else []
        for row in rng.sample(list(photo.photo_objects.all()), 3):
            op = "restore" if row.deleted else rng.choice(["update", "update", "delete"])
            fields = rng.choice([{"class": rng.choice([wheat.id, weed.id, None])}, {"geometry": TRIANGLE}, {}])
            changes.append(build_change(op, row, row.version, **fields))
        assert post_changes(client, photo, *changes).status_code == 201

    replayed = {}
    for edit in photo.edits.order_by("revision"):
        for entry in edit.changes:
            earlier = replayed.get(entry["id"], {})
            assert (entry["before"] or {}).items() <= earlier.items()
            replayed[entry["id"]] = earlier | entry["after"] | {"version": entry["version"]}
    assert replayed == {str(each.pop("id")): each for each in get_object_fields(photo.photo_objects.all())}
    counted = Counter(get_active_objects(photo).values_list("label_class", flat=True))
    assert dict(photo.class_counts.values_list("label_class", "count")) == counted
    photo.refresh_from_db()
    assert (photo.object_count, photo.unnamed_count) == (sum(counted.values()), counted.get(None, 0))
