"""Both recipes with the real models."""

import numpy as np
import pytest
import shapely
from click.testing import CliRunner

from backend.cli import main
from labeling.formats.coco import read_coco
from labeling.metrics import pair_up, summarize
from labeling.recipes import prelabel
from tests.support.plant_scenes import draw_rows, draw_tray

pytestmark = pytest.mark.models

# The middle of each rosette on the real tray, row by row, model-labelled. The two smallest are 30 pixels wide.
ROSETTES = [
    *[(434, 180), (790, 255), (1322, 180), (2230, 255)],
    *[(480, 718), (816, 755), (1250, 715), (1715, 830), (2205, 830)],
    *[(412, 1225), (822, 1165), (1295, 1165), (1762, 1185), (2222, 1205)],
    *[(404, 1520), (800, 1570), (1275, 1625), (1720, 1635), (2250, 1580)],
]


@pytest.mark.parametrize("options", ["--recipe seedlings", "--recipe plants --detector owl-vit"])
def test_each_rosette_of_the_real_tray_is_one_object_and_nothing_else_is(shared, tmp_path, options):
    photo, out = shared / "data/plants/arabidopsis_tray.jpg", tmp_path / "out.json"
    assert CliRunner().invoke(main, ["prelabel", str(photo), "--out", str(out), *options.split()]).exit_code == 0
    hulls = np.array([plant.geometry.convex_hull for plant in read_coco(out).photos[0].instances])
    holds = shapely.contains(hulls[:, None], shapely.points(ROSETTES))
    assert (holds.sum(0) == 1).all() and (holds.sum(1) == 1).all()


def test_touching_seedlings_are_outlined_apart():
    scene = draw_rows(7, 6, 1, growth=1.2)
    measures = summarize([pair_up(scene.plants, prelabel(scene.pixels, "seedlings"), scene.size)]).overall
    assert measures.f1 == 1 and measures.dice > 0.9


@pytest.mark.parametrize(
    "settings",
    [
        {"suppression": "greedy", "hints": "box", "enhance_green": False},
        {"suppression": "soft-linear", "point_rule": "entropy", "edges": "sam"},
        {"suppression": "soft-gaussian", "point_rule": "random", "hints": "points", "positive_points": 3},
    ],
)
def test_the_papers_baselines_outline_and_name_the_plants(settings):
    scene = draw_tray(1, 2, 1, 250)
    found = prelabel(scene.pixels, "plants", detector="owl-vit", prompts=["cress=a green plant"], **settings)
    assert [plant.label for plant in found] == ["cress"] * len(scene.plants)
    assert summarize([pair_up(scene.plants, found, scene.size)]).overall.f1 == 1
