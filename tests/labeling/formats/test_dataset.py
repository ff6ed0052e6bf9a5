import csv
import hashlib
import io
import json
import zipfile
from itertools import pairwise

import cv2
import numpy as np
import pytest
import shapely
import yaml
from PIL import Image, ImageOps

from labeling.formats.dataset import write_dataset
from labeling.formats.dataset_images import DatasetPhoto, Tiling, suggest_overlap, suggest_tile_side
from labeling.formats.labels import Category, build_box
from labeling.formats.splits import assign_group_splits
from labeling.formats.yolo_writer import format_data_yaml, join_rings
from labeling.geometry import repair_geometry
from labeling.instances import Instance
from labeling.photo import read_photo
from labeling.tiling import compute_spans
from tests.labeling.formats.shapes import decode_with_pycocotools, to_full_mask

SIZE = (500, 1300)
CATEGORIES = [Category("wheat", 0), Category("=weed: a/b", 2)]


def draw_photo(folder, name="a.png", split="train", **fields):
    """A photo that is white exactly where its objects are."""
    random = np.random.default_rng(1)
    centres = [random.uniform(-9, 9, 2) + np.array([x, y]) for x in range(30, 500, 70) for y in range(30, 1300, 70)]
    shapes = [repair_geometry(shapely.Point(centre).buffer(18), SIZE) for centre in centres]
    path = folder / "photo.png"
    Image.fromarray(to_full_mask(shapely.union_all(shapes), SIZE)).convert("RGB").save(path)
    instances = [Instance(shape, CATEGORIES[number % 2].name) for number, shape in enumerate(shapes)]
    return DatasetPhoto(1, name, path, SIZE, split, instances, **fields)


def export_photos(folder, photos, format, **options):
    write_dataset(folder / "out.zip", photos, CATEGORIES, format=format, **options)
    with zipfile.ZipFile(folder / "out.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def decode_pixels(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)


def test_in_tiles_every_visible_pixel_of_a_seed_is_labelled_and_every_seed_is_whole_somewhere(tmp_path):
    photo = draw_photo(tmp_path)
    files = export_photos(tmp_path, [photo], "coco-rle", tiling=Tiling(200, suggest_overlap(200, [36], 36)))
    coco, whole, painted = json.loads(files["annotations/instances_train.json"]), set(), 0
    for image in coco["images"]:
        tile, labelled = decode_pixels(files[f"images/train/{image['file_name']}"])[..., 0], np.zeros((200, 200), bool)
        for annotation in (one for one in coco["annotations"] if one["image_id"] == image["id"]):
            labelled |= decode_with_pycocotools(annotation["segmentation"])
            whole.add(tuple(np.add(annotation["bbox"], [*image["origin"], 0, 0])))
        # Cutting an outline moves its new corners to the grid, which can flip a pixel.
        assert ((tile == 255) != labelled).sum() <= 5
        painted += (tile == 114).sum()
    assert painted > 0
    for left, top, right, bottom in (instance.geometry.bounds for instance in photo.instances):
        assert (left, top, right - left, bottom - top) in whole


def test_a_plain_photo_is_copied_byte_for_byte_and_the_manifest_has_every_checksum(tmp_path):
    photo = draw_photo(tmp_path)
    files = export_photos(tmp_path, [photo], "coco")
    assert files["images/train/a.png"] == photo.path.read_bytes()
    checksums = json.loads(files.pop("manifest.json"))["sha256"]
    assert checksums == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}


@pytest.mark.parametrize("orientation", [2, 6])
def test_a_turned_photo_lines_up_whether_or_not_the_reader_honours_exif(tmp_path, orientation):
    exif, path = Image.Exif(), tmp_path / "turned.jpg"
    exif[0x0112] = orientation
    Image.open(draw_photo(tmp_path).path).save(path, exif=exif)
    upright = read_photo(path)
    files = export_photos(tmp_path, [DatasetPhoto(1, "a.jpg", path, upright.shape[1::-1], "train", [])], "yolo-seg")
    image = Image.open(io.BytesIO(files["images/train/a.jpg"]))
    for seen in (image, ImageOps.exif_transpose(image)):
        assert np.abs(np.asarray(seen).astype(int) - upright).mean() < 2
    assert files["labels/train/a.txt"] == b""


def test_an_ignored_region_is_blanked_but_labelled_objects_in_it_stay(tmp_path):
    photo = draw_photo(tmp_path, blanks=[build_box(-50, 400, 900, 700)])
    before, after = (
        read_photo(photo.path),
        decode_pixels(export_photos(tmp_path, [photo], "coco")["images/train/a.png"]),
    )
    assert np.array_equal(after[400:700], np.where(before[400:700] == 255, 255, 114))
    assert np.array_equal(after[:395], before[:395])


def test_names_that_would_collide_or_escape_are_made_distinct_and_safe(tmp_path):
    path = draw_photo(tmp_path).path
    names = ["a.jpg", "A.png", "..\\小麦?.png", "con.png"]
    files = export_photos(
        tmp_path, [DatasetPhoto(n, name, path, SIZE, "train", []) for n, name in enumerate(names)], "yolo-box"
    )
    expected = [f"labels/train/{stem}.txt" for stem in ("a", "A-1", "_小麦_", "_con")]
    assert [name for name in files if name.startswith("labels/")] == expected


