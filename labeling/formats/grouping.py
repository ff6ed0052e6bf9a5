"""Builds objects from a labeling tool's shapes: background shapes cut holes, and groups join parts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import shapely
from shapely import MultiPolygon

from labeling.formats.labels import ANY_SIZE, BACKGROUND_NAMES, Labels, NotAnObjectError, is_box
from labeling.geometry import as_multipolygon, repair_geometry
from labeling.instances import Instance

GroupedShape = tuple[str | None, Instance]  # the group id, or None for a shape that stands alone


def build_objects(shapes: Sequence[GroupedShape], labels: Labels, location: str, scale: float = 1) -> list[Instance]:
    """Return the objects that `shapes`, in drawing order, form. `scale` converts their coordinates to about pixels."""
    if any(instance.label in BACKGROUND_NAMES for _, instance in shapes):
        shapes = _subtract_backgrounds(shapes, labels, location, scale)
    return _join_groups(shapes)


def _subtract_backgrounds(
    shapes: Sequence[GroupedShape], labels: Labels, location: str, scale: float
) -> list[GroupedShape]:
    """Subtract each background shape from the shapes drawn before it, so that an object inside a hole is kept."""
    objects: list[tuple[int, str | None, Instance]] = []
    backgrounds: list[tuple[int, MultiPolygon]] = []
    for index, (group, instance) in enumerate(shapes):
        with labels.record_errors(f"{location}, shape {index + 1}"):
            geometry = repair_geometry(shapely.transform(instance.geometry, lambda xy: xy * scale), ANY_SIZE)
            if instance.label in BACKGROUND_NAMES:
                backgrounds.append((index, geometry))
            else:
                objects.append((index, group, replace(instance, geometry=geometry)))

    tree = shapely.STRtree([geometry for _, geometry in backgrounds])
    unused, remaining = set(range(len(backgrounds))), []
    for index, group, instance in objects:
        geometry = instance.geometry
        # A background around a whole object marks the rest of the image, and not a hole.
        holes = [
            hole
            for hole in tree.query(geometry, predicate="intersects").tolist()
            if backgrounds[hole][0] > index and not backgrounds[hole][1].covers(geometry)
        ]
        if holes:
            geometry = as_multipolygon(geometry.difference(shapely.union_all(tree.geometries[holes])))
            unused.difference_update(holes)
        remaining.append((group, replace(instance, geometry=shapely.transform(geometry, lambda xy: xy / scale))))
    for hole in sorted(unused):
        with labels.record_errors(f"{location}, shape {backgrounds[hole][0] + 1}"):
            raise NotAnObjectError("The background shape cuts no object that was drawn before it.")
    return remaining


def _join_groups(shapes: Sequence[GroupedShape]) -> list[Instance]:
    """Merge the shapes of each group and class into one instance, without a box that encloses the parts."""
    groups: dict[Any, list[Instance]] = {}
    for number, (group, instance) in enumerate(shapes):
        groups.setdefault(number if group is None else (group, instance.label), []).append(instance)
    joined = []
    for first, *others in groups.values():
        if others:
            parts = [member.geometry for member in (first, *others)]
            outlines = [part for part in parts if not is_box(part)]
            centres, areas = shapely.centroid(outlines), shapely.area(outlines)
            # A square island also contains the centre of the ring around it, but is much smaller.
            parts = [p for p in parts if not (is_box(p) and (p.contains(centres) & (2 * p.area > areas)).any())]
            first = replace(first, geometry=MultiPolygon(list(shapely.get_parts(parts))))
        joined.append(first)
    return joined
