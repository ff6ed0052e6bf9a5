"""One seed is one find, and a naming that is undone leaves none."""

from uuid import uuid4

import pytest

from backend.annotations.services.changes import repair_and_pack_geometry
from backend.review.services.finds import decide_finds
from tests.backend.datasets.steps import build_coco, import_labels, undo_import
from tests.backend.review.steps import change_object, confirm_finds, create_approval, create_labelled_photo
from tests.support.factories import compare_objects, create_client, make_objects, make_square


def get_statuses(photo):
    return sorted(photo.finds.values_list("status", flat=True))


@pytest.mark.parametrize(("is_confirmed", "after_undo"), [(False, []), (True, ["confirmed"] * 3)])
def test_importing_again_after_an_undo_lists_each_seed_once(project, photo, owner, weed, is_confirmed, after_undo):
    labels = build_coco(photo, *[("weed", make_square(100 * index, 0).geoms[0]) for index in range(3)])
    upload = import_labels(owner, project, labels)
    if is_confirmed:
        confirm_finds(owner, photo)
    undo_import(owner, project, upload)
    assert get_statuses(photo) == after_undo
    import_labels(owner, project, labels)
    assert get_statuses(photo) == (after_undo or ["suspected"] * 3)
    assert not photo.finds.filter(object__deleted=True).exists()


def test_undoing_a_gallery_rename_withdraws_its_finds(project, labeler, wheat, weed):
    photo, batch = compare_objects(create_labelled_photo(project, {wheat: 3})), uuid4()
    objects = [{"key": row.id, "version": 1} for row in photo.photo_objects.all()]
    body = {"id": batch, "action": "name", "class": weed.id, "objects": objects}
    create_client(labeler).post(f"/api/projects/{project.slug}/gallery/edits/", body)
    assert get_statuses(photo) == ["suspected"] * 3
    undo_import(labeler, project, {"batch": batch})
    assert get_statuses(photo) == []


def test_undoing_a_split_leaves_the_one_find(project, labeler, weed):
    photo, client = create_labelled_photo(project, {weed: 1}), create_client(labeler)
    whole, half = photo.photo_objects.get().uuid, uuid4()
    changes = [
        {
            "op": "update",
            "object": whole,
            "version": 1,
            "geometry": repair_and_pack_geometry(make_square(10, 10, 20), photo),
        },
        {
            "op": "create",
            "object": half,
            "geometry": repair_and_pack_geometry(make_square(30, 30, 20), photo),
            "class": weed.id,
        },
    ]
    edit_id = client.post(f"/api/photos/{photo.id}/edits/", {"id": uuid4(), "changes": changes}).json()["edit"]
    assert len(get_statuses(photo)) == 2
    inverse = [{"op": "update", "object": whole, "version": 2}, {"op": "delete", "object": half, "version": 1}]
    client.post(
        f"/api/photos/{photo.id}/edits/", {"id": uuid4(), "kind": "undo", "reverts": edit_id, "changes": inverse}
    )
    assert [find.object.uuid for find in photo.finds.all()] == [whole]


@pytest.mark.parametrize("is_drawn_first", [False, True])
def test_a_redrawn_seed_keeps_its_find_and_its_confirmation(project, labeler, reviewer, weed, is_drawn_first):
    photo = create_labelled_photo(project, {weed: 1})
    old, find_id = photo.photo_objects.get(), photo.finds.get().id
    confirm_finds(reviewer, photo)
    if not is_drawn_first:
        change_object(labeler, old, "delete")
    [new] = make_objects(photo, [make_square(12, 12, 40)], weed, origin="person", user=labeler)
    if is_drawn_first:
        change_object(labeler, old, "delete")
    assert list(photo.finds.values_list("id", "object", "status")) == [(find_id, new.id, "confirmed")]


def test_a_report_counts_no_rejected_find_as_quarantine(project, labeler, reviewer, wheat, weed):
    photo = create_approval(labeler, reviewer, create_labelled_photo(project, {wheat: 1, weed: 3}, lot="Ship"))
    confirm_finds(reviewer, photo)
    decide_finds(user=reviewer, project=project, find_ids=[photo.finds.first().id], status="rejected", note="Oat")
    client = create_client(reviewer)
    classes = client.get(f"/api/lots/{photo.lot_id}/report/").json()["classes"]
    assert {row["name"]: row["count"] for row in classes} == {"weed": 2, "wheat": 1, "rejected as a find": 1}
    assert "2, and 1 rejected" in client.get(f"/projects/{project.slug}/lots/{photo.lot_id}/").text
