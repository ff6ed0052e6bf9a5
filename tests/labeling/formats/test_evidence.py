"""Where a name, an id and the content disagree, the better evidence wins or the labels are refused."""

import base64
import hashlib
import io
import json
import tracemalloc

import numpy as np
import pytest
from PIL import Image, ImageDraw

from labeling.errors import FormatError
from labeling.formats.files import open_labels
from labeling.formats.matching import Target, match_photos
from labeling.formats.reader import read_labels
from labeling.metrics import evaluate_files
from tests.labeling.formats.shapes import read_fitted
from tests.labeling.formats.test_matching import ROW, match_directory
from tests.labeling.formats.test_readers import TRIANGLE, build_coco, save_files

BOX = [1, 1, 8, 6]
HASH = "0123456789abcdef" * 2


def encode_tray(seed, image_format="PNG", size=(200, 100)):
    """Seeds at random positions, on a background that all trays share."""
    image = Image.linear_gradient("L").resize((200, 100)).point(lambda value: value // 3).convert("RGB")
    for x, y in np.random.default_rng(seed).integers(0, (180, 90), (6, 2)).tolist():
        ImageDraw.Draw(image).ellipse((x, y, x + 16, y + 8), (220, 180, 90))
    file = io.BytesIO()
    image.resize(size).save(file, image_format)
    return file.getvalue()


def match_stored(tmp_path, files, photos):
    """Match label `files` against stored `photos`. Both map a path to its content."""
    targets = []
    for index, (path, content) in enumerate(photos.items()):
        (stored := tmp_path / f"stored-{index}").write_bytes(content)
        targets.append(Target(index, path, (200, 100), hashlib.sha256(content).hexdigest(), stored))
    for name, content in files.items():
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "set" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with open_labels(tmp_path / "set") as opened:
        labels = read_labels(opened)
        matched = match_photos(labels, opened, targets)
    sources = {target.path: [photo.source for photo in found] for target, found in matched.items()}
    return sources, [skipped.reason for skipped in labels.skipped]


def build_labelme(image_path, image=None):
    image_data = image and base64.b64encode(image).decode()
    return json.dumps({"shapes": [], "imagePath": image_path, "imageData": image_data})


def build_index(*names, first_id=1, classes=("wheat", "oat"), first_class_id=1):
    return {
        "images": [{"id": n, "file_name": name, "width": 20, "height": 10} for n, name in enumerate(names, first_id)],
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes, first_class_id)],
        "annotations": [{"image_id": first_id, "category_id": first_class_id + 1, "bbox": BOX}],
    }


def read_results(tmp_path, result, files):
    _, photos = read_fitted(
        save_files(tmp_path, {"results.json": [{"bbox": BOX, "score": 0.5, **result}], **files}), (20, 10)
    )
    return [(name, instance.label) for name, instances in photos.items() for instance in instances]


@pytest.mark.parametrize(
    ("label_name", "expected", "other"),
    [
        ("tray.2.txt", "tray.2.png", "tray.png"),
        ("tray.png.txt", "tray.png", "tray.2.png"),
        (f"tray-1-_png.rf.{HASH}.txt", "tray (1).png", "tray (1).jpg"),
        (f"a_jpg.rf.{HASH}_jpg.rf.{HASH}.txt", "a.jpg", "b.jpg"),
        ("a.txt", f"a_jpg.rf.{HASH}.jpg", "b.jpg"),
        ("5e1f09ab-lot_3_tray1.txt", "lot 3 tray(1).png", "lot 3 tray(2).png"),
        ("5e1f09ab__a.txt", "a.png", "b.png"),
        ("5e1f09ab-a.txt", "5e1f09ab-a.png", "a.png"),
        ("a.txt", "5e1f09ab-a.png", "b.png"),
        ("licence-plate.txt", "licence-plate.png", "b.png"),
        ("README-tray.txt", "readme-tray.png", "b.png"),
        ("labels.txt", "labels.png", "b.png"),
    ],
)
def test_label_file_finds_its_photo_after_renaming(tmp_path, label_name, expected, other):
    assert match_directory(save_files(tmp_path, {label_name: ROW}), expected, other) == ({expected: [label_name]}, [])


