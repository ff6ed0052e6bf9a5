"""Computes the layout of the patches, and segments the objects in them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from numpy.typing import NDArray

from labeling.geometry import as_multipolygon
from labeling.instances import Instance
from labeling.models.protocols import Hint, Segmenter
from labeling.photo import Pixels
from labeling.progress import Progress
from labeling.recipes.text.boxes import MIN_PATCH, PATCH_LENGTHS
from labeling.recipes.text.settings import MAX_CELLS, TextSettings
from labeling.tiling import Tile, build_centred_tile, grid

OVERLAP_LENGTHS = 1.5
_POINTS_PER_LENGTH = 3
_MAX_POINTS = 48  # along one side of a patch
_WINDOW_LENGTHS = 1.5  # from a point to its window's edge
_MIN_SCORE = 0.7


def compute_layout(photo_size: tuple[int, int], settings: TextSettings, length: float) -> list[Tile]:
    """Return the tiles for a photo of `photo_size` whose objects are about `length` pixels long."""
    if settings.tiling == "whole":
        return grid(photo_size, 1, 1)
    patch = max(MIN_PATCH, PATCH_LENGTHS * length)
    step = patch * (1 - OVERLAP_LENGTHS / PATCH_LENGTHS)
    columns, rows = (1 if side <= patch else min(MAX_CELLS, math.ceil(side / step)) for side in photo_size)
    across, down = (patch - step if settings.overlap is None else settings.overlap * side for side in photo_size)
    overlap = (round(across), round(down)) if settings.tiling == "overlap" else (0, 0)
    return grid(photo_size, settings.columns or columns, settings.rows or rows, overlap)


def segment_tile(segmenter: Segmenter, pixels: Pixels, tile: Tile, hints: Sequence[Hint]) -> list[Instance]:
    """Return an instance in photo coordinates for each of `hints`, which are in the coordinates of `tile`."""
    if not hints:
        return []
    found = segmenter.segment(tile.crop(pixels), hints)
    moved = shapely.transform([instance.geometry for instance in found], lambda xy: xy + tile.origin)
    return [replace(instance, geometry=as_multipolygon(shape)) for instance, shape in zip(found, moved, strict=True)]


def segment_point_grid(segmenter: Segmenter, pixels: Pixels, tile: Tile, length: float) -> list[Instance]:
    """Return the objects under a grid of points in `tile`. An outline that reaches its window's edge is background."""
    step = max(length / _POINTS_PER_LENGTH, max(tile.size) / _MAX_POINTS)
    window_radius = round(_WINDOW_LENGTHS * max(length, step))
    points = [(x, y) for y in np.arange(step / 2, tile.size[1], step) for x in np.arange(step / 2, tile.size[0], step)]
    found = segment_tile(segmenter, pixels, tile, [_build_point_hint(x, y, window_radius) for x, y in points])
    return [
        instance
        for point, instance in zip(points, found, strict=True)
        if (instance.score or 0) >= _MIN_SCORE
        and _is_within_window(instance, np.array(point, float) + tile.origin, window_radius)
    ]


def complete_truncated_objects(
    segmenter: Segmenter, pixels: Pixels, pieces: list[Instance], side: int, progress: Progress
) -> list[Instance]:
    """Return `pieces`, objects truncated at a seam, segmented again on tiles of `side` pixels centred on them."""
    size, window_radius = (pixels.shape[1], pixels.shape[0]), round(side / PATCH_LENGTHS * _WINDOW_LENGTHS)
    completed, pending = list(pieces), list(range(len(pieces)))
    while pending:
        progress(1 - len(pending) / len(pieces), "Completing objects on the seams")
        tile = build_centred_tile(pieces[pending[0]].geometry.bounds, size, side)
        batch = [
            pending[0],
            *(index for index in pending[1:] if tile.measure_clearance(pieces[index].geometry.bounds) > window_radius),
        ]
        points = shapely.get_coordinates(shapely.point_on_surface([pieces[index].geometry for index in batch]))
        hints = [_build_point_hint(x, y, window_radius) for x, y in points - tile.origin]
        for index, point, found in zip(batch, points, segment_tile(segmenter, pixels, tile, hints), strict=True):
            piece = pieces[index].geometry
            holds_piece = found.geometry.intersection(piece).area > 0.7 * piece.area
            if holds_piece and _is_within_window(found, point, window_radius):
                completed[index] = replace(pieces[index], geometry=found.geometry)
        pending = [index for index in pending if index not in batch]
    return completed


def _build_point_hint(x: float, y: float, window_radius: int) -> Hint:
    return Hint(
        points=[(x, y)],
        labels=[1],
        window=(round(x - window_radius), round(y - window_radius), round(x + window_radius), round(y + window_radius)),
    )


def _is_within_window(instance: Instance, point: NDArray[np.float64], window_radius: int) -> bool:
    if instance.geometry.is_empty:
        return False
    return bool(np.abs(np.reshape(instance.geometry.bounds, (2, 2)) - point).max() < 0.95 * window_radius)
