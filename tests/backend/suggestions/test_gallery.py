import io
from uuid import uuid4

import numpy as np
import pytest
from PIL import Image

from backend.accounts.models import SYSTEM
from backend.annotations.models import Edit, PhotoObject
from backend.annotations.signals import edit_applied
from backend.jobs.models import Queue
from backend.photos.models import Photo, PhotoState
from backend.projects.services.projects import create_project
from backend.suggestions.models import Insight
from backend.suggestions.selectors import gallery
from backend.suggestions.services.analysis import refresh_analysis_if_stale
from backend.suggestions.services.embeddings import embed_photo
from tests.backend.suggestions.belts import KINDS, paint_belt, plain_embedder  # noqa: F401
from tests.support.factories import (
    create_client,
    make_compared_objects,
    make_objects,
    make_photo,
    make_square,
    run_jobs,
)

ROUTE = "/api/projects/imports/gallery/"


@pytest.fixture
def client(labeler):
    return create_client(labeler)


@pytest.fixture
def belt(project, plain_embedder):  # noqa: F811
    """The objects of a compared photo, by their true kind."""
    painted = paint_belt(wheat=40, weed=4, stranger=1)
    photo = make_photo(project, pixels=painted.pixels)
    rows = make_objects(photo, painted.shapes)
    embed_photo(photo)
    refresh_analysis_if_stale(photo)
    return {kind: [rows[row] for row in painted.rows(kind)] for kind in ("wheat", "weed", "stranger")}


def create_squares(project, count, label_class=None, **options):
    shapes = [make_square(100 * number, 0, 20 + number % 3) for number in range(count)]
    return make_objects(make_photo(project, **options), shapes, label_class)


def create_compared_squares(*arguments):
    store_scores(rows := create_squares(*arguments))
    return rows


def store_scores(rows, **fields):
    for row in rows:
        place = {"photo": row.photo, "project": row.photo.project}
        Insight.objects.update_or_create(object=row, defaults={**place, "oddness": row.id % 3 / 7, **fields})


def get_keys(rows):
    return [row.id for row in rows]


def list_gallery(client, **query):
    found, page = [], client.get(ROUTE, query).json()
    while True:
        found += [key for key, _ in page["objects"]]
        if not page["next"]:
            return found
        page = client.get(page["next"]).json()


def post_gallery_edit(client, rows, action, seen=True, **body):
    versions = dict(PhotoObject.objects.values_list("id", "version"))
    objects = [{"key": row.id, "version": versions[row.id], "seen": seen} for row in rows]
    return client.post(f"{ROUTE}edits/", {"id": uuid4(), "action": action, "objects": objects, **body})


def get_states(rows, *fields):
    return list(PhotoObject.objects.filter(id__in=get_keys(rows)).order_by("id").values_list(*fields))


@pytest.mark.parametrize("few", [0, gallery.MAX_FULL_SORT_OBJECTS])
def test_pages_list_each_object_once_in_order_with_the_unscored_last(client, project, monkeypatch, few):
    monkeypatch.setattr(gallery, "PAGE_SIZE", 3)
    monkeypatch.setattr(gallery, "MAX_FULL_SORT_OBJECTS", few)
    scored, unscored, binned = create_squares(project, 8), create_squares(project, 5), create_squares(project, 2)
    foreign = create_squares(create_project(user=SYSTEM, name="Other"), 2)
    store_scores(scored + binned + foreign)
    Photo.objects.filter(id=binned[0].photo_id).update(deleted_at="2027-01-01T00:00Z")
    post_gallery_edit(client, [scored.pop()], "delete")

    assert list_gallery(client) == get_keys(sorted(scored, key=lambda row: -(row.id % 3)) + unscored)
    assert list_gallery(client, sort="doubt") == get_keys(scored + unscored)
    assert list_gallery(client, sort="largest") == get_keys(sorted(scored + unscored, key=lambda row: -row.area))
    assert list_gallery(client, sort="smallest") == get_keys(sorted(scored + unscored, key=lambda row: row.area))


