"""The playground's Python half. It uses only bayesdoc's public names, and runs natively too."""

import json
import math
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from playground.engine.controls import InvalidScene, message


def respond(
    name: str, argument: str, data: Any = None, emit: Callable[[str], None] | None = None
) -> str:
    """Call a function such as "one-feature.picture" on an argument in JSON, and answer in JSON.

    The answer holds its `result`, or `errors`: a message for each control at fault. The function
    must be in its module's `__all__`. It gets `data`, as bytes, and `emit` only if they are given.
    """
    folder, _, function = name.rpartition(".")
    module = import_module(f"{__name__}.{folder.replace('-', '_')}")
    if function not in module.__all__:
        raise LookupError(f"The engine has no call {name!r}.")
    extras: dict[str, Any] = {} if emit is None else {"emit": emit}
    if data is not None:
        extras["data"] = data if isinstance(data, bytes) else data.to_bytes()
    try:
        answer = {"result": getattr(module, function)(json.loads(argument), **extras)}
    except InvalidScene as invalid:
        answer = {"errors": invalid.messages}
    except (ValueError, OverflowError) as error:
        answer = {"errors": {"picture": message(error)}}
    return json.dumps(plain(answer), allow_nan=False, separators=(",", ":"))


def plain(value: Any) -> Any:
    """Turn NumPy's types into JSON's. A number that is not finite becomes None."""
    if isinstance(value, np.ndarray | np.generic):
        safe = value.dtype.kind in "biu" or (value.dtype.kind == "f" and np.isfinite(value).all())
        if safe:
            return value.tolist()
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
