import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import affinity

from labeling.geometry import as_multipolygon, find_overlaps
from labeling.instances import Instance
from labeling.merging import merge_tiles, suppress_overlapping
from labeling.tiling import build_centred_tile, cover, grid

SIZE = 1200, 900
PHOTO = shapely.box(0, 0, *SIZE)
MARGIN = 3


def make_instance(shape, label=None, score=None):
    return Instance(as_multipolygon(shape), label, score)


def scatter_shapes(rng, count=40):
    """Boxes and turned ovals from 20 to 500 px, some running off the photo, none touching."""
    shapes = []
    for length in np.sort(np.exp(rng.uniform(np.log(20), np.log(500), count)))[::-1]:
        width = max(20, length * rng.uniform(0.1, 0.7))
        if rng.random() < 0.5:
            shape = affinity.rotate(shapely.box(-length / 2, -width / 2, length / 2, width / 2), 90 * rng.integers(2))
        else:
            oval = affinity.scale(shapely.Point(0, 0).buffer(0.5, quad_segs=4), length, width)
            shape = affinity.rotate(oval, rng.uniform(0, 180))
        shape = affinity.translate(shape, *rng.uniform((0, 0), SIZE)).intersection(PHOTO)
        if not shapely.dwithin(shape, shapes, 3 * MARGIN).any():
            shapes.append(shape)
    return shapes


def simulate_tile(tile, shapes, rng, jitter):
    """What a model would report: the part inside the tile, with each side of its box off by up to `jitter`."""
    window, found = shapely.box(*tile.box), []
    for piece in shapely.intersection(shapes, window):
        if piece.area > 0:
            old = np.reshape(piece.bounds, (2, 2))
            new = old + rng.uniform(-jitter, jitter, (2, 2))
            if (new[1] > new[0]).all():
                (across, down), (x, y) = (new[1] - new[0]) / (old[1] - old[0]), new[0]
                moved = affinity.translate(
                    affinity.scale(affinity.translate(piece, *-old[0]), across, down, origin=(0, 0)), x, y
                )
                found.append(make_instance(moved.intersection(window)))
    return found


def assert_once_and_whole(shapes, merged, jitter):
    assert len(merged) == len(shapes)
    true, found, shared = find_overlaps(shapes, [instance.geometry for instance in merged])
    for index, shape in enumerate(shapes):
        outline = merged[found[true == index][shared[true == index].argmax()]].geometry
        assert len(outline.geoms) == 1
        assert outline.buffer(MARGIN + 2 * jitter).covers(shape) and shape.buffer(MARGIN + 2 * jitter).covers(outline)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    columns=st.integers(1, 6),
    rows=st.integers(1, 5),
    overlap=st.tuples(st.integers(0, 260), st.integers(0, 260)) | st.just((0, 0)),
    jitter=st.sampled_from([0, 0.5, MARGIN / 2]),  # two views differ by twice this, and MARGIN must cover that
)
def test_each_object_comes_out_once_and_whole_wherever_the_seams_fall(seed, columns, rows, overlap, jitter):
    rng = np.random.default_rng(seed)
    shapes = scatter_shapes(rng)
    found = [(tile, simulate_tile(tile, shapes, rng, jitter)) for tile in grid(SIZE, columns, rows, overlap)]
    assert_once_and_whole(shapes, merge_tiles(found, MARGIN), jitter)


@pytest.mark.parametrize("right", [495, 498, 500, 502, 597, 599, 600, 601, 604])
def test_an_object_that_ends_at_an_edge_of_the_overlap_is_kept(right):
    shapes, rng = [shapely.box(right - 60, 0, right, 40)], np.random.default_rng(right)
    found = [(tile, simulate_tile(tile, shapes, rng, 2)) for tile in grid(SIZE, 2, 1, (100, 0))]
    assert_once_and_whole(shapes, merge_tiles(found, MARGIN), 2)


def test_touching_objects_in_the_overlap_stay_apart():
    shapes = [shapely.box(450 + 30 * step, 100, 480 + 30 * step, 130) for step in range(7)]
    rng = np.random.default_rng(0)
    found = [(tile, simulate_tile(tile, shapes, rng, 1)) for tile in grid(SIZE, 2, 1, (100, 0))]
    assert_once_and_whole(shapes, merge_tiles(found, MARGIN), 1)


def test_an_object_that_only_one_tile_noticed_is_kept():
    left, right = grid(SIZE, 2, 1, (100, 0))
    seed = make_instance(shapely.box(520, 100, 560, 140))
    assert merge_tiles([(left, []), (right, [seed])], MARGIN) == [seed]


def test_a_half_that_the_next_tile_missed_is_handed_over_for_completion():
    left, right = grid(SIZE, 2, 1, (100, 0))
    half, whole = make_instance(shapely.box(560, 100, 600, 140)), make_instance(shapely.box(560, 100, 640, 140))
    merged = merge_tiles([(left, [half]), (right, [])], MARGIN, lambda pieces: [whole for _ in pieces])
    assert merged == [whole]


def test_the_more_confident_name_wins():
    left, right = grid(SIZE, 2, 1, (100, 0))
    shape = shapely.box(520, 100, 560, 140)
    merged = merge_tiles(
        [(left, [make_instance(shape, "wheat", 0.3)]), (right, [make_instance(shape, "weed", 0.6)])], MARGIN
    )
    assert [instance.label for instance in merged] == ["weed"]


def test_of_two_outlines_of_one_object_the_better_stays_and_neighbours_are_untouched():
    worse, better = (
        make_instance(shapely.box(0, 0, 10, 10), score=0.2),
        make_instance(shapely.box(1, 0, 11, 10), score=0.9),
    )
    neighbour = make_instance(shapely.box(10, 0, 20, 10), score=0.1)
    assert suppress_overlapping([worse, better, neighbour]) == [better, neighbour]
    assert suppress_overlapping([]) == []


@settings(max_examples=50, deadline=None, derandomize=True)
@given(
    size=st.tuples(st.integers(1, 3000), st.integers(1, 3000)), side=st.integers(300, 1100), overlap=st.integers(0, 150)
)
def test_covering_tiles_fill_the_photo_and_keep_their_overlap(size, side, overlap):
    tiles = cover(size, side, overlap)
    assert shapely.union_all([shapely.box(*tile.box) for tile in tiles]).equals(shapely.box(0, 0, *size))
    assert {tile.size for tile in tiles} == {(min(side, size[0]), min(side, size[1]))}
    assert (np.diff(sorted({tile.box[0] for tile in tiles})) <= side - overlap).all()


def test_a_tile_around_a_shape_stays_inside_the_photo():
    assert build_centred_tile((1150, 0, 1200, 40), SIZE, 1000).box == (200, 0, 1200, 900)


def test_a_detail_gives_way_to_its_object_but_grains_do_not_to_their_clump():
    germ, grain = (
        make_instance(shapely.box(0, 0, 10, 10), score=0.9),
        make_instance(shapely.box(0, 0, 60, 20), score=0.6),
    )
    assert suppress_overlapping([germ, grain]) == [grain]
    other, clump = (
        make_instance(shapely.box(0, 20, 60, 40), score=0.6),
        make_instance(shapely.box(0, 0, 60, 70), score=0.5),
    )
    assert suppress_overlapping([grain, other, clump]) == [grain, other]
