"""The browser in which both editors are measured."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

from tests.support.chromium import OPTIONS

LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# Two calls: the first runs before the frame is painted.
PAINTED = "await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


@contextmanager
def open_page() -> Iterator[Page]:
    """A laptop's screen, in a fresh browser."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*OPTIONS, LOOPBACK_ONLY])
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(180_000)
        page.add_init_script(path=Path(__file__).with_name("probe.js"))
        yield page
        browser.close()


def measure_heap_megabytes(page: Page) -> float:
    devtools = page.context.new_cdp_session(page)
    devtools.send("HeapProfiler.collectGarbage")
    return devtools.send("Runtime.getHeapUsage")["usedSize"] / 1e6


def measure_tab_megabytes() -> float:
    """All that the browser's rendering processes hold, tiles and canvases included. No garbage is collected first."""
    renderers = [each for each in psutil.Process().children(recursive=True) if "--type=renderer" in str(each.cmdline())]
    return sum(each.memory_full_info().uss for each in renderers) / 1e6
