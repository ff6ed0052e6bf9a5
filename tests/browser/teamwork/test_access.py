"""The editor follows a change of membership or role, and a photo that is moved to the bin."""

from playwright.sync_api import expect

from backend.projects.models import Role
from tests.browser.teamwork.steps import (
    FIRST,
    WHEAT,
    assert_accessible,
    block_edits,
    classify_at,
    expect_state,
    get_saved_classes,
)
from tests.support.factories import create_client


def test_a_removed_member_is_blocked_until_access_returns(work, project, photo, owner, labeler):
    me, manager = work(labeler), create_client(owner)
    members_url = f"/api/projects/{project.slug}/members/"
    release = block_edits(me.page)
    classify_at(me, FIRST, WHEAT)
    manager.delete(f"{members_url}{labeler.id}/")

    dialog = me.page.get_by_role("alertdialog", name="You no longer have access to this photo")
    expect(dialog).to_contain_text("1 change is not saved")
    release()
    me.page.wait_for_function("() => editor.session.status.refused === 1")
    me.press("Escape", "Escape", "Delete", "Control+Enter")
    expect(dialog).to_be_visible()
    expect(me.page.locator("[data-command=polygon]")).to_be_disabled()
    assert me.page.evaluate("editor.session.status.unsaved") == 1
    assert_accessible(me.page, "[role=alertdialog]")

    manager.post(members_url, {"name": labeler.username, "role": Role.LABELER}, format="json")
    expect(dialog).to_be_hidden()
    expect(me.page.locator("[data-command=polygon]")).to_be_enabled()
    me.page.get_by_role("button", name="Try again").click()
    expect_state(me.page, "Saved")
    assert get_saved_classes(photo) == ["wheat", None, None]


def test_a_photo_that_is_moved_to_the_bin_blocks_the_editor(work, project, photo, owner):
    page = work(owner).page
    create_client(owner).post(f"/api/projects/{project.slug}/photos/bin/", {"photos": [photo.id]}, format="json")
    page.get_by_role("alertdialog", name="no longer have access").get_by_role("link", name="All projects").click()
    expect(page.locator("#editor")).to_have_count(0)


def test_a_lower_role_blocks_the_editor_and_a_higher_role_offers_a_reload(work, project, owner, labeler):
    me, manager = work(labeler), create_client(owner)
    member_url = f"/api/projects/{project.slug}/members/{labeler.id}/"
    manager.put(member_url, {"role": Role.REVIEWER}, format="json")
    me.expect_toast("Your role is now reviewer.")
    expect(me.page.locator("[data-command=polygon]")).to_be_enabled()

    manager.put(member_url, {"role": Role.VIEWER}, format="json")
    me.page.get_by_role("alertdialog", name="Your role is now viewer").get_by_role("button", name="Reload").click()
    expect(me.page.locator(".lock-notice")).to_have_text("Read-only: you are a viewer.")
    expect(me.page.get_by_role("alertdialog")).to_be_hidden()
