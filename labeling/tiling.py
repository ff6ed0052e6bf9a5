"""Divides a photo into tiles of a model's input size. All coordinates are the photo's."""

import math
from dataclasses import dataclass

from labeling.geometry import PixelBox
from labeling.photo import Pixels

Bounds = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(frozen=True, slots=True)
class Tile:
    box: PixelBox
    photo_size: tuple[int, int]

    @property
    def origin(self) -> tuple[int, int]:
        return self.box[0], self.box[1]

    @property
    def size(self) -> tuple[int, int]:
        return self.box[2] - self.box[0], self.box[3] - self.box[1]

    def crop(self, pixels: Pixels) -> Pixels:
        left, top, right, bottom = self.box
        return pixels[top:bottom, left:right]

    def measure_clearance(self, bounds: Bounds) -> float:
        """Return the distance from `bounds` to the nearest seam, negative if it crosses one.

        The photo's border is not a seam.
        """
        left, top, right, bottom = self.box
        width, height = self.photo_size
        return min(
            bounds[0] - left if left > 0 else math.inf,
            bounds[1] - top if top > 0 else math.inf,
            right - bounds[2] if right < width else math.inf,
            bottom - bounds[3] if bottom < height else math.inf,
        )


def grid(photo_size: tuple[int, int], columns: int, rows: int, overlap_xy: tuple[int, int] = (0, 0)) -> list[Tile]:
    """Return `columns` × `rows` equal tiles in row-major order, each extended left and up by `overlap_xy` pixels."""

    def compute_cell_spans(length: int, count: int, overlap: int) -> list[tuple[int, int]]:
        count = min(count, length)
        return [(max(0, length * cell // count - overlap), length * (cell + 1) // count) for cell in range(count)]

    return _build_tiles(
        compute_cell_spans(photo_size[0], columns, overlap_xy[0]),
        compute_cell_spans(photo_size[1], rows, overlap_xy[1]),
        photo_size,
    )


def cover(photo_size: tuple[int, int], side: int, overlap: int, min_stride: int = 0) -> list[Tile]:
    """Return the fewest tiles of `side` pixels that share at least `overlap` with their neighbours, row by row."""
    columns, rows = (compute_spans(length, side, overlap, min_stride) for length in photo_size)
    return _build_tiles(columns, rows, photo_size)


def compute_spans(length: int, side: int, overlap: int, min_stride: int = 0) -> list[tuple[int, int]]:
    """Return the start and end of each tile along one axis.

    Where two full tiles would start less than `min_stride` apart, they are shortened to share only `overlap`.
    """
    if not 0 <= overlap < side:
        raise ValueError(f"An overlap of {overlap} does not fit tiles of {side} pixels.")
    if length <= side:
        return [(0, length)]
    steps = math.ceil((length - side) / (side - overlap))
    if steps == 1 and length - side < min_stride:
        side = math.ceil((length + overlap) / 2)
    starts = [(length - side) * step // steps for step in range(steps + 1)]
    return [(start, start + side) for start in starts]


def build_centred_tile(bounds: Bounds, photo_size: tuple[int, int], side: int) -> Tile:
    """Return a tile of `side` pixels centred on `bounds`, shifted or reduced to stay inside the photo."""
    width, height = min(side, photo_size[0]), min(side, photo_size[1])
    left = min(max(0, round((bounds[0] + bounds[2] - width) / 2)), photo_size[0] - width)
    top = min(max(0, round((bounds[1] + bounds[3] - height) / 2)), photo_size[1] - height)
    return Tile((left, top, left + width, top + height), photo_size)


def _build_tiles(
    column_spans: list[tuple[int, int]], row_spans: list[tuple[int, int]], photo_size: tuple[int, int]
) -> list[Tile]:
    return [Tile((left, top, right, bottom), photo_size) for top, bottom in row_spans for left, right in column_spans]
