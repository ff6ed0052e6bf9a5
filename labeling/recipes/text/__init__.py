"""The wheat paper's recipe: a text detector proposes boxes on each patch, and SAM outlines them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely

from labeling.instances import Instance
from labeling.merging import merge_tiles, suppress_overlapping
from labeling.models.protocols import Detections, Detector, Hint, Segmenter
from labeling.models.registry import detectors, segmenters
from labeling.photo import Pixels
from labeling.progress import Progress, ignore_progress, scale_progress
from labeling.recipes.text import boxes, patches
from labeling.recipes.text.settings import TextSettings
from labeling.tiling import Tile

__all__ = ["TextSettings", "find_objects"]

SEAM_MARGIN = 0.004  # of a patch's side: one cell of SAM's masks
_MIN_OUTLINE_SCORE = 0.5
_LENGTHS_PER_PHOTO = 40  # assumed when there is no detector


def find_objects(pixels: Pixels, settings: TextSettings, progress: Progress = ignore_progress) -> list[Instance]:
    size, loading = (pixels.shape[1], pixels.shape[0]), scale_progress(progress, 0, 0.05)
    loading(0, "Loading the models")
    detector = (
        detectors.load(settings.detector, settings.detector_model, loading) if settings.find == "prompts" else None
    )
    segmenter = segmenters.load(settings.segmenter, settings.segmenter_model, loading)
    length = _estimate_object_length(detector, pixels, settings, loading)
    tiles = patches.compute_layout(size, settings, length)

    if detector:
        found = _segment_prompted_objects(detector, segmenter, pixels, tiles, settings, progress)
    else:
        found = (
            patches.segment_point_grid(segmenter, pixels, tile, length)
            for tile in _iter_with_progress(tiles, scale_progress(progress, 0.05, 0.9), "Outlining")
        )
    side = max(max(tile.size) for tile in tiles)

    def complete_pieces(pieces: list[Instance]) -> list[Instance]:
        return patches.complete_truncated_objects(segmenter, pixels, pieces, side, scale_progress(progress, 0.9, 1))

    views = zip(tiles, map(suppress_overlapping, found), strict=True)
    merged = merge_tiles(views, max(2, SEAM_MARGIN * side), complete_pieces if settings.tiling == "overlap" else None)
    return [
        instance
        for instance in suppress_overlapping(merged)
        if _compute_length(instance) >= (settings.smallest_object or 0)
    ]


def _compute_length(instance: Instance) -> float:
    return 2 * shapely.minimum_bounding_radius(instance.geometry)


def _estimate_object_length(
    detector: Detector | None, pixels: Pixels, settings: TextSettings, progress: Progress
) -> float:
    if settings.object_size:
        return settings.object_size
    is_laid_out = settings.columns and settings.rows and (settings.overlap is not None or settings.tiling == "stitch")
    if detector is None or is_laid_out or settings.tiling == "whole":
        return max(pixels.shape[:2]) / _LENGTHS_PER_PHOTO
    progress(1, "Measuring the objects")
    return boxes.estimate_length(detector, pixels, [phrase for _, phrase in settings.parse_prompts()])


def _segment_prompted_objects(
    detector: Detector,
    segmenter: Segmenter,
    pixels: Pixels,
    tiles: list[Tile],
    settings: TextSettings,
    progress: Progress,
) -> Iterator[list[Instance]]:
    """Yield each tile's labelled instances.

    Detection runs on all tiles first, since the threshold may depend on all.
    """
    names, phrases = zip(*settings.parse_prompts(), strict=True)
    searching, outlining = scale_progress(progress, 0.05, 0.3), scale_progress(progress, 0.3, 0.9)
    by_tile = [
        boxes.detect_boxes(detector, tile.crop(pixels), phrases)
        for tile in _iter_with_progress(tiles, searching, "Searching")
    ]
    thresholds = [
        settings.threshold or _compute_threshold(detector, by_prompt) for by_prompt in zip(*by_tile, strict=True)
    ]
    for tile, by_prompt in zip(_iter_with_progress(tiles, outlining, "Outlining"), by_tile, strict=True):
        chosen = [
            (Hint(box=box.tolist()), name, float(score))
            for name, found, threshold in zip(names, by_prompt, thresholds, strict=True)
            for box, score in zip(found.boxes_xyxy, found.scores, strict=True)
            if score >= threshold
        ]
        outlines = patches.segment_tile(segmenter, pixels, tile, [hint for hint, _, _ in chosen])
        # A box around background or a cluster gives an outline with a low segmenter score.
        yield [
            replace(found, label=name, score=score)
            for found, (_, name, score) in zip(outlines, chosen, strict=True)
            if found.score is None or found.score >= _MIN_OUTLINE_SCORE
        ]


def _compute_threshold(detector: Detector, by_tile: tuple[Detections, ...]) -> float:
    scores = np.concatenate([found.scores for found in by_tile])
    return detector.threshold(scores) if len(scores) else 1


def _iter_with_progress(tiles: list[Tile], progress: Progress, activity: str) -> Iterator[Tile]:
    for done, tile in enumerate(tiles):
        progress(done / len(tiles), f"{activity} patch {done + 1} of {len(tiles)}")
        yield tile
