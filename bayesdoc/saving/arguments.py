"""The JSON form of a model's arguments. A value that is not plain JSON carries a tag."""

import inspect
import math
import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import is_series
from bayesdoc._core.inputs.frames import index_names
from bayesdoc._core.inputs.labels import distinct_labels, to_list
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.tokens import tokenise
from bayesdoc.learning.base import Learner
from bayesdoc.saving.densities import FORMS
from bayesdoc.saving.losses import read_loss, write_loss
from bayesdoc.saving.strict_json import Node, write_labels

# The only classes and functions that an argument can name. The names are part of the format.
NAMED: dict[str, Any] = {name: form.kind for name, form in FORMS.items()} | {"tokenise": tokenise}

Kinds = Mapping[str, type[Learner]]  # the models that may be built, by name


class _UnsavedError(ValueError):
    """A value has no JSON form."""


def write_arguments(model: Learner, kinds: Kinds) -> dict[str, Any]:
    """Write every argument, so that no later change of a default can change the model."""
    written = {}
    for name, value in model.get_params(deep=False).items():
        try:
            written[name] = _write(value, kinds)
        except _UnsavedError:
            raise ValueError(
                f"{type(model).__name__}'s {name}={reprlib.repr(value)} cannot be saved, since "
                f"JSON holds only data. Give it a plain value by set_params({name}=...), which "
                "leaves the fit as it is, or use pickle."
            ) from None
    return written


def read_arguments(node: Node, kind: type[Learner], kinds: Kinds) -> Learner:
    """Make an unfitted model. An argument that the file lacks, being older, takes its default."""
    parameters = inspect.signature(kind).parameters
    node.fields(*parameters)
    for name, parameter in parameters.items():
        if name not in node.value and parameter.default is parameter.empty:
            raise node.fault(f'lacks "{name}"')
    return kind(**{name: _read(node[name], kinds) for name in node.value})


def _write(value: Any, kinds: Kinds) -> Any:
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    (value,) = to_list([value])
    if value is None or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, Loss):
        return {"loss": write_loss(value)}
    for name, kind in kinds.items():
        if type(value) is kind:
            return {"model": {"type": name, "arguments": write_arguments(value, kinds)}}
    for name, named in NAMED.items():
        if value is named:
            return {"name": name}
    if isinstance(value, Mapping) or (is_series(value) and index_names(value.index)):
        pairs = value.items()
        return {"dict": [[_write_label(key), _write(item, kinds)] for key, item in pairs]}
    if isinstance(value, tuple):
        return {"tuple": [_write(item, kinds) for item in value]}
    if isinstance(value, list | range) or len(getattr(value, "shape", ())) == 1:
        return [_write(item, kinds) for item in value]
    if isinstance(value, np.ndarray):
        return [_write(row, kinds) for row in value]
    return _write_label(value)


def _write_label(value: Any) -> Any:
    try:
        return write_labels([value], "value")[0]
    except ValueError as error:
        raise _UnsavedError from error


def _read(node: Node, kinds: Kinds) -> Any:
    if isinstance(node.value, list):
        return [_read(item, kinds) for item in node.items()]
    if not isinstance(node.value, dict):
        return node.number() if isinstance(node.value, float) else node.value
    match list(node.value):
        case ["loss"]:
            return read_loss(node["loss"])
        case ["model"]:
            name, arguments = node["model"].fields("type", "arguments")
            return read_arguments(arguments, kinds[name.choice(kinds)], kinds)
        case ["name"]:
            return NAMED[node["name"].choice(NAMED)]
        case ["tuple"]:
            return tuple(_read(item, kinds) for item in node["tuple"].items())
        case ["dict"]:
            pairs = [pair.items() for pair in node["dict"].items()]
            if any(len(pair) != 2 for pair in pairs):
                raise node["dict"].expected("a list of pairs, each a key and a value")
            keys = to_list(distinct_labels([key.label() for key, _ in pairs], node.name))
            return dict(zip(keys, [_read(item, kinds) for _, item in pairs], strict=True))
    return node.label()
