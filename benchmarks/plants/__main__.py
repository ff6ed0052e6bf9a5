"""The plant papers' ablations on drawn trays and seedling rows: `python -m benchmarks.plants`."""

import argparse
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import shapely

from benchmarks.plants.memoization import memoize_models
from labeling.geometry import as_multipolygon
from labeling.instances import Instance
from labeling.metrics import Report, pair_up, summarize
from labeling.progress import ignore_progress
from labeling.recipes import prelabel
from labeling.recipes.plants import PlantsSettings
from labeling.recipes.plants.pipeline import detect_scored_boxes
from labeling.recipes.vegetation.analysis import analyze_image
from labeling.recipes.vegetation.colour import enhance_green
from labeling.recipes.vegetation.splitting import split_clusters
from tests.support.plant_scenes import Scene, draw_rows, draw_tray

DETECTOR = "owl-vit"
GROWTHS = {"apart": 0.7, "some touching": 1.05, "crowded": 1.25}  # a plant's width, in distances between plants
POT = 200
AS_PUBLISHED = {"mend_boxes": False, "edges": "sam"}


def draw_trays(growth: float, seeds: range) -> list[Scene]:
    return [draw_tray(seed, 2 + seed % 4, 3, POT, growth, unusual=0.05) for seed in seeds]


def draw_row_scenes(growth: float, seeds: range) -> list[Scene]:
    return [draw_rows(seed, 4 + 2 * (seed % 4), 2, 110, growth, unusual=0.05) for seed in seeds]


def score_scenes(scenes: Sequence[Scene], find: Callable[[Scene], list[Instance]], masks: bool = True) -> Report:
    return summarize([pair_up(scene.plants, find(scene), scene.size, masks) for scene in scenes])


def score_boxes(scenes: Sequence[Scene], **values: Any) -> dict[str, float | None]:
    """The boxes that suppression keeps, before any mending."""
    settings = PlantsSettings(detector=DETECTOR, **values)

    def boxes(scene: Scene) -> list[Instance]:
        view = analyze_image(scene.pixels, settings)
        by_colour = list(chain.from_iterable(split_clusters(view.clusters)))
        found, scores = detect_scored_boxes(settings, view, enhance_green(view.pixels), by_colour, ignore_progress)
        shapes = shapely.box(*found.boxes.T)
        return [Instance(as_multipolygon(shapes[index]), score=scores[index]) for index in np.flatnonzero(scores)]

    measures = score_scenes(scenes, boxes, masks=False).overall
    ap = measures.box_ap
    assert ap
    by_size = {"AP medium": ap.medium, "AP large": ap.large, "Recall@10": ap.recall_at_10}
    return {"AP@0.5": ap.at_50, "AP@0.5:0.95": ap.at_50_95, **by_size, "F1": measures.f1}


def score_masks(scenes: Sequence[Scene], recipe: str = "plants", **settings: Any) -> dict[str, float | None]:
    if recipe != "seedlings":
        settings["detector"] = DETECTOR
    report = score_scenes(scenes, lambda scene: prelabel(scene.pixels, recipe, **settings))
    plants, pixels = report.overall, report.pixels
    assert pixels
    return {
        "F1": plants.f1,
        "Plant Dice": plants.dice,
        "Count R²": plants.count_fit.r2 if plants.count_fit else None,
        "mDice": pixels.dice,
        "mIoU": pixels.iou,
        "mFPR": pixels.false_positive_rate,
        "ECE": pixels.ece,
        "Sm": pixels.structure,
        "wFm": pixels.weighted_f,
    }


def print_table(title: str, lines: dict[str, dict[str, float | None]]) -> None:
    headings = [title, *next(iter(lines.values()))]
    print(f"\n| {' | '.join(headings)} |\n{'| --- ' * len(headings)}|")
    for name, cells in lines.items():
        print(f"| {name} |", *("– |" if value is None else f"{value:.3f} |" for value in cells.values()), flush=True)


def recipes(seeds: range) -> None:
    lines = {}
    for recipe, kind, draw in [
        ("plants", "trays", draw_trays),
        ("seedlings", "trays", draw_trays),
        ("seedlings", "rows", draw_row_scenes),
    ]:
        for stage, growth in GROWTHS.items():
            lines[f"`{recipe}`, {kind}, {stage}"] = score_masks(draw(growth, seeds), recipe)
    print_table("Defaults", lines)


def ablations(seeds: range) -> None:
    scenes = [scene for growth in GROWTHS.values() for scene in draw_trays(growth, seeds)]
    methods = {"Greedy NMS": "greedy", "Soft-NMS, linear": "soft-linear", "Soft-NMS, Gaussian": "soft-gaussian"}
    boxes = {name: score_boxes(scenes, suppression=method) for name, method in methods.items()}
    print_table(
        "Boxes", boxes | {f"VC-NMS, β = {beta}": score_boxes(scenes, beta=beta) for beta in (0, 0.4, 0.7, 0.9, 1)}
    )

    scenes = draw_trays(GROWTHS["some touching"], seeds)
    variants: dict[str, dict[str, Any]] = {
        "As published": {},
        "Box only": {"hints": "box"},
        "Points only": {"hints": "points"},
        "Random points": {"point_rule": "random"},
        "Max-entropy points": {"point_rule": "entropy"},
        **{f"{n} + {n} points": {"positive_points": n, "negative_points": n} for n in (1, 3, 4)},
        "No green enhancement": {"enhance_green": False},
        "With mended boxes": {"mend_boxes": True},
        "With edges by colour": {"edges": "colour"},
    }
    lines = {name: score_masks(scenes, **AS_PUBLISHED | settings) for name, settings in variants.items()}
    lines["Grounded SAM (`text`)"] = score_masks(scenes, "text", prompts=["a green plant"], tiling="whole")
    lines["SAM-everything (`text`)"] = score_masks(scenes, "text", find="everything", object_size=POT, tiling="whole")
    print_table("`plants`", lines)


def seedlings(seeds: range) -> None:
    published = {"components": "plain", "edges": "sam"}
    lines = {
        stage: score_masks(draw_row_scenes(growth, seeds), "seedlings", **published)
        for stage, growth in GROWTHS.items()
    }
    print_table("`seedlings` as published, rows", lines)


def main() -> None:
    parts = {part.__name__: part for part in (recipes, ablations, seedlings)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=5, help="of each kind and stage")
    parser.add_argument("--seed", type=int, default=200, help="of the first photo")
    parser.add_argument("--only", choices=list(parts))
    options = parser.parse_args()
    memoize_models(DETECTOR)
    for name in [options.only] if options.only else parts:
        parts[name](range(options.seed, options.seed + options.photos))


if __name__ == "__main__":
    main()
