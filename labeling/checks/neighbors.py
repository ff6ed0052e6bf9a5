"""The pairs of outlines that the checks compare. A stack of n outlines has n² pairs, so each outline gets a quota."""

import numpy as np
import shapely
from numpy.typing import NDArray

# Of an outline's larger neighbours. Tightly packed seeds have six neighbours, of which half are larger.
MAX_NEIGHBORS = 6
_MAX_CANDIDATES = 32  # by bounding box, which a long awn shares with many seeds
_BLOCK_SIZE = 512  # outlines in one spatial index


def find_neighbor_pairs(hulls: NDArray[np.object_], max_distance: float) -> NDArray[np.intp]:
    """Return (2, pairs) indexes of `hulls` within `max_distance` of each other, the lower index first.

    Each is paired with at most `MAX_NEIGHBORS` larger ones: those whose bounding boxes overlap its own most.
    """
    order = np.argsort(shapely.area(hulls), kind="stable")
    hulls = hulls[order]
    bounds = shapely.bounds(hulls) + np.array([-1, -1, 1, 1]) * max_distance / 2
    pairs = _find_candidates(bounds)
    pairs = pairs[:, shapely.dwithin(hulls[pairs[0]], hulls[pairs[1]], max_distance)]
    pairs = np.sort(order[_limit_pairs(pairs, bounds, MAX_NEIGHBORS)], axis=0)
    return pairs[:, np.lexsort(pairs[::-1])]


def _find_candidates(bounds: NDArray[np.float64]) -> NDArray[np.intp]:
    """Pair each of `bounds` with later ones that it overlaps, block by block, until it has `_MAX_CANDIDATES`."""
    boxes, counts, found = shapely.box(*bounds.T), np.zeros(len(bounds), np.intp), []
    for start in range(0, len(boxes), _BLOCK_SIZE):
        end = start + _BLOCK_SIZE
        searching = np.flatnonzero(counts[:end] < _MAX_CANDIDATES)
        rows, columns = shapely.STRtree(boxes[start:end]).query(boxes[searching])
        pairs = np.stack([searching[rows], columns + start])
        found.append(_limit_pairs(pairs[:, pairs[0] < pairs[1]], bounds, _MAX_CANDIDATES))
        counts += np.bincount(found[-1][0], minlength=len(counts))
    return np.hstack(found)


def _limit_pairs(pairs: NDArray[np.intp], bounds: NDArray[np.float64], max_count: int) -> NDArray[np.intp]:
    """Keep `max_count` pairs for each first index: those with the largest overlap, then the nearest in order."""
    first, second = bounds[pairs]
    sides = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    pairs = pairs[:, np.lexsort([pairs[1], -sides.prod(axis=1), pairs[0]])]
    rank = np.arange(pairs.shape[1]) - np.searchsorted(pairs[0], pairs[0])
    return pairs[:, rank < max_count]
