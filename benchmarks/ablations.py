"""The wheat paper's two ablations on a composed belt: `python -m benchmarks.ablations`."""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from labeling.formats.coco import read_coco
from labeling.instances import Instance
from labeling.metrics import pair_up, summarize
from labeling.models import device
from labeling.models.protocols import Hint
from labeling.models.registry import detectors, segmenters
from labeling.photo import Pixels, read_photo
from labeling.recipes import prelabel
from labeling.recipes.text import TextSettings, patches
from tests.support.reference import compose_belt

DETECTOR, PROMPT = "owl-vit", "a seed"
GRAIN_LENGTH = 200  # on a typical belt


def segment_true_boxes(pixels: Pixels, truth: list[Instance], segmenter: str) -> list[Instance]:
    """Each true box is outlined on the patch that has most room for it."""
    tiles = patches.compute_layout((pixels.shape[1], pixels.shape[0]), TextSettings(find="everything"), GRAIN_LENGTH)
    boxes = [instance.geometry.bounds for instance in truth]
    homes = [max(tiles, key=lambda tile, box=box: tile.measure_clearance(box)) for box in boxes]
    found = []
    for tile in tiles:
        here = [box for box, home in zip(boxes, homes, strict=True) if home == tile]
        hints = [Hint(box=np.subtract(box, tile.origin * 2).tolist()) for box in here]
        found += patches.segment_tile(segmenters.load(segmenter), pixels, tile, hints)
    return [replace(instance, label=None) for instance in found if not instance.geometry.is_empty]


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", nargs=2, default=["4500", "3500"], metavar=("W", "H"), help="of the belt")
    parser.add_argument("--seed", type=int, default=31)
    parser.add_argument("--segmenter", default="sam2", choices=segmenters.list_names())
    parser.add_argument("--only", choices=["tiling", "pipeline"], help="one of the two tables")
    options = parser.parse_args(arguments)

    photo, truth_file = compose_belt("typical", "navy", options.seed, "--size", *options.size)
    pixels, truth = read_photo(photo), read_coco(truth_file).photos[0].instances
    size = pixels.shape[1], pixels.shape[0]
    detectors.load(DETECTOR)
    segmenters.load(options.segmenter)

    @cache  # one run stands in both tables
    def format_row(run: Callable[[], list[Instance]]) -> str:
        start = time.process_time()
        found = run()
        seconds = time.process_time() - start
        measures = summarize([pair_up(truth, found, size)]).overall
        assert measures.mask_ap
        shares = measures.precision, measures.recall, measures.f1, measures.mask_ap.at_50, measures.mask_ap.at_98
        return " | ".join(
            [*(f"{share or 0:.3f}" for share in shares), f"{measures.fixes_per_100:.1f}", f"{seconds:.0f}"]
        )

    def print_table(title: str, runs: dict[str, Callable[[], list[Instance]]]) -> None:
        if options.only in (None, title.lower()):
            columns = "Precision | Recall | F1@0.5 | Mask AP@0.5 | Mask AP@0.98 | Fixes per 100 | CPU seconds"
            print(f"\n| {title} | {columns} |", "| --- " * 8 + "|", sep="\n")
            for name, run in runs.items():
                print(f"| {name} | {format_row(run)} |", flush=True)

    text = partial(prelabel, pixels, "text", segmenter=options.segmenter)
    prompted = partial(text, prompts=[PROMPT], detector=DETECTOR)
    print(
        f"A typical belt of {size[0]}×{size[1]} with {len(truth)} objects. The detector is OWL-ViT, asked for "
        f"{PROMPT!r}; the segmenter is {segmenters.get_default_model(options.segmenter)}, in {device.get_precision()}."
    )
    print_table(
        "Tiling",
        {
            "Whole photo": partial(prompted, tiling="whole"),
            "Plain patches, stitched": partial(prompted, tiling="stitch"),
            "Overlapping patches": prompted,
        },
    )
    print_table(
        "Pipeline",
        {
            "OWL-ViT with SAM": prompted,
            "True boxes with SAM": partial(segment_true_boxes, pixels, truth, options.segmenter),
            "SAM-everything": partial(text, find="everything", object_size=GRAIN_LENGTH),
        },
    )


if __name__ == "__main__":
    main(sys.argv[1:])
