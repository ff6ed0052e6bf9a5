"""Imports over earlier imports, their undo and redo, and imports that are resumed."""

from uuid import UUID

import pytest
import shapely

from backend.accounts.models import SYSTEM
from backend.annotations.selectors.history import derive_undo_batch_id
from backend.annotations.selectors.objects import get_active_objects
from backend.datasets.services.imports.importer import Importer
from backend.jobs.models import Job
from backend.jobs.services.runner import JobCancelled
from backend.projects.services.classes import create_class, update_class
from backend.review.services.finds import decide_finds
from labeling.formats.labels import is_box
from labeling.packing import unpack
from tests.backend.datasets.steps import build_coco, change_object, import_labels, preview_labels, undo_import
from tests.backend.datasets.test_imports import create_seed, get_skip_reasons
from tests.support.factories import create_client, make_objects, make_photo, run_jobs


def describe_objects(photo):
    rows = get_active_objects(photo).order_by("left").values_list("label_class__name", "geometry")
    return [(name, "box" if is_box(unpack(geometry)) else "outline") for name, geometry in rows]


def get_live_classes(project):
    return list(project.classes.filter(deleted_at=None).values_list("name", "number"))


def get_page(user, project, upload):
    return create_client(user).get(f"/projects/{project.slug}/imports/{upload['id']}/").content.decode()


def redo_import(user, project, upload):
    undo_import(user, project, {"batch": derive_undo_batch_id(UUID(upload["batch"]))})


def test_corrected_file_replaces_untouched_objects_and_keeps_peoples_work(project, owner, photo, wheat):
    first = import_labels(owner, project, build_coco(photo, *(("oat", create_seed(x)) for x in (100, 300, 500, 700))))
    change_object(owner, get_active_objects(photo).order_by("left")[2], **{"class": wheat.id})
    corrected = build_coco(photo, ("rye", create_seed(100)), ("oat", create_seed(300)), ("rye", create_seed(500)))
    second = import_labels(owner, project, corrected)
    assert [name for name, _ in describe_objects(photo)] == ["rye", "oat", "wheat", "oat"]
    assert [second["report"]["photos"][0][key] for key in ("added", "corrected", "present")] == [1, 1, 1]
    assert [reason.split(" this ")[0] for reason in get_skip_reasons(second)] == [
        "People have outlined or rejected",
        "An earlier import has",
    ]
    assert import_labels(owner, project, corrected)["report"]["photos"][0]["added"] == 0

    undo_import(owner, project, second)
    assert [name for name, _ in describe_objects(photo)] == ["oat", "oat", "wheat", "oat"]
    undo_import(owner, project, first)
    assert describe_objects(photo) == [("wheat", "outline")]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (("oat", create_seed(100).envelope), ("oat", create_seed(100)), "oat"),
        (("oat", create_seed(100).envelope), ("unnamed", create_seed(100)), "oat"),
        (("oat", create_seed(100)), ("oat", create_seed(100).envelope), "oat"),
        (("oat", create_seed(100)), ("rye", create_seed(100).envelope), "rye"),
    ],
)
def test_outline_wins_over_box_in_either_order(project, owner, photo, first, second, expected):
    for shape in first, second:
        assert not get_skip_reasons(import_labels(owner, project, build_coco(photo, shape)))
    assert describe_objects(photo) == [(expected, "outline")]


def test_corrected_file_can_split_an_object(project, owner, photo):
    seeds = [create_seed(x) for x in (300, 330, 360)]
    import_labels(owner, project, build_coco(photo, ("oat", create_seed(100)), ("oat", shapely.union_all(seeds))))
    import_labels(owner, project, build_coco(photo, ("oat", create_seed(100)), *(("rye", each) for each in seeds)))
    assert [name for name, _ in describe_objects(photo)] == ["oat", "rye", "rye", "rye"]


def test_changed_class_map_corrects_an_import_but_a_renamed_class_does_not(project, owner, photo):
    labels = build_coco(photo, ("grain", create_seed(100)))
    for name in "oat", "rye":
        import_labels(owner, project, labels, class_map={"grain": name})
        assert describe_objects(photo) == [(name, "outline")]
    update_class(user=SYSTEM, label_class=project.classes.get(name="rye"), name="Secale")
    import_labels(owner, project, labels, class_map={"grain": "rye"})
    assert describe_objects(photo) == [("Secale", "outline")]


def test_object_with_a_decided_find_is_not_replaced(project, owner, photo):
    create_class(user=SYSTEM, project=project, name="dodder", quarantine=True)
    import_labels(owner, project, build_coco(photo, ("dodder", create_seed(100))))
    decide_finds(user=owner, project=project, find_ids=[project.finds.get().id], status="confirmed")
    import_labels(owner, project, build_coco(photo, ("oat", create_seed(100))))
    assert describe_objects(photo) == [("dodder", "outline")]


