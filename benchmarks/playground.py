"""The playground in Chromium: how soon it answers, and how well it keeps up with a drag.

The first visit is timed twice: straight from localhost, which leaves out the network, and on a slow
line from a host that compresses files. The sizes count what arrives before the first result.
"""

import json
import re
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks import slow_line
from benchmarks.chromium import launch
from benchmarks.results import Cell
from playground.assemble.runtime import PYODIDE, download_numpy

ROOT = Path(__file__).parents[1]
ROUNDS = 5
LIVE = ".workbench[aria-busy=false][data-live]"
SIGNS = {
    "stock": {"painted": "output", "result": "output"},
    "playground": {"painted": ".plot .curve", "result": ".workbench[data-answered]"},
}

# Pyodide as its npm package comes, with NumPy's wheel as PyPI has it. All downloads start at once.
STOCK = """<!doctype html><script type="module">
import { loadPyodide } from "./pyodide.mjs";
const wheels = WHEELS.map((name) => fetch(name).then((file) => file.arrayBuffer()));
const python = await loadPyodide();
for (const wheel of wheels) python.unpackArchive(await wheel, "wheel");
const risk = document.createElement("output");
risk.textContent = python.runPython(`
import bayesdoc as bd
bd.bayes_error(bd.datasets.fish()).value`);
document.body.append(risk);
</script>"""

WATCH = """selectors => {
    window.seen = {};
    new MutationObserver(() => {
        for (const [name, selector] of Object.entries(selectors)) {
            if (!(name in seen) && document.querySelector(selector)) seen[name] = performance.now();
        }
    }).observe(document, {subtree: true, childList: true, attributes: true});
}"""

# The pointer circles once a second, and moves in every frame as a real mouse would.
FRAMES = """async ({grip, seconds}) => {
    const [target, edge] = [grip && document.querySelector(grip), document.querySelector(".edge")];
    const {x, y, width, height} = (target ?? edge).getBoundingClientRect();
    const long = [];
    const observer = new PerformanceObserver((tasks) => long.push(...tasks.getEntries()));
    observer.observe({type: "longtask"});
    const error = document.querySelector("#bayes-error");
    let [frames, boundaries, errors, last] = [0, 0, 0, [edge.getAttribute("d"), error.value]];
    for (const start = performance.now(); performance.now() < start + 1000 * seconds; frames++) {
        const angle = 2 * Math.PI * (await new Promise(requestAnimationFrame) - start) / 1000;
        const now = [edge.getAttribute("d"), error.value];
        boundaries += now[0] !== last[0];
        errors += now[1] !== last[1];
        last = now;
        target?.dispatchEvent(new PointerEvent("pointermove", {
            pointerId: 1,
            clientX: x + width / 2 + 40 * Math.sin(angle),
            clientY: y + height / 2 + 40 * (1 - Math.cos(angle)),
        }));
    }
    long.push(...observer.takeRecords());
    observer.disconnect();
    return {frames, boundaries, errors, long: long.length};
}"""


class Visit(NamedTuple):
    """With an empty cache: when each sign was seen, and the files that came before the result."""

    seen: dict[str, float]
    fetched: list[str]


def playground(rng: np.random.Generator) -> Iterator[Cell]:
    """Race the first visit against a stock Pyodide page, then count frames in a drag."""
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        lay_out(Path(folder))
        browser = launch(playwright)
        with served(slow_line.__name__, folder) as address:
            visits = _race(browser, address)
        yield _times("slow line", f"A first visit at {slow_line.MEGABITS} Mbit/s", visits)
        yield from _sizes(Path(folder), visits)
        with served("http.server", "0", "-b", "127.0.0.1", "-d", folder) as address:
            yield _times("first visit", "A first visit", _race(browser, address))
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            for preset in ("qdf-to-ldf", "three-fish", "reject-region", "samples"):
                yield from _drag(page, f"{address}/playground/index.html", preset, rng)


