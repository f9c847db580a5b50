"""A long CSV file in the playground: how long it takes, and whether the page stays alive."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.chromium import launch
from benchmarks.playground import LIVE, served
from benchmarks.results import Cell
from benchmarks.timing import timed

ROWS, FEATURES, CLASSES = 100_000, 10, 3

WATCH = """() => {
    window.long = [];
    const note = (tasks) => long.push(...tasks.getEntries().map((task) => task.duration));
    new PerformanceObserver(note).observe({type: "longtask"});
}"""


def playground_data(rng: np.random.Generator) -> Iterator[Cell]:
    """Read, fit and download a table, and count the main thread's tasks of over 50 ms."""
    server = served("http.server", "0", "-b", "127.0.0.1", "-d", "docs")
    with TemporaryDirectory() as folder, server as address, sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(180_000)
        page.goto(f"{address}/playground/index.html#preset=iris")
        page.wait_for_selector(LIVE)
        page.evaluate(WATCH)
        for name, step in _steps(page, _write(Path(folder, "long.csv"), rng)).items():
            seconds = timed(step)
            page.wait_for_timeout(300)
            long = page.evaluate("long.splice(0)")
            note = f"the longest {max(long):.0f} ms" if long else ""
            yield Cell("long tasks", f"{name}, {ROWS:,} rows of CSV", len(long), seconds, note=note)


def _write(path: Path, rng: np.random.Generator) -> Path:
    y = rng.integers(CLASSES, size=ROWS)
    X = rng.normal(size=(CLASSES, FEATURES))[y] + rng.normal(size=(ROWS, FEATURES))
    header = ",".join([*(f"x{j}" for j in range(FEATURES)), "label"])
    formats = ["%.4f"] * FEATURES + ["class %d"]
    np.savetxt(path, np.column_stack([X, y]), formats, ",", header=header, comments="")
    return path


def _steps(page: Page, path: Path) -> dict[str, Callable[[], None]]:
    def read() -> None:
        page.set_input_files("#data-file", path)
        page.wait_for_selector(f".review h2:has-text('{ROWS:,} rows')")

    def fit() -> None:
        page.click(".review .primary")
        page.wait_for_selector(f"{LIVE} #mean-cost")

    def recost() -> None:
        page.fill("#loss-0-1", "5")
        page.wait_for_selector(LIVE)

    def refit() -> None:
        page.select_option("#model", "QDA")
        page.wait_for_selector(LIVE)

    def download() -> None:
        with page.expect_download():
            page.click("text=Download the decisions")

    return {
        "Read": read,
        "Fit AutoClassifier": fit,
        "Change a cost": recost,
        "Fit QDA": refit,
        "Download": download,
    }
