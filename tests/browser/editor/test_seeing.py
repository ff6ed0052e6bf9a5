import itertools
import re

import pytest
from playwright.sync_api import expect

from backend.annotations.models import Origin
from tests.browser.editor.driver import EditorDriver
from tests.support.factories import make_compared_objects, make_objects, make_photo, make_square

ALPHA_AT = """(point) => {
  const [x, y] = editor.view.toScreen(point);
  return document.getElementById("objects").getContext("2d").getImageData(x, y, 1, 1).data[3];
}"""


def expect_alpha(editor, point, alpha):
    editor.page.wait_for_function(f"() => Math.abs(({ALPHA_AT})({list(point)}) - {alpha}) < 3")


def test_outlines_are_filled_bare_or_hidden_and_the_photo_can_be_brightened(edit, photo, wheat):
    make_objects(photo, [make_square(100, 100)], wheat)
    editor = edit()
    page = editor.page
    expect_alpha(editor, (130, 130), 64)
    editor.press("o")
    expect_alpha(editor, (130, 130), 0)
    with editor.hold_key("h"):
        expect(page.locator("#objects")).to_be_hidden()
    expect(page.locator("#objects")).to_be_visible()

    editor.press("Alt+2")
    page.get_by_role("slider", name="Fill").fill("0.6")
    page.get_by_role("slider", name="Brightness").fill("2")
    page.reload()
    editor.wait_until_open()
    expect_alpha(editor, (130, 130), 153)
    expect(page.locator("#photo")).to_have_css("filter", "brightness(2) contrast(1)")


def test_filtered_objects_are_neither_drawn_nor_selected(edit, photo, wheat):
    [grain] = make_objects(photo, [make_square(100, 100)], wheat)
    [imported] = make_objects(photo, [make_square(200, 100)], origin=Origin.IMPORT)
    editor = edit()
    editor.page.get_by_role("button", name="Hide wheat").click()
    editor.press("Control+a")
    expect_alpha(editor, (130, 130), 0)
    assert editor.selection() == {str(imported.uuid)}

    editor.press("Shift+A", "Alt+2")
    editor.page.get_by_label("Made by").select_option("model")
    editor.press("Escape", "Control+a")
    assert editor.selection() == {str(grain.uuid)}
    expect(editor.page.get_by_role("button", name="Filtered")).to_be_visible()


def test_the_photo_pans_in_every_tool_and_nothing_is_drawn_by_it(edit):
    editor, buttons = edit(), itertools.cycle(["right", "middle"])
    for tool in "vlptkmberau":
        editor.press(tool)
        left = editor.view()[0]
        editor.drag((500, 300), (490, 300), button=next(buttons))
        with editor.hold_key("Space"):
            editor.drag((500, 300), (490, 300))
        assert editor.view()[0] == pytest.approx(left + 20), tool
    assert editor.get_stored() == []


def test_a_pen_draws_with_its_tip_and_pans_with_its_button(edit):
    editor = edit()
    devtools = editor.page.context.new_cdp_session(editor.page)

    def stroke(button, *points):
        x, y = zip(*map(editor.to_screen, points), strict=True)
        for kind, index in ("mousePressed", 0), ("mouseMoved", 1), ("mouseReleased", 1):
            event = {"type": kind, "x": x[index], "y": y[index], "button": button, "pointerType": "pen"}
            devtools.send("Input.dispatchMouseEvent", event)

    editor.press("b")
    left = editor.view()[0]
    stroke("left", (100, 100), (200, 100))
    stroke("right", (500, 300), (450, 300))
    assert editor.view()[0] == pytest.approx(left + 50)
    assert [shape.bounds for shape in editor.shapes()] == [pytest.approx((86, 86, 214, 114), abs=1)]


def test_a_wheel_zooms_about_the_pointer_and_a_trackpad_pans(edit):
    editor = edit(reduced_motion="reduce")
    before = editor.to_screen((200, 200))
    editor.page.mouse.move(*before)
    editor.page.mouse.wheel(0, -360)
    expect(editor.page.locator(".zoom-reading")).to_have_text("246%")
    assert editor.to_screen((200, 200)) == pytest.approx(before, abs=1.5)
    assert not editor.page.evaluate("document.querySelector('#photo canvas').getContext('2d').imageSmoothingEnabled")

    editor.page.mouse.wheel(30, 20)
    editor.page.wait_for_function(f"() => editor.view.toScreen([200, 200])[0] < {before[0] - 44 - 25}")
    expect(editor.page.locator(".zoom-reading")).to_have_text("246%")


