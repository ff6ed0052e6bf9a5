"""Turns the accepted outlines into instances that are whole and do not overlap.

The parameters were set on composed belts and on the reference photos.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import shapely
from shapely import Polygon

from labeling import contours
from labeling.contours import Ring
from labeling.geometry import as_multipolygon, get_largest_part
from labeling.instances import Instance
from labeling.recipes.belt.instance_set import AcceptedObject

MIN_AREA = 4  # photo pixels
SIMPLIFY_TOLERANCE = 0.1  # photo pixels

CLUSTER_AREA_RANGE, PART_AREA_RANGE = (1.4, 4.5), (0.45, 1.5)  # typical areas, of a cluster and of each seed in it
MIN_CLUSTER_DEFECT, MAX_PART_DEFECT = 0.05, 0.2  # convexity defects, of the square root of the area
MIN_CUT_LENGTH = 0.3  # of the square root of the typical area
MAX_PART_ELONGATION = 3.5
SPLIT_SCORE = 0.6

MAX_GAP = 4  # photo pixels between two fragments that still touch
MAX_FRAGMENT_SCORE, UNSURE_FRAGMENT_SCORE, JOINED_SCORE = 0.88, 0.65, 0.8
MAX_FRAGMENT_WIDTH = 0.6  # of the square root of the typical area; wider seeds that overlap have shallow defects too
CONTACT_RANGE = 0.85, 1.6  # fragment widths; with less they barely touch, and with more they lie side by side
MAX_CONTACT_FRACTION = 0.6  # of a fragment's outline; with more, it lies on the other object
MAX_JOINT_DEFECT = 0.2  # fragment widths
MAX_FRAGMENT_COLOR_DISTANCE = 45  # 8-bit levels
MIN_STALK_ELONGATION = 30  # perimeter squared over area


def postprocess_instances(objects: Sequence[AcceptedObject], typical_area: float, body_only: bool) -> list[Instance]:
    """Return the instances from top to bottom. With `body_only`, appendages are left out."""
    parts = []
    for each in objects:
        seeds = _split_cluster(each.ring, typical_area) if each.extent is None else [each.ring]
        score = each.score if len(seeds) == 1 else min(each.score, SPLIT_SCORE)
        parts += [replace(each, ring=seed, score=score) for seed in seeds]
    if not parts:
        return []
    parts.sort(key=lambda part: contours.compute_area(part.ring))
    bodies, scores = [_create_polygon(part.ring) for part in parts], [part.score for part in parts]
    _join_fragments(bodies, scores, parts, typical_area)
    shapes = [
        body if body_only or part.extent is None or body.is_empty else body.union(part.extent)
        for body, part in zip(bodies, parts, strict=True)
    ]
    # The smaller object keeps what two share, since it was seen at a finer scale. A body wins over an appendage.
    ranks = [(shape is not body, index) for index, (shape, body) in enumerate(zip(shapes, bodies, strict=True))]
    for winner, loser in _find_neighbors(shapes):
        winner, loser = sorted((winner, loser), key=ranks.__getitem__)
        if shapes[loser].intersects(shapes[winner]):
            rest = shapes[loser].difference(shapes[winner])
            shapes[loser] = rest if ranks[loser][0] else get_largest_part(rest)
    instances = [
        Instance(as_multipolygon(shape), score=round(score, 3))
        for shape, score in zip(shapes, scores, strict=True)
        if shape.area > MIN_AREA
    ]
    return sorted(instances, key=lambda instance: instance.geometry.bounds[1])


def _find_neighbors(shapes: Sequence[shapely.Geometry]) -> list[list[int]]:
    pairs = shapely.STRtree(shapes).query(shapes, predicate="dwithin", distance=MAX_GAP)
    return sorted(pair for pair in pairs.T.tolist() if pair[0] < pair[1])


def _split_cluster(ring: Ring, typical_area: float) -> list[Ring]:
    """Cut `ring` between its convexity defects, if that leaves ordinary seeds. Both models join some that overlap."""
    if not CLUSTER_AREA_RANGE[0] < contours.compute_area(ring) / typical_area < CLUSTER_AREA_RANGE[1]:
        return [ring]
    if contours.compute_relative_defects(ring)[1] < MIN_CLUSTER_DEFECT:
        return [ring]
    halves = contours.split_at_defects(ring)
    if len(halves[0]) < 4 or math.dist(halves[0][0], halves[0][-1]) < MIN_CUT_LENGTH * typical_area**0.5:
        return [ring]

    def is_ordinary(seed: Ring) -> bool:
        length, width = contours.compute_length_and_width(seed)
        is_typical = PART_AREA_RANGE[0] < contours.compute_area(seed) / typical_area < PART_AREA_RANGE[1]
        return (
            is_typical
            and contours.compute_relative_defects(seed)[0] < MAX_PART_DEFECT
            and length < MAX_PART_ELONGATION * width
        )

    seeds = [seed for half in halves for seed in _split_cluster(half, typical_area)]
    return seeds if all(map(is_ordinary, seeds)) else [ring]


def _join_fragments(
    shapes: list[Polygon], scores: list[float], objects: Sequence[AcceptedObject], typical_area: float
) -> None:
    """Join in place the halves of a straw, or a seed and its beak. Two seeds that touch leave defects at the joint."""
    roots = list(range(len(shapes)))
    for pair in _find_neighbors(shapes):
        smaller, larger = sorted((roots[index] for index in pair), key=lambda index: shapes[index].area)
        if smaller == larger or min(scores[smaller], scores[larger]) > MAX_FRAGMENT_SCORE or objects[smaller].extent:
            continue
        part, main = shapes[smaller], shapes[larger]
        if _measure_width(main) > MAX_FRAGMENT_WIDTH * typical_area**0.5:
            continue
        joint = part.exterior.intersection(main.buffer(MAX_GAP, quad_segs=2))
        if joint.is_empty or joint.length > MAX_CONTACT_FRACTION * part.exterior.length:
            continue
        width, is_unsure = _measure_width(part), scores[smaller] < UNSURE_FRAGMENT_SCORE
        contact = 2 * shapely.minimum_bounding_radius(joint) / width
        if contact < CONTACT_RANGE[0] or (contact > CONTACT_RANGE[1] and not is_unsure):
            continue
        whole = shapely.union_all(shapely.buffer([part, main], MAX_GAP, quad_segs=2)).buffer(-MAX_GAP)
        whole = get_largest_part(whole)
        is_similar = math.dist(objects[smaller].color, objects[larger].color) < MAX_FRAGMENT_COLOR_DISTANCE
        is_stalk = main.length**2 > MIN_STALK_ELONGATION * main.area
        if (is_unsure and is_similar and is_stalk) or _measure_defect(joint, whole, width) < MAX_JOINT_DEFECT * width:
            shapes[larger], shapes[smaller] = Polygon(whole.exterior).simplify(SIMPLIFY_TOLERANCE), Polygon()
            scores[larger] = min(scores[larger], JOINED_SCORE)
            roots = [larger if root == smaller else root for root in roots]


def _measure_width(shape: Polygon) -> float:
    return 2 * shapely.maximum_inscribed_circle(shape, 0.5).length


def _measure_defect(joint: shapely.Geometry, whole: Polygon, width: float) -> float:
    """Return the depth of the second convexity defect of `whole` near `joint`."""
    nearby = get_largest_part(whole.intersection(joint.buffer(0.8 * width)))
    return (
        contours.compute_convexity_defects(shapely.get_coordinates(nearby.exterior)[:-1])[1] if nearby.area else width
    )


def _create_polygon(ring: Ring) -> Polygon:
    points = cv2.approxPolyDP(ring.astype(np.float32), SIMPLIFY_TOLERANCE, True)[:, 0]
    shape = shapely.polygons(points) if len(points) > 2 else Polygon()
    return shape if shape.is_valid else get_largest_part(shapely.make_valid(shape, method="structure"))
