import csv
import hashlib
import io
import json
from importlib import import_module

import numpy as np
import pytest
import yaml
from django.apps import apps
from PIL import Image

from backend.accounts.models import SYSTEM
from backend.datasets.models import Export
from backend.datasets.services.exports.planning import freeze_export_plan
from backend.datasets.services.exports.schemas import ExportOptions
from backend.datasets.services.exports.writer import write_export
from backend.jobs.services.runner import JobCancelled
from backend.photos.models import Photo, PhotoState
from backend.projects.services.classes import create_class, update_class
from backend.projects.services.projects import update_project
from tests.backend.datasets.steps import (
    approve_photo,
    change_object,
    download_export,
    export_dataset,
    read_manifest,
    read_zip,
    start_export,
)
from tests.support.factories import create_client, make_objects, make_photo, make_square, run_jobs


def add_lot(project, lot, count, label_class=None):
    photos = [make_photo(project, f"{lot}-{number}.jpg", (100, 80), lot=lot) for number in range(count)]
    for photo in photos:
        if label_class:
            make_objects(photo, [make_square(5, 5)], label_class)
        approve_photo(photo)
    return photos


def preview_export(user, project, **options):
    return create_client(user).post(f"/api/projects/{project.slug}/exports/preview/", options).data


def read_splits(files):
    return {photo["name"]: photo["split"] for photo in read_manifest(files)["photos"]}


def read_class_names(files):
    return yaml.safe_load(files["data.yaml"])["names"]


def read_boxes(files):
    coco = json.loads(files["annotations/instances_train.json"])
    names = {category["id"]: category["name"] for category in coco["categories"]}
    return [(names[each["category_id"]], *each["bbox"][:2]) for each in coco["annotations"]]


def test_only_approved_photos_and_live_objects_go_out_and_the_manifest_says_who_saw_what(
    project, reviewer, photo, wheat
):
    straw = create_class(user=SYSTEM, project=project, name="straw", ignored=True)
    _, wrong = make_objects(photo, [make_square(10, 10), make_square(200, 10)], wheat)
    make_objects(photo, [make_square(400, 10)], straw)
    change_object(reviewer, wrong, "delete")
    photo.refresh_from_db()
    approve_photo(photo, reviewer)
    make_objects(make_photo(project, "open.jpg"), [make_square(1, 1)], wheat)

    files = export_dataset(reviewer, project)
    assert read_boxes(files) == [("wheat", 10, 10)]
    manifest = read_manifest(files)
    assert [(each["name"], each["revision"], each["approved_by"]) for each in manifest["photos"]] == [
        ("belt.jpg", 3, "reviewer")
    ]
    assert manifest["sha256"]["images/train/belt.jpg"] == hashlib.sha256(files["images/train/belt.jpg"]).hexdigest()
    assert manifest["notes"] == [
        "Left out: 1 photo not yet approved.",
        "Left out: 1 object of ignored classes (straw). They stay visible in the images, without a label.",
    ]


def test_all_takes_unnamed_objects_and_empty_photos_but_no_binned_or_rejected_photo(project, owner, photo):
    assert preview_export(owner, project)["code"] == "nothing_approved"
    make_objects(photo, [make_square(10, 10)])
    make_photo(project, "empty.jpg")
    Photo.objects.filter(id=make_photo(project, "blurred.jpg").id).update(state=PhotoState.REJECTED)
    Photo.objects.filter(id=make_photo(project, "binned.jpg").id).update(deleted_at=photo.created_at)
    files = export_dataset(owner, project, all=True)
    assert read_boxes(files) == [("unnamed", 10, 10)]
    assert read_splits(files) == {"belt.jpg": "train", "empty.jpg": "val"}


def test_an_export_holds_the_moment_at_which_it_was_asked_for(project, owner, photo, wheat, weed):
    renamed, deleted = make_objects(photo, [make_square(10, 10), make_square(200, 10)], wheat)
    started = start_export(owner, project, all=True)
    change_object(owner, renamed, **{"class": weed.id})
    change_object(owner, deleted, "delete")
    make_objects(photo, [make_square(400, 10)], wheat)
    make_photo(project, "later.jpg")
    files = read_zip(download_export(owner, started))
    assert read_boxes(files) == [("wheat", 10, 10), ("wheat", 200, 10)]
    assert list(read_splits(files)) == ["belt.jpg"]