def test_two_points_calibrate_the_photo(edit, photo):
    editor = edit(make_square(100, 100))
    editor.press("u")
    editor.click((100, 400), (700, 400))
    editor.page.get_by_label("This line is").fill("20")
    editor.press("Enter")
    editor.expect_toast("Calibrated")
    editor.press("v")
    editor.click((130, 130))

    photo.refresh_from_db()
    assert photo.mm_per_pixel == pytest.approx(1 / 30)
    expect(editor.page.get_by_role("region", name="Selection")).to_contain_text("2.83 mm × 2 mm · 4 mm²")
    expect(editor.page.locator("#scale-bar")).to_have_text("2 mm")


def test_sweeping_sees_the_whole_photo_and_is_remembered(edit):
    editor = edit(make_square(100, 100, 56), query="", reduced_motion="reduce")
    seen = editor.page.locator("#seen")
    expect(seen).to_have_text("0% seen")
    while (before := seen.inner_text()) != "100% seen":
        editor.press("s")
        expect(seen).not_to_have_text(before)
    editor.press("s")
    editor.expect_toast("seen the whole photo")
    editor.page.reload()
    expect(seen).to_have_text("100% seen")


def test_the_list_is_virtual_and_stepping_carries_on_after_a_delete(edit, photo):
    objects = make_objects(photo, [make_square(10 + 20 * (n % 50), 10 + 20 * (n // 50), 15) for n in range(2000)])
    editor = edit()
    assert 5 < editor.page.get_by_role("listbox", name="Objects").get_by_role("option").count() < 30
    editor.page.get_by_label("Order").select_option("smallest")
    editor.press("Escape", ".", ".", "Delete", ".")
    assert editor.selection() == {str(objects[2].uuid)}
    editor.press(",", ",")
    expect(editor.page.get_by_role("option", selected=True, name="Unnamed")).to_have_attribute("aria-posinset", "1999")


def test_shift_click_in_the_list_selects_a_run_of_rows(edit, photo):
    make_compared_objects(photo, [make_square(100 * side, 100, 10 * side) for side in (4, 1, 5, 3, 2)])
    editor = edit()
    editor.page.get_by_label("Order").select_option("smallest")
    rows = editor.page.get_by_role("listbox", name="Objects").get_by_role("option")
    rows.nth(0).click()
    rows.nth(3).click(modifiers=["Shift"])
    rows.nth(1).click(modifiers=["Control"])
    editor.press("Delete")
    assert [shape.area for shape in editor.shapes()] == [20**2, 50**2]


def test_the_address_holds_the_exact_view_and_object(edit, photo, open_page, viewer):
    [grain] = make_objects(photo, [make_square(1000, 700)])
    editor = edit(query=f"object={grain.uuid}")
    assert editor.view() == pytest.approx([1030 - 1022 / 8, 730 - 660 / 8, 1030 + 1022 / 8, 730 + 660 / 8], abs=1)
    editor.drag((1000, 680), (1020, 690))
    expect(editor.page).to_have_url(re.compile("x=1010.0"))

    other = EditorDriver(open_page(viewer, editor.page.url), photo)
    assert other.view() == pytest.approx(editor.view(), abs=0.1)
    assert other.selection() == {str(grain.uuid)}


def test_the_next_photo_is_preloaded_and_going_there_keeps_the_shape_being_drawn(edit, project):
    following = make_photo(project, "next.jpg")
    editor = edit()
    tile = f"/photos/{following.id}/tiles/"
    editor.page.wait_for_function(
        f"() => performance.getEntriesByType('resource').some((it) => it.name.includes('{tile}'))"
    )
    editor.press("p")
    editor.click((100, 100), (200, 100), (200, 200))
    editor.press("f")
    expect(editor.page.get_by_role("heading", level=1)).to_have_text("next.jpg")
    editor.wait_until_open()
    editor.press("d")
    expect(editor.page.locator(".object-total")).to_have_text("1 object")


def test_instructions_and_every_shortcut_are_one_key_away(edit, project):
    project.instructions = "Leave <dust> out."
    project.save()
    editor = edit()
    editor.press("i")
    expect(editor.page.get_by_role("dialog")).to_contain_text("Leave <dust> out.")
    editor.press("i", "?")
    expect(editor.page.get_by_role("dialog")).to_contain_text("SplitK")
    editor.press("Escape")
    editor.page.get_by_role("button", name="Merge").hover()
    expect(editor.page.get_by_role("tooltip")).to_have_text("MergeM")
