import pytest
from playwright.sync_api import expect

from tests.browser.teamwork.steps import (
    FIRST,
    SECOND,
    WEED,
    WHEAT,
    assert_accessible,
    block_edits,
    classify_at,
    expect_state,
    get_saved_classes,
)
from tests.support.factories import compare_objects

HAS_INK = """([canvas, [x, y]]) => {
  const [left, top] = editor.view.toScreen([x, y]).map((value) => value * devicePixelRatio);
  return document.getElementById(canvas).getContext("2d").getImageData(left, top, 3, 3).data.some(Boolean);
}"""


def test_people_see_each_others_cursor_selection_and_view(work, labeler, reviewer):
    me, other = work(labeler), work(reviewer)
    other.click(SECOND)
    other.page.mouse.move(*other.to_screen((700, 400)))
    me.page.wait_for_function(HAS_INK, arg=["layers", [300, 230]])
    me.page.wait_for_function(HAS_INK, arg=["layers", [701, 405]])

    other.page.evaluate("editor.view.centreOn([900, 700], 4, true)")
    badge = me.page.get_by_role("button", name="Go to where reviewer is looking")
    while me.view() != pytest.approx(other.view(), abs=2):
        badge.click()
    other.page.close()
    expect(badge).to_be_hidden()


def test_a_teammates_change_neither_moves_the_view_nor_interrupts_a_shape(work, photo, labeler, reviewer):
    me, other = work(labeler), work(reviewer)
    view = me.view()
    me.page.evaluate("editor.tools.activate('polygon')")
    me.click((700, 400), (800, 400))
    classify_at(other, FIRST, WEED)
    me.page.wait_for_function("() => editor.session.revision === 2")
    me.click((800, 500))
    me.press("Enter")
    assert me.shapes()[-1].area == pytest.approx(5000, rel=0.03)
    assert (me.view(), get_saved_classes(photo)[0]) == (view, "weed")


@pytest.mark.parametrize(("choice", "kept"), [("Keep mine", "wheat"), ("Keep theirs", "weed")])
def test_the_second_to_change_an_object_sees_both_versions_and_chooses(work, photo, labeler, reviewer, choice, kept):
    me, other = work(labeler), work(reviewer)
    view, release = me.view(), block_edits(me.page)
    classify_at(me, FIRST, WHEAT)
    classify_at(me, SECOND, WHEAT)
    classify_at(other, FIRST, WEED)
    other.get_stored()
    release()

    dialog = me.page.get_by_role("dialog", name="Someone else changed this object first")
    expect(dialog.get_by_role("figure", name="Yours")).to_contain_text("wheat")
    expect(dialog.get_by_role("figure", name="Theirs: reviewer")).to_contain_text("weed")
    expect_state(me.page, "1 change not saved")
    assert (me.view(), get_saved_classes(photo)) == (view, ["weed", "wheat", None])
    assert_accessible(me.page, ".dispute, #status-slot, .people")

    me.press("Shift+Y")
    expect(dialog).to_be_focused()
    dialog.get_by_role("button", name=choice).click()
    expect_state(me.page, "Saved")
    expect(dialog).to_be_hidden()
    assert get_saved_classes(photo) == [kept, "wheat", None]


def test_each_contested_object_of_a_bulk_edit_is_decided_by_itself(work, photo, labeler, reviewer):
    compare_objects(photo)
    me, other = work(labeler), work(reviewer)
    release = block_edits(me.page)
    me.press("Control+a", WHEAT)
    classify_at(other, FIRST, WEED)
    classify_at(other, SECOND, WEED)
    other.get_stored()
    release()
    me.page.get_by_role("dialog", name="changed 2 objects").get_by_role("button", name="Keep theirs").click()
    me.page.get_by_role("dialog", name="changed this object").get_by_role("button", name="Keep mine").click()
    expect_state(me.page, "Saved")
    assert sorted(get_saved_classes(photo)) == ["weed", "wheat", "wheat"]
