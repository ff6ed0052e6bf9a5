"""The tools that ask a model: first with the real ones, then with a model that is slow or fails."""

import pytest
import shapely
from playwright.sync_api import expect
from shapely import MultiPolygon, box

from labeling.demo import draw_belt
from labeling.geometry import as_multipolygon
from labeling.packing import pack
from tests.browser.editor.driver import assert_close
from tests.support.factories import make_photo, make_square

WHOLE_PHOTO = "x=900&y=600&zoom=0.5"


@pytest.fixture(scope="module")
def belt():
    pixels, drawn = draw_belt((1800, 1200), seed=3)
    grains = [each.geometry for each in drawn if each.label == "wheat"]
    return pixels, sorted(grains, key=lambda grain: grain.centroid.x)


@pytest.fixture
def grains(belt):
    return belt[1]


@pytest.fixture
def edit_belt(edit, project, belt):
    return lambda *shapes: edit(*shapes, photo=make_photo(project, pixels=belt[0]), query=WHOLE_PHOTO)


def get_center(shape):
    return shapely.maximum_inscribed_circle(shape, 1).coords[0]


def assert_same_seeds(shapes, seeds, least=0.9):
    overlaps = [(shape & seed).area / (shape | seed).area for shape, seed in zip(shapes, seeds, strict=True)]
    assert min(overlaps) > least


def find_closest_pair(grains):
    pairs = [(first, second) for index, first in enumerate(grains) for second in grains[index + 1 :]]
    return min(pairs, key=lambda pair: pair[0].centroid.distance(pair[1].centroid))


@pytest.mark.models
def test_a_click_or_a_box_outlines_a_missed_seed_after_a_preview(edit_belt, grains, weed):
    editor = edit_belt()
    editor.press("w")
    editor.click(get_center(grains[0]))
    editor.expect_hint("keeps it")
    assert editor.get_stored() == []
    editor.click(get_center(grains[4]))
    editor.press(weed.hotkey)
    editor.page.evaluate("editor.tools.flushDrafts()")
    editor.drag(grains[8].bounds[:2], grains[8].bounds[2:])
    editor.expect_hint("keeps it")
    editor.press("Enter")

    assert_same_seeds(editor.shapes(), grains[:9:4])
    assert [it["class"] for it in editor.get_stored()] == [None, weed.id, None]


@pytest.mark.models
def test_clicks_refine_an_outline_that_holds_too_little_or_too_much(edit_belt, grains):
    wanted, neighbour = find_closest_pair(grains)
    grain = max(grains, key=wanted.distance)
    half = grain & box(0, 0, grain.centroid.x, 1200)
    editor = edit_belt(as_multipolygon(half), as_multipolygon((wanted | neighbour).convex_hull))
    before = {it["id"] for it in editor.get_stored()}
    editor.press("w")
    editor.click(get_center(half))
    with editor.hold_key("Shift"):
        editor.click(get_center(grain - half))
    editor.expect_hint("keeps it")
    editor.click(get_center(wanted))
    editor.click(get_center(neighbour), button="right")
    editor.expect_hint("keeps it")
    editor.press("Enter")

    assert_same_seeds(editor.shapes(), sorted([grain, wanted], key=lambda it: it.centroid.x))
    assert {it["id"] for it in editor.get_stored()} == before


@pytest.mark.models
def test_a_click_on_each_grain_splits_their_outline(edit_belt, grains):
    pair = find_closest_pair(grains)
    both = shapely.union_all([*pair, shapely.LineString(map(get_center, pair)).buffer(6)])
    editor = edit_belt(as_multipolygon(both))
    editor.press("k")
    editor.click(*map(get_center, pair))
    editor.expect_hint("Enter splits")
    editor.press("Enter")
    assert_same_seeds(editor.shapes(), pair)


@pytest.mark.models
def test_a_text_prompt_finds_the_seeds_of_a_region_that_have_no_outline_yet(edit_belt, grains):
    region = box(600, 200, 1600, 1180)
    outlined = next(grain for grain in grains if region.contains(grain))
    editor = edit_belt(outlined)
    editor.press("t")
    editor.page.get_by_label("Detector").select_option("owl-vit")
    editor.drag(region.bounds[:2], region.bounds[2:])
    editor.expect_hint("Enter keeps")
    editor.press("Enter")

    shapes = editor.shapes()
    found = [grain for grain in grains if any((shape & grain).area > 0.8 * (shape | grain).area for shape in shapes)]
    assert len(found) > 3
    assert sum((shape & outlined).area > 0.5 * outlined.area for shape in shapes) == 1
    assert region.buffer(2).contains(MultiPolygon([part for shape in shapes for part in shape.geoms]).envelope)


@pytest.fixture
def stalled(edit):
    """An editor whose clicks wait until the test answers them, and the list of those requests."""
    editor, requests = edit(), []
    editor.page.route("**/assist/warm/", lambda route: route.fulfill(status=202, json={}))
    editor.page.route("**/segment/", lambda route: requests.append(route))
    editor.page.expected_errors.append("503")
    return editor, requests


def test_hand_tools_work_while_the_model_is_slow_and_after_it_fails(stalled):
    editor, requests = stalled
    editor.press("w")
    editor.click((500, 130))
    editor.expect_hint("starting or busy")
    editor.press("p")
    editor.click((100, 100), (200, 100), (200, 200), (100, 200), (100, 100))
    assert_close(editor.shapes()[0], box(100, 100, 200, 200))

    requests[0].fulfill(status=503, json={"code": "unavailable", "detail": "The model stopped."})
    editor.expect_toast("The model stopped.")
    editor.press("Delete")
    assert editor.shapes() == []


def test_a_class_key_names_the_seed_it_was_pressed_for_however_late_its_outline_comes(weed, stalled):
    editor, requests = stalled
    editor.press("w")
    editor.click((130, 130), (130, 130))
    editor.press(weed.hotkey)
    editor.click((330, 130))
    editor.press("v", "Control+s")
    while len(requests) < 2:
        editor.view()
    for request, left in zip(requests, (100, 300), strict=True):
        expect(editor.page.locator(".toast")).to_have_count(0)
        request.fulfill(json={"geometry": pack(make_square(left, 100)), "score": 1})

    editor.expect_toast("All is saved")
    assert [it["class"] for it in editor.get_stored()] == [weed.id, None]
