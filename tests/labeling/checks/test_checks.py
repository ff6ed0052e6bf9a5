"""Faults planted in a painted belt. These checks need no embedder."""

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import affinity

from labeling.checks import IssueKind
from labeling.checks.issues import ClassificationContext, Outlines
from labeling.checks.necks import split_at_neck
from labeling.checks.ranking import find_quality_issues
from labeling.classification.edges import compute_off_edge_fraction
from labeling.classification.few_shot import NO_CLASS, classify_objects
from labeling.foreground import find_foreground
from labeling.geometry import as_multipolygon, compute_iou
from tests.backend.suggestions.belts import SIZE, paint_seeds, seed_shape
from tests.labeling.classification.test_learning import CHAFF, STRANGER, WHEAT, create_examples, create_vectors

SEED = seed_shape("wheat", 300, 600)
NEIGHBOUR = seed_shape("wheat", 300, 633)
OTHERS = [seed_shape("wheat", 100 + 100 * cell, 100, 20 * cell) for cell in range(10)]
LEFT, RIGHT = (SEED.intersection(shapely.box(left, 0, left + 300, 900)) for left in (0, 300))


@pytest.fixture(scope="module")
def faults_of():
    pixels = paint_seeds([SEED, NEIGHBOUR, *OTHERS], ["wheat"] * 12).pixels
    foreground = find_foreground(pixels, np.array(OTHERS)).mask

    def check(*planted, **options):
        shapes = np.array([*map(as_multipolygon, planted), *OTHERS])
        off_edge = np.float32([compute_off_edge_fraction(pixels, shape) for shape in shapes])
        return find_quality_issues(Outlines(shapes, SIZE, off_edge, np.zeros(len(shapes), bool), foreground), **options)

    return check


def test_touching_seeds_that_are_outlined_right_have_no_fault(faults_of):
    assert faults_of(SEED, NEIGHBOUR) == []


@pytest.mark.parametrize(
    ("planted", "kind", "mended"),
    [
        ([NEIGHBOUR], IssueKind.MISSED, "add"),
        ([LEFT, NEIGHBOUR], IssueKind.FRAGMENT, "reshape"),
        ([LEFT, RIGHT, NEIGHBOUR], IssueKind.FRAGMENT, "reshape"),
    ],
)
def test_the_fix_gives_the_whole_seed(faults_of, planted, kind, mended):
    [fault] = faults_of(*planted)
    assert fault.kind == kind and compute_iou(getattr(fault.fix, mended), SEED) > 0.8


def test_two_seeds_in_one_outline_are_split(faults_of):
    [fault] = faults_of(SEED.union(NEIGHBOUR))
    upper, lower = sorted([fault.fix.reshape, fault.fix.add], key=lambda piece: piece.centroid.y)
    assert fault.kind == IssueKind.DOUBLE and min(compute_iou(upper, SEED), compute_iou(lower, NEIGHBOUR)) > 0.95


def test_of_two_outlines_on_one_seed_the_worse_is_deleted(faults_of):
    [fault] = faults_of(SEED, affinity.translate(SEED, 0, -6), NEIGHBOUR)
    assert (fault.kind, fault.fix.remove) == (IssueKind.OVERLAP, 1)


def test_an_outline_that_is_too_wide_is_off_the_edge(faults_of):
    [fault] = faults_of(SEED.buffer(8).difference(NEIGHBOUR), NEIGHBOUR)
    assert (fault.kind, fault.objects) == (IssueKind.EDGE, (0,))


def test_a_dismissed_fault_is_left_out(faults_of):
    assert faults_of(NEIGHBOUR, is_dismissed=lambda fault: fault.kind == IssueKind.MISSED) == []


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.integers(0, 60)] * 2, st.integers(1, 30)), min_size=1, max_size=5))
def test_a_split_loses_nothing_and_covers_nothing_twice(discs):
    shape = as_multipolygon(shapely.union_all([shapely.Point(x, y).buffer(radius, 4) for x, y, radius in discs]))
    if pieces := split_at_neck(shape):
        assert pieces[0].intersection(pieces[1]).area < 1e-6
        assert pieces[0].union(pieces[1]).symmetric_difference(shape).area < 0.02 * shape.area


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.integers(0, 80)] * 2, *[st.integers(1, 40)] * 2), max_size=6))
def test_any_heap_of_boxes_gives_each_object_one_fault_at_most(boxes):
    shapes = np.array([as_multipolygon(shapely.box(x, y, x + w, y + h)) for x, y, w, h in boxes], dtype=object)
    unmeasured, nobody = np.full(len(shapes), np.nan, np.float32), np.zeros(len(shapes), bool)
    faults = find_quality_issues(Outlines(shapes, (120, 120), unmeasured, nobody, np.zeros((120, 120), bool)))
    rows = [row for fault in faults for row in fault.objects]
    assert len(rows) == len(set(rows))