def test_class_numbers_never_shift(project, owner, photo, wheat, weed):
    make_objects(photo, [make_square(10, 10)])
    assert read_class_names(export_dataset(owner, project, format="yolo-box", all=True)) == {
        0: "wheat",
        1: "weed",
        2: "unnamed",
    }
    create_class(user=SYSTEM, project=project, name="aphid")
    assert create_client(owner).post(f"/api/classes/{wheat.id}/removal/", {}).status_code < 300
    names = read_class_names(export_dataset(owner, project, format="yolo-box", all=True))
    assert names == {0: "unused-0", 1: "weed", 2: "unnamed", 3: "aphid"}


def test_species_merge_into_groups_that_keep_their_numbers(project, owner, photo):
    for number, name in enumerate(["wheat", "oat", "rye", "weevil", "stone"]):
        make_objects(photo, [make_square(100 * number, 10)], create_class(user=SYSTEM, project=project, name=name))
    options = {"class_map": {"Wheat": "wheat", "weevil": "insect", "stone": None}, "other_classes": "weed"}
    files = export_dataset(owner, project, format="yolo-box", all=True, tile="off", **options)
    assert read_class_names(files) == {0: "wheat", 1: "weed", 2: "insect"}
    assert [row[:1] for row in files["labels/train/belt.txt"].splitlines()] == [b"0", b"1", b"1", b"2"]

    options["class_map"] |= {"oat": "insect", "Wheat": None}
    assert read_class_names(export_dataset(owner, project, format="yolo-box", all=True, **options)) == {
        0: "unused-0",
        1: "weed",
        2: "insect",
    }
    assert preview_export(owner, project, all=True, class_map={"barley": "x"})["detail"].endswith(
        "no class named barley."
    )


def get_remembered_map(user, project):
    context = create_client(user).get(f"/projects/{project.slug}/exports/").context
    return {each.name: name for each, name in context["classes"]}, context["other_classes"]


def test_remembered_class_map_follows_renamed_classes_and_keeps_new_quarantine_classes(project, owner, photo, wheat):
    dodder = create_class(user=SYSTEM, project=project, name="dodder", quarantine=True)
    stone = create_class(user=SYSTEM, project=project, name="stone")
    class_map = {"Dodder": "quarantine weed", "stone": None}
    start_export(owner, project, all=True, class_map=class_map, other_classes="other")
    start_export(owner, project, all=True)
    update_class(user=SYSTEM, label_class=dodder, name="Cuscuta")
    update_class(user=SYSTEM, label_class=stone, name="dodder")
    create_class(user=SYSTEM, project=project, name="ragweed", quarantine=True)
    expected = {"wheat": "", "Cuscuta": "quarantine weed", "dodder": None, "ragweed": "ragweed"}
    assert get_remembered_map(owner, project) == (expected, "other")

    project.exports.update(class_map=None)
    import_module("backend.datasets.migrations.0003_fill_split_history").fill_class_maps(apps, None)
    assert get_remembered_map(owner, project) == (expected, "other")


def test_preview_names_excluded_objects_and_quarantine_classes_under_other_classes(project, owner, photo, wheat):
    dodder = create_class(user=SYSTEM, project=project, name="dodder", quarantine=True)
    make_objects(photo, [make_square(10, 10), make_square(100, 10)], wheat)
    make_objects(photo, [make_square(200, 10)], dodder)
    summary = preview_export(owner, project, all=True, class_map={"wheat": None}, other_classes="weed")
    assert summary["notes"][0].startswith("Left out: 2 objects of classes that the map excludes (wheat).")
    assert "Quarantine classes that go out as weed: dodder." in summary["warnings"]


