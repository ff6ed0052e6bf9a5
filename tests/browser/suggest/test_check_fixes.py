"""A check's fix asks before it drops a class, and its objects are shown in their own colour."""

import pytest
import shapely
from playwright.sync_api import expect

from labeling.geometry import as_multipolygon
from tests.backend.suggestions.belts import paint_seeds, seed_shape
from tests.browser.editor.driver import FRAMES

GRAINS = [seed_shape("wheat", 100 + 150 * (cell % 7), 100 + 100 * (cell // 7)) for cell in range(28)]
HALVES = [as_multipolygon(GRAINS[2].intersection(shapely.box(left, 0, left + 100, 200))) for left in (300, 400)]
MAX_ALPHA = """([x, y]) => Math.max(...["objects", "layers"].map((id) =>
  document.getElementById(id).getContext("2d").getImageData(...editor.view.toScreen([x, y]), 1, 1).data[3]))"""


def visit_check(editor, title):
    editor.press("Alt+4")
    editor.page.locator(".check-list").get_by_role("button", name=title).first.click()
    expect(editor.page.locator(".check-card")).to_contain_text(title)


def get_overlay_alpha(editor, point):
    editor.page.evaluate(FRAMES)
    editor.page.wait_for_function("() => editor.renderer.isSettled")
    return editor.page.evaluate(MAX_ALPHA, point)


@pytest.mark.parametrize(
    ("title", "grain", "seed"),
    [("Fragment", *HALVES), ("Overlap", GRAINS[2], seed_shape("wheat", 403, 102))],
    ids=["merge", "delete the duplicate"],
)
def test_a_fix_that_removes_an_object_asks_for_the_class(open_classified_belt, wheat, weed, title, grain, seed):
    belt = paint_seeds(GRAINS, ["wheat"] * 28)
    editor = open_classified_belt(belt, ([*GRAINS[:2], *GRAINS[3:], grain], wheat), ([seed], weed))
    card, dialog = editor.page.locator(".check-card"), editor.page.get_by_role("dialog", name="Which class")
    visit_check(editor, title)
    editor.press("j")
    expect(dialog.get_by_role("radio", name="weed")).to_be_checked()
    editor.press("Escape")
    expect(dialog).to_have_count(0)
    expect(card).to_contain_text(title)
    assert len(editor.get_stored()) == 29

    editor.press("j")
    expect(dialog).to_be_visible()
    editor.press("Enter")
    editor.page.wait_for_function("() => editor.objects.size === 28")
    assert sorted(each["class"] for each in editor.get_stored()) == [wheat.id] * 27 + [weed.id]


def test_the_objects_of_the_current_check_have_no_tint(open_classified_belt, wheat):
    editor = open_classified_belt(paint_seeds(GRAINS, ["wheat"] * 28), ([*GRAINS[:2], *GRAINS[3:], *HALVES], wheat))
    centres = [(385, 100), (415, 100)]
    visit_check(editor, "Fragment")
    for centre in centres:
        editor.page.mouse.move(*editor.to_screen((centre[0], centre[1] + 8)))
        assert get_overlay_alpha(editor, centre) == 0

    editor.page.evaluate("editor.view.centreOn([400, 100], 1, true)")
    editor.view()
    editor.click((550, 100))
    expect(editor.page.locator(".check-card")).to_be_hidden()
    assert all(get_overlay_alpha(editor, centre) > 0 for centre in centres)
    assert get_overlay_alpha(editor, (535, 98)) == 0  # a single selected object
