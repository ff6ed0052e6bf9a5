import hashlib
import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from backend.accounts.models import SYSTEM
from backend.photos.services.photos import soft_delete_photos
from backend.photos.services.storage import ensure_pyramid
from backend.photos.services.watcher import DirectoryWatcher
from tests.support.factories import create_client, encode_image, make_objects, make_photo, make_square, read_download


def upload_files(user, project, files, **fields):
    sent = [SimpleUploadedFile(name, content) for name, content in files.items()]
    url = f"/api/projects/{project.slug}/photos/upload/"
    return create_client(user).post(url, {"file": sent, **fields}, format="multipart").json()["results"]


def create_zip(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def get_lots_and_names(project):
    return sorted(project.photos.values_list("lot__name", "name"))


def test_bad_file_is_refused_by_name_and_the_batch_goes_on(labeler, project):
    files = {"notes.jpg": b"hello", "cut.jpg": encode_image()[:3000], "empty.jpg": b"", "good.JPG": encode_image()}
    receipts = upload_files(labeler, project, files)
    assert [receipt["outcome"] for receipt in receipts] == ["refused", "refused", "refused", "added"]
    assert receipts[1]["detail"] == "cut.jpg: the image is damaged or cut short."
    assert get_lots_and_names(project) == [(None, "good.JPG")]


def test_new_photo_is_queued_for_its_pyramid_and_prelabel(labeler, project):
    upload_files(labeler, project, {"a.jpg": encode_image()})
    upload_files(labeler, project, {"b.jpg": encode_image()}, prelabel="false")
    assert sorted((photo.name, job.kind) for photo in project.photos.all() for job in photo.jobs) == [
        ("a.jpg", "prelabel"),
        ("a.jpg", "pyramid"),
        ("b.jpg", "pyramid"),
    ]


def test_duplicate_is_known_by_its_content_also_in_the_bin(labeler, project):
    content = encode_image()
    first, second = upload_files(labeler, project, {"a.jpg": content, "b.jpg": content})
    assert (second["outcome"], second["photo"]) == ("duplicate", first["photo"])
    hashes = {"sha256": [hashlib.sha256(content).hexdigest(), "0" * 64]}
    answer = create_client(labeler).post(f"/api/projects/{project.slug}/photos/known/", hashes)
    assert answer.json() == {"sha256": hashes["sha256"][:1]}

    soft_delete_photos(user=SYSTEM, project=project, photo_ids=[first["photo"]])
    assert upload_files(labeler, project, {"c.jpg": content})[0]["outcome"] == "in_bin"


def test_zip_folders_become_lots_and_clutter_is_passed_over(labeler, project):
    clutter = {"__MACOSX/A/._1.jpg": b"x", "A/Thumbs.db": b"x", ".DS_Store": b"x", "A/1.txt": b"0 1 1 1 1"}
    photos = {name: encode_image() for name in ("A/1.jpg", "Пшеница\\1.jpg", "loose.jpg")}
    receipts = upload_files(labeler, project, {"delivery.ZIP": create_zip(clutter | photos)})
    assert [receipt["outcome"] for receipt in receipts] == ["added"] * 3
    assert get_lots_and_names(project) == [("A", "1.jpg"), ("delivery", "loose.jpg"), ("Пшеница", "1.jpg")]


@pytest.mark.parametrize("name", ["../out.jpg", "/etc/out.jpg", "a/../../out.jpg", "C:\\out.jpg"])
def test_path_that_leaves_the_zip_is_refused(labeler, project, name):
    receipts = upload_files(
        labeler, project, {"a.zip": create_zip({name: encode_image(), "~fine.jpg": encode_image()})}
    )
    assert "leaves the zip's folder" in receipts[0]["detail"]
    assert get_lots_and_names(project) == [("a", "~fine.jpg")]


def test_zip_bomb_and_damaged_zip_are_refused(labeler, project):
    bomb = bytearray(create_zip({"a.jpg": bytes(1000)}))
    declared_size = bomb.rindex(b"PK\x01\x02") + 24
    bomb[declared_size : declared_size + 4] = (2**31).to_bytes(4, "little")
    receipts = upload_files(
        labeler, project, {"bomb.zip": bytes(bomb), "cut.zip": create_zip({"a.jpg": encode_image()})[:-30]}
    )
    assert [receipt["detail"] for receipt in receipts] == [
        "bomb.zip: it unpacks to over 200 times its size.",
        "cut.zip: the zip is damaged or cut short.",
    ]


def test_tiles_are_cached_privately_and_rebuilt_when_lost(viewer, photo):
    client = create_client(viewer)
    tiles = client.get(f"/api/photos/{photo.id}/").json()["tiles"]
    ensure_pyramid(photo).unlink()
    response = client.get(f"{tiles}11/2_1.jpg")
    assert Image.open(io.BytesIO(response.content)).size == (1200 - 1024, 900 - 512)
    assert response["Cache-Control"] == "private, max-age=31536000, immutable"
    assert client.get(f"{tiles}11/3_1.jpg").status_code == 404


def test_original_comes_back_byte_for_byte_under_a_safe_header(viewer, project):
    content = encode_image()
    photo = make_photo(project, 'ä"\r\nX: y.jpg', content=content)
    response = create_client(viewer).get(f"/api/photos/{photo.id}/original/")
    assert read_download(response) == content
    assert response["Content-Disposition"] == "attachment; filename*=utf-8''%C3%A4%22__X%3A%20y.jpg"


def test_photo_list_counts_objects_without_a_query_for_each_photo(labeler, project, django_assert_max_num_queries):
    for number in range(12):
        make_objects(make_photo(project, size=(99, 99), lot=f"lot {number}"), [make_square(0, 0)])
    client = create_client(labeler)
    with django_assert_max_num_queries(6):
        listed = client.get(f"/api/photos/?project={project.slug}").json()["results"]
    assert {(photo["object_count"], photo["unnamed_count"]) for photo in listed} == {(1, 1)}


def test_watched_folder_waits_for_each_file_to_be_complete(project, tmp_path):
    watched, content = DirectoryWatcher(project, tmp_path, r"^(.+)_\d+"), encode_image()

    def outcomes():
        return [receipt.outcome for receipt in watched.poll_directory()]

    (tmp_path / "L7_01.jpg").write_bytes(content[:2000])
    (tmp_path / "L7_02.jpg.part").write_bytes(encode_image())
    assert [outcomes(), outcomes(), outcomes()] == [[], ["refused"], []]
    (tmp_path / "L7_01.jpg").write_bytes(content)
    assert [outcomes(), outcomes(), outcomes()] == [[], ["added"], []]
    assert get_lots_and_names(project) == [("L7", "L7_01.jpg")]
