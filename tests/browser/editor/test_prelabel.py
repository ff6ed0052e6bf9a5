"""Choosing, previewing and running a recipe, with the real model."""

import pytest
from playwright.sync_api import expect

from labeling.demo import draw_belt
from tests.support.factories import make_photo

pytestmark = pytest.mark.models
MODEL_MS = 240_000


def test_preview_the_visible_region_then_run_twice_around_a_persons_work(edit, owner, project):
    pixels, truth = draw_belt((1200, 900), 3)
    editor = edit(user=owner, photo=make_photo(project, pixels=pixels), query="x=300&y=300&zoom=1.5")
    panel = editor.page.locator("#panel-prelabel")

    editor.press("Alt+p")
    expect(panel).to_contain_text("The preview has", timeout=MODEL_MS)
    assert 0 < editor.page.evaluate("editor.objects.size") < len(truth)
    editor.press("Escape")
    assert editor.page.evaluate("editor.objects.size") == 0 and editor.get_stored() == []

    panel.get_by_role("button", name="Run on photo").click()
    expect(panel).to_contain_text(f"{len(truth)} objects added", timeout=MODEL_MS)
    expect(editor.page.locator("#status-slot")).not_to_contain_text("Pre-label", use_inner_text=True)

    editor.page.evaluate("editor.view.zoomToBox([0, 0, 1200, 900], true)")
    editor.view()
    deleted, *_, ignored = editor.shapes()
    editor.click(deleted.centroid.coords[0])
    editor.press("Delete")
    panel.get_by_role("button", name="Add a region").click()
    x, y = ignored.centroid.coords[0]
    editor.drag((x - 15, y - 15), (x + 15, y + 15))
    expect(panel).to_contain_text("This photo, by owner")
    panel.get_by_role("button", name="Run on photo").click()
    expect(panel).to_contain_text("0 objects added", timeout=MODEL_MS)
    expect(panel).to_contain_text("1 removed")
    editor.page.wait_for_function(f"() => editor.objects.size === {len(truth) - 2}")

    panel.get_by_role("button", name="Save for the project").click()
    editor.expect_toast("Saved")
    assert editor.photo.ignore_regions.get().box == pytest.approx([x - 15, y - 15, x + 15, y + 15], abs=3)
