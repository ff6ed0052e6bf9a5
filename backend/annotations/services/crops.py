"""Square thumbnails of single objects, cropped from their photos' pyramids."""

import math
import zlib

import cv2
import numpy as np
from django.urls import reverse

from backend.annotations.models import PhotoObject
from backend.photos.services.storage import open_pyramid
from labeling.packing import unpack_rings
from labeling.photo import Pixels

CROP_SIZE = 128
MIN_SIDE = 48  # photo pixels; limits the magnification of very small objects
MARGIN = 1.2
_PADDING_VALUE = 40  # dark grey
_FRACTION_BITS = 4


def build_crop_url(photo_object: PhotoObject, size: int = CROP_SIZE) -> str:
    """Return the crop's URL. It includes a checksum of the geometry, so browsers can cache the image forever."""
    path = reverse("api-crop", args=[photo_object.photo_id, photo_object.uuid])
    return f"{path}?size={size}&outline={zlib.crc32(photo_object.geometry.encode()):x}"


def draw_crop(photo_object: PhotoObject, size: int = CROP_SIZE) -> Pixels:
    """Return a (size, size, 3) RGB crop centred on `photo_object`, with its outline drawn."""
    pyramid = open_pyramid(photo_object.photo)
    box = np.array([[photo_object.left, photo_object.top], [photo_object.right, photo_object.bottom]])
    side = max(MIN_SIDE, MARGIN * (box[1] - box[0]).max())
    corner, scale = box.mean(axis=0) - side / 2, size / side

    # The level nearest to the requested size, which seldom spans more than one tile.
    downscale_factor = 2 ** min(max(0, math.floor(math.log2(1 / scale) + 0.25)), pyramid.top_level)
    left, top = (np.maximum(corner, 0) // downscale_factor * downscale_factor).astype(int).tolist()
    right, bottom = np.minimum(np.ceil(corner + side), pyramid.size).astype(int).tolist()
    pixels = pyramid.read((left, top, right, bottom), downscale_factor)

    # OpenCV counts from the centres of pixels, and our geometry from their corners.
    zoom = scale * downscale_factor
    shift = ((left, top) - corner) * scale + (zoom - 1) / 2
    matrix = np.array([[zoom, 0, shift[0]], [0, zoom, shift[1]]])
    crop = cv2.warpAffine(pixels, matrix, (size, size), borderValue=(_PADDING_VALUE,) * 3)

    rings = unpack_rings([photo_object.geometry])
    points = np.rint(((rings.points - corner) * scale - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
    outlines = np.split(points, rings.ring_offsets[1:-1])
    outlined = cv2.polylines(crop.copy(), outlines, True, (255, 255, 255), 1 + size // 256, cv2.LINE_AA, _FRACTION_BITS)
    return cv2.addWeighted(outlined, 0.6, crop, 0.4, 0)


def to_jpeg(pixels: Pixels) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()