def test_a_small_seed_that_passes_for_dust_is_listed():
    vectors, species = create_vectors(220, 0, 0, 10)
    vectors[species == CHAFF] = (vectors[species == CHAFF] + vectors[species == CHAFF].mean(axis=0)) / 2
    vectors[-1, STRANGER] += 0.55
    sides = np.where(species == CHAFF, 15, 60)
    shapes = np.array(
        [as_multipolygon(shapely.box(70 * row, 0, 70 * row + side, side)) for row, side in enumerate(sides)]
    )
    examples, nobody, none = create_examples(5, 0, 0, 5, ignored=CHAFF), np.zeros(230, bool), np.full(230, NO_CLASS)
    judgement = classify_objects(vectors, examples)
    assert (judgement.suggested == species).all()
    looks = ClassificationContext(
        np.arange(230), vectors, none, nobody, none, examples, judgement, {WHEAT: "wheat", CHAFF: "dust"}
    )
    faults = find_quality_issues(Outlines(shapes, (17_000, 60), np.zeros(230, np.float32), nobody), looks)
    assert [fault.objects for fault in faults if "dust" in fault.reason] == [(229,)]


def test_a_deep_shadow_is_not_missed_but_a_black_seed_beside_a_grain_is():
    pixels = paint_seeds([SEED, *OTHERS], ["wheat"] * 11).pixels
    shadow, black_seed = affinity.translate(OTHERS[0], 0, 14).difference(OTHERS[0]), shapely.Point(300, 637).buffer(20)
    for dark in shadow, black_seed:
        cv2.fillPoly(pixels, [shapely.get_coordinates(dark).round().astype(np.int32)], (1, 2, 6))
    shapes = np.array([SEED, *OTHERS])
    foreground = find_foreground(pixels, shapes).mask
    [fault] = find_quality_issues(Outlines(shapes, SIZE, np.zeros(11, np.float32), np.zeros(11, bool), foreground))
    assert fault.kind == IssueKind.MISSED and compute_iou(fault.fix.add, black_seed) > 0.7


def test_a_brown_speck_is_a_missed_seed_and_a_grey_one_is_dust():
    pixels = paint_seeds(OTHERS, ["wheat"] * 10).pixels
    for x, colour in (300, (110, 70, 45)), (600, (170, 170, 165)):
        cv2.ellipse(pixels, (x, 600), (8, 3), 0, 0, 360, colour, cv2.FILLED)
    shapes = np.array(OTHERS)
    foreground = find_foreground(pixels, shapes).mask
    [fault] = find_quality_issues(Outlines(shapes, SIZE, np.zeros(10, np.float32), np.zeros(10, bool), foreground))
    assert fault.kind == IssueKind.MISSED and fault.fix.add.contains(shapely.Point(300, 600))


def test_a_slim_seed_against_a_grain_is_missed_and_dust_against_one_is_not():
    pixels = paint_seeds([SEED, *OTHERS], ["wheat"] * 11).pixels
    cv2.ellipse(pixels, (300, 624), (2, 8), 0, 0, 360, (110, 70, 45), cv2.FILLED)
    cv2.ellipse(pixels, (300, 577), (4, 7), 0, 0, 360, (170, 170, 165), cv2.FILLED)
    shapes = np.array([SEED, *OTHERS])
    foreground = find_foreground(pixels, shapes).mask
    [fault] = find_quality_issues(Outlines(shapes, SIZE, np.zeros(11, np.float32), np.zeros(11, bool), foreground))
    assert fault.kind == IssueKind.MISSED and fault.fix.add.contains(shapely.Point(300, 625))
