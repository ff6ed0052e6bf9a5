from playwright.sync_api import expect

from backend.photos.models import Photo, PhotoState
from tests.support.factories import make_photo


def test_an_owner_sets_prompts_and_queues_a_selection(open_page, project, owner, photo, wheat):
    make_photo(project, "other.jpg", (64, 64))
    page = open_page(owner, "/projects/imports/prelabels/")
    page.expected_errors.append("400")
    page.get_by_role("combobox", name="Recipe").select_option("text")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#recipe-error")).to_contain_text("needs a prompt")
    expect(page.get_by_label("Detector model")).to_have_count(0)

    page.get_by_role("textbox", name="Prompts").fill("Wheat=a grain\n<b>oat</b>")
    expect(page.get_by_text("No class is called “<b>oat</b>”, so")).to_be_visible()
    page.get_by_role("combobox", name="Detector").select_option("owl-vit")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".toast")).to_contain_text("Saved")
    project.refresh_from_db()
    assert project.recipe_settings == {"prompts": ["Wheat=a grain", "<b>oat</b>"], "detector": "owl-vit"}

    page.get_by_label("Select belt.jpg").check()
    page.get_by_role("button", name="Selected photos").click()
    expect(page.locator("#queue")).to_contain_text("1 waiting")
    page.get_by_role("button", name="Cancel all").click()
    expect(page.locator(f"#photo-{photo.id}")).to_contain_text("Cancelled")


def test_prelabel_again_says_what_was_queued_and_why_a_photo_was_left_out(open_page, project, reviewer, photo):
    make_photo(project, "other.jpg", (64, 64))
    Photo.objects.filter(id=photo.id).update(state=PhotoState.IN_REVIEW)
    page = open_page(reviewer, "/projects/imports/photos/")
    page.get_by_label("Select belt.jpg").check()
    page.get_by_role("button", name="Pre-label again").click()
    expect(page.locator(".toast.error")).to_contain_text("No photo was queued. Left out: 1 in review.")

    page.get_by_label("Select all on this page").check()
    page.get_by_role("button", name="Pre-label again").click()
    expect(page.locator(".toast").last).to_contain_text("Queued 1 photo. Left out: 1 in review.")
