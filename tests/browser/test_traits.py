import re

from playwright.sync_api import expect

from backend.annotations.services.changes import Change
from backend.annotations.services.edits import apply_edit
from tests.backend.traits.trays import create_tray_photo


def drag_across(page, canvas):
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 1)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + box["height"])
    page.mouse.up()


def test_picking_on_each_plot_shows_crops_and_an_edit_offers_an_update(open_page, project, viewer, labeler, wheat):
    create_tray_photo(project, wheat, 10, side=30, lot="Week 1")
    photo, rows = create_tray_photo(project, wheat, lot="Week 2")
    page = open_page(viewer, f"/projects/{project.slug}/traits/?lot={photo.lot_id}")
    title, count, crops = page.locator("#picked-title"), page.locator("#picked-count"), page.locator("#crops a")
    expect(page.locator("#verdict")).to_contain_text("of 40 objects", timeout=120_000)
    expect(page.locator(f"#photo-view a[href$='{rows[0].uuid}']")).to_be_visible()

    drag_across(page, page.locator("#map"))
    expect(count).to_have_text("40 objects")
    page.get_by_role("button", name="Show more").click()
    expect(crops).to_have_count(40)
    page.locator("#map").click()
    expect(count).to_have_text("1 object")
    drag_across(page, page.locator("#scores"))
    expect(count).to_have_text("40 objects")

    page.get_by_role("radio", name="Area").check()
    page.locator("#distribution").press("ArrowRight")
    expect(crops).to_have_count(1)
    expect(crops).to_have_attribute("href", re.compile(str(rows[1].uuid)))
    page.locator("#trend").press("ArrowRight")
    expect(title).to_have_text("Area (px²): the middle half of Week 1")

    apply_edit(user=labeler, photo=photo, changes=[Change("delete", rows[0].uuid, 1)])
    page.get_by_role("button", name="Update").click()
    expect(page.locator("#verdict")).to_contain_text("of 39 objects", timeout=120_000)

    page.get_by_label("Lot", exact=True).select_option(label="Week 1")
    expect(page.get_by_text("at least 30 objects, and this has 10")).to_be_visible()
    expect(page.locator("#study")).to_be_hidden()
