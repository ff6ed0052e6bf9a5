"""Files as other tools wrote them. The expected shapes are worked out from the files' own numbers."""

import json

import numpy as np
import pytest

from tests.labeling.formats.shapes import decode_with_pycocotools, read_fitted, summarize_instances, to_full_mask
from tests.support.reference import ABSENT, SHARED

FOLDER = SHARED / "data" / "formats"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason=ABSENT)

EXPECTED = {
    "coco": {"a.jpg": [("b", (2, 2, 5, 3))], "b.jpg": [("a", (0, 0, 1, 2)), ("b", (0, 0, 2, 10))]},
    "cvat": {"img0.jpg": [("label1", (0, 2, 4, 4))], "img1.jpg": [(None, (1, 2, 6, 5))]},
    "yolo-darknet": {"obj_train_data/1.jpg": [("label_2", (0, 2, 4, 4)), ("label_4", (3, 3, 5, 6))]},
    "yolo-roboflow": {
        "train/images/train_001.jpg": [("label_0", (2, 1, 5, 2))],
        "train/images/train_002.jpg": [("label_1", (0, 0, 2, 4))],
        "val/images/val_001.jpg": [("label_0", (0, 0, 1, 2)), ("label_1", (0, 0, 9, 1))],
    },
}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_dataset_is_read_with_the_right_shapes(name):
    labels, photos = read_fitted(FOLDER / name)
    assert {photo: summarize_instances(instances) for photo, instances in photos.items()} == EXPECTED[name]
    without_area = ['A "polyline" has no area.', 'A "points" has no area.']
    assert [skipped.reason for skipped in labels.skipped] == (without_area if name == "cvat" else [])


def test_each_mask_of_the_results_list_is_read_exactly():
    labels, photos = read_fitted(FOLDER / "coco-results.json")
    for result in json.loads((FOLDER / "coco-results.json").read_text()):
        instance, size = photos[str(result["image_id"])].pop(0), result["segmentation"]["size"][::-1]
        assert (instance.label, instance.score) == (f"category {result['category_id']}", result["score"])
        assert np.array_equal(to_full_mask(instance.geometry, size), decode_with_pycocotools(result["segmentation"]))
    assert not labels.skipped
