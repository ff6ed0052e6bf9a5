"""The belt recipe's steps around the models. The network's maps are replaced by the exact training targets."""

import cv2
import numpy as np
import pytest
import shapely

from labeling.foreground import find_foreground
from labeling.geometry import as_multipolygon
from labeling.models.belt_maps import Channel
from labeling.photo_defects import find_photo_defects
from labeling.recipes.belt.appendages import verify_appendages
from labeling.recipes.belt.decoding import Detection, decode_maps
from labeling.recipes.belt.instance_set import AcceptedObject
from labeling.recipes.belt.legs import find_animals
from labeling.recipes.belt.postprocessing import postprocess_instances
from labeling.recipes.belt.proposals import propose_regions
from labeling.recipes.belt.refinement import refine_small_detections
from labeling.recipes.belt.scanning import Scanner
from labeling.recipes.belt.scene import analyze_scene
from labeling.recipes.belt.settings import BeltSettings
from labeling.training.scenes import SUPERSAMPLING, Scene
from labeling.training.targets import Layer, encode_sample
from tests.labeling.test_belt import assert_each_once, make_oval, paint_belt


def rasterize_labels(shapes, size, scale=1):
    labels = np.zeros((size[1] * scale, size[0] * scale), np.int32)
    for label, shape in enumerate(shapes, 1):
        points = ((shapely.get_coordinates(shape) * scale - 0.5) * 16).round().astype(np.int32)
        cv2.fillPoly(labels, [points], label, shift=4)
    return labels


def compute_exact_maps(labels):
    """`labels` has SUPERSAMPLING times the resolution of the result."""
    pixels = np.zeros((*np.floor_divide(labels.shape, SUPERSAMPLING), 3), np.uint8)
    maps = np.zeros((len(Channel), *pixels.shape[:2]), np.float32)
    maps[: Channel.ERROR] = encode_sample(Scene(pixels, labels, labels > 0))[Layer.BODY : Layer.WEIGHT] / 255
    return maps


def create_grid(count, step, length, seed=0):
    angles = iter(np.random.default_rng(seed).uniform(0, 180, count**2))
    return [make_oval((x + 1) * step, (y + 1) * step, length, next(angles)) for x in range(count) for y in range(count)]


def as_shapes(polygons):
    return np.array([as_multipolygon(polygon) for polygon in polygons], object)


def test_touching_seeds_of_any_size_are_decoded_one_by_one():
    seeds = [
        make_oval(40, 40, 50),
        make_oval(90, 40, 50),
        make_oval(40, 65, 50),
        make_oval(90, 58, 12, 0, 0.9),
        make_oval(100, 110, 90, 0, 0.15),
    ]
    assert_each_once(decode_maps(compute_exact_maps(rasterize_labels(seeds, (160, 128), SUPERSAMPLING))), seeds, 0.8)


@pytest.mark.parametrize("seed", range(3))
def test_a_tiled_scan_finds_each_object_once(seed):
    def predict_maps(images):
        masks = [cv2.resize(image[..., 0], None, fx=SUPERSAMPLING, fy=SUPERSAMPLING) > 100 for image in images]
        return [compute_exact_maps(cv2.connectedComponents(mask.view(np.uint8))[1]) for mask in masks]

    rng = np.random.default_rng(seed)
    grains = [make_oval(x + rng.uniform(-5, 5), 50, 50, rng.uniform(0, 180)) for x in range(50, 2000, 65)]
    assert_each_once(Scanner(paint_belt((2050, 100), grains), predict_maps).scan_photo(1), grains, 0.85)


