"""Time and memory of `grainmark evaluate` on fifty 63-megapixel photos: `python -m benchmarks.evaluate`."""

import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from shapely import affinity

from labeling.formats.coco import read_coco
from labeling.formats.coco_writer import write_coco
from labeling.formats.labels import LabelledPhoto
from labeling.geometry import repair_geometry
from labeling.instances import Instance
from tests.support.reference import compose_belt

PHOTOS = 50


def write_files(folder: Path, photos: int) -> tuple[Path, Path]:
    """Copies of a typical belt's masks as the truth, and its outlines, smoothed and shifted, as the prediction."""
    source = compose_belt()[1]
    labels, truth, rng = read_coco(source), json.loads(source.read_text()), np.random.default_rng(0)
    truth["images"] = [truth["images"][0] | {"id": n + 1, "file_name": f"{n}.jpg"} for n in range(photos)]
    copies = [annotation | {"image_id": n + 1} for n in range(photos) for annotation in truth["annotations"]]
    truth["annotations"] = [annotation | {"id": n} for n, annotation in enumerate(copies, 1)]
    (folder / "truth.json").write_text(json.dumps(truth))

    size, predicted = labels.photos[0].size, []
    assert size
    for true in labels.photos[0].instances:
        outline = affinity.translate(true.geometry.simplify(0.9), *rng.normal(0, 0.7, 2))
        predicted.append(Instance(repair_geometry(outline, size), true.label, rng.random()))
    names = [category.name for category in labels.categories]
    write_coco(folder / "predicted.json", (LabelledPhoto(f"{n}.jpg", size, predicted) for n in range(photos)), names)
    return folder / "truth.json", folder / "predicted.json"


def measure_pycocotools_seconds(truth: Path, predicted: Path) -> float:
    """pycocotools alone: mask and box AP by class, with no cap, and for one range of areas instead of four."""
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        for kind in "bbox", "segm":
            evaluation = COCOeval(COCO(truth), COCO(predicted), kind)
            evaluation.params.maxDets, evaluation.params.areaRng = [100_000], evaluation.params.areaRng[:1]
            evaluation.evaluate()
            evaluation.accumulate()
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        stock = measure_pycocotools_seconds(*write_files(Path(folder), 5)) / 5
        command = [sys.executable, "-m", "backend", "evaluate", *map(str, write_files(Path(folder), PHOTOS)), "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            assert process.stdout
            report = json.load(process.stdout)
            usage = os.wait4(process.pid, 0)[2]
    seconds = usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"grainmark evaluate: {PHOTOS} photos, {report['overall']['true']:,} true objects")
    print(f"{seconds:.1f} s of CPU ({seconds / PHOTOS:.2f} s a photo), {megabytes:.0f} MB at most")
    print(f"pycocotools alone, on 5 of them: {stock:.2f} s a photo, {stock * PHOTOS / seconds:.1f} times as long")


if __name__ == "__main__":
    main()
