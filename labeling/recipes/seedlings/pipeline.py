"""The steps of the seedlings recipe on one image."""

from itertools import chain

import numpy as np
from skimage.measure import label

from labeling.instances import Instance
from labeling.models.protocols import Hint
from labeling.progress import Progress, scale_progress
from labeling.recipes.seedlings import SeedlingsSettings
from labeling.recipes.vegetation.analysis import AnalyzedImage
from labeling.recipes.vegetation.mosaic import iter_mosaic_cells, load_network
from labeling.recipes.vegetation.outlines import build_outlines
from labeling.recipes.vegetation.regions import extract_regions
from labeling.recipes.vegetation.splitting import split_clusters


def find_seedlings(settings: SeedlingsSettings, image: AnalyzedImage, progress: Progress) -> list[Instance]:
    network = load_network(settings, scale_progress(progress, 0.05, 0.1))
    if settings.components == "plants":
        plants = list(chain.from_iterable(split_clusters(image.clusters, image.plant_width)))
    else:
        plants = [part for cluster in image.clusters for part in extract_regions(label(cluster.mask), cluster.box[:2])]

    predictions, boxes = [], [plant.box for plant in plants]
    for plant, cell in zip(
        plants, iter_mosaic_cells(network, image.pixels, boxes, scale_progress(progress, 0.1, 1)), strict=True
    ):
        point = cell.from_photo(np.add(plant.centre_xy, 0.5).tolist())
        predictions.append(cell.predict_mask(Hint(points=[point.tolist()], labels=[1]), cell.crop_mask(plant)))
    shapes = build_outlines(image, plants, predictions, settings.edges == "colour")
    return [Instance(shape, score=prediction.score) for shape, prediction in zip(shapes, predictions, strict=True)]
