import json
from collections import defaultdict

import numpy as np
import pytest
import shapely
from shapely import affinity

from backend.accounts.models import SYSTEM
from backend.annotations.models import UNTOUCHED, Origin
from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.services.changes import repair_and_pack_geometry
from backend.annotations.services.edits import apply_edit
from backend.datasets.models import LabelImport
from backend.jobs.models import Job
from backend.photos.services.storage import get_original_path
from backend.prelabels.services.planning import Detection, plan_changes
from backend.projects.services.classes import create_class
from backend.projects.services.projects import create_project
from labeling.geometry import compute_iou, repair_geometry
from labeling.packing import pack, unpack, unpack_many
from tests.backend.datasets.steps import (
    approve_photo,
    build_coco,
    change_object,
    create_zip,
    describe_photo_objects,
    download_export,
    import_labels,
    preview_labels,
    start_export,
    undo_import,
)
from tests.labeling.formats.shapes import SIZE, decode_with_pycocotools, generate_shapes, to_full_mask
from tests.support.factories import create_client, make_objects, make_photo, make_user, read_download, run_jobs


def create_seed(x, y=100):
    """Thin and slanted, so that it fills little of its box."""
    return affinity.rotate(affinity.scale(shapely.Point(x, y).buffer(1), 50, 12), 45)


def get_origins(photo):
    return [(name, origin) for name, origin, *_ in describe_photo_objects(photo)]


def get_skip_reasons(upload):
    return [each["reason"] for each in upload["report"]["skipped"]]


def test_the_preview_tells_all_and_changes_nothing(project, owner, photo, wheat):
    make_objects(photo, [create_seed(100)])
    labels = build_coco(photo, ("Wheat", create_seed(101)), ("oat", create_seed(300)), ("oat", create_seed(5000)))
    labels["images"].append({"id": 1, "file_name": "other.jpg"})
    upload = preview_labels(owner, project, labels)
    report = upload["report"]
    assert [(each["path"], each["added"], each["replaced"]) for each in report["photos"]] == [("belt.jpg", 2, 1)]
    assert [(each["goes_to"], each["is_new"]) for each in report["classes"]] == [("wheat", False), ("oat", True)]
    assert get_skip_reasons(upload) == ["The project has no photo of this name.", "The shape lies outside the photo."]
    assert b"other.jpg" in read_download(create_client(owner).get(f"/api/imports/{upload['id']}/skipped.csv"))
    assert (get_origins(photo), project.classes.count()) == ([(None, "model")], 1)


@pytest.mark.parametrize("as_boxes", [False, True])
def test_an_import_replaces_untouched_prelabels_and_keeps_peoples_work(project, owner, photo, wheat, as_boxes):
    in_a_corner = shapely.Point(125, 75).buffer(6)
    _, named, *_ = make_objects(photo, [create_seed(100), create_seed(300), create_seed(700), in_a_corner])
    change_object(owner, named, **{"class": wheat.id})
    shapes = [("oat", create_seed(x).envelope if as_boxes else create_seed(x)) for x in (102, 302, 502)]
    upload = import_labels(owner, project, build_coco(photo, *shapes))
    expected = [("oat", "import"), (None, "model"), ("wheat", "model"), ("oat", "import"), (None, "model")]
    assert get_origins(photo) == expected
    assert get_skip_reasons(upload) == ["People have outlined or rejected this object already, and that stands."]


def test_a_prelabel_that_is_a_piece_or_a_clump_goes_too(project, owner, photo):
    clump = shapely.union_all([create_seed(300), create_seed(325), create_seed(350)])
    make_objects(photo, [shapely.Point(100, 100).buffer(8), clump])
    import_labels(owner, project, build_coco(photo, *(("oat", create_seed(x)) for x in (100, 300, 325, 350))))
    assert get_origins(photo) == [("oat", "import")] * 4


@pytest.mark.parametrize("as_boxes", [False, True])
def test_a_later_prelabel_doubles_no_imported_seed(project, owner, photo, as_boxes):
    import_labels(
        owner, project, build_coco(photo, ("oat", create_seed(100).envelope if as_boxes else create_seed(100)))
    )
    shapes = [repair_geometry(create_seed(x), photo.size) for x in (102, 300)]
    changes = plan_changes(photo, [Detection(shape, pack(shape), None, 0.9) for shape in shapes])
    apply_edit(user=SYSTEM, photo=photo, changes=changes, origin=Origin.MODEL)
    assert get_origins(photo) == [("oat", "import"), (None, "model")]


