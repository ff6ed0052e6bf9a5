"""The fields and files that are particular to one labeling tool."""

import base64
import io
import math

import numpy as np
import pytest
from PIL import Image

from labeling.errors import FormatError
from tests.labeling.formats.shapes import read_fitted, summarize_instances, to_full_mask
from tests.labeling.formats.test_readers import build_coco, save_files

SIZE = (200, 100)
VOC = """<annotation><filename>a.jpg</filename><size><width>200</width><height>100</height></size>
  <object><name>box</name><bndbox><xmin>20</xmin><ymin>20.5</ymin><xmax>60</xmax><ymax>40</ymax></bndbox>
    <part><name>germ</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox></part></object>
  <object><name>outline</name><polygon><x1>1</x1><y1>1</y1><x2>9</x2><y2>1</y2><x3>9</x3><y3>7</y3></polygon></object>
  <object><name>rotated</name><bndbox><xmin>70</xmin><ymin>40</ymin><xmax>130</xmax><ymax>60</ymax></bndbox>
    <attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes></object>
</annotation>"""


def build_square(left, top, side):
    return [[left, top], [left + side, top], [left + side, top + side], [left, top + side]]


def build_task(*results, image="/data/upload/1/5e1f09ab-a.png"):
    results = [{"original_width": 200, "original_height": 100, **result} for result in results]
    return {"id": 1, "data": {"image": image}, "annotations": [{"result": results}], "predictions": [7]}


def encode_brush(mask):
    """Label Studio's packets, with 8-bit values. A run under 4 values long is written out, and others repeat."""
    values = np.zeros((*mask.shape, 4), int)
    values[..., 0], values[..., 3] = 200, mask * 255  # colour without alpha is not part of the mask
    values[mask] = 255
    bits = f"{values.size:032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"
    for run in np.split(values.ravel(), np.flatnonzero(np.diff(values.ravel())) + 1):
        value = f"{run[0]:08b}"
        bits += f"000{len(run) - 1:03b}{value * len(run)}" if len(run) < 4 else f"111{len(run) - 1:016b}{value}"
    return [int(bits[start : start + 8].ljust(8, "0"), 2) for start in range(0, len(bits), 8)]


def read_instances(tmp_path, files):
    labels, photos = read_fitted(save_files(tmp_path, files), SIZE)
    assert [skipped for skipped in labels.skipped if skipped.is_fault] == []
    return [instance for instances in photos.values() for instance in instances]


def test_voc_boxes_polygons_and_companion_files(tmp_path):
    files = {"Annotations/a.xml": VOC, "ImageSets/Main/default.txt": "a\n", "labelmap.txt": "box:0,0,0::"}
    expected = [("box", (20, 20.5, 60, 40)), ("outline", (1, 1, 9, 7)), ("rotated", (90, 20, 110, 80))]
    assert summarize_instances(read_instances(tmp_path, files)) == expected


def test_isat_layers_groups_and_holes(tmp_path):
    shapes = [
        ("wheat", 1, 3, build_square(18, 18, 4)),  # an island in the hole
        ("__background__", 0, 2, build_square(15, 15, 10)),
        ("wheat", 1, 1, build_square(10, 10, 20)),
        ("oat", 0, 4, build_square(50, 10, 5)),
        ("oat", 0, 5, build_square(60, 10, 5)),
    ]
    objects = [dict(zip(("category", "group", "layer", "segmentation"), shape, strict=True)) for shape in shapes]
    files = {
        "a.json": {"info": {"description": "ISAT", "name": "a.jpg", "width": 200, "height": 100}, "objects": objects},
        "isat.yaml": "label:\n- name: __background__\n  color: '#000000'",
    }
    areas = [(instance.label, instance.geometry.area) for instance in read_instances(tmp_path, files)]
    assert areas == [("wheat", 400 - 100 + 16), ("oat", 25), ("oat", 25)]


def test_background_cuts_holes_in_coco_and_yolo(tmp_path):
    document = build_coco({"bbox": [4, 4, 2, 2], "category_id": 1}, {"bbox": [1, 1, 8, 8]})
    document["categories"].append({"id": 1, "name": "__background__"})
    labels, photos = read_fitted(save_files(tmp_path / "coco", {"a.json": document}))
    assert [instance.geometry.area for instance in photos["a.jpg"]] == [60]
    assert [category.name for category in labels.categories] == ["wheat"]
    files = {"classification.txt": "__background__\nwheat\n", "a.txt": "1 .5 .5 .2 .2\n0 .5 .5 .1 .1"}
    assert [instance.geometry.area for instance in read_instances(tmp_path / "yolo", files)] == [600]


def test_labelme_background_around_an_object_erases_nothing(tmp_path):
    shapes = [
        {"label": "wheat", "points": build_square(10, 10, 20)},
        {"label": "_background_", "points": build_square(0, 0, 90)},
        {"label": "__ignore__", "points": build_square(50, 10, 5)},
    ]
    labels, photos = read_fitted(save_files(tmp_path, {"a.json": {"shapes": shapes}}), SIZE)
    assert [(each.geometry.area, each.ignored) for each in photos["a.json"]] == [(400, False), (25, True)]
    assert [("cuts no object" in skipped.reason, skipped.is_fault) for skipped in labels.skipped] == [(True, False)]


def test_labelme_mask_origin_is_rounded(tmp_path):
    png = io.BytesIO()
    Image.new("L", (3, 2), 1).save(png, "PNG")
    shape = {
        "points": [[4.7, 4.2], [6.7, 5.2]],
        "shape_type": "mask",
        "mask": base64.b64encode(png.getvalue()).decode(),
    }
    assert summarize_instances(read_instances(tmp_path, {"a.json": {"shapes": [shape]}})) == [(None, (5, 4, 8, 6))]


