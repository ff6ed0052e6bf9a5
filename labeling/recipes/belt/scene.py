"""What the steps after the network know about a photo: the sizes of its objects, and its colour foreground.

The parameters were set on composed belts and on the reference photos.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from labeling import contours, edge_refinement
from labeling.contours import Ring
from labeling.foreground import Foreground, find_foreground
from labeling.photo import Pixels
from labeling.recipes.belt.decoding import Detection
from labeling.recipes.belt.settings import BeltSettings
from labeling.recipes.belt.sizing import MIN_VOTE_SCORE

DUST_LENGTH = 20  # photo pixels; anything shorter is dust, unless all objects are small
MIN_DUST_LENGTH = 15  # photo pixels, where they are
MIN_LENGTH_FRACTION = 0.1  # of the typical length; a 1 mm weed seed has 0.15 of a wheat grain's
MIN_WIDTH_FRACTION = 0.37  # of `Scene.min_length`; anything thinner is lint
MIN_FOREGROUND_SCORE = 0.55  # of those that count as foreground whatever their colour; a weave's crossings get less
DEFAULT_SIZE = 170, 85  # photo pixels: the length and width of a wheat grain on a belt, if nothing was detected
SMALL_SEED_COUNT = 3  # compact objects below the usual minimum length that lower it
CELLS_PER_MIN_LENGTH, CELLS_PER_TYPICAL_LENGTH = 7, 24  # the least resolution of the foreground
MAX_CELL_COUNT = 32e6  # bounds the foreground's memory
BORDER_SPAN = 0.8  # of a side of the photo: an outline along so much of it is the edge of the belt or table
MIN_BORDER_LENGTH = 6  # typical lengths


@dataclass(frozen=True)
class Scene:
    """Lengths and outlines are in photo pixels."""

    pixels: Pixels
    foreground: Foreground
    typical_length: float
    typical_width: float
    typical_area: float
    min_length: float

    @property
    def min_width(self) -> float:
        return MIN_WIDTH_FRACTION * self.min_length

    @property
    def cell_size(self) -> int:
        return self.foreground.cell_size

    @property
    def background_color(self) -> list[float]:
        return self.foreground.background.mean_color.tolist()

    def is_border(self, ring: Ring) -> bool:
        """Return whether `ring` runs along a whole side of the photo."""
        size, margin = np.array(self.pixels.shape[1::-1]), 3 * self.cell_size
        touches = (ring.min(axis=0) < margin) | (ring.max(axis=0) > size - margin)
        spans = np.ptp(ring, axis=0) > np.maximum(BORDER_SPAN * size, MIN_BORDER_LENGTH * self.typical_length)
        return bool((touches & spans[::-1]).any())

    def snap_rings(
        self, outlines: Sequence[Ring], max_distances: Sequence[float]
    ) -> list[edge_refinement.RefinedContour]:
        return edge_refinement.refine_contours(self.pixels, outlines, max_distances, self.background_color)


def analyze_scene(pixels: Pixels, detections: Sequence[Detection], settings: BeltSettings) -> Scene:
    """Return the scene around the network's `detections`. `settings` override the sizes that they give."""
    outlines = [detection.body_ring for detection in detections if detection.confidence > MIN_VOTE_SCORE]
    sizes = np.array([(*contours.compute_length_and_width(ring), contours.compute_area(ring)) for ring in outlines])
    if not len(sizes):
        sizes = np.array([(*DEFAULT_SIZE, math.pi / 4 * math.prod(DEFAULT_SIZE))])
    # Wide objects weigh more, so that dust does not decide the median.
    length, width, area = np.quantile(sizes, 0.5, axis=0, weights=sizes[:, 1], method="inverted_cdf").tolist()
    min_length = settings.smallest_object or _choose_min_length(settings.object_size or length, outlines)
    cell_size = max(
        round(min(min_length / CELLS_PER_MIN_LENGTH, length / CELLS_PER_TYPICAL_LENGTH)),
        round(math.sqrt(math.prod(pixels.shape[:2]) / MAX_CELL_COUNT)),
    )
    shapes = np.array([each.geometry for each in detections if each.confidence > MIN_FOREGROUND_SCORE], object)
    shapes = shapes[2 * shapely.minimum_bounding_radius(shapes) >= min_length]
    foreground = find_foreground(pixels, shapes, settings.ignore, min(max(1, cell_size), *pixels.shape[:2]))
    return Scene(pixels, foreground, length, width, area, min_length)


def _choose_min_length(typical_length: float, outlines: Sequence[Ring]) -> float:
    min_length = max(
        MIN_LENGTH_FRACTION * typical_length, min(DUST_LENGTH, max(MIN_DUST_LENGTH, 0.65 * typical_length))
    )
    lengths = [
        contours.compute_length_and_width(ring)[0]
        for ring in outlines
        if min_length > DUST_LENGTH and contours.is_compact(ring)
    ]
    small_lengths = [length for length in lengths if DUST_LENGTH <= length < min_length]
    return max(MIN_DUST_LENGTH, 0.7 * min(small_lengths)) if len(small_lengths) >= SMALL_SEED_COUNT else min_length
