import pytest

from backend.accounts.models import SYSTEM
from backend.core.exceptions import ServiceError
from backend.photos.models import PhotoState
from backend.photos.services.photos import soft_delete_photos
from backend.photos.services.states import require_editable
from backend.projects.models import Role
from tests.support.factories import create_client, make_photo, make_user


def get_page_data(user, photo):
    return create_client(user).get(f"/photos/{photo.id}/").context["page"]


@pytest.mark.parametrize("role", Role)
def test_the_page_is_read_only_exactly_where_an_edit_would_be_refused(project, photo, role):
    user = make_user("member", project, role)
    refused = set()
    for photo.state in PhotoState.values:
        try:
            require_editable(user, photo)
        except ServiceError:
            refused.add(photo.state)
    assert set(get_page_data(user, photo)["locks"]) == refused


def test_next_and_previous_pass_over_binned_photos(project, labeler):
    first, binned, last = (make_photo(project, size=(60, 40)) for _ in range(3))
    soft_delete_photos(user=SYSTEM, project=project, photo_ids=[binned.id])
    assert get_page_data(labeler, first)["previous"] is None
    assert get_page_data(labeler, first)["next"]["id"] == last.id
    assert get_page_data(labeler, last)["previous"]["id"] == first.id
