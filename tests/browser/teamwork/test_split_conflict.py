import pytest
from playwright.sync_api import expect

from tests.browser.teamwork.steps import FIRST, WEED, WHEAT, block_edits, classify_at, expect_state, get_saved_classes


@pytest.mark.parametrize(
    ("choice", "expected_names"),
    [("Keep mine", ["wheat", "wheat", None, None]), ("Keep theirs", ["weed", None, None])],
)
def test_a_split_that_conflicts_with_a_new_class_is_saved_as_shown(
    work, photo, labeler, reviewer, choice, expected_names
):
    me, other = work(labeler), work(reviewer)
    classify_at(me, FIRST, WHEAT)
    other.page.wait_for_function("() => editor.session.revision === 2")
    release = block_edits(me.page)
    me.press("k")
    me.drag((130, 180), (130, 280))
    classify_at(other, FIRST, WEED)
    other.get_stored()
    release()

    dialog = me.page.get_by_role("dialog", name="Someone else changed this object first")
    expect(dialog.get_by_role("figure", name="Theirs")).to_contain_text("weed")
    expect(dialog.get_by_role("figure", name="Yours")).not_to_contain_text("weed")
    expect(dialog.get_by_role("figure", name="Yours").get_by_text("wheat")).to_have_count(2)
    expect(dialog).to_contain_text("Keeping yours removes the quarantine class “weed”.")
    dialog.get_by_role("button", name=choice).click()
    expect_state(me.page, "Saved")
    assert get_saved_classes(photo) == expected_names
