"""Divide Python's files into packs, by running the playground and noting when it opens each."""

import json
import subprocess
from importlib.util import source_from_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playground.assemble.packs import Files, pack, unpack
from playground.assemble.sources import environment, library, runtime

_ANSWER = """
from playground.engine import respond
for name, argument in {calls!r}:
    respond(name, argument)
"""

_IMPORT_ALL = """
import importlib, pkgutil
for package in map(importlib.import_module, ["bayesdoc", "playground.engine"]):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        importlib.import_module(module.name)
"""


def divided(
    build: Path, presets: list[dict[str, Any]]
) -> tuple[dict[str, Files], dict[str, Files]]:
    """The files that each stage of a visit is the first to open, and the others, by origin.

    The stages are `python`, the interpreter's own start; `first`, the presets of the opening view;
    `views`, all other presets; and `library`, an import of every module of bayesdoc and the engine.
    """
    origins = runtime(build) | library(build)
    files = {name: content for origin in origins.values() for name, content in origin.items()}
    for part in ("runtime", "library"):
        files |= unpack((build / part / "bytecode.pack").read_bytes())
    opening = [preset for preset in presets if preset["view"] == presets[0]["view"]]
    others = [preset for preset in presets if preset not in opening]
    programs = {"first": _answering(opening), "views": _answering(others), "library": _IMPORT_ALL}
    early = {
        stage: {name: files[name] for name in names}
        for stage, names in traced(files, environment(build), programs).items()
    }
    return early, remainder(origins, {name for stage in early.values() for name in stage})


def remainder(origins: dict[str, Files], taken: set[str]) -> dict[str, Files]:
    """What is not taken. The source of taken bytecode is only ever read, so it goes apart."""
    compiled = {_source(name) for name in taken if name.endswith(".pyc")}
    packs: dict[str, Files] = {}
    for origin, files in origins.items():
        for name in sorted(files.keys() - taken):
            apart = name in compiled and origin != "bayesdoc"
            packs.setdefault(f"{origin}-sources" if apart else origin, {})[name] = files[name]
    return packs


def traced(files: Files, env: dict[str, str], programs: dict[str, str]) -> dict[str, list[str]]:
    """Start Pyodide on these files, run the programs in turn, and list what each first opens."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, "files.pack")).write_bytes(pack(files, level=0))
        command = ["node", str(Path(__file__).with_name("trace.mjs")), str(path)]
        job = json.dumps({"env": env, "programs": programs})
        return dict(json.loads(subprocess.check_output(command, input=job, text=True)))


def _source(cache: str) -> str:
    return Path(source_from_cache(cache)).as_posix()


def _answering(presets: list[dict[str, Any]]) -> str:
    """A program that makes the calls of a page which shows each preset, and writes its link."""
    calls = []
    for preset in presets:
        view, state = preset["view"], preset["state"]
        calls += [(f"{view}.{call}", json.dumps(state)) for call in preset["answers"]]
        calls.append(("scenes.write", json.dumps({"view": view, "state": state})))
    return _ANSWER.format(calls=calls)