@pytest.mark.parametrize("predictions", [False, True])
def test_importing_twice_changes_nothing_whatever_people_did_between(project, owner, photo, wheat, predictions):
    labels = build_coco(photo, *(("oat", create_seed(x)) for x in (100, 103, 300, 500, 700, 700)))
    import_labels(owner, project, labels, predictions=predictions)
    *_, deleted, moved, renamed = get_active_objects(photo).order_by("left")
    change_object(owner, deleted, "delete")
    change_object(owner, moved, geometry=repair_and_pack_geometry(create_seed(500, 600), photo))
    change_object(owner, renamed, **{"class": wheat.id})
    before = describe_photo_objects(photo), photo.edits.count(), project.classes.count()
    again = import_labels(owner, project, labels, "renamed.json", predictions=predictions)
    assert (describe_photo_objects(photo), photo.edits.count(), project.classes.count()) == before
    assert again["report"]["photos"][0]["present"] == 5


def test_predictions_count_as_prelabels(project, owner, photo):
    rejected, _ = make_objects(photo, [create_seed(100), create_seed(300)])
    change_object(owner, rejected, "delete")
    labels = build_coco(
        photo, ("oat", create_seed(101), 0.9), ("oat", create_seed(301), 0.8), ("oat", create_seed(501), 0.1)
    )
    upload = import_labels(owner, project, labels, predictions=True, min_score=0.5)
    assert upload["report"]["has_scores"]
    assert list(get_active_objects(photo).filter(UNTOUCHED).values_list("label_class__name", "score")) == [("oat", 0.8)]
    assert len(describe_photo_objects(photo)) == 1
    import_labels(owner, project, build_coco(photo, ("rye", create_seed(300))))
    assert get_origins(photo) == [("rye", "import")]


def test_undo_brings_the_prelabels_back_and_the_file_can_be_imported_again(project, owner, photo):
    make_objects(photo, [create_seed(100)])
    before, labels = (
        describe_photo_objects(photo),
        build_coco(photo, ("oat", create_seed(102)), ("oat", create_seed(300))),
    )
    for _ in range(2):
        upload = import_labels(owner, project, labels)
        assert get_origins(photo) == [("oat", "import")] * 2
        undo_import(owner, project, upload)
        assert describe_photo_objects(photo) == before
    assert get_active_objects(photo).filter(UNTOUCHED).count() == 1


def test_undo_puts_no_prelabel_back_under_an_imported_object_that_stays(project, owner, photo, wheat):
    make_objects(photo, [create_seed(100), create_seed(300)])
    upload = import_labels(owner, project, build_coco(photo, ("oat", create_seed(102)), ("oat", create_seed(302))))
    change_object(owner, get_active_objects(photo).earliest("left"), **{"class": wheat.id})
    undo_import(owner, project, upload)
    assert get_origins(photo) == [("wheat", "import"), (None, "model")]


def test_classes_are_mapped_skipped_or_known_by_their_scientific_name(project, owner, photo, wheat):
    create_class(user=SYSTEM, project=project, name="wild oat", scientific_name="Avena fatua")
    names = ["avena fatua", "grain", "ruler", "thing", "Rye", "rye"]
    labels = build_coco(photo, *((name, create_seed(100 + 150 * number)) for number, name in enumerate(names)))
    upload = import_labels(owner, project, labels, class_map={"grain": "WHEAT", "ruler": None, "thing": "unnamed"})
    assert [name for name, _ in get_origins(photo)] == ["wild oat", "wheat", None, "Rye", "Rye"]
    assert [each.name for each in project.classes.all()] == ["wheat", "wild oat", "Rye"]
    assert (get_skip_reasons(upload), upload["report"]["fault_count"]) == (["The class is left out."], 0)


