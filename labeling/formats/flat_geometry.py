"""A photo's shapes as flat arrays. Building a shapely object for each would take half the time of a COCO export."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon, Polygon

from labeling.instances import Instance
from labeling.packing import Rings, unpack_many


@dataclass
class PackedInstances(Sequence[Instance]):
    """Stored objects, which are unpacked on first access."""

    packed: Sequence[str]
    labels: Sequence[str]

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, index: Any) -> Any:
        return self._instances[index]

    @cached_property
    def _instances(self) -> list[Instance]:
        return list(map(Instance, unpack_many(self.packed), self.labels, strict=True))


def flatten_geometries(geometries: Sequence[MultiPolygon]) -> Rings:
    _, points, (ring_offsets, part_offsets, offsets) = shapely.to_ragged_array(geometries)
    unclosed = np.delete(points, ring_offsets[1:] - 1, axis=0)
    return Rings(unclosed, ring_offsets - np.arange(len(ring_offsets)), part_offsets, offsets)


def get_geometry(flat: Rings, index: int) -> MultiPolygon:
    parts = pairwise(flat.part_offsets[flat.geometry_offsets[index] : flat.geometry_offsets[index + 1] + 1])
    rings = [[flat.points[a:b] for a, b in pairwise(flat.ring_offsets[first : end + 1])] for first, end in parts]
    return MultiPolygon([Polygon(outline, holes) for outline, *holes in rings])


def get_first_rings(flat: Rings) -> NDArray[np.intp]:
    """Return the index of each shape's first ring, followed by the total ring count."""
    return flat.part_offsets[flat.geometry_offsets]


def get_next_points(flat: Rings) -> NDArray[np.float64]:
    """Return the (n, 2) successor of each point in its ring."""
    following = np.roll(flat.points, -1, axis=0)
    following[flat.ring_offsets[1:] - 1] = flat.points[flat.ring_offsets[:-1]]
    return following


def compute_areas(flat: Rings) -> NDArray[np.float64]:
    """Return the area of each shape in square pixels, by the shoelace formula."""
    (x, y), (next_x, next_y) = flat.points.T, get_next_points(flat).T
    ring_areas = -np.abs(np.add.reduceat(x * next_y - next_x * y, flat.ring_offsets[:-1])) / 2
    ring_areas[flat.part_offsets[:-1]] *= -1  # exteriors are positive, and holes negative
    return np.add.reduceat(ring_areas, get_first_rings(flat)[:-1])


def compute_boxes_xywh(flat: Rings) -> NDArray[np.float64]:
    """Return the (n, 4) left, top, width and height of each shape."""
    starts = flat.ring_offsets[get_first_rings(flat)[:-1]]
    low, high = (extreme.reduceat(flat.points, starts) for extreme in (np.minimum, np.maximum))
    return np.hstack([low, high - low])
