"""A real Chromium, and the built site served from a sub-path of localhost."""

import json
import threading
from contextlib import suppress
from functools import cache
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.chromium import launch
from tests.browser.driving import open_preset

SITE = Path(__file__).parents[2] / "site"
SUB_PATH = "/some/sub-path/"
# A route could refuse other hosts too, but any route turns the browser's cache off.
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
SEARCH_INDEX = SITE / "search/search_index.json"
# With no pages pytest would skip their tests, where a missing site must fail them.
PAGES = sorted(path.relative_to(SITE).as_posix() for path in SITE.rglob("*.html")) or ["index.html"]

pytest.register_assert_rewrite("tests.browser.soundness")
expect.set_options(timeout=60_000)


@cache
def empty_index():
    return json.dumps(json.loads(SEARCH_INDEX.read_bytes()) | {"docs": []}).encode()


class SubPathHandler(SimpleHTTPRequestHandler):
    def __init__(self, *args):
        super().__init__(*args, directory=SITE)

    def send_head(self):
        if not self.path.startswith(SUB_PATH):
            return self.send_error(404)
        self.path = self.path.removeprefix(SUB_PATH[:-1])
        if self.path == "/search/search_index.json" and "Search-Index" not in self.headers:
            # Every page would build the index, which only the tests of searching need.
            self.send_response(200)
            self.end_headers()
            return BytesIO(empty_index())
        return super().send_head()

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=600")
        self.send_header("Vary", "Search-Index")
        super().end_headers()

    def handle(self):
        # A page that is closed in the middle of a download is no fault of the site.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def site():
    """The address of the site."""
    assert (SITE / "index.html").exists(), "The site is not built. Run `make site`."
    with ThreadingHTTPServer(("127.0.0.1", 0), SubPathHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        browser = launch(playwright, NO_OTHER_HOST)
        yield browser
        browser.close()


@pytest.fixture
def faults():
    """What has gone wrong in the page. Anything left here at the end fails the test."""
    return []


def watched_context(browser, site, faults):
    context = browser.new_context(
        viewport={"width": 1280, "height": 900}, permissions=["clipboard-read", "clipboard-write"]
    )

    def on_request(request):
        if not request.url.startswith((site, "blob:", "data:")):
            faults.append(f"request outside the site: {request.url}")

    def on_response(response):
        if response.status >= 400:
            faults.append(f"{response.status} for {response.url}")

    def on_console(message):
        if message.type == "error":
            faults.append(f"console: {message.text}")

    context.on("request", on_request)
    context.on("response", on_response)
    context.on("console", on_console)
    context.on("weberror", lambda error: faults.append(f"script: {error.error}"))
    return context


@pytest.fixture
def page(browser, site, faults):
    with watched_context(browser, site, faults) as context:
        yield context.new_page()
    assert faults == []


@pytest.fixture(scope="module")
def open_tab(browser, site):
    faults = []
    with watched_context(browser, site, faults) as context:
        yield context.new_page(), faults


@pytest.fixture
def shared_page(open_tab):
    """One tab for a file's tests, as a new one costs more than most pages."""
    page, faults = open_tab
    faults.clear()
    yield page
    assert faults == []


@pytest.fixture(scope="session")
def loaded_playground(browser, site):
    faults = []
    with watched_context(browser, site, faults) as context:
        page = context.new_page()
        page.goto(f"{site}playground/index.html")
        yield page, faults


@pytest.fixture
def playground(loaded_playground):
    """Open a preset in the one page that the tests share, since Python is slow to start."""
    page, faults = loaded_playground

    def start(preset, width=1366, height=900, scheme="light"):
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(color_scheme=scheme)
        open_preset(page, preset)
        page.evaluate("scrollTo(0, 0)")
        # Pictures are measured in one frame, and drawn to fit by the next.
        page.evaluate("new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)))")
        return page

    faults.clear()
    yield start
    assert faults == []