def test_coco_category_has_the_scientific_name_that_its_classes_share(project, owner, photo):
    for name, scientific_name in [("wild oat", "Avena fatua"), ("rye", "Secale cereale"), ("stone", "")]:
        create_class(user=SYSTEM, project=project, name=name, scientific_name=scientific_name)
    for class_map, expected in [({}, ["Avena fatua", "Secale cereale", None]), ({"rye": "wild oat"}, [None, None])]:
        coco = json.loads(
            export_dataset(owner, project, all=True, class_map=class_map)["annotations/instances_train.json"]
        )
        assert [each.get("scientific_name") for each in coco["categories"]] == expected


def test_lots_stay_together_and_stay_put_as_the_project_grows(project, owner):
    before = {}
    for step in range(4):
        for lot in (f"{step}a", f"{step}b"):
            add_lot(project, lot, 2)
        splits = read_splits(export_dataset(owner, project, photos=False))
        assert before.items() <= splits.items()
        assert all(split == splits[name.replace("-1", "-0")] for name, split in splits.items())
        assert {"train", "val"} <= set(splits.values())
        before = splits


def test_the_table_shows_a_class_that_training_lacks_and_a_pin_mends_it(project, reviewer, wheat, weed):
    add_lot(project, "A", 4, wheat)
    add_lot(project, "B", 1, wheat)
    [rare] = add_lot(project, "C", 1, weed)
    summary = preview_export(reviewer, project)
    assert summary["classes"][1]["objects"] == {"train": 0, "val": 0, "test": 1}
    assert summary["warnings"] == ["Training would have no weed. Pin a lot that has some to train."]
    assert not project.placements.exists()

    assert create_client(reviewer).put(f"/api/lots/{rare.lot_id}/split/", {"split": "train"}).status_code == 200
    summary = preview_export(reviewer, project)
    assert (summary["classes"][1]["objects"]["train"], summary["warnings"]) == (1, [])
    assert read_splits(export_dataset(reviewer, project, lots=[rare.lot_id])) == {"C-0.jpg": "train"}


def test_yolo_is_tiled_when_objects_would_be_tiny_and_says_so(project, owner, photo, wheat):
    make_objects(photo, [make_square(10, 10, 30)], wheat)
    summary = preview_export(owner, project, all=True, format="yolo-seg")
    assert summary["tiling"] == {"side": 640, "overlap": 32}
    assert "would have objects of 16 px" in summary["notes"][0]
    for options in ({"format": "coco"}, {"format": "yolo-seg", "tile": "off"}, {"format": "yolo-seg", "photos": False}):
        assert preview_export(owner, project, all=True, **options)["tiling"] is None
    files = export_dataset(owner, project, all=True, tile=700, overlap=100)
    assert [Image.open(io.BytesIO(files[name])).size for name in files if name.endswith(".jpg")] == [(700, 700)] * 4


def test_photo_slightly_larger_than_a_tile_gives_no_near_duplicate_tiles(project, owner, wheat):
    def get_image_sizes(**options):
        files = export_dataset(owner, project, all=True, format="yolo-box", **options)
        return [Image.open(io.BytesIO(files[name])).size for name in files if name.endswith(".jpg") and "/a" in name]

    make_objects(make_photo(project, "a.jpg", (1293, 900)), [make_square(10, 10, 64)], wheat)
    assert get_image_sizes() == [(1293, 900)]
    assert get_image_sizes(tile=1280, overlap=67) == [(680, 900)] * 2
    make_photo(project, "large.jpg", (2400, 100))
    assert preview_export(owner, project, all=True, format="yolo-box")["notes"][0].endswith("That makes 3 images.")
    assert get_image_sizes() == [(1293, 900)]


def test_too_many_tiles_are_refused(project, owner, photo, monkeypatch):
    Photo.objects.filter(id=photo.id).update(width=9000, height=7000)
    refusal = preview_export(owner, project, all=True, tile=32, overlap=16)
    assert "into 245,594 tiles, and the limit is 10,000" in refusal["detail"]
    monkeypatch.setattr("backend.datasets.services.exports.tiling.MAX_TILES_PER_EXPORT", 62)
    assert (
        "have 63 tiles, and the limit is 62" in preview_export(owner, project, all=True, tile=1000, overlap=0)["detail"]
    )


