import re

import pytest
from playwright.sync_api import expect

from backend.review.services.comments import add_comment
from tests.backend.review.steps import change_object, create_labelled_photo, create_submission
from tests.browser.editor.driver import EditorDriver
from tests.support.factories import compare_objects
from tests.support.server import wait_until


@pytest.fixture
def open_editor(open_page):
    def open_as(user, photo):
        page = open_page(user, f"/photos/{photo.id}/?x=300&y=200&zoom=1")
        page.expected_errors.append("409")
        return EditorDriver(page, photo)

    return open_as


def answer_prompt(page, label, text):
    expect(page.get_by_role("dialog").get_by_label(label, exact=True)).to_be_focused()
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def get_state(photo):
    photo.refresh_from_db()
    return photo.state


def test_a_reviewer_works_through_a_filtered_queue_from_the_keyboard(open_page, project, labeler, reviewer, wheat):
    first, other, second = (
        create_submission(labeler, create_labelled_photo(project, {wheat: 2}, name, lot))
        for name, lot in (("first.jpg", "A"), ("other.jpg", "B"), ("second.jpg", "A"))
    )
    page = open_page(reviewer, f"/projects/{project.slug}/queue/")
    page.expected_errors.append("409")
    page.get_by_label("Lot").select_option("A")
    expect(page.get_by_text("2 waiting")).to_be_visible()
    page.get_by_role("link", name="Start reviewing").click()

    editor = EditorDriver(page, first)
    editor.press("Control+Enter")
    expect(page.get_by_role("dialog")).to_contain_text("No model worker runs")
    page.get_by_role("button", name="Approve as not screened").press("Enter")
    expect(page.get_by_role("heading", name="second.jpg")).to_be_visible()
    editor.wait_until_open()
    editor.press("Control+Backspace")
    answer_prompt(page, "Reason", "One is missing")

    expect(page.get_by_text("No waiting photo matches")).to_be_visible()
    assert [get_state(photo) for photo in (first, other, second)] == ["approved", "in_review", "changes_requested"]
    assert "not screened" in first.state_changes.get(after="approved").note.lower()


def test_an_edit_that_arrives_during_a_review_is_shown_before_approval(
    open_editor, project, labeler, reviewer, owner, wheat
):
    photo = create_submission(labeler, compare_objects(create_labelled_photo(project, {wheat: 3})))
    editor = open_editor(reviewer, photo)
    change_object(owner, photo.photo_objects.first(), "delete")
    editor.page.wait_for_function("() => editor.objects.size === 2")

    editor.press("Control+Enter")
    editor.expect_toast("Someone else changed this photo")
    expect(editor.page.get_by_role("button", name="Removed wheat")).to_be_visible()
    assert get_state(photo) == "in_review"

    # The reviewer's own fix needs no second look, and is saved before the approval.
    editor.click((80, 30))
    editor.press("Delete", "Control+Enter")
    expect(editor.page).to_have_url(re.compile("/queue/"))
    assert photo.state_changes.get(after="approved").revision == 3


def test_comments_reach_the_labeler_live_who_steps_through_them_and_submits_again(
    open_editor, project, labeler, reviewer, wheat
):
    photo = create_submission(labeler, create_labelled_photo(project, {wheat: 3}))
    labeling, reviewing = open_editor(labeler, photo), open_editor(reviewer, photo)
    reviewing.click((80, 30))
    reviewing.press(";")
    answer_prompt(reviewing.page, "Comment", "<b>Two grains</b>")
    expect(reviewing.page.get_by_role("tab", name="Comments")).to_contain_text("1")
    add_comment(user=reviewer, photo=photo, text="Missed one", x=500, y=300)
    reviewing.page.get_by_role("button", name="Send back").click()
    answer_prompt(reviewing.page, "Reason", "See the comments")

    page = labeling.page
    expect(page.get_by_text("Sent back by reviewer: See the comments")).to_be_visible()
    page.get_by_role("button", name="2 open comments").click()
    current = page.locator(".comment-list [aria-current=true]")
    expect(current).to_contain_text("<b>Two grains</b>")
    assert labeling.selection() == {str(photo.photo_objects.order_by("id")[1].uuid)}
    labeling.press("Control+'")
    expect(current).to_contain_text("Missed one")
    assert photo.comments.filter(resolved_by=labeler).count() == 1

    labeling.press("Control+Enter")
    expect(page.get_by_role("button", name="Take back")).to_be_visible()
    assert get_state(photo) == "in_review"


def test_a_labeler_is_warned_of_unnamed_objects_and_moves_on_with_the_time_counted(open_editor, project, labeler):
    photo, following = create_labelled_photo(project, {None: 2}), create_labelled_photo(project, {}, "following.jpg")
    editor = open_editor(labeler, photo)
    page = editor.page
    editor.click((300, 300))
    page.evaluate("() => { const now = performance.now.bind(performance); performance.now = () => now() + 5000 }")
    editor.press("Control+Enter")
    expect(page.get_by_role("dialog")).to_contain_text("2 objects are unnamed")
    editor.press("Enter")
    page.get_by_role("button", name="Next to label").click()
    expect(page.get_by_role("heading", name=following.name)).to_be_visible()
    wait_until(photo.active_times.filter(user=labeler, activity="labeling", seconds__gte=5).exists)


def test_a_spot_comment_and_a_retake(open_editor, project, reviewer):
    photo = create_labelled_photo(project, {})
    editor = open_editor(reviewer, photo)
    editor.press(";")
    editor.expect_hint("Click where the comment belongs")
    editor.click((400, 250))
    answer_prompt(editor.page, "Comment", "Glare")
    expect(editor.page.get_by_role("tab", name="Comments")).to_contain_text("1")
    assert photo.comments.values_list("x", "y").get() == pytest.approx((400, 250), abs=1)

    editor.press("Shift+R")
    answer_prompt(editor.page, "Reason", " ")
    expect(editor.page.get_by_role("alert")).to_contain_text("may not be blank")
    editor.page.expected_errors.append("400")
    answer_prompt(editor.page, "Reason", "Too much glare")
    expect(editor.page.get_by_text("Rejected for a retake by reviewer: Too much glare")).to_be_visible()
    editor.page.get_by_role("button", name="Reopen").click()
    answer_prompt(editor.page, "Reason", "")
    expect(editor.page.get_by_role("button", name="Submit")).to_be_visible()
