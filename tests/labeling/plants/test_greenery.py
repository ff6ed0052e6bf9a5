"""What colour alone decides, with no model."""

import cv2
import numpy as np
import pytest

from labeling.errors import RecipeError
from labeling.instances import Instance
from labeling.masks import trace_exact
from labeling.metrics import pair_up, summarize
from labeling.progress import ignore_progress
from labeling.recipes import parse_recipe_settings, prelabel
from labeling.recipes.plants.assignment import assign_regions
from labeling.recipes.vegetation import analysis
from labeling.recipes.vegetation.colour import compute_excess_green_minus_red, enhance_green
from labeling.recipes.vegetation.mosaic import MaskPrediction
from labeling.recipes.vegetation.outlines import build_outlines
from labeling.recipes.vegetation.settings import VegetationSettings
from labeling.recipes.vegetation.splitting import split_clusters
from tests.support.plant_scenes import draw_rows, draw_tray

SETTINGS = VegetationSettings()
LEAF = 70, 160, 60


def segment_by_color(view, progress=None):
    plants = [plant for clump in split_clusters(view.clusters) for plant in clump]
    return [Instance(trace_exact(plant.mask, plant.box[:2])) for plant in plants]


def score_scene(scene, pixels):
    found = analysis.find_plants_in_photo(pixels, SETTINGS, segment_by_color, ignore_progress)
    return summarize([pair_up(scene.plants, found, scene.size)]).overall


def draw_crosses(*xs):
    """Plants of four leaves, 81 pixels wide."""
    pixels = np.full((120, 400, 3), (90, 70, 60), np.uint8)
    for x in xs:
        pixels[54:67, x - 40 : x + 41] = pixels[20:101, x - 6 : x + 7] = LEAF
    return pixels


def test_the_indices_of_a_leaf_and_of_soil():
    pixels = np.uint8([[[50, 120, 40], [100, 80, 60]]])
    assert compute_excess_green_minus_red(pixels)[0] == pytest.approx([200, -60], abs=1e-3)
    assert enhance_green(pixels)[0].tolist() == [[50, pytest.approx(142.5, abs=0.5), 40], [100, 80, 60]]


@pytest.mark.parametrize("draw", [lambda: draw_tray(3, 4, 3, 160, unusual=0.2), lambda: draw_rows(3, 8, 2, 100, 1.1)])
@pytest.mark.parametrize("light", [(1, 1, 1), (0.5, 0.5, 0.5), (1, 0.65, 0.95)], ids=["day", "dim", "grow light"])
def test_each_plant_is_one_patch_even_if_yellowed_stunted_or_touching(draw, light):
    scene = draw()
    measures = score_scene(scene, (scene.pixels * light).astype(np.uint8))
    assert measures.f1 == 1 and measures.dice > 0.9


@pytest.mark.parametrize("recipe", ["plants", "seedlings"])
def test_bare_ground_gives_nothing_and_loads_no_model(recipe):
    grounds = [draw_tray(seed, 3, 2, 200, growth=0.001).pixels for seed in range(4)]
    for pixels in *grounds, np.zeros((1, 1, 3), np.uint8), np.full((50, 90, 3), (20, 40, 160), np.uint8):
        assert prelabel(pixels, recipe, segmenter_model="/absent") == []


def test_no_pot_of_the_real_tray_is_green_without_its_plant(shared):
    pixels = cv2.imread(shared / "data/plants/arabidopsis_tray.jpg")[..., ::-1].copy()
    empty_pot, algae = pixels[10:430, 1540:2000], pixels[1650:1860, 1330:1500]
    assert [analysis.analyze_image(part, SETTINGS).clusters for part in (empty_pot, algae)] == [[], []]


def test_a_photo_too_large_for_one_view_gives_each_plant_once(monkeypatch):
    monkeypatch.setattr(analysis, "MAX_SIDE", 640)
    monkeypatch.setattr(analysis, "_OVERLAP", 200)
    for scene in draw_rows(4, 11, 5, 100), draw_tray(4, 2, 2, 500):  # tiled, and shrunk
        measures = score_scene(scene, scene.pixels)
        assert measures.f1 == 1 and measures.dice > 0.9


def test_leaves_without_a_green_stalk_are_one_plant():
    pixels = draw_crosses(80, 300)
    cv2.circle(pixels, (80, 60), 12, (90, 70, 60), -1)
    assert [len(plant.geometry.geoms) for plant in segment_by_color(analysis.analyze_image(pixels, SETTINGS))] == [4, 1]


def test_mending_drops_boxes_on_soil_and_on_a_leaf_and_adds_the_missed_plant():
    view = analysis.analyze_image(draw_crosses(80, 300), SETTINGS)
    boxes = {0: (150, 0, 250, 100), 1: (70, 20, 90, 50), 2: (40, 20, 121, 101)}
    assert [plant.candidate for plant in assign_regions(boxes, view.clusters, view.pixels.shape, mend=True)] == [
        2,
        None,
    ]
    assert [plant.candidate for plant in assign_regions(boxes, view.clusters, view.pixels.shape, mend=False)] == [1, 2]


def test_boxes_on_the_halves_of_a_plant_do_not_split_it():
    view = analysis.analyze_image(draw_crosses(80, 200, 320), SETTINGS)
    boxes = {0: (40, 20, 121, 101), 1: (160, 20, 241, 101), 2: (280, 20, 324, 101), 3: (317, 20, 361, 101)}
    assert [plant.box for plant in assign_regions(boxes, view.clusters, view.pixels.shape, mend=True)][2:] == [
        (280, 20, 361, 101)
    ]


def test_a_far_leaf_belongs_to_the_plant_whose_box_holds_it():
    pixels = draw_crosses(80, 300)
    cv2.circle(pixels, (150, 20), 8, LEAF, -1)
    view = analysis.analyze_image(pixels, SETTINGS)
    assert len(view.clusters) == 3
    plants = assign_regions({0: (40, 10, 160, 101)}, view.clusters, view.pixels.shape, mend=True)
    assert [plant.green.box for plant in plants] == [(40, 12, 159, 101), (260, 20, 341, 101)]


def test_boxes_part_touching_plants_and_what_they_leave_over_is_a_plant_too():
    view = analysis.analyze_image(draw_crosses(80, 161, 242), SETTINGS)
    plants = assign_regions(
        {0: (40, 20, 121, 101), 1: (121, 20, 202, 101)}, view.clusters, view.pixels.shape, mend=True
    )
    assert [plant.green.box[::2] for plant in plants] == [(40, 121), (121, 202), (202, 283)]


def test_sam_adds_a_red_leaf_to_the_green_but_not_the_soil():
    pixels = draw_crosses(80)
    pixels[20:45, 74:87] = 170, 40, 90
    view = analysis.analyze_image(pixels, SETTINGS)
    logits = np.full((120, 120), -5, np.float32)
    logits[52:69, 18:103] = logits[18:103, 52:69] = 5  # two pixels too wide all round
    (outline,) = build_outlines(view, view.clusters, [MaskPrediction((20, 0, 140, 120), logits, 1)], by_colour=True)
    assert outline.area == pytest.approx(2 * 81 * 13 - 13 * 13, rel=0.02)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"beta": 2}, "β: input should be less"), ({"prompts": ["=?"]}, "must be words"), ({"detector": "x"}, "owl-vit")],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(RecipeError, match=message):
        parse_recipe_settings("plants", settings)
