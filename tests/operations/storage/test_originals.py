"""Missing and damaged originals and pyramids."""

import errno
import json
import os
from pathlib import Path

import pytest
import pyvips

from backend.accounts.models import SYSTEM
from backend.annotations.services.crops import build_crop_url
from backend.operations.services.repair import repair_pyramids
from backend.photos.services.photos import soft_delete_photos
from backend.photos.services.storage import StoredPyramid, ensure_pyramid, get_original_path, open_pyramid
from labeling.photo import open_photo
from labeling.pyramid import write_pyramid
from tests.backend.datasets.steps import download_export, read_manifest, read_zip, start_export
from tests.backend.photos.test_intake import upload_files
from tests.operations.storage.damage import DAMAGES, delete_file, flip_byte, limit_file_size, list_names, truncate_file
from tests.support.factories import (
    create_client,
    encode_image,
    make_objects,
    make_photo,
    make_square,
    read_download,
    run_jobs,
)

SIZE = (200, 150)


@pytest.mark.parametrize("damage", DAMAGES)
def test_unavailable_original_is_named_and_uploading_it_again_repairs_it(labeler, project, damage):
    content, client = encode_image(SIZE), create_client(labeler)
    photo = make_photo(project, "a.jpg", content=content, lot="Ship 4")
    [row] = make_objects(photo, [make_square(10, 10)])
    damage(get_original_path(photo))
    download_url, known_url = f"/api/photos/{photo.id}/original/", f"/api/projects/{project.slug}/photos/known/"
    image_urls = [client.get(f"/api/photos/{photo.id}/").json()["thumbnail"], build_crop_url(row)]
    for url in [download_url, *image_urls]:
        response = client.get(url)
        assert (response.status_code, response.json()["code"]) == (400, "original_unavailable")
        assert response.json()["detail"].startswith("a.jpg: the stored original is")
    assert client.post(known_url, {"sha256": [photo.sha256]}).json() == {"sha256": []}

    run_jobs()
    assert photo.jobs.get(kind="pyramid").state == "failed"

    first, second = upload_files(labeler, project, {"b.jpg": content, "c.jpg": content})
    assert (first["outcome"], first["photo"], second["outcome"]) == ("repaired", photo.id, "duplicate")
    assert second["detail"] == "c.jpg: already in the project as a.jpg in the lot Ship 4."
    assert read_download(client.get(download_url)) == content
    run_jobs()
    assert photo.jobs.get(kind="pyramid").state == "done"
    assert [client.get(url).status_code for url in image_urls] == [200, 200]
    names = client.post(known_url, {"sha256": [photo.sha256], "names": True}).json()["names"]
    assert names == {photo.sha256: "a.jpg in the lot Ship 4"}


def test_upload_repairs_a_photo_in_the_bin(labeler, project):
    content = encode_image(SIZE)
    photo = make_photo(project, content=content)
    soft_delete_photos(user=SYSTEM, project=project, photo_ids=[photo.id])
    delete_file(get_original_path(photo))
    assert upload_files(labeler, project, {"a.jpg": content})[0]["outcome"] == "in_bin"
    assert get_original_path(photo).read_bytes() == content


@pytest.mark.parametrize("damage", DAMAGES)
def test_export_leaves_out_and_names_a_photo_without_its_original(owner, project, wheat, damage):
    photos = [make_photo(project, f"{name}.jpg", SIZE) for name in "abc"]
    for photo in photos:
        make_objects(photo, [make_square(10, 10), make_square(90, 10)], wheat)
    export_id = start_export(owner, project, all=True)
    damage(get_original_path(photos[1]))
    files = read_zip(download_export(owner, export_id))
    assert sorted(Path(name).name for name in files if name.startswith("images/")) == ["a.jpg", "c.jpg"]
    assert sum(len(json.loads(files[name])["annotations"]) for name in files if name.startswith("annotations/")) == 4
    manifest = read_manifest(files)
    assert (manifest["unavailable_photos"], len(manifest["photos"])) == (["b.jpg"], 2)
    assert (sum(manifest["photo_counts"].values()), sum(manifest["classes"][0]["objects"].values())) == (2, 4)
    page = create_client(owner).get(f"/projects/{project.slug}/exports/").text
    assert "missing or damaged: b.jpg" in page


def test_export_without_any_original_fails_unless_it_holds_only_labels(owner, project, wheat):
    photo = make_photo(project, "a.jpg", SIZE)
    make_objects(photo, [make_square(10, 10)], wheat)
    delete_file(get_original_path(photo))
    client = create_client(owner)
    preview = client.post(f"/api/projects/{project.slug}/exports/preview/", {"all": True}).json()
    assert "missing or damaged: a.jpg" in preview["warnings"][-1]
    export_id = start_export(owner, project, all=True)
    run_jobs()
    assert client.get(f"/api/exports/{export_id}/").json()["job"]["error"].startswith("No photo can be exported.")
    files = read_zip(download_export(owner, start_export(owner, project, all=True, photos=False)))
    assert len(read_manifest(files)["photos"]) == 1


@pytest.mark.parametrize(
    "damage",
    [truncate_file, lambda path: os.truncate(path, path.stat().st_size - 30), lambda path: flip_byte(path, 200)],
)
def test_damaged_pyramid_is_rebuilt_when_it_is_read(project, damage):
    photo = make_photo(project, size=SIZE)
    expected = open_pyramid(photo).read_tile(8, 0, 0)
    path = ensure_pyramid(photo)
    damage(path)
    os.utime(path, (0, 0))
    assert open_pyramid(photo).read_tile(8, 0, 0) == expected
    assert repair_pyramids() == []
    damage(path)
    assert repair_pyramids() == [photo]


@pytest.mark.parametrize("written_fraction", [0, 0.5, 0.99])
def test_failed_write_leaves_no_pyramid_and_does_not_blame_the_photo(project, tmp_path, written_fraction):
    photo = make_photo(project)
    write_pyramid(get_original_path(photo), tmp_path / "whole.zip")
    max_bytes = int((tmp_path / "whole.zip").stat().st_size * written_fraction)
    with pytest.raises(OSError) as raised, limit_file_size(max_bytes):
        ensure_pyramid(photo)
    assert raised.value.errno == errno.EFBIG
    assert list_names(StoredPyramid(photo).path.parent) == []
    assert open_pyramid(photo).read((0, 0, 1200, 900)).shape == (900, 1200, 3)


def test_full_disk_while_a_photo_is_open_does_not_blame_the_photo(photo):
    for error in pyvips.Error("unable to write", "system error: No space left on device"), OSError(errno.ENOSPC, ""):
        with pytest.raises(OSError) as raised, open_photo(get_original_path(photo)):
            raise error
        assert raised.value.errno == errno.ENOSPC
