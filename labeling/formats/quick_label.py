"""Reads quick-label's JSON, which is one file for each image."""

import posixpath
from typing import Any

from labeling.errors import FormatError
from labeling.formats.labels import Coordinate, Labels, build_box, build_instance, build_polygon
from labeling.formats.names import build_sidecar_photo, get_stem
from labeling.formats.text import Record, to_posix_path


class _File(Record):
    file_name: str | None = None
    obj_anns: list[Any]


class _Annotation(Record):
    box: tuple[Coordinate, Coordinate, Coordinate, Coordinate] | None = None  # two opposite corners
    category: str | None = None
    mask: list[tuple[Coordinate, Coordinate]] | None = None  # the outline; None until the box is segmented


class _Object(Record):
    annotation: _Annotation


def parse_quick_label(document: Any, source: str) -> Labels:
    file = _File.from_json(document, source)
    labels, instances = Labels(), []
    for number, value in enumerate(file.obj_anns, 1):
        with labels.record_errors(f"{source}: object {number}"):
            annotation = _Object.from_json(value).annotation
            if annotation.mask and len(annotation.mask) >= 3:
                geometry = build_polygon(annotation.mask)
            elif box := annotation.box:
                geometry = build_box(min(box[::2]), min(box[1::2]), max(box[::2]), max(box[1::2]))
            else:
                raise FormatError("It has neither an outline of at least 3 points nor a box.")
            instances.append(build_instance(geometry, annotation.category or ""))
    photo = build_sidecar_photo(source, file.file_name, None, instances)
    # quick-label cuts the name at its first dot, so tray.json rightly holds the labels of tray.2.png.
    if posixpath.basename(to_posix_path(file.file_name or "")).partition(".")[0] == get_stem(source):
        photo.other_name = None
    labels.photos.append(photo)
    return labels
