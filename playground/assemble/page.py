"""Write the playground's page and files: `python -m playground.assemble.page BUILD FOLDER`.

BUILD holds the runtime, the library's wheel and the bundled view, as the Makefile leaves them.
"""

import hashlib
import json
import shutil
import sys
from pathlib import Path
from string import Template
from typing import TypedDict

from playground.assemble.packs import pack
from playground.assemble.presets import computed_presets
from playground.assemble.sources import environment
from playground.assemble.stages import divided

SOURCE = Path(__file__).parents[1]


class Download(TypedDict):
    url: str
    bytes: int


def publish(name: str, content: bytes, folder: Path) -> Download:
    """Write a file at an address that changes with its content, so no cache serves it stale."""
    url = f"files/{hashlib.sha256(content).hexdigest()[:12]}/{name}"
    (folder / url).parent.mkdir(parents=True, exist_ok=True)
    (folder / url).write_bytes(content)
    return {"url": url, "bytes": len(content)}


def script_json(value: object) -> str:
    """JSON that cannot close the <script> element that holds it."""
    return json.dumps(value, separators=(",", ":")).replace("<", r"\u003c")


def write(build: Path, folder: Path) -> None:
    """Fill `folder` with the playground, replacing whatever it held."""
    shutil.rmtree(folder, ignore_errors=True)

    def built(pattern: str) -> Download:
        (path,) = build.glob(pattern)
        return publish(path.name, path.read_bytes(), folder)

    presets = list(computed_presets())
    early, late = divided(build, presets)
    packs = {name: publish(f"{name}.pack", pack(files), folder) for name, files in early.items()}
    # The library's sources and data sets come in its wheel, just as that was built.
    wheel = built("wheel/bayesdoc-*.whl")
    contents = {wheel["url"]: list(late.pop("bayesdoc"))}
    packs |= {name: publish(f"{name}.pack", pack(files), folder) for name, files in late.items()}
    contents |= {packs[name]["url"]: list(files) for name, files in (early | late).items()}

    # playground/worker/manifest.ts describes the same shape.
    parts = {
        "pyodide": json.loads((build / "runtime/info.json").read_bytes()),
        "loader": built("runtime/pyodide.asm.mjs"),
        "wasm": built("runtime/pyodide.asm.wasm"),
        "environment": environment(build),
        "contents": publish("contents.json", json.dumps(contents).encode(), folder),
        "packs": packs | {"bayesdoc": wheel},
    }
    head = f"globalThis.PARTS = {json.dumps(parts)};\n".encode()
    worker = publish("worker.js", head + (build / "worker/worker.js").read_bytes(), folder)

    # The first preset opens the page, so its answers come with it.
    for preset in presets[1:]:
        answers = script_json(preset["answers"]).encode()
        preset["answers"] = publish(f"{preset['name']}.json", answers, folder)["url"]

    # The bundler has put a hash in each of these names.
    view = shutil.copytree(build / "view", folder / "files/view")
    (script,), (style,) = view.glob("main-*.js"), view.glob("main-*.css")
    logo = SOURCE.parent / "theme/assets/logo.svg"
    page = Template((SOURCE / "index.html").read_text("utf-8")).substitute(
        script=script.relative_to(folder).as_posix(),
        style=style.relative_to(folder).as_posix(),
        worker=worker["url"],
        logo=publish(logo.name, logo.read_bytes(), folder)["url"],
        manifest=script_json({"worker": worker}),
        presets=script_json(presets),
    )
    (folder / "index.html").write_text(page, "utf-8")


if __name__ == "__main__":
    write(Path(sys.argv[1]), Path(sys.argv[2]))
