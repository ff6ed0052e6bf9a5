"""Geometry as compact text, the same in the database and on the way to the editor.

Parts are separated by ";" and rings by ",". A ring is an encoded polyline of x, y pairs in sixteenths of a pixel,
without its closing point. That is about four characters a vertex.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from labeling.errors import GeometryError
from labeling.geometry import MAX_VERTICES, STEPS_PER_PIXEL

_FIRST_DIGIT, _CONTINUATION_BIT, _MAX_DIGITS = ord("?"), 32, 6
_SHIFTS = 5 * np.arange(_MAX_DIGITS)
_RING = rf"(?:(?:[_-~]{{0,{_MAX_DIGITS - 1}}}[?-^]){{2}}){{3,}}+"
_WELL_FORMED = re.compile(rf"{_RING}(?:[,;]{_RING})*+")


@dataclass(frozen=True)
class Rings:
    """Many geometries as flat arrays. Each offsets array has one more entry than the number of items it delimits."""

    points: NDArray[np.float64]  # (n, 2), without closing points
    ring_offsets: NDArray[np.intp]  # into points
    part_offsets: NDArray[np.intp]  # into rings
    geometry_offsets: NDArray[np.intp]  # into parts


def pack(geometry: MultiPolygon) -> str:
    """Return `geometry` as packed text."""
    return ";".join(
        ",".join(_pack_ring(shapely.get_coordinates(ring)[:-1]) for ring in shapely.get_rings(part))
        for part in geometry.geoms
    )


def unpack(text: str) -> MultiPolygon:
    """Validate `text` and return its geometry. Use this for untrusted input."""
    if len(text) > MAX_VERTICES * 2 * _MAX_DIGITS:
        raise GeometryError(f"The shape has more than {MAX_VERTICES:,} vertices.")
    if not _WELL_FORMED.fullmatch(text):
        raise GeometryError("The packed geometry is empty or damaged.")
    return unpack_many([text])[0]


def unpack_many(texts: Sequence[str]) -> list[MultiPolygon]:
    """Return the geometries of trusted `texts`, without validation. Much faster than `unpack` on each."""
    if not texts:
        return []
    flat = unpack_rings(texts)
    rings = shapely.linearrings(flat.points, indices=_offsets_to_indices(flat.ring_offsets))
    parts = shapely.polygons(rings, indices=_offsets_to_indices(flat.part_offsets))
    return list(shapely.multipolygons(parts, indices=_offsets_to_indices(flat.geometry_offsets)))


def unpack_coordinates(texts: Sequence[str]) -> list[list[list[NDArray[np.float64]]]]:
    """Return each of the trusted `texts` as a list of parts, each a list of (n, 2) rings."""
    if not texts:
        return []
    flat = unpack_rings(texts)
    rings = [flat.points[start:end] for start, end in pairwise(flat.ring_offsets.tolist())]
    parts = [rings[start:end] for start, end in pairwise(flat.part_offsets.tolist())]
    return [parts[start:end] for start, end in pairwise(flat.geometry_offsets.tolist())]


def unpack_rings(texts: Sequence[str]) -> Rings:
    """Return the points of one or more trusted `texts` as flat arrays, without building shapely objects."""
    codes = np.frombuffer((" ".join(texts) + " ").encode("ascii"), np.uint8)
    is_separator = codes < _FIRST_DIGIT
    digits = codes[~is_separator] - _FIRST_DIGIT

    # Join each number's five-bit digits, lowest first, and undo the zigzag sign.
    ends = np.flatnonzero(digits < _CONTINUATION_BIT)
    numbers = digits[ends].astype(np.int32)
    lengths = np.diff(ends, prepend=-1)
    for back in range(1, lengths.max()):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << 5 | digits[ends[longer] - back] & 31
    steps = ((numbers >> 1) ^ -(numbers & 1)).reshape(-1, 2).astype(np.int64)

    # Add up the steps, starting again at each ring.
    separators = np.flatnonzero(is_separator)
    ring_offsets = np.append(0, np.searchsorted(ends, separators - np.arange(len(separators))) // 2)
    steps[ring_offsets[1:-1]] -= np.add.reduceat(steps, ring_offsets[:-1])[:-1]
    points = np.cumsum(steps, axis=0) / STEPS_PER_PIXEL

    ends_part = codes[separators] != ord(",")
    ends_geometry = codes[separators][ends_part] == ord(" ")
    return Rings(points, ring_offsets, _compute_offsets(ends_part), _compute_offsets(ends_geometry))


def _pack_ring(points: NDArray[np.float64]) -> str:
    on_grid = np.rint(points * STEPS_PER_PIXEL).astype(np.int64)
    steps: NDArray[Any] = np.diff(on_grid, axis=0, prepend=0).reshape(-1, 1)
    remaining = ((steps << 1) ^ (steps >> 63)) >> _SHIFTS
    digits = (remaining & 31) + _CONTINUATION_BIT * (remaining > 31) + _FIRST_DIGIT
    return digits[(remaining > 0) | (_SHIFTS == 0)].astype(np.uint8).tobytes().decode("ascii")


def _compute_offsets(is_last: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.append(0, np.flatnonzero(is_last) + 1)


def _offsets_to_indices(offsets: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
