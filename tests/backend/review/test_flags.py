"""A flag ends only by a person's decision about that one object, and its photo cannot be approved until then."""

from uuid import uuid4

import pytest
import shapely

from backend.annotations.services.flags import get_flags
from backend.jobs.models import Job
from backend.suggestions.models import Example
from labeling.geometry import to_coordinates
from tests.backend.review.steps import create_submission, get_error, post_step
from tests.backend.suggestions.belts import paint_belt
from tests.backend.suggestions.conftest import bench, open_belt, plain_embedder  # noqa: F401

# ruff: noqa: F811


def get_flagged_ids(bench):
    return {str(uuid) for uuid in get_flags(bench.photo)}


def post_edit(bench, changes, **body):
    return bench.client.post(f"{bench.url}/edits/", {"id": uuid4(), "changes": changes, **body}, format="json")


def revert_edit(bench, response, kind="undo", **overrides):
    changes = [
        {"op": "update", "object": each["id"], "version": each["version"]} for each in response.json()["changes"]
    ]
    return post_edit(bench, [change | overrides for change in changes], kind=kind, reverts=response.json()["edit"])


def split_object(bench, target):
    shape = bench.belt.shapes[bench.objects.index(target)]
    left, top, right, bottom = shape.bounds
    boxes = shapely.box(left, top, (left + right) / 2, bottom), shapely.box((left + right) / 2, top, right, bottom)
    first, second = (to_coordinates(shapely.MultiPolygon([shape.intersection(box)])) for box in boxes)
    changes = [{"op": "update", "object": target.uuid, "version": 1, "geometry": first}]
    return post_edit(bench, [*changes, {"op": "create", "geometry": second}])


@pytest.mark.parametrize("fields", [{}, {"confirmed": True}, {"named_by": "person"}])
def test_naming_many_objects_keeps_their_flags_and_teaches_nothing_from_them(open_belt, wheat, fields):
    bench = open_belt(wheat=16, weed=3).run_jobs()
    bench.name(bench.objects, wheat, **fields)
    assert (
        get_flagged_ids(bench) == bench.ids("weed") == {check["objects"][0]["id"] for check in bench.checks("unknown")}
    )
    assert {str(each.object.uuid) for each in Example.objects.all()} == bench.ids("wheat")
    other = open_belt(wheat=16, weed=3).run_jobs()
    assert other.get_suggested(wheat) == other.ids("wheat")


def test_naming_all_before_the_comparison_still_flags_the_rare_seeds(open_belt, wheat):
    bench = open_belt(wheat=16, weed=3)
    bench.name(bench.objects, wheat)
    assert get_flagged_ids(bench) == bench.ids("weed")


def test_a_bulk_action_that_changes_one_object_is_no_decision(bench, wheat):
    [stranger] = bench.get_objects("stranger")
    post_edit(bench, [{"op": "update", "object": stranger.uuid, "version": 1, "class": wheat.id}], kind="bulk")
    assert str(stranger.uuid) in get_flagged_ids(bench.run_jobs())


def test_deleting_many_objects_is_refused_if_one_is_flagged(bench):
    response = bench.edit([*bench.get_objects("wheat"), *bench.get_objects("stranger")], "delete")
    assert (get_error(response), set(response.json()["held"])) == ((400, "needs_a_look"), bench.ids("stranger"))


def test_deleting_a_prelabel_before_the_comparison_leaves_the_photo_unexamined(open_belt):
    bench = open_belt(wheat=5)
    assert bench.edit(bench.objects, "delete").status_code == 201
    assert bench.client.get(f"{bench.url}/").json()["examined_by"] == ""


@pytest.mark.parametrize("action", ["undo", "redo it", "restore revision 1"])
def test_the_action_text_does_not_pass_the_guard(bench, wheat, action):
    change = {"op": "update", "object": bench.get_objects("stranger")[0].uuid, "version": 1, "class": wheat.id}
    assert get_error(post_edit(bench, [change | {"named_by": "rest"}], action=action)) == (400, "needs_a_look")


def test_an_undo_is_verified_against_the_log(bench, wheat, weed):
    named = bench.edit(bench.get_objects("stranger"), **{"class": wheat.id})
    assert get_error(revert_edit(bench, named, **{"class": weed.id})) == (400, "no_revert")
    assert get_error(revert_edit(bench, named, op="delete")) == (400, "no_revert")
    prelabel = bench.photo.edits.get(revision=1).uuid
    change = {"op": "delete", "object": bench.get_objects("weed")[0].uuid, "version": 1}
    assert get_error(post_edit(bench, [change], kind="undo", reverts=prelabel)) == (400, "no_revert")
    assert get_error(post_edit(bench, [change], kind="undo")) == (400, "invalid")