def test_predictions_over_an_import_are_skipped_with_the_true_reason(project, owner, photo):
    import_labels(owner, project, build_coco(photo, ("oat", create_seed(100))))
    upload = import_labels(owner, project, build_coco(photo, ("rye", create_seed(101))), predictions=True)
    assert get_skip_reasons(upload) == ["An import has this object, and predictions replace only pre-labels."]


def test_undo_and_redo_alternate_with_the_imports_classes(project, owner, photo, wheat):
    make_objects(photo, [create_seed(100)])
    labels = build_coco(photo, ("oat", create_seed(101)), ("wheat", create_seed(300)))
    labels["categories"].append({"id": 9, "name": "rye"})
    upload = import_labels(owner, project, labels)
    for _ in range(2):
        undo_import(owner, project, upload)
        assert (describe_objects(photo), get_live_classes(project)) == ([(None, "outline")], [("wheat", 0)])
        assert "The undo took back 3 changes" in get_page(owner, project, upload)
        redo_import(owner, project, upload)
        assert describe_objects(photo) == [("oat", "outline"), ("wheat", "outline")]
        assert get_live_classes(project) == [("wheat", 0), ("oat", 1), ("rye", 2)]
        assert 'id="undo"' in get_page(owner, project, upload)


def test_undo_keeps_classes_in_use_and_a_new_import_reuses_the_numbers(project, owner, reviewer, photo):
    labels = build_coco(photo, ("oat", create_seed(100)), ("rye", create_seed(300)), ("dodder", create_seed(500)))
    upload = import_labels(owner, project, labels)
    make_objects(photo, [create_seed(700)], project.classes.get(name="rye"))
    update_class(user=SYSTEM, label_class=project.classes.get(name="dodder"), quarantine=True)
    undo_import(reviewer, project, upload)
    assert get_live_classes(project) == [("rye", 1), ("dodder", 2)]
    again = import_labels(owner, project, labels)
    assert get_live_classes(project) == [("oat", 0), ("rye", 1), ("dodder", 2)]
    undo_import(owner, project, again)
    assert get_live_classes(project) == [("rye", 1), ("dodder", 2)]


def test_new_class_takes_the_files_scientific_name_unless_it_is_mapped(project, owner, photo):
    labels = build_coco(photo, ("wild oat", create_seed(100)), ("rye", create_seed(300)))
    for category, name in zip(labels["categories"], ["Avena fatua", "Secale cereale"], strict=True):
        category["scientific_name"] = name
    import_labels(owner, project, labels, class_map={"rye": "crop"})
    assert list(project.classes.values_list("name", "scientific_name")) == [("wild oat", "Avena fatua"), ("crop", "")]


def test_labels_of_another_size_are_headed_with_that_cause(project, owner, photo):
    page = get_page(
        owner, project, preview_labels(owner, project, build_coco(photo, ("oat", create_seed(100)), size=(600, 450)))
    )
    assert "cannot be imported. The labels are for an image of 600×450" in page and "match no photo" not in page


@pytest.fixture
def interrupted(project, owner, photo, monkeypatch):
    """An import of one box on each of two photos, which stopped after the first."""
    make_objects(photo, [create_seed(100)])
    labels = build_coco(photo, ("oat", create_seed(100).envelope))
    labels["images"].append({"id": 1, "file_name": make_photo(project, "second.jpg").name})
    labels["annotations"].append(labels["annotations"][0] | {"image_id": 1})
    upload, import_photo = preview_labels(owner, project, labels), Importer._import_photo

    def import_first_only(importer, target, *arguments):
        if target.id != photo.id:
            raise JobCancelled
        return import_photo(importer, target, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Importer, "_import_photo", import_first_only)
        upload = create_client(owner).post(f"/api/imports/{upload['id']}/start/", {"boxes_to_masks": True}).data
        run_jobs()
    return upload


def resume_import(user, upload):
    assert create_client(user).post(f"/api/jobs/{upload['job']['id']}/retry/").status_code < 300
    run_jobs()
    return create_client(user).get(f"/api/imports/{upload['id']}/").data


def test_resumed_import_reports_all_its_objects_and_outlines_all_its_boxes(owner, interrupted):
    report = resume_import(owner, interrupted)["report"]
    counts = [[photo[key] for key in ("added", "boxes", "replaced", "present")] for photo in report["photos"]]
    assert (counts, report["classes"][0]["is_new"]) == ([[1, 1, 1, 0], [1, 1, 0, 0]], True)
    assert Job.objects.filter(kind=Job.Kind.BOXES_TO_MASKS).count() == 2


def test_undone_import_cannot_be_resumed(project, owner, photo, interrupted):
    undo_import(owner, project, interrupted)
    assert resume_import(owner, interrupted)["job"]["error"].startswith("This import was undone")
    assert describe_objects(photo) == [(None, "outline")]
