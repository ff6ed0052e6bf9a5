"""The objects accepted so far, rasterized on the foreground's grid, and the tests that a new one must pass.

The parameters were set on composed belts and on the reference photos.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from shapely import MultiPolygon

from labeling import contours
from labeling.contours import Ring
from labeling.edge_refinement import RefinedContour
from labeling.foreground import has_shadow_color
from labeling.masks import Mask
from labeling.recipes.belt.proposals import RegionProposal
from labeling.recipes.belt.scene import Scene

MIN_CONFIDENCE = 0.45  # of the model that proposed an outline
MIN_SCORE = 0.3  # that confidence, reduced by up to EDGE_WEIGHT where the photo shows no edge under the outline
EDGE_WEIGHT = 0.7
CONFIDENT_SCORE = 0.8  # from here an outline is no shadow, and may overlap others further
SOFT_EDGE_SCORE = 0.55  # below it, an outline of a shadow's colour is one, unless it has a seed's shape
MIN_FOREGROUND_FRACTION = 0.3  # of an outline's area
MAX_OVERLAP, MAX_CONFIDENT_OVERLAP = 0.3, 0.7  # of its area, with earlier objects
MIN_PART_OVERLAP, MAX_PART_AREA = 0.8, 0.6  # a part, such as a hilum, lies within the new outline and is smaller
MIN_SHADOW_CONTACT = 0.3  # of a shadow's outline runs along other objects
MIN_OWN_EDGE_FRACTION = 0.25  # of a black seed's outline is a clear edge beyond those contacts
MAX_RIM_WIDTH = 4  # cells of foreground around an object that belong to it, in a blurred photo

_Window = tuple[slice, slice]
_NEIGHBOR_OFFSETS = np.array([(-2, 0), (2, 0), (0, -2), (0, 2)])  # cells
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_FRACTION_BITS = 4  # OpenCV draws with fixed-point coordinates


@dataclass(frozen=True)
class AcceptedObject:
    ring: Ring  # of its body, in photo pixels
    score: float
    cell_count: int
    color: tuple[float, ...]
    extent: MultiPolygon | None = None  # with its appendages, if it has any


class InstanceSet:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.objects: dict[int, AcceptedObject] = {}  # by label
        # A shadow is not excluded by colour here, since a black seed beside a grain looks the same until SAM sees it.
        foreground = scene.foreground
        self.foreground = foreground.is_outlined | ((foreground.mask | foreground.is_shadow) & foreground.is_plain)
        self.is_covered = np.zeros(self.foreground.shape, bool)
        self._labels = np.zeros(self.foreground.shape, np.int32)
        self._last_label = 0

    def add(self, ring: Ring, score: float, extent: MultiPolygon | None = None) -> None:
        """Add an object without any test."""
        self._store(ring, score, *self._rasterize(ring), [], extent)
        for part in extent.geoms if extent else ():
            window, mask = self._rasterize(np.array(part.exterior.coords))
            self.is_covered[window] |= mask

    def add_if_valid(self, outline: RefinedContour, confidence: float) -> None:
        """Add `outline` unless it is dust, lint, a shadow, or an object that was accepted before."""
        score = confidence * (1 - EDGE_WEIGHT * (1 - outline.clear_edge_fraction))
        if confidence < MIN_CONFIDENCE or score < MIN_SCORE or self.is_too_small(outline.ring):
            return
        window, mask = self._rasterize(outline.ring)
        cell_count = np.count_nonzero(mask)
        if np.count_nonzero(mask & self.foreground[window]) <= MIN_FOREGROUND_FRACTION * cell_count:
            return
        if score < CONFIDENT_SCORE and self._is_shadow(outline, self._get_color(window, mask), confidence, score):
            return
        parts, overlap = [], np.count_nonzero(mask & self.is_covered[window])
        for label, shared_count in self._count_overlaps(window, mask):
            other = self.objects[label]
            is_part = shared_count > MIN_PART_OVERLAP * other.cell_count < MIN_PART_OVERLAP * MAX_PART_AREA * cell_count
            if is_part and other.score < score + 0.05:
                parts.append(label)
                overlap -= shared_count
        if overlap <= (MAX_CONFIDENT_OVERLAP if score > CONFIDENT_SCORE else MAX_OVERLAP) * cell_count:
            self._store(outline.ring, score, window, mask, parts)

    def is_too_small(self, ring: Ring) -> bool:
        length = contours.compute_length_and_width(ring)[0]
        return (
            length < self.scene.min_length or contours.compute_area(ring) < math.pi / 4 * length * self.scene.min_width
        )

    def trim_object(self, label: int, ring: Ring) -> None:
        """Reduce the object `label` to `ring`. The rest of its area is uncovered again."""
        window, mask = self._rasterize(self.objects[label].ring)
        self.is_covered[window] &= ~(mask & (self._labels[window] == label))
        self._store(ring, self.objects[label].score, *self._rasterize(ring), [label])

    def covers(self, proposal: RegionProposal) -> bool:
        """Return whether the middle of `proposal` lies wholly on accepted objects."""
        x, y, radius = (int(value / self.scene.cell_size) for value in (*proposal.point, 0.35 * proposal.width))
        return bool(self.is_covered[max(0, y - radius) : y + radius + 1, max(0, x - radius) : x + radius + 1].all())

    def find_uncovered_mask(self) -> Mask:
        """Return the foreground without the objects and their rims, which are wider in a blurred photo."""
        layers, fractions = [cv2.dilate(self.is_covered.view(np.uint8), _CROSS)], [1.0]
        while fractions[-1] > 0.3 and len(layers) <= MAX_RIM_WIDTH:
            layers.append(cv2.dilate(layers[-1], _CROSS))
            band = layers[-1] - layers[-2]
            fractions.append(np.count_nonzero(band & self.foreground) / (np.count_nonzero(band) + 1))
        # A band is rim if clearly more of it is foreground than of the outermost one, which holds only neighbours.
        return self.foreground > layers[sum(fraction > fractions[-1] + 0.2 for fraction in fractions[1:])].view(bool)

    def _store(
        self,
        ring: Ring,
        score: float,
        window: _Window,
        mask: Mask,
        replaced_labels: Sequence[int],
        extent: MultiPolygon | None = None,
    ) -> None:
        for label in replaced_labels:
            del self.objects[label]
        self._last_label += 1
        color = self._get_color(window, mask)
        self.objects[self._last_label] = AcceptedObject(ring, score, int(np.count_nonzero(mask)), color, extent)
        self.is_covered[window] |= mask
        self._labels[window][mask] = self._last_label

    def _get_color(self, window: _Window, mask: Mask) -> tuple[float, ...]:
        return cv2.mean(self.scene.foreground.pixels[window], mask.view(np.uint8))[:3]

    def _count_overlaps(self, window: _Window, mask: Mask) -> list[tuple[int, int]]:
        """Return the label of each object that `mask` overlaps, with the number of shared cells."""
        labels, counts = np.unique(self._labels[window][mask & self.is_covered[window]], return_counts=True)
        return [pair for pair in zip(labels.tolist(), counts.tolist(), strict=True) if pair[0] in self.objects]

    def _is_shadow(self, outline: RefinedContour, color: Sequence[float], confidence: float, score: float) -> bool:
        """Return whether `outline` has a shadow's colour and no clear edge of its own, as a black seed has."""
        if not has_shadow_color(color, self.scene.foreground.background):
            return False
        cells = (outline.ring[:, None] / self.scene.cell_size + _NEIGHBOR_OFFSETS).astype(int)
        cells = cells.clip(0, np.subtract(self.is_covered.shape[::-1], 1))
        contact = self.is_covered[cells[..., 1], cells[..., 0]].any(axis=1).mean()
        has_own_edge = not contact or outline.clear_edge_fraction > contact + MIN_OWN_EDGE_FRACTION
        is_seed = has_own_edge and confidence > CONFIDENT_SCORE and contours.is_compact(outline.ring)
        return not is_seed and (contact > MIN_SHADOW_CONTACT or score < SOFT_EDGE_SCORE)

    def _rasterize(self, ring: Ring) -> tuple[_Window, Mask]:
        points = np.rint((ring / self.scene.cell_size - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
        left, top, width, height = cv2.boundingRect(points >> _FRACTION_BITS)
        window = np.s_[max(0, top) : max(0, top + height + 1), max(0, left) : max(0, left + width + 1)]
        mask = np.zeros(self.is_covered[window].shape, np.uint8)
        if mask.size:
            offset = -window[1].start << _FRACTION_BITS, -window[0].start << _FRACTION_BITS
            cv2.fillPoly(mask, [points], 1, shift=_FRACTION_BITS, offset=offset)
        return window, mask.view(bool)