def test_undoing_a_decision_brings_the_check_back_and_redoing_it_ends_it_again(bench, wheat, weed):
    example, suspect, _ = bench.get_objects("weed")
    bench.name([example], weed)
    named = bench.edit([suspect], **{"class": wheat.id})
    assert str(suspect.uuid) not in get_flagged_ids(bench.run_jobs())
    undone = revert_edit(bench, named)
    assert str(suspect.uuid) in get_flagged_ids(bench)
    assert len(bench.run_jobs().checks("quarantine")) == 2
    assert revert_edit(bench, undone, "redo").status_code == 201
    assert len(bench.run_jobs().checks("quarantine")) == 1


def test_taking_a_dismissal_back_brings_the_flag_back(bench):
    check = bench.checks("unknown")[0]
    url, subject = f"{bench.url}/checks/{check['key']}/dismissal/", check["objects"][0]["id"]
    bench.client.put(url)
    assert subject not in get_flagged_ids(bench.run_jobs())
    bench.client.delete(url)
    assert subject in get_flagged_ids(bench.run_jobs())


def test_both_halves_of_a_flagged_object_are_flagged(bench):
    halves = {change["id"] for change in split_object(bench, bench.get_objects("stranger")[0]).json()["changes"]}
    assert len(halves) == 2 and halves <= get_flagged_ids(bench.run_jobs())


def test_a_grain_that_absorbs_a_flagged_object_takes_its_flag(bench):
    grain, stranger = bench.get_objects("wheat")[0], bench.get_objects("stranger")[0]
    both = shapely.union_all([bench.belt.shapes[bench.objects.index(each)] for each in (grain, stranger)])
    merged = {"op": "update", "object": grain.uuid, "version": 1, "geometry": to_coordinates(both)}
    assert post_edit(bench, [merged, {"op": "delete", "object": stranger.uuid, "version": 1}]).status_code == 201
    assert str(grain.uuid) in get_flagged_ids(bench.run_jobs())


def test_name_the_rest_leaves_a_drawn_seed_that_has_not_been_compared(open_belt, wheat):
    belt = paint_belt(wheat=20, stranger=1)
    bench = open_belt(belt._replace(shapes=belt.shapes[:-1])).run_jobs()
    [drawn] = post_edit(bench, [{"op": "create", "geometry": to_coordinates(belt.shapes[-1])}]).json()["changes"]
    change = {"op": "update", "object": drawn["id"], "version": 1, "class": wheat.id, "named_by": "rest"}
    assert bench.advice["flagged"]["uncompared"] == [drawn["id"]]
    assert get_error(post_edit(bench, [change])) == (400, "needs_a_look")


def test_no_reason_approves_a_photo_with_a_flag(bench, labeler, reviewer, wheat):
    photo = create_submission(labeler, bench.name(bench.objects, wheat).photo)
    response = post_step(reviewer, photo, "approve", revision=photo.revision, reason="ok", not_screened=True)
    assert get_error(response) == (409, "flagged")
    assert set(response.json()["objects"]) == bench.ids("weed") | bench.ids("stranger") | bench.ids("chaff")


def test_a_photo_that_cannot_be_compared_is_approved_only_as_not_screened(open_belt, labeler, reviewer, wheat, project):
    bench = open_belt(wheat=3)
    bench.edit(bench.objects, **{"class": wheat.id})
    Job.objects.filter(kind="embed").update(state="failed", error="The model is missing.")
    lot = project.lots.create(name="A")
    project.photos.update(lot=lot)
    photo = create_submission(labeler, bench.photo)
    assert get_error(post_step(reviewer, photo, "approve", revision=photo.revision, reason="ok")) == (
        409,
        "not_screened",
    )
    assert post_step(reviewer, photo, "approve", revision=photo.revision, not_screened=True).status_code == 200
    report = bench.client.get(f"/api/lots/{lot.id}/report/").json()
    assert report["caveats"] == ["Photos not searched for unknowns and quarantine look-alikes: 1."]
    assert [(row["screened"], row["note"]) for row in report["photos"]] == [(False, "Not screened.")]
