"""Measures suggestions and checks: python -m benchmarks.classify [PART]...

Examples come from one half of the cut-outs, and scored belts from the other.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from benchmarks.classify_faults import measure_injected_faults
from benchmarks.classify_photos import (
    DEBRIS,
    STRAW,
    WHEAT,
    Belt,
    Cache,
    Sorghum,
    get_sorghum_truth_path,
    is_fault_on_target,
    load_sorghum_photos,
    run_checks,
)
from labeling.classification.features import to_vectors
from labeling.classification.few_shot import NO_CLASS, Examples, classify_objects
from labeling.geometry import find_overlaps
from tests.support.reference import score_predictions

DRAWS = 20
QUARTER = ("--size", "4500", "3500")
TINY, WHEAT_SIZED = ("--other-length", "0.15", "0.2"), ("--other-length", "0.85", "1.15")
LENGTHS = {"usual sizes": (), "wheat-sized": WHEAT_SIZED}
SEEDS = range(STRAW)  # the species that are neither wheat nor straw

Figures = Iterator[tuple[str, dict[str, Any]]]


def naming(cache: Cache, seed: int, random: np.random.Generator) -> Figures:
    for title, lengths in LENGTHS.items():
        teacher = cache.belt("typical", seed, "--half", "a", "--others", "100", *QUARTER, *lengths)
        belt = cache.belt("typical", seed + 1, "--half", "b", *lengths, outlined=True)
        vectors, real = belt.vectors, belt.classes != NO_CLASS
        for each in (1, 5):
            suggested = [classify_objects(vectors, teacher.draw_examples(each, random)).suggested for _ in range(DRAWS)]
            right = np.array(suggested) == belt.classes
            figures = {"accuracy": right[:, real].mean(), "worst draw": right[:, real].mean(axis=1).min()}
            yield f"{title}, {each} each", figures | {"minority": right[:, real & (belt.classes != WHEAT)].mean()}

        left_out = np.resize(np.arange(WHEAT), DRAWS)
        unknown = np.array(
            [classify_objects(vectors, teacher.draw_examples(5, random, number)).unknown for number in left_out]
        )
        strangers = belt.classes == left_out[:, None]
        figures = {"its seeds unknown": unknown[strangers].mean(), "wheat": unknown[:, belt.classes == WHEAT].mean()}
        yield f"{title}, a species left out", figures


def worst_case(cache: Cache, seed: int, random: np.random.Generator) -> Figures:
    """One belt serves many trials: each keeps up to three odd seeds of one species, and takes the others away."""
    teacher = _load_dense_examples(cache, seed)
    tiny, wheat_sized = (
        cache.belt("dense", seed + 3 + number, "--half", "b", "--others", "90", *lengths, outlined=True)
        for number, lengths in enumerate([TINY, WHEAT_SIZED])
    )
    dust = cycle(pairwise(load_sorghum_photos(cache)))
    for title, belt, dusty in ("wheat-sized", wheat_sized, False), ("tiny", tiny, False), ("tiny in dust", tiny, True):
        places, as_debris = [], []
        for species in SEEDS:
            rows = np.flatnonzero(belt.true_classes == species)
            for odd in np.array_split(rows, -(-len(rows) // 3)):
                scene, examples = belt.select_objects(odd), teacher.draw_examples(5, random, without=species)
                if dusty:
                    scene, examples = _add_dust(scene, examples, *next(dust))
                faults, judgement = run_checks(scene.shapes, scene.features, scene.size, scene.foreground, examples)
                debris = list(scene.shapes[np.isin(judgement.suggested, [*examples.ignored])])
                for target in belt.true_shapes[odd]:
                    shown = (
                        place
                        for place, fault in enumerate(faults, 1)
                        if is_fault_on_target(fault, scene.shapes, target)
                    )
                    places.append(next(shown, np.inf))
                    as_debris.append((find_overlaps(debris, [target])[2] > target.area / 2).any())
        seeds = belt.true_shapes[belt.true_classes < STRAW]
        pairs = shapely.STRtree(belt.true_shapes).query(seeds, predicate="dwithin", distance=2)
        figures = {"odd seeds": len(places), "touching": int(np.count_nonzero(np.bincount(pairs[0]) > 1))}
        figures |= {"in the first 30": sum(place <= 30 for place in places), "suggested as debris": int(sum(as_debris))}
        figures["of those, with no check to hold them"] = int(np.isinf(places)[as_debris].sum())
        yield title, figures | {"listed at all": int(np.isfinite(places).sum()), "median place": np.median(places)}


def _add_dust(belt: Belt, examples: Examples, teacher: Sorghum, other: Sorghum) -> tuple[Belt, Examples]:
    """Real debris from one sorghum photo is taught, and that of another is laid below the belt."""
    taught = teacher.examples.vectors[np.isin(teacher.examples.classes, [*teacher.examples.ignored])]
    classes = np.append(examples.classes, [DEBRIS] * len(taught))
    examples = Examples(np.vstack([examples.vectors, taught]), classes, ignored=frozenset({STRAW, DEBRIS}))
    laid = shapely.transform(other.shapes[other.is_debris], lambda points: points + np.array([0, belt.size[1]]))
    features = np.append(belt.features, other.features[other.is_debris])
    return replace(belt, shapes=np.append(belt.shapes, laid), features=features), examples


def _load_dense_examples(cache: Cache, seed: int, *lengths: str) -> Belt:
    return cache.belt("dense", seed + 2, "--half", "a", "--others", "90", "--size", "2500", "2000", *lengths)


def faults(cache: Cache, seed: int, random: np.random.Generator) -> Figures:
    for number, (title, lengths) in enumerate(LENGTHS.items()):
        teacher = _load_dense_examples(cache, seed, *lengths)
        belt, unknown = cache.belt("dense", seed + 7 + number, "--half", "b", *lengths), SEEDS[2 * number]
        yield (
            title,
            measure_injected_faults(belt, teacher.draw_examples(10, random, without=unknown), unknown, random, cache),
        )


def sorghum(cache: Cache, seed: int, random: np.random.Generator) -> Figures:
    """Each photo in turn is the complete example for the other four."""
    photos = load_sorghum_photos(cache)
    yield "no examples", _score_detections({photo.name: photo.shapes for photo in photos})
    for teacher in photos:
        kept = {}
        for photo in photos:
            if photo is not teacher:
                suggested = classify_objects(to_vectors(photo.features), teacher.examples).suggested
                kept[photo.name] = photo.shapes[~np.isin(suggested, [*teacher.examples.ignored])]
        yield teacher.name, _score_detections(kept)


def _score_detections(found: dict[str, np.ndarray]) -> dict[str, Any]:
    truth = json.loads(get_sorghum_truth_path().read_text())
    images = [image for image in truth["images"] if image["file_name"] in found]
    annotations = [
        {"image_id": image["id"], "category_id": 1, "bbox": [left, top, right - left, bottom - top]}
        for image in images
        for left, top, right, bottom in shapely.bounds(found[image["file_name"]]).tolist()
    ]
    true_annotations = [one for one in truth["annotations"] if any(one["image_id"] == image["id"] for image in images)]
    figures = score_predictions(
        truth | {"images": images, "annotations": true_annotations}, truth | {"annotations": annotations}
    )
    return {name: figures[name] for name in ("f1@0.5", "recall", "missed", "spurious")}


PARTS = {"naming": naming, "worst-case": worst_case, "faults": faults, "sorghum": sorghum}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--seed", type=int, default=600, help="of the first belt")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep outlines and embeddings between runs")
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        for title, figures in PARTS[part](
            Cache(arguments.cache), arguments.seed, np.random.default_rng(arguments.seed)
        ):
            rounded = {
                name: round(float(v), 4) if isinstance(v, float | np.floating) else v for name, v in figures.items()
            }
            print(f"{part}: {title}: {json.dumps(rounded)}", flush=True)


if __name__ == "__main__":
    main()
