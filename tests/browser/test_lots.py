from playwright.sync_api import expect

from tests.backend.photos.test_intake import get_lots_and_names
from tests.backend.review.steps import create_submission, post_step
from tests.browser.editor.driver import EditorDriver
from tests.support.factories import make_photo


def test_moving_needs_a_name_and_removing_from_a_lot_needs_confirmation(open_page, project, owner):
    make_photo(project, "a.jpg", lot="A")
    page = open_page(owner, f"/projects/{project.slug}/photos/")
    page.get_by_label("Select a.jpg").check()
    page.get_by_role("button", name="Move to lot").click()
    expect(page.get_by_text("Type the name of the lot")).to_be_visible()
    page.keyboard.type(" ")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Type the name of the lot")).to_have_count(2)
    assert get_lots_and_names(project) == [("A", "a.jpg")]

    page.get_by_role("button", name="Remove from lot").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove from lot").click()
    expect(page.get_by_text("The selected photos are in no lot.")).to_be_visible()
    assert get_lots_and_names(project) == [(None, "a.jpg")]


def test_pages_tell_a_labeler_that_a_lot_is_locked(open_page, project, labeler, reviewer):
    photo = create_submission(labeler, make_photo(project, "a.jpg", lot="A"))
    post_step(labeler, photo, "withdraw")
    make_photo(project, "b.jpg", lot="B")
    page = open_page(labeler, f"/projects/{project.slug}/photos/")
    page.get_by_label("Select b.jpg").check()
    expect(page.get_by_role("button", name="Move to lot")).to_be_visible()
    assert page.locator("#lot-names option").evaluate_all("options => options.map((each) => each.value)") == ["B"]
    page.get_by_label("Select a.jpg").check()
    expect(page.get_by_role("button", name="Move to lot")).to_be_hidden()
    expect(page.get_by_text("Only a reviewer can move photos")).to_be_visible()

    report_path = f"/projects/{project.slug}/lots/{photo.lot_id}/"
    page.goto(report_path)
    page.get_by_role("button", name="Edit").click()
    expect(page.get_by_role("dialog")).to_contain_text("only a reviewer can change its name")

    page.goto(f"/photos/{photo.id}/")
    editor = EditorDriver(page, photo)
    editor.press("Shift+R")
    editor.expect_toast("only a reviewer can reject")

    page = open_page(reviewer, report_path)
    page.get_by_role("button", name="Edit").click()
    expect(page.get_by_label("Expected photos")).to_be_editable()
