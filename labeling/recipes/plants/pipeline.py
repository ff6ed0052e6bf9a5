"""The steps of the plants recipe on one image."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from labeling.instances import Instance
from labeling.models.protocols import Hint
from labeling.models.registry import detectors
from labeling.photo import Pixels
from labeling.progress import Progress, scale_progress
from labeling.recipes.plants import points
from labeling.recipes.plants.assignment import Plant, assign_regions
from labeling.recipes.plants.candidates import Candidates, detect_candidates, select_tiles
from labeling.recipes.plants.settings import PlantsSettings
from labeling.recipes.plants.suppression import Scores, suppress_boxes
from labeling.recipes.prompts import parse_prompts
from labeling.recipes.vegetation.analysis import AnalyzedImage
from labeling.recipes.vegetation.colour import compute_excess_green, compute_otsu_mask, enhance_green
from labeling.recipes.vegetation.mosaic import MaskPrediction, MosaicCell, iter_mosaic_cells, load_network
from labeling.recipes.vegetation.outlines import build_outlines
from labeling.recipes.vegetation.regions import Region, to_slices
from labeling.recipes.vegetation.splitting import estimate_plant_width, split_clusters


def find_plants(settings: PlantsSettings, image: AnalyzedImage, progress: Progress) -> list[Instance]:
    network = load_network(settings, scale_progress(progress, 0.05, 0.1))
    pixels = enhance_green(image.pixels) if settings.enhance_green else image.pixels
    green_regions = list(chain.from_iterable(split_clusters(image.clusters, image.plant_width)))
    candidates, scores = detect_scored_boxes(settings, image, pixels, green_regions, scale_progress(progress, 0.1, 0.6))
    best_first = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)].tolist()
    boxes = {index: tuple(candidates.boxes[index].tolist()) for index in best_first}
    plants = assign_regions(boxes, green_regions, pixels.shape, settings.mend_boxes)
    plants.sort(key=lambda plant: 0 if plant.candidate is None else -scores[plant.candidate])

    cells = iter_mosaic_cells(network, pixels, [plant.box for plant in plants], scale_progress(progress, 0.6, 1))
    predictions = list(_predict_masks(settings, plants, cells))
    shapes = build_outlines(image, [plant.green for plant in plants], predictions, settings.edges == "colour")
    names = [name for name, _ in parse_prompts(settings.prompts)]
    only_name = names[0] if len(set(names)) == 1 else None
    return [
        Instance(
            shape,
            only_name if plant.candidate is None else names[candidates.prompts[plant.candidate]],
            prediction.score,
        )
        for shape, plant, prediction in zip(shapes, plants, predictions, strict=True)
    ]


def detect_scored_boxes(
    settings: PlantsSettings, image: AnalyzedImage, pixels: Pixels, green_regions: list[Region], progress: Progress
) -> tuple[Candidates, Scores]:
    """Return the detector's boxes, and their scores after suppression."""
    detector = detectors.load(settings.detector, settings.detector_model, scale_progress(progress, 0, 0.1))
    tiles = select_tiles(image.cover.leaves, image.plant_width or estimate_plant_width(green_regions))
    phrases = [phrase for _, phrase in parse_prompts(settings.prompts)]
    found = detect_candidates(detector, pixels, tiles, phrases, settings.threshold, scale_progress(progress, 0.1, 1))
    # Where plants are few, Otsu's threshold splits the soil.
    green = compute_otsu_mask(compute_excess_green(pixels)) & image.cover.leaves
    return found, suppress_boxes(found.boxes, found.scores, green, settings.suppression, settings.beta)


def _predict_masks(
    settings: PlantsSettings, plants: Sequence[Plant], cells: Iterator[MosaicCell]
) -> Iterator[MaskPrediction]:
    """Yield SAM's mask for each of `plants`. The first plant supplies the reference feature for all."""
    reference, rng = None, np.random.default_rng(0)
    for plant, cell in zip(plants, cells, strict=True):
        box, green = cell.from_photo(plant.box), cell.crop_mask(plant.green)
        in_box = np.zeros_like(green)
        in_box[to_slices(tuple(box.round().astype(int).tolist()))] = True
        if reference is None:
            reference = points.compute_reference_feature(cell.features, green & in_box)

        if settings.hints == "box":
            positive, negative = [], []
        elif settings.point_rule == "entropy":
            is_high_entropy = points.compute_entropy_mask(cell.pixels)
            positive = points.sample_random_points(in_box & is_high_entropy, settings.positive_points, rng)
            negative = points.sample_random_points(in_box & ~is_high_entropy, settings.negative_points, rng)
        else:
            similarity, rule = points.compute_similarity_map(cell.features, reference, cell.side), settings.point_rule
            positive = points.select_points_by_similarity(
                similarity, in_box & green, settings.positive_points, rule, rng
            )
            negative = points.select_points_by_similarity(
                -similarity, in_box & ~green, settings.negative_points, rule, rng
            )
        needs_box = settings.hints != "points" or not positive
        yield cell.predict_mask(
            Hint(box.tolist() if needs_box else None, positive + negative, [1] * len(positive) + [0] * len(negative)),
            green,
        )
