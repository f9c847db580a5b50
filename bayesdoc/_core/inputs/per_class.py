"""Read numbers that come one per class: priors, likelihoods and probabilities."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import as_numbers, is_frame, is_series
from bayesdoc._core.inputs.frames import frame_numbers, index_names
from bayesdoc._core.inputs.labels import distinct_labels, label_at, listing, positions
from bayesdoc._core.inputs.row_labels import in_one_order
from bayesdoc._core.inputs.tables import as_frame
from bayesdoc._core.types import EPS, Array, Floats

BFLOAT16_TOLERANCE = 2**-6  # four roundings to its 8 bits, as in a softmax


def read_per_class(values: Any, name: str) -> tuple[Array, Array | None]:
    """Return an array of shape (K,) or (n, K), and the class labels if the input has them."""
    labels: list[Any] | None = None
    if isinstance(values, Mapping):
        labels, array = list(values), as_numbers(in_one_order(values.values(), name)[0], name).T
    elif type(values) is not np.ndarray and is_frame(values := as_frame(values, name)):
        labels, array = index_names(values.columns), frame_numbers(values, name)
    else:
        labels = index_names(values.index) if is_series(values) else None
        array = as_numbers(values, name)
    if array.ndim not in (1, 2) or not array.shape[-1]:
        raise ValueError(
            f"{name} must have shape (classes,) or (examples, classes); got {array.shape}."
        )
    return array, None if labels is None else distinct_labels(labels, name)


def labelled_like(values: Any, array: Floats) -> Any:
    """Give a result the labels of the input it came from, so they reach the next call."""
    if isinstance(values, Mapping):
        return dict(zip(values, array.tolist() if array.ndim == 1 else array.T, strict=True))
    if is_series(values):
        return type(values)(array, index=values.index)
    if is_frame(values) and hasattr(values, "index"):
        return type(values)(array, index=values.index, columns=values.columns)
    if is_frame(values):
        return type(values)(dict(zip(values.columns, array.T, strict=True)))
    if is_frame(frame := as_frame(values)):
        if isinstance(values, list | tuple):
            return [dict(zip(frame.columns, row, strict=True)) for row in array.tolist()]
        return getattr(values, "from_pydict", dict)(dict(zip(frame.columns, array.T, strict=True)))
    return array


def sum_tolerance(dtype: np.dtype[Any]) -> float:
    """Say how far from 1 rounding can take a sum. Float32 results often arrive as float64."""
    return 4e-3 if dtype == np.float16 else 2e-5


def mend_bfloat16(probabilities: Array) -> Array:
    """Rescale the rows that miss a sum of 1 only because they were rounded to bfloat16.

    Such a row is known by its values, whatever dtype it has now: each has only 8 significant bits.
    A decimal such as 0.33 has more, so a row that was mistyped is left as it is, to be refused.
    """
    with np.errstate(all="ignore"):
        sums = probabilities.sum(axis=-1, dtype=np.float64, keepdims=True)
        short = (np.frexp(probabilities)[0] * 256 % 1 == 0).all(axis=-1, keepdims=True)
        rounded = short & (abs(sums - 1) <= BFLOAT16_TOLERANCE)
    if probabilities.dtype == np.float16 or not rounded.any():  # float16 has its own tolerance
        return probabilities
    mended: Array = probabilities / np.where(rounded, sums, 1)
    return mended


def read_priors(
    priors: Any, classes: Array | int, name: str = "priors", kind: str = "class"
) -> Floats:
    """Check priors and put them in class order. An integer stands for so many unnamed classes."""
    count = classes if isinstance(classes, int) else len(classes)
    if isinstance(priors, str) and priors != "equal":
        raise ValueError(f"{name} must hold numbers, or be 'equal'; got the text {priors!r}.")
    if priors is None or isinstance(priors, str):
        return np.full(count, 1 / count)
    array, labels = read_per_class(priors, name)
    if is_series(priors) and not isinstance(classes, int) and set(priors.index) == set(classes):
        labels = priors.index  # even a default index, where the classes are those numbers
    if labels is not None and not isinstance(classes, int):
        array, labels = array[..., positions(labels, classes, name)], classes
    if array.shape != (count,):
        which = "" if isinstance(classes, int) else f": {listing(classes)}"
        raise ValueError(
            f"{name} must hold one number for each {kind}, {count} in all{which}; "
            f"got shape {array.shape}."
        )
    result = array.astype(np.float64)
    if not (valid := (result >= 0) & (result < np.inf)).all():
        k = int(result.argmax() if result.max() > 1 else valid.argmin())
        known = labels if isinstance(classes, int) else classes
        raise ValueError(
            f"{name} must be probabilities from 0 to 1, "
            f"but {kind} {k if known is None else label_at(known, k)!r} has {result[k]:g}."
        )
    total = float(result.sum())
    if abs(total - 1) > sum_tolerance(array.dtype) and mend_bfloat16(array) is array:
        raise ValueError(f"{name} must sum to 1, not {total:.6g}: divide each by their sum.")
    return normalised(result)


def normalised(shares: Floats) -> Floats:
    """Scale to sum to 1. A sum that is 1 already is left, so that no last digit moves."""
    total = float(shares.sum())
    return shares if abs(total - 1) <= 16 * EPS and shares.max() <= 1 else shares / total
