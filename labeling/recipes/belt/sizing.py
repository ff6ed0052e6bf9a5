"""Estimates how large a photo's objects are, and so finds the scale to run the network at.

A size is the square root of an area, in photo pixels unless stated. The parameters were set on composed belts
and on the reference photos.
"""

import math
from itertools import pairwise

import numpy as np

from labeling.progress import Progress
from labeling.recipes.belt.decoding import Detection
from labeling.recipes.belt.refinement import refine_small_detections, select_uncovered
from labeling.recipes.belt.scanning import Scanner

TARGET_SIZE = 32  # network pixels: the middle of the range that it was trained on
MAX_RELIABLE_SIZE = 64  # network pixels; a coarser scan sees a larger object better
SIZE_PER_LENGTH = 0.62  # of a wheat grain, for a size hint that is given as a length
PREVIEW_SIDES = (80, 240, 720)  # network pixels along the photo's longer side, in the scans that estimate the size
MIN_PIXEL_SIZE = 0.4  # photo pixels per network pixel; enlarging further shows nothing new
MAX_SCALE_ERROR = 1.45  # the factor between two scales at which one scan serves for both
MIN_SCORE, MIN_VOTE_SCORE, CONFIDENT_SCORE = 0.4, 0.6, 0.75  # to be kept, to count for the size, to need no SAM
MAX_LARGE_OVERLAP, MAX_PIECE_OVERLAP = 0.2, 0.5  # of a detection's area, with those of another scan
DEFAULT_SCAN_PIXELS = 4e6  # network pixels of the scan, where the previews show no object: those of a typical belt
MAX_SCAN_PIXELS = 64e6  # bounds the time, at about half a minute on two cores
_MAX_SCAN_COUNT = 3

Scans = dict[float, list[Detection]]  # by pixel size


def detect_objects(scanner: Scanner, object_length: float | None, progress: Progress) -> list[Detection]:
    """Return each object once, from the scan whose scale suits it. `object_length` replaces the estimate."""
    pixel_size, scans = _scan_at_object_scale(scanner, object_length, progress)
    detections, *coarser_scans = _select_by_scale(scans, pixel_size)
    for coarser in coarser_scans:
        # A large object replaces the unsure pieces that a finer scan made of it.
        confident = [each for each in detections if each.confidence >= CONFIDENT_SCORE]
        unsure = [each for each in detections if each.confidence < CONFIDENT_SCORE]
        if large := [each for each in coarser if each.confidence >= CONFIDENT_SCORE]:
            detections = confident + select_uncovered(large, confident, MAX_LARGE_OVERLAP)
            detections += select_uncovered(unsure, detections, MAX_PIECE_OVERLAP)
    return [each for each in refine_small_detections(scanner, detections) if each.confidence > MIN_SCORE]


def _scan_at_object_scale(scanner: Scanner, object_length: float | None, progress: Progress) -> tuple[float, Scans]:
    """Return the pixel size that suits the typical object, and the scans made on the way, which include that one."""
    pixel_count = math.prod(scanner.photo_size)
    min_pixel_size = max(MIN_PIXEL_SIZE, math.sqrt(pixel_count / MAX_SCAN_PIXELS))
    preview_sizes = {max(min_pixel_size, max(scanner.photo_size) / side) for side in PREVIEW_SIDES}
    scans = {pixel_size: scanner.scan_photo(pixel_size) for pixel_size in preview_sizes}
    for _ in range(_MAX_SCAN_COUNT):
        size = object_length * SIZE_PER_LENGTH if object_length else _estimate_size(scans)
        default_pixel_size = min(*scans, max(1, math.sqrt(pixel_count / DEFAULT_SCAN_PIXELS)))
        pixel_size = max(min_pixel_size, size / TARGET_SIZE if size else default_pixel_size)
        nearest = min(scans, key=lambda scanned: abs(math.log(scanned / pixel_size)))
        if 1 / MAX_SCALE_ERROR < pixel_size / nearest < MAX_SCALE_ERROR:
            return nearest, scans
        scans[pixel_size] = scanner.scan_photo(pixel_size, progress)
    return pixel_size, scans


def _select_by_scale(scans: Scans, finest: float) -> list[list[Detection]]:
    """Return for each scan from pixel size `finest` upwards the objects that are too large for the one before it."""
    pixel_sizes = sorted(pixel_size for pixel_size in scans if pixel_size >= finest)
    return [
        [detection for detection in scans[pixel_size] if detection.size >= MAX_RELIABLE_SIZE * finer]
        for finer, pixel_size in pairwise([0, *pixel_sizes])
    ]


def _estimate_size(scans: Scans) -> float | None:
    """Return the median size, weighted by size, so that neither dust nor one tag decides it."""
    pixel_sizes = sorted(scans)
    sizes = [
        detection.size
        for pixel_size, detections in zip(pixel_sizes, _select_by_scale(scans, pixel_sizes[0]), strict=True)
        for detection in detections
        if detection.confidence > MIN_VOTE_SCORE and detection.size < MAX_RELIABLE_SIZE * pixel_size
    ]
    return float(np.quantile(sizes, 0.5, weights=sizes, method="inverted_cdf")) if sizes else None