@pytest.mark.parametrize(
    ("label_name", "photo"),
    [
        ("20260101-a.txt", "a.png"),
        ("5e1f09ab-a.txt", "77aa09ab-a.png"),
        ("tray.2.txt", "tray.png"),
        ("7.txt", "a_7.png"),
    ],
)
def test_similar_name_is_no_match(tmp_path, label_name, photo):
    assert match_directory(save_files(tmp_path, {label_name: ROW}), photo) == (
        {},
        ["The project has no photo of this name."],
    )


def test_labels_in_another_lots_directory_are_refused(tmp_path):
    matched, [reason] = match_directory(save_files(tmp_path, {"lot-b/1.txt": ROW}), "lot-a/1.jpg", "lot-b/2.jpg")
    assert not matched and 'the lot "lot-b"' in reason


def test_coco_files_in_lot_directories_find_their_own_namesakes(tmp_path):
    matched, _ = match_directory(
        save_files(tmp_path, {"x/coco.json": build_coco(), "y/coco.json": build_coco()}), "x/a.jpg", "y/a.jpg"
    )
    assert matched == {"x/a.jpg": ["x/coco.json"], "y/a.jpg": ["y/coco.json"]}


def test_image_in_another_directory_is_not_borrowed(tmp_path):
    files = {"x/1.txt": ROW, "y/1.txt": ROW, "y/1.png": encode_tray(2)}
    matched, _ = match_stored(tmp_path, files, {"x/1.png": encode_tray(1), "y/1.png": encode_tray(2)})
    assert matched == {"x/1.png": ["x/1.txt"], "y/1.png": ["y/1.txt"]}


def test_image_with_other_content_is_refused(tmp_path):
    files = {"a.txt": ROW, "a.png": encode_tray(2)}
    reason = "The labels are for another image than a.png: its content differs."
    assert match_stored(tmp_path, files, {"a.png": encode_tray(1)}) == ({}, [reason])


@pytest.mark.parametrize("size", [(200, 100), (100, 50)])
def test_reencoded_image_chooses_between_namesakes(tmp_path, size):
    files = {"a.txt": ROW, "a.jpg": encode_tray(2, "JPEG", size)}
    photos = {"x/a.png": encode_tray(1), "y/a.png": encode_tray(2)}
    assert match_stored(tmp_path, files, photos) == ({"y/a.png": ["a.txt"]}, [])


def test_image_that_ultralytics_drew_on_is_no_evidence(tmp_path):
    files = {"labels/a.txt": ROW, "a.jpg": encode_tray(2, "JPEG")}
    assert match_stored(tmp_path, files, {"a.png": encode_tray(1)}) == ({"a.png": ["labels/a.txt"]}, [])


@pytest.mark.parametrize(("seed", "expected"), [(1, "1.png"), (2, "2.png")])
def test_reencoded_embedded_image_decides_between_both_names(tmp_path, seed, expected):
    files = {"1.json": build_labelme("2.png", encode_tray(seed, "JPEG"))}
    photos = {"1.png": encode_tray(1), "2.png": encode_tray(2)}
    assert match_stored(tmp_path, files, photos) == ({expected: ["1.json"]}, [])


def test_stale_image_path_is_refused_only_if_it_names_a_photo(tmp_path):
    photos = {"1.png": encode_tray(1), "2.png": encode_tray(2)}
    files = {"1.json": build_labelme("2.png"), "2.json": build_labelme("3.png"), **photos}
    matched, [reason] = match_stored(tmp_path, files, photos)
    assert matched == {"2.png": ["2.json"]}
    assert "named after 1.png, but names 2.png" in reason


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"image_id": 1, "category_id": 1}, ("2.jpg", "wheat")),
        ({"image_id": 1, "file_name": "1.jpg", "category_id": 2}, ("1.jpg", "oat")),
        ({"image_id": 1, "file_name": "new.jpg", "category_id": 2}, ("new.jpg", "oat")),
        ({"image_id": "2026_01", "category_id": 1}, ("2026_01.jpg", "wheat")),
        ({"image_id": 77, "category_id": 1}, ("0077.jpg", "wheat")),
        ({"image_id": 1, "category_id": 0, "category_name": "Wheat"}, ("2.jpg", "wheat")),
        ({"image_id": 1, "category_id": 1, "category_name": "rye"}, ("2.jpg", "rye")),
    ],
)
def test_result_takes_its_best_evidence_and_no_split_is_imported(tmp_path, result, expected):
    files = {
        "val.json": build_index("2.jpg", "1.jpg", "2026_01.jpg", "0077.jpg"),
        "train.json": build_index("t.jpg", first_id=9),
    }
    assert read_results(tmp_path, result, files) == [expected]


