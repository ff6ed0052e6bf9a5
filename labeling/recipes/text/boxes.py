"""Runs a detector and filters its boxes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from labeling.models.protocols import Detections, Detector
from labeling.photo import Pixels
from labeling.tiling import Tile, build_centred_tile

PATCH_LENGTHS = 12  # a patch is this many typical objects wide
MIN_PATCH = 768
_SAME_BOX_IOU = 0.5
_MAX_BOX_FRACTION = 0.9
_ZOOM = 3
_TOP_BOX_COUNT = 20


def detect_boxes(detector: Detector, pixels: Pixels, phrases: Sequence[str]) -> list[Detections]:
    """Return the boxes for each of `phrases`, best first, clipped to `pixels`, without duplicates or whole-
    image boxes.
    """
    height, width = pixels.shape[:2]
    cleaned = []
    for found in detector.detect(pixels, phrases):
        boxes = np.reshape(found.boxes_xyxy, (-1, 4)).clip(0, [width, height, width, height])
        scores, sides = np.asarray(found.scores), boxes[:, 2:] - boxes[:, :2]
        usable = np.flatnonzero((sides >= 2).all(1) & (sides < _MAX_BOX_FRACTION * np.array([width, height])).any(1))
        kept = _suppress_duplicates(boxes, usable[np.argsort(-scores[usable], kind="stable")])
        cleaned.append(Detections(boxes[kept], scores[kept]))
    return cleaned


def estimate_length(detector: Detector, pixels: Pixels, phrases: Sequence[str]) -> float:
    """Return a typical object's length in pixels, from the best boxes at several zoom levels: at low zoom, boxes are
    clusters.
    """
    size = pixels.shape[1], pixels.shape[0]
    tile, lengths, scores = Tile((0, 0, *size), size), np.empty(0), np.empty(0)
    while True:
        found = detect_boxes(detector, tile.crop(pixels), phrases)
        boxes = np.vstack([detections.boxes_xyxy for detections in found]) + tile.origin * 2
        new_lengths, new_scores = (
            (boxes[:, 2:] - boxes[:, :2]).max(1),
            np.hstack([detections.scores for detections in found]),
        )
        lengths, scores = np.append(lengths, new_lengths), np.append(scores, new_scores)
        side = max(MIN_PATCH, max(tile.size) // _ZOOM)
        if side > max(tile.size) / 2:
            break
        fits = new_lengths < side / 2
        tile = build_centred_tile(tuple(boxes[fits][new_scores[fits].argmax()]) if fits.any() else tile.box, size, side)
    if not len(scores):
        return max(size) / _ZOOM / PATCH_LENGTHS
    best_indexes = np.argsort(-scores)[:_TOP_BOX_COUNT]
    return float(
        np.quantile(lengths[best_indexes], 0.5, weights=scores[best_indexes] ** 2 + 1e-12, method="inverted_cdf")
    )


def _suppress_duplicates(boxes: NDArray[np.floating], best_first: NDArray[np.intp]) -> list[int]:
    areas, kept = (boxes[:, 2:] - boxes[:, :2]).prod(1), []
    while len(best_first):
        best, rest = best_first[0], best_first[1:]
        kept.append(int(best))
        box, others = boxes[best], boxes[rest]
        sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
        intersection = sides.clip(0).prod(1)
        best_first = rest[intersection <= _SAME_BOX_IOU * (areas[best] + areas[rest] - intersection)]
    return kept
