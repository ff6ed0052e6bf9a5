"""The belt recipe with the shipped network and the real SAM 2.1, on drawn photos and real ones."""

import cv2
import numpy as np
import pytest
import shapely
from shapely import affinity

from labeling.demo import BELT, draw_belt
from labeling.errors import PhotoWarning
from labeling.formats.coco import read_coco
from labeling.metrics import pair_up, summarize
from labeling.recipes import prelabel
from tests.support.hard_belts import compose_hard_belt

pytestmark = pytest.mark.models
GRAIN, WEED = (206, 160, 98), (158, 74, 44)


def make_oval(x, y, length, degrees=0, plumpness=0.5):
    return affinity.rotate(affinity.scale(shapely.Point(x, y).buffer(length / 2), 1, plumpness), degrees)


def paint_belt(size, grains=(), weeds=(), belt=BELT):
    pixels = np.full((size[1], size[0], 3), belt, np.uint8)
    for shapes, colour in (grains, GRAIN), (weeds, WEED):
        for shape in shapes:
            points = ((shapely.get_coordinates(shape) - 0.5) * 16).round().astype(np.int32)
            cv2.fillPoly(pixels, [points], colour, shift=4)
    noise = np.random.default_rng(0).integers(0, 6, pixels.shape, np.uint8)
    return cv2.add(cv2.GaussianBlur(pixels, (0, 0), 0.8), noise)


def assert_each_once(found, shapes, least_iou=0.9):
    outlines = np.array([instance.geometry for instance in found])
    assert len(outlines) == len(shapes)
    for shape in shapes:
        ious = shapely.area(shapely.intersection(outlines, shape)) / shapely.area(shapely.union(outlines, shape))
        assert ious.max() > least_iou, shape.centroid


def test_every_object_comes_out_once_whole_and_without_its_shadow():
    pixels, drawn = draw_belt((2400, 1800), seed=3)
    found = prelabel(pixels)
    assert_each_once(found, [instance.geometry for instance in drawn])
    assert all(instance.label is None and 0 < instance.score <= 1 for instance in found)


def test_a_chain_of_touching_grains_is_parted_however_far_it_runs():
    grains = [make_oval(70 + 100 * number, 120, 100) for number in range(22)]
    assert_each_once(prelabel(paint_belt((2300, 240), grains)), grains)


def test_objects_cut_by_the_border_are_kept_up_to_it():
    places = [(10, 300), (790, 300), (400, 5), (400, 595), (15, 12), (785, 590), (250, 250), (550, 380), (400, 300)]
    grains = [make_oval(x, y, 120, 20 * number) for number, (x, y) in enumerate(places)]
    visible = [grain.intersection(shapely.box(0, 0, 800, 600)) for grain in grains]
    assert_each_once(prelabel(paint_belt((800, 600), grains)), visible)


@pytest.mark.parametrize(("length", "least_iou"), [(20, 0.7), (60, 0.9), (300, 0.97), (1100, 0.98)])
def test_the_size_needs_no_hint(length, least_iou):
    step = round(1.4 * length)
    grains = [
        make_oval((x + 0.5) * step, (y + 0.5) * step, length, 50 * x + 30 * y) for x in range(3) for y in range(2)
    ]
    assert_each_once(prelabel(paint_belt((max(400, 3 * step), max(300, 2 * step)), grains)), grains, least_iou)


@pytest.fixture(scope="module")
def mixed():
    """Grains of 200 px. The weed seeds are of 30 px, and the first touches a grain."""
    grains = [make_oval(150 + 280 * x, 150 + 250 * y, 200) for x in range(4) for y in range(2)]
    weeds = [make_oval(150, 214, 30, 90, 0.8), make_oval(570, 280, 30, 40, 0.8), make_oval(850, 540, 30, 0, 0.8)]
    return paint_belt((1150, 600), grains, weeds), grains, weeds


def test_small_seeds_are_found_among_large_ones(mixed):
    pixels, grains, weeds = mixed
    assert_each_once(prelabel(pixels), grains + weeds, 0.75)


def test_small_black_seeds_in_the_shadows_of_grains_on_a_gray_belt_are_found():
    grains = [make_oval(170 + 300 * x, 130 + 250 * y, 200) for x in range(4) for y in range(2)]
    seeds = [make_oval(grain.centroid.x, grain.centroid.y + 61, 28, 0, 0.75) for grain in grains[::2]]
    pixels, shadow = paint_belt((1250, 560), grains, belt=(58, 61, 65)), np.zeros((560, 1250), np.float32)
    is_belt = pixels[..., 0] < 100
    shadow[14:] = ~is_belt[:-14]
    pixels[is_belt] = (pixels * (1 - 0.4 * cv2.GaussianBlur(shadow, (0, 0), 9))[..., None])[is_belt]
    for seed in seeds:
        cv2.fillPoly(pixels, [(shapely.get_coordinates(seed) * 16 - 8).astype(np.int32)], (30, 20, 24), shift=4)
    assert_each_once(prelabel(cv2.GaussianBlur(pixels, (0, 0), 0.7)), grains + seeds, 0.7)


