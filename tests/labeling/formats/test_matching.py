import hashlib

import pytest

from labeling.formats.files import open_labels
from labeling.formats.matching import Target, match_photos
from labeling.formats.reader import read_labels
from tests.labeling.formats.test_readers import build_coco, save_files

ROW = "0 .5 .5 .1 .1"


def match_directory(folder, *paths, size=(20, 10), sha256="none"):
    targets = [Target(number, path, size, f"{sha256}{number or ''}") for number, path in enumerate(paths)]
    with open_labels(folder) as files:
        labels = read_labels(files)
        matched = match_photos(labels, files, targets)
    sources = {target.path: [photo.source for photo in photos] for target, photos in matched.items()}
    return sources, [skipped.reason for skipped in labels.skipped]


@pytest.mark.parametrize(
    ("labelled", "photo"),
    [
        ("D:\\photos\\A.JPG", "a.jpg"),
        ("a.png", "a.tif"),
        ("ble\u0301.jpg", "bl\u00e9.jpg"),
        ("lot-3-v1-2_jpg.rf.0123abcd.jpg", "lot 3 v1.2.jpg"),
    ],
)
def test_a_name_matches_as_other_tools_respell_it(tmp_path, labelled, photo):
    assert match_directory(save_files(tmp_path, {"a.json": build_coco(name=labelled)}), photo, "b.jpg") == (
        {photo: ["a.json"]},
        [],
    )


def test_names_that_differ_in_punctuation_only_are_told_apart(tmp_path):
    assert match_directory(save_files(tmp_path, {"a 1.txt": ROW}), "a-1.jpg", "a 1.jpg") == (
        {"a 1.jpg": ["a 1.txt"]},
        [],
    )


def test_equal_names_are_told_apart_by_their_folders(tmp_path):
    matched, _ = match_directory(
        save_files(tmp_path, {"labels/x/1.txt": ROW, "labels/y/1.txt": ROW}), "x/1.jpg", "y/1.jpg"
    )
    assert matched == {"x/1.jpg": ["labels/x/1.txt"], "y/1.jpg": ["labels/y/1.txt"]}


def test_a_name_that_fits_two_photos_is_not_guessed(tmp_path):
    matched, reasons = match_directory(save_files(tmp_path, {"1.txt": ROW}), "x/1.jpg", "y/1.jpg")
    assert not matched
    assert reasons[0].startswith("2 photos have this name")


def test_labels_from_another_folder_do_not_land_on_a_namesake(tmp_path):
    matched, reasons = match_directory(save_files(tmp_path, {"x/1.txt": ROW, "y/1.txt": ROW}), "x/1.jpg")
    assert (matched, len(reasons)) == ({"x/1.jpg": ["x/1.txt"]}, 1)


def test_the_image_that_comes_with_labels_is_known_by_its_content(tmp_path):
    save_files(tmp_path, {"1.txt": ROW, "1.png": (20, 10)})
    sha256 = hashlib.sha256((tmp_path / "1.png").read_bytes()).hexdigest()
    assert match_directory(tmp_path, "renamed.png", "1.png", sha256=sha256) == ({"renamed.png": ["1.txt"]}, [])


@pytest.mark.parametrize(("size", "cause"), [((10, 20), "EXIF rotation"), ((40, 20), "resized")])
def test_labels_for_another_size_are_refused_with_the_cause(tmp_path, size, cause):
    matched, reasons = match_directory(save_files(tmp_path, {"a.json": build_coco()}), "a.jpg", size=size)
    assert not matched
    assert "20×10" in reasons[0] and cause in reasons[0]


@pytest.mark.parametrize(("size", "fits"), [((2000, 1000), True), ((2000, 1500), False)])
def test_yolo_labels_fit_a_larger_copy_with_the_same_proportions(tmp_path, size, fits):
    assert (
        bool(match_directory(save_files(tmp_path, {"a.txt": ROW, "a.png": (200, 100)}), "a.jpg", size=size)[0]) == fits
    )
