import json

import numpy as np
import pytest
import shapely
from pycocotools import mask as coco_mask

from labeling.formats.coco import read_coco
from labeling.formats.coco_writer import write_coco
from labeling.formats.labels import LabelledPhoto, build_box
from labeling.formats.rle import decode_rle
from labeling.formats.yolo_writer import format_box_rows, format_segment_rows
from labeling.geometry import compute_iou, repair_geometry
from labeling.instances import Instance
from tests.labeling.formats.shapes import (
    SIZE,
    decode_with_pycocotools,
    generate_shapes,
    read_fitted,
    seed_shape,
    to_full_mask,
)


def write_shapes(tmp_path, shapes, size=SIZE, **options):
    path = tmp_path / "out.json"
    write_coco(path, [LabelledPhoto("a.jpg", size, [Instance(shape, "wheat") for shape in shapes])], **options)
    return path


@pytest.mark.parametrize("rle", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_coco_out_and_in_keeps_each_mask_exactly(tmp_path, seed, rle):
    shapes = generate_shapes(seed)
    back = read_coco(write_shapes(tmp_path, shapes, rle=rle)).photos[0].instances
    for shape, instance in zip(shapes, back, strict=True):
        assert np.array_equal(to_full_mask(shape), to_full_mask(instance.geometry))


@pytest.mark.parametrize("radius", [3, 6, 12, 25, 60])
def test_pycocotools_sees_the_same_pixels_however_small_the_seed(tmp_path, radius):
    random = np.random.default_rng(radius)
    shapes = [seed_shape(random, radius) for _ in range(100)] + [build_box(10.5, 20.5, 14.5, 22.5)]
    annotations = json.loads(write_shapes(tmp_path, shapes).read_text())["annotations"]
    for shape, annotation in zip(shapes, annotations, strict=True):
        if to_full_mask(shape).any():
            expected, decoded = to_full_mask(shape), decode_with_pycocotools(annotation["segmentation"])
            assert (expected & decoded).sum() / (expected | decoded).sum() >= 0.98
        assert annotation["iscrowd"] == 0


def test_areas_and_boxes_count_holes_and_parts(tmp_path):
    shapes = generate_shapes(0)
    for shape, annotation in zip(
        shapes, json.loads(write_shapes(tmp_path, shapes).read_text())["annotations"], strict=True
    ):
        left, top, right, bottom = shape.bounds
        assert annotation["bbox"] == [left, top, right - left, bottom - top]
        assert annotation["area"] == pytest.approx(shape.area, abs=0.01)


def test_an_ordinary_seed_goes_out_vertex_for_vertex(tmp_path):
    shape = repair_geometry(shapely.Point(100.3, 90.1).buffer(50), SIZE)
    assert read_coco(write_shapes(tmp_path, [shape])).photos[0].instances[0].geometry.equals_exact(shape, 0)


def test_a_hole_survives_at_the_far_corner_of_the_largest_photo(tmp_path):
    size = (30_000, 20_000)
    ring = shapely.box(29_980, 19_980, *size).difference(shapely.box(29_985, 19_985, 29_990, 19_990))
    assert (
        read_coco(write_shapes(tmp_path, [repair_geometry(ring, size)], size))
        .photos[0]
        .instances[0]
        .geometry.equals(ring)
    )


@pytest.mark.parametrize("seed", range(20))
def test_masks_that_pycocotools_compressed_are_read_exactly(seed):
    random = np.random.default_rng(seed)
    mask = np.kron(random.random((6, 8)) < random.uniform(0.2, 0.95), np.ones((5, 3), bool))
    counts = coco_mask.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
    assert np.array_equal(to_full_mask(decode_rle(counts, (24, 30)), (24, 30)), mask)


@pytest.mark.parametrize("seed", range(5))
def test_yolo_out_and_in_keeps_holes_and_parts(tmp_path, seed):
    shapes = generate_shapes(seed)
    (tmp_path / "a.txt").write_bytes(format_segment_rows([0] * len(shapes), shapes, SIZE))
    for shape, instance in zip(shapes, read_fitted(tmp_path, SIZE)[1]["a.txt"], strict=True):
        assert compute_iou(shape, instance.geometry) >= 0.99


def test_yolo_boxes_come_back_as_the_shapes_bounds(tmp_path):
    shapes = generate_shapes(0, count=3)
    (tmp_path / "a.txt").write_bytes(format_box_rows([0] * len(shapes), shapes, SIZE))
    assert [one.geometry.bounds for one in read_fitted(tmp_path, SIZE)[1]["a.txt"]] == [
        shape.bounds for shape in shapes
    ]


def test_unnamed_objects_debris_and_empty_photos_come_back_as_they_were(tmp_path):
    box = build_box(1, 1, 5, 5)
    instances = [Instance(box, None, 0.5), Instance(box, "小麦"), Instance(box, "straw", ignored=True)]
    write_coco(tmp_path / "a.json", [LabelledPhoto("空.jpg", SIZE), LabelledPhoto("b.jpg", SIZE, instances)])
    photos = read_coco(tmp_path / "a.json").photos
    assert [(photo.name, photo.instances) for photo in photos] == [("空.jpg", []), ("b.jpg", instances)]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = write_shapes(tmp_path, [build_box(1, 1, 5, 5)])
    before = path.read_bytes()
    with pytest.raises(ZeroDivisionError):
        write_coco(path, (1 / 0 for _ in range(1)))
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]
