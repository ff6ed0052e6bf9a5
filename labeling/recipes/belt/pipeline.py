"""The steps of the belt recipe, in order. docs/recipes.md explains them.

The parameters were set on composed belts and on the reference photos.
"""

import warnings
from collections.abc import Sequence
from functools import partial
from itertools import compress

import cv2
import numpy as np
import shapely

from labeling import contours
from labeling.components import find_connected_components
from labeling.contours import Ring
from labeling.edge_refinement import RefinedContour
from labeling.errors import PhotoWarning
from labeling.instances import Instance
from labeling.models.belt_network import load_network, predict_maps
from labeling.photo import Pixels
from labeling.photo_defects import find_photo_defects
from labeling.progress import Progress, scale_progress
from labeling.recipes.belt.appendages import verify_appendages
from labeling.recipes.belt.decoding import Detection
from labeling.recipes.belt.instance_set import InstanceSet
from labeling.recipes.belt.legs import find_animals
from labeling.recipes.belt.postprocessing import postprocess_instances
from labeling.recipes.belt.proposals import RegionProposal
from labeling.recipes.belt.sam_search import SamSearch
from labeling.recipes.belt.scanning import Scanner
from labeling.recipes.belt.scene import Scene, analyze_scene
from labeling.recipes.belt.settings import BeltSettings
from labeling.recipes.belt.sizing import CONFIDENT_SCORE, detect_objects

SNAP_FRACTION, SNAP_RANGE = 0.06, (1, 2)  # the network's error: of an object's size, and in network pixels
MIN_RELIABLE_SIZE = 14  # network pixels, as the square root of the area; SAM sees a smaller seed enlarged
MAX_DEFECT_DEPTHS = 0.12, 0.03  # of the square root of the area, for the two deepest; two touching seeds have two
MIN_EDGE_FRACTION = 0.8  # of a reliable outline lies on a clear edge of the photo
MAX_REMNANT_LENGTH = 2  # minimum lengths; foreground this short beside an outline may be a small seed, half within it
MAX_LEFTOVER_DEFECT_DEPTH, MIN_LEFTOVER_EDGE_FRACTION = 0.15, 0.75  # of foreground that becomes an object by itself
UNSURE_SCORE = 0.6  # the most for an outline that neither model is sure of, so that filters and checks find it
MAX_OBJECTS_ON_TAG = 5  # with more, it is the sheet that the sample was spread on
MAX_PROPOSAL_DEFECT_DEPTH = 0.05  # the second deepest; a detection with more is split at its neck first

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def outline_objects(pixels: Pixels, settings: BeltSettings, progress: Progress) -> list[Instance]:
    progress(0, "Measuring the objects")
    scanner = Scanner(pixels, partial(predict_maps, load_network()))
    detections = detect_objects(scanner, settings.object_size, scale_progress(progress, 0, 0.45))
    del scanner  # and its image pyramid
    detections = [verify_appendages(pixels, detection) for detection in detections]
    progress(0.45, "Finding the background")
    scene = analyze_scene(pixels, detections, settings)
    instances = InstanceSet(scene)

    animals = list(find_animals(scene, detections))
    for body, whole in animals:
        instances.add(body, UNSURE_SCORE, whole)
    unsure = _accept_reliable(instances, _exclude_within(detections, [whole for _, whole in animals]))

    if scene.foreground.is_plain:  # on soil or gravel SAM would take minutes to outline every crumb
        search = SamSearch(instances, scale_progress(progress, 0.55, 0.95))
        # In a heap the foreground has no necks, but the network still tells where each seed is.
        singles = [
            each.ring
            for _, each in unsure
            if contours.compute_relative_defects(each.ring)[1] < MAX_PROPOSAL_DEFECT_DEPTH
        ]
        search.segment_proposals(
            [RegionProposal.from_ring(ring) for ring in singles if not instances.is_too_small(ring)]
        )
        search.segment_uncovered_foreground()
        search.split_off_protrusions()
    for detection, outline in sorted(unsure, key=lambda pair: -pair[0].confidence):
        instances.add_if_valid(outline, min(detection.confidence, UNSURE_SCORE))
    _accept_leftovers(instances)
    _accept_tags(instances)

    progress(0.95, "Separating outlines")
    objects = [each for each in instances.objects.values() if not scene.is_border(each.ring)]
    result = postprocess_instances(objects, scene.typical_area, settings.body_only)
    for defect in find_photo_defects(pixels, np.array([each.geometry for each in result], object), scene.foreground):
        warnings.warn(PhotoWarning(defect.message), stacklevel=1)
    return result


