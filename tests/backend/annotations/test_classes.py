import io

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image
from scipy.spatial.distance import pdist

from backend.annotations.models import Edit, Origin
from backend.jobs.models import Job
from backend.photos.models import Photo, PhotoState
from backend.projects.services.colours import build_palette, to_lab
from tests.backend.review.steps import change_object
from tests.support.factories import create_client, encode_image, make_objects, make_photo, make_square, run_jobs

CLASSES = "/api/projects/imports/classes/"


@pytest.fixture
def client(owner):
    return create_client(owner)


def create_named_photo(label_class, **state):
    photo = make_photo(label_class.project)
    make_objects(photo, [make_square(10, 10), make_square(100, 10)], label_class, origin=Origin.PERSON, named_by="rest")
    Photo.objects.filter(id=photo.id).update(**state)
    return photo


def get_active_classes(photo):
    return list(photo.photo_objects.filter(deleted=False).values_list("label_class__name", flat=True))


def get_class_names(client):
    return [each["name"] for each in client.get(CLASSES).json()]


def test_150_species_get_colours_that_can_be_told_apart_and_the_first_ten_get_hotkeys(client):
    client.post(f"{CLASSES}import/", {"text": "\n".join(f"species {number}" for number in range(150))})
    classes = client.get(CLASSES).json()
    assert [each["colour"] for each in classes] == build_palette()[:150]
    assert pdist(to_lab(build_palette()[:150])).min() > 10  # about four times what an eye just notices
    assert "".join(each["hotkey"] for each in classes) == "1234567890"


def test_a_hotkey_moves_to_the_class_that_is_given_it(client, wheat, weed):
    client.patch(f"/api/classes/{weed.id}/", {"hotkey": wheat.hotkey, "name": "wild  oat"})
    assert [(each["name"], each["hotkey"]) for each in client.get(CLASSES).json()] == [("wheat", ""), ("wild oat", "1")]


@pytest.mark.parametrize(
    "change",
    [{"name": "ÉPEAUTRE"}, {"name": ""}, {"colour": "red"}, {"hotkey": "q"}, {"ignored": True}, {"notes": "\0"}],
)
def test_bad_details_are_refused(client, weed, change):
    client.post(CLASSES, {"name": "épeautre"})
    assert client.patch(f"/api/classes/{weed.id}/", change).status_code == 400


def test_a_list_adds_and_updates_classes(client, wheat):
    table = "\ufeffName;Latin name;Quarantine\r\nWHEAT;Triticum aestivum;\r\nragweed;Ambrosia trifida;yes\r\n".encode()

    def upload():
        return client.post(f"{CLASSES}import/", {"file": SimpleUploadedFile("list.csv", table)}, "multipart").json()

    assert upload().items() >= {"added": 1, "updated": 1, "unchanged": 0}.items()
    assert upload().items() >= {"added": 0, "updated": 0, "unchanged": 2}.items()
    listed = [(each["name"], each["scientific_name"], each["quarantine"]) for each in client.get(CLASSES).json()]
    assert listed == [("wheat", "Triticum aestivum", False), ("ragweed", "Ambrosia trifida", True)]


def test_an_empty_cell_keeps_the_flag_and_its_finds(client, weed):
    create_named_photo(weed)
    result = client.post(f"{CLASSES}import/", {"text": "name,quarantine,ignored\nweed,,"}).json()
    assert (result["unchanged"], result["flag_changes"]) == (1, [])
    assert client.get("/api/projects/imports/finds/").json()["count"] == 2


def test_preview_answers_as_the_import_does_and_changes_nothing(client, project, wheat, weed):
    body = {"text": "Common name,Quarantine status,Origin\nwheat,no,FR\nweed,no,US\nragweed,yes,US"}
    expected = {
        **{"added": 1, "updated": 1, "unchanged": 1, "unread_columns": ["Origin"], "unread_lines": []},
        "flag_changes": [
            {"name": "weed", "flag": "quarantine", "before": True, "after": False},
            {"name": "ragweed", "flag": "quarantine", "before": None, "after": True},
        ],
    }
    classes, entry_count = client.get(CLASSES).json(), project.audit_entries.count()
    assert client.post(f"{CLASSES}import/preview/", body).json() == expected
    assert (client.get(CLASSES).json(), project.audit_entries.count()) == (classes, entry_count)
    assert client.post(f"{CLASSES}import/", body).json() == expected
    assert [each["quarantine"] for each in client.get(CLASSES).json()] == [False, False, True]


