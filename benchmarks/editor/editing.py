"""Opening, selecting, editing, saving and moving about in Grainmark, with a real mouse and keyboard."""

import numpy as np
from playwright.sync_api import Page

from backend.jobs.models import Queue
from benchmarks.editor.chromium import measure_heap_megabytes, measure_tab_megabytes
from benchmarks.editor.lab import add_belt, open_logged_in_page, wait_for_jobs
from benchmarks.editor.scene import create_outlines

REPEATS = 15


def measure(url: str, count: int) -> dict[str, float]:
    bare, address = (f"{url}/photos/{add_belt(objects).id}/" for objects in (0, count))
    wait_for_jobs(Queue.QUICK)
    with open_logged_in_page(url) as page:
        open_photo(page, bare)  # The browser then has the editor's scripts, as it has Label Studio's after its login.
        figures = {"open_s": open_photo(page, address)}
        figures["heap_mb"] = measure_heap_megabytes(page)
        figures |= _select_and_edit(page, count)
        frames = page.evaluate("probe.timePanAndZoom(360)")
        return figures | {"frame_ms": float(np.median(frames)), "frame_p95_ms": float(np.percentile(frames, 95))}


def measure_memory_over_photos(url: str, photos: int, count: int) -> list[float]:
    """The tab's megabytes after opening each photo and zooming into it."""
    addresses = [f"{url}/photos/{add_belt(count).id}/" for _ in range(photos)]
    megabytes = []
    with open_logged_in_page(url) as page:
        for address in addresses:
            open_photo(page, address)
            page.evaluate("async () => { await probe.timePanAndZoom(8); await editor.view.waitUntilLoaded(); }")
            megabytes.append(measure_tab_megabytes())
    return megabytes


def open_photo(page: Page, address: str) -> float:
    page.goto(address, wait_until="commit")
    return page.evaluate("probe.timeOpen()") / 1000


def to_screen(page: Page, point: tuple[float, ...]) -> tuple[float, float]:
    corner = page.locator("#surface").bounding_box()
    assert corner
    x, y = page.evaluate("(point) => editor.view.toScreen(point)", list(point))
    return corner["x"] + x, corner["y"] + y


def _select_and_edit(page: Page, count: int) -> dict[str, float]:
    """With the whole photo on the screen, so that every object is drawn."""
    times: dict[str, list[float]] = {"select_ms": [], "name_ms": [], "reshape_ms": [], "save_ms": [], "save_kb": []}
    for shape in create_outlines(count)[:: count // REPEATS][:REPEATS]:
        x, y = to_screen(page, shape.representative_point().coords[0])
        page.evaluate("probe.timeNext('pointerup')")
        page.mouse.click(x, y)
        times["select_ms"].append(page.evaluate("probe.result"))

        page.evaluate("probe.timeNext('keydown')")
        page.keyboard.press("1")
        times["name_ms"].append(page.evaluate("probe.result"))
        page.evaluate("editor.session.waitUntilSaved()")

        page.evaluate("probe.timeNextSave()")
        with page.expect_response(lambda response: "/edits/" in response.url) as saved:
            page.keyboard.press("2")
        times["save_ms"].append(page.evaluate("probe.result"))
        assert saved.value.ok
        times["save_kb"].append(sum(saved.value.request.sizes().values()) / 1000)  # type: ignore[arg-type]

        page.keyboard.press("b")
        page.evaluate("probe.timeNext('pointerup')")
        with page.expect_response(lambda response: "/edits/" in response.url):
            page.mouse.click(x, y)
        times["reshape_ms"].append(page.evaluate("probe.result"))
        page.keyboard.press("v")
    return {name: float(np.median(values)) for name, values in times.items()}