def test_a_faint_peak_is_scanned_again_and_each_object_is_kept_once():
    def predict_maps(images):
        return [predict_image(image[..., 0]) for image in images]

    def predict_image(red):
        """Like the network, it only suspects what is under 60 pixels in area."""
        _, labels, stats, centers = cv2.connectedComponentsWithStats((red > 100).view(np.uint8))
        is_small = stats[:, cv2.CC_STAT_AREA] < 60
        maps = compute_exact_maps(np.kron(labels * ~is_small[labels], np.ones((SUPERSAMPLING,) * 2, np.int32)))
        maps[Channel.BODY, *centers[is_small].astype(int).T[::-1]] = 0.2
        return maps

    objects = [make_oval(150, 100, 200), make_oval(330, 100, 28, 0, 0.8), make_oval(356, 122, 28, 0, 0.8)]
    scanner = Scanner(paint_belt((480, 240), objects), predict_maps)
    detections = scanner.scan_photo(4)
    assert sum(each.confidence > 0.5 for each in detections) == 1
    assert_each_once([each for each in refine_small_detections(scanner, detections) if each.score > 0.5], objects, 0.8)


def test_foreground_is_proposed_seed_by_seed():
    grains = [make_oval(60 + 98 * index, 60, 100) for index in range(4)]
    proposals = propose_regions(rasterize_labels(grains, (420, 120)) > 0, 1, min_width=7, min_length=20)
    assert sorted(proposal.center[0] for proposal in proposals) == pytest.approx([60, 158, 256, 354], abs=3)


@pytest.mark.parametrize(
    ("neighbor", "is_kept"),
    [
        (shapely.box(255, 196, 400, 204), True),  # an awn
        (shapely.box(196, 225, 204, 390), False),  # a straw against its side
        (make_oval(200, 255, 80, 0, 0.7), False),  # another seed
    ],
)
def test_only_an_awn_stays_attached_to_a_grain(neighbor, is_kept):
    grain = make_oval(200, 200, 120)
    detection = Detection(as_multipolygon(grain | neighbor), score=0.9, body=as_multipolygon(grain), pixel_size=2)
    verified = verify_appendages(paint_belt((450, 400), [grain], [neighbor]), detection)
    assert verified.geometry.contains(neighbor.centroid) == is_kept


def test_an_insect_is_found_without_a_model_and_a_cluster_of_grains_is_no_insect():
    legs = [shapely.LineString([(x, 200), (x + 15, 300), (x, 400)]).buffer(4) for x in (330, 385, 440)]
    insect = shapely.union_all([make_oval(400, 300, 220, plumpness=0.35), *legs])
    cluster = [
        make_oval(700, 300, 140),
        make_oval(700, 200, 140, 90),
        make_oval(700, 400, 140, 90),
        make_oval(835, 300, 140),
    ]
    scene = analyze_scene(paint_belt((1000, 600), cluster, [insect]), [], BeltSettings())
    [(body, whole)] = find_animals(scene, [])
    assert (whole & insect).area > 0.95 * insect.area
    assert np.ptp(body[:, 1]) < 110


@pytest.mark.parametrize("seed", range(5))
def test_instances_never_overlap(seed):
    grains = create_grid(5, 70, 100, seed)
    objects = [AcceptedObject(shapely.get_coordinates(grain)[:-1], 0.95, 1, (0, 0, 0)) for grain in grains]
    shapes = [instance.geometry for instance in postprocess_instances(objects, grains[0].area, body_only=False)]
    assert len(shapes) == len(grains)
    assert shapely.area(shapes).sum() == pytest.approx(shapely.union_all(shapes).area)


def get_defect_kinds(pixels, grains):
    shapes = as_shapes(grains)
    return [defect.kind for defect in find_photo_defects(pixels, shapes, find_foreground(pixels, shapes))]


def test_photo_defects_are_named():
    grains = create_grid(6, 130, 100)
    pixels = paint_belt((900, 900), grains)
    assert get_defect_kinds(pixels, grains) == []
    assert get_defect_kinds(cv2.GaussianBlur(pixels, (0, 0), 5), grains) == ["blur"]
    assert get_defect_kinds(cv2.circle(pixels.copy(), (450, 450), 120, (255, 255, 255), -1), grains) == ["glare"]

    heap = [make_oval(100 + 60 * x + 30 * (y % 2), 100 + 52 * y, 64, 0, 1) for x in range(8) for y in range(8)]
    assert "heap" in get_defect_kinds(paint_belt((900, 900), heap), heap)
    clutter = cv2.resize(np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8), (900, 900))
    assert get_defect_kinds(clutter, []) == ["background"]