@pytest.mark.parametrize("bad_line", ["rye,1", "rye,12", f"{'r' * 201},2"])
def test_a_list_with_a_bad_line_adds_nothing(client, bad_line):
    assert "line 3" in client.post(f"{CLASSES}import/", {"text": f"name,hotkey\noat,1\n{bad_line}"}).json()["detail"]
    assert get_class_names(client) == []


def test_reference_pictures_are_stored_as_bounded_jpegs_and_a_bad_file_stores_none(client, weed):
    def upload(*contents):
        files = [SimpleUploadedFile(f"{number}.png", content) for number, content in enumerate(contents)]
        return client.post(f"/api/classes/{weed.id}/pictures/", {"pictures": files}, "multipart").json()

    good = encode_image(pixels=np.zeros((300, 3000, 4), np.uint8), image_format="PNG")
    assert upload(good, b"<svg/>")["detail"].startswith("1.png: not a JPEG")
    assert not weed.pictures.exists()
    (picture,) = upload(good, good)["pictures"]
    sizes = [Image.open(io.BytesIO(client.get(picture[kind]).content)).width for kind in ("url", "thumbnail")]
    assert sizes == [2048, 256]
    assert client.delete(picture["url"]).status_code == 204
    assert not weed.pictures.exists()


@pytest.mark.parametrize(("objects", "left"), [("unname", [None, None]), ("delete", [])])
def test_deleting_a_class_in_use_asks_where_its_objects_go(client, weed, objects, left):
    photo, route = create_named_photo(weed), f"/api/classes/{weed.id}/removal/"
    assert client.post(route, {}).json()["code"] == "in_use"
    assert client.post(route, {"objects": objects}).status_code == 202
    run_jobs()
    assert (get_active_classes(photo), get_class_names(client)) == (left, [])


def test_a_merge_says_what_it_reopens_reaches_every_photo_and_is_one_batch(client, wheat, weed):
    approved, rejected = (
        create_named_photo(weed, state=PhotoState.APPROVED),
        create_named_photo(weed, state=PhotoState.REJECTED),
    )
    binned, unrelated = (
        create_named_photo(weed, deleted_at="2027-01-01T00:00Z"),
        create_named_photo(wheat, state=PhotoState.APPROVED),
    )
    route, merge = f"/api/classes/{weed.id}/removal/", {"objects": "merge", "into": wheat.id}
    assert client.get(route).json() == {"object_count": 6, "photo_count": 3, "approved_photos": 1}
    asked = client.post(route, merge)
    assert (asked.status_code, asked.json()["approved_photos"]) == (409, 1)

    client.post(route, merge | {"reopen": 1})
    run_jobs()
    photos = [Photo.objects.get(id=each.id) for each in (approved, rejected, binned, unrelated)]
    assert [get_active_classes(photo) for photo in photos] == [["wheat", "wheat"]] * 4
    assert [photo.state for photo in photos] == ["in_review", "rejected", "todo", "approved"]
    assert photos[2].deleted_at
    assert set(wheat.photo_objects.values_list("named_by", flat=True)) == {"rest"}
    assert Edit.objects.exclude(batch=None).values("batch").distinct().count() == 1
    assert get_class_names(client) == ["wheat"]


def test_a_merge_stops_at_a_photo_that_was_approved_after_the_question(client, wheat, weed):
    photo = create_named_photo(weed)
    job = client.post(f"/api/classes/{weed.id}/removal/", {"objects": "merge", "into": wheat.id}).json()
    Photo.objects.update(state=PhotoState.APPROVED)
    run_jobs()
    assert "approved meanwhile" in Job.objects.get(id=job["id"]).error
    assert (get_active_classes(photo), get_class_names(client)) == (["weed", "weed"], ["wheat", "weed"])


