from datetime import timedelta
from uuid import uuid4

import pytest
from django.contrib.sessions.models import Session
from django.forms.models import model_to_dict
from django.utils import timezone

from backend.annotations.models import PhotoObject
from backend.core.db.prepared import prepare_query, update_where
from backend.photos.models import Photo
from tests.support.factories import create_client, make_objects, make_photo, make_square


def find_photos_by_name(name, project_id):
    return Photo.objects.select_related("project", "lot").filter(project=project_id, name=name, width__gt=0)


def test_each_call_gives_the_models_that_the_orm_gives(project):
    make_photo(project, "first.jpg", lot="Lot 1")
    make_photo(project, "100% 'second'.jpg")
    query = prepare_query(find_photos_by_name)
    for name in "first.jpg", "100% 'second'.jpg":
        [ours], theirs = query(name, project.id), find_photos_by_name(name, project.id).get()
        assert (model_to_dict(ours), ours.created_at, ours.lot) == (
            model_to_dict(theirs),
            theirs.created_at,
            theirs.lot,
        )
        assert model_to_dict(ours.project) == model_to_dict(project)


@pytest.mark.parametrize("photo_id", [0, 2**40, 2**63, -(2**70), None])
def test_an_id_that_no_row_can_have_finds_nothing(photo, photo_id):
    assert prepare_query(lambda key: Photo.objects.filter(id=key))(photo_id) == []


def test_an_update_reaches_its_row_alone_and_reads_back_with_its_types(photo, wheat):
    make_objects(photo, [make_square(10, 10), make_square(100, 100)], wheat)
    first, second = photo.photo_objects.values_list("uuid", flat=True)
    update_where(PhotoObject, {"photo_id": photo.id, "uuid": first}, label_class_id=None, confirmed=True, score=0.25)
    query = prepare_query(
        lambda uuid: PhotoObject.objects.filter(uuid=uuid).values_list("uuid", "label_class", "confirmed", "score")
    )
    assert query(first) == [(first, None, True, 0.25)]
    assert query(second)[0][:3] == (second, wheat.id, False)
    assert query(uuid4()) == []


def test_a_login_ends_when_it_expires_or_its_account_is_deactivated(labeler, viewer):
    deactivated, expired = create_client(labeler), create_client(viewer)
    assert [client.get("/api/projects/").status_code for client in (deactivated, expired)] == [200, 200]
    labeler.is_active = False
    labeler.save()
    Session.objects.filter(pk=expired.session.session_key).update(expire_date=timezone.now() - timedelta(seconds=1))
    assert [client.get("/api/projects/").status_code for client in (deactivated, expired)] == [401, 401]
