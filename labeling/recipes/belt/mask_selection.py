"""Selects, among SAM's masks for a proposal, the one that is a single whole object.

The parameters were set on composed belts and on the reference photos.
A convexity defect's depth is in units of the square root of the outline's area.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from labeling import contours
from labeling.contours import Ring
from labeling.masks import Mask
from labeling.models.sam2 import Masks
from labeling.recipes.belt.instance_set import InstanceSet
from labeling.recipes.belt.mosaic import Crop
from labeling.recipes.belt.scene import Scene

MASK_SIDE = 64  # pixels, of the masks that are compared
MIN_MASK_AREA = 20  # of those pixels
MIN_SAM_SCORE = 0.35
MIN_UNCOVERED_FRACTION = 0.25  # of a mask lies on foreground that has no outline yet
MIN_COVERAGE, MIN_PROPOSAL_FRACTION = 0.3, 0.5  # it covers so much of its proposal, or so much of it lies there
COVERAGE_WEIGHT, FOREGROUND_WEIGHT, OVERLAP_WEIGHT = 0.6, 0.5, 1.5  # in the selection score, beside SAM's own of 1
MAX_BORDER_FRACTION = 0.02  # of an outline on the crop's border; with more, the object is larger than its proposal
FINAL_SAM_SCORE, FINAL_COVERAGE, FINAL_PENALTY = 0.8, 0.8, 0.1  # a mask this good needs no larger crop

FREE_DEFECT_DEPTHS, DEFECT_WEIGHTS = (0.05, 0.04), (1, 3)  # of the two deepest; two touching seeds have two
DOUBLE_PENALTY = 0.4
DOUBLE_AREA, DOUBLE_DEFECT_DEPTH = 1.4, 0.1  # typical areas and one defect, from which an outline is two objects
TWO_COLOR_AREA, TWO_COLOR_DEFECT_DEPTH = 0.8, 0.025  # the same with two defects, if it has two colours
SECOND_COLOR_DISTANCE, SECOND_COLOR_FRACTION = 110, 0.15  # 8-bit levels from the median; of the mask's pixels


@dataclass(frozen=True)
class MaskCandidate:
    ring: Ring  # photo pixels
    selection_score: float
    confidence: float  # SAM's own, less where the shape suggests two objects
    is_truncated: bool  # by the crop's border
    is_final: bool  # nothing suggests that another crop would do better


def select_mask(
    crop: Crop, predictions: Sequence[Masks], instances: InstanceSet, ignore_accepted: bool = False
) -> MaskCandidate | None:
    """Return the best of `predictions`, if any fits. With `ignore_accepted`, it may lie on an accepted object."""
    scene = instances.scene
    foreground, is_covered = (
        crop.resample(mask.view(np.uint8), scene.cell_size, MASK_SIDE).view(bool)
        for mask in (instances.foreground, instances.is_covered)
    )
    is_covered &= not ignore_accepted
    is_uncovered = foreground & ~is_covered
    ellipse = (MASK_SIDE / 2,) * 2, (MASK_SIDE * crop.extent).tolist(), 0
    in_proposal = cv2.ellipse(np.zeros_like(foreground, np.uint8), ellipse, 1, cv2.FILLED).view(bool) & is_uncovered
    best = None
    for contour, mask, sam_score in _iterate_masks(crop, predictions):
        coverage = in_proposal[mask].sum() / (in_proposal.sum() + 1)
        if is_uncovered[mask].mean() < MIN_UNCOVERED_FRACTION:
            continue
        if coverage < MIN_COVERAGE and in_proposal[mask].mean() < MIN_PROPOSAL_FRACTION:
            continue
        score = sam_score + COVERAGE_WEIGHT * coverage
        score += FOREGROUND_WEIGHT * foreground[mask].mean() - OVERLAP_WEIGHT * is_covered[mask].mean()
        if best and score <= best.selection_score:
            continue
        border_fraction = np.count_nonzero((contour == 0) | (contour == MASK_SIDE - 1)) / len(contour)
        ring = crop.to_photo(_offset_to_edge(contour) / MASK_SIDE)
        penalty = _compute_shape_penalty(ring, crop, mask, scene)
        score -= penalty + border_fraction
        if not best or score > best.selection_score:
            is_good = sam_score > FINAL_SAM_SCORE and penalty < FINAL_PENALTY and coverage > FINAL_COVERAGE
            # A larger crop of a very small proposal has no more detail.
            is_good |= crop.proposal.length < 2 * scene.min_length and coverage > 2 * MIN_COVERAGE
            confidence = sam_score * (1 - min(penalty, DOUBLE_PENALTY))
            is_truncated = bool(border_fraction > MAX_BORDER_FRACTION)
            best = MaskCandidate(ring, score, confidence, is_truncated, bool(is_good and not border_fraction))
    return best


def _compute_shape_penalty(ring: Ring, crop: Crop, mask: Mask, scene: Scene) -> float:
    """Return 0 for a convex outline, and more the likelier it holds two objects."""
    depths, relative_area = contours.compute_relative_defects(ring), contours.compute_area(ring) / scene.typical_area
    penalty = float(np.subtract(depths, FREE_DEFECT_DEPTHS).clip(0) @ DEFECT_WEIGHTS)
    if depths[0] > DOUBLE_DEFECT_DEPTH and relative_area > DOUBLE_AREA:
        penalty += DOUBLE_PENALTY
    if depths[1] > TWO_COLOR_DEFECT_DEPTH and relative_area > TWO_COLOR_AREA:
        colors = crop.resample(scene.foreground.pixels, scene.cell_size, MASK_SIDE)[mask].astype(np.float32)
        is_second_color = np.linalg.norm(colors - np.median(colors, axis=0), axis=1) > SECOND_COLOR_DISTANCE
        penalty += DOUBLE_PENALTY * (is_second_color.mean() > SECOND_COLOR_FRACTION)
    return penalty


def _iterate_masks(crop: Crop, predictions: Sequence[Masks]) -> Iterator[tuple[NDArray[np.int32], Mask, float]]:
    """Yield the contour, filled mask and score of the prompted part of each mask, the most confident first."""
    options = [
        (float(score), logits, point)
        for point, masks in zip((crop.points * MASK_SIDE).tolist(), predictions, strict=True)
        for score, logits in zip(masks.scores, masks.logits, strict=True)
        if score >= MIN_SAM_SCORE
    ]
    for score, logits, point in sorted(options, key=lambda option: -option[0]):
        inside = (cv2.resize(logits, (MASK_SIDE,) * 2, interpolation=cv2.INTER_CUBIC) > 0).view(np.uint8)
        for contour in cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            if cv2.contourArea(contour) > MIN_MASK_AREA and cv2.pointPolygonTest(contour, point, True) > -3:
                yield contour[:, 0], cv2.drawContours(np.zeros_like(inside), [contour], 0, 1, -1).view(bool), score
                break


def _offset_to_edge(contour: NDArray[np.int32]) -> NDArray[np.float64]:
    """OpenCV traces the centres of a mask's outermost pixels, half a pixel inside its edge."""
    wrapped = np.concatenate([contour[-2:], contour, contour[:2]])
    tangents = wrapped[4:] - wrapped[:-4]
    return contour + 0.5 + 0.45 * tangents[:, ::-1] * (-1, 1) / (np.hypot(*tangents.T)[:, None] + 1e-6)
