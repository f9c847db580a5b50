"""Covariances in JSON: as given, or as a fit factored them, and each stored once."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from bayesdoc._core.cholesky import Factors, Support
from bayesdoc._core.types import Floats, Indices
from bayesdoc.densities.gaussian import read_gaussian
from bayesdoc.saving.strict_json import Node

_T = TypeVar("_T")
_AGREEMENT = 1e-6  # between saved values that determine each other


def with_shared_parts(document: dict[str, Any]) -> dict[str, Any]:
    """Write out a document's covariances. A part used twice moves into "shared"."""
    shared: dict[str, Any] = {}
    first_uses: dict[int, tuple[dict[str, Any], str]] = {}

    def write(value: Any) -> Any:
        if isinstance(value, list) and not {list, dict}.isdisjoint(map(type, value)):
            return [write(item) for item in value]
        if not isinstance(value, dict):
            return value
        fields: dict[str, Any] = {}
        for key, part in value.items():
            if not isinstance(part, Factors | Support):
                fields[key] = write(part)
            elif id(part) not in first_uses:
                fields[key], first_uses[id(part)] = write(_saved_form(part)), (fields, key)
            else:
                first, its_key = first_uses[id(part)]
                if not isinstance(first[its_key], str):
                    name = f"{key} {len(shared) + 1}"
                    shared[name], first[its_key] = first[its_key], name
                fields[key] = first[its_key]
        return fields

    written: dict[str, Any] = write(document)
    return written | ({"shared": shared} if shared else {})


def _saved_form(part: Factors | Support) -> Floats | dict[str, Any]:
    if isinstance(part, Support):
        return {key: getattr(part, key) for key in ("scale", "free", "tied", "basis")}
    fields = {"whitener": part.whitener, "log_det": float(part.log_det)}
    if part.support is not None:
        return fields | {"support": part.support}
    return fields if part.cov is None else part.cov


def read_covariance(node: Node) -> Factors:
    """Read a covariance. The mean that stands beside it gives the number of features."""
    mean = node.parents[-1]["mean"]
    if not (d := mean.numbers(0, 1).size):
        raise mean.expected("one number for each feature")
    return _read_once(node, d, _read_factors)


def _read_once(node: Node, d: int, read: Callable[[Node, int], _T]) -> _T:
    """Read a part for d features. All who name the same entry of "shared" get the same object."""
    if not isinstance(node.value, str):
        return read(node, d)
    shared = Node(node.built.get("shared"), "shared", built=node.built)
    if shared.value is None or shared[node.value].value is None:
        raise node.expected('numbers, or the name of an entry in "shared"')
    if (key := (node.value, read, d)) not in node.built:
        node.built[key] = read(shared[node.value], d)
    part: _T = node.built[key]
    return part


def _read_factors(node: Node, d: int) -> Factors:
    if not isinstance(node.value, dict):
        return read_gaussian(np.zeros(d), node.numbers(0, 1, 2), node.name).factors
    whitener, log_det, within = node.fields("whitener", "log_det", "support")
    support = None if within.value is None else _read_once(within, d, _read_support)
    whole = Support(np.ones(d), np.arange(d), np.arange(0), np.empty((0, 0)))
    W, derived = _read_whitener(whitener, support or whole)
    if not abs(log_det.number() - derived.log_det) <= _AGREEMENT * (1 + abs(derived.log_det)):
        raise log_det.expected(f"{derived.log_det!r}, to agree with the whitener")
    return Factors(derived.root, W, log_det.number(), None, support)


def _read_whitener(node: Node, support: Support) -> tuple[Floats, Factors]:
    """Return W, and the factors that come from inverting it in the support's coordinates."""
    d = len(support.scale)
    W = np.empty((0, d)) if node.value == [] else node.numbers(1, 2)
    if W.shape != (support.rank, d) and (W.shape != (d,) or len(support.tied)):
        raise node.fault(f"must have shape {(support.rank, d)}; got {W.shape}")
    root = square = support.project(W * support.scale * support.scale)
    if W.ndim == 1:
        root, log_volume = 1 / square, np.log(square).sum()
    elif np.isfinite(log_volume := np.linalg.slogdet(square.T).logabsdet):
        # Transposed, a triangular W needs no pivoting, so its zeros stay exact.
        root = np.asarray(np.linalg.inv(square.T).T, np.float64)
    factors = support.lift(Factors(root, square, -2 * float(log_volume)))
    if not (np.isfinite(factors.log_det) and np.isfinite((factors.root**2).sum())):
        raise node.fault("is singular, or beyond the range of float64")
    stray = abs((factors.whitener - W) * support.scale).max(initial=0)
    if not stray <= _AGREEMENT * abs(square).max(initial=0):
        raise node.fault("gives weight to a direction outside the support")
    return W, factors


def _read_support(node: Node, d: int) -> Support:
    scale, free, tied, basis = node.fields("scale", "free", "tied", "basis")
    ranges = scale.numbers(1)
    if len(ranges) != d or not (ranges > 0).all():
        raise scale.expected(f"{d} positive numbers, one for each feature")
    alone, related = read_columns(free, d), read_columns(tied, d)
    if len({*alone.tolist(), *related.tolist()}) < len(alone) + len(related):
        raise node.fault('lists a column twice in "free" and "tied"')
    axes = np.empty((0, 0)) if basis.value == [] else basis.numbers(2)
    if len(axes) != len(related) or axes.shape[1] > len(axes) or not _is_orthonormal(axes):
        raise basis.fault("must have one row for each tied column, and orthonormal columns")
    return Support(ranges, alone, related, axes)


def read_columns(node: Node, d: int) -> Indices:
    """Read the positions of some of d columns."""
    columns = node.numbers(1)
    if not np.isin(columns, np.arange(d)).all():
        raise node.expected(f"positions of columns, from 0 to {d - 1}")
    return columns.astype(np.intp)


def _is_orthonormal(axes: Floats) -> bool:
    return bool(abs(axes.T @ axes - np.eye(axes.shape[1])).max(initial=0) < _AGREEMENT)
