"""Assigns green regions to boxes, and corrects the boxes so that each plant has exactly one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from skimage.measure import label

from labeling.geometry import PixelBox
from labeling.recipes.vegetation.regions import (
    Labels,
    Region,
    extract_regions,
    propagate_labels,
    to_label_image,
    to_slices,
)
from labeling.recipes.vegetation.thresholding import compute_weighted_median

_MIN_WHOLE_FRACTION = 0.7  # of a green region; a box that contains less covers only a part of it
_MIN_PLANT_FRACTION = 0.4  # of a typical plant's green; a smaller part of a shared region is not a plant
_MIN_MULTI_PLANT_RATIO = 1.3  # typical plants' green; a smaller region is one plant
_MAX_BOX_AREA_RATIO = 2  # a box this many times as large as its plant's, or as small, misleads SAM


@dataclass(frozen=True)
class Plant:
    box: PixelBox
    green: Region
    candidate: int | None  # None if the detector missed it


def assign_regions(
    boxes: dict[int, PixelBox], green_regions: Sequence[Region], shape: tuple[int, ...], mend: bool
) -> list[Plant]:
    """Return the plants, given `boxes` by candidate index, best first, and `green_regions` from colour alone.

    A box takes the region that it overlaps most, and boxes with one region split it. A box without green is dropped.
    With `mend`, wrong boxes are corrected and missed plants are added.
    """
    numbers, plants_by_region = (
        _merge_detached_leaves(to_label_image(green_regions, shape), boxes.values()),
        defaultdict(list),
    )
    for candidate, box in boxes.items():
        inside = numbers[to_slices(box)]
        if inside.any():
            number = int(np.bincount(inside[inside > 0]).argmax())
            plants_by_region[number].append(Plant(box, Region(box, inside == number), candidate))

    areas = np.array([max(plant.green.area for plant in plants) for plants in plants_by_region.values()] or [1])
    typical, plants, missed = compute_weighted_median(areas, areas), [], []
    for number, region in enumerate(extract_regions(numbers), 1):
        shared = _split_region(
            region, _correct_boxes(region, plants_by_region[number], typical) if mend else plants_by_region[number]
        )
        plants += shared
        if mend and not shared:
            missed.append(Plant(region.box, region, None))
    return plants + missed


def _merge_detached_leaves(numbers: Labels, boxes: Iterable[PixelBox]) -> Labels:
    """Return `numbers` with each small region that has no box merged into the plant whose box contains it."""
    areas = np.bincount(numbers.ravel())[1:]
    overlaps = [np.bincount(numbers[to_slices(box)].ravel(), minlength=len(areas) + 1)[1:] for box in boxes]
    main_labels, joined = [counts.argmax() for counts in overlaps], np.arange(len(areas))
    has_box = np.isin(
        joined, [main_label for main_label, counts in zip(main_labels, overlaps, strict=True) if counts.any()]
    )
    for main_label, counts in zip(main_labels, overlaps, strict=True):
        joined[
            ~has_box & (counts >= _MIN_WHOLE_FRACTION * areas) & (areas < _MIN_PLANT_FRACTION * counts[main_label])
        ] = main_label
    return np.append(0, np.unique(joined, return_inverse=True)[1] + 1).astype(np.int32)[numbers]


def _correct_boxes(region: Region, plants: list[Plant], typical_area: float) -> list[Plant]:
    """Return `plants` without boxes around a leaf or a part, and with new boxes for the uncovered rest of `region`."""
    if whole := [plant for plant in plants if plant.green.area >= _MIN_WHOLE_FRACTION * region.area]:
        fits = 1 / _MAX_BOX_AREA_RATIO < whole[0].green.mask.size / region.mask.size < _MAX_BOX_AREA_RATIO
        return [whole[0] if fits else replace(whole[0], box=region.box)]
    if region.area < _MIN_MULTI_PLANT_RATIO * typical_area:
        return [replace(plant, box=region.box) for plant in plants[:1]]
    min_area = _MIN_PLANT_FRACTION * typical_area
    plants = [plant for plant in plants if plant.green.area > min_area and not plant.green.is_one_leaf]
    if not plants:
        return []
    rest = region.mask.copy()
    for plant in plants:
        rest[to_slices(_to_region_coordinates(plant.box, region))] = False
    others = [
        part for part in extract_regions(label(rest), region.box[:2]) if part.area > min_area and not part.is_one_leaf
    ]
    plants += [Plant(part.box, part, None) for part in others]
    return plants if len(plants) > 1 else [replace(plants[0], box=region.box)]


def _split_region(region: Region, plants: list[Plant]) -> list[Plant]:
    """Assign each pixel of `region` to the plant whose centre is geodesically nearest."""
    if len(plants) < 2:
        return [replace(plant, green=region) for plant in plants]
    seeds = np.zeros(region.mask.shape, np.int32)
    for number, plant in reversed(list(enumerate(plants, 1))):
        x, y = np.subtract(plant.green.centre_xy, region.box[:2])
        seeds[y, x] = number
    parts = extract_regions(propagate_labels(seeds, region.mask), region.box[:2])
    return [replace(plants[number - 1], green=part) for number, part in zip(np.unique(seeds)[1:], parts, strict=True)]


def _to_region_coordinates(box: PixelBox, region: Region) -> PixelBox:
    left, top, right, bottom = np.subtract(box, region.box[:2] * 2).clip(0).tolist()
    return left, top, right, bottom
