"""Walk parsed JSON, so that each complaint says where in the document the fault lies."""

import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timezone
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bayesdoc._core.inputs.arrays import as_finite
from bayesdoc._core.inputs.labels import to_list
from bayesdoc._core.types import EPS, Floats

_T = TypeVar("_T")


@dataclass(frozen=True)
class Node:
    """A value in the document, and the path to it."""

    value: Any
    path: str = ""

    def fault(self, complaint: str) -> ValueError:
        """Make the error for this place."""
        return ValueError(f"In the JSON, {self.path or 'the top level'} {complaint}.")

    def expected(self, what: str) -> ValueError:
        """Make the error for a value of the wrong kind."""
        return self.fault(f"must be {what}; got {reprlib.repr(self.value)}")

    def __getitem__(self, key: str) -> "Node":
        """Step into an object. A key that is absent holds None."""
        if not isinstance(self.value, dict):
            raise self.expected("an object")
        return Node(self.value.get(key), f"{self.path}.{key}" if self.path else key)

    def fields(self, *keys: str) -> list["Node"]:
        """Step into an object that has no other keys, so that a misspelling is never ignored."""
        children = [self[key] for key in keys]
        if unknown := [key for key in self.value if key not in keys]:
            raise self.fault(f"has the unknown key {reprlib.repr(unknown[0])}: use {list(keys)}")
        return children

    def items(self) -> list["Node"]:
        """Step into a list."""
        if not isinstance(self.value, list):
            raise self.expected("a list")
        return [Node(item, f"{self.path}[{i}]") for i, item in enumerate(self.value)]

    def numbers(self, *ranks: int) -> Floats:
        """Read finite numbers, in an array with one of these numbers of axes."""
        cells, rank = [self.value], 0
        while (kinds := set(map(type, cells))) == {list} and rank < max(ranks):
            cells, rank = list(chain.from_iterable(cells)), rank + 1
        if not kinds <= {int, float} or rank not in ranks:
            names = ["a number", "a list of numbers", "a list of rows of numbers"]
            raise self.expected(" or ".join(names[rank] for rank in ranks))
        return as_finite(self.value, f"In the JSON, {self.path}")

    def number(self) -> float:
        """Read one finite number."""
        return float(self.numbers(0))

    def build(self, make: Callable[..., _T], *arguments: Any) -> _T:
        """Call a constructor, which does its own checking, and add the place to its complaint."""
        try:
            with np.errstate(all="ignore"):
                return make(*arguments)
        except ValueError as error:
            raise ValueError(f"In the JSON, at {self.path}: {error}") from error


def as_saved(saved: Floats, normalised: Floats) -> Floats:
    """Keep probabilities that summed to 1 already, since dividing again moves the last digit."""
    return saved if saved.max() <= 1 and abs(saved.sum() - 1) <= 16 * EPS else normalised


_EXACT_IN_JAVASCRIPT = 1 << 53


class _Tag(NamedTuple):
    kind: type
    write: Callable[[Any], str]
    read: Callable[[str], Any]


_TAGS = {
    "int": _Tag(int, str, int),
    "float": _Tag(float, repr, float),
    "bytes": _Tag(bytes, bytes.hex, bytes.fromhex),
    "date": _Tag(date, date.isoformat, date.fromisoformat),
    "datetime": _Tag(datetime, datetime.isoformat, datetime.fromisoformat),
    "datetime64": _Tag(np.datetime64, str, np.datetime64),
}


def write_labels(labels: Iterable[Any], kind: str) -> list[Any]:
    """Write labels, and refuse any that would not come back as it is."""
    return [_write(label, kind) for label in to_list(labels)]


def read_labels(node: Node) -> list[Any]:
    """Read a list of labels."""
    return [read_label(item) for item in node.items()]


def read_label(node: Node) -> Any:
    """Read one label."""
    if isinstance(node.value, str | int | float):
        return node.value
    if isinstance(node.value, dict) and len(node.value) == 1:
        ((tag, content),) = node.value.items()
        if tag == "tuple":
            return tuple(read_labels(node[tag]))
        if tag in _TAGS and isinstance(content, str):
            # NumPy would read "now" from the clock, and only warn of a time zone.
            if tag == "datetime64" and not _is_plain_time(content):
                raise node[tag].expected("a date or time with no zone, such as '2030-01-31T09:00'")
            return node.build(_TAGS[tag].read, content)
    raise node.expected('a label: text, a number, true, false or such as {"date": "2030-01-31"}')


def _is_plain_time(text: str) -> bool:
    day, _, time = text.partition("T")
    return set(day) <= set("0123456789-") and set(time) <= set("0123456789:.")


def _write(label: Any, kind: str) -> Any:
    if type(label) in (str, bool) or (type(label) is int and abs(label) < _EXACT_IN_JAVASCRIPT):
        return label
    if type(label) is tuple:
        return {"tuple": write_labels(label, kind)}
    named_zone = not isinstance(getattr(label, "tzinfo", None), timezone | None)
    for tag, form in _TAGS.items():
        if type(label) is form.kind and not named_zone:
            return {tag: form.write(label)}
    raise ValueError(
        f"The {kind} {reprlib.repr(label)} is a {type(label).__name__}"
        f"{' in a named time zone' * named_zone}, which JSON cannot bring back. "
        "Name it with a string or a number."
    )
