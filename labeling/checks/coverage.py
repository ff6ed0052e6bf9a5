"""Checks for foreground that no outline covers: a missed object, or the remainder of a partly outlined one."""

import math
from collections.abc import Iterator

import numpy as np
import shapely
from shapely import MultiPolygon

from labeling.checks import IssueKind
from labeling.checks.issues import Fix, Outlines, QualityIssue
from labeling.checks.shapes import MIN_PART_FRACTION, OFF_EDGE_THRESHOLD, merge_fragments
from labeling.coverage import RIM_WIDTH, compute_typical_area, find_uncovered_regions, rasterize_shapes
from labeling.geometry import pixel_box

_MAX_SMALL_REGIONS = 8
_MIN_SEED_LENGTH = 0.15  # of the square root of the typical object area: 1 mm among wheat
_DUST_PIXELS = 14  # what is shorter is dust, unless all objects are small
_DEFAULT_AREA = 150**2  # pixels, of a wheat grain on a belt: for a photo without outlines


def find_coverage_issues(outlines: Outlines) -> Iterator[QualityIssue]:
    """Yield the photo's defects, then an issue for each uncovered foreground region."""
    for defect in outlines.photo_defects:
        yield QualityIssue(IssueKind.PHOTO, (), defect.box, defect.message, 1)
    if outlines.foreground is None:
        return
    cell = outlines.photo_size[0] / outlines.foreground.shape[1]
    is_outlined = rasterize_shapes(outlines.shapes, outlines.photo_size, outlines.foreground.shape).view(bool)
    typical_area = compute_typical_area(outlines.areas) or _DEFAULT_AREA
    min_length = max(_MIN_SEED_LENGTH * typical_area**0.5, min(_DUST_PIXELS, typical_area**0.5 / 2))
    max_distance = (RIM_WIDTH + 1.5) * cell
    small_count = 0
    for region in find_uncovered_regions(outlines.foreground, is_outlined, cell, min_length):
        neighbour, contact = _find_main_neighbour(outlines, region, max_distance)
        if contact > 0.2:
            shape = outlines.shapes[neighbour]
            is_large = region.area > MIN_PART_FRACTION * shape.area
            if is_large and (whole := merge_fragments(shape, region, max_distance)):
                reason = f"The outline leaves out about {1 - shape.area / whole.area:.0%} of the object."
                fix = Fix("Outline all of it", reshape=whole, rough=True)
                yield QualityIssue(
                    IssueKind.FRAGMENT, (neighbour,), pixel_box(whole), reason, region.area / whole.area, fix
                )
                continue
            is_rim = contact > 0.35 and 4 * math.pi * region.area / region.length**2 < 0.4
            if is_rim or (outlines.off_edge[neighbour] >= OFF_EDGE_THRESHOLD and contact > 0.3):
                continue
        small_count += region.area < 1.25 * min_length**2
        if (
            small_count > _MAX_SMALL_REGIONS
        ):  # regions are in descending order of area, and a dusty background has very many
            return
        fix = Fix("Outline it", add=region, rough=True)
        reason = "Something here is not background, and has no outline."
        yield QualityIssue(
            IssueKind.MISSED, (), pixel_box(region), reason, -abs(math.log(region.area / typical_area)), fix
        )


def _find_main_neighbour(outlines: Outlines, region: MultiPolygon, max_distance: float) -> tuple[int, float]:
    """Return the row of the object that borders `region` most, or -1, and the fraction of its perimeter that it
    borders.
    """
    rows = outlines.tree.query(region, predicate="dwithin", distance=max_distance)
    if not len(rows):
        return -1, 0
    points = shapely.line_interpolate_point(region.geoms[0].exterior, np.arange(32) / 32, normalized=True)
    contacts = shapely.dwithin(outlines.shapes[rows, None], points, max_distance).mean(axis=1)
    return int(rows[contacts.argmax()]), float(contacts.max())