def test_naming_objects_of_one_page_hides_none_of_the_next(client, project, wheat, monkeypatch):
    monkeypatch.setattr(gallery, "PAGE_SIZE", 3)
    rows = create_squares(project, 6)
    first = client.get(ROUTE, {"class": "unnamed"}).json()
    post_gallery_edit(client, rows[:2], "name", **{"class": wheat.id})
    assert [key for key, _ in client.get(first["next"]).json()["objects"]] == get_keys(rows[3:])


def test_filters(client, project, wheat, weed):
    named, (guessed, unknown, plain) = create_squares(project, 2, wheat, lot="A"), create_squares(project, 3)
    store_scores([guessed], suggested_class=weed, near_quarantine=weed)
    store_scores([unknown], unknown=True)
    post_gallery_edit(client, named[:1], "confirm")
    Photo.objects.filter(id=named[0].photo_id).update(state=PhotoState.APPROVED)
    for query, expected in [
        ({"class": wheat.id}, named),
        ({"class": "unnamed"}, [guessed, unknown, plain]),
        ({"class": f"{weed.id}?"}, [guessed]),
        ({"only": "unknown"}, [unknown]),
        ({"only": "quarantine"}, [guessed]),
        ({"only": "unconfirmed", "lot": named[0].photo.lot_id}, named[1:]),
        ({"photo": plain.photo_id}, [guessed, unknown, plain]),
        ({"open": "on", "class": "", "lot": ""}, [guessed, unknown, plain]),
    ]:
        assert sorted(list_gallery(client, **query)) == get_keys(expected), query


@pytest.mark.parametrize("query", [{"sort": "likeness"}, {"class": "wheat"}, {"after": "1_nan"}, {"lot": 2**63}])
def test_a_bad_query_is_refused(client, query):
    assert client.get(ROUTE, query).status_code == 400


def test_look_alikes_are_found_and_grouped_before_any_class_exists(client, project, belt, monkeypatch):
    monkeypatch.setattr(gallery, "PAGE_SIZE", 20)
    fresh = create_squares(project, 2)
    assert list_gallery(client)[0] in get_keys(belt["stranger"] + belt["weed"])
    alike = list_gallery(client, sort="likeness", like=belt["weed"][2].id)
    assert (alike[0], sorted(alike[:4]), len(alike)) == (belt["weed"][2].id, get_keys(belt["weed"]), 45)

    grouped = client.get(ROUTE, {"sort": "groups"}).json()
    assert [tuple(group.values()) for group in grouped["groups"]] == [(1, True), (4, True), (40, True), (2, False)]
    order = [key for key, _ in grouped["objects"]]
    assert (sorted(order[1:5]), order[-2:]) == (get_keys(belt["weed"]), get_keys(fresh))


def test_a_strip_shows_each_object_in_its_place(client, belt):
    rows = [belt[kind][0] for kind in ("weed", "stranger", "wheat")]
    strip = np.asarray(
        Image.open(io.BytesIO(client.get(f"{ROUTE}crops/", {"key": get_keys(rows), "size": 64}).content))
    )
    colours = [KINDS[kind][0] for kind in ("weed", "stranger", "wheat")]
    assert strip.shape == (64, 192, 3)
    assert np.abs(strip[32, 32::64] - np.array(colours)).max() < 25


def test_another_projects_objects_cannot_be_seen_or_changed_by_their_keys(client):
    foreign = create_squares(create_project(user=SYSTEM, name="Other"), 1)
    assert client.get(f"{ROUTE}objects/", {"key": get_keys(foreign)}).json() == []
    assert client.get(f"{ROUTE}crops/", {"key": get_keys(foreign)}).status_code == 404
    assert client.get(ROUTE, {"sort": "likeness", "like": foreign[0].id}).status_code == 404
    assert list_gallery(client, photo=foreign[0].photo_id) == []
    assert post_gallery_edit(client, foreign, "delete").status_code == 404


def test_an_action_on_several_photos_applies_once_and_is_undone_as_one(client, project, wheat):
    rows, batch = create_compared_squares(project, 2) + create_compared_squares(project, 1), uuid4()
    body = {"id": batch, "action": "name", "class": wheat.id, "objects": [{"key": r.id, "version": 1} for r in rows]}
    for _ in range(2):
        assert sorted(client.post(f"{ROUTE}edits/", body).json()["changed"]) == get_keys(rows)
    assert get_states(rows, "label_class", "named_by", "version") == [(wheat.id, "person", 2)] * 3
    assert Edit.objects.filter(batch=batch).count() == 2

    client.post(f"/api/projects/imports/batches/{batch}/undo/")
    run_jobs(Queue.QUICK)
    assert get_states(rows, "label_class", "named_by") == [(None, "")] * 3


