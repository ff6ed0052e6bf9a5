"""From a SAM click in the browser until its preview is painted, beside one encode by SAM ViT-B."""

import random
import time

import shapely
from playwright.sync_api import Page
from shapely import MultiPolygon

from backend.accounts.models import SYSTEM
from backend.jobs.models import Job, Queue
from backend.prelabels.services.recipes import enqueue_interactive_prelabel
from benchmarks.editor.editing import open_photo, to_screen
from benchmarks.editor.lab import add_belt, open_logged_in_page, wait_for_jobs
from benchmarks.editor.scene import create_outlines
from labeling.geometry import compute_iou
from labeling.models import hub
from labeling.packing import unpack
from tests.support.server import wait_until

SEEDS = 12


def measure(url: str) -> dict[str, list[float]]:
    seeds = create_outlines(3000)
    photo, missed = add_belt(200), random.Random(0).sample(seeds[200:], 2 * SEEDS + 1)
    with open_logged_in_page(url) as page:
        open_photo(page, f"{url}/photos/{photo.id}/")
        page.keyboard.press("w")
        figures = {"cold_ms": _click_seed(page, missed[-1])[:1]}
        wait_for_jobs(*Queue)
        first, later, overlaps = zip(*(_click_seed(page, seed) for seed in missed[:SEEDS]), strict=True)
        figures |= {"first_ms": list(first), "later_ms": list(later), "iou": list(overlaps)}

        enqueue_interactive_prelabel(user=SYSTEM, photo=add_belt(0))
        batch = Job.objects.filter(kind="prelabel", state=Job.State.RUNNING)
        wait_until(batch.filter(progress__gt=0.15).exists, 240)
        figures["busy_ms"] = [_click_seed(page, seed)[0] for seed in missed[SEEDS:-1]]
        assert batch.update(cancel_requested=True), "The batch job ended before the clicks did."
    return figures


def measure_vit_b_encode_ms() -> float:
    """One picture of 1024 pixels in fp32, as other labeling tools encode it before the first click."""
    import torch
    from transformers import SamModel

    model = SamModel.from_pretrained(hub.fetch_model("facebook/sam-vit-base"), dtype=torch.float32)
    times = []
    with torch.inference_mode():
        for _ in range(2):
            start = time.perf_counter()
            model.get_image_embeddings(torch.rand(1, 3, 1024, 1024))
            times.append(1000 * (time.perf_counter() - start))
    return min(times)


def _click_seed(page: Page, seed: MultiPolygon) -> list[float]:
    """The milliseconds of a first and a second click on the seed, and the first preview's IoU with its true outline."""
    x, y = shapely.maximum_inscribed_circle(seed, 1).coords[0]
    page.evaluate("(point) => editor.view.centreOn(point, 0.5, true)", [x, y])
    page.evaluate("probe.timeOpen()")
    times, previews = [], []
    for point in ((x, y), (x + 6, y + 6)):
        page.evaluate("probe.timeNext('pointerup', 'preview')")
        with page.expect_response(lambda response: "/segment/" in response.url) as answer:
            page.mouse.click(*to_screen(page, point))
        times.append(page.evaluate("probe.result"))
        previews.append(answer.value.json()["geometry"])
    page.keyboard.press("Escape")
    page.keyboard.press("w")
    found = unpack(previews[0]) if previews[0] else MultiPolygon()
    return [*times, compute_iou(found, seed)]
