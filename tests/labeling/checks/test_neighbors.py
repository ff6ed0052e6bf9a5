import numpy as np
import shapely

from labeling.checks.neighbors import MAX_NEIGHBORS, find_neighbor_pairs


def test_scattered_outlines_get_all_their_pairs():
    rng = np.random.default_rng(0)
    discs = shapely.buffer(shapely.points(rng.uniform(0, 2000, (1200, 2))), rng.uniform(5, 25, 1200), quad_segs=3)
    expected = shapely.STRtree(discs).query(discs, predicate="dwithin", distance=2)
    assert find_neighbor_pairs(discs, 2).T.tolist() == sorted(expected.T[expected[0] < expected[1]].tolist())


def test_stacked_outlines_get_a_linear_number_of_pairs_that_reach_each():
    pairs = find_neighbor_pairs(np.array([shapely.box(0, 0, 50, 50)] * 1100), 2)
    assert pairs.shape[1] <= MAX_NEIGHBORS * 1100
    assert np.unique(pairs).tolist() == list(range(1100))


def test_outline_around_many_is_paired_with_each():
    boxes = np.array([shapely.box(0, 0, 2000, 50), *(shapely.box(x, 9, x + 9, 18) for x in range(0, 2000, 20))])
    assert find_neighbor_pairs(boxes, 2).T.tolist() == [[0, index] for index in range(1, 101)]