@pytest.mark.parametrize(
    "options", [{"tile": 100}, {"tile": 100, "photos": False}, {"format": "crops"}, {"format": "masks"}]
)
def test_export_can_be_cancelled_within_a_photo(project, photo, wheat, tmp_path, options):
    make_objects(photo, [make_square(100 * index, 10) for index in range(5)], wheat)
    fractions = []

    def progress(fraction, message):
        fractions.append(fraction)
        if len(fractions) == 5:
            raise JobCancelled

    with pytest.raises(JobCancelled):
        write_export(
            freeze_export_plan(project, ExportOptions(all=True, **options)), tmp_path / "out" / "a.zip", progress
        )
    assert (fractions, list((tmp_path / "out").iterdir())) == ([0] * 5, [])


def test_the_projects_ignored_regions_are_blanked(project, owner, photo):
    update_project(user=SYSTEM, project=project, recipe_settings={"ignore": [[0, 0, 100, 900]]})
    pixels = np.asarray(Image.open(io.BytesIO(export_dataset(owner, project, all=True)["images/train/belt.jpg"])))
    assert np.abs(pixels[:, :90].astype(int) - 114).max() < 3 and pixels[:, 120:, 0].max() < 20


HOSTILE = ["!!python/object/apply:os.getpid []", "../../up", "=1+1", 'a: "b", #c', "null", "C:\\con", "小麦"]


@pytest.mark.parametrize("format", ["yolo-seg", "crops", "csv", "masks"])
def test_names_stay_text_in_yaml_csv_and_paths(project, owner, format):
    photo = make_photo(project, "-x\\..\\=cmd|.jpg", (300, 60), lot="@lot")
    for number, name in enumerate(HOSTILE):
        make_objects(photo, [make_square(40 * number, 5, 30)], create_class(user=SYSTEM, project=project, name=name))
    files = export_dataset(owner, project, all=True, format=format)
    assert not [name for name in files if {"", ".."} & set(name.split("/")) or set(name) & set("\\:|")]
    if format == "yolo-seg":
        assert list(read_class_names(files).values()) == HOSTILE
    elif format == "crops":
        assert len({name.split("/")[1] for name in files if name.endswith(".jpg")}) == len(HOSTILE)
    else:
        table = next(data for name, data in files.items() if name.endswith(".csv")).decode("utf-8-sig")
        rows = list(csv.DictReader(table.splitlines()))
        assert [row["class"].lstrip("'") for row in rows] == HOSTILE
        assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=@+-"))]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"format": "voc"}, "not a valid choice"),
        ({"tile": "5"}, "from 32 to"),
        ({"tile": "²"}, "from 32 to"),
        ({"tile": 100, "overlap": 99}, "by 50 px at most"),
        ({"lots": [987654]}, "no lot 987654"),
        ({"class_map": {"\0": "a"}}, "control characters"),
    ],
)
def test_bad_options_are_refused_and_leave_nothing(project, owner, photo, options, cause):
    response = create_client(owner).post(f"/api/projects/{project.slug}/exports/", {"all": True, **options})
    assert (response.status_code, cause in response.data["detail"]) == (400, True)
    assert not project.exports.exists() and not project.placements.exists()


def test_a_cancelled_export_can_be_tried_again_and_a_deleted_one_leaves_no_file(
    project, owner, photo, django_capture_on_commit_callbacks
):
    started, client = Export.objects.get(id=start_export(owner, project, all=True)), create_client(owner)
    client.post(f"/api/jobs/{started.job_id}/cancel/")
    run_jobs()
    assert client.get(f"/api/exports/{started.id}/download/").status_code == 409
    client.post(f"/api/jobs/{started.job_id}/retry/")
    assert download_export(owner, started.id) == started.path.read_bytes()
    with django_capture_on_commit_callbacks(execute=True):
        assert client.delete(f"/api/exports/{started.id}/").status_code == 204
    assert not started.path.exists()
