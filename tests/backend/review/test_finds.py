import csv

import pytest

from backend.photos.services.photos import move_photos_to_lot, restore_photos, soft_delete_photos
from backend.review.services.finds import decide_finds
from tests.backend.review.steps import change_object, create_labelled_photo, get_error
from tests.support.factories import create_client, read_download, run_jobs


@pytest.fixture
def finds(project, viewer):
    def listed(*fields, **filters):
        rows = create_client(viewer).get(f"/api/projects/{project.slug}/finds/", filters).json()["results"]
        return [tuple(row[field] for field in fields) for row in rows]

    return listed


@pytest.fixture
def seed(project, labeler, wheat, weed):
    seed = create_labelled_photo(project, {wheat: 2}).photo_objects.first()
    change_object(labeler, seed, **{"class": weed.id})
    return seed


def post_decision(user, project, status, ids=None, **body):
    body |= {"finds": ids or [find.id for find in project.finds.all()], "status": status}
    return create_client(user).post(f"/api/projects/{project.slug}/finds/decide/", body)


def test_a_find_stays_listed_when_it_is_renamed_or_deleted(labeler, wheat, seed, finds):
    assert finds("class_name", "status", "story") == [("weed", "suspected", "Named as this")]
    change_object(labeler, seed, **{"class": wheat.id})
    assert finds("class_name", "story") == [("weed", "Named as this; now named wheat")]
    change_object(labeler, seed, "delete")
    [(story, shown)] = finds("story", "object")
    assert story == "Named as this; since deleted"
    assert create_client(labeler).get(shown["picture"])["Content-Type"] == "image/jpeg"
    assert shown["link"] == f"/photos/{seed.photo_id}/?x=30&y=30"


def test_only_a_reviewer_decides_and_a_rejection_takes_a_note(project, labeler, reviewer, seed, finds):
    assert post_decision(labeler, project, "confirmed").status_code == 403
    assert get_error(post_decision(reviewer, project, "rejected", note=" ")) == (400, "invalid")
    assert post_decision(reviewer, project, "rejected", note="A husk").status_code == 204
    assert finds("note", "decided_by", status="rejected") == [("A husk", "reviewer")]
    assert finds("id", status="suspected") == []


def test_a_decision_with_one_wrong_id_changes_nothing(project, reviewer, seed, finds):
    assert post_decision(reviewer, project, "confirmed", [seed.find.id, seed.find.id + 1]).status_code == 404
    assert finds("status") == [("suspected",)]


def test_a_rejected_find_is_suspected_again_only_when_it_is_named_again(project, reviewer, wheat, weed, seed, finds):
    post_decision(reviewer, project, "rejected", note="A husk")
    change_object(reviewer, seed, confirmed=True)
    change_object(reviewer, seed, **{"class": wheat.id})
    assert finds("status") == [("rejected",)]
    change_object(reviewer, seed, **{"class": weed.id})
    assert finds("status") == [("suspected",)]


def test_a_confirmed_find_stays_confirmed_through_a_delete_and_its_undo(project, reviewer, seed, finds):
    post_decision(reviewer, project, "confirmed")
    change_object(reviewer, seed, "delete")
    change_object(reviewer, seed, "restore")
    assert finds("status") == [("confirmed",)]


def test_the_list_follows_a_class_that_gains_or_loses_its_flag(project, owner, wheat, finds):
    create_labelled_photo(project, {wheat: 2})
    for flag, expected in ((True, 2), (False, 0)):
        assert create_client(owner).patch(f"/api/classes/{wheat.id}/", {"quarantine": flag}).status_code == 200
        run_jobs()
        assert len(finds("id")) == expected


def test_the_audit_trail_keeps_each_decision_and_each_move_that_takes_a_find_off_a_report(project, owner, seed):
    for status, note in (("confirmed", "Dissected"), ("rejected", "Only a husk")):
        decide_finds(user=owner, project=project, find_ids=[seed.find.id], status=status, note=note)
    chosen = {"user": owner, "project": project, "photo_ids": [seed.photo_id]}
    for lot in ("Hold 3", "Hold 3", ""):
        move_photos_to_lot(**chosen, lot=lot)
    for move in (soft_delete_photos, soft_delete_photos, restore_photos):
        move(**chosen)

    content = read_download(create_client(owner).get(f"/api/projects/{project.slug}/audit.csv")).decode("utf-8-sig")
    rows = [row for row in csv.DictReader(content.splitlines()) if row["user"] == "owner" and row["photo_id"]]
    assert [(row["what"], row["object"], row["note"]) for row in rows] == [
        ("confirmed as weed", str(seed.uuid), "Dissected"),
        ("rejected as weed", str(seed.uuid), "Only a husk"),
        ("moved to Hold 3", "", ""),
        ("taken out of its lot", "", ""),
        ("moved to the bin", "", ""),
        ("restored from the bin", "", ""),
    ]
