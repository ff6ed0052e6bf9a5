"""VC-NMS, and the baselines that its paper compares it with. Equations are numbered as there."""

from collections.abc import Callable

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import sparse

from labeling.masks import Mask
from labeling.recipes.plants.settings import Suppression

Boxes = NDArray[np.integer]  # (n, 4): left, top, right, bottom
Scores = NDArray[np.floating]
type Overlaps = sparse.csr_array  # (n, n), with nothing for a box and itself

NESTED_RIOU = 0.7  # Nt
SIGMA = 0.2  # not in the paper: a nested box keeps 1% of its score, and a neighbour that overlaps by a fifth keeps 82%
MIN_FINAL_SCORE = 0.1  # not in the paper either
_BASELINE_IOU, _BASELINE_SIGMA = 0.3, 0.5  # Soft-NMS's usual values
_DECAYS: dict[Suppression, Callable[[Scores], Scores]] = {
    "vc-nms": lambda riou: np.exp(-(riou**2) / SIGMA),
    "greedy": lambda iou: (iou < _BASELINE_IOU) * 1.0,
    "soft-linear": lambda iou: np.where(iou < _BASELINE_IOU, 1, 1 - iou),
    "soft-gaussian": lambda iou: np.exp(-(iou**2) / _BASELINE_SIGMA),
}


def suppress_boxes(boxes: Boxes, scores: Scores, green: Mask, method: Suppression, beta: float) -> Scores:
    """Return the final score of each of `boxes` under `method`. Those below `MIN_FINAL_SCORE` become 0."""
    overlaps = compute_box_overlaps(boxes, relative=method == "vc-nms")
    if method == "vc-nms":
        composite = beta * compute_ncgi(count_green_pixels(boxes, green), overlaps) + (1 - beta) * scores  # equation 3
        scores = penalize_nested_boxes(composite, overlaps)
    return _decay_scores(scores, overlaps, _DECAYS[method])


def compute_box_overlaps(boxes: Boxes, relative: bool) -> Overlaps:
    """Return the sparse (n, n) IoU, or with `relative` the RIoU: intersection over the smaller area (equation 1)."""
    shapes, areas = shapely.box(*boxes.T), (boxes[:, 2:] - boxes[:, :2]).prod(1)
    i, j = shapely.STRtree(shapes).query(shapes)
    first, second = boxes[i], boxes[j]
    intersection = (np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])).prod(1)
    ratios = intersection / (np.minimum(areas[i], areas[j]) if relative else areas[i] + areas[j] - intersection)
    is_pair = (i != j) & (intersection > 0)
    return sparse.csr_array((ratios[is_pair], (i[is_pair], j[is_pair])), shape=(len(boxes), len(boxes)))


def count_green_pixels(boxes: Boxes, green: Mask) -> NDArray[np.integer]:
    sums, (left, top, right, bottom) = cv2.integral(green.view(np.uint8)), boxes.T
    return sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]


def compute_ncgi(counts: NDArray[np.integer], riou: Overlaps) -> Scores:
    """Return each box's green pixel count, divided by the largest among it and the boxes nested with it
    (equation 2).
    """
    i, j = (riou >= NESTED_RIOU).nonzero()
    max_counts = counts.copy()
    np.maximum.at(max_counts, i, counts[j])
    return counts / max_counts.clip(1)


def penalize_nested_boxes(scores: Scores, riou: Overlaps) -> Scores:
    """Apply equation 4 once per box: one nested with more boxes than a lower-scoring partner probably holds several
    plants.

    As printed, it also penalizes the better of two duplicates, and gives the box with the highest count zero. Here a
    tie
    in the counts is not penalized, and the largest count is raised by one.
    """
    i, j = (riou >= NESTED_RIOU).nonzero()
    counts = np.bincount(i, minlength=len(scores))
    is_crowded = np.isin(np.arange(len(scores)), i[(scores[i] >= scores[j]) & (counts[i] > counts[j])])
    return scores * (1 - is_crowded * counts / (counts.max(initial=0) + 1))


def _decay_scores(scores: Scores, overlaps: Overlaps, factor: Callable[[Scores], Scores]) -> Scores:
    """Repeatedly keep the best box and lower the scores of those that it overlaps (equations 5 and 6)."""
    pending, final = scores.astype(float), np.zeros(len(scores))
    while pending.max(initial=0) >= MIN_FINAL_SCORE:
        best = pending.argmax()
        final[best], pending[best] = pending[best], 0
        row = slice(*overlaps.indptr[best : best + 2])
        pending[overlaps.indices[row]] *= factor(overlaps.data[row])
    return final
