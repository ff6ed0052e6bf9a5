"""A flagged object takes one decision, made while it is on the screen."""

import pytest
from playwright.sync_api import expect

from backend.annotations.services.flags import get_flags
from backend.photos.models import PhotoState
from tests.backend.review.steps import change_object
from tests.backend.suggestions.belts import paint_belt, plain_embedder  # noqa: F401
from tests.browser.editor.driver import EditorDriver
from tests.browser.suggest.test_suggestions import expect_checks, get_class_ids, open_belt  # noqa: F401
from tests.support.factories import make_photo

# ruff: noqa: F811


@pytest.fixture
def suspects(open_belt, weed):
    """The editor at the first of three Quarantine? checks."""
    belt = paint_belt(wheat=30, weed=4)
    editor = open_belt(belt)
    editor.click(belt.shapes[-1].centroid.coords[0])
    editor.press(weed.hotkey, "Alt+4")
    expect(editor.page.get_by_text("It looks like weed")).to_have_count(3)
    editor.press("g")
    expect(editor.page.locator(".check-card")).to_contain_text("It looks like weed")
    return editor


@pytest.mark.parametrize("key", ["1", "y", "Delete"])
def test_an_action_on_all_objects_leaves_the_flagged_ones_out_and_says_so(open_belt, wheat, key):
    editor = open_belt(paint_belt(wheat=16, weed=3))
    expect_checks(editor, 3)
    editor.press("Control+a", key)
    expect(editor.page.locator(".toast").first).to_contain_text("Left out 3 flagged objects")
    assert {each["id"] for each in editor.get_stored() if each["version"] == 1} == set(editor.ids[16:])
    assert {str(uuid) for uuid in get_flags(editor.photo)} == set(editor.ids[16:])


def test_undoing_a_wrong_key_brings_the_check_back(wheat, suspects):
    card = suspects.page.locator(".check-card")
    key = card.get_attribute("data-check")
    suspects.press(wheat.hotkey)
    expect(suspects.page.locator(f"#{key}")).to_be_hidden()
    suspects.get_stored()
    suspects.press("Control+z")
    expect(card).to_have_attribute("data-check", key)
    assert get_class_ids(suspects).count(wheat.id) == 0


def test_a_double_tap_settles_one_check(wheat, suspects):
    suspects.page.evaluate(
        """async (key) => {
          const press = () => editor.commands.run("class-key", key);
          await press();
          await new Promise((resolve) => setTimeout(resolve, 90));
          await press();
        }""",
        wheat.hotkey,
    )
    suspects.expect_toast("This is the next check already")
    assert get_class_ids(suspects).count(wheat.id) == 1


def test_a_class_key_does_not_name_a_check_that_is_off_the_screen(wheat, suspects):
    suspects.page.evaluate(
        """() => {
          const [left] = editor.scene.shapes.get(editor.selection.only).box;
          editor.view.centreOn([left < 600 ? 1150 : 50, 450], 4, true);
        }"""
    )
    suspects.view()
    suspects.press(wheat.hotkey)
    suspects.expect_toast("was off the screen")
    assert get_class_ids(suspects).count(wheat.id) == 0
    suspects.view()
    suspects.press(wheat.hotkey)
    assert get_class_ids(suspects).count(wheat.id) == 1


def test_approving_a_photo_with_a_flag_leads_to_it_and_asks_for_no_reason(open_belt, reviewer, wheat):
    editor = open_belt(paint_belt(wheat=30, stranger=1), user=reviewer, label_class=wheat, state=PhotoState.IN_REVIEW)
    editor.page.expected_errors.append("409")
    expect_checks(editor, 1)
    editor.page.get_by_role("button", name="Approve").click()
    editor.expect_toast("needs a decision first")
    assert editor.selection() == {editor.ids[-1]}
    editor.decide("y")
    editor.press("Control+Enter")
    editor.page.wait_for_url("**/queue/")


def test_approve_anyway_does_not_loop_once_the_photo_has_changed(open_belt, reviewer, owner, wheat):
    belt = paint_belt(wheat=30)
    editor = open_belt(belt, belt.shapes[1:], user=reviewer, label_class=wheat, state=PhotoState.IN_REVIEW)
    editor.page.expected_errors.append("409")
    expect_checks(editor, 1)
    editor.page.get_by_role("button", name="Approve").click()
    editor.page.get_by_label("Reason").fill("It is paint")
    change_object(owner, editor.photo.photo_objects.first(), confirmed=True)
    editor.page.get_by_role("button", name="Approve anyway").click()
    editor.expect_toast("Someone else changed this photo")
    expect(editor.page.get_by_role("dialog")).to_be_hidden()


def test_an_unexamined_photo_says_so_until_someone_declares_it_labelled(open_page, project, labeler):
    photo = make_photo(project, examined_by="")
    page = EditorDriver(open_page(labeler, f"/photos/{photo.id}/"), photo).page
    expect(page.locator(".examination-notice")).to_contain_text("Not examined.")
    page.get_by_role("button", name="Submit").click()
    page.get_by_role("button", name="Yes, every object").click()
    expect(page.locator(".examination-notice")).to_be_hidden()
    photo.refresh_from_db()
    assert photo.examined_by == "person"
