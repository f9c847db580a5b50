"""Turn what users pass into numeric arrays, or say what is wrong with it."""

import math
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from bayesdoc._core.errors import NotNumericError
from bayesdoc._core.limits import LARGEST_WEIGHT
from bayesdoc._core.types import Array, Floats, Seed

ONE_ROW = 1.001  # weights that sum to 1, even in single precision, sum to less than this

_A = TypeVar("_A", bound=Array)
_T = TypeVar("_T")


# Arrays.


def is_frame(value: object) -> bool:
    """Tell whether a value is a table with named columns. One with no rows yet is refused."""
    kind = type(value)
    if kind is np.ndarray or not (hasattr(kind, "columns") and hasattr(kind, "dtypes")):
        return False
    if hasattr(kind, "fetchnumpy"):  # a DuckDB relation is a query, which `as_frame` runs
        return False
    if kind.__name__ == "LazyFrame":
        raise ValueError("A LazyFrame has not computed its rows: call .collect() first.")
    if kind.__module__.startswith("dask"):
        raise ValueError(
            "A Dask frame has not computed its rows: call .compute(), or learn from it by "
            "bd.fit_dask and predict by map_partitions."
        )
    return True


def is_series(value: object) -> bool:
    """Tell whether a value is a pandas Series."""
    return hasattr(type(value), "iloc") and not is_frame(value)


def is_missing(value: object) -> bool:
    """Tell whether a cell is None, NaN, NaT or pandas' NA."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def as_array(values: Any, name: str) -> Array:
    """Make an array of any dtype. Masked cells become NaN."""
    if type(values) is np.ndarray:
        return values
    if hasattr(values, "tocsr"):
        raise NotNumericError(f"{name} is sparse, and dense data is needed: call .toarray().")
    if hasattr(values, "filled") and hasattr(values, "mask"):
        kind = np.float64 if values.dtype.kind in "biuf" else object
        return np.asarray(values.astype(kind).filled(np.nan))
    try:
        if type(values) is list and values and hasattr(values[0], "filled"):  # masked rows
            values = [as_array(row, name) for row in values]
        return np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is ragged: give every row the same length.") from error


def as_numbers(values: Any, name: str) -> Array:
    """Make a real array in the input's own dtype, so that large inputs are not copied."""
    array = values if type(values) is np.ndarray else as_array(values, name)
    kind = array.dtype.kind
    if kind in "biuf":
        return array if array.itemsize <= 8 else array.astype(np.float64)
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    if kind == "c":
        raise NotNumericError(f"Complex data not supported: {name} must hold real numbers.")
    if kind in "mM":
        raise NotNumericError(f"{name} holds dates or durations: convert them to numbers.")
    cells = array.ravel().tolist()
    for cell in cells:
        if isinstance(cell, str | bytes):
            raise NotNumericError(f"{name} holds text ({cell!r}) where numbers are needed.")
    try:
        numbers = [np.nan if is_missing(cell) else float(cell) for cell in cells]
    except (TypeError, ValueError, OverflowError) as error:
        raise NotNumericError(f"{name} must hold real numbers: {error}.") from error
    return np.array(numbers, dtype=np.float64).reshape(array.shape)


def as_floats(values: Any, name: str) -> Floats:
    """Make a float64 copy that the library may keep."""
    return as_numbers(values, name).astype(np.float64)


def as_finite(values: Any, name: str) -> Floats:
    """Make a float64 copy with no NaN and no infinity."""
    array = as_floats(values, name)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds {array[~np.isfinite(array)][0]}.")
    return array


def read_weights(sample_weight: Any, n: int, name: str = "sample_weight") -> Floats | None:
    """Check that each of n rows has a weight that could count its copies."""
    if sample_weight is None:
        return None
    weights = as_floats(sample_weight, name)
    if weights.shape != (n,):
        raise ValueError(
            f"{name} has shape {weights.shape}: give one weight for each of the {n} rows."
        )
    if not (valid := (weights >= 0) & (weights <= LARGEST_WEIGHT)).all():
        row = int(valid.argmin())
        raise ValueError(
            f"{name} is {weights[row]:g} in row {row}. A weight counts copies of its row, "
            f"so it cannot be negative or missing, or above {LARGEST_WEIGHT:g}."
        )
    return weights


def row_weights(sample_weight: Any, n: int, name: str = "sample_weight") -> Floats:
    """Check the weights, and write out None as a 1 for each row."""
    weights = read_weights(sample_weight, n, name)
    return np.ones(n) if weights is None else weights


# Single settings.


def as_count(value: object, name: str, least: int = 0) -> int:
    """Check a whole number."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more; got {value!r}.")
    return int(value)


def as_positive(value: object, name: str) -> float:
    """Check a finite number above zero."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number above 0; got {value!r}.")
    return float(value)


def as_fraction(value: object, name: str) -> float:
    """Check a number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a number from 0 to 1; got {value!r}.")
    return float(value)


def as_flag(value: object, name: str) -> bool:
    """Check a choice of True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def read_ddof(ddof: object) -> int:
    """Check the choice of divisor."""
    if (checked := as_count(ddof, "ddof")) > 1:
        raise ValueError(f"ddof must be 0 (maximum likelihood) or 1 (unbiased); got {ddof}.")
    return checked


def as_generator(rng: Seed) -> "np.random.Generator":
    """Turn a seed into a generator."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"rng must be a non-negative integer, a numpy Generator or None; got {rng!r}."
        ) from error


def check_seed(rng: Seed) -> None:
    """Refuse a bad seed that may never be used, if possible without importing numpy.random."""
    if not (type(rng) is int and rng >= 0):
        as_generator(rng)


# NumPy operations as the library needs them.


def log(values: Array) -> Floats:
    """Take logarithms in float64, with log 0 = -inf and no warning."""
    with np.errstate(divide="ignore"):
        result: Floats = np.log(values, dtype=np.float64)
    return result


def exp_of_gaps(gaps: Floats, out: Floats | None = None) -> Floats:
    """Take the exponentials of numbers up to 0."""
    if gaps.size < 1000 or gaps.min() > -512:
        return np.exp(gaps, out=out)
    # The C library is 4 times slower further down. Squaring gets there, and loses one bit.
    roots = np.maximum(gaps, -800.0, out=out)
    roots *= 0.5
    return np.square(np.exp(roots, out=roots), out=roots)


def distinct(*arrays: Any) -> Array:
    """Sort the values, and keep one of each. `np.unique` would import numpy.ma, which is slow."""
    values = np.sort(np.concatenate(arrays, axis=None))
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])


def read_only(array: _A) -> _A:
    """Lock an array that the library owns."""
    array.setflags(write=False)
    return array
