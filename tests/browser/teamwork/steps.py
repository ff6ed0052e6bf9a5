from playwright.sync_api import expect

from backend.annotations.selectors.objects import get_active_objects
from tests.browser.axe import read_axe_source

FIRST, SECOND, THIRD = (130, 230), (330, 230), (530, 230)
WHEAT, WEED = "1", "2"


def classify_at(person, point, key):
    person.click(point)
    person.press(key)


def expect_state(page, text):
    expect(page.locator("#save-state")).to_have_text(text)


def get_saved_classes(photo):
    return list(get_active_objects(photo).order_by("left").values_list("label_class__name", flat=True))


def block_edits(page):
    """Pages still load, but no edit gets through. Returns the function that ends this."""
    page.context.route("**/edits/*", lambda route: route.abort())
    return lambda: page.context.unroute("**/edits/*")


def assert_accessible(page, selector):
    page.evaluate(read_axe_source())
    violations = page.evaluate("async (selector) => (await axe.run(selector)).violations", selector)
    assert not violations, [(each["id"], each["nodes"][0]["html"]) for each in violations]
