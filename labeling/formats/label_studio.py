"""Reads Label Studio's JSON and JSON-MIN exports, which are lists of tasks."""

import re
from collections import defaultdict
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import ConfigDict, Field
from shapely import MultiPolygon, affinity

from labeling.errors import FormatError
from labeling.formats.grouping import build_objects
from labeling.formats.labels import (
    Coordinate,
    LabelledPhoto,
    Labels,
    NotAnObjectError,
    Side,
    Size,
    Skipped,
    build_box,
    build_ellipse,
    build_instance,
    build_polygon,
    build_unsupported_shape_error,
    get_size,
)
from labeling.formats.names import has_image_suffix
from labeling.formats.rle import check_runs, trace_row_runs
from labeling.formats.text import JsonArray, Record, to_posix_path
from labeling.progress import Progress, ignore_progress

_CHANNELS = 4  # a brush mask is an RGBA image


class _Result(Record):
    id: str | None = None  # shared by the results of one region
    type: str = ""
    original_width: Side | None = None
    original_height: Side | None = None
    score: float | None = None
    value: dict[str, Any] = {}


class _Annotation(Record):
    result: list[_Result] = []
    was_cancelled: bool = False
    ground_truth: bool = False
    updated_at: str | None = None


class _Task(Record):
    model_config = ConfigDict(extra="allow")  # JSON-MIN has the data and the regions at the top level

    data: dict[str, Any] | None = None
    annotations: list[_Annotation] = []
    completions: list[_Annotation] = []  # the name before version 1.0
    predictions: list[_Annotation | int] = []  # an export lists only their ids


class _Value(Record):
    """Coordinates and lengths are percentages of the image's width or height."""

    x: Coordinate | None = None
    y: Coordinate | None = None
    width: Coordinate | None = None
    height: Coordinate | None = None
    radiusX: Coordinate | None = None
    radiusY: Coordinate | None = None
    rotation: Coordinate | None = None  # degrees, clockwise about (x, y)
    points: list[tuple[Coordinate, Coordinate]] | None = None
    rle: list[Annotated[int, Field(ge=0, le=255)]] | None = None


def is_label_studio(document: JsonArray) -> bool:
    task = document.peek()
    if not isinstance(task, dict) or "image_id" in task or "bbox" in task:
        return False
    return isinstance(task.get("data"), dict) or "annotation_id" in task or ("image" in task and "id" in task)


def parse_label_studio(tasks: JsonArray, source: str, progress: Progress = ignore_progress) -> Labels:
    """Read the annotations, or the predictions if no task has an annotation."""
    annotated, predicted = Labels(), Labels()
    for index, value in enumerate(tasks):
        progress(index / len(tasks), f"Reading {source}")
        location = f"{source}: Label Studio task {index + 1}"
        with annotated.record_errors(location):
            task = _Task.from_json(value)
            name = _find_image_name(task.data or task.model_extra or {})
            annotations = task.annotations + task.completions if task.data else _convert_json_min(task)
            submitted = [each for each in annotations if not each.was_cancelled]
            if not submitted:
                if predictions := [each for each in task.predictions if isinstance(each, _Annotation)]:
                    predicted.photos.append(_parse_annotation(predictions[-1], name, source, predicted))
                raise NotAnObjectError("The task has no submitted annotation.")
            chosen = max(reversed(submitted), key=lambda each: (each.ground_truth, each.updated_at or ""))
            annotated.photos.append(_parse_annotation(chosen, name, source, annotated))
            if len(submitted) > 1:
                reason = "Of the task's annotations, only the ground truth, or else the latest, is read."
                annotated.skipped.append(Skipped(location, reason, is_fault=False))
    if annotated.photos or not predicted.photos:
        return annotated
    predicted.skipped += [skipped for skipped in annotated.skipped if skipped.is_fault]
    return predicted


def _find_image_name(data: dict[str, Any]) -> str:
    """Return the image's name in a task's `data`: an upload's path, a `?d=` path or a URL, under a configurable key."""
    urls = {key: value for key, value in data.items() if isinstance(value, str)}
    paths = {
        key: to_posix_path(unquote(re.sub(r"^.*[?&]d=([^&]*).*|\?.*", r"\1", url[:4096]))) for key, url in urls.items()
    }
    names = [path for path in paths.values() if has_image_suffix(path)]
    if "image" not in paths and len(names) != 1:
        raise FormatError(f"The task's data names {len(names)} images; it must name one.")
    return paths.get("image") or "".join(names[:1])


