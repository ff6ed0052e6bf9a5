from datetime import timedelta

from django.utils import timezone

from backend.photos.services.photos import soft_delete_photos
from tests.backend.review.steps import change_object, count_queries, create_labelled_photo, create_submission
from tests.support.factories import create_client


def list_queue(user, project, **filters):
    rows = create_client(user).get(f"/api/projects/{project.slug}/queue/", filters).json()["results"]
    return [row["name"] for row in rows]


def test_quarantine_comes_first_and_then_the_longest_waiting(project, labeler, reviewer, wheat, weed):
    late, early = (create_labelled_photo(project, {wheat: 1}, name) for name in ("late.jpg", "early.jpg"))
    weedy, renamed = (create_labelled_photo(project, {weed: 1}, name) for name in ("weedy.jpg", "renamed.jpg"))
    create_labelled_photo(project, {weed: 1}, "unsubmitted.jpg")
    change_object(labeler, renamed.photo_objects.get(), **{"class": wheat.id})
    for photo in (early, late, weedy, renamed):
        create_submission(labeler, photo)
    assert list_queue(reviewer, project) == ["weedy.jpg", "renamed.jpg", "early.jpg", "late.jpg"]


def test_the_queue_filters_by_lot_labeler_and_age(project, labeler, reviewer, owner):
    old = create_submission(labeler, create_labelled_photo(project, {}, "old.jpg", lot="A"))
    new = create_submission(reviewer, create_labelled_photo(project, {}, "new.jpg", lot="B"))
    binned = create_submission(labeler, create_labelled_photo(project, {}, "binned.jpg", lot="B"))
    soft_delete_photos(user=owner, project=project, photo_ids=[binned.id])
    project.photos.filter(id=old.id).update(state_since=timezone.now() - timedelta(hours=9))

    assert list_queue(reviewer, project, lot=new.lot_id) == ["new.jpg"]
    assert list_queue(reviewer, project, labeler=labeler.id) == ["old.jpg"]
    assert list_queue(reviewer, project, hours=8) == ["old.jpg"]
    assert list_queue(reviewer, project, approvable=True) == ["old.jpg"]
    assert list_queue(owner, project, approvable=True) == ["old.jpg", "new.jpg"]


def test_the_page_takes_blank_filters_and_names_a_bad_one(project, reviewer):
    client, path = create_client(reviewer), f"/projects/{project.slug}/queue/"
    assert "Nothing is waiting" in client.get(f"{path}?lot=&labeler=&hours=").text
    bad = client.get(f"{path}?hours=soon")
    assert (bad.status_code, "Hours" in bad.text) == (400, True)


def test_the_queue_takes_no_more_queries_for_more_photos(project, labeler, reviewer, weed):
    paths = [f"/projects/{project.slug}/{name}/" for name in ("queue", "finds")]
    paths += [f"/api{path}" for path in paths]
    counts = []
    for lots in ("A", "BC"):
        for lot in lots:
            create_submission(labeler, create_labelled_photo(project, {weed: 2}, lot=lot))
        counts.append([count_queries(reviewer, path) for path in paths])
    assert counts[0] == counts[1]
