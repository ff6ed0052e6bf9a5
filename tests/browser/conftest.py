import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.chromium import OPTIONS
from tests.support.factories import create_client

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
expect.set_options(timeout=20_000)


def pytest_itemcollected(item):
    item.add_marker("browser")


@pytest.fixture(scope="module")
def chromium():
    path = os.environ.get("GRAINMARK_CHROMIUM") or next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if not path:
        pytest.skip("Chromium is missing: install it (apt install chromium), or set GRAINMARK_CHROMIUM to its path")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=OPTIONS)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium, server):
    """`open_page(user, path)` gives a page in a browser of its own, logged in.

    A script error or a console error fails the test, unless its text holds one of `page.expected_errors`.
    """
    contexts, errors = [], []

    def open_as(user, path=None, **options):
        context = chromium.new_context(base_url=server.url, **{"viewport": {"width": 1366, "height": 768}} | options)
        contexts.append(context)
        if user:
            login = create_client(user).cookies["sessionid"].value
            context.add_cookies([{"name": "sessionid", "value": login, "url": server.url}])
        page = context.new_page()
        page.expected_errors = []
        page.on("pageerror", lambda error: errors.append((page, error.stack or str(error))))
        page.on("console", lambda line: line.type == "error" and errors.append((page, f"{line.text} {line.location}")))
        if path:
            page.goto(path)
        return page

    yield open_as
    unexpected = [text for page, text in errors if not any(part in text for part in page.expected_errors)]
    for context in contexts:
        context.close()
    assert not unexpected
