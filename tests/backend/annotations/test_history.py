import csv
import io
import random
from uuid import uuid4

import pytest

from backend.accounts.models import SYSTEM
from backend.annotations.models import UNTOUCHED, Origin
from backend.annotations.selectors.objects import get_active_objects, get_object_fields
from backend.annotations.selectors.revisions import get_objects_at_revision
from backend.annotations.services.changes import Change, repair_and_pack_geometry
from backend.annotations.services.edits import apply_edit
from backend.annotations.services.history import restore_revision
from backend.core.exceptions import ServiceError
from backend.photos.models import PhotoState
from backend.photos.services.states import set_state
from tests.support.factories import create_client, make_objects, make_square, read_download


@pytest.fixture
def seeds(photo):
    return make_objects(photo, [make_square(100 * index, 0) for index in range(4)])


def edit_object(user, row, op="update", **fields):
    row.refresh_from_db()
    if "label" in fields:
        fields["class"] = fields.pop("label").id
    if "geometry" in fields:
        fields["geometry"] = repair_and_pack_geometry(fields["geometry"], row.photo)
    apply_edit(user=user, photo=row.photo, changes=[Change(op, row.uuid, row.version, fields)])


def get_photo_route(user, photo, path):
    return create_client(user).get(f"/api/photos/{photo.id}/{path}")


def post_restore(user, photo, number, **body):
    return create_client(user).post(f"/api/photos/{photo.id}/revisions/{number}/restore/", body)


def test_history_says_who_did_what_and_with_which_model(photo, labeler, wheat, weed):
    seed = uuid4()
    source = {"model": "sam2.1-tiny", "tile": 1024}
    created = [Change("create", seed, fields={"geometry": repair_and_pack_geometry(make_square(0, 0), photo)})]
    apply_edit(user=SYSTEM, photo=photo, changes=created, origin=Origin.MODEL, source=source)
    row = photo.photo_objects.get()
    edit_object(labeler, row, label=wheat)
    edit_object(labeler, row, label=weed, geometry=make_square(5, 5))
    entries = get_photo_route(labeler, photo, "history/").json()["results"]
    assert [(entry["revision"], entry["author"], entry["what"], entry["source"]) for entry in entries] == [
        (3, "labeler", "reshaped, renamed from wheat to weed", {}),
        (2, "labeler", "named wheat", {}),
        (1, None, "added", source),
    ]


def test_an_objects_history_has_only_its_own_changes(photo, seeds, labeler):
    edit_object(labeler, seeds[0], "delete")
    edit_object(labeler, seeds[1], confirmed=True)
    entries = get_photo_route(labeler, photo, f"history/?object={seeds[0].uuid}").json()["results"]
    assert [entry["what"] for entry in entries] == ["deleted", "added"]
    assert [entry["what"] for entry in get_photo_route(labeler, photo, "history/?before=2").json()["results"]] == [
        "4 added"
    ]


def test_history_takes_no_more_queries_for_more_edits(photo, seeds, labeler, django_assert_max_num_queries):
    for index in range(20):
        edit_object(labeler, seeds[0], confirmed=index % 2 == 0)
    client = create_client(labeler)
    with django_assert_max_num_queries(8):
        assert client.get(f"/api/photos/{photo.id}/history/").json()["count"] == 21


@pytest.mark.parametrize("seed", range(3))
def test_any_revision_can_be_viewed_and_restored(photo, labeler, wheat, weed, seed):
    chance, snapshots = random.Random(seed), [[]]

    def now():
        return get_object_fields(get_active_objects(photo).order_by("id"))

    for step in range(25):
        rows = list(photo.photo_objects.order_by("id"))
        row = chance.choice(rows) if rows and chance.random() < 0.75 else None
        if row is None:
            make_objects(photo, [make_square(step, 0)], origin=chance.choice(Origin.values))
        elif row.deleted:
            edit_object(labeler, row, "restore", label=weed)
        else:
            options = [{"op": "delete"}, {"label": wheat}, {"label": weed}, {"geometry": make_square(step, 9)}]
            edit_object(labeler, row, **chance.choice(options))
        snapshots.append(now())

    photo.refresh_from_db()
    assert [get_objects_at_revision(photo, revision) for revision in range(26)] == snapshots
    for revision in chance.sample(range(26), 8):
        photo.refresh_from_db()
        try:
            restore_revision(user=labeler, photo=photo, revision=revision, seen=photo.revision)
        except ServiceError as refusal:
            assert "Nothing differs" in str(refusal)
        assert [each | {"version": 0} for each in now()] == [each | {"version": 0} for each in snapshots[revision]]


