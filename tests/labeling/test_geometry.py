import numpy as np
import pytest
import shapely

from labeling.errors import GeometryError
from labeling.geometry import find_overlaps, from_coordinates, repair_geometry, to_coordinates
from labeling.masks import to_mask, trace_exact, trace_smooth
from labeling.packing import pack, unpack, unpack_many

SIZE = (9000, 7000)


def generate_masks(count):
    rng = np.random.default_rng(0)
    masks = (rng.random(rng.integers(1, 16, 2)) < rng.random() for _ in range(count))
    return [mask for mask in masks if mask.any()]


def generate_scribbles(count):
    rng = np.random.default_rng(1)
    return [from_coordinates([[rng.uniform(-20, 100, (rng.integers(6, 20), 2)).tolist()]]) for _ in range(count)]


def test_any_mask_survives_tracing_storing_and_filling():
    for mask in generate_masks(300):
        stored = unpack(pack(repair_geometry(trace_exact(mask, (30, 40)), SIZE)))
        assert stored.is_valid
        assert stored.area == mask.sum()
        assert (to_mask(stored, (30, 40, 30 + mask.shape[1], 40 + mask.shape[0])) == mask).all()


def test_smooth_outline_keeps_the_area_of_a_disc():
    ys, xs = np.mgrid[:40, :40] + 0.5
    disc = trace_smooth(15 - np.hypot(xs - 20, ys - 20), origin_xy=(100, 200), scale=2, tolerance=0.02)
    assert disc.area == pytest.approx(np.pi * 30**2, rel=0.003)
    assert disc.centroid.coords[0] == pytest.approx((140, 240), abs=0.02)


def test_mask_holds_the_pixels_whose_centres_are_inside():
    ys, xs = np.mgrid[10:70, 5:60] + 0.5
    for scribble in generate_scribbles(50):
        shape = shapely.MultiPolygon([shapely.convex_hull(scribble)])
        assert (to_mask(shape, (5, 10, 60, 70)) == shapely.contains_xy(shape, xs, ys)).all()


def test_repaired_shapes_are_valid_inside_the_photo_and_stored_exactly():
    repaired = [repair_geometry(scribble, (80, 80)) for scribble in generate_scribbles(200)]
    for shape, stored in zip(repaired, unpack_many([pack(shape) for shape in repaired]), strict=True):
        assert stored.is_valid
        assert stored.equals_exact(shape, 0)
        assert stored.within(shapely.box(0, 0, 80, 80))
        assert from_coordinates(to_coordinates(stored)).equals_exact(stored, 0)


def test_bow_tie_keeps_both_halves():
    assert repair_geometry(from_coordinates([[[[0, 0], [10, 10], [10, 0], [0, 10]]]]), SIZE).area == 50


@pytest.mark.parametrize(
    ("ring", "reason"),
    [
        ([[0, 0], [5, 5], [10, 10]], "no area"),
        ([[0, 0], [5, 5]], "at least 3 points"),
        ([[-9, -9], [-1, -9], [-1, -1]], "outside the photo"),
        ([[0, 0], [5, float("nan")], [9, 0]], "not a number"),
        ([[0, 0], "x", [9, 0]], "list of parts"),
        (np.zeros((100_001, 2)), "the limit is 100,000"),
        (np.random.default_rng(2).uniform(0, 5000, (5000, 2)), "crosses itself"),
    ],
)
def test_hopeless_shape_is_refused_with_its_reason(ring, reason):
    with pytest.raises(GeometryError, match=reason):
        repair_geometry(from_coordinates([[ring]]), SIZE)


@pytest.mark.parametrize("text", ["", "??", "??????,", "?????_", "??é?????", "?????? ??????"])
def test_damaged_packed_text_is_refused(text):
    with pytest.raises(GeometryError):
        unpack(text)


def test_overlaps_leaves_out_shapes_that_only_touch():
    first, touching, covering = (shapely.MultiPolygon([shapely.box(x, 0, x + 10, 10)]) for x in (0, 10, 6))
    assert [values.tolist() for values in find_overlaps([first], [touching, covering])] == [[0], [1], [40.0]]


def make_star(vertex_count):
    angles = np.arange(vertex_count) * 2 * np.pi / vertex_count
    radii = np.resize([2500, 100], vertex_count)
    return 3000 + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize(
    ("ring", "reason"),
    [
        (make_star(20_000), "too tangled"),
        (np.column_stack([np.random.default_rng(3).uniform(0, 5000, 2000), np.zeros(2000)]), "retraces itself"),
    ],
)
def test_ring_that_would_take_quadratic_time_is_refused(ring, reason):
    with pytest.raises(GeometryError, match=reason):
        repair_geometry(from_coordinates([[ring]]), SIZE)


def test_zigzag_with_thousands_of_crossings_keeps_each_tooth():
    teeth = np.column_stack([np.arange(4001) * 2, np.resize([0, 200], 4001)])
    repaired = repair_geometry(from_coordinates([[[*teeth, [8000, 100], [0, 100]]]]), SIZE)
    assert (len(repaired.geoms), repaired.area) == (4001, 4000 * 100)


def test_overlapping_parts_are_united():
    bow_tie, box = [[0, 0], [10, 10], [10, 0], [0, 10]], [[0, 0], [5, 0], [5, 10], [0, 10]]
    assert repair_geometry(from_coordinates([[bow_tie], [box]]), SIZE).area == 75
