"""The recipe around the models, which are stood in for by ones that go by colour."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
import shapely

from labeling.errors import ModelError, PhotoError, RecipeError
from labeling.instances import Instance
from labeling.masks import trace_exact
from labeling.metrics import pair_up, summarize
from labeling.models.registry import Registry, detectors
from labeling.recipes import RECIPES, prelabel
from labeling.recipes.fields import list_setting_fields
from tests.support.plugins import CHANNELS, colour_plugins  # noqa: F401

pytestmark = pytest.mark.usefixtures("colour_plugins")
SIZE = 1500, 1100


@pytest.fixture(scope="module")
def scene():
    """Ovals on a lattice that runs off the photo's border, and one straw longer than any patch."""
    pixels = np.zeros((SIZE[1], SIZE[0], 3), np.uint8)
    for number, (x, y) in enumerate((x, y) for x in range(5, 1500, 124) for y in range(5, 900, 109)):
        cv2.ellipse(pixels, (x, y), (35, 20), number * 37, 0, 360, (0, 255, 0) if number % 7 else (255, 0, 0), -1)
    cv2.line(pixels, (100, 980), (1400, 1060), (0, 255, 0), 16)
    truth = [
        Instance(shapely.MultiPolygon([part]), name)
        for name, channel in CHANNELS.items()
        for part in trace_exact(pixels[..., channel] > 128).geoms
    ]
    return pixels, truth


def run_recipe(pixels, **settings):
    return prelabel(
        pixels, "text", **{"detector": "colour", "segmenter": "blob", "prompts": ["red", "green"], **settings}
    )


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"tiling": "whole"},
        {"tiling": "stitch", "columns": 4, "rows": 3},
        {"columns": 5, "rows": 4, "overlap": 0.02},
    ],
)
def test_every_object_comes_out_once_whole_and_named(scene, settings):
    pixels, truth = scene
    report = summarize([pair_up(truth, run_recipe(pixels, **settings), SIZE)])
    assert [measures.f1 for measures in report.classes.values()] == [1, 1]
    assert report.overall.fixes_per_100 == 0


def test_an_object_that_was_detected_on_one_side_of_a_seam_only_is_completed():
    pixels = np.zeros((400, 1000, 3), np.uint8)
    pixels[100:140, 440:510, 0] = 255
    (found,) = run_recipe(pixels, detector_model="50", columns=2, rows=1, overlap=0.01, object_size=70)
    assert found.geometry.bounds == (440, 100, 510, 140)


def test_everything_needs_no_prompt_and_names_nothing(scene):
    found = run_recipe(scene[0][100:500, 100:500], prompts=[], find="everything", object_size=70)
    assert len(found) > 8 and {instance.label for instance in found} == {None}


def test_a_prompt_can_differ_from_the_class_name(scene):
    assert {instance.label for instance in run_recipe(scene[0], prompts=["Weed seed = red"])} == {"Weed seed"}


def test_the_threshold_can_be_raised(scene):
    assert run_recipe(scene[0], threshold=0.95) == []


def test_objects_centred_in_an_ignored_region_are_left_out(scene):
    found = run_recipe(scene[0], tiling="whole", ignore=[(0, 0, 700, 1100)])
    assert found and min(instance.geometry.centroid.x for instance in found) >= 700


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (800, 800)])
def test_an_empty_photo_gives_nothing(shape):
    assert run_recipe(np.zeros((*shape, 3), np.uint8)) == []


def test_progress_only_rises(scene):
    shares = []
    run_recipe(scene[0], progress=lambda share, message: shares.append(share))
    assert len(shares) > 5 and shares == sorted(shares) and shares[-1] <= 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prompts": []}, "needs a prompt"),
        ({"prompts": ["wheat="]}, "must be words"),
        ({"detector": "yolo"}, "Detector: choose one of grounding-dino, owl-vit"),
        ({"overlap": float("nan")}, "Overlap: "),
        ({"ignore": [(5, 5, 1, 9)]}, "left < right"),
        ({"colums": 3}, "no setting 'colums'; it has .*columns"),
    ],
)
def test_a_wrong_setting_is_named(scene, settings, message):
    with pytest.raises(RecipeError, match=message):
        run_recipe(scene[0], **settings)


def test_an_unknown_recipe_and_pixels_that_are_not_rgb_are_refused():
    with pytest.raises(RecipeError, match="choose one of belt, text"):
        prelabel("photo.jpg", "blet")
    with pytest.raises(PhotoError, match="uint8 RGB"):
        run_recipe(np.zeros((10, 10), np.uint8))


def test_a_detector_that_cannot_load_names_the_others_and_is_not_replaced(scene):
    detectors.register("broken", "no_such_package:load")
    with pytest.raises(ModelError, match=r"no_such_package.*grounding-dino or owl-vit or colour"):
        run_recipe(scene[0], detector="broken")


def test_an_installed_package_registers_through_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "lab_models.py").write_text("def load(model, progress):\n    return f'loaded {model}'\n")
    (info := tmp_path / "lab_models-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lab-models\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[grainmark.detectors]\nlab = lab_models:load\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert Registry("detector").load("lab", "weights") == "loaded weights"


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_setting_describes_itself_and_model_names_are_for_admins(recipe):
    for field in list_setting_fields(recipe):
        assert field.title and field.description
        assert field.admin or not field.name.endswith("model")


def test_settings_are_checked_without_torch():
    code = (
        "import sys; from labeling.recipes import RECIPES, fields;"
        "[fields.list_setting_fields(name) for name in RECIPES];"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
