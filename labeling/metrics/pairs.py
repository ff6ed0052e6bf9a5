"""The overlapping pairs of predicted and true objects in one photo, from which every measure is computed."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import shapely
from pycocotools import mask as coco_mask
from shapely import MultiPolygon

from labeling.formats.labels import UNNAMED, Size
from labeling.formats.rle import encode_rle
from labeling.instances import Instance
from labeling.metrics.pixels import compute_pixel_measures

MIN_IOU = 0.5
_IOU_BATCH_SIZE = 1000  # bounds the table of IoUs

Pair = tuple[int, int, float]  # the predicted object, the true object, their IoU


@dataclass(frozen=True)
class PhotoPairs:
    """Plain lists, so that it can be kept as JSON. Predicted objects are numbered from the highest score down."""

    true_labels: list[str]
    predicted_labels: list[str]
    scores: list[float]
    by_box: list[Pair]  # in the order in which COCO tries them
    by_mask: list[Pair] | None  # None where the truth has boxes only
    true_areas: list[float]
    predicted_areas: list[float]
    pixels: list[float] | None = None  # the fields of PixelMeasures

    @property
    def primary_pairs(self) -> list[Pair]:
        """The pairs by mask if there are masks, else by box."""
        return self.by_box if self.by_mask is None else self.by_mask


def pair_up(truth: Sequence[Instance], predicted: Sequence[Instance], size: Size, masks: bool = True) -> PhotoPairs:
    """Return the overlapping pairs of `truth` and `predicted` in a photo of `size`, by box and, with `masks`, by mask.

    Ignored objects are excluded on both sides, and so is a prediction that matches only ignored truth.
    """
    predicted = sorted(
        (prediction for prediction in predicted if not prediction.ignored),
        key=lambda prediction: -_get_score(prediction),
    )
    debris = [true for true in truth if true.ignored]
    truth = [true for true in truth if not true.ignored]
    encode_shapes = (lambda objects: _encode_masks(objects, size)) if masks else _to_boxes_xywh
    predicted_shapes, true_shapes = encode_shapes(predicted), encode_shapes(truth)
    pairs = _find_pairs(predicted_shapes, true_shapes)
    if on_debris := {pair[0] for pair in _find_pairs(predicted_shapes, encode_shapes(debris))} - {
        pair[0] for pair in pairs
    }:
        kept = [index for index in range(len(predicted)) if index not in on_debris]
        predicted, predicted_shapes = [predicted[index] for index in kept], [predicted_shapes[index] for index in kept]
        pairs = _find_pairs(predicted_shapes, true_shapes)
    return PhotoPairs(
        [true.label or UNNAMED for true in truth],
        [prediction.label or UNNAMED for prediction in predicted],
        [_get_score(prediction) for prediction in predicted],
        _find_pairs(_to_boxes_xywh(predicted), _to_boxes_xywh(truth)) if masks else pairs,
        pairs if masks else None,
        [true.geometry.area for true in truth],
        [prediction.geometry.area for prediction in predicted],
        list(astuple(compute_pixel_measures(true_shapes, predicted_shapes, size))) if masks else None,
    )


def match_pairs(pairs: Sequence[Pair], min_iou: float = MIN_IOU) -> list[Pair]:
    """Return COCO's greedy matching of `pairs`: by descending score, each prediction takes its best unmatched true
    object.
    """
    matches: dict[int, Pair] = {}
    matched_truth = set()
    for pair in pairs:
        if pair[2] >= min_iou and pair[0] not in matches and pair[1] not in matched_truth:
            matches[pair[0]] = pair
            matched_truth.add(pair[1])
    return list(matches.values())


def _get_score(instance: Instance) -> float:
    return 1.0 if instance.score is None else float(instance.score)


def _find_pairs(predicted: list[Any], truth: list[Any]) -> list[Pair]:
    pairs: list[Pair] = []
    for start in range(0, len(predicted) if truth else 0, _IOU_BATCH_SIZE):
        iou = coco_mask.iou(predicted[start : start + _IOU_BATCH_SIZE], truth, [0] * len(truth))
        rows, columns = np.nonzero(iou >= MIN_IOU)
        pairs += zip((rows + start).tolist(), columns.tolist(), iou[rows, columns].tolist(), strict=True)
    return sorted(pairs, key=lambda pair: (pair[0], -pair[2], -pair[1]))


def _to_boxes_xywh(objects: Sequence[Instance]) -> list[Any]:
    bounds = shapely.bounds([instance.geometry for instance in objects]).reshape(-1, 4)
    return np.hstack([bounds[:, :2], bounds[:, 2:] - bounds[:, :2]]).tolist()


def _encode_masks(objects: Sequence[Instance], size: Size) -> list[Any]:
    return [_encode_mask(instance.geometry, size) for instance in objects]


def _encode_mask(geometry: MultiPolygon, size: Size) -> dict[str, Any]:
    """Return the run-length mask of `geometry`, rasterized by pycocotools for equal results unless it has a hole."""
    parts = shapely.get_parts(geometry)
    if len(parts) == 0 or shapely.get_num_interior_rings(parts).any():
        return encode_rle(geometry, size)[0]
    rings = [shapely.get_coordinates(part)[:-1].ravel().tolist() for part in parts]
    drawn = coco_mask.frPyObjects(rings, size[1], size[0])
    return drawn[0] if len(drawn) == 1 else coco_mask.merge(drawn)
