import pytest
from playwright.sync_api import expect

from backend.accounts.models import SYSTEM
from backend.photos.models import Photo, PhotoState
from backend.prelabels.services.recipes import add_ignore_region, update_recipe
from tests.backend.suggestions.belts import paint_seeds, seed_shape
from tests.browser.editor.driver import EditorDriver
from tests.browser.teamwork.steps import assert_accessible

GRAINS = [seed_shape("wheat", 100 + 150 * (cell % 7), 100 + 100 * (cell // 7)) for cell in range(21)]
BOX = [320, 550, 480, 650]
HAS_OVERLAY = """() => {
  const canvas = document.getElementById("layers");
  return canvas.getContext("2d").getImageData(...editor.view.toScreen([380, 610]), 30, 30).data.some(Boolean);
}"""


def test_a_drawn_region_is_stored_shown_to_all_and_hides_its_missed_check_until_removed(
    open_classified_belt, open_page, viewer, wheat
):
    editor = open_classified_belt(
        paint_seeds([*GRAINS, seed_shape("wheat", 400, 600)], ["wheat"] * 22), (GRAINS, wheat)
    )
    page, badge = editor.page, editor.page.locator("#tab-checks .tab-badge")
    other = EditorDriver(open_page(viewer, f"/photos/{editor.photo.id}/"), editor.photo).page
    expect(badge).to_have_text("1")

    editor.press("Alt+3")
    page.get_by_role("button", name="Add a region").click()
    editor.drag(BOX[:2], BOX[2:])
    expect(badge).to_have_text("")
    expect(other.get_by_role("button", name="1 region not examined")).to_be_visible()
    other.wait_for_function(HAS_OVERLAY)
    assert editor.photo.ignore_regions.get().box == pytest.approx(BOX, abs=2)

    page.reload()
    editor.wait_until_open()
    page.wait_for_function(HAS_OVERLAY)
    with editor.hold_key("h"):
        page.wait_for_function(f"() => !({HAS_OVERLAY})()")
    page.wait_for_function(HAS_OVERLAY)
    editor.press("Alt+3")
    expect(page.get_by_role("group", name="Regions to ignore")).to_contain_text("This photo, by labeler")
    assert_accessible(page, "#panel-prelabel, #status-slot")
    page.get_by_role("button", name="Remove this region").click()
    expect(badge).to_have_text("1")
    expect(other.get_by_role("button", name="not examined")).to_be_hidden()


def test_a_run_and_saving_keep_the_projects_regions_and_only_moving_adds_one(open_page, project, photo, owner):
    add_ignore_region(user=owner, photo=photo, box=BOX)
    editor = EditorDriver(open_page(owner, f"/photos/{photo.id}/"), photo)
    page, project_box = editor.page, [0, 0, 50, 900]
    editor.press("Alt+3")
    expect(page.get_by_role("combobox", name="Recipe")).to_be_visible()
    update_recipe(user=SYSTEM, project=project, settings={"ignore": [project_box]})

    page.get_by_role("button", name="Run on photo").click()
    expect(page.locator("#panel-prelabel")).to_contain_text("Waiting for a worker")
    assert photo.jobs.get(kind="prelabel").params["settings"] == {"ignore": [project_box]}
    page.get_by_role("button", name="Save for the project").click()
    editor.expect_toast("This photo’s own regions stay on this photo.")

    page.get_by_role("button", name="Ignore on all photos").click()
    page.get_by_role("dialog").get_by_role("button", name="Ignore on all photos").click()
    expect(page.get_by_role("button", name="Remove this region")).to_have_count(0)
    project.refresh_from_db()
    assert project.recipe_settings == {"ignore": [project_box, BOX]}


def test_in_review_a_labeler_cannot_change_regions_and_a_run_says_why_not(open_page, photo, labeler):
    add_ignore_region(user=labeler, photo=photo, box=BOX)
    Photo.objects.update(state=PhotoState.IN_REVIEW)
    editor = EditorDriver(open_page(labeler, f"/photos/{photo.id}/"), photo)
    editor.page.expected_errors.append("423")
    editor.press("Alt+3")
    for name in "Add a region", "Remove this region":
        expect(editor.page.get_by_role("button", name=name)).to_be_disabled()
    editor.page.get_by_role("button", name="Run on photo").click()
    editor.expect_toast("belt.jpg is in review.")
