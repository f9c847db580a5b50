"""The fonts that the PDF needs beyond Typst's own, which set the text, maths and code."""

import json
import shutil
from pathlib import Path

import matplotlib
from fontTools.ttLib import woff2

from theme.handouts.pages import ROOT

CHINESE = ROOT / "node_modules/@fontsource-variable/noto-serif-sc"
_FIRST_CHINESE = 0x2E80


def gather(text: str, folder: Path) -> None:
    """Put in the folder the font of the figures, and the parts of Noto Serif that the text uses."""
    for path in Path(matplotlib.get_data_path()).glob("fonts/ttf/DejaVuSans*.ttf"):
        if path.stem.partition("-")[0] == "DejaVuSans":
            shutil.copy(path, folder)
    wanted = {code for code in map(ord, text) if _FIRST_CHINESE <= code <= 0xFFFF}
    for part, ranges in json.loads((CHINESE / "unicode.json").read_bytes()).items():
        if found := wanted & _codes(ranges):
            wanted -= found
            name = f"noto-serif-sc-{part.strip('[]')}-wght-normal"
            woff2.decompress(CHINESE / f"files/{name}.woff2", folder / f"{name}.ttf")


def _codes(ranges: str) -> set[int]:
    """Read a list such as "U+4e00,U+4e07-4e0b"."""
    ends = ([int(end, 16) for end in each[2:].split("-")] for each in ranges.split(","))
    return {code for each in ends for code in range(each[0], each[-1] + 1)}
