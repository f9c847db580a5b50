"""Turn strict JSON text into plain values and back, within limits of size and depth."""

import json
import re
from collections import Counter
from typing import Any, NoReturn

import numpy as np

from bayesdoc._core.limits import DEEPEST_JSON, MOST_JSON_BYTES

LINE = 100

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def parse(text: object) -> Any:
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
    _require_shallow(source)
    try:
        return json.loads(source, parse_constant=_refuse_constant, object_pairs_hook=_as_object)
    except json.JSONDecodeError as error:
        raise ValueError(f"The text is not JSON, or is cut short. {error}.") from error


def render(document: Any) -> str:
    """Write JSON with each row of numbers on a line, refusing what `parse` would."""
    text = _SURROGATE.sub(lambda found: f"\\u{ord(found[0]):04x}", _laid_out(document, "")) + "\n"
    _require_room(len(text.encode()))
    _require_shallow(text)
    return text


def _laid_out(value: Any, indent: str) -> str:
    inner = indent + "  "
    if isinstance(value, dict):
        ends, parts = "{}", [f'"{key}": {_laid_out(item, inner)}' for key, item in value.items()]
    elif isinstance(value, list) and value and isinstance(value[0], list | dict):
        ends, parts = "[]", [_laid_out(item, inner) for item in value]
    else:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    if len(inner) + sum(len(part) + 2 for part in parts) <= LINE - 12:
        return ends[0] + ", ".join(parts) + ends[1]
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{ends[1]}"


def _require_room(size: int) -> None:
    if size > MOST_JSON_BYTES:
        raise ValueError(
            f"The JSON is too large: {size:,} bytes, and the limit is {MOST_JSON_BYTES:,}. "
            "Use a model with fewer features or classes."
        )


def _require_shallow(text: str) -> None:
    """Measure before parsing, since in a browser an overflow of the parser's stack is fatal."""
    brackets = _STRING.sub("", text).encode("ascii", "ignore").translate(None, _NOT_BRACKETS)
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
