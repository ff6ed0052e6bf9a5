"""Suggestions and checks in Chromium. The test's own process stands in for the worker that embeds."""

import pytest
import shapely
from playwright.sync_api import expect

from backend.jobs.models import Queue
from backend.photos.models import Photo, PhotoState
from backend.suggestions.models import Check, Example, Insight
from backend.suggestions.selectors.suggestions import is_screened
from labeling.geometry import as_multipolygon
from tests.backend.suggestions.belts import paint_belt, paint_seeds, plain_embedder, seed_shape  # noqa: F401
from tests.browser.editor.driver import EditorDriver
from tests.support.factories import make_objects, make_photo, run_jobs
from tests.support.server import wait_until


@pytest.fixture
def open_belt(open_page, project, labeler, plain_embedder):  # noqa: F811
    def open_editor(belt, shapes=None, *, user=labeler, label_class=None, state=PhotoState.TODO):
        photo = make_photo(project, pixels=belt.pixels)
        objects = make_objects(photo, shapes or belt.shapes, label_class)
        Photo.objects.filter(id=photo.id).update(state=state)
        run_jobs(Queue.MODELS)
        editor = EditorDriver(open_page(user, f"/photos/{photo.id}/"), photo)
        editor.ids = [str(each.uuid) for each in objects]
        return editor

    return open_editor


def get_class_ids(editor):
    stored = {each["id"]: each["class"] for each in editor.get_stored()}
    return [stored[key] for key in editor.ids]


def expect_checks(editor, count):
    expect(editor.page.locator("#tab-checks .tab-badge")).to_have_text(str(count or ""))


def test_a_belt_is_named_from_one_seed_of_each_kind_and_the_stranger_is_left(open_belt, project, wheat, weed):
    belt = paint_belt(wheat=40, weed=3, chaff=3, stranger=1)
    editor = open_belt(belt)
    page, card = editor.page, editor.page.locator(".check-card")
    for kind, key in ("wheat", wheat.hotkey), ("weed", weed.hotkey), ("chaff", "x"):
        editor.click(belt.shapes[belt.rows(kind)[0]].centroid.coords[0])
        editor.press(key)
    expect(page.locator(".accept-suggestions")).to_have_text("Accept 41")
    assert get_class_ids(editor).count(None) == 44

    editor.press("Shift+X")
    editor.expect_toast("Named 41 objects as suggested. Left for a closer look: 3.")
    debris = project.classes.get(name="debris", ignored=True)
    assert get_class_ids(editor) == [wheat.id] * 40 + [weed.id] * 3 + [
        debris.id,
        None,
        None,
        None,
    ]  # rare debris has checks
    editor.press("Control+z")
    assert get_class_ids(editor).count(None) == 44

    editor.press("Shift+C")
    page.get_by_role("option", name="wheat").click()
    editor.expect_toast("Named 39 objects wheat. Left unnamed for a closer look: 5.")

    editor.press("g")
    for _ in range(2):
        expect(card).to_contain_text("It looks like weed, a quarantine class.")
        [shown] = editor.selection()
        editor.decide("j")
        page.wait_for_function("(id) => !editor.selection.has(id)", arg=shown)
    expect(card).to_contain_text("It is unlike every example.")
    assert editor.selection() == {editor.ids[-1]}
    editor.decide(weed.hotkey)
    page.wait_for_function("(id) => editor.objects.get(id).class", arg=editor.ids[-1])
    assert get_class_ids(editor)[40:] == [weed.id] * 3 + [debris.id, None, None, weed.id]


def test_naming_a_quarantine_look_alike_as_something_else_settles_its_check_for_good(open_belt, wheat, weed):
    belt = paint_belt(wheat=20, weed=2)
    editor = open_belt(belt)
    editor.click(belt.shapes[-1].centroid.coords[0])
    editor.press(weed.hotkey, "Alt+4")
    expect(editor.page.get_by_text("It looks like weed")).to_be_visible()
    editor.press("g")
    expect(editor.page.locator(".check-card")).to_contain_text("It looks like weed")
    editor.press(wheat.hotkey)
    assert get_class_ids(editor)[-2] == wheat.id
    wait_until(lambda: not editor.photo.checks.filter(kind="quarantine").exists())
    assert editor.photo.photo_objects.get(uuid=editor.ids[-2]).flag_state == "cleared"


