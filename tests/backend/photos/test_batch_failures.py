"""No single file ends an upload, `import` or `watch`."""

import errno
import io
import json

import numpy as np
import pytest
import tifffile

from backend.photos.services import ingestion
from backend.photos.services.storage import get_original_path
from backend.photos.services.watcher import DirectoryWatcher
from labeling.photo import read_photo
from tests.backend.photos.test_intake import get_lots_and_names, upload_files
from tests.backend.photos.test_lot_directories import make_image, run_import, write_photos  # noqa: F401


@pytest.fixture
def failures(monkeypatch):
    """Maps a photo's path to the exception that reading it raises."""
    errors, verify_photo = {}, ingestion.verify_photo

    def verify_or_fail(path, name):
        if name in errors:
            raise errors[name]
        return verify_photo(path, name)

    monkeypatch.setattr(ingestion, "verify_photo", verify_or_fail)
    return errors


def test_unexpected_error_refuses_only_its_file(labeler, project, failures):
    failures["a.jpg"] = ZeroDivisionError()
    first, second = upload_files(labeler, project, {"a.jpg": make_image(), "b.jpg": make_image()})
    assert first["detail"].startswith("a.jpg: it could not be added because of an unexpected ZeroDivisionError")
    assert second["outcome"] == "added"


def test_import_names_a_broken_link_and_goes_on(project, run_import, tmp_path):  # noqa: F811
    write_photos(tmp_path, "June/b.jpg")
    (tmp_path / "June/a.jpg").symlink_to("absent.jpg")
    (tmp_path / "June/cycle").symlink_to(".")
    result = run_import("June")
    assert (result.exit_code, result.stderr) == (1, "June/a.jpg: No such file or directory.\n")
    assert get_lots_and_names(project) == [("June", "b.jpg")]


@pytest.mark.django_db(transaction=True)
def test_watch_reports_a_full_disk_once_and_retries(project, tmp_path, failures):
    write_photos(tmp_path, "a.jpg", "b.jpg")
    failures |= {"a.jpg": ZeroDivisionError(), "b.jpg": OSError(errno.ENOSPC, "No space left on device")}
    watched = DirectoryWatcher(project, tmp_path)
    first, second = (receipt.detail for _ in range(4) for receipt in watched.poll_directory())
    assert "ZeroDivisionError" in first
    assert second.startswith("b.jpg: not added yet, and will be retried. The server's disk is full")
    failures.clear()
    assert [(receipt.path, receipt.outcome) for receipt in watched.poll_directory()] == [("b.jpg", "added")]


def test_receipt_says_that_further_pages_are_not_used(labeler, project):
    file = io.BytesIO()
    tifffile.imwrite(file, np.zeros((2, 8, 8), np.uint8), photometric="minisblack")
    (receipt,) = upload_files(labeler, project, {"a.tif": file.getvalue()})
    assert (receipt["outcome"], receipt["detail"]) == (
        "added",
        "a.tif: only its first page is used; the file holds more.",
    )


def test_twelve_bit_label_case(project, run_import, shared):  # noqa: F811
    case = shared / "data" / "label-cases" / "tiff-12-bit"
    expected = json.loads((case / "expected.json").read_text())
    assert run_import(str(case / "photos"), "--labels", str(case / "labels")).exit_code == 0
    photo = project.photos.get()
    assert read_photo(get_original_path(photo)).max() >= expected["brightest_at_least"]
    assert photo.photo_objects.get().label_class.name == expected["objects"][0]["class"]