@pytest.mark.parametrize(
    "files",
    [{"data.yaml": "names: [wheat, oat]", "labels/a.txt": ROW}, {"val.json": build_index("a.jpg", first_class_id=0)}],
)
def test_ultralytics_category_id_is_the_class_index_plus_one(tmp_path, files):
    result = {"image_id": "a", "file_name": "a.jpg", "category_id": 1}
    assert read_results(tmp_path, result, files) == [("a.jpg", "wheat")]


@pytest.mark.parametrize(
    ("category_id", "other", "cause"),
    [
        (0, build_index("t.jpg", first_id=9), "count category_id from 0"),
        (1, build_index("t.jpg"), "stands for different photos in train.json and val.json"),
        (1, build_index("a.jpg", classes=("oat", "wheat")), 'is both "oat" and "wheat"'),
    ],
)
def test_ambiguous_results_are_refused(tmp_path, category_id, other, cause):
    files = {"val.json": build_index("a.jpg"), "train.json": other}
    with pytest.raises(FormatError, match=cause):
        read_results(tmp_path, {"image_id": 1, "category_id": category_id}, files)


def test_image_id_decides_between_listed_namesakes(tmp_path):
    files = {"val.json": build_index("x/a.jpg", "y/a.jpg")}
    result = {"image_id": 2, "file_name": "a.jpg", "category_id": 1}
    assert read_results(tmp_path, result, files) == [("y/a.jpg", "wheat")]


def test_evaluate_trusts_file_name_and_category_name_over_ids(tmp_path):
    results = [{"image_id": 2, "file_name": "2.jpg", "category_id": 1, "category_name": "oat", "bbox": BOX}]
    save_files(tmp_path, {"truth.json": build_index("2.jpg", "1.jpg"), "results.json": results})
    assert evaluate_files(tmp_path / "truth.json", tmp_path / "results.json").classes["oat"].f1 == 1


def test_evaluate_pairs_by_hash_and_refuses_a_namesake(tmp_path):
    for name, file_name, sha256 in [("truth", "a.jpg", "1"), ("renamed", "b.jpg", "1"), ("namesake", "a.jpg", "2")]:
        document = build_coco({"segmentation": [TRIANGLE]}, name=file_name)
        document["images"][0]["sha256"] = sha256
        save_files(tmp_path, {f"{name}.json": document})
    assert evaluate_files(tmp_path / "truth.json", tmp_path / "renamed.json").overall.f1 == 1
    with pytest.raises(FormatError, match="another SHA-256"):
        evaluate_files(tmp_path / "truth.json", tmp_path / "namesake.json")


def test_coco_file_is_never_decoded_whole(tmp_path):
    ring = (np.random.default_rng(0).random(200) * 10).round(2).tolist()
    save_files(tmp_path, {"a.json": build_coco(*[{"segmentation": [ring]}] * 500)})
    with open_labels(tmp_path) as files:
        tracemalloc.start()
        labels = read_labels(files)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert len(labels.photos[0].instances) == 500
    assert peak_bytes < 3 * (tmp_path / "a.json").stat().st_size


@pytest.mark.parametrize(("limit", "cause"), [("ANNOTATIONS", "over 2 annotations"), ("VERTICES", "over 2 vertices")])
def test_coco_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(f"labeling.formats.coco.MAX_FILE_{limit}", 2)
    with pytest.raises(FormatError, match=cause):
        read_fitted(save_files(tmp_path, {"a.json": build_coco(*[{"bbox": BOX}] * 3)}))
