import pytest

from tests.browser.editor.driver import EditorDriver
from tests.support.factories import make_objects


@pytest.fixture
def edit(open_page, labeler, photo):
    """`edit(*shapes)` opens the photo at 100%, with these shapes on it as unnamed pre-labels."""

    def open_editor(*shapes, user=labeler, photo=photo, query="x=500&y=330&zoom=1", **options):
        if shapes:
            make_objects(photo, shapes)
        return EditorDriver(open_page(user, f"/photos/{photo.id}/?{query}", **options), photo)

    return open_editor
