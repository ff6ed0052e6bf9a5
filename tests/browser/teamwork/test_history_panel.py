from playwright.sync_api import expect

from tests.browser.teamwork.steps import FIRST, SECOND, WEED, WHEAT, assert_accessible, classify_at, get_saved_classes
from tests.support.server import wait_until


def test_a_revision_can_be_looked_at_restored_and_that_undone(work, photo, labeler):
    me = work(labeler)
    me.press("Shift+H")
    classify_at(me, FIRST, WHEAT)
    classify_at(me, SECOND, "Delete")
    expect(me.page.locator("#revision-3")).to_contain_text("deleted")
    me.page.locator("#revision-1").click()
    expect(me.page.locator("#banner-slot")).to_contain_text("Revision 1, with 3 objects")
    assert me.page.evaluate("editor.readOnly")
    assert_accessible(me.page, "#panel-history, #banner-slot")

    me.page.get_by_role("button", name="Restore this revision").click()
    me.page.get_by_role("button", name="Restore", exact=True).click()
    me.expect_toast("2 objects restored")
    assert get_saved_classes(photo) == [None] * 3
    assert me.page.evaluate("[editor.objects.size, editor.readOnly]") == [3, ""]
    me.page.locator(".toast").get_by_role("button", name="Undo").click()
    me.page.wait_for_function("() => editor.objects.size === 2")
    assert get_saved_classes(photo) == ["wheat", None]


def test_one_object_can_be_restored_from_its_own_history(work, photo, labeler):
    me = work(labeler)
    classify_at(me, FIRST, WHEAT)
    classify_at(me, SECOND, WHEAT)
    classify_at(me, FIRST, WEED)
    me.press("Shift+H")
    expect(me.page.locator(".timeline .entry")).to_contain_text(["from wheat to weed", "named wheat", "added"])
    me.page.locator("#revision-2").click()
    me.page.get_by_role("button", name="Restore this object").click()
    wait_until(lambda: get_saved_classes(photo) == ["wheat", "wheat", None])


def test_changes_since_the_prelabel_are_listed_live_and_lead_to_their_objects(work, seeds, labeler, viewer):
    me, watcher = work(labeler), work(viewer)
    watcher.press("Shift+H")
    watcher.page.get_by_role("button", name="Changes since the pre-label").click()
    expect(watcher.page.locator(".changes")).to_contain_text("Nothing has changed")
    classify_at(me, FIRST, WEED)
    classify_at(me, SECOND, "Delete")
    entries = watcher.page.locator(".changes .entry")
    expect(entries).to_have_text(["Renamed unnamed → weed", "Removed unnamed"])
    entries.first.click()
    assert watcher.selection() == {str(seeds[0].uuid)}
    assert_accessible(watcher.page, "#panel-history")
