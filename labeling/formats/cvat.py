"""Reads "CVAT for images 1.1" XML."""

from xml.etree.ElementTree import Element

from shapely import MultiPolygon, affinity

from labeling.errors import FormatError
from labeling.formats.grouping import build_objects
from labeling.formats.labels import (
    Category,
    LabelledPhoto,
    Labels,
    Skipped,
    build_box,
    build_ellipse,
    build_instance,
    build_unsupported_shape_error,
    get_size,
    parse_number,
    parse_polygon,
)
from labeling.formats.rle import check_runs, trace_row_runs
from labeling.formats.text import to_posix_path
from labeling.geometry import MAX_COORDINATE


def parse_cvat(root: Element, source: str) -> Labels:
    names = [(name.text or "").strip() for name in root.iterfind("meta/*/labels/label/name")]
    labels = Labels(categories=[Category(name, number) for number, name in enumerate(names)])
    if root.find("track") is not None:
        labels.skipped.append(Skipped(source, 'Video tracks are not read. Export as "CVAT for images 1.1".'))
    for image in root.iterfind("image"):
        name = to_posix_path(image.get("name", ""))
        with labels.record_errors(f"{source}: {name}"):
            width, height = (int(parse_number(image.get(side, 0))) for side in ("width", "height"))
            shapes = []
            for number, element in sorted(
                enumerate(image, 1), key=lambda item: parse_number(item[1].get("z_order", 0))
            ):
                with labels.record_errors(f"{source}: {name}, shape {number}"):
                    group = element.get("group_id", "0")
                    shapes.append(
                        (
                            None if group == "0" else group,
                            build_instance(_parse_geometry(element), element.get("label", "")),
                        )
                    )
            instances = build_objects(shapes, labels, f"{source}: {name}")
            labels.photos.append(LabelledPhoto(name, get_size(width, height), instances, source=source))
    return labels


def _parse_geometry(element: Element) -> MultiPolygon:
    def read_numbers(*keys: str) -> list[float]:
        if missing := [key for key in keys if key not in element.attrib]:
            raise FormatError(f'The {element.tag} has no "{missing[0]}".')
        return [parse_number(element.get(key)) for key in keys]

    if element.tag == "polygon":
        return parse_polygon([parse_number(value) for value in element.get("points", "").replace(";", ",").split(",")])
    if element.tag == "mask":
        left, top, width, height = map(int, read_numbers("left", "top", "width", "height"))
        if not 0 <= min(left, top, width, height) <= max(left, top, width, height) <= MAX_COORDINATE:
            raise FormatError("The mask lies outside any photo.")
        runs = [int(parse_number(run)) for run in element.get("rle", "").split(",")]
        check_runs(runs, (width, height))
        return affinity.translate(trace_row_runs(runs, width), left, top)
    if element.tag == "box":
        shape = build_box(*read_numbers("xtl", "ytl", "xbr", "ybr"))
    elif element.tag == "ellipse":
        shape = build_ellipse(*read_numbers("cx", "cy", "rx", "ry"))
    else:
        raise build_unsupported_shape_error(element.tag)
    return affinity.rotate(shape, parse_number(element.get("rotation", 0)) % 360)
