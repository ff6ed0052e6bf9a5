"""Traits: `python -m benchmarks.traits planted` for what the search finds, and `speed` for how long it all takes."""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from labeling.photo import read_photo
from labeling.recipes import prelabel
from labeling.traits import measure
from labeling.traits.unusual import compute_tsne_map, find_unusual
from tests.support.plant_scenes import draw_rows, draw_tray
from tests.support.reference import compose_belt

SCENES = {
    "Trays": partial(draw_tray, columns=15, rows=12, cell=130),
    "Rows": partial(draw_rows, columns=20, rows=9, spacing=100),
}
GROWTH = {"apart": 0.7, "touching": 1.15}
SEEDS = range(101, 104)  # the search was designed on other ones
MANY = 100_000


def measure_outlier_detection() -> None:
    print(
        "| Scene | Plants | Yellowed, in the oddest tenth | Stunted | Planted, marked | Healthy, marked | Silhouette |"
    )
    print("| --- " * 7 + "|")
    for name, draw in SCENES.items():
        for spacing, growth in GROWTH.items():
            total, oddest, marked, silhouettes = Counter(), Counter(), Counter(), []
            for seed in SEEDS:
                scene = draw(seed, growth=growth, unusual=0.05)
                verdict = find_unusual(measure(scene.pixels, [plant.geometry for plant in scene.plants]))
                conditions = np.array(scene.conditions)
                total.update(conditions)
                oddest.update(conditions[np.argsort(verdict.scores)[: len(conditions) // 10]])
                marked.update(conditions[verdict.unusual])
                silhouettes.append(verdict.silhouette)
            cells = [
                *(f"{name}, {spacing}", total.total()),
                *(f"{oddest[kind]} of {total[kind]}" for kind in ("yellowed", "stunted")),
                f"{marked.total() - marked['healthy']} of {total.total() - total['healthy']}",
                f"{marked['healthy'] / total['healthy']:.1%}",
                f"{np.mean(silhouettes):.2f}",
            ]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


def measure_speed() -> None:
    photo = compose_belt("dense")[0]
    prelabel(read_photo(photo)[:1000, :1000])  # loads the model
    objects = print_timing("Pre-label", lambda: prelabel(read_photo(photo)))
    geometries = [each.geometry for each in objects]
    values = print_timing(f"Traits of its {len(objects):,} objects", lambda: measure(read_photo(photo), geometries))
    rng = np.random.default_rng(0)
    many = rng.choice(values, MANY) * rng.normal(1, 0.01, (MANY, values.shape[1]))
    verdict = print_timing(f"Search, and scores for {MANY:,} objects", lambda: find_unusual(many))
    print_timing("Their t-SNE map", lambda: compute_tsne_map(many, verdict.scores))


def print_timing[Result](title: str, work: Callable[[], Result]) -> Result:
    start = time.perf_counter()
    result = work()
    print(f"{title}: {time.perf_counter() - start:.1f} s", flush=True)
    return result


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["planted", "speed"])
    {"planted": measure_outlier_detection, "speed": measure_speed}[parser.parse_args(arguments).part]()


if __name__ == "__main__":
    main(sys.argv[1:])
