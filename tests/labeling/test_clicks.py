import numpy as np
import pytest
import shapely

from labeling.clicks import Clicks, ClickSegmenter
from labeling.formats.coco import read_coco
from labeling.geometry import compute_iou
from labeling.models.sam2 import load_sam2
from labeling.photo import read_photo
from tests.support.reference import compose_belt


@pytest.mark.models
def test_a_click_on_a_hilum_takes_the_whole_seed(shared):
    path, truth = compose_belt("dense", "navy", 5, "--size", "1500", "1200", "--others", "60")
    pixels, segmenter = read_photo(path), ClickSegmenter(load_sam2())
    seeds = [each.geometry for each in read_coco(truth).photos[0].instances if each.label == "red_seed"][:10]

    def read(box, shrink):
        return pixels[box[1] : box[3] : shrink, box[0] : box[2] : shrink]

    assert len(seeds) > 5
    for seed in seeds:
        middle, beside = shapely.maximum_inscribed_circle(seed, 1).coords[0], np.subtract(seed.bounds[:2], 5)
        for clicks in (
            Clicks([middle], [1], size_hint=130),
            Clicks([middle], [1], outline=seed),
            Clicks([middle, beside], [1, 0], size_hint=130),
        ):
            found = segmenter.segment(path, (1500, 1200), read, clicks).geometry
            assert compute_iou(found, seed) > 0.8, clicks
