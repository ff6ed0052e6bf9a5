"""Zips and directories whose names are not UTF-8."""

import io
import os
import struct
import sys
import zipfile
import zlib

import pytest

from backend.photos.services.watcher import DirectoryWatcher
from tests.backend.photos.test_intake import get_lots_and_names, upload_files
from tests.backend.photos.test_lot_directories import make_image, run_import  # noqa: F401


def zip_with_encoding(encoding, *names, has_unicode_path=False):
    """As Windows writes it: the names are in `encoding`, and the UTF-8 flag is unset."""

    class LegacyInfo(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), 0

    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            info = LegacyInfo(name)
            if has_unicode_path:
                field = struct.pack("<BL", 1, zlib.crc32(name.encode(encoding))) + name.encode()
                info.extra = struct.pack("<HH", 0x7075, len(field)) + field
            archive.writestr(info, b"0 0.5 0.5 0.5 0.5" if name.endswith(".txt") else make_image())
    return file.getvalue()


def test_directory_of_unknown_encoding_is_refused_until_its_lot_is_named(labeler, project):
    files = {"June.zip": zip_with_encoding("gbk", "小麦/1.jpg", "rye/2.jpg")}
    added, refused = upload_files(labeler, project, files)
    assert (added["detail"], refused["outcome"]) == ("", "refused")
    assert "not UTF-8" in refused["detail"] and "name_encoding" in refused["detail"]
    assert upload_files(labeler, project, files, name_encoding="ascii")[1]["outcome"] == "refused"
    upload_files(labeler, project, files, lot="Wheat")
    assert get_lots_and_names(project) == [("Wheat", "1.jpg"), ("rye", "2.jpg")]


def test_file_name_of_unknown_encoding_is_added_with_a_warning(labeler, project):
    (receipt,) = upload_files(labeler, project, {"June.zip": zip_with_encoding("cp850", "A/Körner.jpg")})
    assert "its name is not UTF-8" in receipt["detail"]
    assert get_lots_and_names(project) == [("A", "Körner.jpg")]


# In GBK, 小 is also valid UTF-8. In Shift JIS, 表 ends in the byte of a backslash.
@pytest.mark.parametrize(("encoding", "lots"), [("gbk", ["小", "小麦"]), ("shift_jis", ["表"]), ("cp866", ["Рожь"])])
def test_given_encoding_names_lots_and_photos(labeler, project, encoding, lots):
    content = zip_with_encoding(encoding, *(f"{lot}/{lot}.jpg" for lot in lots))
    receipts = upload_files(labeler, project, {"June.zip": content}, name_encoding=encoding)
    assert {receipt["detail"] for receipt in receipts} == {""}
    assert get_lots_and_names(project) == [(lot, f"{lot}.jpg") for lot in lots]


@pytest.mark.parametrize("name_encoding", ["", "cp866"])
def test_utf8_names_need_no_flag_and_ignore_the_given_encoding(labeler, project, name_encoding):
    files = {
        "macos.zip": zip_with_encoding("utf-8", "大麦/1.jpg"),
        "winrar.zip": zip_with_encoding("gbk", "小麦/2.jpg", has_unicode_path=True),
    }
    upload_files(labeler, project, files, name_encoding=name_encoding)
    assert get_lots_and_names(project) == [("大麦", "1.jpg"), ("小麦", "2.jpg")]


@pytest.mark.parametrize("encoding", ["klingon", "utf-16", "hex", "a\0"])
def test_invalid_encoding_is_refused(run_import, encoding):  # noqa: F811
    result = run_import(".", "--name-encoding", encoding)
    assert result.exit_code == 1
    assert "is not an encoding of file names" in result.stderr


def test_import_applies_the_encoding_to_photos_and_labels(project, run_import, tmp_path):  # noqa: F811
    (tmp_path / "六月.zip").write_bytes(zip_with_encoding("gbk", "六月/小麦.jpg", "六月/小麦.txt"))
    result = run_import("六月.zip")
    assert result.exit_code == 1
    assert "--name-encoding" in result.stderr
    assert run_import("六月.zip", "--labels", "六月.zip", "--name-encoding", "gbk").exit_code == 0
    assert get_lots_and_names(project) == [("六月", "小麦.jpg")]
    assert project.photos.get().photo_objects.count() == 1


def test_watch_takes_the_encoding_for_zips_and_directories(project, tmp_path):
    (tmp_path / "June.zip").write_bytes(zip_with_encoding("gbk", "小麦/1.jpg"))
    expected = [("June/小麦", "1.jpg")]
    if sys.platform == "linux":  # the file systems of macOS and Windows store only Unicode
        (directory := tmp_path / os.fsdecode("玉米".encode("gbk"))).mkdir()
        (directory / "2.jpg").write_bytes(make_image())
        expected.append(("玉米", "2.jpg"))
    for name_encoding, outcome in (("", "refused"), ("gbk", "added")):
        watched = DirectoryWatcher(project, tmp_path, name_encoding=name_encoding)
        assert [receipt.outcome for _ in range(2) for receipt in watched.poll_directory()] == [outcome] * len(expected)
    assert get_lots_and_names(project) == expected