def _convert_json_min(task: _Task) -> list[_Annotation]:
    fields = task.model_extra or {}
    regions = [each for value in fields.values() if isinstance(value, list) for each in value if isinstance(each, dict)]
    if not regions and not fields.get("annotation_id"):
        return []
    return [_Annotation.from_json({"result": [{**region, "id": None, "value": region} for region in regions]})]


def _parse_annotation(annotation: _Annotation, name: str, source: str, labels: Labels) -> LabelledPhoto:
    sizes = {get_size(each.original_width, each.original_height) for each in annotation.result} - {None}
    if len(sizes) > 1:
        raise FormatError("The task's regions were drawn on images of different sizes.")
    size = next(iter(sizes), None)
    # A <Rectangle> and its <Labels> are two results with one id.
    regions: dict[Any, list[_Result]] = defaultdict(list)
    for index, result in enumerate(annotation.result):
        regions[result.id or index].append(result)
    shapes = []
    for number, results in enumerate(regions.values(), 1):
        with labels.record_errors(f"{source}: {name}, region {number}"):
            geometry = _parse_geometry(results[0], size)
            shapes.append((None, build_instance(geometry, _find_class_name(results), results[0].score)))
    return LabelledPhoto(name, size, build_objects(shapes, labels, f"{source}: {name}"), source=source)


def _find_class_name(results: list[_Result]) -> str:
    lists = [(key, value) for result in results for key, value in result.value.items() if isinstance(value, list)]
    names = {str(name) for key, value in lists if key.endswith("labels") for name in value}
    names = names or {str(name) for key, value in lists if key == "choices" for name in value}
    if len(names) > 1:
        raise FormatError(f"The region has {len(names)} classes ({', '.join(sorted(names))}); an object has one.")
    return next(iter(names), "")


def _parse_geometry(result: _Result, size: Size | None) -> MultiPolygon:
    value = _Value.from_json(result.value)
    if value.x is None and value.points is None and value.rle is None:
        raise build_unsupported_shape_error(
            result.type if result.type.startswith(("bitmask", "vector", "video")) else "tag"
        )
    if not size:
        raise FormatError('"original_width" or "original_height" is missing.')
    if value.rle is not None:
        return trace_row_runs(_decode_brush(bytes(value.rle), size), size[0])
    scale_x, scale_y = size[0] / 100, size[1] / 100
    if value.points is not None:
        return build_polygon([(x * scale_x, y * scale_y) for x, y in value.points])
    x, y = (value.x or 0) * scale_x, (value.y or 0) * scale_y
    if value.radiusX is not None and value.radiusY is not None:
        shape = build_ellipse(x, y, value.radiusX * scale_x, value.radiusY * scale_y)  # (x, y) is the centre
    elif value.width is not None and value.height is not None:
        shape = build_box(x, y, x + value.width * scale_x, y + value.height * scale_y)
    else:
        raise build_unsupported_shape_error("point")
    return affinity.rotate(shape, value.rotation % 360, origin=(x, y)) if value.rotation else shape


def _decode_brush(data: bytes, size: Size) -> list[int]:
    """Return the alpha channel as alternating runs of off and on pixels, along rows.

    The bits are: the value count (32), the value width (5), four length widths (4 each), and then packets of a repeat
    flag (1), the index of a length width (2), a length, and one value or that many. Widths and lengths are less 1.
    """
    position = 0

    def read_bits(count: int) -> int:
        nonlocal position
        start, position = position, position + count
        if position > 8 * len(data):
            raise FormatError("The brush mask is cut short.")
        return int.from_bytes(data[start // 8 : (position + 7) // 8]) >> (-position % 8) & ((1 << count) - 1)

    value_count, value_width = read_bits(32), read_bits(5) + 1
    length_widths = [read_bits(4) + 1 for _ in range(4)]
    runs, decoded_count = [0], 0
    while decoded_count < value_count:
        is_repeat = read_bits(1)
        length = read_bits(length_widths[read_bits(2)]) + 1
        for step in [length] if is_repeat else [1] * length:
            is_on = read_bits(value_width) > 0
            # Alpha is the last channel, so these values hold the alpha of each pixel that they complete.
            pixel_count = (decoded_count + step) // _CHANNELS - decoded_count // _CHANNELS
            decoded_count += step
            if is_on == (len(runs) % 2 == 0):
                runs[-1] += pixel_count
            elif pixel_count:
                runs.append(pixel_count)
    check_runs(runs, size)
    return runs
