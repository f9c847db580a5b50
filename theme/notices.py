"""Write the notices of all that the site bundles: `python -m theme.notices RUNTIME FILE`.

RUNTIME is the folder that holds NumPy's WebAssembly wheel. The texts come from the packages
themselves, and a package that has none fails the build.
"""

import json
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZipFile

from fontTools.ttLib import TTFont

ROOT = Path(__file__).parents[1]
NODE_MODULES = ROOT / "node_modules"
RULE = "=" * 79

Notice = tuple[str, str]

# The npm package holds no licence file, for Pyodide or for the C libraries that it links. So the
# libraries' own texts are kept in this folder.
LINKED = ROOT / "theme/licences"
PYODIDE = """Pyodide is by the Pyodide contributors and Mozilla. Its source is at
https://github.com/pyodide/pyodide, and that of its part hiwire at
https://github.com/hoodmane/hiwire. It holds CPython, and the libraries whose notices follow.
LLVM's covers libc++, libc++abi and compiler-rt. SQLite is in the public domain."""


def _read(paths: Iterable[Path], owner: object) -> str:
    texts = [path.read_text("utf-8").strip() for path in sorted(paths)]
    if not texts:
        raise FileNotFoundError(f"{owner} has no licence file, so the site cannot credit it.")
    return "\n\n".join(texts)


def licence_in(folder: Path) -> str:
    """The licence files at the top of a folder."""
    names = ("licen", "copying", "notice")
    files = (path for path in folder.glob("*") if path.name.lower().startswith(names))
    return _read((path for path in files if path.suffix in ("", ".md", ".txt")), folder)


def _standard_text(identifier: str) -> str:
    path = NODE_MODULES / f"spdx-license-list/licenses/{identifier}.json"
    return str(json.loads(path.read_bytes())["licenseText"])


def _python(runtime: Path) -> Iterator[Notice]:
    pyodide = json.loads((NODE_MODULES / "pyodide/package.json").read_bytes())
    yield f"Pyodide {pyodide['version']}", f"{PYODIDE}\n\n{_standard_text(pyodide['license'])}"
    # Pyodide's standard library leaves this file out, so it comes from the Python that builds.
    yield "CPython", licence_in(Path(sysconfig.get_path("stdlib")))
    for file in sorted(LINKED.glob("*.txt")):
        yield f"Linked into Pyodide: {file.stem}", file.read_text("utf-8")
    (wheel,) = runtime.glob("numpy-*.whl")
    with ZipFile(wheel) as archive:
        for name in sorted(archive.namelist()):
            if path := name.partition(".dist-info/licenses/")[2]:
                yield f"NumPy {wheel.name.split('-')[1]}: {path}", archive.read(name).decode()


def _npm() -> Iterator[Notice]:
    """The `dependencies` of package.json, with all that they pull in."""
    query = ["npm", "query", ":root .prod:not(#pyodide, .workspace)"]
    found = json.loads(subprocess.run(query, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout)
    for package in sorted(found, key=lambda package: package["name"]):
        yield f"{package['name']} {package['version']}", licence_in(Path(package["path"]))


def _katex_fonts() -> Notice:
    """The fonts are not under KaTeX's licence. Each states its own in its table of names."""
    fonts = (NODE_MODULES / "katex/dist/fonts").glob("*.ttf")
    terms = {TTFont(path)["name"].getDebugName(13) for path in fonts}
    return "KaTeX's fonts", "\n\n".join([*sorted(terms), _standard_text("OFL-1.1")])


def _material() -> Iterator[Notice]:
    for name in ("mkdocs-material", "mkdocstrings", "mkdocstrings-python"):
        package = distribution(name)
        files = (Path(file.locate()) for file in package.files or () if "licenses" in file.parts)
        yield f"{name} {package.version}", _read(files, name)

    templates = Path(str(distribution("mkdocs-material").locate_file("material/templates")))
    for icons in ("material", "octicons", "fontawesome"):
        yield f"Icons in mkdocs-material: {icons}", licence_in(templates / ".icons" / icons)

    # Material's bundles name their parts only in source maps. Each part is in package.json's
    # `devDependencies` for the sake of its licence file.
    maps = (json.loads(path.read_bytes()) for path in templates.rglob("*.map"))
    sources = (source.partition("node_modules/")[2] for each in maps for source in each["sources"])
    for name in sorted({source.partition("/")[0] for source in sources if source}):
        yield f"Bundled in mkdocs-material: {name}", licence_in(NODE_MODULES / name)


def notices(runtime: Path) -> Iterator[Notice]:
    """The title and text of each notice."""
    yield "bayesdoc", licence_in(ROOT)
    yield "Data sets, in bayesdoc/datasets", licence_in(ROOT / "bayesdoc/datasets")
    yield from _python(runtime)
    yield from _npm()
    yield _katex_fonts()
    yield from _material()


def write(runtime: Path, file: Path) -> None:
    """Write every notice to one file of plain text."""
    parts = [f"{RULE}\n{title}\n{RULE}\n\n{text.strip()}\n" for title, text in notices(runtime)]
    # The byte order mark tells a browser the encoding where the host does not.
    file.write_text("\n".join(["Licences of this site and of its parts\n", *parts]), "utf-8-sig")


if __name__ == "__main__":
    write(Path(sys.argv[1]), Path(sys.argv[2]))
