"""Plants faults in a correctly labelled belt, and counts how many the checks list."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import shapely
from shapely import affinity

from benchmarks.classify_photos import SPECIES, WHEAT, Belt, Cache, is_fault_on_target, run_checks
from labeling.classification.features import extract_features
from labeling.classification.few_shot import NO_CLASS, Examples
from labeling.geometry import as_multipolygon, repair_geometry
from labeling.photo import read_photo

KINDS = ["missed", "double", "fragment", "overlap", "edge", "class"]


@dataclass
class InjectedFault:
    kind: str
    rows: list[int]  # the correct objects that it takes away
    shapes: list[shapely.Geometry] = field(default_factory=list)  # and those that it puts in their place
    name: int | None = None


def measure_injected_faults(
    belt: Belt, examples: Examples, unknown: int, random: np.random.Generator, cache: Cache
) -> dict[str, object]:
    """`belt` has true outlines. `examples` lacks the species `unknown`, whose seeds are the planted unknowns."""
    count = round(len(belt.shapes) / 100)
    strangers = np.flatnonzero(belt.classes == unknown)
    known = np.flatnonzero(belt.classes != unknown)
    clean = belt.compute_foreground_without(belt.shapes[strangers])
    correct, _ = run_checks(belt.shapes[known], belt.features[known], belt.size, clean, examples, belt.classes[known])

    plants = list(_inject_faults(belt, known, count, random))
    plants += [InjectedFault("unknown", [row], [belt.shapes[row]], WHEAT) for row in strangers[:count]]
    kept = np.setdiff1d(known, [row for plant in plants for row in plant.rows])
    added = [repair_geometry(shape, belt.size) for plant in plants for shape in plant.shapes]
    names = [
        belt.classes[plant.rows[0]] if plant.name is None else plant.name for plant in plants for _ in plant.shapes
    ]
    shapes = np.concatenate([belt.shapes[kept], added])
    planted = cache.get(f"{belt.path.parent.name}-planted", lambda: extract_features(read_photo(belt.path), added))
    features = np.concatenate([belt.features[kept], planted])
    foreground = belt.compute_foreground_without(belt.shapes[strangers[count:]])
    faults, _ = run_checks(shapes, features, belt.size, foreground, examples, np.append(belt.classes[kept], names))

    targets = [shapely.union_all(belt.shapes[plant.rows]) for plant in plants]
    hits = np.array([[is_fault_on_target(fault, shapes, target) for target in targets] for fault in faults])
    listed = Counter(plant.kind for plant, hit in zip(plants, hits.any(axis=0), strict=True) if hit)
    totals = Counter(plant.kind for plant in plants)
    return {
        "objects": len(belt.shapes),
        "listed": {kind: f"{listed[kind]}/{total}" for kind, total in totals.items()},
        "share listed": hits.any(axis=0).mean(),
        "share of the list that is real": hits.any(axis=1).mean(),
        "share of the correct photo listed": len(correct) / len(known),
        "listed on the correct photo": dict(Counter(str(fault.kind) for fault in correct)),
    }


def _inject_faults(belt: Belt, rows: np.ndarray, count: int, random: np.random.Generator) -> Iterator[InjectedFault]:
    shapes, free = belt.shapes, dict.fromkeys(random.permutation(rows).tolist())
    pairs = shapely.STRtree(shapes).query(shapes, predicate="dwithin", distance=1.5).T
    doubles = 0
    for first, second in random.permutation(pairs).tolist():
        if first != second and first in free and second in free and doubles < count:
            doubles += 1
            del free[first], free[second]
            yield InjectedFault(
                "double", [first, second], [shapely.union_all(shapely.buffer(shapes[[first, second]], 2)).buffer(-2)]
            )

    for number in range(count):
        for kind in [kind for kind in KINDS if kind != "double"]:
            row = free.popitem()[0]
            name = NO_CLASS
            while name in (NO_CLASS, belt.classes[row]) or name not in belt.classes[rows]:
                name = int(random.integers(len(SPECIES)))
            yield InjectedFault(
                kind, [row], _corrupt_shape(kind, shapes[row], number, random), name if kind == "class" else None
            )


def _corrupt_shape(
    kind: str, shape: shapely.Geometry, number: int, random: np.random.Generator
) -> list[shapely.Geometry]:
    """Each kind takes its forms in turn."""
    size, angle = shape.area**0.5, random.uniform(0, 2 * np.pi)

    def translate_shape(share: float) -> shapely.Geometry:
        return affinity.translate(shape, share * size * np.cos(angle), share * size * np.sin(angle))

    if kind == "fragment":  # a part alone, or two parts
        x, y = shape.centroid.coords[0]
        side = shapely.box(x + random.uniform(-0.15, 0.15) * size, y - 9 * size, x + 9 * size, y + 9 * size)
        side = affinity.rotate(side, angle, (x, y), use_radians=True)
        return [as_multipolygon(shape.intersection(side)), as_multipolygon(shape.difference(side))][: 1 + number % 2]
    if kind == "overlap":  # a duplicate, or a second outline partly beside the first
        return [shape, translate_shape([0.03, 0.35][number % 2])]
    if kind == "edge":  # shifted, too wide or too narrow
        return [[translate_shape(0.2), shape.buffer(0.12 * size), affinity.scale(shape, 0.75, 0.75)][number % 3]]
    return [] if kind == "missed" else [shape]