def lay_out(folder: Path) -> None:
    """Fill a folder with the playground and a stock Pyodide page."""
    if not (ROOT / "docs/playground/index.html").exists():
        raise SystemExit("The playground is not built. Run `make playground`.")
    shutil.copytree(ROOT / "docs/playground", folder / "playground")
    stock = shutil.copytree(ROOT / PYODIDE, folder / "stock")
    info = json.loads((stock / "pyodide-lock.json").read_bytes())["info"]
    pin = ROOT / "requirements/numpy-wasm.txt"
    numpy = download_numpy(pin, info["abi_version"], info["python"], stock)
    (library,) = ROOT.glob("build/wheel/bayesdoc-*.whl")
    shutil.copy(library, stock)
    wheels = json.dumps([numpy.name, library.name])
    (stock / "index.html").write_text(STOCK.replace("WHEELS", wheels))


@contextmanager
def served(*module: str) -> Iterator[str]:
    """Run a server, given as a module and its arguments, and give its address."""
    # A process of its own, as in `make serve`, does not wait for the one that drives Chromium.
    command = [sys.executable, "-um", *module]
    with Popen(command, cwd=ROOT, stdout=PIPE, stderr=DEVNULL, text=True) as server:
        try:
            assert server.stdout is not None
            yield re.findall(r"http://[\d.:]+", server.stdout.readline())[0]
        finally:
            server.terminate()


def _visit(browser: Browser, url: str, signs: dict[str, str]) -> Visit:
    arrivals: dict[str, float] = {}
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.on("requestfinished", lambda request: arrivals.update({request.url: time.time()}))
        context.add_init_script(f"({WATCH})({json.dumps(signs)})")
        page = context.new_page()
        page.goto(url, wait_until="commit")
        page.wait_for_function("window.seen?.result", polling=250, timeout=180_000)
        seen, began = page.evaluate("[seen, performance.timeOrigin]")
        end = (began + seen["result"]) / 1000
        return Visit(seen, [urlsplit(url).path[1:] for url, at in arrivals.items() if at <= end])


def _race(browser: Browser, address: str) -> dict[str, list[Visit]]:
    visits: dict[str, list[Visit]] = {name: [] for name in SIGNS}
    for _ in range(ROUNDS):
        for name, signs in SIGNS.items():
            visits[name].append(_visit(browser, f"{address}/{name}/index.html", signs))
    return visits


def _times(group: str, title: str, visits: dict[str, list[Visit]]) -> Cell:
    def median(name: str, sign: str) -> float:
        return statistics.median(visit.seen[sign] for visit in visits[name]) / 1000

    ours, stock = median("playground", "result"), median("stock", "result")
    note = f"first picture after {median('playground', 'painted') * 1e3:.0f} ms"
    return Cell(group, title, stock / ours, ours, stock, note=note)


def _sizes(folder: Path, visits: dict[str, list[Visit]]) -> Iterator[Cell]:
    ways = {"as built": Path.read_bytes, "gzipped": slow_line.compressed}
    for way, read in ways.items():
        ours, stock = (
            sum(len(read(folder / path)) for path in visits[name][0].fetched) / 1e6
            for name in ("playground", "stock")
        )
        yield Cell("download", f"The download, {way}", ours / stock, note=f"{ours:.1f} MB")


def _drag(page: Page, url: str, preset: str, rng: np.random.Generator) -> Iterator[Cell]:
    page.goto(f"{url}#preset={preset}")
    page.wait_for_timeout(500)
    page.wait_for_selector(LIVE, timeout=180_000)
    idle = page.evaluate(FRAMES, {"grip": None, "seconds": 3})
    grip = f".handle[aria-label='{rng.choice(['salmon', 'sea bass'])} centre']"
    page.hover(grip)
    page.mouse.down()
    drag = page.evaluate(FRAMES, {"grip": grip, "seconds": 3})
    page.mouse.up()
    name, note = f"A drag in the preset {preset}", f"{drag['errors']} new Bayes errors in 3 s"
    yield Cell("drag", name, 100 * drag["boundaries"] / idle["frames"], note=note)
    yield Cell("long tasks", name, drag["long"])