def test_anylabeling_ellipse_fills_its_rotated_frame(tmp_path):
    shape = {"points": [[50, 10], [90, 50], [80, 60], [40, 20]], "shape_type": "ellipse"}
    [instance] = read_instances(tmp_path, {"a.json": {"shapes": [shape]}})
    assert instance.geometry.area == pytest.approx(math.pi / 4 * 800, rel=0.01)
    assert instance.geometry.bounds == pytest.approx((44.4, 14.4, 85.6, 55.6), abs=0.1)


def test_quick_label_box_without_outline_and_dotted_name(tmp_path):
    objects = [{"annotation": {"box": [60, 40, 20, 20], "category": "wheat", "mask": None}}]
    labels, photos = read_fitted(
        save_files(tmp_path, {"tray.json": {"file_name": "tray.2.png", "obj_anns": objects}}), SIZE
    )
    assert summarize_instances(photos["tray.2.png"]) == [("wheat", (20, 20, 60, 40))]
    assert labels.photos[0].other_name is None


def test_label_studio_regions(tmp_path):
    box = {"x": 10, "y": 20, "width": 20, "height": 10}
    task = build_task(
        {"value": {**box, "rotation": 90, "rectanglelabels": ["rotated"]}},
        {"value": {"points": [[10, 10], [20, 10], [20, 30]], "polygonlabels": ["outline"]}},
        {"value": {"x": 50, "y": 50, "radiusX": 10, "radiusY": 10, "ellipselabels": ["ellipse"]}},
        {"id": "r", "type": "rectangle", "value": box},
        {"id": "r", "type": "labels", "value": {**box, "labels": ["separate"]}},
        {"value": {"x": 1, "y": 1, "width": 0.3, "keypointlabels": ["point"]}},
        {"type": "choices", "value": {"choices": ["dirty"]}},
    )
    assert summarize_instances(read_instances(tmp_path, {"a.json": [task]})) == [
        ("rotated", (10, 20, 20, 60)),
        ("outline", (20, 10, 40, 30)),
        ("ellipse", (80, 40, 120, 60)),
        ("separate", (20, 20, 60, 30)),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_label_studio_brush_gives_the_same_pixels(tmp_path, seed):
    mask = np.random.default_rng(seed).random((9, 12)) < 0.6
    result = {"original_width": 12, "original_height": 9, "value": {"rle": encode_brush(mask), "brushlabels": ["a"]}}
    [[instance]] = read_fitted(save_files(tmp_path, {"a.json": [build_task(result)]}))[1].values()
    assert np.array_equal(to_full_mask(instance.geometry, (12, 9)), mask)


def test_label_studio_reads_one_annotation_of_each_submitted_task(tmp_path):
    def build_annotation(name, **fields):
        result = {"value": {"x": 10, "y": 20, "width": 20, "height": 10, "rectanglelabels": [name]}}
        return build_task(result)["annotations"][0] | fields

    task = build_task(image="/data/local-files/?d=lot%20A/a.png")
    task["annotations"] = [
        build_annotation("latest", updated_at="2026-02"),
        build_annotation("earlier", updated_at="2026-01"),
        build_annotation("cancelled", updated_at="2026-03", was_cancelled=True),
    ]
    labels, photos = read_fitted(save_files(tmp_path, {"a.json": [task, build_task() | {"annotations": []}]}))
    assert {name: [each.label for each in found] for name, found in photos.items()} == {"lot A/a.png": ["latest"]}
    assert [skipped.is_fault for skipped in labels.skipped] == [False, False]


def test_label_studio_json_min(tmp_path):
    region = {"x": 10, "y": 20, "width": 20, "height": 10, "rectanglelabels": ["wheat"]}
    task = {"image": "a.png", "id": 1, "label": [{**region, "original_width": 200, "original_height": 100}]}
    assert summarize_instances(read_instances(tmp_path, {"a.json": [task]})) == [("wheat", (20, 20, 60, 30))]


@pytest.mark.parametrize(
    ("rows", "bounds", "score"),
    [
        (["0 .2 .3 .2 .2 1"], (20, 20, 60, 40), None),
        (["0 .2 .3 .2 .2 1.0"], (20, 20, 60, 40), 1),
        (["0 .2 .3 .2 .2 .9 12"], (20, 20, 60, 40), 0.9),
        (["0 .2 .3 .2 .2 .9 1", "0 .2 .3 .2 .2 .9 2"], (20, 20, 60, 40), 0.9),
        (["0 .1 .1 .5 .1 .5 .5 .9 3"], (20, 10, 100, 50), 0.9),
        (["0 .1 .1 .5 .1 .5 1"], (20, 10, 100, 100), None),
    ],
)
def test_yolo_track_id_is_neither_score_nor_coordinate(tmp_path, rows, bounds, score):
    instances = read_instances(tmp_path, {f"{index}.txt": row for index, row in enumerate(rows)})
    assert [(each.geometry.bounds, each.score) for each in instances] == [(bounds, score)] * len(rows)


def test_conflicting_class_lists_are_refused(tmp_path):
    files = {"classes.txt": "wheat\noat", "data.yaml": "names: [oat, wheat]", "a.txt": "0 .5 .5 .1 .1"}
    with pytest.raises(FormatError, match=r'"wheat" in classes.txt but "oat" in data.yaml'):
        read_fitted(save_files(tmp_path, files))
