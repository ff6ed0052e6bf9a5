"""`grainmark import` and `export`, in this process. tests/backend/cli/test_serve.py runs them as programs."""

import json
import shutil
from pathlib import PurePath

import numpy as np
import pytest
from click.testing import CliRunner

from backend.cli import main
from backend.jobs.models import Job
from backend.photos.selectors import get_job_photo
from backend.projects.models import Project
from tests.backend.datasets.steps import describe_photo_objects, read_manifest, read_zip
from tests.labeling.formats.test_other_tools_files import EXPECTED
from tests.support.factories import encode_image
from tests.support.plugins import BlobSegmenter


@pytest.fixture
def run(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in ("import_", "export"):
        monkeypatch.setattr(f"backend.cli.{module}.start_django", lambda: None)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def folder(tmp_path):
    """Two photos, and YOLO labels for one of them."""
    (tmp_path / "day").mkdir()
    for name in ("a.jpg", "b.jpg"):
        (tmp_path / "day" / name).write_bytes(encode_image((200, 100)))
    (tmp_path / "day" / "a.txt").write_text("1 0.5 0.5 0.2 0.2\n")
    (tmp_path / "day" / "classes.txt").write_text("wheat\noat\n")
    return tmp_path / "day"


@pytest.mark.parametrize("name", EXPECTED)
def test_other_tools_datasets_import_with_the_right_shapes(run, shared, name, tmp_path):
    path = shutil.copytree(shared / "data" / "formats" / name, tmp_path / name, copy_function=shutil.copyfile)
    for image in path.rglob("*.jpg"):  # some are the same blank picture, which a project holds once
        image.write_bytes(image.read_bytes() + image.name.encode())
    result = run("import", name, path, "--labels", path)
    assert result.exit_code == 0, result.stderr
    photos = Project.objects.get().photos.all()
    found = {
        photo.source_path: [(name, tuple(box)) for name, _, *box in describe_photo_objects(photo)] for photo in photos
    }
    assert {PurePath(path).name: shapes for path, shapes in found.items()} == {
        PurePath(path).name: shapes for path, shapes in EXPECTED[name].items()
    }
    assert result.stderr.count("has no area") == (2 if name == "cvat" else 0)


def test_labels_of_a_copy_of_a_photo_are_passed_over_with_that_reason(run, shared):
    path = shared / "data" / "formats" / "yolo-roboflow"
    result = run("import", "Copies", path, "--labels", path)
    assert (result.exit_code, result.stderr.count("Its image is a copy of")) == (0, 2)
    [photo] = Project.objects.get().photos.all()
    assert [(name, tuple(box)) for name, _, *box in describe_photo_objects(photo)] == [("label_0", (2, 1, 5, 2))]


def test_only_photos_without_labels_get_a_prelabel_and_a_second_run_changes_nothing(run, folder):
    result = run("import", "Wheat", folder, "--labels", folder)
    assert (result.exit_code, result.stdout) == (0, "Wheat: 2 photos added.\nday: 1 object added to 1 photo.\n")
    result = run("import", "wheat", folder, "--labels", folder)
    assert (result.exit_code, "0 objects added to 0 photos, 1 imported before" in result.stdout) == (0, True)
    assert [get_job_photo(job).name for job in Job.objects.filter(kind="prelabel")] == ["b.jpg"]


def test_second_run_outlines_the_boxes_that_the_first_left(run, folder, monkeypatch):
    monkeypatch.setattr("backend.datasets.services.imports.masks.segmenters.load", lambda *_, **__: BlobSegmenter())
    pixels = np.full((100, 200, 3), (14, 32, 105), np.uint8)
    pixels[42:58, 82:118] = 200, 160, 90
    (folder / "a.jpg").write_bytes(encode_image(pixels=pixels))
    run("import", "Wheat", folder, "--labels", folder)
    result = run("import", "Wheat", folder, "--labels", folder, "--boxes-to-masks")
    assert result.stdout.endswith("1 box turned into masks, 0 left as they were.\n")


def test_what_is_refused_is_named_and_the_rest_goes_on(run, folder):
    (folder / "b.txt").write_text("0 50 50 20 20\n0 0.5 0.5 0.1 0.1\n")
    result = run("import", "Wheat", folder, "--labels", folder, "--map", "oat=weed")
    assert (result.exit_code, result.stderr.startswith("b.txt: line 1: YOLO's coordinates")) == (1, True)
    photos = Project.objects.get().photos.order_by("name")
    assert [name for photo in photos for name, *_ in describe_photo_objects(photo)] == ["weed", "wheat"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give photos"),
        (["empty"], "empty: it holds no photos."),
        (["bad.json"], "bad.json: not a JPEG"),
        (["day", "--labels", "bad.json"], "bad.json: not valid JSON"),
        (["day", "--labels", "empty"], "empty: found no COCO"),
        (["day", "--labels", "day", "--map", "rye=oat"], "no class named rye"),
        (["day", "--predictions"], "go with --labels"),
        (["--labels", "day"], "no project named Wheat"),
    ],
)
def test_bad_input_ends_in_one_line_and_makes_no_project(run, folder, arguments, cause):
    (folder.parent / "empty").mkdir()
    (folder.parent / "bad.json").write_text("{")
    result = run("import", "Wheat", *arguments)
    [line] = result.stderr.splitlines()
    assert (result.exit_code > 0, cause in line, Project.objects.count()) == (True, True, 0), line


def test_export_warns_of_a_shared_lot_before_it_writes(run, folder):
    (folder / "b.txt").write_text("0 0.5 0.5 0.2 0.2\n")
    run("import", "Wheat", folder, "--labels", folder)
    result = run("export", "Wheat", "--format", "coco", "--all", "--out", folder / "a.jpg" / "unwritable.zip")
    assert (result.exit_code, "Validation shares 1 lot with training (day)" in result.stderr) == (1, True)


def test_export_takes_approved_photos_unless_told_otherwise(run, folder):
    run("import", "Wheat", folder, "--labels", folder)
    out = folder.parent / "out.zip"
    for arguments, cause in [([], "Add --all"), (["--all", "--tile", "x"], "--tile: Give"), (["--lot", "x"], "no lot")]:
        result = run("export", "Wheat", "--format", "coco", "--out", out, *arguments)
        assert (result.exit_code > 0, cause in result.stderr, out.exists()) == (True, True, False)

    result = run("export", "Wheat", "--format", "coco", "--out", out, "--all", "--no-photos", "--map", "oat=weed")
    assert result.stdout == f"{out}: 1 photo (1 train, 0 val, 0 test), 1 object.\n"
    assert "Left out, since nobody has examined them" in result.stderr
    files = read_zip(out.read_bytes())
    assert sorted(files) == ["annotations/instances_train.json", "manifest.json"]
    assert json.loads(files["annotations/instances_train.json"])["annotations"][0]["bbox"] == [80, 40, 40, 20]
    assert [each["name"] for each in read_manifest(files)["classes"]] == ["wheat", "weed"]
