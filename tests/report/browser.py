"""Open a page in the Chromium that is on PATH, and note all that it asks for or complains of."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest

# No name resolves, so neither a page nor the browser itself reaches any host.
FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]


@dataclass
class Visit:
    page: object
    requests: list = field(default_factory=list)
    errors: list = field(default_factory=list)


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        stop = pytest.fail if os.environ.get("COSMOTENSION_REQUIRE_DATA") else pytest.skip
        stop("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


def visit(browser, path, width=1280):
    """`requests` leaves out the page itself and the data that it holds."""
    seen = Visit(browser.new_page(viewport={"width": width, "height": 900}))

    def requested(request):
        if request.url != path.as_uri() and not request.url.startswith("data:"):
            seen.requests.append(request.url)

    seen.page.on("request", requested)
    seen.page.on("pageerror", lambda error: seen.errors.append(str(error)))
    seen.page.on("console", lambda message: seen.errors.append(message.text))
    seen.page.goto(path.as_uri(), timeout=120_000)
    return seen
