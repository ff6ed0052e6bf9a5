"""Geometric checks: merged objects, fragments, overlaps, and outlines that follow no image edge."""

from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from labeling.checks import IssueKind
from labeling.checks.issues import Fix, Outlines, QualityIssue
from labeling.checks.necks import compute_solidity, split_at_neck
from labeling.checks.neighbors import find_neighbor_pairs
from labeling.classification.edges import compute_edge_tolerance
from labeling.geometry import as_multipolygon, get_largest_part, pixel_box

OFF_EDGE_THRESHOLD = 0.4
MIN_PART_FRACTION = 0.15  # of an object, for a piece or an overlap to matter
_CONVEX_SOLIDITY = 0.985
_LOBED_SOLIDITY = 0.85  # below this median solidity, as with plants, a neck does not indicate two objects
_TOUCHING_PIXELS = 2


def find_shape_issues(outlines: Outlines) -> Iterator[QualityIssue]:
    """Yield the overlap, fragment, merged-object and edge issues of `outlines`."""
    if not len(outlines.shapes):
        return
    hulls = shapely.convex_hull(outlines.shapes)
    pairs = find_neighbor_pairs(hulls, _TOUCHING_PIXELS)
    yield from _find_overlap_issues(outlines, pairs)
    yield from _find_fragment_issues(outlines, pairs, hulls)
    yield from _find_merged_object_issues(outlines, hulls)
    yield from _find_edge_issues(outlines)


def merge_fragments(first: MultiPolygon, second: MultiPolygon, max_distance: float) -> MultiPolygon | None:
    """Return the union of two shapes up to `max_distance` pixels apart, or None if it does not resemble one seed."""
    whole = as_multipolygon(
        first.buffer(max_distance, 2).union(second.buffer(max_distance, 2)).buffer(-max_distance, 2)
    )
    return whole if not whole.is_empty and compute_solidity(whole) > 0.9 and not split_at_neck(whole) else None


def _find_overlap_issues(outlines: Outlines, pairs: NDArray[np.intp]) -> Iterator[QualityIssue]:
    shapes, areas = outlines.shapes, outlines.areas
    intersection = shapely.area(shapely.intersection(*shapes[pairs]))
    fractions = intersection / areas[pairs].min(axis=0)

    def get_reliability(row: int) -> tuple[bool, float, float]:
        return outlines.is_confirmed[row], -np.nan_to_num(outlines.off_edge[row]), areas[row]

    for pair in np.flatnonzero(fractions > MIN_PART_FRACTION):
        worse, better = sorted(pairs[:, pair].tolist(), key=get_reliability)
        if intersection[pair] > areas[worse] / 2:
            reason, fix = "Two outlines cover the same object.", Fix("Delete the duplicate", remove=worse)
        else:
            reason = f"It covers {intersection[pair] / areas[better]:.0%} of its neighbour."
            rest = get_largest_part(shapes[worse].difference(shapes[better]))
            fix = Fix("Trim it", reshape=as_multipolygon(rest))
        yield QualityIssue(IssueKind.OVERLAP, (worse, better), pixel_box(shapes[worse]), reason, fractions[pair], fix)


def _find_fragment_issues(
    outlines: Outlines, pairs: NDArray[np.intp], hulls: NDArray[np.object_]
) -> Iterator[QualityIssue]:
    areas = outlines.areas[pairs]
    hull_areas = shapely.area(shapely.convex_hull(shapely.geometrycollections(hulls[pairs.T])))
    fill = areas.sum(axis=0) / hull_areas
    likely = (fill > 0.93) & (fill < 1.05) & (areas.min(axis=0) > MIN_PART_FRACTION * areas.max(axis=0))
    # A cut through a seed follows no edge.
    likely &= ~(outlines.off_edge[pairs].max(axis=0) < 0.1)
    for pair in np.flatnonzero(likely):
        small, large = pairs[np.argsort(areas[:, pair]), pair].tolist()
        if whole := merge_fragments(outlines.shapes[large], outlines.shapes[small], _TOUCHING_PIXELS):
            fix = Fix("Merge them", reshape=whole, remove=small)
            reason = "Two outlines seem to be pieces of one object."
            yield QualityIssue(IssueKind.FRAGMENT, (large, small), pixel_box(whole), reason, fill[pair], fix)


def _find_merged_object_issues(outlines: Outlines, hulls: NDArray[np.object_]) -> Iterator[QualityIssue]:
    solidities = outlines.areas / shapely.area(hulls)
    if np.median(solidities) < _LOBED_SOLIDITY and len(solidities) > 2:
        return
    for row in np.flatnonzero((solidities < _CONVEX_SOLIDITY) & ~outlines.is_confirmed).tolist():
        if pieces := split_at_neck(outlines.shapes[row]):
            reason = "The outline narrows to a neck, as if it held two objects."
            fix = Fix("Split it", reshape=pieces[0], add=pieces[1])
            strength = compute_solidity(pieces[0]) - solidities[row]
            yield QualityIssue(IssueKind.DOUBLE, (row,), pixel_box(outlines.shapes[row]), reason, float(strength), fix)


def _find_edge_issues(outlines: Outlines) -> Iterator[QualityIssue]:
    for row in np.flatnonzero((outlines.off_edge >= OFF_EDGE_THRESHOLD) & ~outlines.is_confirmed).tolist():
        shape, fraction = outlines.shapes[row], float(outlines.off_edge[row])
        fix = Fix(
            "Outline it again", reshape=as_multipolygon(shape.buffer(compute_edge_tolerance(shape), 2)), rough=True
        )
        reason = f"{fraction:.0%} of the outline follows no edge in the photo."
        yield QualityIssue(IssueKind.EDGE, (row,), pixel_box(shape), reason, fraction, fix)
