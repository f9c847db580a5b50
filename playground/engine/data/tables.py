"""The tables that a state can name. The reader's files are held here, and never in a state."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

import bayesdoc as bd
from playground.engine.axes import Floats
from playground.engine.limits import MOST_FILES, PENS

BUILT_IN = {"iris": "species", "wine": "cultivar"}
POINTS = "points"

_files: dict[str, list["Column"]] = {}


@dataclass(frozen=True, eq=False)
class Column:
    """playground/view/data/reader/columns.ts describes these fields."""

    name: str
    kind: str
    values: Floats
    levels: list[str] | None = None
    useful: bool = True

    def words(self) -> Any:
        """The cells as they were spelled, with None for a gap."""
        known = ~np.isnan(self.values)
        codes = np.full(len(known), -1)
        values = self.values[known]
        codes[known] = (
            np.unique(values, return_inverse=True)[1] if self.kind == "number" else values
        )
        return np.array([*(self.levels or []), None], dtype=object)[codes]

    @cached_property
    def cells(self) -> Any:
        """The cells as a model reads them."""
        return self.values if self.kind == "number" else self.words()


def keep(source: str | None, data: bytes) -> str:
    """Hold a table that playground/view/data/reader/table.ts packed, and let the oldest go.

    Return its `source`. If none is given, it is made from the cells, whichever are used.
    """
    end = data.index(b"\n")
    described = json.loads(data[:end])
    values = np.frombuffer(data, "<f8", offset=end + 1).reshape(len(described), -1).copy()
    if source is None:
        from hashlib import sha256

        digest = sha256(json.dumps([each | {"useful": None} for each in described]).encode())
        digest.update(values.data)
        source = f"file {digest.hexdigest()[:16]}"
    _files.pop(source, None)
    _files[source] = [
        Column(each["name"], each["kind"], row, each["levels"], each["useful"])
        for each, row in zip(described, values, strict=True)
    ]
    for old in list(_files)[:-MOST_FILES]:
        del _files[old]
    return source


def table(source: str, points: Any) -> list[Column]:
    """The columns of a source. `points` are rows of x, y and a position in PENS."""
    if source in BUILT_IN:
        return _built_in(source)
    if source == POINTS:
        x, y, pen = np.array(points, dtype=np.float64).reshape(-1, 3).T
        return [
            Column("x₁", "number", x),
            Column("x₂", "number", y),
            Column("class", "name", pen, list(PENS)),
        ]
    if source not in _files:
        raise ValueError("That file is no longer in memory. Load it again.")
    return _files[source]


@cache
def _built_in(name: str) -> list[Column]:
    data = getattr(bd.datasets, name)()
    classes, codes = np.unique(data.y, return_inverse=True)
    features = [Column(each, "number", x) for each, x in zip(data.features, data.X.T, strict=True)]
    return [*features, Column(BUILT_IN[name], "name", codes.astype(np.float64), classes.tolist())]
