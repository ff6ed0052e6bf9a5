"""A photo as Deep Zoom tiles in one zip file. It also serves crops, since a JPEG has no random access."""

import math
import zipfile
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import pyvips

from labeling.archives import ZIP_READ_ERRORS
from labeling.errors import PhotoError, PyramidError
from labeling.geometry import PixelBox
from labeling.photo import Pixels, open_photo

TILE_SIZE = 512
_IMAGE_NAME = "photo"


def write_pyramid(photo: Path, target: Path) -> None:
    """Write the tiles of `photo` to the zip `target`, or raise OSError.

    Python does the writing, because libvips ignores a failure of the last write.
    """
    write_errors: list[OSError] = []

    def write_chunk(chunk: bytes) -> int:
        try:
            return file.write(chunk)
        except OSError as error:  # an exception cannot pass through libvips
            write_errors.append(error)
            return -1

    output = pyvips.TargetCustom()
    output.on_write(write_chunk)
    try:
        with target.open("wb") as file, open_photo(photo) as image:
            image.dzsave_target(
                output, container="zip", imagename=_IMAGE_NAME, tile_size=TILE_SIZE, overlap=0, Q=92, keep="none"
            )
    except PhotoError:
        if not write_errors:
            raise
    if write_errors:
        raise write_errors[0]


def compute_top_level(photo_size: tuple[int, int]) -> int:
    """Return the Deep Zoom level at which a photo of `photo_size` has its full resolution."""
    return math.ceil(math.log2(max(photo_size)))


class Pyramid:
    """Level 0 is one pixel; each level doubles, up to the full photo at `compute_top_level`."""

    def __init__(self, path: Path, photo_size: tuple[int, int]) -> None:
        self.path = path
        self.size = photo_size
        self.top_level = compute_top_level(photo_size)

    def read_tile(self, level: int, column: int, row: int) -> bytes:
        """Return one tile as JPEG. Raise KeyError if it is out of range, and PyramidError if the file cannot
        be read.
        """
        if not 0 <= level <= self.top_level:
            raise KeyError(level)
        tile_span = TILE_SIZE << (self.top_level - level)  # in pixels of the photo
        if not (0 <= column * tile_span < self.size[0] and 0 <= row * tile_span < self.size[1]):
            raise KeyError((column, row))
        try:
            stat = self.path.stat()
            archive = _open_archive(self.path, (stat.st_ino, stat.st_mtime_ns))
            return archive.read(f"{_IMAGE_NAME}_files/{level}/{column}_{row}.jpeg")
        except (KeyError, *ZIP_READ_ERRORS) as error:
            raise PyramidError("The photo's tiles cannot be read. Open the photo again to rebuild them.") from error

    def read(self, box: PixelBox, downscale_factor: int = 1) -> Pixels:
        """Return the pixels of `box`, which lies inside the photo, reduced by `downscale_factor`, a power of two.

        Edges that are not multiples of `downscale_factor` are rounded outwards.
        """
        level = self.top_level - int(math.log2(downscale_factor))
        left, top, right, bottom = (
            box[0] // downscale_factor,
            box[1] // downscale_factor,
            -(-box[2] // downscale_factor),
            -(-box[3] // downscale_factor),
        )
        columns = range(left // TILE_SIZE, (right - 1) // TILE_SIZE + 1)
        rows = range(top // TILE_SIZE, (bottom - 1) // TILE_SIZE + 1)
        block = np.vstack([np.hstack([self._decode_tile(level, column, row) for column in columns]) for row in rows])
        return np.ascontiguousarray(block[top % TILE_SIZE :, left % TILE_SIZE :][: bottom - top, : right - left])

    def _decode_tile(self, level: int, column: int, row: int) -> Pixels:
        return cv2.imdecode(np.frombuffer(self.read_tile(level, column, row), np.uint8), cv2.IMREAD_COLOR_RGB)


@lru_cache(maxsize=32)
def _open_archive(path: Path, version: tuple[int, int]) -> zipfile.ZipFile:
    """Return the open zip at `path`. `version` is only a cache key, so that a rebuilt file is opened again."""
    return zipfile.ZipFile(path)
