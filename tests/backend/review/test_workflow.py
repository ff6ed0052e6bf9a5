import pytest

from backend.jobs.models import Job, Queue
from backend.projects.models import Role
from tests.backend.review.steps import (
    change_object,
    create_approval,
    create_labelled_photo,
    create_submission,
    get_error,
    post_step,
)
from tests.support.factories import create_client, make_user


@pytest.fixture
def named(project, wheat):
    return create_labelled_photo(project, {wheat: 3})


def post_approval(user, photo, **body):
    defaults = {"revision": photo.revision, "reason": "Looked at all", "not_screened": True}
    return post_step(user, photo, "approve", **defaults | body)


def test_a_photo_is_submitted_sent_back_and_approved_with_each_step_on_record(labeler, reviewer, named):
    assert post_step(labeler, named, "submit").json()["state"] == "in_review"
    assert post_step(reviewer, named, "send-back", reason="A seed is missing").json()["state"] == "changes_requested"
    post_step(labeler, named, "submit")
    assert post_approval(reviewer, named).json()["state"] == "approved"

    log = list(named.state_changes.order_by("id").values_list("after", "user__username", "note"))
    assert log[:3] == [
        ("in_review", "labeler", ""),
        ("changes_requested", "reviewer", "A seed is missing"),
        ("in_review", "labeler", ""),
    ]
    assert log[3][:2] == ("approved", "reviewer")
    assert named.assignee == labeler


def test_approval_fails_if_the_photo_has_moved_on(labeler, reviewer, owner, named):
    seen = create_submission(labeler, named).revision
    change_object(owner, named.photo_objects.first(), "delete")
    assert get_error(post_approval(reviewer, named, revision=seen)) == (409, "moved_on")
    assert named.state == "in_review"
    assert post_approval(reviewer, named).status_code == 200
    assert named.state_changes.get(after="approved").revision == seen + 1


def test_a_photo_with_unnamed_objects_is_approved_only_once_they_are_named(project, labeler, reviewer, wheat):
    photo = create_submission(labeler, create_labelled_photo(project, {wheat: 2, None: 1}))
    assert get_error(post_approval(reviewer, photo)) == (409, "unnamed")
    change_object(reviewer, photo.photo_objects.get(label_class=None), **{"class": wheat.id})
    photo.refresh_from_db()
    assert post_approval(reviewer, photo).status_code == 200


def test_nobody_approves_their_own_submission_unless_the_owner_allows_it(project, owner, labeler, named):
    create_submission(owner, named)
    assert get_error(post_approval(owner, named)) == (403, "own_submission")
    project.allow_self_approval = True
    project.save()
    assert post_approval(owner, named).status_code == 200


def test_someone_who_works_alone_approves_their_own_submission(project, owner, viewer, named):
    gone = make_user("former", project, Role.LABELER)
    gone.is_active = False
    gone.save()
    assert post_approval(owner, create_submission(owner, named)).status_code == 200


def test_reopening_does_not_let_the_submitter_approve(owner, reviewer, named):
    create_approval(owner, reviewer, named)
    assert post_step(reviewer, named, "reopen").json()["state"] == "in_review"
    assert get_error(post_approval(owner, named)) == (403, "own_submission")
    assert post_approval(reviewer, named).status_code == 200


@pytest.mark.parametrize("name", ["approve", "send-back", "reject"])
def test_a_labeler_gives_no_verdict_on_a_photo_in_review(labeler, named, name):
    create_submission(labeler, named)
    assert get_error(post_step(labeler, named, name, revision=named.revision, reason="Why not")) == (403, "forbidden")


def test_only_a_reviewer_reopens_an_approved_photo(labeler, reviewer, named):
    create_approval(labeler, reviewer, named)
    assert post_step(labeler, named, "reopen").status_code == 403
    for name in ("submit", "withdraw", "reject"):
        assert get_error(post_step(labeler, named, name, reason="Blurred")) == (409, "wrong_state")
    assert named.state == "approved"


@pytest.mark.parametrize("body", [{}, {"reason": " \n"}, {"reason": "x" * 2001}, {"reason": ["no"]}])
def test_sending_back_and_rejecting_take_a_reason(labeler, reviewer, named, body):
    create_submission(labeler, named)
    for name in ("send-back", "reject"):
        assert get_error(post_step(reviewer, named, name, **body)) == (400, "invalid")
    assert named.state == "in_review"


def test_a_photo_that_was_never_submitted_cannot_be_approved(reviewer, named):
    assert get_error(post_approval(reviewer, named)) == (409, "wrong_state")


def test_a_rejected_photo_returns_to_labeling_when_reopened(labeler, reviewer, named):
    assert post_step(labeler, named, "reject", reason="Out of focus").json()["state"] == "rejected"
    assert post_step(reviewer, named, "reopen").json()["state"] == "in_progress"


def test_only_the_submitter_takes_a_submission_back(project, labeler, named):
    create_submission(labeler, named)
    assert post_step(make_user("second", project, Role.LABELER), named, "withdraw").status_code == 403
    assert post_step(labeler, named, "withdraw").json()["state"] == "in_progress"


def test_a_photo_cannot_be_submitted_ahead_of_its_prelabel(project, labeler, photo):
    Job.objects.create(kind="prelabel", queue=Queue.MODELS, project=project, photo_id=photo.id)
    assert get_error(post_step(labeler, photo, "submit")) == (409, "prelabelling")


def test_a_prelabel_that_has_stored_its_objects_holds_up_no_submission(project, labeler, named):
    job = Job.objects.create(kind="prelabel", queue=Queue.MODELS, project=project, photo_id=named.id, state="running")
    named.edits.filter(revision=1).update(job=job)
    assert post_step(labeler, named, "submit").json()["state"] == "in_review"


def test_the_status_tells_the_last_review_and_other_peoples_edits(labeler, reviewer, named):
    reviewed = create_submission(labeler, named).revision
    post_step(reviewer, named, "send-back", reason="Too wide")
    first, second, _ = named.photo_objects.order_by("id")
    change_object(labeler, first, "delete")
    change_object(reviewer, second, "delete")
    status = create_client(reviewer).get(f"/api/photos/{named.id}/review/").json()
    assert (status["reviewed_revision"], status["others_revision"]) == (reviewed, reviewed + 1)
    assert (status["last_step"]["by"], status["last_step"]["note"]) == ("reviewer", "Too wide")
