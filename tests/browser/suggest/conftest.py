import pytest

from backend.jobs.models import Queue
from tests.backend.suggestions.belts import plain_embedder  # noqa: F401
from tests.browser.editor.driver import EditorDriver
from tests.support.factories import make_objects, make_photo, run_jobs


@pytest.fixture
def open_classified_belt(open_page, project, labeler, plain_embedder):  # noqa: F811
    """`open_classified_belt(belt, (shapes, label_class), …)` opens the belt with one class for each group of shapes."""

    def open_editor(belt, *groups):
        photo = make_photo(project, pixels=belt.pixels)
        for shapes, label_class in groups:
            make_objects(photo, shapes, label_class)
        run_jobs(Queue.MODELS)
        return EditorDriver(open_page(labeler, f"/photos/{photo.id}/"), photo)

    return open_editor
