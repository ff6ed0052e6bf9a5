"""Builds outlines from colour, which gives a leaf's edge, and SAM's masks, which assign leaves and add non-
green parts.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from shapely import MultiPolygon
from skimage.measure import label

from labeling.geometry import PixelBox
from labeling.masks import Mask, trace_smooth
from labeling.photo import Pixels
from labeling.recipes.vegetation.analysis import AnalyzedImage
from labeling.recipes.vegetation.mosaic import MaskPrediction
from labeling.recipes.vegetation.regions import Labels, Region, extract_regions, propagate_labels, to_label_image

_TRUSTED_IOU = 0.6  # with the plant's green; below it SAM took one leaf, the pot or two plants
_MAX_HOLE_FRACTION = 0.001  # of a plant's area
_MIN_PART_FRACTION = 0.03  # of a plant's area
_COLOUR_BINS = 12
_MIN_COLOUR_RATIO = 10  # times as common under SAM's mask as on the ground around it


def build_outlines(
    view: AnalyzedImage, plants: Sequence[Region], predictions: Sequence[MaskPrediction], by_colour: bool
) -> list[MultiPolygon]:
    """Return a possibly empty outline for each of `plants`, the initial estimates of their green pixels.

    Without `by_colour`, the outlines are SAM's `predictions` alone.
    """
    boxes = [
        _compute_union_box(plant, prediction, view.pixels)
        for plant, prediction in zip(plants, predictions, strict=True)
    ]
    masks = [Region(box, prediction.to_mask(box)) for box, prediction in zip(boxes, predictions, strict=True)]
    if not by_colour:
        return [_trace_region(mask) for mask in masks]
    initial_labels = to_label_image(plants, view.pixels.shape)
    for number, mask in enumerate(masks, 1):
        own = initial_labels[mask.window] == number
        if (own & mask.mask).sum() < _TRUSTED_IOU * (own | mask.mask).sum():
            masks[number - 1] = Region(mask.box, own)
    owners = _assign_pixels(view.clusters, initial_labels, masks)
    for number, mask in enumerate(masks, 1):
        here = owners[mask.window]
        here[_add_non_green_parts(view, mask, here == number) & (here == 0)] = number
    shapes = {
        int(owners[plant.window].flat[plant.mask.argmax()]): _trace_region(plant) for plant in extract_regions(owners)
    }
    return [shapes.get(number, MultiPolygon()) for number in range(1, len(plants) + 1)]


def _compute_union_box(plant: Region, prediction: MaskPrediction, pixels: Pixels) -> PixelBox:
    left, top = np.minimum(plant.box[:2], prediction.square[:2]).clip(0).tolist()
    right, bottom = np.minimum(np.maximum(plant.box[2:], prediction.square[2:]), pixels.shape[1::-1]).tolist()
    return left, top, right, bottom


def _assign_pixels(clusters: Sequence[Region], initial_labels: Labels, masks: Sequence[Region]) -> Labels:
    """Return a label image in which a pixel of touching plants is reassigned if exactly one of `masks` covers it."""
    mask_counts = np.zeros(initial_labels.shape, np.uint8)
    for mask in masks:
        mask_counts[mask.window] += mask.mask
    unique_labels, owners = to_label_image(masks, initial_labels.shape) * (mask_counts == 1), initial_labels.copy()
    for cluster in clusters:
        initial, green = initial_labels[cluster.window], cluster.mask & (initial_labels[cluster.window] > 0)
        if len(members := np.unique(initial[green])) > 1:
            seeds = (
                np.where(np.isin(unique_labels[cluster.window], members), unique_labels[cluster.window], initial)
                * green
            )
            owners[cluster.window][green] = propagate_labels(_remove_small_parts(seeds), green)[green]
    return owners


def _remove_small_parts(seeds: Labels) -> Labels:
    parts = label(seeds)
    return seeds * (np.bincount(parts.ravel())[parts] > _MIN_PART_FRACTION * np.bincount(seeds.ravel())[seeds])


def _add_non_green_parts(view: AnalyzedImage, mask: Region, green: Mask) -> Mask:
    """Return `green` with the attached parts of `mask` that are pale stalks, or have a colour that is rare on the
    ground.
    """
    is_leaf, max_hole_area = view.cover.leaves[mask.window], round(_MAX_HOLE_FRACTION * green.sum())
    levels = view.pixels[mask.window].astype(np.int32) * _COLOUR_BINS // 256
    colours = np.ravel_multi_index(tuple(levels.transpose(2, 0, 1)), (_COLOUR_BINS,) * 3)
    under, around = (
        np.bincount(colours[where & ~is_leaf], minlength=_COLOUR_BINS**3) for where in (mask.mask, ~mask.mask)
    )
    patches = mask.mask & (view.cover.stalks[mask.window] | (under > _MIN_COLOUR_RATIO * around)[colours])
    # Exclude the border of mixed pixels around every leaf.
    rim = cv2.dilate(green.view(np.uint8), np.ones((3, 3))).view(bool)
    joined = cv2.dilate((patches & ~rim).view(np.uint8), np.ones((3, 3))).view(bool) & patches | green
    parts = label(joined)
    attached = np.isin(parts, np.unique(parts[green]))
    gaps = label(~attached, connectivity=1)
    return attached | (mask.mask & (np.bincount(gaps.ravel())[gaps] <= max_hole_area))


def _trace_region(plant: Region) -> MultiPolygon:
    return trace_smooth(cv2.GaussianBlur(plant.mask - np.float32(0.5), (0, 0), 0.6), plant.box[:2], tolerance=0.3)
