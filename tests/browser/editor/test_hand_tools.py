import pytest
import shapely
from shapely import MultiPolygon, Point, Polygon, box

from tests.browser.editor.driver import assert_close
from tests.support.factories import make_square

HOLE, ISLAND = box(140, 240, 170, 270), box(120, 400, 160, 440)
RING_AND_ISLAND = MultiPolygon([box(100, 100, 300, 300) - HOLE, ISLAND])


def add_hole_and_island(outline):
    return (outline - HOLE) | ISLAND


def test_a_polygon_is_clicked_or_drawn_freehand_and_stops_at_its_neighbours(edit):
    editor = edit(make_square(180, 50, 200))
    editor.press("p")
    editor.click((100, 100), (220, 100), (400, 500))
    editor.press("Backspace")
    editor.click((220, 200), (100, 200), (100, 100))
    loop = Point(600, 300).buffer(80, quad_segs=4)
    editor.drag(*loop.exterior.coords)

    clicked, neighbour, freehand = editor.shapes()
    assert_close(clicked, box(100, 100, 180, 200))
    assert neighbour.equals(make_square(180, 50, 200))
    assert_close(freehand, loop, 1.5)


def test_a_bad_polygon_is_repaired_or_refused_with_a_reason(edit):
    editor = edit(query="x=200&y=330&zoom=1")
    editor.press("p")
    editor.click((-200, 100), (-100, 100), (-100, 200))
    editor.press("Enter")
    editor.expect_toast("outside the photo")
    editor.press("Escape")
    editor.click((-50, 100), (150, 300), (150, 100), (-50, 300))
    editor.press("Enter")

    [bow_tie] = editor.shapes()
    assert bow_tie.is_valid
    assert bow_tie.bounds == pytest.approx((0, 100, 150, 300), abs=1)
    assert bow_tie.area == pytest.approx(10_000 + 2_500, rel=0.03)


def test_a_line_splits_the_object_it_crosses_and_undo_makes_it_whole(edit):
    editor = edit(RING_AND_ISLAND, MultiPolygon([Polygon([(210, 305), (320, 305), (320, 400)])]))
    editor.press("k")
    editor.drag((220, 80), (220, 330))

    left, right, nicked = editor.shapes()
    assert_close(left, add_hole_and_island(box(100, 100, 220, 300)))
    assert_close(right, box(220, 100, 300, 300))
    assert nicked.area == 110 * 95 / 2
    editor.press("Control+z")
    assert editor.shapes()[0].equals(RING_AND_ISLAND)
    editor.press("Control+Shift+z")
    assert editor.shapes() == [left, right, nicked]


def test_pieces_are_merged_by_a_line_by_two_clicks_or_from_the_selection(edit, weed):
    editor = edit(*(make_square(left + step, 100) for left in (100, 400, 700) for step in (0, 61)))
    editor.click((790, 130))
    editor.press(weed.hotkey or "1")
    with editor.hold_key("Shift"):
        editor.click((730, 130))
    editor.press("m", "Escape", "m")
    editor.drag((130, 130), (190, 130))
    editor.click((430, 130), (490, 130))

    for merged, left in zip(editor.get_stored(), (100, 400, 700), strict=True):
        assert_close(merged["shape"], box(left, 100, left + 121, 160))
    assert editor.get_stored()[2]["class"] == weed.id


def test_brush_and_eraser_keep_holes_and_parts_and_spare_the_neighbour(edit):
    neighbour = make_square(340, 100, 200)
    editor = edit(RING_AND_ISLAND, neighbour)
    editor.press("b")
    editor.drag((280, 150), (380, 150))
    editor.press("e")
    editor.click((240, 240))

    grown = add_hole_and_island(box(100, 100, 300, 300) | box(300, 136, 340, 164))
    mended, spared = editor.get_stored()
    assert_close(mended["shape"], grown - Point(240, 240).buffer(14))
    assert mended["outline_touched"] and spared["version"] == 1


def test_a_brush_stroke_on_bare_belt_is_a_new_object_which_the_eraser_can_take_away(edit):
    editor = edit()
    editor.press("b", "]")
    editor.drag((100, 100), (200, 100))
    assert_close(editor.shapes()[0], shapely.LineString([(100, 100), (200, 100)]).buffer(17))
    editor.press("e", "]")
    editor.drag((100, 100), (200, 100))
    assert editor.shapes() == []


def test_vertices_are_moved_added_and_removed(edit):
    editor = edit(RING_AND_ISLAND)
    editor.page.mouse.dblclick(*editor.to_screen((200, 200)))
    editor.drag((300, 100), (340, 80))
    editor.drag((300, 300), (330, 330))
    editor.drag((100, 200), (60, 200))
    editor.click((100, 100), button="right")

    expected = Polygon([(340, 80), (330, 330), (100, 300), (60, 200)])
    assert_close(editor.shapes()[0], add_hole_and_island(expected))


def test_a_stretch_of_edge_is_redrawn(edit):
    editor = edit(RING_AND_ISLAND)
    editor.press("r")
    editor.drag((600, 100), (700, 100))
    editor.expect_toast("Start and end the line on the outline")
    editor.drag((302, 140), (360, 200), (298, 260))

    bulge = Polygon([(300, 140), (360, 200), (300, 260)])
    assert_close(editor.shapes()[0], add_hole_and_island(box(100, 100, 300, 300) | bulge))


def test_leaving_the_tool_keeps_a_drawn_shape_and_escape_drops_it(edit):
    editor = edit()
    for key in ("Escape", "v"):
        editor.press("p")
        editor.click((100, 100), (200, 100), (200, 200))
        editor.press(key)
    [kept] = editor.shapes()
    assert_close(kept, Polygon([(100, 100), (200, 100), (200, 200)]))
