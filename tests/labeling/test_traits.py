import math

import numpy as np
import pytest
import shapely
from pytest import approx
from shapely import affinity
from skimage.feature import graycomatrix, graycoprops

from labeling.errors import InsufficientDataError
from labeling.masks import to_mask, trace_exact
from labeling.traits import TRAITS, measure, to_millimetres
from labeling.traits.unusual import MAP_SAMPLE, compute_bhattacharyya_distance, compute_tsne_map, find_unusual

NAMES = [trait.name for trait in TRAITS]
DISC = shapely.Point(100, 100).buffer(50, quad_segs=64)


def measure_shape(shape, pixels=None):
    pixels = np.zeros((200, 200, 3), np.uint8) if pixels is None else pixels
    geometry = shapely.multipolygons(shapely.get_parts(shape))
    return dict(zip(NAMES, measure(pixels, [geometry])[0], strict=True))


def assert_traits(found, tolerance=1e-6, **expected):
    assert {name: found[name] for name in expected} == approx(expected, rel=tolerance, abs=1e-6)


def make_gray_image(rows):
    return np.array(rows, np.uint8)[..., None].repeat(3, axis=2)


def generate_normal_traits(count, seed=0):
    return np.random.default_rng(seed).normal(100, 5, (count, len(TRAITS)))


def test_a_disc():
    expected = {"area": math.pi * 50**2, "perimeter": math.tau * 50, "length": 100, "width": 100}
    assert_traits(measure_shape(DISC), 1e-3, **expected, solidity=1, eccentricity=0, circularity=1)


def test_the_steps_of_a_mask_do_not_lengthen_a_discs_outline():
    traced = trace_exact(to_mask(shapely.MultiPolygon([DISC])))
    assert traced.length == 400
    assert_traits(measure_shape(traced), 0.03, perimeter=math.tau * 50, circularity=1, solidity=1)


@pytest.mark.parametrize("degrees", [0, 30, 90])
def test_a_rectangle_at_any_angle(degrees):
    found = measure_shape(affinity.rotate(shapely.box(50, 70, 150, 130), degrees))
    assert_traits(found, area=6000, perimeter=320, length=100, width=60, solidity=1)
    assert_traits(found, eccentricity=0.8, circularity=4 * math.pi * 6000 / 320**2)


def test_a_notch_a_hole_and_a_gap_lower_the_solidity():
    square = shapely.box(0, 0, 20, 20)
    assert_traits(measure_shape(square - shapely.box(10, 10, 20, 20)), area=300, perimeter=80, solidity=300 / 350)
    assert_traits(
        measure_shape(square - shapely.box(5, 5, 15, 15)), area=300, perimeter=120, solidity=0.75, eccentricity=0
    )
    assert_traits(measure_shape(square | shapely.box(40, 0, 60, 20)), area=800, length=60, width=20, solidity=2 / 3)


def test_colour_and_texture_are_of_the_objects_own_pixels():
    pixels = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    pixels[to_mask(shapely.MultiPolygon([DISC]), (0, 0, 200, 200))] = 40, 120, 30
    found = measure_shape(DISC, pixels)
    assert_traits(found, red=40, green=120, blue=30, exg=170)
    assert_traits(found, contrast=0, dissimilarity=0, homogeneity=1, energy=1, correlation=1, second_moment=1)


def test_the_texture_of_four_pixels():
    # Of the six pairs, four are (0, 2), one is (0, 0) and one is (2, 2): the matrix is [[1, 2], [2, 1]] / 6.
    found = measure_shape(shapely.box(0, 0, 2, 2), make_gray_image([[0, 2], [0, 2]]))
    assert_traits(found, contrast=8 / 3, dissimilarity=4 / 3, homogeneity=1 / 3 + 2 / 15, correlation=-1 / 3)
    assert_traits(found, second_moment=10 / 36, energy=math.sqrt(10) / 6)


def test_the_texture_of_a_box_is_scikit_images():
    levels = np.random.default_rng(0).integers(0, 256, (30, 40), np.uint8)
    matrix = graycomatrix(levels, [1], np.arange(4) * np.pi / 4, symmetric=True).sum(axis=3, keepdims=True)
    theirs = {name: name for name in NAMES[-6:]} | {"second_moment": "ASM"}
    expected = {name: graycoprops(matrix, other).item() for name, other in theirs.items()}
    assert_traits(measure_shape(shapely.box(0, 0, 40, 30), make_gray_image(levels)), **expected)


def test_a_speck_has_a_shape_but_no_texture_and_no_score():
    speck = measure_shape(shapely.box(5, 5, 6, 6))
    assert speck["area"] == 1
    assert math.isnan(speck["contrast"])
    scores = find_unusual(np.vstack([list(speck.values()), generate_normal_traits(100)])).scores
    assert np.flatnonzero(np.isnan(scores)).tolist() == [0]


def test_only_sizes_change_with_the_scale():
    assert to_millimetres(np.ones((1, len(TRAITS))), 0.5).tolist() == [[0.25, 0.5, 0.5, 0.5] + [1] * 13]


def test_the_bhattacharyya_distance_of_cases_worked_on_paper():
    sample = np.array([-1.0, 0, 1])
    assert compute_bhattacharyya_distance(sample, sample) == 0
    assert compute_bhattacharyya_distance(sample, sample + 4) == approx(4**2 / 8)
    assert compute_bhattacharyya_distance(sample, sample * 2) == approx(math.log(5 / 4) / 2)
    assert (
        compute_bhattacharyya_distance(sample, sample[:1]) is compute_bhattacharyya_distance(sample, np.ones(3)) is None
    )


@pytest.mark.parametrize(("count", "planted"), [(30, 1), (200, 10)])
def test_planted_objects_score_lowest_whatever_the_unit(count, planted):
    values = generate_normal_traits(count)
    values[:planted, :4] /= 2
    verdict = find_unusual(values)
    assert set(np.argsort(verdict.scores)[:planted]) == set(range(planted))
    assert verdict.unusual[:planted].all()
    assert verdict.unusual[planted:].mean() < 0.1
    assert verdict.silhouette > 0.5
    assert find_unusual(to_millimetres(values, 0.03)).scores == approx(verdict.scores, abs=0.01)


def test_too_few_or_identical_objects_get_a_message():
    with pytest.raises(InsufficientDataError, match="at least 30 objects, and this has 29"):
        find_unusual(generate_normal_traits(29))
    with pytest.raises(InsufficientDataError, match="No object stands apart"):
        find_unusual(generate_normal_traits(1).repeat(100, axis=0))


@pytest.mark.slow
def test_of_100000_objects_all_are_scored_and_the_oddest_are_on_the_map():
    values = generate_normal_traits(100_000)
    values[-20:, 7:10] += 60
    scores = find_unusual(values).scores
    rows, points = compute_tsne_map(values, scores)
    assert np.isfinite(scores).all()
    assert points.shape == (MAP_SAMPLE, 2)
    assert set(rows[:20]) == set(range(99_980, 100_000))
