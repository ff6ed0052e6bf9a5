"""The rules for SAM's points, against cases worked out on paper."""

import numpy as np
import pytest

from labeling.recipes.plants import points
from labeling.recipes.vegetation.regions import Region

RNG = np.random.default_rng(0)


def create_stalk(x):
    """Pixels 0 to 20 of row 2. The merit is higher still off the stalk."""
    allowed, merit = np.zeros((5, 21), bool), np.full((5, 21), 9, np.float32)
    allowed[2], merit[2] = True, np.arange(21) == x
    return merit, allowed


def test_the_similarity_map_is_the_cosine_with_the_mean_green_feature():
    features = np.float32([[[2, 0], [0, 3]], [[-1, 0], [5, 5]]])
    reference = points.compute_reference_feature(
        features, np.array([[True, False], [False, False]]).repeat(4, 0).repeat(4, 1)
    )
    assert points.compute_similarity_map(features, reference, 2) == pytest.approx(np.array([[1, 0], [-1, 0.5**0.5]]))


def test_after_the_best_point_each_is_farthest_from_all_before_it():
    assert points.select_points_by_similarity(*create_stalk(4), 3, "farthest", RNG) == [(4, 2), (20, 2), (12, 2)]


def test_random_points_follow_the_best_one_and_stay_on_the_plant():
    chosen = points.select_points_by_similarity(*create_stalk(4), 8, "random", RNG)
    assert chosen[0] == (4, 2) and {y for _, y in chosen} == {2} and len(set(chosen)) > 3


def test_points_keep_away_from_the_edge():
    merit = -np.add.outer(np.arange(20), np.arange(20)).astype(np.float32)
    assert points.select_points_by_similarity(merit, np.ones((20, 20), bool), 2, "farthest", RNG) == [(2, 2), (17, 17)]


def test_a_box_full_of_green_has_no_negative_points():
    assert (
        points.select_points_by_similarity(np.zeros((9, 9), np.float32), np.zeros((9, 9), bool), 2, "farthest", RNG)
        == []
    )
    assert points.sample_random_points(np.zeros((9, 9), bool), 2, RNG) == []


def test_entropy_is_high_where_the_green_varies():
    pixels = np.zeros((40, 80, 3), np.uint8)
    pixels[:, 40:, 1] = RNG.integers(0, 120, (40, 40))
    busy = points.compute_entropy_mask(pixels)
    assert busy[:, 44:].all() and not busy[:, :36].any()
    assert all(x >= 36 for x, _ in points.sample_random_points(busy, 10, RNG))


def test_a_seedlings_point_is_its_boxs_centre_or_the_nearest_leaf():
    mask = np.ones((9, 9), bool)
    assert Region((10, 20, 19, 29), mask).centre_xy == (14, 24)
    mask[:7, 1:] = False  # an L
    assert Region((10, 20, 19, 29), mask).centre_xy == (14, 27)
