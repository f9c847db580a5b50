"""Add a list of packages to this Python's environment: `python scripts/install.py LIST`.

LIST names a file in requirements/, such as `site`. The versions come from requirements/pins.txt.
A list that has been installed leaves a stamp, which the Makefile reads.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

REQUIREMENTS = Path(__file__).parents[1] / "requirements"
PINS = REQUIREMENTS / "pins.txt"
STAMPS = Path(sys.prefix) / "installed"
DATA = "data"


def pip(*arguments: str) -> None:
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", *arguments]
    if status := subprocess.run(command, check=False).returncode:
        sys.exit(status)


def entries(path: Path) -> list[str]:
    """The lines of a requirements file, without comments and blank lines."""
    lines = (line.partition("#")[0].strip() for line in path.read_text("utf-8").splitlines())
    return [line for line in lines if line]


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def install(lists: Iterable[str], *options: str) -> None:
    """Install the lists at their pinned versions, and refuse a package that has no pin."""
    wanted = [f"--requirement={REQUIREMENTS / name}.txt" for name in lists]
    # Python compiles the modules that it imports, which are a small part of those installed.
    command = ["install", "--quiet", "--no-compile", f"--constraint={PINS}", *options, *wanted]
    with TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        pip(*command, f"--report={report}")
        added = [package["metadata"] for package in json.loads(report.read_bytes())["install"]]
    versions = {canonical(package["name"]): package["version"] for package in added}
    pinned = {canonical(pin.partition("==")[0]) for pin in entries(PINS)}
    if unpinned := sorted(versions.keys() - pinned):
        # Left in place, they would be missing from the next run's report, and that run would pass.
        pip("uninstall", "--quiet", "--yes", *unpinned)
        lines = [f"{name}=={versions[name]}" for name in unpinned]
        sys.exit("\n".join(["Add these lines to requirements/pins.txt, and try again:", *lines]))


def drop_requirements(name: str) -> None:
    """Record that an installed package needs no other, as is true of its data files.

    Otherwise `pip check` would ask for what the package's code imports.
    """
    (file,) = (file for file in distribution(name).files or () if file.match("*-info/METADATA"))
    path = Path(file.locate())
    path.write_bytes(re.sub(rb"(?m)^Requires-Dist:.*\n", b"", path.read_bytes()))


def add(name: str) -> None:
    """Install a list, and bring the earlier ones up to date, since they share packages with it."""
    STAMPS.mkdir(exist_ok=True)
    earlier = {path.stem for path in REQUIREMENTS.glob("*.txt") if (STAMPS / path.stem).exists()}
    lists = sorted({name, *earlier})
    if code := [each for each in lists if each != DATA]:
        install(code)
    if DATA in lists:
        install([DATA], "--no-deps")
        for package in entries(REQUIREMENTS / f"{DATA}.txt"):
            drop_requirements(package)
    pip("check")
    for each in lists:
        (STAMPS / each).touch()


if __name__ == "__main__":
    add(sys.argv[1])
