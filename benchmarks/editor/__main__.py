"""The editor's speed in headless Chromium on a 9000×7000 belt, against `grainmark serve` on loopback.

python -m benchmarks.editor [editing] [memory] [clicks]

Where GRAINMARK_LABEL_STUDIO names a virtual environment with label-studio, `editing` measures that too.
"""

import argparse
import os
import tempfile

import django
import numpy as np

from benchmarks.editor import baseline
from benchmarks.label_studio import run_label_studio
from tests.support.server import Server

# The checks follow each edit, as they do in a lab. Only `clicks` wants a model to run beside the browser.
WORKERS = {"editing": "quick", "memory": "none", "clicks": "all"}
ROWS = {
    "open_s": "Open to editable, s",
    "select_ms": "Select, ms",
    "name_ms": "A new class on screen, ms",
    "reshape_ms": "A brush stroke on screen, ms",
    "save_ms": "One change saved, ms",
    "save_kb": "One change saved, kB",
    "frame_ms": "Pan and zoom, median frame, ms",
    "frame_p95_ms": "Pan and zoom, p95 frame, ms",
    "heap_mb": "Heap, MB",
}


def editing(url: str, options: argparse.Namespace) -> None:
    from benchmarks.editor.editing import measure

    ours = {count: measure(url, count) for count in options.objects}
    _print_table("Grainmark", ours)
    if os.environ.get("GRAINMARK_LABEL_STUDIO"):
        with run_label_studio() as server:
            for count in options.objects[: options.compared]:
                theirs = baseline.measure_label_studio(server, count)
                _print_table("Label Studio", {count: theirs})
                _print_table("÷ Grainmark", {count: {row: theirs[row] / ours[count][row] for row in theirs}})


def memory(url: str, options: argparse.Namespace) -> None:
    from benchmarks.editor.editing import measure_memory_over_photos

    megabytes = measure_memory_over_photos(url, options.photos, 2000)
    print("\nThe tab's memory, with 2,000 objects a photo:")
    for start in range(0, options.photos, 10):
        ten = megabytes[start : start + 10]
        print(f"  photos {start + 1} to {start + len(ten)}: median {np.median(ten):.0f} MB, most {max(ten):.0f} MB")


def clicks(url: str, _: argparse.Namespace) -> None:
    from benchmarks.editor.clicks import measure, measure_vit_b_encode_ms

    encode_ms = measure_vit_b_encode_ms()
    figures = measure(url)
    print(f"\nSAM ViT-B encode: {encode_ms:.0f} ms. Starting the click model: {figures['cold_ms'][0]:.0f} ms.")
    for name, title in (("first_ms", "First click"), ("later_ms", "Later click"), ("busy_ms", "First, during a job")):
        median = np.median(figures[name])
        print(f"{title}: median {median:.0f} ms (1/{encode_ms / median:.0f}), longest {max(figures[name]):.0f} ms")
    print(f"IoU of the first preview: median {np.median(figures['iou']):.3f}, least {min(figures['iou']):.3f}")


def _print_table(title: str, by_count: dict[int, dict[str, float]]) -> None:
    print(f"\n{title:34}" + "".join(f"{count:>10,}" for count in by_count))
    for row, label in ROWS.items():
        if values := [figures[row] for figures in by_count.values() if row in figures]:
            print(f"{label:34}" + "".join(f"{value:>10,.2f}" for value in values), flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (editing, memory, clicks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--objects", type=int, nargs="+", default=[2000, 5000, 20_000])
    parser.add_argument("--compared", type=int, default=1, help="how many of those counts Label Studio is given")
    parser.add_argument("--photos", type=int, default=50)
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()}")
    for name in ("DATABASE_URL", "REDIS_URL"):  # never a real lab's
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(prefix="grainmark-editor-") as data:
        os.environ.update(GRAINMARK_DATA=data, DJANGO_SETTINGS_MODULE="backend.settings", DJANGO_ALLOW_ASYNC_UNSAFE="1")
        django.setup()
        for name in options.parts or parts:
            with Server(data, "--workers", WORKERS[name]) as server:
                parts[name](server.url, options)


if __name__ == "__main__":
    main()
