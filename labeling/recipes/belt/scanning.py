"""Runs the network on a photo at any scale: on all of it, in overlapping tiles, or on windows of it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

import cv2
import numpy as np

from labeling.merging import merge_tiles
from labeling.models.belt_maps import MapPredictor
from labeling.photo import Pixels
from labeling.progress import Progress, ignore_progress
from labeling.recipes.belt.decoding import Detection, decode_maps
from labeling.tiling import Tile, grid

MAX_TILE_SIDE = 960  # network pixels, without the overlap: 300 MB; smaller tiles lost more clumped grains
TILE_OVERLAP = 96  # network pixels: about two grains, so that few objects have to be stitched
SEAM_MARGIN = 4  # network pixels from a seam within which an outline counts as cut
_WINDOW_BATCH_SIZE = 32


@dataclass(frozen=True)
class Window:
    tile: Tile
    pixel_size: float  # photo pixels per network pixel

    @property
    def image_size(self) -> tuple[int, int]:
        width, height = self.tile.size
        return max(1, round(width / self.pixel_size)), max(1, round(height / self.pixel_size))


class Scanner:
    def __init__(self, pixels: Pixels, predict_maps: MapPredictor) -> None:
        self.photo_size = pixels.shape[1], pixels.shape[0]
        self._levels = [pixels]  # each is half the one before
        self._predict_maps = predict_maps

    def scan_photo(self, pixel_size: float, progress: Progress = ignore_progress) -> list[Detection]:
        """Return each object once, as the network sees it with `pixel_size` photo pixels to one of its own."""
        columns, rows = (math.ceil(side / pixel_size / MAX_TILE_SIDE) for side in self.photo_size)
        tiles, found = grid(self.photo_size, columns, rows, (round(TILE_OVERLAP * pixel_size),) * 2), []
        for index, tile in enumerate(tiles):
            progress(index / len(tiles), "Finding objects")
            found.append((tile, self.scan_windows([Window(tile, pixel_size)])[0]))
        return found[0][1] if len(found) == 1 else merge_tiles(found, SEAM_MARGIN * pixel_size)

    def scan_windows(self, windows: Sequence[Window]) -> list[list[Detection]]:
        """Return the objects in each window, in photo coordinates. Those at its border may be cut."""
        detections = {}
        for batch in _batch_by_size(windows):
            images = np.stack([self.resample(window) for window in batch])
            for window, maps in zip(batch, self._predict_maps(images), strict=True):
                detections[window] = decode_maps(maps, window.tile.origin, window.pixel_size)
        return [detections[window] for window in windows]

    def resample(self, window: Window) -> Pixels:
        """Return the RGB image of `window`. Beyond the photo, its edge is repeated."""
        level = max(0, min(int(math.log2(window.pixel_size)), int(math.log2(min(self.photo_size)))))
        while len(self._levels) <= level:
            height, width = (side // 2 * 2 for side in self._levels[-1].shape[:2])
            half = cv2.resize(self._levels[-1][:height, :width], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            self._levels.append(half)
        source, step = self._levels[level], window.pixel_size / 2**level
        box = np.reshape(window.tile.box, (2, 2)) / 2**level
        start = (box[0] - 2).astype(int).clip(0, np.subtract(source.shape[1::-1], 1))
        end = (box[1] + 3).astype(int)
        matrix = np.column_stack([step * np.eye(2), box[0] - start + step / 2 - 0.5])
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if step < 1 else cv2.INTER_LINEAR)
        crop = source[start[1] : end[1], start[0] : end[0]]
        return cv2.warpAffine(crop, matrix, window.image_size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _batch_by_size(windows: Sequence[Window]) -> Iterator[tuple[Window, ...]]:
    by_size = defaultdict(list)
    for window in windows:
        by_size[window.image_size].append(window)
    for group in by_size.values():
        yield from batched(group, _WINDOW_BATCH_SIZE, strict=False)
