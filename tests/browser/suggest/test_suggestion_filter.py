import pytest
from playwright.sync_api import expect

from backend.accounts.models import SYSTEM
from backend.projects.services.classes import create_class
from tests.backend.suggestions.belts import paint_belt


@pytest.fixture
def editor(open_classified_belt, wheat):
    """One wheat and one debris example, with 29 and 11 suggestions."""
    belt = paint_belt(wheat=30, chaff=12)
    editor = open_classified_belt(belt, (belt.shapes, None))
    for kind, key in ("wheat", wheat.hotkey), ("chaff", "x"):
        editor.click(belt.shapes[belt.rows(kind)[0]].centroid.coords[0])
        editor.press(key)
    expect(editor.page.locator(".accept-suggestions")).to_have_text("Accept 40")
    return editor


@pytest.mark.parametrize("tab_key", ["Alt+1", "Alt+4"])
def test_only_the_objects_suggested_as_one_class_are_shown_and_accepted(editor, project, wheat, tab_key):
    page, debris = editor.page, project.classes.get(name="debris")
    editor.press(tab_key)
    toggle = page.get_by_role("button", name="objects suggested as debris")
    toggle.click()
    expect(toggle).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".accept-suggestions")).to_have_text("Accept 11")
    expect(page.locator(".filter-notice")).to_have_text("Suggested as debris")
    assert page.evaluate("editor.scene.getVisible().length") == 11

    editor.press("Shift+X")
    editor.expect_toast("Named 11 objects as suggested.")
    classes = [each["class"] for each in editor.get_stored()]
    assert [classes.count(class_id) for class_id in (debris.id, wheat.id, None)] == [12, 1, 29]

    toggle.click()
    expect(page.locator(".accept-suggestions")).to_have_text("Accept 29")
    expect(page.locator(".filter-notice")).to_be_hidden()


def test_an_object_that_joins_the_filter_during_accepting_is_not_accepted(editor, project):
    debris = project.classes.get(name="debris")

    def suggest_all_as_debris(route):
        advice = route.fetch().json()
        advice["suggested"] = {debris.id: [key for keys in advice["suggested"].values() for key in keys]}
        route.fulfill(json=advice)

    editor.page.get_by_role("button", name="objects suggested as debris").click()
    editor.page.route("**/suggestions/refresh/", suggest_all_as_debris)
    editor.press("Shift+X")
    editor.expect_toast("Named 11 objects as suggested.")


def test_the_debris_row_is_in_the_viewport_in_a_project_with_many_classes(open_classified_belt, project):
    classes = [create_class(user=SYSTEM, project=project, name=f"species {index}") for index in range(14)]
    debris = create_class(user=SYSTEM, project=project, name="debris", ignored=True)
    belt = paint_belt(wheat=12, chaff=2)
    groups = [([shape], label_class) for shape, label_class in zip(belt.shapes[:12], classes[2:], strict=True)]
    editor = open_classified_belt(belt, *groups, (belt.shapes[12:], debris))
    rows = editor.page.locator(".class-counts li")
    expect(rows.filter(has_text="debris")).to_be_in_viewport(ratio=1)
    expect(rows.last).to_contain_text("species 1")  # it has a key but no objects