def test_what_is_shorter_than_the_smallest_object_is_left_out(mixed):
    pixels, grains, _ = mixed
    assert_each_once(prelabel(pixels, smallest_object=50), grains)


def test_a_lower_smallest_object_finds_what_would_be_dust():
    grains, specks = [make_oval(150 + 280 * x, 150, 200) for x in range(3)], [make_oval(300, 300, 12, 0, 0.8)]
    pixels = paint_belt((900, 400), grains, specks)
    assert_each_once(prelabel(pixels), grains)
    assert_each_once(prelabel(pixels, smallest_object=8), grains + specks, 0.6)


def test_an_ignored_region_neither_gives_objects_nor_spoils_the_rest(mixed):
    pixels, grains, weeds = mixed
    clutter = cv2.resize(np.random.default_rng(0).integers(0, 256, (30, 60, 3), np.uint8), (1400, 600))
    found = prelabel(np.hstack([pixels, clutter]), ignore=[(1150, 0, 2550, 600)])
    assert_each_once(found, grains + weeds, 0.75)


@pytest.mark.parametrize("belt", [(0, 0, 0), (250, 250, 250), (62, 66, 70), BELT])
@pytest.mark.parametrize("size", [(1, 1), (3, 500), (640, 480)])
def test_a_blank_photo_gives_nothing(belt, size):
    assert prelabel(paint_belt(size, belt=belt)) == []


@pytest.mark.parametrize("colour", ["navy", "bright", "grey"])
def test_an_empty_belt_with_weave_and_dust_gives_nothing(shared, colour):
    assert prelabel(compose_hard_belt(f"empty-{colour}", 1)[0]) == []


def test_a_photo_without_a_plain_background_names_a_better_recipe():
    clutter = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
    with pytest.warns(PhotoWarning, match=r"no plain background.*text recipe"):
        prelabel(cv2.resize(clutter, (1000, 800), interpolation=cv2.INTER_CUBIC))


def test_a_tray_of_plants_gets_a_warning_and_keeps_what_was_found(shared):
    with pytest.warns(PhotoWarning, match="no plain background"):
        assert prelabel(shared / "data" / "plants" / "arabidopsis_tray.jpg")


@pytest.mark.parametrize("name", ["dark-packed-on-white", "dark-long-on-white", "hairy-on-blue", "tufted-on-blue"])
def test_dark_hairy_and_tufted_seeds_are_one_object_each(shared, name):
    directory = shared / "data" / "composed"
    [truth] = [photo for photo in read_coco(directory / "truth.coco.json").photos if photo.name == f"{name}.jpg"]
    summary = summarize([pair_up(truth.instances, prelabel(directory / truth.name), truth.size)]).overall
    assert min(summary.recall, summary.precision) > 0.97


def test_body_only_leaves_out_the_hairs(shared):
    path = shared / "data" / "composed" / "hairy-on-blue.jpg"
    wholes, bodies = ([each.geometry.area for each in prelabel(path, body_only=value)] for value in (False, True))
    assert len(bodies) == len(wholes) == 6
    assert max(bodies) < min(wholes) / 2


@pytest.mark.parametrize(("name", "count"), [("1_001.jpg", 19), ("1_002.jpg", 13), ("BL.jpg", 10)])
def test_counted_scans_come_out_exact(shared, name, count):
    assert len(prelabel(shared / "data" / "scans" / name)) == count


@pytest.mark.parametrize("case", ["glare", "blur"])
def test_hard_belts_lose_no_object(shared, case):
    photo, truth = compose_hard_belt(case, 1)
    assert_each_once(prelabel(photo), [true.geometry for true in read_coco(truth).photos[0].instances], 0.5)


def test_an_insect_is_one_object_with_its_legs():
    legs = [shapely.LineString([(x, 200), (x + 15, 300), (x, 400)]).buffer(4) for x in (330, 385, 440)]
    insect = shapely.union_all([make_oval(400, 300, 220, plumpness=0.35), *legs])
    grains = [make_oval(100 + 200 * x, y, 140) for x in range(4) for y in (80, 520)]
    assert_each_once(prelabel(paint_belt((800, 600), grains, [insect])), [*grains, insect], 0.85)


def test_progress_only_rises(mixed):
    shares = []
    prelabel(mixed[0], progress=lambda share, _: shares.append(share))
    assert len(shares) > 2
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] <= 1
