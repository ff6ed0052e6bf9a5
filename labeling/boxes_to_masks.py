"""Converts boxes to outlines.

Crops of many boxes are packed into one mosaic, so the model's cost depends on the box count, not the photo's area.
"""

from collections.abc import Sequence
from itertools import batched

import cv2
import numpy as np
import shapely
from shapely import MultiPolygon

from labeling.errors import GeometryError
from labeling.geometry import as_multipolygon, repair_geometry
from labeling.models.protocols import Hint, Segmenter
from labeling.photo import Pixels
from labeling.progress import Progress, ignore_progress
from labeling.tiling import Bounds

_COLUMNS, _CELL_SIDE = 5, 204  # a mosaic is about as wide as the model's input
_MIN_BOX_LENGTH = 32  # pixels; shorter boxes are treated as this long
_CELL_LENGTHS = 1.7  # a cell's side, in lengths of its box
_MARGIN_FRACTION = 0.05  # of a box's length: how far the object may extend beyond it
_MIN_FILL_FRACTION = 0.02  # of the box's area; a smaller mask is discarded as noise


class _Cell:
    """A square crop of the photo around one box, and its position in the mosaic."""

    def __init__(self, box: Bounds, index: int) -> None:
        self.box, self.corners = box, np.reshape(box, (2, 2))
        self.length = float(np.ptp(self.corners, axis=0).max())
        self.side = round(_CELL_LENGTHS * max(self.length, _MIN_BOX_LENGTH))
        self.photo_origin = np.rint(self.corners.mean(axis=0) - self.side / 2).astype(int)
        self.mosaic_origin = np.array([index % _COLUMNS, index // _COLUMNS]) * _CELL_SIDE

    def paste_crop(self, pixels: Pixels, mosaic: Pixels) -> None:
        # Beyond the photo, its edge is repeated.
        columns, rows = (start + np.arange(self.side) for start in self.photo_origin)
        crop = pixels[np.ix_(rows.clip(0, pixels.shape[0] - 1), columns.clip(0, pixels.shape[1] - 1))]
        interpolation, (left, top) = cv2.INTER_AREA if self.side > _CELL_SIDE else cv2.INTER_CUBIC, self.mosaic_origin
        mosaic[top : top + _CELL_SIDE, left : left + _CELL_SIDE] = cv2.resize(
            crop, (_CELL_SIDE, _CELL_SIDE), interpolation=interpolation
        )

    def build_hint(self) -> Hint:
        return Hint(
            box=((self.corners - self.photo_origin) * _CELL_SIDE / self.side + self.mosaic_origin).ravel().tolist()
        )

    def extract_outline(self, predicted: MultiPolygon, photo_size: tuple[int, int]) -> MultiPolygon | None:
        frame = shapely.box(*self.box)
        allowed_region = frame.buffer(1 + _MARGIN_FRACTION * self.length, join_style="mitre")
        shape = shapely.transform(
            predicted, lambda xy: (xy - self.mosaic_origin) * self.side / _CELL_SIDE + self.photo_origin
        )
        try:
            shape = repair_geometry(
                as_multipolygon(repair_geometry(shape, photo_size).intersection(allowed_region)), photo_size
            )
        except GeometryError:
            return None
        return shape if shape.area >= _MIN_FILL_FRACTION * frame.area else None


def outline_boxes(
    pixels: Pixels, boxes: Sequence[Bounds], segmenter: Segmenter, progress: Progress = ignore_progress
) -> list[MultiPolygon | None]:
    """Return the outline of the object in each of `boxes`, in photo pixels, or None where `segmenter` finds none."""
    size = pixels.shape[1], pixels.shape[0]
    outlines: list[MultiPolygon | None] = []
    for batch in batched(boxes, _COLUMNS**2, strict=False):
        progress(len(outlines) / len(boxes), f"Box {len(outlines) + 1:,} of {len(boxes):,}")
        cells = [_Cell(box, index) for index, box in enumerate(batch)]
        mosaic = np.zeros((cells[-1].mosaic_origin[1] + _CELL_SIDE, _COLUMNS * _CELL_SIDE, 3), np.uint8)
        for cell in cells:
            cell.paste_crop(pixels, mosaic)
        predicted = segmenter.segment(mosaic, [cell.build_hint() for cell in cells])
        outlines += [cell.extract_outline(each.geometry, size) for cell, each in zip(cells, predicted, strict=True)]
    return outlines
