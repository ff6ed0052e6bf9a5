"""Runs SAM on region proposals. Each is rotated, scaled and stretched to fill one crop of a mosaic.

So the time follows the number of proposals and not the photo's area, and a weed seed is seen as large as a grain.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from labeling.models.sam2 import Masks, Prompt, Sam2
from labeling.recipes.belt.proposals import RegionProposal
from labeling.recipes.belt.scene import Scene

MOSAIC_SIDE = 448  # pixels: a whole number of the encoder's attention windows
CROP_PADDING = 6  # photo pixels, so that the smallest seed has some surroundings
EXTRA_POINTS = np.array([(-0.3, 0), (0.3, 0), (0, -0.28), (0, 0.28)])  # lengths and widths from a proposal's centre

Points = NDArray[np.float64]
Image = NDArray[np.uint8]


@dataclass(frozen=True)
class CropSettings:
    side: int  # mosaic pixels
    context: float  # the crop's side, in lengths of its proposal
    max_stretch: float  # the factor by which a narrow proposal may be widened
    has_extra_points: bool = False


@dataclass(frozen=True)
class Crop:
    """Crop coordinates run from 0 to 1."""

    proposal: RegionProposal
    axes: Points  # its columns are the crop's two sides, in photo pixels
    origin_xy: Points
    extent: Points  # the proposal's length and width, in crop coordinates
    points: Points  # the prompts, in crop coordinates

    @classmethod
    def from_proposal(cls, proposal: RegionProposal, settings: CropSettings) -> Self:
        length = settings.context * proposal.length + CROP_PADDING
        size = np.array([length, max(settings.context * proposal.width + CROP_PADDING, length / settings.max_stretch)])
        cos, sin = math.cos(proposal.angle), math.sin(proposal.angle)
        rotation = np.array([[cos, -sin], [sin, cos]])
        axes, extent = rotation * size, (proposal.length, proposal.width) / size
        points = [np.subtract(proposal.point, proposal.center) @ rotation / size]
        points += list(EXTRA_POINTS * extent) if settings.has_extra_points else []
        return cls(proposal, axes, proposal.center - axes.sum(axis=1) / 2, extent, np.array(points) + 0.5)

    def to_photo(self, points: Points) -> Points:
        return points @ self.axes.T + self.origin_xy

    def resample(self, image: Image, pixel_size: int, side: int, border_color: Sequence[float] = (0,)) -> Image:
        """Return the crop, `side` pixels square, of an `image` that has `pixel_size` photo pixels to one of its own."""
        step = self.axes / (side * pixel_size)
        matrix = np.column_stack([step, self.origin_xy / pixel_size + step.sum(axis=1) / 2 - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, matrix, (side, side), flags=flags, borderValue=border_color)


def predict_masks(
    sam: Sam2, scene: Scene, proposals: Sequence[RegionProposal], settings: CropSettings
) -> Iterator[tuple[Crop, list[Masks]]]:
    """Yield each proposal's crop, with SAM's masks for each of its points."""
    side, column_count = settings.side, MOSAIC_SIDE // settings.side
    for batch in batched(proposals, column_count**2, strict=False):
        crops = [Crop.from_proposal(proposal, settings) for proposal in batch]
        row_count = max(math.ceil(len(crops) / column_count), column_count // 2)
        mosaic = np.full((row_count * side, column_count * side, 3), scene.background_color, np.uint8)
        prompts = []
        for index, crop in enumerate(crops):
            left, top = index % column_count * side, index // column_count * side
            mosaic[top : top + side, left : left + side] = _render_crop(scene, crop, side)
            window = left, top, left + side, top + side
            prompts += [Prompt([point], [1], window=window) for point in (crop.points * side + (left, top)).tolist()]
        masks = iter(sam.decode(sam.encode(mosaic), prompts))
        for crop in crops:
            yield crop, [next(masks) for _ in crop.points]


def _render_crop(scene: Scene, crop: Crop, side: int) -> Image:
    is_large = crop.proposal.width > crop.extent[1] * side * scene.cell_size
    image, pixel_size = (scene.foreground.pixels, scene.cell_size) if is_large else (scene.pixels, 1)
    supersampled = crop.resample(image, pixel_size, 2 * side, scene.background_color)
    return cv2.resize(supersampled, (side, side), interpolation=cv2.INTER_AREA)
