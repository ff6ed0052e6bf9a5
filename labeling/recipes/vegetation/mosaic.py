"""Scales each plant to a fixed size for SAM. The crops are packed into mosaics and encoded together."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from labeling.geometry import PixelBox
from labeling.masks import Mask
from labeling.models.protocols import Hint
from labeling.models.registry import segmenters
from labeling.models.sam2 import LOGIT_STRIDE, TOKEN_STRIDE, Prompt
from labeling.models.segmenters import INPUT_SIDE, SamNetwork, SamSegmenter
from labeling.models.tensors import resize_image
from labeling.photo import Pixels
from labeling.progress import Progress
from labeling.recipes.vegetation.regions import Region
from labeling.recipes.vegetation.settings import VegetationSettings

_CONTEXT = 1.3  # a crop's side, in plant lengths
_CELL, _SMALL_CELL = 256, 128
_SMALL_PLANT = 50  # pixels; further upscaling adds no detail


@dataclass(frozen=True)
class MaskPrediction:
    square: PixelBox
    logits: NDArray[np.float32]  # over the square, above zero on the plant
    score: float

    def to_mask(self, box: PixelBox) -> Mask:
        """Return the mask resampled over `box`, which is in photo pixels."""
        step = (self.square[2] - self.square[0]) / len(self.logits)
        left, top = np.subtract(self.square[:2], box[:2]) + (step - 1) / 2
        to_box, size = np.array([[step, 0, left], [0, step, top]]), (box[2] - box[0], box[3] - box[1])
        return cv2.warpAffine(self.logits, to_box, size, flags=cv2.INTER_LINEAR, borderValue=-10) > 0


@dataclass(frozen=True)
class MosaicCell:
    """One plant's cell of a mosaic. Its own coordinates run from 0 to `side`."""

    square: PixelBox  # in photo pixels; it may extend beyond the photo
    pixels: Pixels
    features: NDArray[np.float32]  # (rows, columns, channels)
    origin_xy: tuple[int, int]  # in the mosaic
    network: SamNetwork
    embedding: Any

    @property
    def side(self) -> int:
        return len(self.pixels)

    def from_photo(self, xy: Sequence[float]) -> NDArray[np.float64]:
        """Convert `xy`, a point or a box in photo pixels, to the cell's coordinates."""
        scale = self.side / (self.square[2] - self.square[0])
        return ((np.reshape(xy, (-1, 2)) - self.square[:2]) * scale).ravel()

    def crop_mask(self, region: Region) -> Mask:
        """Return the mask of `region` in the cell's coordinates."""
        left, top, right, bottom = np.subtract(self.square, region.box[:2] * 2).tolist()
        return (
            resize_image(
                _crop_with_padding(region.mask.view(np.uint8), (left, top, right, bottom)) * 255, (self.side,) * 2
            )
            > 127
        )

    def predict_mask(self, hint: Hint, green: Mask) -> MaskPrediction:
        """Return SAM's mask for `hint` with the highest IoU with `green`.

        SAM's own score often favours a single leaf.
        """
        x, y = self.origin_xy
        box = None if hint.box is None else np.add(hint.box, (x, y, x, y)).tolist()
        points = (np.reshape(hint.points, (-1, 2)) + self.origin_xy).tolist()
        prompt = Prompt(points, hint.labels, box, (x, y, x + self.side, y + self.side))
        (masks,) = self.network.decode(self.embedding, [prompt])
        inside, green_fraction = (
            masks.logits > 0,
            resize_image(green.astype(np.float32), (self.side // LOGIT_STRIDE,) * 2),
        )
        intersection = (inside * green_fraction).sum((1, 2))
        best = np.argmax(intersection / (inside.sum((1, 2)) + green_fraction.sum() - intersection + 1))
        return MaskPrediction(self.square, masks.logits[best].copy(), float(masks.scores[best].clip(0, 1)))


def load_network(settings: VegetationSettings, progress: Progress) -> SamNetwork:
    progress(0, "Loading the models")
    return cast(SamSegmenter, segmenters.load(settings.segmenter, settings.segmenter_model, progress)).network


def iter_mosaic_cells(
    network: SamNetwork, pixels: Pixels, boxes: Sequence[PixelBox], progress: Progress
) -> Iterator[MosaicCell]:
    """Yield an encoded cell for each of `boxes`, in order."""
    squares = [_compute_square_box(box) for box in boxes]
    are_small = squares and np.median([right - left for left, _, right, _ in squares]) < _SMALL_PLANT * _CONTEXT
    side = _SMALL_CELL if are_small else _CELL
    column_count = INPUT_SIDE // side
    for start in range(0, len(squares), column_count**2):
        progress(start / len(squares), f"Outlining plant {start + 1} of {len(squares)}")
        batch = squares[start : start + column_count**2]
        mosaic = np.zeros(
            (math.ceil(len(batch) / column_count) * side, min(len(batch), column_count) * side, 3), np.uint8
        )
        origins = [(index % column_count * side, index // column_count * side) for index in range(len(batch))]
        for square, (x, y) in zip(batch, origins, strict=True):
            mosaic[y : y + side, x : x + side] = resize_image(_crop_with_padding(pixels, square), (side, side))
        embedding = network.encode(mosaic)
        features = network.get_features(embedding)
        for square, (x, y) in zip(batch, origins, strict=True):
            cells = features[
                y // TOKEN_STRIDE : (y + side) // TOKEN_STRIDE, x // TOKEN_STRIDE : (x + side) // TOKEN_STRIDE
            ]
            yield MosaicCell(square, mosaic[y : y + side, x : x + side], cells, (x, y), network, embedding)


def _compute_square_box(box: PixelBox) -> PixelBox:
    side = math.ceil(_CONTEXT * max(box[2] - box[0], box[3] - box[1]))
    left, top = (box[0] + box[2] - side) // 2, (box[1] + box[3] - side) // 2
    return left, top, left + side, top + side


def _crop_with_padding(image: Pixels, box: PixelBox) -> Pixels:
    """Return `box` of `image`, padded with zeros where it extends beyond the image."""
    left, top = max(0, box[0]), max(0, box[1])
    part = image[top : max(0, box[3]), left : max(0, box[2])]
    result = np.zeros((box[3] - box[1], box[2] - box[0], *image.shape[2:]), np.uint8)
    result[top - box[1] :, left - box[0] :][: part.shape[0], : part.shape[1]] = part
    return result
