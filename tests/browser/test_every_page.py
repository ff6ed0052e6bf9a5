"""Every page, empty, full and in error. Set GRAINMARK_SCREENSHOTS to a folder to get a picture of each."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from backend.accounts.models import User
from backend.accounts.services.users import get_first_admin_path
from backend.photos.models import Lot
from tests.access.lab import Lab
from tests.access.routes import ANYONE, OWNER, PAGES
from tests.access.test_routes import build_url
from tests.backend.suggestions.belts import plain_embedder  # noqa: F401
from tests.browser.axe import read_axe_source
from tests.support.factories import make_user

LOADING = "[aria-busy=true]:not([hidden])"
SERIOUS_VIOLATIONS = """async (options) => (await axe.run({ ...options, resultTypes: ["violations"] })).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 150)}`)"""
OPEN_DIALOGS = "() => document.querySelectorAll('dialog, details').forEach((each) => (each.open = true))"
# What a script makes clickable shows a hand, and has to be, or to lie within, something that takes the focus.
BEYOND_THE_KEYBOARD = """() => [...document.querySelectorAll("body *")]
  .filter((each) => getComputedStyle(each).cursor === "pointer")
  .filter((each) => !each.closest("a[href], button, input, select, summary, label, [tabindex='0']"))
  .map((each) => `not for the keyboard: ${each.outerHTML.slice(0, 150)}`)"""


@pytest.fixture(scope="module")
def axe():
    return read_axe_source()


def find_violations(page, axe, path, name, *, in_the_dark=True):
    page.goto(path)
    expect(page.locator(LOADING)).to_have_count(0)
    if folder := os.environ.get("GRAINMARK_SCREENSHOTS"):
        save_screenshots(page, Path(folder), name)
    faults = page.evaluate(BEYOND_THE_KEYBOARD)
    if page.locator("#pwned").count():
        faults.append("a user's text became markup")
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        faults.append("is wider than a laptop's screen")
    page.evaluate(axe)
    if in_the_dark:
        page.emulate_media(color_scheme="dark")
        faults += page.evaluate(SERIOUS_VIOLATIONS, {"runOnly": ["color-contrast"]})
        page.emulate_media(color_scheme="light")
    faults += page.evaluate(SERIOUS_VIOLATIONS, {})
    if page.locator("dialog, details").count():
        page.evaluate(OPEN_DIALOGS)
        faults += page.evaluate(SERIOUS_VIOLATIONS, {"runOnly": ["cat.forms", "cat.aria"]})
    return [f"{name}: {fault}" for fault in faults]


def save_screenshots(page, folder, name):
    for width, height, scheme in [
        (1920, 1080, "dark"),
        (1920, 1080, "light"),
        (1366, 768, "dark"),
        (1366, 768, "light"),
    ]:
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(color_scheme=scheme)
        expect(page.locator(LOADING)).to_have_count(0)
        page.screenshot(path=folder / f"{width}-{scheme}-{name}.png")


def list_member_pages():
    # The editor has a test of its own, and the other two only lead on to another page.
    left_out = ("editor", "project", "all-projects")
    return [name for name, least in PAGES.items() if least != ANYONE and name not in left_out]


def test_full_pages_are_accessible_and_hostile_text_stays_text(open_page, axe, plain_embedder):  # noqa: F811
    lab = Lab().add_rows()
    stranger = open_page(None)
    faults = find_violations(stranger, axe, get_first_admin_path(), "first-admin")
    for name in ("login", "invitation"):
        faults += find_violations(stranger, axe, build_url(name, lab.arguments), name)
    User.objects.filter(id=lab.people[OWNER].id).update(is_superuser=True)
    page = open_page(lab.people[OWNER])
    for name in list_member_pages():
        faults += find_violations(page, axe, build_url(name, lab.arguments), f"full-{name}")
    assert not faults, "\n".join(faults)


def test_empty_pages_and_errors_are_accessible(open_page, axe, project, viewer):
    page, faults = open_page(make_user("admin", admin=True)), []
    page.expected_errors.append("exports/preview/")  # it answers that there is nothing to export
    for name in list_member_pages():
        arguments = {"slug": project.slug}
        if name == "lot-report":
            arguments["lot_id"] = Lot.objects.create(project=project, name="Ship 12").id
        try:
            path = build_url(name, arguments)
        except KeyError:  # the page of one row, which an empty project does not have
            continue
        faults += find_violations(page, axe, path, f"empty-{name}", in_the_dark=False)
        Lot.objects.all().delete()

    page = open_page(viewer)
    page.expected_errors.append("status of 40")
    gallery = f"/projects/{project.slug}/gallery/"
    errors = {
        "403": "/users/",
        "404": "/photos/0/",
        "400": f"{gallery}?sort=x",
        "list": f"{gallery}?sort=likeness&like=0",
    }
    for name, path in errors.items():
        faults += find_violations(page, axe, path, f"error-{name}", in_the_dark=False)
    assert not faults, "\n".join(faults)


def test_a_filter_keeps_the_focus_while_the_arrow_keys_step_through_it(open_page, project, reviewer):
    page = open_page(reviewer, f"/projects/{project.slug}/queue/")
    page.get_by_label("Waiting for").focus()
    for hours in (1, 8):
        page.keyboard.press("ArrowDown")
        page.wait_for_url(re.compile(f"hours={hours}#"))
        expect(page.get_by_label("Waiting for")).to_be_focused()