def test_restoring_is_a_new_edit_that_applies_once(photo, seeds, labeler, wheat):
    edit_object(labeler, seeds[0], label=wheat)
    body = {"seen": 2, "id": str(uuid4())}
    assert [post_restore(labeler, photo, 1, **body).json()["revision"] for _ in range(2)] == [3, 3]
    assert photo.photo_objects.filter(UNTOUCHED).count() == 4
    assert get_photo_route(labeler, photo, "revisions/2/").json()["objects"][0]["class"] == wheat.id


def test_restoring_never_takes_back_a_change_that_was_not_seen(photo, seeds, labeler, reviewer, wheat):
    edit_object(labeler, seeds[0], label=wheat)
    edit_object(reviewer, seeds[1], "delete")
    assert post_restore(labeler, photo, 1, seen=2).status_code == 409
    assert post_restore(labeler, photo, 1, seen=2, object=str(seeds[0].uuid)).status_code == 201
    assert [row.label_class for row in get_active_objects(photo)] == [None] * 3


def test_an_approved_photo_cannot_be_restored(photo, seeds, reviewer):
    set_state(user=reviewer, photo=photo, state=PhotoState.APPROVED)
    assert post_restore(reviewer, photo, 0, seen=1).status_code == 423


def test_the_diff_has_what_differs_and_not_what_was_changed_back(photo, seeds, labeler, wheat):
    edit_object(labeler, seeds[0], label=wheat, geometry=make_square(1, 1))
    edit_object(labeler, seeds[1], "delete")
    edit_object(labeler, seeds[2], "delete")
    edit_object(labeler, seeds[2], "restore")
    make_objects(photo, [make_square(0, 200)], origin=Origin.PERSON, user=labeler)
    found = get_photo_route(labeler, photo, "diff/?since=1").json()["objects"]
    assert [each["kinds"] for each in found] == [["outline", "class"], ["removed"], ["added"]]
    assert (found[0]["before"]["class"], found[0]["after"]["class"], found[1]["after"]) == (None, wheat.id, None)
    assert [each["kinds"] for each in get_photo_route(labeler, photo, "diff/?since=5").json()["objects"]] == [["added"]]


def test_the_diff_since_the_prelabel_has_peoples_work_from_before_a_second_prelabel(photo, seeds, labeler):
    edit_object(labeler, seeds[0], "delete")
    make_objects(photo, [make_square(0, 200)])
    found = get_photo_route(labeler, photo, "diff/?since=prelabel").json()["objects"]
    assert [(each["id"], each["kinds"]) for each in found] == [(str(seeds[0].uuid), ["removed"])]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("revisions/9/", 404),
        (f"revisions/{10**30}/", 404),
        ("diff/", 400),
        ("diff/?since=-1", 400),
        ("diff/?since=9", 404),
        ("history/?object=seed", 400),
    ],
)
def test_bad_questions_get_a_reason(photo, viewer, path, status):
    response = get_photo_route(viewer, photo, path)
    assert (response.status_code, bool(response.json()["detail"])) == (status, True)


def test_the_audit_trail_has_edits_and_workflow_steps_in_order(project, photo, seeds, labeler, reviewer, wheat):
    edit_object(labeler, seeds[0], label=wheat)
    photo.refresh_from_db()
    set_state(user=reviewer, photo=photo, state=PhotoState.CHANGES_REQUESTED, note="=1+1 ü")
    edit_object(labeler, seeds[1], "delete")

    def rows(query=""):
        content = read_download(create_client(labeler).get(f"/api/projects/{project.slug}/audit.csv{query}"))
        return [row for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig"))) if row["photo_id"]]

    assert [(row["user"], row["revision"], row["what"], row["note"]) for row in rows()] == [
        ("", "1", "4 added", ""),
        ("labeler", "2", "named wheat", ""),
        ("labeler", "2", "To do → In progress", ""),
        ("reviewer", "2", "In progress → Changes requested", "'=1+1 ü"),
        ("labeler", "3", "deleted", ""),
    ]
    assert [row["object"] for row in rows("?rows=objects")[:4]] == [str(seed.uuid) for seed in seeds]
