import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from backend.core.exceptions import ServiceError
from backend.projects.services.projects import resolve_project
from tests.support.factories import create_client, encode_image

LONG_TEXT = "x" * 60_000
UPLOAD = "/api/projects/imports/photos/upload/"


def make_files(count):
    return [SimpleUploadedFile(f"{index}.jpg", encode_image((8, 8))) for index in range(count)]


@pytest.mark.parametrize("path", ["/api/photos/", "/projects/imports/photos/", "/projects/imports/lots/"])
def test_search_longer_than_any_name_is_refused(owner, photo, path):
    response = create_client(owner).get(path, {"search": LONG_TEXT})
    assert response.status_code == 400
    assert "no more than 255 characters" in response.text


def test_name_longer_than_any_matches_no_user_or_project(owner):
    assert APIClient().post("/login/", {"username": LONG_TEXT, "password": "x"}, "multipart").status_code == 200
    response = create_client(owner).post("/api/projects/imports/members/", {"name": LONG_TEXT, "role": "viewer"})
    assert response.status_code in (400, 404)
    with pytest.raises(ServiceError, match="1 to 200 characters"):
        resolve_project(LONG_TEXT)


def test_upload_takes_more_than_a_hundred_files(owner):
    results = create_client(owner).post(UPLOAD, {"file": make_files(101)}, "multipart").json()["results"]
    assert [result["outcome"] for result in results] == ["added"] * 101


def test_upload_past_the_file_limit_is_refused_whole(project, owner, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 3
    response = create_client(owner).post(UPLOAD, {"file": make_files(4)}, "multipart")
    assert (response.status_code, response.json()["code"]) == (413, "too_large")
    assert "limit of 3 files" in response.json()["detail"]
    assert not project.photos.exists()


@pytest.mark.parametrize("path", ["/api/photos/", "/projects/imports/photos/"])
def test_too_many_fields_are_refused_with_the_limit(owner, path):
    response = create_client(owner).get(f"{path}?{'a=1&' * 1001}")
    assert response.status_code == 413
    assert "limit of 1,000 fields" in response.text
