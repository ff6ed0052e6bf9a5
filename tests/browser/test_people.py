"""Setting up a lab from nothing, through the screens alone."""

from playwright.sync_api import expect

from backend.accounts.models import User
from backend.accounts.services.users import get_first_admin_path
from backend.projects.models import Project
from tests.support.factories import PASSWORD, make_objects, make_square


def sign_up(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")


def test_a_first_admin_sets_up_twenty_classes_and_two_more_people(open_page):
    page = open_page(None, get_first_admin_path())
    sign_up(page, "admin")
    page.get_by_role("button", name="New project").click()
    page.get_by_label("Name").fill("Imports")
    page.keyboard.press("Enter")

    page.get_by_role("link", name="Classes", exact=True).click()
    page.get_by_label("Name of the new class").fill("wheat")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Add many").click()
    page.get_by_label("Paste the list").fill("\n".join(f"weed {number}" for number in range(19)))
    page.get_by_role("button", name="Add the classes").click()
    expect(page.locator("#classes tbody tr")).to_have_count(20)
    page.get_by_label("weed 3 is a quarantine class").check()
    expect(page.locator("#classes .badge.danger")).to_have_count(1)

    page.get_by_role("link", name="Members").click()
    for role in ("labeler", "reviewer"):
        page.get_by_role("button", name="Invite by link").click()
        page.locator("#invite").get_by_label("Role").select_option(role)
        page.get_by_role("button", name="Make the link").click()
        guest = open_page(None, page.get_by_label("Copy it now").input_value())
        page.get_by_role("button", name="Copy and close").click()
        sign_up(guest, role)
        expect(guest.get_by_role("heading", name="No photos yet")).to_be_visible()
        expect(page.get_by_role("cell", name=role, exact=True)).to_be_visible()
    project = Project.objects.get()
    roles = dict(project.memberships.values_list("user__username", "role"))
    assert roles == {"admin": "owner", "labeler": "labeler", "reviewer": "reviewer"}
    assert project.classes.get(quarantine=True).name == "weed 3"

    guest.expected_errors += ["404", "WebSocket"]
    page.get_by_role("row", name="reviewer Reviewer").get_by_role("button", name="Remove").click()
    page.keyboard.press("Enter")
    expect(guest.get_by_role("heading", name="Not found")).to_be_visible()


def test_logging_in_making_a_token_and_a_refusal_in_the_form(open_page, labeler):
    page = open_page(None, "/account/")
    sign_up(page, "labeler")
    page.get_by_label("What the token is for").fill("rig")
    page.keyboard.press("Enter")
    token = page.get_by_label("Copy it now").input_value()
    assert page.request.get("/api/me/", headers={"Authorization": f"Token {token}"}).ok
    page.keyboard.press("Escape")

    page.expected_errors.append("400")
    page.get_by_label("Current password").fill("not this one")
    page.get_by_label("New password").fill("another long password")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("The current password is wrong.")
    assert User.objects.get().password == labeler.password


def test_a_class_is_renamed_merged_and_restored_with_its_objects(open_page, project, owner, photo, wheat, weed):
    make_objects(photo, [make_square(0, 0), make_square(100, 0)], weed)
    page = open_page(owner, f"/projects/{project.slug}/classes/")
    row = page.locator(f"#class-{weed.id}")
    row.get_by_role("button", name="Edit").click()
    page.get_by_label("Name", exact=True).fill("wild oat")
    page.keyboard.press("Enter")
    expect(row).to_contain_text("wild oat")

    row.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("dialog")).to_contain_text("It has 2 objects on 1 photo.")
    page.get_by_label("Into another class").check()
    page.get_by_label("Merge into").select_option(label="wheat")
    page.locator("#remove-confirm").click()
    expect(row).to_have_count(0)
    expect(page.locator(f"#class-{wheat.id}").get_by_role("link")).to_have_text("2")

    page.get_by_role("link", name="Bin").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_text("The class is restored. Restoring 2 objects.")).to_be_visible()
    page.get_by_role("link", name="Classes").click()
    expect(row.get_by_role("link")).to_have_text("2")
