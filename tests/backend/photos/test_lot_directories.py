"""Directories and zips become lots in the same way over REST, by `import` and by `watch`."""

from importlib import import_module

import pytest
from click.testing import CliRunner
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from backend.cli import main
from backend.photos.services.watcher import DirectoryWatcher
from tests.backend.photos.test_intake import create_zip, get_lots_and_names, upload_files
from tests.support.factories import create_client, encode_image, make_photo


def make_image():
    return encode_image((32, 32))


def write_photos(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(make_image())


def zip_photos(*names):
    return create_zip({name: make_image() for name in names})


@pytest.fixture
def run_import(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("backend.cli.import_.start_django", lambda: None)
    return lambda *arguments: CliRunner().invoke(main, ["import", project.slug, *arguments], catch_exceptions=False)


@pytest.fixture
def upload_photo(project, labeler):
    """Uploads one new photo from a directory, and returns its receipt."""
    return lambda directory, **fields: upload_files(
        labeler, project, {"a.jpg": make_image()}, folder=directory, **fields
    )[0]


def test_equal_names_in_two_directories_are_two_lots_and_later_photos_find_theirs(upload_photo):
    directories = ["June/Sample 1", "July/Sample 1", "Sample 1", "July\\Sample 1/", "June/Sample 1", "Sample 1"]
    assert [upload_photo(directory)["lot_name"] for directory in directories] == [
        *("Sample 1", "July/Sample 1", "Sample 1 (2)"),
        *("July/Sample 1", "Sample 1", "Sample 1 (2)"),
    ]


def test_two_zips_in_one_request_keep_their_samples_apart(project, labeler):
    upload_files(labeler, project, {"June.zip": zip_photos("Sample 1/a.jpg"), "July.zip": zip_photos("Sample 1/b.jpg")})
    assert get_lots_and_names(project) == [("July/Sample 1", "b.jpg"), ("Sample 1", "a.jpg")]


def test_two_zips_of_one_name_are_refused(project, labeler):
    files = [SimpleUploadedFile("Sample 1.zip", zip_photos("a.jpg")) for _ in range(2)]
    response = create_client(labeler).post("/api/projects/imports/photos/upload/", {"file": files}, "multipart")
    assert (response.status_code, project.photos.count()) == (400, 0)


@pytest.mark.parametrize("prefix", ["", "June/", "./June/"])
@pytest.mark.parametrize("route", ["rest", "import"])
def test_zip_gives_the_lots_of_its_directory(project, labeler, run_import, tmp_path, prefix, route):
    write_photos(tmp_path, "June/a.jpg", "June/Sample 1/b.jpg")
    run_import("June")
    archive = zip_photos(f"{prefix}c.jpg", f"{prefix}Sample 1/d.jpg", "__MACOSX/June/._c.jpg")
    if route == "rest":
        upload_files(labeler, project, {"June.zip": archive})
    else:
        (tmp_path / "June.zip").write_bytes(archive)
        run_import("June.zip")
    expected = [("June", "a.jpg"), ("June", "c.jpg"), ("Sample 1", "b.jpg"), ("Sample 1", "d.jpg")]
    assert get_lots_and_names(project) == expected


def test_renamed_lot_keeps_its_directory(project, labeler, upload_photo):
    upload_photo("June/Sample 1")
    create_client(labeler).patch(f"/api/lots/{project.lots.get().id}/", {"name": "C-1042"})
    assert upload_photo("June/Sample 1")["lot_name"] == "C-1042"


def test_lot_that_was_prepared_takes_only_the_first_directory_of_its_name(labeler, upload_photo):
    create_client(labeler).post("/api/projects/imports/lots/", {"name": "Ship 4", "expected_photos": 3})
    assert [upload_photo(path)["lot_name"] for path in ("June/Ship 4", "July/Ship 4")] == ["Ship 4", "July/Ship 4"]


def test_named_lot_merges_directories_without_capturing_them(upload_photo):
    assert [upload_photo(path, lot="All")["lot_name"] for path in ("June/S", "July/S")] == ["All", "All"]
    assert upload_photo("June/S")["lot_name"] == "S"


def test_new_lots_separates_equal_paths_and_then_the_lot_must_be_named(project, labeler, upload_photo):
    upload_photo("S")
    receipts = upload_files(
        labeler, project, {"a.jpg": make_image(), "b.jpg": make_image()}, folder="S", new_lots="true"
    )
    assert [receipt["lot_name"] for receipt in receipts] == ["S (2)", "S (2)"]
    assert upload_photo("S")["detail"] == "S/a.jpg: Several lots came from a folder S: S, S (2). Name the lot."


@pytest.mark.parametrize("in_one_run", [True, False])
def test_import_tells_directories_apart_by_absolute_path(project, run_import, tmp_path, in_one_run):
    write_photos(tmp_path, "June/Sample 1/a.jpg", "July/Sample 1/b.jpg")
    runs = [["June/Sample 1", "July/Sample 1"]] if in_one_run else [["June/Sample 1"], ["July/Sample 1"]]
    assert "new lot July/Sample 1" in [run_import(*paths) for paths in runs][-1].stderr

    write_photos(tmp_path, "July/Sample 1/c.jpg")
    assert "adding to the existing lot July/Sample 1" in run_import("July").stderr
    assert get_lots_and_names(project) == [
        ("July/Sample 1", "b.jpg"),
        ("July/Sample 1", "c.jpg"),
        ("Sample 1", "a.jpg"),
    ]


def test_lot_name_includes_the_directory_that_differs(project, run_import, tmp_path):
    write_photos(tmp_path, "2026/June/S/a.jpg", "2027/June/S/b.jpg")
    run_import("2026/June", "2027/June")
    assert get_lots_and_names(project) == [("2027/June/S", "b.jpg"), ("S", "a.jpg")]


def test_import_opens_zips_inside_a_directory_and_names_a_damaged_one(project, run_import, tmp_path):
    write_photos(tmp_path, "day/A/a.jpg")
    (tmp_path / "day/B.zip").write_bytes(zip_photos("B/b.jpg"))
    (tmp_path / "day/C.zip").write_bytes(b"PK")
    assert "day/C.zip: the zip is damaged" in run_import("day").stderr
    assert get_lots_and_names(project) == [("A", "a.jpg"), ("B", "b.jpg")]


def test_watch_keeps_samples_apart_and_reads_a_zip_as_its_directory(project, tmp_path):
    write_photos(tmp_path, "June/S/a.jpg", "July/S/b.jpg", "August/T/S/c.jpg")
    (tmp_path / "August/T.zip").write_bytes(zip_photos("T/S/d.jpg"))
    for month in ("June", "July", "August"):
        watched = DirectoryWatcher(project, tmp_path / month)
        for _ in range(2):
            list(watched.poll_directory())
    assert get_lots_and_names(project) == [("July/S", "b.jpg"), ("S", "a.jpg"), ("T/S", "c.jpg"), ("T/S", "d.jpg")]


def test_lots_of_the_first_release_keep_receiving_their_photos(project, upload_photo):
    for path, lot in [("June/S/a.jpg", "S"), ("July/S/b.jpg", "S"), ("May/May/T/c.jpg", "May/T"), ("X/d.jpg", "Own")]:
        make_photo(project, path, lot=lot)
    import_module("backend.photos.migrations.0006_bind_lot_sources").bind_lot_sources(apps, None)
    assert [upload_photo(path)["lot_name"] for path in ("June/S", "July/S", "May/T", "X")] == [
        "S",
        "July/S",
        "May/T",
        "X",
    ]
