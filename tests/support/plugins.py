"""A detector and a segmenter as a third party might register them. They go by colour, so they need no weights."""

import cv2
import numpy as np
import pytest
import shapely

from labeling.instances import Instance
from labeling.masks import trace_exact
from labeling.models.protocols import Detections
from labeling.models.registry import detectors, segmenters

CHANNELS = {"red": 0, "green": 1}
COLOURS = {"prompts": ["wheat=red", "weed=green"], "detector": "colour", "segmenter": "blob"}


def draw_colored_squares():
    """Squares of 64 pixels in a row: red at 96, 256 and 416, and green at 576."""
    pixels = np.zeros((400, 720, 3), np.uint8)
    for left, channel in (96, 0), (256, 0), (416, 0), (576, 1):
        pixels[96:160, left : left + 64, channel] = 255
    return pixels


def find_blobs(mask):
    _, parts, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return parts, np.hstack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]]).astype(float)


class ColourDetector:
    def __init__(self, least_width=0):
        self.least_width = least_width

    def detect(self, pixels, prompts):
        found = [find_blobs(pixels[..., CHANNELS[prompt]] > 128)[1] for prompt in prompts]
        found = [boxes[boxes[:, 2] - boxes[:, 0] >= self.least_width] for boxes in found]
        return [Detections(boxes, np.full(len(boxes), 0.9)) for boxes in found]

    def threshold(self, scores):
        return 0.5


class BlobSegmenter:
    def segment(self, pixels, hints):
        parts, boxes = find_blobs(pixels[..., :2].max(axis=2) > 128)
        outlines = [Instance(shapely.MultiPolygon(), score=0)]
        for number, (left, top, right, bottom) in enumerate(boxes.astype(int), 1):
            outlines.append(Instance(trace_exact(parts[top:bottom, left:right] == number, (left, top)), score=1))

        def number_at(hint):
            if hint.box:
                return 1 + np.abs(boxes - hint.box).sum(1).argmin() if len(boxes) else 0
            return parts[int(hint.points[0][1]), int(hint.points[0][0])]

        return [outlines[number_at(hint)] for hint in hints]


@pytest.fixture
def colour_plugins(monkeypatch):
    for registry in detectors, segmenters:
        registry.list_names()
        monkeypatch.setattr(registry, "_entries", dict(registry._entries))
    detectors.register("colour", lambda model, progress: ColourDetector(int(model)), default_model="0")
    segmenters.register("blob", lambda model, progress: BlobSegmenter())
