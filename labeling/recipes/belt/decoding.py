"""Turns the network's dense maps into detections. It runs no model.

Its thresholds were chosen on composed belts and on the reference photos.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from shapely import MultiPolygon
from skimage.segmentation import watershed

from labeling.contours import Ring
from labeling.geometry import as_multipolygon, get_largest_part
from labeling.instances import Instance
from labeling.masks import Mask, trace_largest, trace_smooth
from labeling.models.belt_maps import Channel, Maps

Labels = NDArray[np.int32]  # (height, width): 0 on the background, else an instance's number

CORE_DEPTH = 0.55  # of `Channel.DEPTH`: each connected region above it starts one instance
MIN_PEAK_DEPTH = 0.2  # a lower local maximum also does, since a thin seed has no pixel as deep
MAX_INTERIOR_CONTACT = 0.25  # of `Channel.CONTACT`: pixels above it are assigned by the watershed
MIN_SEPARATION = 0.3  # mean `Channel.CONTACT` along the border of two instances, below which they are one
MIN_BODY_AREA = 5  # map pixels
APPENDAGE_THRESHOLD = 0.4  # below 0.5, since an awn may be narrower than a pixel
MIN_APPENDAGE_FRACTION = 0.04  # of the body's area; less is noise along its edge
MAX_BODY_APPENDAGE_PROBABILITY = 0.2  # the mean over a body
MIN_FAINT_PROBABILITY = 0.1  # of `Channel.BODY`; a typical belt has some 60 such peaks that are on no body
FAINT_RADIUS, FAINT_SCORE = 1.5, 0.2  # map pixels; the factor from probability to score, which keeps none by itself
ERROR_PENALTY = 2.5  # score lost per unit of the mean `Channel.ERROR`

_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, slots=True)
class Detection(Instance):
    """`geometry` is the whole object, with its appendages."""

    body: MultiPolygon | None = None  # None if the object has no appendages
    pixel_size: float = 1  # photo pixels per pixel of the maps that it was decoded from

    @property
    def confidence(self) -> float:
        """The `score`, which a detection always has."""
        return self.score or 0

    @property
    def body_geometry(self) -> MultiPolygon:
        return self.geometry if self.body is None else self.body

    @property
    def body_ring(self) -> Ring:
        return shapely.get_coordinates(get_largest_part(self.body_geometry).exterior)[:-1]

    @property
    def size(self) -> float:
        """The square root of the body's area, in photo pixels."""
        return self.body_geometry.area**0.5


def decode_maps(maps: Maps, origin_xy: tuple[float, float] = (0, 0), pixel_size: float = 1) -> list[Detection]:
    """Return the objects in `maps`, whose corner is at `origin_xy` in the photo, in photo coordinates."""
    bodies = _merge_unseparated(_label_bodies(maps), maps[Channel.CONTACT])
    bodies, wholes = _attach_appendages(bodies, maps)
    areas = np.bincount(bodies.ravel(), minlength=wholes.max() + 1)
    whole_areas = areas if wholes is bodies else np.bincount(wholes.ravel())

    detections = []
    for label, box in enumerate(ndimage.find_objects(wholes), 1):
        if box is None or areas[label] < MIN_BODY_AREA:
            continue
        window = tuple(slice(max(0, span.start - 1), span.stop + 1) for span in box)
        origin = origin_xy[0] + window[1].start * pixel_size, origin_xy[1] + window[0].start * pixel_size
        inside = bodies[window] == label
        body = trace_largest(_sign_margins(maps[Channel.BODY][window] - 0.5, inside), origin, pixel_size)
        score = maps[Channel.BODY][window][inside].mean() - ERROR_PENALTY * maps[Channel.ERROR][window][inside].mean()
        if whole_areas[label] - areas[label] > MIN_APPENDAGE_FRACTION * areas[label] + MIN_BODY_AREA:
            field = _sign_margins(maps[Channel.OBJECT][window] - APPENDAGE_THRESHOLD, wholes[window] == label)
            whole = trace_smooth(field, origin, pixel_size)
            detections.append(Detection(whole, score=float(score), body=body, pixel_size=pixel_size))
        else:
            detections.append(Detection(body, score=float(score), pixel_size=pixel_size))
    return detections + _find_faint_peaks(maps, (areas >= MIN_BODY_AREA)[bodies] & (bodies > 0), origin_xy, pixel_size)


def _sign_margins(margins: NDArray[np.float32], inside: Mask) -> NDArray[np.float32]:
    """Return a field that is positive exactly on `inside`, and as far from 0 as `margins`, for a sub-pixel outline."""
    magnitudes = np.abs(margins) + 1e-3
    return np.where(inside, magnitudes, -magnitudes)


