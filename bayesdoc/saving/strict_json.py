"""Strict JSON: its text, within limits of size and depth, and the numbers and labels in it.

Each error about a value says where in the document that value lies.
"""

import json
import reprlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timezone
from itertools import chain
from typing import Any, NoReturn, TypeVar

import numpy as np

from bayesdoc._core.inputs.arrays import as_finite
from bayesdoc._core.inputs.labels import distinct_labels, to_list
from bayesdoc._core.limits import DEEPEST_JSON, MOST_JSON_BYTES
from bayesdoc._core.types import Array, Floats

_T = TypeVar("_T")
_LINE = 88  # characters, past which a list or an object is broken into lines
_NOT_MARKS = bytes(set(range(256)) - set(b'[]{}"'))
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=np.ndarray.tolist)
_EXACT_IN_JAVASCRIPT = 1 << 53

# A label that JSON would not bring back is tagged with its type's name, and written as text.
_TAGS: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "int": (int, str, int),
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "date": (date, date.isoformat, date.fromisoformat),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "datetime64": (np.datetime64, str, np.datetime64),
}


@dataclass(frozen=True)
class Node:
    """A value in the document, and the way to it.

    Attributes:
        value: What the JSON holds here.
        path: Such as `classes[0].density`.
        parents: The nodes on the way, from the top of the document down.
        built: The file's "shared", and the parts read from it so far. All nodes use the same dict.
    """

    value: Any
    path: str = ""
    parents: tuple["Node", ...] = ()
    built: dict[Any, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """How an error about this value begins."""
        return f"In the JSON, {self.path or 'the top level'}"

    def fault(self, complaint: str) -> ValueError:
        """Make the error for this place."""
        return ValueError(f"{self.name} {complaint}.")

    def expected(self, what: str) -> ValueError:
        """Make the error for a value of the wrong kind."""
        return self.fault(f"must be {what}; got {reprlib.repr(self.value)}")

    def __getitem__(self, key: str) -> "Node":
        """Step into an object. A key that is absent holds None."""
        if not isinstance(self.value, dict):
            raise self.expected("an object")
        return self._child(self.value.get(key), f".{key}" if self.path else key)

    def fields(self, *keys: str) -> list["Node"]:
        """Step into an object that has no other keys, so that a misspelling is never ignored."""
        if not isinstance(self.value, dict):
            raise self.expected("an object")
        if unknown := [key for key in self.value if key not in keys]:
            raise self.fault(f"has the unknown key {reprlib.repr(unknown[0])}: use {list(keys)}")
        return [self[key] for key in keys]

    def items(self) -> list["Node"]:
        """Step into a list."""
        if not isinstance(self.value, list):
            raise self.expected("a list")
        return [self._child(item, f"[{i}]") for i, item in enumerate(self.value)]

    def numbers(self, *ranks: int) -> Floats:
        """Read finite numbers, in an array with one of these numbers of axes."""
        cells, rank = [self.value], 0
        while (kinds := set(map(type, cells))) == {list} and rank < max(ranks):
            cells, rank = list(chain.from_iterable(cells)), rank + 1
        if not kinds <= {int, float} or rank not in ranks:
            names = ["a number", "a list of numbers", "a list of rows of numbers"]
            raise self.expected(" or ".join(names[rank] for rank in ranks))
        return as_finite(self.value, self.name)

    def number(self) -> float:
        """Read one finite number."""
        return float(self.numbers(0))

    def shaped(self, *shape: int) -> Floats:
        """Read finite numbers, in an array of just this shape."""
        if (values := self.numbers(len(shape))).shape != shape:
            raise self.fault(f"must have shape {shape}; got {values.shape}")
        return values

    def unbounded(self, count: int, what: str = "numbers") -> Floats:
        """Read what `write_unbounded` wrote."""
        if not isinstance(self.value, list) or len(self.value) != count:
            raise self.expected(f'{count} {what}, each a number or "inf"')
        if "inf" not in self.value:
            return self.numbers(1)
        finite = Node([0 if x == "inf" else x for x in self.value], self.path).numbers(1)
        return np.where([x == "inf" for x in self.value], np.inf, finite)

    def count(self) -> int:
        """Read a whole number that is not negative."""
        if type(self.value) is not int or self.value < 0:
            raise self.expected("a whole number, 0 or more")
        return self.value

    def flag(self) -> bool:
        """Read true or false."""
        if not isinstance(self.value, bool):
            raise self.expected("true or false")
        return self.value

    def choice(self, names: Collection[str]) -> str:
        """Read one of some names."""
        if not isinstance(self.value, str) or self.value not in names:
            raise self.expected(f"one of {list(names)} (a newer bayesdoc may know more)")
        return self.value

    def without(self, *keys: str) -> "Node":
        """Return the rest of an object, once some of its keys have been read."""
        return replace(self, value={k: v for k, v in self.value.items() if k not in keys})

    def label(self) -> Any:
        """Read one label."""
        if isinstance(self.value, str | int | float):
            return self.value
        if isinstance(self.value, dict) and len(self.value) == 1:
            ((tag, text),) = self.value.items()
            if tag == "tuple":
                return tuple(item.label() for item in self[tag].items())
            if tag in _TAGS and isinstance(text, str):
                # NumPy would read "now" from the clock, and only warn of a time zone.
                if tag == "datetime64" and not _is_plain_time(text):
                    raise self.expected("a date or time with no zone, such as '2030-01-31T09:00'")
                _, _, from_text = _TAGS[tag]
                with suppress(ValueError):
                    return from_text(text)
        raise self.expected(
            'a label: text, a number, true, false or such as {"date": "2030-01-31"}'
        )

    def labels(self) -> Array:
        """Read a list of labels that all differ."""
        plain = isinstance(self.value, list) and set(map(type, self.value)) in ({str}, {int})
        if not plain:
            return distinct_labels([item.label() for item in self.items()], self.name)
        # Every class repeats a feature's outcomes. They are checked once, and then shared.
        if (labels := self.built.get(key := ("labels", *self.value))) is None:
            labels = self.built[key] = distinct_labels(self.value, self.name)
        return labels

    def build(self, make: Callable[..., _T], **arguments: Any) -> _T:
        """Call a constructor, which checks its own arguments. A note adds the place."""
        try:
            return make(**arguments)
        except ValueError as error:
            error.add_note(f"{self.name} is at fault.")
            raise

    def _child(self, value: Any, step: str) -> "Node":
        return Node(value, self.path + step, (*self.parents, self), self.built)


def write_unbounded(values: Floats) -> list[float | str]:
    """Write a list of numbers, with "inf" for infinity."""
    listed: list[float | str] = values.tolist()
    for at in np.flatnonzero(values == np.inf):
        listed[at] = "inf"
    return listed


def write_labels(labels: Iterable[Any], kind: str, whose: str = "") -> list[Any]:
    """Write labels, and refuse any that would not come back as it is. The rest words the error."""
    items = to_list(labels)
    kinds = set(map(type, items))
    if kinds == {str} or (kinds == {int} and max(map(abs, items)) < _EXACT_IN_JAVASCRIPT):
        return items  # a long list is then written 2.7 times as fast
    return [_write_label(label, kind, whose) for label in items]


def _write_label(label: Any, kind: str, whose: str) -> Any:
    if type(label) in (str, bool) or (type(label) is int and abs(label) < _EXACT_IN_JAVASCRIPT):
        return label
    if type(label) is tuple:
        return {"tuple": write_labels(label, kind, whose)}
    named_zone = not isinstance(getattr(label, "tzinfo", None), timezone | None)
    for tag, (its_type, to_text, _) in _TAGS.items():
        if type(label) is its_type and not named_zone:
            return {tag: to_text(label)}
    raise ValueError(
        f"The {kind} {reprlib.repr(label)}{whose} is a {type(label).__name__}"
        f"{' in a named time zone' * named_zone}, which JSON cannot bring back. "
        "Name it with a string or a number."
    )


def _is_plain_time(text: str) -> bool:
    day, _, time = text.partition("T")
    return set(day) <= set("0123456789-") and set(time) <= set("0123456789:.")


def parse(text: object) -> Node:
    """Read JSON, refusing what is not strict, too long or too deep."""
    if not isinstance(text, str | bytes):
        raise ValueError(
            f"text must be JSON as a str or bytes, not {type(text).__name__}. For a file, pass "
            "path.read_bytes(); for a dict, json.dumps of it."
        )
    _require_room(len(text))
    try:
        source = (text.decode() if isinstance(text, bytes) else text).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise ValueError(f"The JSON is not UTF-8, at byte {error.start}.") from error
    _require_shallow(source.encode(errors="replace"))
    try:
        top = json.loads(source, parse_constant=_refuse_constant, object_pairs_hook=_as_object)
    except json.JSONDecodeError as error:
        raise ValueError(f"The text is not JSON, or is cut short. {error}.") from error
    return Node(top)


def render(document: Any) -> str:
    """Write JSON with each row of numbers on a line, refusing what `parse` would."""
    # A lone surrogate, which UTF-8 cannot hold, is written as its escape.
    data = (_laid_out(document, "") + "\n").encode(errors="backslashreplace")
    _require_room(len(data))
    _require_shallow(data)
    return data.decode()


def _laid_out(value: Any, indent: str) -> str:
    inner = indent + "  "
    if isinstance(value, np.ndarray):
        if value.ndim == 1 and len(value) > 256 and value.dtype == np.float64:
            return _long_row(value)
        value = list(value) if value.ndim > 1 else value.tolist()
    if isinstance(value, dict):
        ends, parts = "{}", [f'"{key}": {_laid_out(item, inner)}' for key, item in value.items()]
    elif isinstance(value, list) and value and isinstance(value[0], list | dict | np.ndarray):
        ends, parts = "[]", [_laid_out(item, inner) for item in value]
    else:
        return _ENCODER.encode(value)
    if len(inner) + sum(len(part) + 2 for part in parts) <= _LINE:
        return ends[0] + ", ".join(parts) + ends[1]
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{ends[1]}"


def _long_row(values: Floats) -> str:
    """Write each distinct number once. Estimates from counts are then 20 times as fast."""
    bits, places = np.unique(values.view(np.int64), return_inverse=True)
    if 2 * len(bits) > len(values):
        return _ENCODER.encode(values)
    texts = np.array(_ENCODER.encode(bits.view(np.float64))[1:-1].split(", "), object)
    return f"[{', '.join(texts[places].tolist())}]"


def _require_room(size: int) -> None:
    if size > MOST_JSON_BYTES:
        raise ValueError(
            f"The JSON is too large: {size:,} bytes, and the limit is {MOST_JSON_BYTES:,}. "
            "Use a model with fewer features or classes."
        )


def _require_shallow(data: bytes) -> None:
    """Measure before parsing, since in a browser an overflow of the parser's stack is fatal."""
    # Without its escapes, the text is outside a string after every second quote.
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_MARKS)
    brackets = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    steps = np.frombuffer(brackets.translate(bytes.maketrans(b"[{]}", b"\1\1\xff\xff")), np.int8)
    # A narrow sum is enough: it passes the limit before it can wrap round.
    if steps.cumsum(dtype=np.int8).max(initial=0) > DEEPEST_JSON:
        raise ValueError(f"The JSON is nested too deeply: the limit is {DEEPEST_JSON} levels.")


def _refuse_constant(token: str) -> NoReturn:
    raise ValueError(f'{token} is not allowed in JSON. Write an infinite loss as "inf".')


def _as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"An object in the JSON has the key {key[:40]!r} twice: keep one.")
    return fields