def test_data_yaml_can_move_and_keeps_the_gap_of_a_missing_class(tmp_path):
    document = yaml.safe_load(export_photos(tmp_path, [draw_photo(tmp_path)], "yolo-seg")["data.yaml"])
    names = {0: "wheat", 1: "unused-1", 2: "=weed: a/b"}
    assert document == {"train": "images/train", "val": "images/train", "names": names}


def test_data_yaml_never_trains_on_another_split():
    document = yaml.safe_load(format_data_yaml(CATEGORIES, ["test"]))
    assert (document["train"], document["val"]) == ("images/train", "images/test")


@pytest.mark.parametrize("seed", range(5))
def test_joined_ring_has_the_shapes_area_and_short_bridges(seed):
    cells = np.argwhere(np.random.default_rng(seed).random((30, 30)) < (0.3, 0.5, 0.8)[seed % 3])
    shape = shapely.orient_polygons(shapely.union_all(shapely.box(*cells.T, *(cells + 1).T)))
    rings = [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(shapely.get_parts(shape))]
    joined = join_rings(rings)
    assert len(joined) == sum(map(len, rings)) + 2 * (len(rings) - 1)
    assert shapely.Polygon(joined).area == pytest.approx(shape.area)
    assert shapely.LinearRing(joined).length - shape.length < 2 * 2 * len(rings)


@pytest.mark.parametrize(("side", "overlap"), [(640, 0), (640, 66), (640, 320), (33, 16)])
def test_tiles_cover_the_photo_with_their_overlap_and_are_no_near_duplicates(side, overlap):
    min_stride = Tiling(side, overlap).min_stride
    for length in range(side + 1, 4 * side):
        spans = compute_spans(length, side, overlap, min_stride)
        assert (spans[0][0], spans[-1][1]) == (0, length)
        for (start, end), (next_start, _) in pairwise(spans):
            assert end - start <= side and end - next_start >= overlap and next_start - start >= min_stride


def test_a_mask_numbers_each_objects_pixels(tmp_path):
    photo = draw_photo(tmp_path)
    files = export_photos(tmp_path, [photo], "masks", with_photos=False)
    mask = decode_pixels(files["masks/train/a.png"])
    assert (mask.dtype, mask.max()) == (np.uint16, len(photo.instances))
    for value in (1, 8, len(photo.instances)):
        assert np.array_equal(mask == value, to_full_mask(photo.instances[value - 1].geometry, SIZE))
    assert files["masks.csv"].decode("utf-8-sig").splitlines()[1] == "masks/train/a.png,1,wheat,0"


def test_crops_go_in_a_folder_for_each_class_with_the_object_in_the_middle(tmp_path):
    photo = draw_photo(tmp_path)
    files = export_photos(tmp_path, [photo], "crops")
    crops = {name: decode_pixels(data) for name, data in files.items() if name.endswith(".jpg")}
    assert {name.rpartition("/")[0] for name in crops} == {"train/wheat", "train/=weed_ a_b"}
    assert len(crops) == len(photo.instances)
    assert all(crop[20:25, 20:25].min() > 240 and crop[0, 0].max() < 20 for crop in crops.values())


def test_the_table_measures_each_object_and_runs_no_formula(tmp_path):
    instances = [Instance(build_box(10, 20, 30, 30), "=weed: a/b")]
    photo = DatasetPhoto(1, "a.png", tmp_path, SIZE, "val", instances, mm_per_pixel=0.1)
    empty = DatasetPhoto(2, "b.png", tmp_path, SIZE, "val", [])
    (row,) = csv.DictReader(
        export_photos(tmp_path, [empty, photo], "csv")["objects.csv"].decode("utf-8-sig").splitlines()
    )
    assert (row["class"], row["width"], row["centre_y"], row["area_mm2"]) == ("'=weed: a/b", "20.0", "25.0", "2.0")


@pytest.mark.parametrize(
    ("lengths", "photo_side", "side"),
    [([200], 9000, 1280), ([200, 30], 9000, 640), ([900], 9000, None), ([10], 640, None), ([], 9000, None)],
)
def test_tiles_are_suggested_when_a_class_would_be_tiny_in_training(lengths, photo_side, side):
    assert suggest_tile_side(lengths, photo_side) == side


@pytest.mark.parametrize("seed", range(10))
def test_lots_stay_put_as_a_project_grows_and_two_lots_give_a_validation_set(seed):
    random, sizes, placed = np.random.default_rng(seed), {}, {}
    while len(sizes) < 80:
        sizes |= {len(sizes) + new: random.integers(1, 50) for new in range(random.integers(1, 4))}
        before, placed = placed, assign_group_splits(sizes, placed)
        assert before.items() <= placed.items()
        assert len(sizes) == 1 or {"train", "val"} <= set(placed.values())
    assert sum(sizes[lot] for lot in sizes if placed[lot] == "train") / sum(sizes.values()) == pytest.approx(
        0.7, abs=0.05
    )
