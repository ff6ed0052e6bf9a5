"""The images of a dataset: whole photos, or the tiles cut from them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely import MultiPolygon

from labeling.formats.labels import Size
from labeling.geometry import STEPS_PER_PIXEL, PixelBox, as_multipolygon
from labeling.instances import Instance
from labeling.tiling import compute_spans, cover

TRAINING_SIDE = 640  # Ultralytics' default
SMALL_LENGTH = 32  # COCO calls objects under this "small"
# Of a tile's side. Tiles that start closer together share over 75% of their pixels, and are near duplicates.
MIN_STRIDE_FRACTION = 0.25
MIN_PIECE_FRACTION, MIN_PIECE_AREA = 0.1, 100
CUT_RULE = (
    f"Where a tile cuts an object, the piece is labelled if it has {MIN_PIECE_FRACTION:.0%} of the object or "
    f"{MIN_PIECE_AREA} pixels. A smaller piece is painted grey."
)


@dataclass(frozen=True)
class Tiling:
    side: int
    overlap: int

    @property
    def min_stride(self) -> int:
        return int(MIN_STRIDE_FRACTION * self.side)

    def count_tiles(self, size: Size) -> int:
        return math.prod(len(compute_spans(length, self.side, self.overlap)) for length in size)


@dataclass(frozen=True)
class DatasetPhoto:
    id: int
    name: str
    path: Path
    size: Size
    split: str
    instances: Sequence[Instance]  # each with a label
    lot: str = ""
    sha256: str = ""
    mm_per_pixel: float | None = None
    blanks: Sequence[MultiPolygon] = ()  # painted over, except where a labelled object lies
    details: Sequence[dict[str, Any]] = ()  # for each instance, more columns for the table of objects
    is_tiled: bool = True  # False keeps it whole in a tiled dataset


@dataclass(frozen=True)
class DatasetImage:
    photo: DatasetPhoto
    stem: str
    box: PixelBox  # in the photo
    instances: Sequence[Instance]  # in the image's own pixels, like `blanks`
    blanks: Sequence[MultiPolygon] = field(default=())

    @property
    def size(self) -> Size:
        return self.box[2] - self.box[0], self.box[3] - self.box[1]


def suggest_tile_side(class_lengths: Sequence[float], photo_side: int) -> int | None:
    """Return a tile side at which no class is tiny in training, or None if whole photos suffice.

    `class_lengths` has the mean length in pixels of each class's objects.
    """
    if not class_lengths or min(class_lengths) * TRAINING_SIDE / photo_side >= SMALL_LENGTH:
        return None
    # A tile must also hold the largest objects with room to spare.
    multiple = max(1, min(min(class_lengths) // SMALL_LENGTH, 2), -(-3 * max(class_lengths) // TRAINING_SIDE))
    side = TRAINING_SIDE * int(min(multiple, 4))
    return side if is_worth_tiling(photo_side, side) else None


def is_worth_tiling(photo_side: int, tile_side: int) -> bool:
    """Return False if the photo is so little larger than a tile that training sees its objects at a similar scale."""
    return photo_side >= (1 + MIN_STRIDE_FRACTION) * tile_side


def suggest_overlap(side: int, class_lengths: Sequence[float], longest: float) -> int:
    """Return an overlap in pixels at which each object is whole in some tile, except outliers and those over `side` /
    2.
    """
    return min(side // 2, int(min(longest, 2 * max(class_lengths, default=0))) + 2)


def iter_dataset_images(photo: DatasetPhoto, stem: str, tiling: Tiling | None) -> Iterator[DatasetImage]:
    """Yield the tiles of `photo` in row-major order, or the whole photo if it is not tiled."""
    if tiling is None or not photo.is_tiled:
        yield DatasetImage(photo, stem, (0, 0, *photo.size), photo.instances, photo.blanks)
        return
    objects = shapely.STRtree([instance.geometry for instance in photo.instances])
    regions = shapely.STRtree(photo.blanks)
    for tile in cover(photo.size, tiling.side, tiling.overlap, tiling.min_stride):
        instances, blanks = [], [piece for _, piece in _clip_to_box(regions, tile.box)]
        for index, piece in _clip_to_box(objects, tile.box):
            whole = photo.instances[index]
            if piece.area >= min(MIN_PIECE_AREA, MIN_PIECE_FRACTION * whole.geometry.area):
                instances.append(replace(whole, geometry=piece))
            else:
                blanks.append(piece)
        yield DatasetImage(photo, f"{stem}_x{tile.box[0]}_y{tile.box[1]}", tile.box, instances, blanks)


def _clip_to_box(tree: shapely.STRtree, box: PixelBox) -> list[tuple[int, MultiPolygon]]:
    """Return the index and the clipped shape, in the coordinates of `box`, of each geometry of `tree` in `box`."""
    frame = shapely.box(*box)
    indexes = np.sort(tree.query(frame))
    pieces = tree.geometries[indexes]
    bounds = shapely.bounds(pieces)
    for cut in np.flatnonzero(((bounds[:, :2] < box[:2]) | (bounds[:, 2:] > box[2:])).any(axis=1)):
        pieces[cut] = as_multipolygon(shapely.intersection(pieces[cut], frame, grid_size=1 / STEPS_PER_PIXEL))
    pieces = shapely.transform(pieces, lambda xy: xy - box[:2])
    return [(index, piece) for index, piece in zip(indexes.tolist(), pieces, strict=True) if not piece.is_empty]
