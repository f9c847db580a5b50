"""Read the Python in a page's Markdown, without running it."""

import ast
import re
from dataclasses import dataclass

PIECE = re.compile(
    r"^(?P<margin> *)(?P<fence>`{3,})(?P<header>[^`\n]*)\n(?P<code>.*?)^(?P=margin)(?P=fence) *$"
    r"|``.+?``"
    r"|`\{python\} (?P<expression>[^`]+)`"
    r"|(?<=playground/index\.html#)(?P<example>example)(?=\))",
    re.MULTILINE | re.DOTALL,
)
HEADER = re.compile(r'python(?: (?P<figure>figure)| (?P<check>check)| raises="(?P<raises>\w+)")?')
MOST_FRAMES = 9
_NOTE = re.compile(r"^# (alt|caption|slider|start|label): (.*\n(?:#  +.*\n)*)", re.MULTILINE)


@dataclass(frozen=True)
class Slider:
    """A name, the source of each value that it takes, and the index of the first one shown."""

    name: str
    values: list[str]
    start: int
    label: str


@dataclass(frozen=True)
class Figure:
    """A `python figure` block. `body` is its code without the notes."""

    alt: str
    caption: str
    body: str
    slider: Slider | None

    def code(self, frame: int | None = None) -> str:
        """The code that draws one frame: by default, the one that is shown first."""
        if not self.slider:
            return self.body
        value = self.slider.values[self.slider.start if frame is None else frame]
        return f"{self.slider.name} = {value}\n{self.body}"


def read_figure(code: str) -> Figure:
    """Part a figure's notes from its code."""
    notes = {key: re.sub(r"\n#? *", " ", text).strip() for key, text in _NOTE.findall(code)}
    if not notes.keys() >= {"alt", "caption"}:
        raise ValueError('A figure needs the comments "# alt: ..." and "# caption: ...".')
    slider = _read_slider(notes) if notes.keys() - {"alt", "caption"} else None
    return Figure(notes["alt"], notes["caption"], _NOTE.sub("", code).strip(), slider)


def _read_slider(notes: dict[str, str]) -> Slider:
    source = notes.get("slider", "None")
    match ast.parse(source, mode="eval").body:
        case ast.Compare(ast.Name(name), [ast.In()], [ast.List(items)]) if "label" in notes:
            values = [ast.get_source_segment(source, item) or "" for item in items]
        case _:
            raise ValueError('A slider needs "# slider: name in [...]" and "# label: ...".')
    if not 2 <= len(values) <= MOST_FRAMES:
        raise ValueError(f"A slider takes from 2 to {MOST_FRAMES} values.")
    start = notes.get("start", values[0])
    if start not in values:
        raise ValueError(f"The start, {start}, is not written as one of the slider's values.")
    return Slider(name, values, values.index(start), notes["label"])
