from playwright.sync_api import expect

from backend.annotations.services.class_removal import remove_class
from backend.photos.models import Photo, PhotoState
from tests.backend.annotations.test_classes import create_named_photo, get_active_classes
from tests.support.server import wait_until


def test_class_list_is_previewed_before_it_changes_a_flag(open_page, project, owner, wheat, weed):
    page = open_page(owner, f"/projects/{project.slug}/classes/")
    page.get_by_role("button", name="Add many").click()
    page.get_by_label("Paste the list").fill("name,Quarantine status,<b>Origin\nwheat,,FR\nweed,no,US\nragweed,yes,US")
    page.get_by_role("button", name="Add the classes").dblclick(delay=300)
    expected = ["<b>Origin", "weed: quarantine yes → no", "ragweed (new): quarantine"]
    expect(page.locator("#import-preview li")).to_have_text(expected)
    assert list(project.classes.values_list("quarantine", flat=True)) == [False, True]

    page.get_by_role("button", name="Apply these changes").click()
    expect(page.get_by_text("1 class added, 1 updated, 1 unchanged.")).to_be_visible()
    assert list(project.classes.values_list("quarantine", flat=True)) == [False, False, True]


def test_objects_on_approved_photos_come_back_once_reopening_is_agreed(open_page, project, owner, wheat, weed):
    approved, unapproved = create_named_photo(weed), create_named_photo(weed)
    remove_class(user=owner, label_class=weed, objects="merge", into=wheat.id)
    wait_until(lambda: project.classes.exclude(deleted_at=None).exists())
    Photo.objects.filter(id=approved.id).update(state=PhotoState.APPROVED)
    page = open_page(owner, f"/projects/{project.slug}/bin/")
    page.expected_errors.append("409")
    page.get_by_role("button", name="Restore").click()
    page.get_by_label("Restore only the 2 objects on unapproved photos").check()
    page.get_by_role("dialog").get_by_role("button", name="Restore").click()
    expect(page.get_by_text("The class is restored. Restoring 2 objects. 2 objects stay away")).to_be_visible()
    wait_until(lambda: get_active_classes(unapproved) == ["weed", "weed"])

    page.get_by_role("link", name="Classes").click()
    page.get_by_role("button", name="Restore objects").click()
    page.get_by_role("dialog").get_by_role("button", name="Restore").click()
    expect(page.get_by_role("dialog")).to_contain_text("This would reopen 1 approved photo.")
    page.get_by_role("button", name="Reopen and go on").click()
    expect(page.locator(f"#class-{weed.id}").get_by_role("link")).to_have_text("4")
    expect(page.get_by_role("button", name="Restore objects")).to_have_count(0)
    assert Photo.objects.get(id=approved.id).state == PhotoState.IN_REVIEW
