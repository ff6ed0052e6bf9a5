import base64
import io
import json
import zipfile

import pytest
from PIL import Image

from labeling.errors import FormatError
from labeling.formats.labels import is_box
from tests.labeling.formats.shapes import read_fitted, summarize_instances

TRIANGLE = [1, 1, 9, 1, 9, 7]


def save_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, tuple):
            Image.new("RGB", content).save(folder / name)
        else:
            (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), newline="")
    return folder


def build_coco(*annotations, name="a.jpg"):
    return {
        "images": [{"id": 0, "file_name": name, "width": 20, "height": 10}],
        "categories": [{"id": 0, "name": "wheat"}],
        "annotations": [{"image_id": 0, "category_id": 0, **annotation} for annotation in annotations],
    }


def test_coco_with_ids_from_zero_windows_paths_and_a_byte_order_mark(tmp_path):
    document = build_coco({"segmentation": [TRIANGLE]}, {"bbox": [2, 3, 4, 5]}, name="C:\\lab\\a.jpg")
    _, photos = read_fitted(save_files(tmp_path, {"a.JSON": "\ufeff" + json.dumps(document)}))
    assert summarize_instances(photos["C:/lab/a.jpg"]) == [("wheat", (1, 1, 9, 7)), ("wheat", (2, 3, 6, 8))]
    assert [is_box(instance.geometry) for instance in photos["C:/lab/a.jpg"]] == [False, True]


@pytest.mark.parametrize(
    ("annotation", "reason"),
    [
        ({"segmentation": [[1, 1, 2, 2]]}, "neither a polygon of at least 3 points"),
        ({"segmentation": [[1, 1, 2, 2, 3, 3]]}, "no area"),
        ({"segmentation": [[1, 1, 2, "x", 3, 3]]}, "must be numbers"),
        ({"segmentation": {"size": [10, 20], "counts": [5, 5]}}, "does not add up"),
        ({"segmentation": {"size": [20, 10], "counts": [100, 100]}}, "not the size of its image"),
        ({"bbox": [50, 50, 5, 5]}, "outside the photo"),
        ({"bbox": [1, 1, 5, 5], "image_id": 7}, "no image with id 7"),
        ({"bbox": [1, 1, 5, 5], "category_id": 7}, "no category with id 7"),
    ],
)
def test_a_bad_annotation_is_reported_and_the_rest_is_read(tmp_path, annotation, reason):
    labels, photos = read_fitted(save_files(tmp_path, {"a.json": build_coco(annotation, {"segmentation": [TRIANGLE]})}))
    assert len(photos["a.jpg"]) == 1
    assert [reason in skipped.reason for skipped in labels.skipped] == [True]


def test_a_results_list_takes_its_names_from_the_coco_file_beside_it(tmp_path):
    results = [{"image_id": 0, "category_id": 0, "bbox": [1, 2, 3, 4], "score": 0.7}]
    labels, photos = read_fitted(
        save_files(tmp_path, {"results.json": results, "val.json": build_coco({"segmentation": [TRIANGLE]})})
    )
    assert summarize_instances(photos["a.jpg"]) == [("wheat", (1, 2, 4, 6))]
    assert photos["a.jpg"][0].score == 0.7
    assert [skipped.where for skipped in labels.skipped] == ["val.json"]


@pytest.mark.parametrize("start", [".", "data.yaml", "labels/train", "labels/train/a.txt"])
def test_ultralytics_layout_is_read_from_any_of_its_paths(tmp_path, start):
    rows = "1 0.5 0.5 0.5 0.2\r\n\r\n0\t0 0 0.5 0 0.5 0.5 0.9\r\n"
    save_files(tmp_path, {"data.yaml": "names:\n  0: no\n  1: 007", "labels/train/a.txt": rows, "README.txt": "Hello"})
    labels, photos = read_fitted(tmp_path / start, (20, 10))
    (instances,) = photos.values()
    assert summarize_instances(instances) == [("007", (5, 4, 15, 6)), ("no", (0, 0, 10, 5))]
    assert (instances[1].score, labels.skipped) == (0.9, [])


@pytest.mark.parametrize(
    ("row", "reason"),
    [("0 10 10 4 4", "Are they pixels?"), ("2 .5 .5 .1 .1", "classes.txt has no class 2"), ("0 .5", "needs a class")],
)
def test_a_bad_yolo_row_is_reported_with_its_line(tmp_path, row, reason):
    labels, _ = read_fitted(save_files(tmp_path, {"classes.txt": "wheat", "a.txt": f"0 .5 .5 .1 .1\n{row}"}), (20, 10))
    assert [(skipped.where, reason in skipped.reason) for skipped in labels.skipped] == [("a.txt: line 2", True)]


