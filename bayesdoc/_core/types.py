"""The names that signatures use for arguments and results."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

EPS = float(np.finfo(np.float64).eps)


class SparseMatrix(Protocol):
    """One of SciPy's sparse matrices or arrays, or what `TextClassifier.counts` returns."""

    @property
    def shape(self) -> tuple[int, ...]: ...


class ArrowTable(Protocol):
    """A pyarrow table, a DuckDB relation, or any other table that offers Arrow data."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Numbers: TypeAlias = ArrayLike
"""A number, or an array or nested lists of numbers."""

Data: TypeAlias = ArrayLike | Sequence[Any] | Mapping[Any, Any] | ArrowTable | SparseMatrix
"""Rows of features: an array, nested lists, a frame, an Arrow table, a list of dicts, or a dict of
one row or of columns. A key that is left out is a missing value. Models of counts also take sparse
matrices."""

Label: TypeAlias = Hashable
"""The name of a class, an action or a column, such as a string or an integer."""

Labels: TypeAlias = Iterable[Any]
"""Labels in order: a list, an array or a Series."""

RowLabels: TypeAlias = Any
"""The pandas index of some rows, or None if they have no labels."""

PerClass: TypeAlias = ArrayLike | Mapping[Any, Any]
"""One number, or one column, for each class: by label in a dict, Series or frame, or in order."""

Priors: TypeAlias = PerClass | Literal["equal"] | None
"""A probability for each class, which sum to 1, or "equal" to give every class the same."""

Weights: TypeAlias = ArrayLike | None
"""How many times each row counts. None counts each once."""

Seed: TypeAlias = "int | np.random.Generator | None"
"""A seed, or a NumPy generator to draw from."""

Progress: TypeAlias = Callable[[Sequence[Any]], Iterable[Any]] | None
"""A function that takes the steps of some long work and yields them back, such as `tqdm.tqdm`.

With `None`, a terminal or a notebook shows a count after two seconds. `iter` shows nothing.
"""

PerRow: TypeAlias = Any
"""An array with an entry for each row, or the one entry itself if a single point was given."""

Labelled: TypeAlias = Any
"""Numbers in the same kind of container as the input, with its labels."""

Array: TypeAlias = NDArray[Any]
"""A NumPy array of any type."""

Floats: TypeAlias = NDArray[np.float64]
"""A NumPy array of float64."""

Indices: TypeAlias = NDArray[np.intp]
"""A NumPy array of positions."""

Mask: TypeAlias = NDArray[np.bool_]
"""A NumPy array of booleans."""