def _exclude_within(detections: Sequence[Detection], shapes: Sequence[shapely.Geometry]) -> list[Detection]:
    """Return the `detections` of which less than half the body lies within `shapes`."""
    if not shapes:
        return list(detections)
    union = shapely.union_all(shapes)
    bodies = [detection.body_geometry for detection in detections]
    is_outside = shapely.area(shapely.intersection(bodies, union)) < shapely.area(bodies) / 2
    return list(compress(detections, is_outside))


def _accept_reliable(instances: InstanceSet, detections: Sequence[Detection]) -> list[tuple[Detection, RefinedContour]]:
    """Add the `detections` that need no second model, and return the others with their snapped outlines."""
    distances = [
        max(2, np.clip(SNAP_FRACTION * each.size / each.pixel_size, *SNAP_RANGE) * each.pixel_size)
        for each in detections
    ]
    outlines = instances.scene.snap_rings([detection.body_ring for detection in detections], distances)
    beside_remnant, unsure = _find_beside_remnants(instances.scene, detections), []
    for index, (detection, outline) in enumerate(zip(detections, outlines, strict=True)):
        is_large = detection.size > MIN_RELIABLE_SIZE * detection.pixel_size and not instances.is_too_small(
            outline.ring
        )
        score = (1 + detection.confidence) / 2  # on SAM's scale, which gives a clean outline about 0.95
        if is_large and detection.body is not None:
            instances.add(outline.ring, score, detection.geometry)  # SAM would outline the tuft as an object
        elif (
            is_large
            and index not in beside_remnant
            and detection.confidence > CONFIDENT_SCORE
            and outline.clear_edge_fraction > MIN_EDGE_FRACTION
            and np.less(contours.compute_relative_defects(outline.ring), MAX_DEFECT_DEPTHS).all()
        ):
            instances.add(outline.ring, score)
        else:
            unsure.append((detection, outline))
    return unsure


def _find_beside_remnants(scene: Scene, detections: Sequence[Detection]) -> set[int]:
    """Return the indexes of the `detections` that a speck of foreground without an outline touches."""
    foreground = scene.foreground
    uncovered = foreground.mask > cv2.dilate(foreground.is_outlined.view(np.uint8), _CROSS)
    remnants = [
        shapely.multipoints((outline[:, 0] + 0.5) * scene.cell_size)
        for outline, _ in find_connected_components(uncovered & foreground.is_plain, 0)
        if cv2.contourArea(outline) > 1
        and contours.compute_length_and_width(outline)[0] * scene.cell_size < MAX_REMNANT_LENGTH * scene.min_length
    ]
    tree = shapely.STRtree([detection.geometry for detection in detections])
    return set(tree.query(np.array(remnants, object), "dwithin", 3 * scene.cell_size)[1].tolist())


def _accept_leftovers(instances: InstanceSet) -> None:
    """Add the foreground that neither model outlined, where it has a clear edge, as a thin straw has."""
    scene = instances.scene
    components = find_connected_components(instances.find_uncovered_mask(), scene.min_length / scene.cell_size)
    leftovers = [(outline[:, 0] + 0.5) * scene.cell_size for outline, _ in components]
    leftovers = [ring for ring in leftovers if contours.compute_relative_defects(ring)[1] < MAX_LEFTOVER_DEFECT_DEPTH]
    for outline in _snap_to_clear_edges(scene, leftovers):
        instances.add_if_valid(outline, UNSURE_SCORE)


def _accept_tags(instances: InstanceSet) -> None:
    """Add each wide, plain region with a clear edge: a tag or a stone, and not a reflection."""
    scene = instances.scene
    points = shapely.points(np.reshape([each.ring[0] for each in instances.objects.values()], (-1, 2)))
    for outline in _snap_to_clear_edges(scene, scene.foreground.secondary_outlines):
        if shapely.contains(shapely.polygons(outline.ring), points).sum() <= MAX_OBJECTS_ON_TAG:
            instances.add(outline.ring, UNSURE_SCORE)


def _snap_to_clear_edges(scene: Scene, outlines: Sequence[Ring]) -> list[RefinedContour]:
    """Snap `outlines` that were traced on the foreground's grid, and return those that lie on a clear edge."""
    snapped = scene.snap_rings(outlines, [2 * scene.cell_size + 1] * len(outlines))
    return [outline for outline in snapped if outline.clear_edge_fraction > MIN_LEFTOVER_EDGE_FRACTION]
