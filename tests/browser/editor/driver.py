"""Works the editor with the mouse and the keyboard, in pixels of the photo, and reads back what the server stored."""

from contextlib import contextmanager
from urllib.parse import urljoin

from playwright.sync_api import expect

from labeling.packing import unpack

FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
ON_SCREEN = """(point) => {
  const [[x, y], corner] = [editor.view.toScreen(point), editor.view.element.getBoundingClientRect()];
  return [corner.x + x, corner.y + y];
}"""


class EditorDriver:
    def __init__(self, page, photo):
        self.page, self.photo = page, photo
        self.wait_until_open()

    def wait_until_open(self):
        expect(self.page.locator("#editor")).to_have_attribute("aria-busy", "false")
        self.page.evaluate(FRAMES)

    def to_screen(self, point):
        return tuple(self.page.evaluate(ON_SCREEN, list(point)))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def decide(self, key):
        """Presses `key` after a look: the editor ignores one that comes within 250 ms of a check's appearing."""
        self.page.evaluate(FRAMES)
        self.page.wait_for_timeout(300)
        self.press(key)

    @contextmanager
    def hold_key(self, key):
        self.page.keyboard.down(key)
        yield
        self.page.keyboard.up(key)

    def click(self, *points, button="left"):
        for point in points:
            self.page.mouse.click(*self.to_screen(point), button=button)

    @contextmanager
    def hold_drag(self, start, *points, button="left"):
        first, *rest = [self.to_screen(point) for point in (start, *points)]
        self.page.mouse.move(*first)
        self.page.mouse.down(button=button)
        for point in rest:
            self.page.mouse.move(*point, steps=2)
        yield
        self.page.mouse.up(button=button)

    def drag(self, *points, button="left"):
        with self.hold_drag(*points, button=button):
            pass

    def allow_rejected_edits(self):
        """In the console only: `stored` still fails if one is left unsaved."""
        edits = urljoin(self.page.url, f"/api/photos/{self.photo.id}/edits/")
        self.page.expected_errors.append(f"400 (Bad Request) {{'url': '{edits}")

    def expect_hint(self, text):
        expect(self.page.locator("#hint")).to_contain_text(text, timeout=120_000)

    def expect_toast(self, text):
        expect(self.page.locator(".toast").last).to_contain_text(text)

    def selection(self):
        return set(self.page.evaluate("editor.selection.ids"))

    def view(self):
        self.page.evaluate(FRAMES)
        return self.page.evaluate("editor.view.box")

    def get_stored(self):
        """The server's objects from left to right, once all is saved. Each has its geometry as `shape`."""
        self.page.evaluate("editor.session.waitUntilSaved()")
        objects = self.page.request.get(f"/api/photos/{self.photo.id}/objects/?geometry=packed").json()["objects"]
        return sorted((it | {"shape": unpack(it["geometry"])} for it in objects), key=lambda it: it["shape"].centroid.x)

    def shapes(self):
        return [it["shape"] for it in self.get_stored()]


def assert_close(shape, expected, reach=1.0):
    """The two outlines are nowhere more than `reach` pixels apart."""
    assert shape.is_valid
    assert shape.boundary.hausdorff_distance(expected.boundary) <= reach, shape.wkt