def _find_faint_peaks(maps: Maps, is_body: Mask, origin_xy: tuple[float, float], pixel_size: float) -> list[Detection]:
    """Return a square with a low score at each peak outside `is_body`: a black seed in a shadow, or mere dust."""
    probability = maps[Channel.BODY]
    is_peak = probability >= np.maximum(cv2.dilate(probability, _SQUARE), MIN_FAINT_PROBABILITY)
    rows, columns = np.nonzero(is_peak > cv2.dilate(is_body.view(np.uint8), _SQUARE))
    centers = (np.column_stack([columns, rows]) + 0.5) * pixel_size + origin_xy
    squares = shapely.box(*(centers - FAINT_RADIUS * pixel_size).T, *(centers + FAINT_RADIUS * pixel_size).T)
    return [
        Detection(as_multipolygon(square), score=score, pixel_size=pixel_size)
        for square, score in zip(squares, (FAINT_SCORE * probability[rows, columns]).tolist(), strict=True)
    ]


def _label_bodies(maps: Maps) -> Labels:
    """Return one instance for each core of the depth map. A long or waisted body may get several."""
    depth, contact = maps[Channel.DEPTH], maps[Channel.CONTACT]
    is_body = maps[Channel.BODY] > 0.5
    is_peak = (depth >= cv2.dilate(depth, np.ones((7, 7), np.uint8))) & (depth > MIN_PEAK_DEPTH)
    is_core = is_body & (is_peak | (depth > CORE_DEPTH))
    core_count, cores = cv2.connectedComponents(is_core.view(np.uint8), connectivity=4)

    # The watershed is slow, so a region with a single core is labelled at once.
    is_interior = is_core | (is_body & (contact < MAX_INTERIOR_CONTACT))
    region_count, regions = cv2.connectedComponents(is_interior.view(np.uint8), connectivity=4)
    region_of_core = np.zeros(core_count, np.int32)
    region_of_core[cores[is_core]] = regions[is_core]
    core_of_region = np.zeros(region_count, np.int32)
    core_of_region[region_of_core] = np.arange(core_count)
    core_of_region[np.bincount(region_of_core, minlength=region_count) != 1] = 0
    return _grow_labels(np.maximum(cores, core_of_region[regions]), is_body, contact - depth)


def _grow_labels(labels: Labels, mask: Mask, elevation: NDArray[np.float32]) -> Labels:
    """Return `labels` extended over `mask` by a watershed of `elevation`."""
    is_unlabeled = mask & (labels == 0)
    if not is_unlabeled.any():
        return labels
    active = cv2.dilate(is_unlabeled.view(np.uint8), _SQUARE).view(bool) & (is_unlabeled | (labels > 0))
    return np.maximum(labels, watershed(elevation, labels * active, mask=active))


def _merge_unseparated(labels: Labels, contact: NDArray[np.float32]) -> Labels:
    """Return `labels` with one number for neighbours whose border the network does not see as a contact."""
    pairs, strengths = [], []
    for first, second in ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])):
        border = np.nonzero((labels[first] != labels[second]) & (labels[first] > 0) & (labels[second] > 0))
        pairs.append(np.sort([labels[first][border], labels[second][border]], axis=0))
        strengths.append(np.maximum(contact[first][border], contact[second][border]))
    neighbors, pair_indexes = np.unique(np.hstack(pairs), axis=1, return_inverse=True)
    separation = np.bincount(pair_indexes, np.hstack(strengths)) / np.bincount(pair_indexes)
    joined = neighbors[:, separation < MIN_SEPARATION]
    if not joined.size:
        return labels
    graph = coo_array((np.ones(joined.shape[1]), tuple(joined)), shape=(labels.max() + 1,) * 2)
    return connected_components(graph, directed=False)[1][labels]


def _attach_appendages(bodies: Labels, maps: Maps) -> tuple[Labels, Labels]:
    """Return the true `bodies`, and the same extended over the tufts, hairs and legs that are connected to each."""
    probability = maps[Channel.OBJECT] - maps[Channel.BODY]
    is_appendage = probability > APPENDAGE_THRESHOLD
    if not is_appendage.any():
        return bodies, bodies
    # The dense root of a tuft can pass for a body.
    is_body = bodies > 0
    means = np.bincount(bodies[is_body], probability[is_body], 1) / np.bincount(bodies[is_body], minlength=1).clip(1)
    is_root = (means > MAX_BODY_APPENDAGE_PROBABILITY)[bodies]
    bodies, is_appendage = np.where(is_root, 0, bodies), is_appendage | is_root
    # This closes the ring where the body's probability falls and the appendage's rises.
    is_between = cv2.dilate(is_appendage.view(np.uint8), _SQUARE, iterations=2) & cv2.dilate(
        is_body.view(np.uint8), _SQUARE, iterations=2
    )
    distance = cv2.distanceTransform((bodies == 0).view(np.uint8), cv2.DIST_L2, 3)
    return bodies, _grow_labels(bodies, is_appendage | is_between.view(bool), distance)
