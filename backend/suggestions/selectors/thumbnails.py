"""Thumbnails of examples."""

import math

import cv2
import numpy as np

from backend.photos.services.storage import open_pyramid
from backend.suggestions.models import Example

THUMBNAIL_SIZE = 192
_MARGIN_FRACTION = 0.12


def render_example_thumbnail(example: Example) -> bytes:
    """Return a JPEG of `example` whose longer side is `THUMBNAIL_SIZE` pixels."""
    if example.photo:
        left, top, right, bottom = _expand_to_square(example.box, example.photo.size)
        downscale_factor = 2 ** int(math.log2(max(1, max(right - left, bottom - top) / THUMBNAIL_SIZE)))
        pixels = open_pyramid(example.photo).read((left, top, right, bottom), downscale_factor)
    else:
        assert example.picture
        image = cv2.imdecode(np.frombuffer(example.picture.jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
        left, top, right, bottom = _expand_to_square(example.box, image.shape[1::-1])
        pixels = image[top:bottom, left:right]
    scale = THUMBNAIL_SIZE / max(pixels.shape[:2])
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    resized = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    return cv2.imencode(".jpg", resized[..., ::-1])[1].tobytes()


def _expand_to_square(box: list[float], size: tuple[int, ...]) -> list[int]:
    """Return a square around `box` with a margin, clipped to an image of `size` (width, height)."""
    start, end = np.reshape(box, (2, 2))
    centre, half_side = (start + end) / 2, (0.5 + _MARGIN_FRACTION) * (end - start).max() + 1
    return np.concatenate([centre - half_side, centre + half_side]).clip(0, size * 2).astype(int).tolist()
