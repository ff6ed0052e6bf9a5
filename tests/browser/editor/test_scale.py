import pytest
from playwright.sync_api import expect

from backend.accounts.models import SYSTEM
from backend.photos.models import Photo
from backend.projects.services.projects import update_project


def get_own_scale(photo):
    return Photo.objects.get(id=photo.id).mm_per_pixel


def type_length(editor, millimetres):
    editor.page.get_by_label("This line is").fill(millimetres)
    editor.press("Enter")


def open_ruler(edit):
    editor = edit()
    editor.press("u")
    editor.click((100, 400), (700, 400))
    return editor


def test_replacing_a_scale_asks_first_and_the_history_restores_it(edit, photo):
    editor = open_ruler(edit)
    page = editor.page
    type_length(editor, "20")
    editor.expect_toast("Calibrated")
    type_length(editor, "200")
    expect(page.get_by_role("dialog")).to_contain_text("this line is 20 mm. You typed 200 mm")
    page.get_by_role("button", name="Cancel").click()
    assert get_own_scale(photo) == pytest.approx(1 / 30)

    type_length(editor, "200")
    page.get_by_role("button", name="Replace").click()
    editor.expect_toast("one pixel is 0.333 mm")
    page.locator(".toast").first.get_by_role("button", name="Undo").click()
    editor.expect_toast("The scale has changed again since")

    page.reload()
    editor.wait_until_open()
    editor.press("u")
    page.get_by_role("button", name="Scale history").click()
    row = page.get_by_role("row", name="labeler 0.033333 mm/px 0.33333 mm/px")
    row.get_by_role("button", name="Restore previous").click()
    editor.expect_toast("The scale is restored")
    assert get_own_scale(photo) == pytest.approx(1 / 30)


def test_undo_returns_to_the_scale_of_the_project(edit, project, photo):
    update_project(user=SYSTEM, project=project, mm_per_pixel=0.05)
    editor = open_ruler(edit)
    type_length(editor, "3")
    expect(editor.page.get_by_role("dialog")).to_contain_text("At the project's scale, 0.05 mm/px, this line is 30 mm")
    editor.page.get_by_role("button", name="Replace").click()
    editor.page.locator(".toast").get_by_role("button", name="Undo").click()
    editor.expect_toast("The scale is restored: 0.05 mm/px.")
    assert get_own_scale(photo) is None
