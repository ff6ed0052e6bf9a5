"""Reads the JSON of LabelMe and X-AnyLabeling, which is one file for each image."""

import base64
import hashlib
import io
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import PngImagePlugin
from pydantic import Field
from shapely import MultiPolygon, affinity

from labeling.errors import FormatError
from labeling.formats.grouping import build_objects
from labeling.formats.labels import (
    Coordinate,
    Labels,
    Side,
    build_box,
    build_ellipse,
    build_instance,
    build_polygon,
    build_unsupported_shape_error,
    get_size,
)
from labeling.formats.names import build_sidecar_photo
from labeling.formats.rle import MAX_BOX_MEGAPIXELS
from labeling.formats.text import Record, parse_json
from labeling.geometry import MAX_VERTICES
from labeling.masks import trace_exact


class _File(Record):
    shapes: list[Any]
    imagePath: str | None = None
    imageData: str | None = None
    imageWidth: Side | None = None
    imageHeight: Side | None = None


class _Shape(Record):
    label: str | None = None
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=1)
    shape_type: str | None = None
    group_id: str | None = None
    score: float | None = None
    mask: str | None = None


def parse_labelme(document: Any, source: str, read_file: Callable[[str], bytes]) -> Labels:
    """Return the labels in `document`. `read_file` reads `source` again if its embedded image is needed."""
    file = _File.from_json(document, source)
    labels, shapes = Labels(), []
    for number, value in enumerate(file.shapes, 1):
        with labels.record_errors(f"{source}: shape {number}"):
            shape = _Shape.from_json(value)
            shapes.append((shape.group_id, build_instance(_parse_geometry(shape), shape.label or "", shape.score)))
    size = get_size(file.imageWidth, file.imageHeight)
    photo = build_sidecar_photo(source, file.imagePath, size, build_objects(shapes, labels, source))
    if image := _decode_image(file):
        photo.embedded_sha256 = hashlib.sha256(image).hexdigest()
        photo.read_embedded = lambda: _decode_image(_File.from_json(parse_json(read_file(source), source)))
    labels.photos.append(photo)
    return labels


def _decode_image(file: _File) -> bytes:
    try:
        return base64.b64decode(file.imageData or "")
    except ValueError:
        return b""  # The names still identify the photo.


def _parse_geometry(shape: _Shape) -> MultiPolygon:
    xs, ys = zip(*shape.points, strict=True)
    if shape.shape_type in (None, "polygon", "rotation", "oriented_rectangle", "quadrilateral"):
        return build_polygon(shape.points)
    if shape.shape_type == "ellipse":
        if len(shape.points) != 4:
            raise FormatError("An ellipse needs the 4 corners of its frame.")
        # The unit circle, mapped into the frame, whose corners run clockwise.
        (x0, x1, x2, x3), (y0, y1, y2, y3) = xs, ys
        matrix = [value / 2 for value in (x1 - x0, x3 - x0, y1 - y0, y3 - y0, x0 + x2, y0 + y2)]
        return affinity.affine_transform(build_ellipse(0, 0, 1, 1), matrix)
    if shape.shape_type == "rectangle":
        return build_box(min(xs), min(ys), max(xs), max(ys))
    if shape.shape_type == "circle":
        radius = math.dist(shape.points[0], shape.points[-1])
        return build_ellipse(xs[0], ys[0], radius, radius)
    if shape.shape_type == "mask":
        # LabelMe rounds the origin, with ties to even.
        return trace_exact(_decode_png(shape.mask or ""), (round(min(xs)), round(min(ys))))
    raise build_unsupported_shape_error(shape.shape_type)


def _decode_png(text: str) -> Any:
    try:
        with PngImagePlugin.PngImageFile(io.BytesIO(base64.b64decode(text))) as image:
            if image.width * image.height > MAX_BOX_MEGAPIXELS * 1e6:
                raise FormatError(f"The mask spans more than {MAX_BOX_MEGAPIXELS} megapixels.")
            mask = np.asarray(image.convert("L")) > 0
    except (OSError, SyntaxError, ValueError) as error:
        raise FormatError("The mask is not a PNG image.") from error
    if np.count_nonzero(np.diff(mask)) + np.count_nonzero(np.diff(mask, axis=0)) > 2 * MAX_VERTICES:
        raise FormatError("The mask is too ragged to be one object.")
    return mask