def test_labels_for_another_size_or_for_an_approved_photo_are_refused_with_the_cause(project, owner, photo):
    upload = import_labels(owner, project, build_coco(photo, ("oat", create_seed(100)), size=(900, 1200)))
    assert "900×1200 pixels, but the photo is 1200×900: they were drawn without its EXIF" in get_skip_reasons(upload)[0]
    approve_photo(photo)
    upload = import_labels(owner, project, build_coco(photo, ("oat", create_seed(100))))
    assert get_skip_reasons(upload) == ["belt.jpg is approved. A reviewer can reopen it."]
    assert not describe_photo_objects(photo) and not project.classes.exists()


def test_an_upload_is_imported_once_and_a_discarded_one_leaves_no_file(
    project, owner, photo, django_capture_on_commit_callbacks
):
    client, labels = create_client(owner), build_coco(photo, ("oat", create_seed(100)))
    url = f"/api/imports/{import_labels(owner, project, labels)['id']}/"
    assert [client.post(f"{url}start/").status_code, client.patch(url).status_code, client.delete(url).status_code] == [
        409
    ] * 3
    upload = LabelImport.objects.get(id=preview_labels(owner, project, b"{")["id"])
    assert upload.job.error.startswith("labels.json: not valid JSON at line 1")
    client.patch(f"/api/imports/{upload.id}/")
    with django_capture_on_commit_callbacks(execute=True):
        assert client.delete(f"/api/imports/{upload.id}/").status_code == 204
    run_jobs()
    assert not upload.path.exists()


@pytest.mark.parametrize("format", ["coco", "coco-rle", "yolo-seg"])
@pytest.mark.parametrize("random_seed", [10, 11])
def test_an_export_comes_back_into_another_project_with_holes_parts_and_classes(
    project, wheat, weed, format, random_seed
):
    admin, twin_project = make_user("admin", admin=True), create_project(user=SYSTEM, name="Twin")
    photo = make_photo(project, "小麦 1.jpg", SIZE)
    twin = make_photo(twin_project, "renamed.jpg", content=get_original_path(photo).read_bytes())
    make_objects(photo, generate_shapes(random_seed, count=5), weed)
    archive = download_export(admin, start_export(admin, project, format=format, all=True, tile="off"))
    assert not get_skip_reasons(import_labels(admin, twin_project, archive, "export.zip"))

    assert [each.name for each in twin_project.classes.all()] == ["wheat", "weed"]
    ours, theirs = (
        unpack_many([row.geometry for row in get_active_objects(each).order_by("id")]) for each in (photo, twin)
    )
    for shape, back in zip(ours, theirs, strict=True):
        if format == "yolo-seg":
            assert compute_iou(shape, back) >= 0.99
        else:
            assert np.array_equal(to_full_mask(shape), to_full_mask(back))


@pytest.mark.slow
def test_a_results_list_finds_photos_that_are_named_after_its_image_ids(project, owner, shared):
    content = (shared / "data" / "formats" / "coco-results.json").read_bytes()
    expected = defaultdict(list)
    for result in json.loads(content):
        expected[result["image_id"]].append(result)
    photos = {
        number: make_photo(project, f"COCO_val2014_{number:012}.jpg", results[0]["segmentation"]["size"][::-1])
        for number, results in expected.items()
    }
    Job.objects.all().delete()  # nobody looks at their pyramids
    assert not get_skip_reasons(import_labels(owner, project, content, predictions=True))
    for number, photo in photos.items():
        rows = get_active_objects(photo).filter(UNTOUCHED).order_by("id").select_related("label_class")
        for row, result in zip(rows, expected[number], strict=True):
            assert (row.label_class.name, row.score) == (f"category {result['category_id']}", result["score"])
            assert np.array_equal(
                to_full_mask(unpack(row.geometry), photo.size), decode_with_pycocotools(result["segmentation"])
            )


def test_the_same_labels_in_two_formats_give_each_seed_once_as_an_outline(project, owner, photo):
    box = f"0 {100 / 1200} {100 / 900} {72 / 1200} {72 / 900}"
    both = {"a/belt.txt": box, "b/coco.json": json.dumps(build_coco(photo, ("oat", create_seed(100))))}
    both["a/belt.jpg"] = get_original_path(photo).read_bytes()
    upload = import_labels(owner, project, create_zip(both), "both.zip")
    assert (get_origins(photo), get_skip_reasons(upload)) == (
        [("oat", "import")],
        ["The labels have this object twice."],
    )
