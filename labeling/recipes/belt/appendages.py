"""Verifies the tufts, hairs and awns that the network attaches to a body, against the photo at full resolution.

A straw or a small seed beside a grain must stay an object of its own. A size is the square root of the body's area.
The parameters were set on composed photos.
"""

import math
from dataclasses import replace

import cv2
import numpy as np
import shapely
from shapely import MultiPolygon, Polygon

from labeling.coverage import rasterize_shapes
from labeling.geometry import as_multipolygon, pixel_box
from labeling.photo import Pixels
from labeling.recipes.belt.decoding import Detection

MIN_TUFT_AREA, MIN_TUFT_WIDTH = 0.3, 0.3  # of the body's area; sizes
STRAND_WIDTH = 0.03  # sizes
MIN_STRAND_CONTRAST = 6  # mean 8-bit levels of detail at that scale; a smooth coat has less
MIN_AWN_LENGTH, MAX_AWN_WIDTH = 0.6, 0.13  # sizes
MAX_AWN_ANGLE = math.radians(12)  # between the body's long axis and the direction of the awn's centroid


def verify_appendages(pixels: Pixels, detection: Detection) -> Detection:
    """Return `detection` with only those appendages that are fibrous, or thin and in line with its body."""
    if (body := detection.body) is None:
        return detection
    # The opening removes the sliver between the two outlines.
    rim = detection.pixel_size / 2
    parts = as_multipolygon(detection.geometry.difference(body).buffer(-rim).buffer(rim)).geoms
    kept = [part for part in parts if _is_awn(part, body) or _is_fibrous(pixels, part, body)]
    if not kept:
        return replace(detection, geometry=body, body=None)
    # A closing joins them to the body again, and fills the gaps between strands.
    whole = shapely.union_all(shapely.buffer([body, *kept], 4 * rim, quad_segs=2)).buffer(-4 * rim, quad_segs=2)
    filled = shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(whole)))
    return replace(detection, geometry=as_multipolygon(shapely.union_all(filled)))


def _is_awn(part: Polygon, body: MultiPolygon) -> bool:
    size, length = body.area**0.5, 2 * shapely.minimum_bounding_radius(part)
    if length < MIN_AWN_LENGTH * size or part.area / length > MAX_AWN_WIDTH * size:
        return False
    corners = shapely.get_coordinates(shapely.oriented_envelope(body))
    axis = max(np.diff(corners[:3], axis=0), key=np.linalg.norm)
    direction = np.subtract(part.centroid.coords[0], body.centroid.coords[0])
    return abs(axis @ direction) > math.cos(MAX_AWN_ANGLE) * np.linalg.norm(axis) * np.linalg.norm(direction)


def _is_fibrous(pixels: Pixels, part: Polygon, body: MultiPolygon) -> bool:
    size = body.area**0.5
    interior = part.buffer(-MIN_TUFT_WIDTH * size / 2)
    if part.area < MIN_TUFT_AREA * body.area or interior.is_empty:
        return False
    left, top, right, bottom = np.maximum(pixel_box(part), 0).tolist()
    gray = cv2.cvtColor(pixels[top:bottom, left:right], cv2.COLOR_RGB2GRAY)
    detail = cv2.absdiff(gray, cv2.GaussianBlur(gray, (0, 0), max(1, STRAND_WIDTH * size)))
    shifted = shapely.transform(interior, lambda points: points - (left, top))
    mask = rasterize_shapes(np.array([shifted]), gray.shape[::-1], gray.shape)
    return cv2.mean(detail, mask)[0] > MIN_STRAND_CONTRAST
