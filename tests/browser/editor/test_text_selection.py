"""A press inside a text selection would start the browser's own drag and drop, which cancels the pointer."""

import pytest
from shapely import box

from tests.browser.editor.driver import assert_close
from tests.support.factories import make_square


def select_page_text(editor):
    """Drags from the photo's name in the header to the hint in the status line, and so across the photo."""
    start, end = (editor.page.locator(selector).bounding_box() for selector in ("h1", "#hint"))
    editor.page.mouse.move(start["x"] + 5, start["y"] + 8)
    editor.page.mouse.down()
    editor.page.mouse.move(end["x"] + 60, end["y"] + 8, steps=4)
    editor.page.mouse.up()
    assert editor.page.evaluate("getSelection().toString()")


def test_a_tool_drag_works_inside_a_text_selection(edit):
    editor = edit(make_square(100, 100, 200))
    editor.press("k")
    select_page_text(editor)
    editor.drag((200, 50), (200, 200), (200, 350))
    left, right = editor.shapes()
    assert_close(left, box(100, 100, 200, 300))
    assert_close(right, box(200, 100, 300, 300))
    assert editor.page.evaluate("getSelection().toString()") == ""


def test_panning_works_inside_a_text_selection(edit):
    editor = edit()
    left = editor.view()[0]
    select_page_text(editor)
    editor.page.mouse.move(600, 400)
    editor.page.mouse.down()
    editor.page.mouse.move(500, 400, steps=10)
    editor.page.mouse.up()
    assert editor.view()[0] == pytest.approx(left + 100, abs=1)


def test_a_minimap_drag_works_inside_a_text_selection(edit):
    editor = edit(query="x=500&y=330&zoom=4")
    select_page_text(editor)
    minimap = editor.page.locator("#minimap").bounding_box()
    y = minimap["y"] + minimap["height"] / 2
    editor.page.mouse.move(minimap["x"] + minimap["width"] / 4, y)
    editor.page.mouse.down()
    editor.page.mouse.move(minimap["x"] + minimap["width"] * 3 / 4, y, steps=10)
    editor.page.mouse.up()
    left, _, right, _ = editor.view()
    assert (left + right) / 2 == pytest.approx(900, abs=10)
