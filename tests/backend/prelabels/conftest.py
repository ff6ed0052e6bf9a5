import pytest

from backend.accounts.models import SYSTEM
from backend.prelabels.services.recipes import update_recipe
from tests.support.factories import make_photo
from tests.support.plugins import COLOURS, colour_plugins, draw_colored_squares  # noqa: F401


@pytest.fixture
def seeds(project, colour_plugins):  # noqa: F811
    """A photo of three red squares and a green one, in a project whose recipe finds them."""
    update_recipe(user=SYSTEM, project=project, recipe="text", settings=COLOURS)
    return make_photo(project, pixels=draw_colored_squares())
