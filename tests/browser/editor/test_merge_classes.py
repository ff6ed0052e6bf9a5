"""A merge asks before it drops a class."""

import pytest
from playwright.sync_api import expect

from backend.accounts.models import SYSTEM
from backend.projects.services.classes import create_class
from tests.browser.teamwork.steps import assert_accessible
from tests.support.factories import make_objects, make_square

GRAIN, SEED = (130, 130), (180, 130)


def merge_by_line(editor):
    editor.press("m")
    editor.drag(GRAIN, SEED)


def merge_by_clicks(editor):
    editor.press("m")
    editor.click(GRAIN, SEED)


def merge_selection(editor):
    editor.press("Control+a", "m")


@pytest.fixture
def open_pair(edit, photo):
    def open_editor(large_class, small_class):
        make_objects(photo, [make_square(100, 100)], large_class)
        make_objects(photo, [make_square(161, 110, 40)], small_class)
        return edit()

    return open_editor


def get_dialog(editor):
    return editor.page.get_by_role("dialog", name="Which class")


def get_classes(editor):
    return [each["class"] for each in editor.get_stored()]


@pytest.mark.parametrize("merge", [merge_by_line, merge_by_clicks, merge_selection])
def test_merging_a_weed_with_a_grain_asks_and_defaults_to_the_quarantine_class(open_pair, wheat, weed, merge):
    editor = open_pair(wheat, weed)
    merge(editor)
    expect(get_dialog(editor).get_by_role("radio", name="weed")).to_be_checked()
    assert get_classes(editor) == [wheat.id, weed.id]
    editor.press("Enter")
    editor.expect_toast("Merged 2 objects as weed.")
    assert get_classes(editor) == [weed.id]


def test_the_chosen_class_is_stored_and_one_undo_restores_both_objects(open_pair, wheat, weed):
    editor = open_pair(wheat, weed)
    merge_selection(editor)
    get_dialog(editor).get_by_role("radio", name="wheat").check()
    assert_accessible(editor.page, "dialog[open]")
    get_dialog(editor).get_by_role("button", name="Merge").click()
    editor.expect_toast("as wheat.")
    assert get_classes(editor) == [wheat.id]
    editor.press("Control+z")
    assert get_classes(editor) == [wheat.id, weed.id]


def test_any_two_classes_ask_and_cancelling_changes_nothing(open_pair, project, wheat):
    oat = create_class(user=SYSTEM, project=project, name="<b>oat</b>")
    editor = open_pair(wheat, oat)
    merge_selection(editor)
    expect(get_dialog(editor).get_by_role("radio", name="wheat")).to_be_checked()
    expect(get_dialog(editor)).to_contain_text("<b>oat</b>")
    editor.press("Escape")
    expect(get_dialog(editor)).to_be_hidden()
    assert get_classes(editor) == [wheat.id, oat.id]


def test_a_suggested_quarantine_class_is_not_dropped_without_asking(open_pair, wheat, weed):
    editor = open_pair(wheat, None)
    editor.page.evaluate("(classId) => { editor.hooks.suggestedClass = () => classId }", weed.id)
    merge_selection(editor)
    expect(get_dialog(editor).get_by_role("radio", name="weed")).to_be_checked()
    editor.press("Enter")
    editor.expect_toast("as weed.")
    assert get_classes(editor) == [weed.id]


def test_pieces_of_one_class_are_merged_without_asking(open_pair, wheat):
    editor = open_pair(wheat, wheat)
    merge_selection(editor)
    assert get_classes(editor) == [wheat.id]