def test_yolo_labels_are_not_read_without_their_damaged_class_names(tmp_path):
    with pytest.raises(FormatError, match="Not valid YAML at line 2"):
        read_fitted(
            save_files(tmp_path, {"data.yaml": "names:\n\t0: wheat", "labels/a.txt": "0 .5 .5 .1 .1"}), (20, 10)
        )


def test_cvat_masks_rotated_boxes_ellipses_and_groups(tmp_path):
    xml = """<annotations><image name="a.jpg" width="20" height="10">
        <mask label="mask" rle="0, 4, 2" left="2" top="1" width="3" height="2"/>
        <box label="turned" xtl="4" ytl="4" xbr="10" ybr="6" rotation="90"/>
        <ellipse label="oval" cx="10" cy="5" rx="4" ry="2"/>
        <polygon label="broken" points="0,0;2,0;2,2" group_id="1"/>
        <polygon label="broken" points="5,5;8,5;8,8" group_id="1"/>
    </image></annotations>"""
    instances = read_fitted(save_files(tmp_path, {"a.xml": xml}))[1]["a.jpg"]
    expected = [("mask", (2, 1, 5, 3)), ("turned", (6, 2, 8, 8)), ("oval", (6, 3, 14, 7)), ("broken", (0, 0, 8, 8))]
    assert summarize_instances(instances) == expected
    assert instances[0].geometry.centroid.coords[0] == (3.25, 1.75)


def test_labelme_shapes(tmp_path):
    png = io.BytesIO()
    Image.new("L", (3, 2), 1).save(png, "PNG")
    shapes = [
        {"label": "a", "points": [[1, 1], [9, 1], [9, 7]]},
        {"label": "b", "points": [[8, 6], [2, 3]], "shape_type": "rectangle"},
        {"label": "c", "points": [[5, 5], [5, 8]], "shape_type": "circle"},
        {
            "label": "d",
            "points": [[4, 4], [6, 5]],
            "shape_type": "mask",
            "mask": base64.b64encode(png.getvalue()).decode(),
        },
        {"label": "e", "points": [[4, 4]], "shape_type": "point"},
    ]
    document = {"shapes": shapes, "imagePath": "..\\lot\\a.jpg", "imageWidth": 20, "imageHeight": 10}
    labels, photos = read_fitted(save_files(tmp_path, {"labels/a.json": document}))
    expected = [("a", (1, 1, 9, 7)), ("b", (2, 3, 8, 6)), ("c", (2, 2, 8, 8)), ("d", (4, 4, 7, 6))]
    assert summarize_instances(photos["lot/a.jpg"]) == expected
    assert [skipped.reason for skipped in labels.skipped] == ['A "point" has no area.']


def test_a_zip_is_read_without_the_litter_of_macos(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("set/a.json", json.dumps(build_coco({"segmentation": [TRIANGLE]})))
        archive.writestr("__MACOSX/set/._a.json", b"\0\5")
    labels, photos = read_fitted(tmp_path / "a.zip")
    assert (len(photos["a.jpg"]), labels.skipped) == (1, [])


def test_a_zip_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("labeling.formats.text.MAX_FILE_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.json", b" " * 2**21)
    with pytest.raises(FormatError, match=r"a\.json: the file is past the limit of 1 MB"):
        read_fitted(tmp_path / "a.zip")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.json", b'{"images": [', "a.json: not valid JSON at line 1"),
        ("a.json", "{}".encode("utf-16"), "a.json: the file is not UTF-8"),
        ("a.json", b"[" * 5000, "not valid JSON"),
        ("a.json", b'{"images": [{"id": 1}]}', '"images.0.file_name" is missing'),
        ("a.json", b'{"a": 1}', "not from COCO, LabelMe"),
        ("a.xml", b"<annotation/>", "nor Pascal VOC"),
        ("a.xml", b'<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', "DOCTYPE"),
        ("a.zip", b"PK", "zip is damaged"),
        ("a.doc", b"x", "found no COCO, YOLO, CVAT"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unreadable_file_is_refused_with_the_cause(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(FormatError, match=message):
        read_fitted(tmp_path / name)
