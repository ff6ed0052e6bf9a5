import csv
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from backend.cli import main


def run_command(*arguments):
    return CliRunner().invoke(main, ["traits", *arguments])


def write_labels(boxes, name="a.png", outlined=True):
    annotations = [
        {"id": 100 + number, "image_id": 1, "category_id": 1, "bbox": [x, y, w, h]}
        | ({"segmentation": [[x, y, x + w, y, x + w, y + h, x, y + h]]} if outlined else {})
        for number, (x, y, w, h) in enumerate(boxes)
    ]
    images, categories = [{"id": 1, "file_name": name, "width": 900, "height": 200}], [{"id": 1, "name": "=blé"}]
    Path("labels.json").write_text(json.dumps({"images": images, "categories": categories, "annotations": annotations}))


def read_output():
    return list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(np.full((200, 900, 3), (40, 120, 30), np.uint8)).save("a.png")


def test_each_object_gets_a_row_in_pixels_or_millimetres():
    write_labels([(10, 20, 100, 60)])
    assert run_command("labels.json", "--out", "out.csv").exit_code == 0
    expected = {"photo": "a.png", "object": "100", "class": "'=blé", "x": "60.0", "y": "50.0", "exg": "170.0"}
    assert read_output()[0].items() > (expected | {"unit": "px", "area": "6000.0", "length": "100.0"}).items()
    run_command("labels.json", "--out", "out.csv", "--mm-per-pixel", "0.1")
    assert read_output()[0].items() > (expected | {"unit": "mm", "area": "60.0", "length": "10.0"}).items()


def test_the_stunted_object_is_unusual_but_too_few_get_no_score():
    sides = np.random.default_rng(0).normal((14, 90), (0.7, 4), (40, 2)).tolist()
    boxes = [(20 * number, 0, *side) for number, side in enumerate(sides)]
    write_labels([*boxes, (0, 150, 7, 45)])
    run_command("labels.json", "--out", "out.csv", "--unusual")
    assert (
        min(read_output(), key=lambda row: float(row["decision_score"])).items()
        > {"object": "140", "unusual": "yes"}.items()
    )
    write_labels(boxes[:5])
    assert "at least 30 objects" in run_command("labels.json", "--out", "out.csv", "--unusual").stderr
    assert {row["unusual"] for row in read_output()} == {""}


def test_no_objects_give_only_the_header():
    write_labels([])
    assert run_command("labels.json", "--out", "out.csv", "--unusual").exit_code == 0
    assert read_output() == []


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ({"name": "lost.png"}, [], "its photo lost.png is not in"),
        ({"outlined": False}, [], "only boxes"),
        ({}, ["--mm-per-pixel", "nan"], "above 0"),
        ({}, ["--out", "labels.json"], "would overwrite"),
        ({}, ["--out", "nowhere/out.csv"], "does not exist"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(labels, options, message):
    write_labels([(10, 20, 100, 60)], **labels)
    result = run_command("labels.json", "--out", "out.csv", *options)
    assert result.exit_code == 1
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(("name", "cause"), [("cut.png", "damaged or cut short"), ("lost.png", "is not in")])
def test_unreadable_photo_is_named_and_the_others_are_measured(name, cause):
    Path("cut.png").write_bytes(Path("a.png").read_bytes()[:300])
    write_labels([(10, 20, 100, 60)])
    coco = json.loads(Path("labels.json").read_text())
    coco["images"].insert(0, coco["images"][0] | {"id": 2, "file_name": name})
    coco["annotations"].insert(0, coco["annotations"][0] | {"id": 7, "image_id": 2})
    Path("labels.json").write_text(json.dumps(coco))
    result = run_command("labels.json", "--out", "out.csv")
    assert result.exit_code == 1
    assert name in result.stderr and cause in result.stderr
    assert [(row["photo"], row["object"]) for row in read_output()] == [("a.png", "100")]
