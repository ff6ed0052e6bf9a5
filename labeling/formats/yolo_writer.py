"""Formats shapes as rows of YOLO label files."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import shapely
import yaml
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay
from shapely import MultiPolygon

from labeling.formats.labels import Category, Size, format_unused_name

# Seven decimals place a point within a sixteenth of a pixel on the largest photo.
_DECIMALS = 7


def format_box_rows(numbers: Sequence[int], geometries: Sequence[MultiPolygon], size: Size) -> bytes:
    """Return a label file with each geometry's class number and box, relative to an image of `size`."""
    if not geometries:
        return b""
    corners = shapely.bounds(geometries).reshape(-1, 2, 2) / size
    boxes = np.hstack([corners.mean(axis=1), corners[:, 1] - corners[:, 0]])
    return _format_rows(numbers, list(boxes))


def format_segment_rows(numbers: Sequence[int], geometries: Sequence[MultiPolygon], size: Size) -> bytes:
    """Return a label file with each geometry's class number and single ring, relative to an image of `size`."""
    if not geometries:
        return b""
    # Holes must wind opposite to their exterior, so that the joined ring leaves them empty under every fill rule.
    _, points, (ring_offsets, part_offsets, offsets) = shapely.to_ragged_array(shapely.orient_polygons(geometries))
    rings = [ring[:-1] for ring in np.split(points, ring_offsets[1:-1])]
    firsts = part_offsets[offsets]
    return _format_rows(numbers, [(join_rings(rings[a:b]) / size).ravel() for a, b in pairwise(firsts)])


def join_rings(rings: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    """Return one (n, 2) ring that connects all `rings` by zero-width bridges, since a YOLO row holds only one."""
    if len(rings) == 1:
        return rings[0]
    bridges = _find_bridges(rings)
    segments = []
    # Each entry is either points to emit, or a ring to traverse: its index, its entry vertex and its parent's index.
    stack: list[NDArray[np.float64] | tuple[int, int, int]] = [(0, 0, -1)]
    while stack:
        entry = stack.pop()
        if not isinstance(entry, tuple):
            segments.append(entry)
            continue
        index, start, parent = entry
        ring = rings[index]
        closed, end = np.concatenate([ring[start:], ring[: start + 1]]), len(ring)
        exits = [((vertex - start) % len(ring), *other) for vertex, *other in bridges[index] if other[0] != parent]
        for offset, child, child_vertex in sorted(exits, reverse=True):
            stack += [closed[offset : end + 1], (child, child_vertex, index)]
            end = offset
        stack.append(closed[: end + 1])
    return np.concatenate(segments)[:-1]


def _find_bridges(rings: list[NDArray[np.float64]]) -> list[list[tuple[int, int, int]]]:
    """Return each ring's bridges, as its own vertex, the other ring's index and that ring's vertex.

    They form the minimum spanning tree of the rings, all of whose edges are in the vertices' Delaunay triangulation.
    """
    points, sizes = np.concatenate(rings), [len(ring) for ring in rings]
    owners, starts = np.repeat(np.arange(len(rings)), sizes), np.cumsum([0, *sizes])
    # QJ joggles the input, so that coincident and cocircular vertices are all triangulated.
    triangles = Delaunay(points - points.mean(axis=0), qhull_options="QJ Qbb").simplices
    edges = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
    edges = edges[owners[edges[:, 0]] != owners[edges[:, 1]]]
    lengths = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
    edges = edges[np.argsort(lengths, kind="stable")]
    pairs, ranks = np.unique(owners[edges], axis=0, return_index=True)
    # The weight of a pair of rings is the rank of its shortest edge, from 1 since 0 means no edge.
    tree = minimum_spanning_tree(csr_matrix((ranks + 1, tuple(pairs.T)), shape=(len(rings), len(rings))))
    chosen = edges[tree.data.astype(np.intp) - 1]
    bridges: list[list[tuple[int, int, int]]] = [[] for _ in rings]
    vertices = chosen - starts[owners[chosen]]
    for (first, second), (first_vertex, second_vertex) in zip(owners[chosen].tolist(), vertices.tolist(), strict=True):
        bridges[first].append((first_vertex, second, second_vertex))
        bridges[second].append((second_vertex, first, first_vertex))
    return bridges


def format_data_yaml(categories: Sequence[Category], splits: Sequence[str]) -> bytes:
    """Return Ultralytics' data.yaml. It has no `path`, so that the directory can be moved.

    Ultralytics requires both `train` and `val`. A missing `val` points to another split, but `train` never does.
    """
    names = {category.number: category.name for category in categories}
    directories = {split: f"images/{split}" for split in splits}
    document = {
        "train": "images/train",
        "val": directories.get("train") or next(iter(directories.values())),
        **directories,
        "names": {number: names.get(number, format_unused_name(number)) for number in range(max(names, default=0) + 1)},
    }
    return yaml.safe_dump(document, allow_unicode=True, sort_keys=False).encode()


def _format_rows(numbers: Sequence[int], rows: Sequence[NDArray[np.float64]]) -> bytes:
    """Format all values as " 0.1234567" in one vectorized pass, which is ten times faster than formatting each."""
    scaled = np.rint(np.concatenate(rows).clip(0, 1) * 10**_DECIMALS).astype(np.int32)
    width = _DECIMALS + 3
    characters = np.empty((len(scaled), width), np.uint8)
    for column in (*range(width - 1, 2, -1), 1):
        scaled, digit = np.divmod(scaled, 10)
        characters[:, column] = digit + ord("0")
    characters[:, 0], characters[:, 2] = ord(" "), ord(".")
    text, ends = characters.tobytes(), np.cumsum([len(row) * width for row in rows]).tolist()
    return b"".join(b"%d%b\n" % (n, text[a:b]) for n, a, b in zip(numbers, [0, *ends[:-1]], ends, strict=True))
