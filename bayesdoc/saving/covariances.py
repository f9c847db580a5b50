"""Covariances in JSON: as given, or as a fit factored them, and each stored once."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from bayesdoc._core.cholesky import Factors, Support
from bayesdoc._core.types import Floats, Indices
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.saving.values import Node

_T = TypeVar("_T")
_AGREEMENT = 1e-6  # between saved values that determine each other


class Writer:
    """Writes covariances, and moves any part that is used twice into `shared`."""

    def __init__(self) -> None:
        self.shared: dict[str, Any] = {}
        self._first_use: dict[int, tuple[object, dict[str, Any], str]] = {}

    def put_gaussian(self, fields: dict[str, Any], gaussian: Gaussian, key: str = "cov") -> None:
        """Add a Gaussian's mean to an object, and its covariance as `key`."""
        fields["mean"] = gaussian.mean.tolist()
        self._put(fields, key, gaussian.factors, lambda: self._cov(gaussian))

    def _put(
        self, fields: dict[str, Any], key: str, part: object, write: Callable[[], Any]
    ) -> dict[str, Any]:
        _, first, its_key = self._first_use.setdefault(id(part), (part, fields, key))
        if first is fields:
            fields[key] = write()
            return fields
        if not isinstance(first[its_key], str):
            name = f"{key} {len(self.shared) + 1}"
            self.shared[name], first[its_key] = first[its_key], name
        fields[key] = first[its_key]
        return fields

    def _cov(self, gaussian: Gaussian) -> Any:
        factors, support = gaussian.factors, gaussian.support
        if gaussian.factors.cov is not None and support is None:
            return gaussian.factors.cov.tolist()
        fields = {"whitener": factors.whitener.tolist(), "log_det": float(factors.log_det)}
        if support is None:
            return fields
        keys = "scale", "free", "tied", "basis"
        return self._put(
            fields, "support", support, lambda: {k: getattr(support, k).tolist() for k in keys}
        )


class Reader:
    """Reads covariances, building each shared part once."""

    def __init__(self, shared: Node) -> None:
        self._shared = shared
        self._built: dict[tuple[str, str], tuple[int, Any]] = {}

    def gaussian(self, mean: Node, cov: Node) -> Gaussian:
        """Build a Gaussian."""
        centre = np.atleast_1d(mean.numbers(0, 1))
        if not len(centre):
            raise mean.expected("one number for each feature")
        return Gaussian(centre, self._get(cov, len(centre), self._cov))

    def _get(self, node: Node, d: int, read: Callable[[Node, int], _T]) -> _T:
        if not isinstance(node.value, str):
            return read(node, d)
        if self._shared.value is None or self._shared[node.value].value is None:
            raise node.expected('numbers, or the name of an entry in "shared"')
        key = read.__name__, node.value
        if key not in self._built:
            self._built[key] = d, read(self._shared[node.value], d)
        if self._built[key][0] != d:
            raise node.fault(f"is for {self._built[key][0]} features, but the mean has {d}")
        part: _T = self._built[key][1]
        return part

    def _cov(self, node: Node, d: int) -> Factors:
        if not isinstance(node.value, dict):
            given = node.build(Gaussian, np.zeros(d), node.numbers(0, 1, 2))
            return given.factors
        whitener, log_det, within = node.fields("whitener", "log_det", "support")
        support = None if within.value is None else self._get(within, d, _read_support)
        frame = support or Support(np.ones(d), np.arange(d), np.arange(0), np.empty((0, 0)))
        W = np.empty((0, d)) if whitener.value == [] else whitener.numbers(1, 2)
        if W.shape != (frame.rank, d) and (W.shape != (d,) or len(frame.tied)):
            raise whitener.fault(f"must have shape {(frame.rank, d)}; got {W.shape}")
        derived = whitener.build(_from_whitener, W, frame)
        if not abs(log_det.number() - derived.log_det) <= _AGREEMENT * (1 + abs(derived.log_det)):
            raise log_det.expected(f"{derived.log_det!r}, to agree with the whitener")
        return Factors(derived.root, W, log_det.number(), None, support)


def _read_support(node: Node, d: int) -> Support:
    scale, free, tied, basis = node.fields("scale", "free", "tied", "basis")
    ranges = scale.numbers(1)
    if len(ranges) != d or not (ranges > 0).all():
        raise scale.expected(f"{d} positive numbers, one for each feature")
    alone, related = _read_columns(free, d), _read_columns(tied, d)
    if len({*alone.tolist(), *related.tolist()}) < len(alone) + len(related):
        raise node.fault('lists a column twice in "free" and "tied"')
    axes = np.empty((0, 0)) if basis.value == [] else basis.numbers(2)
    if len(axes) != len(related) or axes.shape[1] > len(axes) or not _is_orthonormal(axes):
        raise basis.fault("must have one row for each tied column, and orthonormal columns")
    return Support(ranges, alone, related, axes)


def _read_columns(node: Node, d: int) -> Indices:
    columns = node.numbers(1)
    if not np.isin(columns, np.arange(d)).all():
        raise node.expected(f"positions of columns, from 0 to {d - 1}")
    return columns.astype(np.intp)


def _is_orthonormal(axes: Floats) -> bool:
    if abs(axes).max(initial=0) > 2:
        return False
    return bool(abs(axes.T @ axes - np.eye(axes.shape[1])).max(initial=0) < _AGREEMENT)


def _from_whitener(W: Floats, support: Support) -> Factors:
    """Invert W in the support's coordinates, where it is square."""
    square = support.project(W * support.scale * support.scale)
    if W.ndim == 1:
        root, log_volume = 1 / square, np.log(square).sum()
    else:
        # Transposed, a triangular W needs no pivoting, so its zeros stay exact.
        log_volume = np.linalg.slogdet(square.T).logabsdet
        root = (
            np.asarray(np.linalg.inv(square.T).T, np.float64) if np.isfinite(log_volume) else square
        )
    factors = support.lift(Factors(root, square, -2 * float(log_volume)))
    if not (np.isfinite(factors.log_det) and np.isfinite((factors.root**2).sum())):
        raise ValueError("it is singular, or beyond the range of float64.")
    stray = abs((factors.whitener - W) * support.scale).max(initial=0)
    if not stray <= _AGREEMENT * abs(square).max(initial=0):
        raise ValueError("it gives weight to a direction outside the support.")
    return factors
