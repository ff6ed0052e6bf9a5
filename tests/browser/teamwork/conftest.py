import pytest

from tests.browser.editor.driver import EditorDriver
from tests.support.factories import make_objects, make_square


@pytest.fixture
def seeds(photo, wheat, weed):
    """Three unnamed squares, under (130, 230), (330, 230) and (530, 230). Key 1 is wheat, and 2 is weed."""
    return make_objects(photo, [make_square(left, 200) for left in (100, 300, 500)])


@pytest.fixture
def work(open_page, photo, seeds):
    """`work(user)` opens the photo in a browser of its own. These tests cut its network and make the server refuse."""

    def open_editor(user):
        page = open_page(user, f"/photos/{photo.id}/?x=500&y=330&zoom=1")
        page.expected_errors += ["net::ERR_", "WebSocket", "status of 4"]
        return EditorDriver(page, photo)

    return open_editor