def test_a_restored_class_keeps_its_number_and_can_take_its_objects_back(client, wheat, weed):
    photo, restore = create_named_photo(weed), f"/api/classes/{weed.id}/restore/"
    client.post(f"/api/classes/{weed.id}/removal/", {"objects": "merge", "into": wheat.id})
    run_jobs()
    assert client.post(CLASSES, {"name": "weed"}).json()["number"] == 2
    assert "already a class" in client.post(restore).json()["detail"]

    batch = client.post(restore, {"name": "old weed"}).json()["batch"]
    client.post(f"/api/projects/imports/batches/{batch}/undo/")
    run_jobs()
    assert get_active_classes(photo) == ["old weed", "old weed"]
    assert [(each["number"], each["hotkey"]) for each in client.get(CLASSES).json()] == [(0, "1"), (1, ""), (2, "2")]


def remove_with_objects(client, label_class, **options):
    client.post(f"/api/classes/{label_class.id}/removal/", {"reopen": 9, **options})
    run_jobs()


@pytest.mark.parametrize("objects", ["merge", "unname", "delete"])
def test_restoring_reaches_every_photo_once_reopening_is_agreed(client, wheat, weed, objects):
    approved, rejected = create_named_photo(weed), create_named_photo(weed, state=PhotoState.REJECTED)
    binned, url = create_named_photo(weed, deleted_at="2027-01-01T00:00Z"), f"/api/classes/{weed.id}/restore/"
    remove_with_objects(client, weed, objects=objects, into=wheat.id if objects == "merge" else None)
    Photo.objects.filter(id=approved.id).update(state=PhotoState.APPROVED)
    assert client.get(url).json() == {"object_count": 6, "approved_objects": 2, "approved_photos": 1}

    response = client.post(url, {"objects": "all"})
    assert (response.status_code, response.json()["approved_photos"], get_class_names(client)) == (409, 1, ["wheat"])
    client.post(url, {"objects": "all", "reopen": 1})
    run_jobs()
    assert [get_active_classes(photo) for photo in (approved, rejected, binned)] == [["weed", "weed"]] * 3
    assert list(Photo.objects.order_by("id").values_list("state", flat=True)) == ["in_review", "rejected", "todo"]
    assert set(weed.photo_objects.values_list("named_by", "deleted_by_person")) == {("rest", False)}
    assert client.get(url).json()["object_count"] == 0


def test_objects_on_approved_photos_can_be_restored_later_and_changed_ones_stay(client, owner, wheat, weed):
    approved, unapproved, url = create_named_photo(weed), create_named_photo(weed), f"/api/classes/{weed.id}/restore/"
    remove_with_objects(client, weed, objects="merge", into=wheat.id)
    change_object(owner, unapproved.photo_objects.earliest("id"), confirmed=True)
    Photo.objects.filter(id=approved.id).update(state=PhotoState.APPROVED)

    client.post(url, {"objects": "unapproved"})
    run_jobs()
    assert (get_active_classes(approved), sorted(get_active_classes(unapproved))) == (
        ["wheat", "wheat"],
        ["weed", "wheat"],
    )
    assert "Restore objects" in client.get("/projects/imports/classes/").text

    client.post(url, {"objects": "all", "reopen": 1})
    run_jobs()
    assert get_active_classes(approved) == ["weed", "weed"]
    assert "Restore objects" not in client.get("/projects/imports/classes/").text


def test_restoring_leaves_a_photo_that_was_approved_after_the_question(client, weed):
    photo = create_named_photo(weed)
    remove_with_objects(client, weed, objects="unname")
    job = client.post(f"/api/classes/{weed.id}/restore/", {"objects": "all"}).json()["job"]
    Photo.objects.update(state=PhotoState.APPROVED)
    run_jobs()
    assert (get_active_classes(photo), Job.objects.get(id=job["id"]).result["remaining"]) == ([None, None], 2)
