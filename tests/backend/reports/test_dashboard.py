import pytest

from backend.annotations.models import Origin
from backend.annotations.services.changes import repair_and_pack_geometry
from tests.backend.review.steps import (
    change_object,
    create_approval,
    create_labelled_photo,
    create_submission,
    post_step,
)
from tests.support.factories import create_client, make_objects, make_square


@pytest.fixture
def figures(project, viewer):
    return lambda **filters: create_client(viewer).get(f"/api/projects/{project.slug}/dashboard/", filters).json()


def test_an_empty_project_has_no_shares_rather_than_zeros(figures):
    empty = figures()
    assert empty["share_approved"] is empty["reviews"]["share_sent_back"] is empty["times"]["review_median"] is None


def test_progress_and_classes_leave_out_rejected_photos_and_follow_the_lot(project, labeler, reviewer, wheat, figures):
    done = create_approval(labeler, reviewer, create_labelled_photo(project, {wheat: 3}, lot="A"))
    create_labelled_photo(project, {wheat: 1, None: 2}, lot="B")
    post_step(labeler, create_labelled_photo(project, {wheat: 9}), "reject", reason="Blurred")
    assert figures()["share_approved"] == 0.5
    assert [(row["name"], row["count"]) for row in figures()["classes"]] == [("wheat", 4), ("unnamed", 2)]
    assert figures(lot=done.lot_id)["share_approved"] == 1


def test_a_photo_sent_back_twice_counts_once_in_the_share(project, labeler, reviewer, figures):
    easy, hard = create_labelled_photo(project, {}), create_labelled_photo(project, {})
    for _ in range(2):
        post_step(reviewer, create_submission(labeler, hard), "send-back", reason="Again")
    for photo in (easy, hard):
        create_approval(labeler, reviewer, photo)
    reviews = figures()["reviews"]
    assert reviews["share_sent_back"] == 0.5
    assert [sum(day[name] for day in reviews["days"]) for name in ("at_once", "after_changes")] == [1, 1]


def test_active_time_adds_up_over_people_and_skips_untimed_and_unfinished_photos(project, labeler, reviewer, figures):
    short, long, untimed, unfinished = (create_labelled_photo(project, {}) for _ in range(4))
    for user, photo, activity, seconds in [
        (labeler, short, "labeling", 20),
        (labeler, long, "labeling", 30),
        (labeler, long, "labeling", 30),
        (reviewer, long, "labeling", 40),
        (reviewer, long, "review", 7),
        (labeler, unfinished, "labeling", 1),
    ]:
        assert post_step(user, photo, "active-time", activity=activity, seconds=seconds).status_code == 204
    assert post_step(labeler, short, "active-time", activity="review", seconds=5).status_code == 403
    assert post_step(labeler, short, "active-time", activity="labeling", seconds=10**6).status_code == 400
    for photo in (short, long, untimed):
        create_approval(labeler, reviewer, photo)
    times = figures()["times"]
    assert (times["labeling_median"], times["labeling_photos"], times["review_median"]) == (60, 2, 7)
    assert [(row["labeling"], row["review"]) for row in times["recent"]] == [(20, None), (100, 7)]


def test_naming_an_unnamed_prelabel_or_undoing_a_change_is_no_correction(
    project, labeler, reviewer, wheat, weed, figures
):
    photo = create_labelled_photo(project, {wheat: 4, None: 1})
    removed, reshaped, renamed, restored, unnamed = photo.photo_objects.order_by("id")
    change_object(labeler, removed, "delete")
    change_object(
        labeler, reshaped, geometry=repair_and_pack_geometry(make_square(300, 300), photo), **{"class": weed.id}
    )
    change_object(labeler, renamed, **{"class": weed.id})
    change_object(labeler, restored, "delete")
    change_object(labeler, restored, "restore")
    change_object(labeler, unnamed, **{"class": wheat.id})
    make_objects(photo, [make_square(400, 300)], wheat, origin=Origin.PERSON, user=labeler)
    create_approval(labeler, reviewer, photo)
    expected = {"prelabels": 5, "removed": 1, "reshaped": 1, "renamed": 1, "added": 1, "share_corrected": 0.6}
    assert figures()["corrections"] == expected
