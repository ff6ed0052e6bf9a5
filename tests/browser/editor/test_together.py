"""What happens to a gesture when the photo changes under it."""

from uuid import uuid4

import pytest
from playwright.sync_api import expect
from shapely import Polygon, box

from backend.photos.models import PhotoState
from backend.photos.services.states import set_state
from labeling.packing import pack
from tests.browser.editor.driver import assert_close
from tests.support.factories import create_client, make_compared_objects, make_objects, make_square


@pytest.fixture
def teammate(reviewer, photo):
    """`teammate(editor, row, **fields)` changes an object as the reviewer, and waits until the editor shows that."""

    def change(editor, row, **fields):
        changes = [{"op": "update", "object": str(row.uuid), "version": 1, **fields}]
        edit = {"id": str(uuid4()), "changes": changes}
        assert create_client(reviewer).post(f"/api/photos/{photo.id}/edits/", edit, format="json").status_code < 300
        editor.page.wait_for_function(f"() => editor.objects.get('{row.uuid}').version === 2")

    return change


def test_a_remote_change_neither_moves_the_view_nor_interrupts_a_polygon(edit, photo, teammate):
    [far] = make_objects(photo, [make_square(1100, 800)])
    editor = edit()
    view = editor.view()
    editor.press("p")
    editor.click((100, 100), (200, 100))
    with editor.hold_drag((200, 200), (100, 200)):
        teammate(editor, far, geometry=pack(make_square(1100, 700)))
    editor.press("Enter")

    assert editor.view() == view
    assert_close(editor.shapes()[0], box(100, 100, 200, 200))


def test_a_vertex_drag_does_not_overwrite_an_outline_that_changed_meanwhile(edit, photo, teammate):
    [grain] = make_objects(photo, [make_square(100, 100)])
    editor = edit()
    editor.page.expected_errors.append("409")
    editor.press("a")
    editor.click((130, 130))
    with editor.hold_drag((160, 160), (200, 200)):
        teammate(editor, grain, geometry=pack(make_square(90, 90)))

    expect(editor.page.get_by_role("dialog")).to_be_visible()
    grain.refresh_from_db()
    assert grain.geometry == pack(make_square(90, 90))


def test_a_vertex_drag_and_a_teammates_class_both_stand(edit, photo, teammate, weed):
    [grain] = make_objects(photo, [make_square(100, 100)])
    editor = edit()
    editor.press("a")
    editor.click((130, 130))
    with editor.hold_drag((160, 160), (200, 200)):
        teammate(editor, grain, **{"class": weed.id})

    [stored] = editor.get_stored()
    assert stored["class"] == weed.id
    assert_close(stored["shape"], Polygon([(100, 100), (160, 100), (200, 200), (100, 160)]))


def test_naming_the_rest_spares_what_a_teammate_named_while_the_picker_was_open(edit, photo, teammate, wheat):
    odd, _ = make_compared_objects(photo, [make_square(100, 100), make_square(200, 100)])
    editor = edit()
    editor.press("Shift+C")
    teammate(editor, odd, **{"class": wheat.id})
    editor.press("Enter")
    editor.expect_toast("Named 1 object wheat")
    assert [it["named_by"] for it in editor.get_stored()] == ["person", "rest"]


def test_a_viewer_can_select_but_not_change(edit, viewer):
    editor = edit(make_square(100, 100), user=viewer)
    editor.click((130, 130))
    editor.press("Delete")
    editor.expect_toast("you are a viewer")
    expect(editor.page.get_by_role("button", name="Brush")).to_be_disabled()
    assert len(editor.selection()) == len(editor.get_stored()) == 1


def test_the_editor_locks_and_unlocks_with_the_photos_state(edit, photo, reviewer):
    editor = edit()
    editor.press("b")
    brush = editor.page.get_by_role("button", name="Brush")
    set_state(user=reviewer, photo=photo, state=PhotoState.IN_REVIEW)
    expect(brush).to_be_disabled()
    expect(brush).to_have_attribute("aria-pressed", "false")
    set_state(user=reviewer, photo=photo, state=PhotoState.CHANGES_REQUESTED)
    expect(brush).to_be_enabled()
