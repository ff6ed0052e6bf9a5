"""Tests whether two files show the same image after resizing or re-encoding."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from labeling.formats.labels import Size
from labeling.photo import open_photo, read_photo_info

MAX_THUMBNAIL_SIDE = 512  # pixels; a grain in a 9,000 px photo is still 10 px long
MAX_ENCODING_ERROR = 12  # levels of 255; JPEG at quality 75 stays under it in the thumbnail of a smooth image
MIN_DETAIL_CORRELATION = 0.8  # between copies, near 1, and other samples on the same background, near 0
DETAIL_SIGMA = 4  # thumbnail pixels; coarser variation is lighting, which all photos of one rig share


def is_same_image(first: Path, second: Path) -> bool:
    """Return whether `first` and `second` show the same image. Raise PhotoError if either cannot be read."""
    smaller = min(read_photo_info(first), read_photo_info(second), key=lambda info: info.width)
    scale = min(0.5, MAX_THUMBNAIL_SIDE / max(smaller.width, smaller.height))
    size = max(1, round(smaller.width * scale)), max(1, round(smaller.height * scale))
    thumbnails = [_read_thumbnail(path, size) for path in (first, second)]
    if np.abs(thumbnails[0] - thumbnails[1]).max() <= MAX_ENCODING_ERROR:
        return True
    greys = [cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY) for thumbnail in thumbnails]
    first_detail, second_detail = ((grey - cv2.GaussianBlur(grey, (0, 0), DETAIL_SIGMA)).ravel() for grey in greys)
    # The floor keeps the rounding noise of two uniform images from correlating.
    norm = max(float(np.linalg.norm(first_detail)) * float(np.linalg.norm(second_detail)), 1)
    return float(first_detail @ second_detail) / norm >= MIN_DETAIL_CORRELATION


def _read_thumbnail(path: Path, size: Size) -> NDArray[np.float32]:
    with open_photo(path) as image:
        pixels = image.resize(size[0] / image.width, vscale=size[1] / image.height).numpy()
    return np.asarray(pixels, np.float32)
