"""The programs that people feed exports to take them as they are."""

import io
import json
import math
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import shapely
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from backend.accounts.models import SYSTEM
from backend.annotations.selectors.objects import get_active_objects
from backend.photos.services.storage import get_original_path
from backend.projects.services.classes import create_class
from backend.projects.services.projects import create_project
from labeling.metrics import evaluate_files
from labeling.packing import unpack
from tests.backend.datasets.steps import (
    approve_photo,
    create_zip,
    describe_photo_objects,
    download_export,
    export_dataset,
    import_labels,
    start_export,
    undo_import,
)
from tests.labeling.formats.shapes import SIZE, generate_shapes, to_full_mask
from tests.support.factories import make_objects, make_photo, make_user


@pytest.fixture
def labelled(project, wheat):
    """Holes, parts and specks; equal names; a gap in the class numbers; and a photo with no objects."""
    create_class(user=SYSTEM, project=project, name="straw", ignored=True)
    odd = create_class(user=SYSTEM, project=project, name="野燕麦: no")
    for number, (name, lot) in enumerate([("a.jpg", "A"), ("a.png", "A"), ("空.jpg", "A"), ("a.jpg", "B")]):
        photo = make_photo(project, name, SIZE, lot=lot)
        if name != "空.jpg":
            shapes = generate_shapes(number, count=6)
            make_objects(photo, shapes[::2], wheat)
            make_objects(photo, shapes[1::2], odd)
        approve_photo(photo)


def run_script(name, arguments, directory):
    offline = {"YOLO_CONFIG_DIR": str(directory), "YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false"}
    command = [sys.executable, Path(__file__).with_name(name), *arguments]
    result = subprocess.run(command, cwd=directory, env=os.environ | offline, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("format", ["coco", "coco-rle"])
def test_pycocotools_scores_the_export_against_the_stored_objects_at_ap_1(project, owner, labelled, format, tmp_path):
    (tmp_path / "train.json").write_bytes(
        export_dataset(owner, project, format=format)["annotations/instances_train.json"]
    )
    exported = COCO(tmp_path / "train.json")
    stored = [
        {
            "image_id": image["id"],
            "category_id": row.label_class.number + 1,
            "segmentation": coco_mask.encode(np.asfortranarray(to_full_mask(unpack(row.geometry)), np.uint8)),
            "score": 1,
        }
        for image in exported.imgs.values()
        for row in get_active_objects(project.photos.get(sha256=image["sha256"]))
    ]
    assert len(stored) == len(exported.anns) == 48
    evaluation = COCOeval(exported, exported.loadRes(stored), "segm")
    evaluation.params.iouThrs = np.array([0.98])
    evaluation.evaluate()
    evaluation.accumulate()
    precision = evaluation.eval["precision"][0, :, :, 0, -1]
    assert precision.shape == (101, 2) and precision == pytest.approx(1)


@pytest.mark.slow
def test_ultralytics_trains_on_the_moved_export_and_rejects_no_label(project, owner, labelled, tmp_path):
    runs = {"yolo11n-seg.yaml": {"format": "yolo-seg", "tile": 160}, "yolo11n.yaml": {"format": "yolo-box"}}
    arguments, folders = [], {}
    for architecture, options in runs.items():
        archive = zipfile.ZipFile(io.BytesIO(download_export(owner, start_export(owner, project, **options))))
        archive.extractall(tmp_path / "unzipped")
        folders[architecture] = (tmp_path / "unzipped").rename(tmp_path / f"moved {options['format']}")
        arguments += [architecture, folders[architecture] / "data.yaml"]
    output = run_script("train_yolo.py", arguments, tmp_path)

    for architecture, found in json.loads(output.splitlines()[-1]).items():
        assert found["names"] == ["wheat", "unused-1", "野燕麦: no"]
        assert 0 < found["loss"] < math.inf
        for split in ("train", "val"):
            rows = [len(path.read_text().splitlines()) for path in (folders[architecture] / "labels" / split).iterdir()]
            assert sorted(found[split]) == sorted(rows) and sum(rows) >= 24


@pytest.mark.slow
def test_ultralytics_predictions_for_an_export_evaluate_and_import(project, owner, wheat, tmp_path):
    create_class(user=SYSTEM, project=project, name="straw", ignored=True)
    oat = create_class(user=SYSTEM, project=project, name="oat")
    twin_project, admin = create_project(user=SYSTEM, name="Twin"), make_user("admin", admin=True)
    # The stems are the COCO ids of other photos, and two lots have a photo of one name.
    expected = {}
    for index, (name, lot) in enumerate([("2.jpg", "A"), ("1.jpg", "A"), ("1.jpg", "B"), ("tray.2.jpg", "B")]):
        photo = make_photo(project, name, SIZE, lot=lot)
        centres = {wheat: (30 + 10 * index, 40), oat: (130 + 10 * index, 120)}
        for label_class, centre in centres.items():
            make_objects(photo, [shapely.Point(centre).buffer(20)], label_class)
        approve_photo(photo)
        expected[make_photo(twin_project, name, content=get_original_path(photo).read_bytes(), lot=lot)] = centres

    def extract_export(**options):
        archive = zipfile.ZipFile(io.BytesIO(download_export(owner, start_export(owner, project, **options))))
        archive.extractall(tmp_path / options["format"])
        return tmp_path / options["format"]

    annotations = extract_export(format="coco", tile="off") / "annotations"
    segments, boxes = extract_export(format="yolo-seg", tile=160), extract_export(format="yolo-box", tile="off")
    run_script(
        "validate_yolo.py", ["yolo11n-seg.yaml", segments / "data.yaml", "yolo11n.yaml", boxes / "data.yaml"], tmp_path
    )

    for directory, matched_by in [(segments, "mask"), (boxes, "box")]:
        predictions, warnings = directory / "run" / "predictions.json", []
        report = evaluate_files(annotations / "instances_train.json", predictions, warn=warnings.append)
        assert (report.matched_by, warnings) == (matched_by, [])
        assert {name: row.f1 for name, row in report.classes.items()} == {"wheat": 1, "oat": 1}
        assert report.overall.iou > 0.9

        # The names come from the COCO export, or from the YOLO export itself.
        companions = (
            annotations.iterdir() if directory == boxes else [directory / "data.yaml", directory / "manifest.json"]
        )
        content = create_zip({path.name: path.read_bytes() for path in [predictions, *companions]})
        upload = import_labels(admin, twin_project, content, "run.zip", predictions=True)
        assert upload["report"]["fault_count"] == 0
        imported = {twin: objects for twin in expected if (objects := describe_photo_objects(twin))}
        assert len(imported) == report.photos >= 2
        for twin, objects in imported.items():
            assert [(name, box) for name, _, *box in objects] == [
                (label_class.name, pytest.approx([x - 20, y - 20, x + 20, y + 20], abs=2))
                for label_class, (x, y) in expected[twin].items()
            ]
        undo_import(admin, twin_project, upload)
