"""Candidate boxes, detected at a low threshold on tiles in which the plants are large enough for the detector."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from labeling.models.protocols import Detector
from labeling.photo import Pixels
from labeling.progress import Progress
from labeling.recipes.plants.suppression import Boxes, Scores
from labeling.tiling import Tile, cover

_PATCH_WIDTHS, _OVERLAP_WIDTHS = 7, 2  # of a typical plant
_MIN_PATCH = 512
_SEAM_MARGIN = 0.01  # of a patch
_MAX_BOX_FRACTION = 0.9
_LOW_THRESHOLD = 0.4  # of the detector's own: the paper's 0.1 against Grounding DINO's 0.25


@dataclass(frozen=True)
class Candidates:
    boxes: Boxes
    scores: Scores  # relative to the best, since detectors' scores differ a hundredfold
    prompts: NDArray[np.intp]  # the index of each box's prompt


def select_tiles(green: NDArray[np.bool_], plant_width: float) -> list[Tile]:
    """Return the tiles that contain some `green`, sized for plants of `plant_width` pixels."""
    side = max(_MIN_PATCH, round(_PATCH_WIDTHS * plant_width))
    tiles = cover((green.shape[1], green.shape[0]), side, side * _OVERLAP_WIDTHS // _PATCH_WIDTHS)
    return [tile for tile in tiles if green[tile.box[1] : tile.box[3], tile.box[0] : tile.box[2]].any()]


def detect_candidates(
    detector: Detector,
    pixels: Pixels,
    tiles: Sequence[Tile],
    phrases: Sequence[str],
    threshold: float | None,
    progress: Progress,
) -> Candidates:
    """Return the boxes for `phrases` in photo pixels, without those that touch a seam or span a whole tile."""
    rows = [np.empty((0, 6))]
    for done, tile in enumerate(tiles):
        progress(done / len(tiles), f"Searching patch {done + 1} of {len(tiles)}")
        for prompt, found in enumerate(detector.detect(tile.crop(pixels), phrases)):
            boxes = np.reshape(found.boxes_xyxy, (-1, 4)).clip(0, tile.size * 2).round() + tile.origin * 2
            is_whole = np.array([tile.measure_clearance(box) > _SEAM_MARGIN * max(tile.size) for box in boxes], bool)
            relative_sizes = (boxes[:, 2:] - boxes[:, :2]) / tile.size
            usable = is_whole & (relative_sizes > 0).all(1) & (relative_sizes < _MAX_BOX_FRACTION).any(1)
            rows.append(np.column_stack([boxes, found.scores, np.full(len(boxes), prompt)])[usable])
    table = np.vstack(rows)
    if len(table):
        table = table[table[:, 4] >= (threshold or _LOW_THRESHOLD * detector.threshold(table[:, 4]))]
    return Candidates(table[:, :4].astype(int), table[:, 4] / table[:, 4].max(initial=1e-9), table[:, 5].astype(int))
