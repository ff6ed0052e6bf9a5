import re

import pytest
from playwright.sync_api import expect

from backend.annotations.services.changes import Change
from backend.annotations.services.edits import apply_edit
from backend.annotations.services.flags import get_flags
from backend.suggestions.services.analysis import refresh_analysis_if_stale
from backend.suggestions.services.embeddings import embed_photo
from tests.backend.suggestions.belts import paint_belt, plain_embedder  # noqa: F401
from tests.support.factories import make_compared_objects, make_objects, make_photo, make_square
from tests.support.server import wait_until


@pytest.fixture
def open_gallery(open_page, project):
    def open_as(user, query=""):
        page = open_page(user, f"/projects/{project.slug}/gallery/?{query}")
        expect(page.locator("#wall")).to_have_attribute("aria-busy", "false")
        return page

    return open_as


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def get_captions(page):
    return page.locator(".tile .name")


def test_objects_are_named_deleted_and_put_back_from_the_keyboard(open_gallery, labeler, photo, wheat, weed):
    rows = make_compared_objects(photo, [make_square(100 * number, 0, 90 - number) for number in range(4)])
    page = open_gallery(labeler, "sort=largest")
    press_keys(page, "Space", "Shift+ArrowRight", "1", "y", "ArrowRight", "Delete", "ArrowRight", "x")
    expect(get_captions(page)).to_have_text(["wheat", "wheat", "Deleted", "debris"])
    expect(page.get_by_role("img", name="Confirmed")).to_have_count(2)

    press_keys(page, "Control+z", "Control+z", "c")
    page.keyboard.type("wee")
    press_keys(page, "Enter")
    expect(get_captions(page)).to_have_text(["wheat", "wheat", re.compile(r"Unnamed|\?"), "weed"])
    expect(page.locator("#gallery-status")).to_have_text("1 selected")
    press_keys(page, "Enter")
    expect(page).to_have_url(re.compile(f"/photos/{photo.id}/.*object={rows[3].uuid}"))


def test_a_large_wall_keeps_few_tiles_and_reports_an_unseen_change(open_gallery, labeler, owner, photo, wheat, weed):
    rows = make_objects(photo, [make_square(20 * (number % 50), 20 * (number // 50), 18) for number in range(1500)])
    page = open_gallery(labeler)
    assert page.locator(".tile").count() < 100
    page.expected_errors.append("409")
    changes = [Change("update", row.uuid, 1, {"class": weed.id}) for row in (rows[0], rows[-1])]
    apply_edit(user=owner, photo=photo, changes=changes)
    expect(get_captions(page).first).to_have_text("weed")

    press_keys(page, "Control+a", "1")
    expect(page.get_by_text("1 of the objects changed since you saw them")).to_be_visible()
    expect(page.locator(".tile[aria-selected=true]")).to_have_text(re.compile("weed"))
    assert page.locator(".tile").count() < 100
    assert not wheat.photo_objects.exists()


def test_a_group_of_look_alikes_becomes_a_new_class(open_gallery, project, owner, plain_embedder):  # noqa: F811
    painted = paint_belt(wheat=30, weed=4)
    photo = make_photo(project, pixels=painted.pixels)
    rows = make_objects(photo, painted.shapes)
    embed_photo(photo)
    refresh_analysis_if_stale(photo)
    page = open_gallery(owner, "sort=groups")
    page.get_by_role("button", name="Select the group").first.click()
    press_keys(page, "c")
    page.keyboard.type("vetch")
    press_keys(page, "Enter")
    expect(page.get_by_text("Left 4 objects for you to look at")).to_be_visible()

    # They are unknown until one of them is an example.
    expect(page.locator("#class-keys")).to_contain_text("vetch")
    page.locator(".tile").first.click()
    press_keys(page, "1")
    expect(get_captions(page).first).to_have_text("vetch")
    wait_until(lambda: not get_flags(photo, [row.uuid for row in rows[30:]]))
    press_keys(page, "g", "1")
    expect(get_captions(page).filter(has_text=re.compile("^vetch$"))).to_have_count(4)
    assert set(project.classes.get().photo_objects.all()) == set(rows[30:])

    press_keys(page, "f")
    expect(page.get_by_label("Order")).to_have_value("likeness")
    expect(get_captions(page).nth(3)).to_have_text("vetch")
