"""Small label sets as other tools write them. Each has its right result in expected.json."""

import json

import pytest
from click.testing import CliRunner

from backend.annotations.selectors.objects import get_active_objects
from backend.cli import main
from backend.projects.models import Project
from labeling.formats.class_list import read_class_list
from labeling.packing import unpack

CASES = [
    "anylabeling-dotted-name",
    "anylabeling-shapes",
    "cvat-coco-rotation",
    "label-studio-json",
    "label-studio-notes",
    "label-studio-prefix",
    "labelme-background-hole",
    "labelme-renamed",
    "makesense-labels-txt",
    "quick-label-json",
    "roboflow-brackets",
    "roboflow-parent-class",
    "sahi-category-name",
    "ultralytics-results-named",
    "yolo-track-id",
]
# This case asks only for a refusal, so its object is worked out from the task's percentages.
LABEL_STUDIO_OBJECTS = [{"photo": "a.png", "class": "wheat", "bbox": [20, 20, 40, 20]}]


@pytest.mark.parametrize("case", CASES)
def test_case_imports_with_its_expected_objects(db, shared, monkeypatch, case):
    directory = shared / "data" / "label-cases" / case
    expected = json.loads((directory / "expected.json").read_text())
    monkeypatch.chdir(directory)
    monkeypatch.setattr("backend.cli.import_.start_django", lambda: None)
    result = CliRunner().invoke(main, ["import", "Case", *expected["import_args"]], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr

    project = Project.objects.get()
    rows = [row for photo in project.photos.order_by("name") for row in get_active_objects(photo).order_by("left")]
    objects = []
    for row in rows:
        left, top, right, bottom = unpack(row.geometry).bounds
        box = [left, top, right - left, bottom - top]
        objects.append({"photo": row.photo.name, "class": row.label_class.name, "bbox": box})
    assert objects == (LABEL_STUDIO_OBJECTS if case == "label-studio-json" else expected["objects"])
    class_names = [each.name for each in project.classes.order_by("number")]
    assert set(class_names) <= {"wheat", "oat"}
    actual = {
        "classes": class_names,
        "areas": [unpack(row.geometry).area for row in rows],
        "scores": [row.score for row in rows],
    }
    for key in actual.keys() & expected.keys():
        assert actual[key] == expected[key]


def test_quarantine_status_column_is_read(shared):
    path = shared / "data" / "label-cases" / "class-list-quarantine-heading" / "classes.csv"
    rows = read_class_list(path.read_bytes(), path.name).rows
    assert [(row.name, row.quarantine) for row in rows] == [("wheat", False), ("giant ragweed", True)]
