"""The union of a photo's objects as run lengths, without a full-size mask."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from labeling.formats.labels import Size
from labeling.formats.rle import decompress_counts
from labeling.geometry import PixelBox
from labeling.masks import Mask

Rle = dict[str, Any]
_MERGE_BATCH_SIZE = 6  # pycocotools copies all that it has merged so far for each further mask


def merge_masks(masks: Sequence[Rle], size: Size) -> Rle:
    """Return the union of the run-length `masks` of an image of `size`."""
    if not masks:
        return coco_mask.frPyObjects({"counts": [size[0] * size[1]], "size": size[::-1]}, size[1], size[0])
    while len(masks) > 1:
        masks = [
            coco_mask.merge(list(masks[start : start + _MERGE_BATCH_SIZE]))
            for start in range(0, len(masks), _MERGE_BATCH_SIZE)
        ]
    return masks[0]


class Foreground:
    """A binary mask as runs. Positions are column-major."""

    def __init__(self, rle: Rle) -> None:
        self.height, self.width = rle["size"]
        counts = rle["counts"]
        runs = np.array(decompress_counts(counts if isinstance(counts, str) else counts.decode()))
        self._edges = np.append(0, np.cumsum(runs))
        self._before = np.append(0, np.cumsum(runs * (np.arange(len(runs)) % 2)))  # pixels before each edge
        self.area = int(self._before[-1])

    def count_pixels(self, xs: Sequence[int], ys: Sequence[int]) -> NDArray[np.floating]:
        """Return the (columns, rows) foreground pixel count in each cell of the grid with lines `xs` and `ys`."""
        return np.diff(np.vstack([np.zeros(len(ys) - 1), self._count_by_column(ys).cumsum(0)])[list(xs)], axis=0)

    def compute_centroid_xy(self) -> tuple[float, float]:
        """Return the mean column and row index of the foreground pixels."""
        x = self._count_by_column([0, self.height])[:, 0] @ np.arange(self.width) / self.area
        position = np.diff(self._before) @ ((self._edges[:-1] + self._edges[1:] - 1) / 2) / self.area
        return x, position - x * self.height

    def to_mask(self, box: PixelBox) -> Mask:
        positions = np.add.outer(np.arange(box[0], box[2]) * self.height, np.arange(box[1], box[3]))
        return (np.searchsorted(self._edges, positions, side="right") % 2 == 0).T

    def _count_by_column(self, ys: Sequence[int]) -> NDArray[np.floating]:
        return np.diff(np.interp(np.add.outer(np.arange(self.width) * self.height, ys), self._edges, self._before))
