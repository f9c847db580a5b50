"""The files that Python has in the browser, by origin, at their paths in its file system."""

import json
from pathlib import Path

from playground.assemble.packs import Files, unzipped

PLAYGROUND = Path(__file__).parents[1]


def standard_folder(build: Path) -> str:
    """The folder of the standard library."""
    version = json.loads((build / "runtime/info.json").read_bytes())["python"]
    return f"/lib/python{version.rpartition('.')[0]}/"


def site_folder(build: Path) -> str:
    """Where Python looks for installed packages."""
    return standard_folder(build) + "site-packages/"


def environment(build: Path) -> dict[str, str]:
    """The variables that Python starts with."""
    # To print a warning that nobody reads, Python would download its line of source.
    return {"PYTHONPATH": standard_folder(build), "PYTHONWARNINGS": "ignore"}


def runtime(build: Path) -> dict[str, Files]:
    """The standard library and NumPy."""
    (wheel,) = build.glob("runtime/numpy-*.whl")
    return {
        "stdlib": _placed(unzipped(build / "runtime/python_stdlib.zip"), standard_folder(build)),
        "numpy": _placed(unzipped(wheel), site_folder(build)),
    }


def library(build: Path) -> dict[str, Files]:
    """bayesdoc's wheel, and the package `playground.engine`."""
    (wheel,) = build.glob("wheel/bayesdoc-*.whl")
    paths = [PLAYGROUND / "__init__.py", *sorted((PLAYGROUND / "engine").rglob("*.py"))]
    engine = {path.relative_to(PLAYGROUND.parent).as_posix(): path.read_bytes() for path in paths}
    return {
        "bayesdoc": _placed(unzipped(wheel), site_folder(build)),
        "engine": _placed(engine, site_folder(build)),
    }


def _placed(files: Files, folder: str) -> Files:
    return {folder + name: content for name, content in files.items()}
