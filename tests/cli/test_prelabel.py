import json
import os
import re

import pytest
from click.testing import CliRunner
from PIL import Image

from backend.cli import main
from labeling.demo import draw_belt
from labeling.formats.coco import read_coco
from labeling.formats.coco_writer import write_coco
from labeling.formats.labels import LabelledPhoto
from labeling.metrics import pair_up, summarize
from tests.support.plugins import colour_plugins, draw_colored_squares  # noqa: F401
from tests.support.server import ROOT

BY_COLOUR = "--prompt wheat=red --prompt green --detector colour --segmenter blob"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, colour_plugins):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    Image.fromarray(draw_colored_squares()).save("a.png")
    return tmp_path


def run_command(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_photos_and_folders_go_into_one_coco_file(folder):
    (folder / "more").mkdir()
    Image.fromarray(draw_colored_squares()[:, :400]).save("more/a.png")
    result = run_command(f"prelabel a.png more a.png --out out.json {BY_COLOUR} --ignore 0 0 200 200")
    assert (result.exit_code, result.stdout) == (0, "")
    found = {photo.name: [each.label for each in photo.instances] for photo in read_coco(folder / "out.json").photos}
    assert {name: sorted(labels) for name, labels in found.items()} == {
        "a.png": ["green", "wheat", "wheat"],
        "more/a.png": ["wheat"],
    }
    assert json.loads(run_command("evaluate out.json out.json --json").stdout)["overall"]["f1"] == 1


def test_photo_of_an_unsupported_format_in_a_directory_is_named(folder):
    (folder / "phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0")
    result = run_command(f"prelabel . --out out.json {BY_COLOUR}")
    assert result.exit_code == 1 and "phone.HEIC: it is a HEIC or AVIF file" in result.stderr
    assert [photo.name for photo in read_coco(folder / "out.json").photos] == ["a.png"]


def test_a_bad_photo_is_named_and_the_rest_is_written(folder):
    (folder / "cut.png").write_bytes((folder / "a.png").read_bytes()[:300])
    result = run_command(f"prelabel cut.png a.png --out out.json {BY_COLOUR}")
    assert result.exit_code == 1 and "cut.png: the image is damaged" in result.stderr
    assert [photo.name for photo in read_coco(folder / "out.json").photos] == ["a.png"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.jpg --out out.json", "absent.jpg: No such file"),
        ("a.png --out a.png", "must not be a photo"),
        ("a.png --out absent/out.json", "does not exist"),
        ("a.png --out out.json --recipe text", "needs a prompt"),
        ("a.png --out out.json --recipe belt --columns 2", "--columns is a setting of --recipe text"),
        ("a.png --out out.json --examples-complete", "needs --examples"),
        ("a.png --out out.json --examples absent.json", "absent.json"),
        ("a.png --out out.json --prompt red --detector colour --segmenter yolo", "Segmenter: choose one of"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(arguments, message):
    result = run_command(f"prelabel {arguments}")
    assert result.exit_code and message in result.stderr and result.stderr.count("\n") == 1
    assert os.listdir() == ["a.png"]  # noqa: PTH208


def test_models_says_what_is_missing_without_fetching_it():
    result = run_command("models --check nobody/nothing")
    assert result.exit_code == 1 and result.stdout.endswith("nobody/nothing\tmissing\n")


@pytest.mark.models
def test_examples_name_the_objects_and_what_they_leave_out_is_debris(folder):
    size = 2400, 1600
    (taught_pixels, taught), (pixels, truth) = draw_belt(size, 1), draw_belt(size, 2)
    Image.fromarray(taught_pixels).save("taught.png")
    Image.fromarray(pixels).save("new.png")
    others = [each for each in taught if each.label != "wheat"]
    write_coco(folder / "taught.json", [LabelledPhoto("taught.png", size, others)])

    assert run_command("prelabel new.png --out out.json --examples taught.json --examples-complete").exit_code == 0
    found = read_coco(folder / "out.json").photos[0].instances
    wheat, debris = (
        [each for each in truth if each.label == "wheat"],
        [each for each in found if each.label == "debris"],
    )
    assert all(each.ignored for each in debris)
    assert sum(any(each.geometry.contains(w.geometry.centroid) for each in debris) for w in wheat) >= 0.9 * len(wheat)
    assert {each.label for each in found} & {each.label for each in others}


@pytest.mark.models
def test_the_notebook_example_runs_as_printed(folder):
    size = 1200, 900
    pixels, truth = draw_belt(size, 3)
    Image.fromarray(pixels).save("belt.jpg", quality=95)
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "library.md").read_text(), re.DOTALL)[1]
    assert len(example.splitlines()) <= 10
    exec(example, {})
    assert summarize([pair_up(truth, read_coco(folder / "belt.json").photos[0].instances, size)]).overall.recall > 0.9
