"""Names of classes, actions and columns: keep them whole, and match them by name."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import as_array, distinct, is_missing
from bayesdoc._core.types import Array, Indices

POLARS_TEXT = ("String", "Categorical", "Enum")


def to_list(labels: Iterable[Any]) -> list[Any]:
    """List labels as Python values. Dates stay NumPy's, which would otherwise turn into ints."""
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "biufUS":
        return list(labels.tolist())
    items = labels.tolist() if hasattr(labels, "factorize") else list(labels)  # type: ignore[attr-defined]
    if {str, int, float}.issuperset(map(type, items)):  # 4 times as fast for many names
        return items
    return [
        x.item() if isinstance(x, np.generic) and x.dtype.kind in "biufUS" else x for x in items
    ]


def label_array(labels: Iterable[Any]) -> Array:
    """Hold labels in a plain dtype where one fits them all, and as objects where none does."""
    items = to_list(labels)
    kinds = set(map(type, items))
    long = kinds == {str} and max(map(len, items)) > 256  # every label would get its room
    if len(kinds) == 1 and not long and kinds <= {bool, int, float, str, np.datetime64}:
        array = np.array(items)
        if array.dtype.kind == "i":  # no integer was rounded
            return array
        if to_list(array) == items and (array.dtype.kind != "f" or float in kinds):
            return array
    return np.fromiter(items, dtype=object, count=len(items))


def distinct_labels(labels: Any, name: str) -> Array:
    """Check a list of names: each hashable, none missing, none twice."""
    if isinstance(labels, str | bytes | set | frozenset) or not isinstance(labels, Iterable):
        raise ValueError(f"{name} must be a list of labels, in order; got {labels!r}.")
    items = to_list(labels)
    try:
        counts = Counter(items)
    except TypeError as error:
        raise ValueError(f"{name} must hold hashable labels, such as strings.") from error
    for label, count in counts.items():
        if is_missing(label):
            raise ValueError(f"{name} holds a missing label ({label!r}): give it a name.")
        if count > 1:
            raise ValueError(f"{name} holds {label!r} {count} times: list each label once.")
    return label_array(items)


def in_sorted_order(labels: Iterable[Any]) -> list[Any]:
    """Sort labels. Those that cannot be compared are sorted by type, then by how they print."""
    items = list(labels)
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=lambda label: (type(label).__name__, repr(label)))


def listing(labels: Iterable[Any], most: int = 8) -> str:
    """Write labels for an error message."""
    items = to_list(labels)
    more = f", and {len(items) - most} more" if len(items) > most else ""
    return "[" + ", ".join(map(repr, items[:most])) + more + "]"


def places(labels: Iterable[Any], known: Iterable[Any]) -> Indices:
    """Find where each label stands among the known ones, or give -1 if it is not there."""
    where = {label: k for k, label in enumerate(to_list(known))}
    return np.array([where.get(label, -1) for label in to_list(labels)], dtype=np.intp)


def locate(labels: Array, known: Array, name: str, other_cure: str = "") -> Indices:
    """Find labels that must all be among the known ones."""
    if (unknown := (found := places(labels, known)) < 0).any():
        raise ValueError(
            f"{name} holds {listing(labels[unknown])}: use only {listing(known)}{other_cure}."
        )
    return found


def positions(have: Sequence[Any] | Array, want: Sequence[Any] | Array, name: str) -> Indices:
    """Find where each wanted label stands in `have`, which must hold just the same labels."""
    found = places(want, have)
    if (found < 0).any() or len(have) != len(want):
        absent = label_array(want)[found < 0]
        extra = label_array(have)[places(have, want) < 0]
        faults = [f"lacks {listing(absent)}"] * bool(len(absent))
        faults += [f"has unknown {listing(extra)}"] * bool(len(extra))
        raise ValueError(
            f"{name} {' and '.join(faults) or 'repeats a label'}: "
            f"give one entry for each of {listing(want)}."
        )
    return found


def position(labels: Array, label: Any, kind: str) -> int:
    """Find one label."""
    items = to_list(labels)
    if (isinstance(label, np.ndarray) and label.ndim) or label not in items:
        raise ValueError(f"There is no {kind} {label!r}: choose from {listing(items)}.")
    return items.index(label)


def label_at(labels: Array, index: int) -> Any:
    """Take one label out as a Python value."""
    return to_list(labels[index : index + 1])[0]


