"""How checks and look-alikes reach the queue, the approval, the finds and the lot report."""

import pytest

from backend.accounts.models import SYSTEM
from backend.photos.services.photos import move_photos_to_lot
from backend.suggestions.models import Example
from tests.backend.review.steps import create_approval, create_submission, get_error, post_step
from tests.backend.suggestions.conftest import open_belt, plain_embedder  # noqa: F401
from tests.support.factories import create_client


@pytest.fixture
def belt(open_belt):  # noqa: F811
    return lambda **counts: open_belt(**counts).run_jobs()


def list_rows(user, project, name):
    return create_client(user).get(f"/api/projects/{project.slug}/{name}/").json()["results"]


def test_open_checks_show_in_the_queue_and_take_a_reason_that_is_kept(project, belt, labeler, reviewer, wheat):
    bench = belt(wheat=40, stranger=1)
    bench.name(bench.get_objects("wheat"), wheat).edit(bench.get_objects("stranger"), "delete")
    photo = create_submission(labeler, bench.photo)
    assert not list_rows(reviewer, project, "queue")[0]["checked"]
    bench.run_jobs()
    assert [(row["open_checks"], row["checked"]) for row in list_rows(reviewer, project, "queue")] == [(1, True)]

    assert get_error(post_step(reviewer, photo, "approve", revision=photo.revision, reason=" ")) == (409, "open_checks")
    assert post_step(reviewer, photo, "approve", revision=photo.revision, reason="It is paint").status_code == 200
    assert photo.state_changes.get(after="approved").note == "Open checks: 1. It is paint"


def test_a_photo_without_open_checks_takes_no_reason(belt, labeler, reviewer, wheat):
    bench = belt(wheat=12)
    photo = create_submission(labeler, bench.name(bench.get_objects("wheat"), wheat).photo)
    assert post_step(reviewer, photo, "approve", revision=photo.revision).status_code == 200


def test_a_fault_that_no_job_has_seen_yet_still_takes_a_reason(belt, labeler, reviewer, wheat):
    bench = belt(wheat=12)
    photo = create_submission(labeler, bench.name(bench.get_objects("wheat"), wheat).photo)
    bench.client = create_client(reviewer)
    bench.edit(bench.get_objects("wheat")[:1], "delete")
    assert get_error(post_step(reviewer, photo, "approve", revision=photo.revision + 1)) == (409, "open_checks")


def test_a_look_alike_stays_a_find_when_it_is_named_otherwise_or_deleted(project, belt, viewer, wheat, weed):
    bench = belt(wheat=20, weed=3)
    example, renamed, deleted = bench.get_objects("weed")
    bench.name(bench.get_objects("wheat")[:1], wheat).name([example], weed)
    bench.edit([deleted], "delete")
    bench.name([renamed], wheat)
    assert {find["object"]["id"]: find["story"] for find in list_rows(viewer, project, "finds")} == {
        str(example.uuid): "Named as this",
        str(renamed.uuid): "Looks like this; now named wheat",
        str(deleted.uuid): "Looks like this; since deleted",
    }


def test_an_untouched_look_alike_goes_when_its_example_is_removed(project, belt, viewer, wheat, weed):
    bench = belt(wheat=20, weed=3)
    bench.name(bench.get_objects("weed")[:1], weed)
    assert len(list_rows(viewer, project, "finds")) == 3
    Example.objects.filter(label_class=weed).update(removed=True)
    bench.name(bench.get_objects("wheat")[:1], wheat)
    assert [find["named"] for find in list_rows(viewer, project, "finds")] == [True]


def test_a_look_alike_on_an_approved_photo_becomes_a_find_and_changes_nothing(belt, labeler, reviewer, wheat, weed):
    earlier = belt(wheat=40, weed=1)
    photo = create_approval(labeler, reviewer, earlier.name(earlier.objects, wheat).photo)
    later = belt(wheat=20, weed=1)
    later.name(later.get_objects("weed"), weed)
    assert [find.object for find in photo.finds.all()] == earlier.get_objects("weed")
    assert photo.project.photos.filter(id=photo.id, state="approved", revision=photo.revision).exists()


def test_the_lot_report_pictures_each_unknown(project, belt, viewer, wheat):
    bench = belt(wheat=40, stranger=1)
    bench.name(bench.get_objects("wheat")[:1], wheat)
    move_photos_to_lot(user=SYSTEM, project=project, photo_ids=[bench.photo.id], lot="A")
    client, [stranger] = create_client(viewer), bench.ids("stranger")
    report = client.get(f"/api/lots/{project.lots.get().id}/report/").json()
    [shown] = report["unknowns"]
    assert not report["warnings"]
    assert shown["link"] == f"/photos/{bench.photo.id}/?object={stranger}"
    assert client.get(shown["picture"])["Content-Type"] == "image/jpeg"
