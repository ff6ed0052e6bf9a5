"""Reads ISAT's JSON, which is one file for each image."""

from typing import Any

from labeling.formats.grouping import build_objects
from labeling.formats.labels import Coordinate, Labels, Side, build_instance, build_polygon, get_size
from labeling.formats.names import build_sidecar_photo
from labeling.formats.text import Record


class _Info(Record):
    name: str | None = None
    width: Side | None = None
    height: Side | None = None


class _File(Record):
    info: _Info
    objects: list[Any] = []


class _Object(Record):
    category: str | None = None
    segmentation: list[tuple[Coordinate, Coordinate]]
    group: str | None = None
    layer: float | None = None


def is_isat(document: dict[str, Any]) -> bool:
    return isinstance(document.get("info"), dict) and "objects" in document and "images" not in document


def parse_isat(document: Any, source: str) -> Labels:
    file = _File.from_json(document, source)
    labels, layers = Labels(), []
    for number, value in enumerate(file.objects, 1):
        with labels.record_errors(f"{source}: object {number}"):
            shape = _Object.from_json(value)
            # ISAT counts groups from 1, and uses 0 for none.
            group = None if shape.group in (None, "", "0") else shape.group
            instance = build_instance(build_polygon(shape.segmentation), shape.category or "")
            layers.append((shape.layer or 0, (group, instance)))
    instances = build_objects([shape for _, shape in sorted(layers, key=lambda item: item[0])], labels, source)
    size = get_size(file.info.width, file.info.height)
    labels.photos.append(build_sidecar_photo(source, file.info.name, size, instances))
    return labels
