"""VC-NMS and its baselines, against cases worked out on paper."""

from math import exp

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labeling.recipes.plants.suppression import (
    compute_box_overlaps,
    compute_ncgi,
    count_green_pixels,
    penalize_nested_boxes,
    suppress_boxes,
)

LEFT, RIGHT, BOTH = (0, 0, 10, 10), (20, 0, 30, 10), (0, 0, 30, 10)


def create_green_mask(*boxes):
    green = np.zeros((40, 40), bool)
    for left, top, right, bottom in boxes:
        green[top:bottom, left:right] = True
    return green


def get_final_scores(boxes, scores, green, method="vc-nms", beta=0.7):
    return suppress_boxes(np.array(boxes).reshape(-1, 4), np.array(scores), green, method, beta).tolist()


def test_riou_sees_a_nested_box_that_iou_overlooks():
    boxes = np.array([(0, 0, 20, 20), (5, 5, 10, 10), (15, 0, 25, 10)])
    assert compute_box_overlaps(boxes, relative=True).toarray()[0] == pytest.approx([0, 1, 50 / 100])
    assert compute_box_overlaps(boxes, relative=False).toarray()[0] == pytest.approx([0, 25 / 400, 50 / 450])


def test_ncgi_compares_a_box_only_with_those_nested_with_it():
    boxes = np.array([LEFT, (0, 0, 10, 4), (20, 0, 22, 5), (30, 30, 40, 40)])
    counts = count_green_pixels(boxes, create_green_mask(LEFT, RIGHT))
    assert counts.tolist() == [100, 40, 10, 0]
    assert compute_ncgi(counts, compute_box_overlaps(boxes, relative=True)) == pytest.approx([1, 0.4, 1, 0])


def test_the_crowding_penalty_applies_once_a_box():
    riou = compute_box_overlaps(np.array([BOTH, LEFT, RIGHT]), relative=True)
    assert penalize_nested_boxes(np.array([0.9, 0.5, 0.5]), riou) == pytest.approx([0.9 * (1 - 2 / 3), 0.5, 0.5])


def test_a_confident_box_around_two_plants_gives_way_to_theirs_but_not_in_greedy_nms():
    case = [BOTH, LEFT, RIGHT], [0.9, 0.4, 0.2], create_green_mask(LEFT, RIGHT)
    assert get_final_scores(*case) == pytest.approx([0, 0.7 * 0.5 + 0.3 * 0.4, 0.7 * 0.5 + 0.3 * 0.2])
    assert get_final_scores(*case, "greedy") == [0.9, 0, 0]


@pytest.mark.parametrize(("beta", "kept"), [(0.7, [0.7 + 0.3 * 0.3, 0]), (0, [0, 0.8])])
def test_beta_decides_between_the_whole_plant_and_a_surer_half(beta, kept):
    assert get_final_scores([LEFT, (0, 0, 10, 5)], [0.3, 0.8], create_green_mask(LEFT), beta=beta) == pytest.approx(
        kept
    )


def test_the_better_of_two_duplicates_survives():
    assert get_final_scores([LEFT, LEFT], [0.5, 0.6], create_green_mask(LEFT)) == pytest.approx([0, 0.88])


def test_a_neighbour_is_lowered_by_the_gaussian_of_its_riou():
    scores = get_final_scores([LEFT, (8, 0, 18, 10)], [1, 0.5], create_green_mask(BOTH))
    assert scores == pytest.approx([1, 0.85 * exp(-(0.2**2) / 0.2)])


@pytest.mark.parametrize(
    ("method", "second"), [("greedy", 0), ("soft-linear", 0.8 * 0.5), ("soft-gaussian", 0.8 * exp(-0.25 / 0.5))]
)
def test_the_baselines_at_an_iou_of_a_half(method, second):
    boxes = [LEFT, (0, 0, 10, 5), RIGHT]
    assert get_final_scores(boxes, [0.9, 0.8, 0.3], create_green_mask(), method) == pytest.approx([0.9, second, 0.3])


def test_no_boxes_give_no_scores():
    assert suppress_boxes(np.empty((0, 4), int), np.empty(0), create_green_mask(), "vc-nms", 0.7).size == 0


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.floats(0, 1)), min_size=1, max_size=12))
def test_a_lone_plant_keeps_exactly_one_of_its_jittered_boxes(jitters):
    boxes = [(x, y, 32 + x, 32 + y) for x, y, _ in jitters]
    assert (
        np.count_nonzero(get_final_scores(boxes, [score for *_, score in jitters], create_green_mask((6, 6, 30, 30))))
        == 1
    )
