"""Streams the pixels of a dataset. A photo is read once, from top to bottom, and is never wholly in memory."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
import pyvips
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from labeling.formats.dataset_images import DatasetImage
from labeling.formats.labels import Size
from labeling.geometry import PixelBox, as_multipolygon, pixel_box
from labeling.masks import to_mask
from labeling.photo import Pixels, open_photo

BLANK_GREY = 114  # what YOLO pads images with
JPEG_QUALITY = 95
_BLANK_MARGIN = 2  # pixels around a blank, for the blur of an object's edge
_STRIP_ROWS = 512


@contextmanager
def open_crop_reader(
    path: Path, check_cancelled: Callable[[], None] = lambda: None
) -> Iterator[Callable[[PixelBox], Pixels]]:
    """Yield a function that returns the pixels of a box of the photo.

    Boxes must come in ascending order of top edge.
    """
    with open_photo(path) as image:
        region = pyvips.Region.new(image)
        strips: dict[int, Pixels] = {}  # by their first row
        next_row = 0

        def read_crop(box: PixelBox) -> Pixels:
            nonlocal next_row
            left, top, right, bottom = box
            while True:
                for expired_row in [row for row in strips if row + _STRIP_ROWS <= top]:
                    del strips[expired_row]
                if next_row >= bottom:
                    break
                check_cancelled()
                rows = min(_STRIP_ROWS, image.height - next_row)
                data = region.fetch(0, next_row, image.width, rows)
                strips[next_row] = np.frombuffer(data, np.uint8).reshape(rows, image.width, 3)
                next_row += rows
            return np.concatenate(
                [strip[max(top - row, 0) : max(bottom - row, 0), left:right] for row, strip in strips.items()]
            )

        yield read_crop


def fill_blank_regions(pixels: Pixels, image: DatasetImage, top: int = 0) -> Pixels:
    """Fill `image.blanks` with grey, except on labelled objects, in `pixels`, the image's rows from `top` on."""
    box = (0, top, pixels.shape[1], top + pixels.shape[0])
    labelled = shapely.STRtree([instance.geometry for instance in image.instances] if image.blanks else [])
    for blank in image.blanks:
        if blank.bounds[1] - _BLANK_MARGIN < box[3] and blank.bounds[3] + _BLANK_MARGIN > top:
            dilated = blank.buffer(_BLANK_MARGIN)
            labelled_area = shapely.union_all(labelled.geometries[labelled.query(dilated)])
            fill_shape(pixels, box, as_multipolygon(dilated.difference(labelled_area)), BLANK_GREY)
    return pixels


def fill_shape(canvas: NDArray[Any], box: PixelBox, shape: MultiPolygon, value: int) -> None:
    """Set the pixels of `shape` to `value` in `canvas`, which covers `box`."""
    if shape.is_empty:
        return
    shape_box = pixel_box(shape)
    left, top, right, bottom = (
        max(shape_box[0], box[0]),
        max(shape_box[1], box[1]),
        min(shape_box[2], box[2]),
        min(shape_box[3], box[3]),
    )
    if left < right and top < bottom:
        part = canvas[top - box[1] : bottom - box[1], left - box[0] : right - box[0]]
        part[to_mask(shape, (left, top, right, bottom))] = value


def encode_image(pixels: Pixels, suffix: str) -> bytes:
    options: Sequence[int] = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if suffix == ".jpg" else []
    return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def list_strip_boxes(size: Size) -> list[PixelBox]:
    return [(0, top, size[0], min(top + _STRIP_ROWS, size[1])) for top in range(0, size[1], _STRIP_ROWS)]


@contextmanager
def encode_strips(
    strips: Iterable[NDArray[Any]], size: Size, suffix: str, temporary_directory: Path
) -> Iterator[IO[bytes]]:
    """Yield an image file of `size` encoded from `strips` of RGB or 16-bit values, which are buffered on disk."""
    with tempfile.TemporaryDirectory(dir=temporary_directory) as directory:
        raw, target = Path(directory, "raw"), Path(directory, "image")
        with raw.open("wb") as file:
            for strip in strips:
                file.write(np.ascontiguousarray(strip).data)  # `tofile` reports a full disk without its errno
        if strip.ndim == 3:
            image = pyvips.Image.rawload(str(raw), *size, 3, interpretation="srgb")
        else:
            image = pyvips.Image.rawload(str(raw), *size, 1, format="ushort", interpretation="grey16")
        if suffix == ".jpg":
            image.jpegsave(str(target), Q=JPEG_QUALITY, keep="none")
        else:
            image.pngsave(str(target), compression=1, keep="none")
        with target.open("rb") as encoded:
            yield encoded
