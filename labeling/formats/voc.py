"""Reads Pascal VOC XML, which is one file for each image."""

import re
from xml.etree.ElementTree import Element

from shapely import MultiPolygon, affinity

from labeling.errors import FormatError
from labeling.formats.grouping import build_objects
from labeling.formats.labels import (
    Labels,
    NotAnObjectError,
    build_box,
    build_instance,
    get_size,
    parse_number,
    parse_polygon,
)
from labeling.formats.names import build_sidecar_photo

_VERTEX_TAG = re.compile(r"[xy]\d*")


def parse_voc(root: Element, source: str) -> Labels:
    labels, shapes = Labels(), []
    for number, element in enumerate(root.iterfind("object"), 1):
        with labels.record_errors(f"{source}: object {number}"):
            if element.findtext("deleted", "").strip() == "1":
                raise NotAnObjectError("The object is marked as deleted.")
            shapes.append((None, build_instance(_parse_geometry(element), element.findtext("name", ""))))
    width, height = (int(parse_number(root.findtext(f"size/{side}", "").strip() or 0)) for side in ("width", "height"))
    instances = build_objects(shapes, labels, source)
    name = root.findtext("filename", "").strip()
    labels.photos.append(build_sidecar_photo(source, name, get_size(width, height), instances))
    return labels


def _parse_geometry(element: Element) -> MultiPolygon:
    # Roboflow and X-AnyLabeling write <x1> and <y1>; the LabelMe web tool writes <pt> with <x> and <y>.
    vertices = [each for each in element.iterfind("polygon//*") if _VERTEX_TAG.fullmatch(each.tag)]
    if vertices:
        xs, ys = ([parse_number(each.text) for each in vertices if each.tag[0] == axis] for axis in "xy")
        if len(xs) != len(ys):
            raise FormatError("A polygon must be a list of x and y pairs.")
        return parse_polygon([value for point in zip(xs, ys, strict=True) for value in point])
    if element.find("robndbox") is not None:  # roLabelImg's, with the angle in radians
        x, y, width, height, angle = _read_numbers(element, "robndbox", "cx", "cy", "w", "h", "angle")
        box = build_box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        return affinity.rotate(box, angle, use_radians=True)
    # The VOC challenge counted pixels from 1, but labeling tools write coordinates from 0.
    box = build_box(*_read_numbers(element, "bndbox", "xmin", "ymin", "xmax", "ymax"))
    rotation = element.findtext("attributes/attribute[name='rotation']/value")  # CVAT's, in degrees
    return affinity.rotate(box, parse_number(rotation) % 360) if rotation else box


def _read_numbers(element: Element, parent: str, *tags: str) -> list[float]:
    if missing := [tag for tag in tags if element.find(f"{parent}/{tag}") is None]:
        raise FormatError(f"The object has no <{parent}> with <{missing[0]}>.")
    return [parse_number(element.findtext(f"{parent}/{tag}")) for tag in tags]
