"""The types and shape constructors shared by all readers and writers."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
import shapely
from pydantic import Field
from shapely import MultiPolygon

from labeling.errors import FormatError, GeometryError
from labeling.geometry import MAX_COORDINATE, repair_geometry
from labeling.instances import Instance

UNNAMED = "unnamed"
DEBRIS = "debris"
MANIFEST = "manifest.json"
BACKGROUND_NAMES = ("_background_", "__background__")  # LabelMe's and ISAT's class for a hole
IGNORE_NAME = "__ignore__"  # LabelMe's class for what training must not see
ANY_SIZE = (10**7, 10**7)
ELLIPSE_VERTICES = 64

Size = tuple[int, int]  # width, height
Side = Annotated[int, Field(ge=0, le=1_000_000)]
Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]


@dataclass(frozen=True)
class Category:
    name: str
    number: int  # from 0, as YOLO counts; COCO's id is one more
    ignored: bool = False
    scientific_name: str = ""


@dataclass(frozen=True)
class Skipped:
    where: str
    reason: str
    is_fault: bool = True  # False for valid input that yields no object


class NotAnObjectError(FormatError):
    """The input is valid, but yields no object."""


@dataclass
class LabelledPhoto:
    name: str  # with "/" between directories
    size: Size | None  # None where the file does not say
    instances: list[Instance] = field(default_factory=list)
    is_relative: bool = False  # coordinates run from 0 to 1, as in YOLO
    source: str = ""  # the label file
    id: int | str | None = None  # COCO's
    sha256: str | None = None  # of the photo, as one of our exports records it
    tile_of: str | None = None  # for an exported tile, the SHA-256 of its photo
    is_result: bool = False  # from a COCO results list
    other_name: str | None = None  # the label file's own name, where it contradicts `name`
    embedded_sha256: str | None = None  # of the image inside a LabelMe file
    read_embedded: Callable[[], bytes] | None = None  # reads that image again, so that it is not held in memory


@dataclass
class Labels:
    photos: list[LabelledPhoto] = field(default_factory=list)
    categories: list[Category] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    has_masks: bool = False  # whether a COCO file has more than boxes

    def extend(self, other: Labels) -> None:
        self.photos += other.photos
        self.categories += other.categories
        self.skipped += other.skipped

    @contextmanager
    def record_errors(self, location: str) -> Iterator[None]:
        """Suppress a FormatError or GeometryError in the block, and add it to `skipped` under `location`."""
        try:
            yield
        except (FormatError, GeometryError) as error:
            self.skipped.append(
                Skipped(location, str(error).removeprefix(f"{location}: "), not isinstance(error, NotAnObjectError))
            )


def repair_instances(photo: LabelledPhoto, size: Size, labels: Labels) -> list[Instance]:
    """Return the instances of `photo`, repaired and in pixels of an image of `size`.

    Invalid ones go to `labels.skipped`.
    """
    check_size(photo, size)
    repaired = []
    for number, instance in enumerate(photo.instances, 1):
        with labels.record_errors(f"{photo.source}: {photo.name}, shape {number}"):
            shape = instance.geometry
            if photo.is_relative:
                shape = shapely.transform(shape, lambda xy: xy * size)
            repaired.append(replace(instance, geometry=repair_geometry(shape, size)))
    return repaired


def check_size(photo: LabelledPhoto, size: Size) -> None:
    """Raise FormatError unless the labels of `photo` apply to an image of `size`."""
    if photo.size in (None, size):
        return
    width, height = photo.size or size
    # Relative coordinates hold for any copy with the same proportions, up to the rounding of its sides.
    if photo.is_relative and abs(width * size[1] - height * size[0]) <= max(*size, width, height):
        return
    cause = (
        "without its EXIF rotation, or on a turned copy" if (height, width) == size else "on a resized or cropped copy"
    )
    raise FormatError(
        f"The labels are for an image of {width}×{height} pixels, but the photo is {size[0]}×{size[1]}: "
        f"they were drawn {cause}."
    )


def build_instance(geometry: MultiPolygon, name: str, score: float | None = None, ignored: bool = False) -> Instance:
    name = normalize_label(name)
    return Instance(geometry, None if name in ("", UNNAMED) else name, score, ignored or name == IGNORE_NAME)


def format_unused_name(number: int) -> str:
    """Return a placeholder for class `number`. YOLO needs a name for every number, even an excluded class's."""
    return f"unused-{number}"


def normalize_label(name: str) -> str:
    """Return `name` in Unicode NFC, with whitespace and control characters collapsed to single spaces."""
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", unicodedata.normalize("NFC", name)).strip()


def build_unsupported_shape_error(kind: str) -> FormatError:
    is_known = kind in ("point", "points", "line", "linestrip", "polyline", "skeleton", "tag")
    return (
        NotAnObjectError(f'A "{kind}" has no area.')
        if is_known
        else FormatError(f'Shapes of type "{normalize_label(kind)}" are not read.')
    )


def parse_number(value: Any) -> float:
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        number = math.nan
    if not math.isfinite(number):
        raise FormatError(f"{str(value)[:30]!r} is not a number.")
    return number


def parse_polygon(*rings: Any) -> MultiPolygon:
    """Return a multipolygon with one part for each of `rings`, which are flat lists: x, y, x, y…"""
    if any(not isinstance(ring, list) or len(ring) % 2 for ring in rings):
        raise FormatError("A polygon must be a list of x and y pairs.")
    try:
        outlines = [np.array(ring, dtype=float).reshape(len(ring) // 2, 2) for ring in rings]
    except (TypeError, ValueError, OverflowError) as error:
        raise FormatError("A polygon's coordinates must be numbers.") from error
    if any(len(points) < 3 for points in outlines):
        raise FormatError("A polygon needs at least 3 points.")
    if not all((np.abs(points) <= MAX_COORDINATE).all() for points in outlines):
        raise FormatError("The shape has a coordinate that is not a number, or is far outside any photo.")
    return shapely.multipolygons([shapely.polygons(points) for points in outlines])


def build_polygon(points: Sequence[tuple[float, float]]) -> MultiPolygon:
    return parse_polygon([value for point in points for value in point])


def build_box(left: float, top: float, right: float, bottom: float) -> MultiPolygon:
    if right <= left or bottom <= top:
        raise FormatError("The box has no area.")
    return parse_polygon([left, top, right, top, right, bottom, left, bottom])


def build_ellipse(x: float, y: float, radius_x: float, radius_y: float) -> MultiPolygon:
    angles = [math.tau * step / ELLIPSE_VERTICES for step in range(ELLIPSE_VERTICES)]
    return parse_polygon([v for a in angles for v in (x + radius_x * math.cos(a), y + radius_y * math.sin(a))])


def get_size(width: int | None, height: int | None) -> Size | None:
    return (width, height) if width and height and min(width, height) > 0 else None


def is_box(geometry: MultiPolygon) -> bool:
    """Return whether `geometry` is an axis-aligned rectangle, which is all that distinguishes a box from an outline."""
    return int(shapely.get_num_coordinates(geometry)) == 5 and math.isclose(geometry.area, geometry.envelope.area)
