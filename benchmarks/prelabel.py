"""The belt recipe against its targets, and the wheat paper's ablations: `python -m benchmarks.prelabel [PART...]`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import ablations
from labeling.formats.coco_writer import write_coco
from labeling.formats.labels import LabelledPhoto
from labeling.models import device
from labeling.models.sam2 import load_sam2
from labeling.photo import read_photo
from labeling.recipes import prelabel
from tests.support import reference
from tests.support.hard_belts import CASES, compose_hard_belt

Coco = dict[str, Any]
Belt = tuple[Path, Path]  # the photo and its truth

SEEDS = [701, 702, 703, 704, 705]  # none was looked at while the recipe was tuned
UNSEEN = "--half", "b"  # the cut-outs that the network was not trained on
COLOURS = ["navy", "grey", "bright"]
SCENES = {
    "sparse": ("sparse", []),
    "typical": ("typical", []),
    "dense": ("dense", []),
    "1-mm": ("typical", ["--other-length", "0.15", "0.2"]),
}
COUNTED_SCANS = {"1_001.jpg": 19, "1_002.jpg": 13, "BL.jpg": 10}
COLUMNS = {
    "true": "Objects",
    "missed": "Missed",
    "spurious": "Spurious",
    "recall": "Recall",
    "f1@0.5": "F1@0.5",
    "f1@0.98": "F1@0.98",
    "fixes_per_100": "Fixes per 100",
    "minority_recall": "Minority recall",
}


def prelabel_photos(photos: Iterable[Path]) -> Coco:
    """What `grainmark prelabel` writes for the photos, with no options."""

    def iterate_labelled() -> Iterator[LabelledPhoto]:
        for photo in photos:
            pixels = read_photo(photo)
            yield LabelledPhoto(photo.name, (pixels.shape[1], pixels.shape[0]), prelabel(pixels))

    with tempfile.TemporaryDirectory() as folder:
        write_coco(out := Path(folder, "found.json"), iterate_labelled())
        return json.loads(out.read_bytes())


def compute_pooled_score(belts: Sequence[Belt], found: Coco | None = None) -> dict[str, Any]:
    """`found` may hold further photos, which do not count."""
    truth: Coco = {"images": [], "annotations": []}
    for number, (_, truth_file) in enumerate(belts):
        one = json.loads(truth_file.read_text())
        truth["images"].append(one["images"][0] | {"id": number})
        truth["annotations"] += [annotation | {"image_id": number} for annotation in one["annotations"]]
        truth["categories"] = one["categories"]
    return reference.score_predictions(truth, found or prelabel_photos(photo for photo, _ in belts))


def composed(options: argparse.Namespace) -> None:
    _print_header("Scene, belt", *COLUMNS.values())
    for name in options.scenes:
        scene, extra = SCENES[name]
        belts = {}
        for turn, colour in enumerate(COLOURS):
            seeds = options.seeds if options.every_colour else options.seeds[turn :: len(COLOURS)]
            belts[colour] = [reference.compose_belt(scene, colour, seed, *UNSEEN, *extra) for seed in seeds]
        belts["all"] = [belt for group in belts.values() for belt in group]
        found = prelabel_photos(photo for photo, _ in belts["all"])
        for colour, group in belts.items():
            if group:
                _print_score_row(f"{name}, {colour} ({len(group)})", compute_pooled_score(group, found))


def real(_: argparse.Namespace) -> None:
    data = reference.get_shared_directory() / "data"
    _print_header("Photos", *COLUMNS.values())
    for name in "sorghum", "rice":
        truth = json.loads((data / name / "truth.coco.json").read_text())
        _print_score_row(name, reference.score_predictions(truth, prelabel_photos(sorted((data / name).glob("*.jpg")))))
    truth = json.loads((data / "composed" / "truth.coco.json").read_text())
    for image in truth["images"]:
        annotations = [each for each in truth["annotations"] if each["image_id"] == image["id"]]
        found = prelabel_photos([data / "composed" / image["file_name"]])
        _print_score_row(
            image["file_name"],
            reference.score_predictions(truth | {"images": [image], "annotations": annotations}, found),
        )
    _print_header("Scan", "Counted", "Found")
    for name, count in COUNTED_SCANS.items():
        _print_row(name, count, len(prelabel(data / "scans" / name)))


def hard(options: argparse.Namespace) -> None:
    _print_header("Hard case", *COLUMNS.values())
    for name in CASES:
        _print_score_row(name, compute_pooled_score([compose_hard_belt(name, seed) for seed in options.seeds]))


def speed(options: argparse.Namespace) -> None:
    """Both sides are timed from reading the photo to its last outline, with their models loaded."""
    photo, truth = reference.compose_belt("typical", "navy", options.seeds[0], *UNSEEN)
    _print_header("Typical belt", "Seconds", "F1@0.5", "F1@0.98", "Fixes per 100")
    medians = {}

    def print_timing(name: str, seconds: float, score: dict[str, Any]) -> None:
        _print_row(name, f"{seconds:.1f}", score["f1@0.5"], score["f1@0.98"], score["fixes_per_100"])

    for precision in dict.fromkeys(["fp32", device.get_precision()]):
        os.environ["GRAINMARK_PRECISION"] = precision
        load_sam2()
        seconds = []
        for _ in range(3):
            start = time.perf_counter()
            found = prelabel_photos([photo])
            seconds.append(time.perf_counter() - start)
        medians[precision] = median(seconds)
        print_timing(f"belt, {precision}", medians[precision], compute_pooled_score([(photo, truth)], found))
    if not options.without_paper:
        command = [sys.executable, str(reference.get_shared_directory() / "tools" / "paper_baseline.py"), str(truth)]
        paper = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        print_timing("The paper, fp32", paper["seconds"], paper)
        print("\nSpeed-up:", ", ".join(f"{paper['seconds'] / ours:.1f}× in {name}" for name, ours in medians.items()))


def memory(options: argparse.Namespace) -> None:
    photos = [reference.compose_belt("typical", "navy", seed, *UNSEEN)[0] for seed in options.seeds]
    _print_header("`grainmark prelabel`", "Peak memory", "Seconds, with start-up")
    for count in 1, options.photos:
        with tempfile.TemporaryDirectory(dir=reference.CACHE) as folder:
            for number in range(count):
                Path(folder, f"{number}.jpg").hardlink_to(photos[number % len(photos)])
            command = [sys.executable, "-m", "backend", "prelabel", folder, "--out", f"{folder}/found.json"]
            start = time.perf_counter()
            _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
        if status:
            raise SystemExit("grainmark prelabel failed.")
        gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
        _print_row(f"{count} × typical", f"{gigabytes:.2f} GB", f"{time.perf_counter() - start:.0f}")


def _print_header(*titles: str) -> None:
    print()
    _print_row(*titles)
    _print_row(*["---"] * len(titles))


def _print_score_row(name: str, score: dict[str, Any]) -> None:
    _print_row(name, *("–" if score[key] is None else score[key] for key in COLUMNS))


def _print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


# Memory comes first: Linux counts the size that this process had reached towards a child's peak.
PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    "memory": memory,
    "speed": speed,
    "composed": composed,
    "real": real,
    "hard": hard,
    "ablations": lambda _: ablations.main(),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS, help="of the belts that each row pools")
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=SCENES)
    parser.add_argument("--every-colour", action="store_true", help="for each seed; by default the colours take turns")
    parser.add_argument("--photos", type=int, default=50, help="in the batch whose memory is measured")
    parser.add_argument("--without-paper", action="store_true", help="leave out its run, which takes many minutes")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}; choose from {', '.join(PARTS)}")
    print(f"Seeds {', '.join(map(str, options.seeds))}, on {device.get_device()} in {device.get_precision()}.")
    for name, part in PARTS.items():
        if name in options.parts or not options.parts:
            part(options)


if __name__ == "__main__":
    main()
