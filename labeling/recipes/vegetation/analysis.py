"""Prepares the images that a plant recipe processes: the photo, downscaled if large, or its tiles if the plants are
small.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely

from labeling.geometry import as_multipolygon
from labeling.instances import Instance
from labeling.merging import merge_tiles
from labeling.photo import Pixels
from labeling.progress import Progress, scale_progress
from labeling.recipes.vegetation.clustering import find_clusters
from labeling.recipes.vegetation.colour import remove_colour_cast
from labeling.recipes.vegetation.regions import Region
from labeling.recipes.vegetation.settings import VegetationSettings
from labeling.recipes.vegetation.splitting import estimate_plant_width
from labeling.recipes.vegetation.thresholding import VegetationMasks, segment_vegetation
from labeling.tiling import cover

MAX_SIDE = 4096  # bounds the memory
_MIN_PLANT_WIDTH = 128  # the plant width, in pixels, that preserves narrow leaves
_OVERLAP = 4 * _MIN_PLANT_WIDTH
_SEAM_MARGIN = 3


@dataclass(frozen=True)
class AnalyzedImage:
    pixels: Pixels  # without the colour cast
    cover: VegetationMasks
    clusters: list[Region]
    plant_width: float | None  # if the user gave it


Finder = Callable[[AnalyzedImage, Progress], list[Instance]]


def analyze_image(pixels: Pixels, settings: VegetationSettings, scale: float = 1) -> AnalyzedImage:
    """Return the vegetation masks and clusters of `pixels`, which are `scale` times the size that `settings`
    refer to.
    """
    pixels = remove_colour_cast(pixels)
    green = segment_vegetation(pixels)
    min_length, width = (size and size * scale for size in (settings.smallest_object, settings.object_size))
    return AnalyzedImage(pixels, green, find_clusters(green, min_length, width), width)


def find_plants_in_photo(
    pixels: Pixels, settings: VegetationSettings, find: Finder, progress: Progress
) -> list[Instance]:
    """Return the instances from `find`, in photo coordinates. `find` is not called for an image without vegetation."""
    progress(0, "Looking for green")
    scale = min(1, MAX_SIDE / np.sqrt(pixels.shape[0] * pixels.shape[1]))
    image = analyze_image(_downscale_image(pixels, scale), settings, scale)
    width = image.plant_width or (estimate_plant_width(image.clusters) if image.clusters else 1)
    if scale == 1 or width >= _MIN_PLANT_WIDTH:
        return _transform_instances(find(image, progress) if image.clusters else [], 1 / scale)

    scale = min(1, scale * _MIN_PLANT_WIDTH / width)
    pixels, found = _downscale_image(pixels, scale), []
    tiles = cover((pixels.shape[1], pixels.shape[0]), MAX_SIDE, _OVERLAP)
    for done, tile in enumerate(tiles):
        step = scale_progress(progress, done / len(tiles), (done + 1) / len(tiles))
        step(0, "Looking for green")
        image = analyze_image(tile.crop(pixels), settings, scale)
        found.append((tile, _transform_instances(find(image, step) if image.clusters else [], 1, tile.origin)))
    return _transform_instances(merge_tiles(found, _SEAM_MARGIN), 1 / scale)


def _downscale_image(pixels: Pixels, scale: float) -> Pixels:
    return pixels if scale == 1 else cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _transform_instances(plants: list[Instance], factor: float, offset_xy: tuple[int, int] = (0, 0)) -> list[Instance]:
    return [
        replace(plant, geometry=as_multipolygon(shapely.transform(plant.geometry, lambda xy: xy * factor + offset_xy)))
        for plant in plants
    ]
