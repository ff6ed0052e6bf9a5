import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import Error, expect

from backend.photos.models import PhotoState
from backend.photos.services.states import set_state
from tests.browser.editor.driver import EditorDriver
from tests.browser.teamwork.steps import (
    FIRST,
    SECOND,
    WEED,
    WHEAT,
    block_edits,
    classify_at,
    expect_state,
    get_saved_classes,
)
from tests.support.factories import PASSWORD, create_client, make_photo


def make_three_edits(person):
    classify_at(person, FIRST, WHEAT)
    person.press(WEED)
    classify_at(person, SECOND, WHEAT)


def assert_saved_once(photo, author):
    assert get_saved_classes(photo) == ["weed", "wheat", None]
    assert [edit.author for edit in photo.edits.filter(revision__gt=1)] == [author] * 3


def test_edits_made_offline_are_counted_and_then_saved(work, photo, labeler):
    me = work(labeler)
    me.page.context.set_offline(True)
    make_three_edits(me)
    expect_state(me.page, "Offline · 3 changes waiting")
    me.page.context.set_offline(False)
    expect_state(me.page, "Saved")
    assert_saved_once(photo, labeler)


def test_edits_survive_a_server_that_is_killed(work, server, photo, labeler, reviewer):
    me, other = work(labeler), work(reviewer)
    server.kill()
    make_three_edits(me)
    expect_state(me.page, "Offline · 3 changes waiting")
    expect_state(other.page, "Offline")
    server.start()
    expect_state(me.page, "Saved")
    assert_saved_once(photo, labeler)
    other.page.wait_for_function("() => editor.session.revision === 4")
    expect(other.page.locator(".person")).to_have_count(1)


def test_an_expired_login_is_renewed_without_leaving_the_page(work, photo, labeler):
    me = work(labeler)
    Session.objects.all().delete()
    me.page.context.clear_cookies()
    make_three_edits(me)
    me.page.get_by_role("button", name="Log in again · 3 changes waiting").click()
    me.page.get_by_label("Password").fill("wrong")
    me.press("Enter")
    expect(me.page.get_by_role("dialog").get_by_role("alert")).to_contain_text("password")
    me.page.get_by_label("Password").fill(PASSWORD)
    me.press("Enter")
    expect_state(me.page, "Saved")
    assert_saved_once(photo, labeler)
    assert me.page.evaluate("editor.store.canUndo")


def test_a_lost_csrf_token_is_replaced_unnoticed(work, photo, labeler):
    me = work(labeler)
    me.page.context.clear_cookies(name="csrftoken")
    make_three_edits(me)
    expect_state(me.page, "Saved")
    assert_saved_once(photo, labeler)


def test_edits_are_never_saved_under_someone_elses_login(work, server, photo, labeler, reviewer):
    def log_in(user):
        login = create_client(user).cookies["sessionid"].value
        me.page.context.add_cookies([{"name": "sessionid", "value": login, "url": server.url}])

    me = work(labeler)
    log_in(reviewer)
    make_three_edits(me)
    expect_state(me.page, "Log in again · 3 changes waiting")
    me.page.reload()
    expect(me.page.get_by_role("button", name="3 changes not saved")).to_be_visible()
    assert get_saved_classes(photo) == [None] * 3
    log_in(labeler)
    me.page.reload()
    me.page.wait_for_function("() => window.editor?.session?.revision === 4")
    assert_saved_once(photo, labeler)


def test_edits_survive_a_reload_and_are_sent_once_by_two_tabs(work, photo, labeler):
    me = work(labeler)
    release = block_edits(me.page)
    make_three_edits(me)
    expect_state(me.page, "Offline · 3 changes waiting")
    second = me.page.context.new_page()
    second.goto(me.page.url)
    me.page.reload()
    for page in (me.page, second):
        expect_state(page, "Offline · 3 changes waiting")
    release()
    for page in (me.page, second):
        expect_state(page, "Saved")
    assert_saved_once(photo, labeler)


def test_edits_survive_a_crashed_tab(work, photo, labeler):
    me = work(labeler)
    context, url = me.page.context, me.page.url
    context.set_offline(True)
    make_three_edits(me)
    me.page.evaluate("editor.session.waitUntilPersisted()")
    with me.page.expect_event("crash"), pytest.raises(Error):
        me.page.goto("chrome://crash")
    me.page.close()
    context.set_offline(False)
    page = context.new_page()
    page.goto(url)
    EditorDriver(page, photo).get_stored()
    assert_saved_once(photo, labeler)


@pytest.mark.parametrize("path", ["/photos/{next_photo}/", "/projects/{slug}/history/"])
def test_other_pages_show_and_send_what_is_left(work, project, photo, labeler, path):
    me = work(labeler)
    release = block_edits(me.page)
    make_three_edits(me)
    url = path.format(next_photo=make_photo(project, "next.jpg").id, slug=project.slug)
    me.page.evaluate("(url) => void editor.navigateTo(url)", url)
    waiting = me.page.get_by_role("button", name="3 changes not saved")
    waiting.click()
    expect(me.page.get_by_role("link", name="belt.jpg: 3 changes waiting")).to_be_visible()
    release()
    expect(waiting).to_be_hidden()
    assert_saved_once(photo, labeler)


@pytest.mark.parametrize(("choice", "first"), [("Try again", "wheat"), ("Discard 1 change", None)])
def test_an_edit_to_a_photo_that_was_locked_meanwhile_waits_for_a_decision(
    work, photo, labeler, reviewer, choice, first
):
    me = work(labeler)
    release = block_edits(me.page)
    classify_at(me, FIRST, WHEAT)
    set_state(user=reviewer, photo=photo, state=PhotoState.APPROVED)
    release()
    expect(me.page.get_by_role("dialog")).to_contain_text("belt.jpg is approved")
    set_state(user=reviewer, photo=photo, state=PhotoState.IN_PROGRESS)
    me.page.reload()
    expect_state(me.page, "1 change not saved")
    me.page.get_by_role("button", name=choice).click()
    expect_state(me.page, "Saved")
    assert get_saved_classes(photo) == [first, None, None]
