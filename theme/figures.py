"""Turn Matplotlib figures into SVG that sits in the page and follows its colours.

A figure is drawn once, in the light colours. Each of them is then replaced by a CSS variable,
which the dark scheme redefines.
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

import matplotlib
from cycler import cycler
from matplotlib import pyplot
from matplotlib.figure import Figure

from bayesdoc.plot._style import GREY, INK, ON_DARK, ON_LIGHT, PAPER

VARIABLES = {
    PAPER: "--paper",
    INK: "--ink",
    "#000000": "--ink",
    GREY: "--ink-soft",
    "#808080": "--ink-soft",
} | {colour: f"--series-{k}" for k, colour in enumerate(ON_LIGHT)}
# As wide as a phone's column, so that a point of type is a pixel there, and more elsewhere.
WIDTH = 4.7
MOST_BYTES = 150_000
_LONG_PATH = 1000

STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=ON_LIGHT),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.constrained_layout.use": True,
    "figure.figsize": (WIDTH, 3.0),
    "font.size": 11,
    "grid.alpha": 0.25,
    "grid.color": GREY,
    "legend.edgecolor": "none",
    "legend.fontsize": "small",
    "lines.linewidth": 1.6,
    "savefig.dpi": 144,
    "svg.fonttype": "none",
    "text.color": INK,
    "xtick.color": GREY,
    "xtick.labelsize": 10,
    "ytick.color": GREY,
    "ytick.labelsize": 10,
}


def palette() -> str:
    """The CSS that gives the library's colours to the variables, in each scheme."""
    light, dark = (
        "".join(f"--series-{k}:{colour};" for k, colour in enumerate(colours))
        for colours in (ON_LIGHT, ON_DARK)
    )
    return f"body{{{light}}}@media screen{{[data-md-color-scheme=slate]{{{dark}}}}}"


@contextmanager
def drawing(salt: str) -> Iterator[list[str]]:
    """Draw in the book's style. Afterwards the list holds the SVG of each figure that was opened.

    `salt` keeps the ids apart from those of the page's other figures.
    """
    matplotlib.use("svg")
    pyplot.close("all")  # what other code left open is no part of this picture
    pictures: list[str] = []
    try:
        with matplotlib.rc_context(STYLE):
            yield pictures
            for number in pyplot.get_fignums():
                matplotlib.rcParams["svg.hashsalt"] = f"{salt} {number}"
                pictures.append(_svg(pyplot.figure(number)))
    finally:
        pyplot.close("all")
    if not pictures:
        raise ValueError("The figure's code draws nothing.")
    if (size := sum(map(len, pictures))) > MOST_BYTES:
        raise ValueError(
            f"The figure takes {size:,} bytes, and the limit is {MOST_BYTES:,}. "
            "Draw fewer points, or pass rasterized=True for the densest layer."
        )


def _svg(figure: Figure) -> str:
    if figure.get_figwidth() > WIDTH:
        raise ValueError(
            f"A figure wider than {WIDTH} inches cannot be read on a phone. "
            "Open one figure for each panel: they stand side by side where there is room."
        )
    file = io.StringIO()
    figure.savefig(file, format="svg", transparent=True)
    root = ElementTree.fromstring(file.getvalue())
    used = set(re.findall(r'(?:href="|url\()#([\w-]+)', file.getvalue()))
    for element in root.iter():
        _tidy(element, used)
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag not in ("metadata", "style")]
    _keep_hatching(root)
    root.attrib = {
        "viewBox": root.attrib["viewBox"],
        "style": f"--width:{figure.get_figwidth() / WIDTH:.2f}",
        "aria-hidden": "true",
        "data-search-exclude": "",
    }
    return ElementTree.tostring(root, encoding="unicode")


def _tidy(element: ElementTree.Element, used: set[str]) -> None:
    element.tag = element.tag.rpartition("}")[2]
    element.tail = None
    if len(element):
        element.text = None
    values = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
    if values.get("id") not in used:
        values.pop("id", None)
    for name in values.keys() & {"d", "x", "y"}:
        values[name] = " ".join(re.sub(r"(\.\d\d)\d+", r"\1", values[name]).split())
    if len(values.get("d", "")) > _LONG_PATH:
        rounded = re.sub(r"-?\d+\.\d+", lambda x: f"{round(float(x[0]), 1):g}", values["d"])
        # After a point that starts or continues a line, "L" goes without saying.
        values["d"] = re.sub(r"(?:[ML] \S+ \S+ )(?:L \S+ \S+ )+", _implicit_lines, rounded)
    if "style" in values:
        style = re.sub(r"font-family: [^;]*;? ?", "", values["style"])
        values["style"] = re.sub(r"#[0-9a-f]{6}\b", _variable, style)
    if values.get("fill") in VARIABLES:
        values["style"] = f"fill: var({VARIABLES[values.pop('fill')]})"
    element.attrib = values


def _implicit_lines(run: re.Match[str]) -> str:
    return run[0].replace(" L ", " ")


def _keep_hatching(root: ElementTree.Element) -> None:
    """Matplotlib's SVG fades a hatch with the tint behind it, which its other formats do not."""
    for shape in root.iter("path"):
        style = shape.get("style", "")
        if found := re.search(r"fill: url\(#(\w+)\)(; fill-opacity: ([\d.]+))", style):
            shape.set("style", style.replace(found[2], ""))
            for tint in root.iterfind(f".//pattern[@id='{found[1]}']/rect"):
                tint.set("fill-opacity", found[3])


def _variable(colour: re.Match[str]) -> str:
    return f"var({VARIABLES[colour[0]]})" if colour[0] in VARIABLES else colour[0]