def encode(y: Any, name: str = "y", *, allow_missing: bool = False) -> tuple[Array, Array]:
    """Return the sorted labels, and each row's position among them, which is its code.

    The code of a missing value is one past the last label's.
    """
    labels, codes = _encode(y, name)
    if not allow_missing and codes.max(initial=0) == len(labels) and len(codes):
        raise ValueError(
            f"{name} has a missing label (NaN or None) in row {codes.argmax()}: drop or label it."
        )
    return labels, codes


def count_codes(codes: Array, count: int) -> Array:
    """Count the rows with each code."""
    # For a few codes, comparing is quicker: `bincount` makes a long fit 1.2 times as slow.
    if count > 16 or len(codes) < 2000 * count:
        return np.bincount(codes, minlength=count)
    return np.array([np.count_nonzero(codes == code) for code in range(count)])


def _encode(y: Any, name: str) -> tuple[Array, Array]:
    # pandas and Polars hash text without making Python strings, so a fit is 2 to 3 times as fast.
    if hasattr(y, "factorize") and getattr(y.dtype, "kind", "O") == "O":
        codes, seen = y.factorize()
        labels, order = _encode_objects([*to_list(seen), None], name)
        return labels, order[codes]
    if hasattr(y, "replace_strict") and str(y.dtype).startswith(POLARS_TEXT) and len(y) > 4000:
        seen = (text := y.cast(str)).unique().to_list()
        labels, order = _encode_objects(seen, name)
        return labels, text.replace_strict(seen, order.tolist()).to_numpy().astype(order.dtype)
    if isinstance(y, list | tuple) and not (y and isinstance(y[0], list | np.ndarray)):
        return _encode_objects(y, name)  # np.asarray would turn [1, "a"] into text
    cells = as_array(y, name)
    if cells.ndim == 2 and cells.shape[1] == 1:
        cells = cells[:, 0]
    if cells.ndim != 1:
        raise ValueError(
            f"{name} should be a 1d array with one label for each row; got shape {cells.shape}."
        )
    if cells.dtype.kind in "OT" or not len(cells):
        return _encode_objects(cells.tolist(), name)
    if cells.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold labels.")
    room = max(1 << 16, 4 * len(cells))
    if cells.dtype.kind in "iu" and cells.min() >= 0 and (most := int(cells.max())) < room:
        return _encode_small_integers(cells, most)
    return _encode_by_search(cells)


def _code_type(labels: int) -> np.dtype[Any]:
    """Pick the narrowest integer type, since NumPy radix-sorts types of 16 bits or fewer."""
    return np.min_scalar_type(labels) if labels < 1 << 16 else np.dtype(np.intp)


def _encode_objects(cells: list[Any] | tuple[Any, ...], name: str) -> tuple[Array, Array]:
    try:
        seen = set(cells)
    except TypeError as error:
        raise ValueError(f"{name} must hold hashable labels, such as strings.") from error
    labels = in_sorted_order([x for x in seen if type(x) is str or not is_missing(x)])
    code, missing = dict(zip(labels, range(len(labels)), strict=True)), repeat(len(labels))
    codes = np.fromiter(map(code.get, cells, missing), _code_type(len(labels)), len(cells))
    return label_array(labels), codes


def _encode_small_integers(cells: Array, most: int) -> tuple[Array, Array]:
    """Count in place of searching, which would make a long fit up to 1.5 times as slow."""
    index = cells.astype(_code_type(most))
    present = count_codes(index, most + 1) > 0
    labels = np.flatnonzero(present).astype(cells.dtype)
    codes = index if present.all() else (present.cumsum() - 1).take(index)
    return labels, codes.astype(_code_type(len(labels)), copy=False)


def _encode_by_search(cells: Array) -> tuple[Array, Array]:
    """Guess the labels from a sample, and add any that it missed.

    Sorting every row, as `np.unique` does, makes a fit with text labels 1.7 times as slow.
    """
    labels = distinct(cells[:: (step := max(1, len(cells) // 256))])
    codes = labels.searchsorted(cells)
    if step > 1 and (unmatched := labels.take(codes, mode="clip") != cells).any():
        labels = np.union1d(labels, cells[unmatched])
        codes = labels.searchsorted(cells)
    return labels[labels == labels], codes.astype(_code_type(len(labels)))  # NaN sorts last