def test_an_object_that_is_flagged_while_the_rest_is_being_named_is_left_out(open_belt, wheat):
    editor = open_belt(paint_belt(wheat=12))
    editor.allow_rejected_edits()
    editor.photo.refresh_from_db()
    wait_until(lambda: is_screened(editor.photo))

    def flag_then_send(route):
        Insight.objects.filter(object__uuid=editor.ids[0]).update(unknown=True)
        route.continue_()

    editor.page.route("**/edits/*", flag_then_send, times=1)
    editor.press("Shift+C")
    editor.page.get_by_role("option", name="wheat").click()
    editor.expect_toast("after all: 1.")
    assert get_class_ids(editor) == [None] + [wheat.id] * 11
    expect(editor.page.locator("dialog.dispute")).to_be_hidden()


def test_each_fault_is_mended_with_one_key(open_belt, wheat):
    shapes = [seed_shape("wheat", 100 + 150 * (cell % 7), 100 + 100 * (cell // 7)) for cell in range(28)]
    pair = [seed_shape("wheat", 300, 700), seed_shape("wheat", 300, 732)]
    belt = paint_seeds(shapes + pair, ["wheat"] * 30)
    halves = [shapes[2].intersection(shapely.box(left, 0, left + 100, 200)) for left in (300, 400)]
    planted = [*map(as_multipolygon, [shapely.union_all(pair), *halves]), seed_shape("wheat", 252, 101)]
    editor = open_belt(belt, [shapes[1], *shapes[3:], *planted], label_class=wheat)
    # Without the click model, a missed seed gets the check's own outline.
    editor.page.route("**/segment/", lambda route: route.fulfill(json={"geometry": None, "score": None}))
    expect_checks(editor, 4)

    editor.press("g")
    card, offered = editor.page.locator(".check-card"), set()
    for _ in range(4):
        expect(card).to_be_visible()
        shown = card.get_attribute("data-check")
        offered.add(card.locator("#choice-fix-check .name").inner_text())
        editor.decide("j")
        expect(card).not_to_have_attribute("data-check", shown)
    assert offered == {"Outline it", "Split it", "Merge them", "Delete the duplicate"}
    editor.expect_toast("")
    mended = editor.shapes()
    assert len(mended) == 30
    rough, *others = (max((true & shape).area / (true | shape).area for shape in mended) for true in belt.shapes)
    assert rough > 0.8
    assert min(others) > 0.85


def test_a_reviewer_gets_a_sample_and_can_dismiss_a_check_and_take_that_back(open_belt, reviewer, wheat):
    belt = paint_belt(wheat=30, stranger=1)
    editor = open_belt(belt, user=reviewer, label_class=wheat, state=PhotoState.IN_REVIEW)
    page = editor.page
    expect_checks(editor, 1)
    tiles = page.get_by_role("region", name="Random sample").get_by_role("button")
    expect(tiles).to_have_count(8)
    tiles.first.click()
    assert editor.selection() < set(editor.ids[:30])

    editor.press("g", "Shift+J")
    editor.expect_toast("No checks are open.")
    assert Check.objects.get(dismissed_by=reviewer).object.uuid.hex == editor.ids[-1].replace("-", "")
    page.get_by_role("button", name="Take the last dismissal back").click()
    expect_checks(editor, 1)
    assert not Check.objects.exclude(dismissed_at=None).exists()


def test_a_check_that_left_the_list_while_on_show_can_still_be_passed(open_belt, wheat):
    editor = open_belt(paint_belt(wheat=30, stranger=1), label_class=wheat)
    editor.page.expected_errors.append("404")
    expect_checks(editor, 1)
    editor.press("g")
    expect(editor.page.locator(".check-card")).to_be_visible()
    Check.objects.all().delete()
    editor.press("Shift+J")
    expect(editor.page.locator(".check-card")).to_be_hidden()


def test_a_bad_example_is_removed_on_its_page(open_belt, project, wheat):
    belt = paint_belt(wheat=12)
    editor = open_belt(belt)
    editor.click(belt.shapes[0].centroid.coords[0])
    editor.press(wheat.hotkey)
    expect(editor.page.locator(".accept-suggestions")).to_have_text("Accept 11")

    page = editor.page.context.new_page()
    page.goto(f"/projects/{project.slug}/examples/")
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_role("button", name="Put back")).to_be_visible()
    assert page.locator(".examples img").evaluate("(image) => image.decode().then(() => image.naturalWidth)") > 0
    assert Example.objects.get().removed
    expect(editor.page.locator(".accept-suggestions")).to_be_hidden()
