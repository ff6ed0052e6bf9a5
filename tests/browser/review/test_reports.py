from playwright.sync_api import expect

from tests.backend.review.steps import change_object, confirm_finds, create_approval, create_labelled_photo
from tests.browser.editor.driver import EditorDriver


def test_a_find_appears_live_is_confirmed_and_leads_to_its_place(open_page, project, labeler, reviewer, wheat, weed):
    photo = create_labelled_photo(project, {wheat: 2})
    page = open_page(reviewer, f"/projects/{project.slug}/finds/")
    expect(page.get_by_role("heading", name="No finds")).to_be_visible()
    seed = photo.photo_objects.first()
    change_object(labeler, seed, **{"class": weed.id})

    page.get_by_role("button", name="Confirm").click()
    page.get_by_label("Note").fill("Seen under the microscope")
    page.keyboard.press("Enter")
    expect(page.locator(".sighting.confirmed")).to_contain_text("Seen under the microscope")
    page.get_by_role("img", name="weed on belt.jpg").click()
    assert EditorDriver(page, photo).selection() == {str(seed.uuid)}


def test_a_lot_report_turns_provisional_when_more_photos_are_expected(open_page, project, labeler, reviewer, weed):
    confirm_finds(reviewer, create_approval(labeler, reviewer, create_labelled_photo(project, {weed: 1}, lot="Ship 7")))
    page = open_page(reviewer, f"/projects/{project.slug}/lots/")
    page.get_by_role("link", name="Ship 7").click()
    expect(page.get_by_text("Final.")).to_be_visible()

    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Details").fill("Hold 2")
    page.get_by_label("Expected photos").fill("3")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The lot has 1 of the 3 photos")).to_be_visible()

    page.emulate_media(media="print")
    expect(page.get_by_role("navigation")).to_be_hidden()
    assert page.evaluate("getComputedStyle(document.getElementById('report'), '::after').content") == '"PROVISIONAL"'


def test_the_dashboard_draws_its_charts_as_the_work_comes_in(open_page, project, labeler, reviewer, wheat):
    page = open_page(labeler, f"/projects/{project.slug}/dashboard/")
    expect(page.get_by_text("Nothing to count yet")).to_be_visible()
    create_approval(labeler, reviewer, create_labelled_photo(project, {wheat: 3}))
    expect(page.get_by_role("img", name="Photos: Approved 1.")).to_be_visible()
    expect(page.get_by_role("img", name="Objects: wheat 3.")).to_be_visible()