def test_one_stale_object_or_locked_photo_stops_the_whole_action(client, project, wheat):
    first, second = create_compared_squares(project, 1) + create_compared_squares(project, 1)
    post_gallery_edit(client, [second], "confirm")
    stale = post_gallery_edit(client, [], "delete", objects=[{"key": row.id, "version": 1} for row in (first, second)])
    assert (stale.status_code, stale.json()["stale"]) == (409, [second.id])
    Photo.objects.filter(id=second.photo_id).update(state=PhotoState.IN_REVIEW)
    assert "is in review" in post_gallery_edit(client, [first, second], "delete").json()["detail"]
    assert get_states([first, second], "deleted") == [(False,), (False,)]


def test_only_a_reviewer_reopens_approved_photos_and_is_told_how_many(client, reviewer, project, wheat, weed):
    rows = create_compared_squares(project, 1, wheat) + create_compared_squares(project, 1, weed)
    Photo.objects.update(state=PhotoState.APPROVED)
    rename = {"action": "name", "seen": False, "class": weed.id}
    assert post_gallery_edit(client, rows, **rename, reopen=2).status_code == 423
    assert post_gallery_edit(create_client(reviewer), rows, **rename).json()["approved_photos"] == 1
    assert post_gallery_edit(create_client(reviewer), rows, **rename, reopen=1).json()["changed"] == [rows[0].id]
    assert list(Photo.objects.order_by("id").values_list("state", flat=True)) == ["in_review", "approved"]


@pytest.mark.parametrize("action", ["name", "confirm", "delete"])
def test_an_unknown_or_suspect_object_is_never_swept_up_unseen(client, project, wheat, weed, action):
    plain, unknown, suspect = rows = create_squares(project, 3)
    store_scores([plain], suggested_class=wheat)
    store_scores([unknown], unknown=True)
    store_scores([suspect], suggested_class=wheat, near_quarantine=weed)
    body = {"class": wheat.id} if action == "name" else {}
    assert post_gallery_edit(client, rows, action, False, **body).json() == {
        "changed": [plain.id],
        "held": get_keys(rows[1:]),
    }
    named = {"name": (wheat.id, "rest"), "confirm": (wheat.id, "suggestion"), "delete": (None, "")}
    assert get_states([plain], "label_class", "named_by") == [named[action]]
    assert post_gallery_edit(client, [unknown], action, **body).json()["changed"] == [unknown.id]


def test_only_unknowns_leaves_out_the_known_and_what_has_not_been_compared(client, project, belt):
    create_squares(project, 2)
    assert sorted(list_gallery(client, only="unknown")) == get_keys(belt["weed"] + belt["stranger"])


@pytest.mark.parametrize("is_race", [False, True])
def test_action_over_several_transactions_saves_nothing_or_names_what_it_saved(
    project, labeler, wheat, monkeypatch, is_race
):
    monkeypatch.setattr("backend.suggestions.services.gallery.PHOTOS_PER_TRANSACTION", 1)
    rows = [make_compared_objects(make_photo(project), [make_square(0, 0)])[0] for _ in range(2)]

    def submit_last_photo(**_):
        project.photos.filter(id=rows[1].photo_id).update(state="in_review")

    if is_race:
        edit_applied.connect(submit_last_photo)
    else:
        submit_last_photo()
    objects = [{"key": row.id, "version": 1} for row in rows]
    body = {"id": uuid4(), "action": "name", "class": wheat.id, "objects": objects}
    answer = create_client(labeler).post(f"/api/projects/{project.slug}/gallery/edits/", body).json()
    edit_applied.disconnect(submit_last_photo)
    expected = ("partly_saved", [rows[0].id]) if is_race else ("locked", [])
    assert (answer["code"], answer.get("changed", [])) == expected
    assert list(wheat.photo_objects.values_list("id", flat=True)) == expected[1]
