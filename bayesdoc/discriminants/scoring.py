"""What a kernel is: a way to find every class's log likelihood for a block of rows.

A kernel returns shape (K, n). With its `offsets` added, that is ln p(x | class) up to a constant
in each column, which cancels from every posterior. It need not handle NaN or infinity, so long
as they make the column's largest score non-finite.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from bayesdoc._core.blocks import row_blocks, unbuffered
from bayesdoc._core.inputs.features import refuse_infinity
from bayesdoc._core.types import EPS, Array, Floats
from bayesdoc.decision.bayes_rule import softmax
from bayesdoc.densities.base import Density


class Scorer:
    """Ask each density in turn. This is the literal form, and serves where no other does."""

    least_rows = 256

    def __init__(self, densities: Sequence[Density]) -> None:
        self.densities = densities
        self.width = len(densities) + densities[0].n_features
        self.offsets: Floats = np.zeros(len(densities))

    def __call__(self, X: Array) -> Floats:
        return np.array([density.log_density(X) for density in self.densities])

    def blocks(self, X: Array) -> Iterator[slice]:
        """Cut the rows into blocks of a size that suits this kernel."""
        return row_blocks(X.shape[0], self.width // 2, self.least_rows)

    def refuse(self, X: Array, first_row: int, names: Array | None) -> None:
        """Raise for a cell that no class could have produced, and say where it is."""
        refuse_infinity(X, first_row, names)


# Scores this large have lost the digits that decide a close call.
FAR = 1e12


def score_blocks(
    kernel: Scorer, log_priors: Floats, X: Array, names: Array | None
) -> Iterator[tuple[slice, Floats]]:
    """Yield log joint scores of shape (K, rows), shifted so that each row's largest is 0."""
    offsets = (kernel.offsets + log_priors)[:, None]
    for rows in kernel.blocks(X):
        with np.errstate(all="ignore"):
            scores = kernel(block := X[rows])
            scores += offsets
            _level(scores, kernel, log_priors, block, rows.start, names)
        yield rows, scores


@np.errstate(all="ignore")
def posteriors(kernel: Scorer, log_priors: Floats, X: Array, names: Array | None) -> Floats:
    """Return shape (K, n): exp(score) over its sum across the classes.

    Subtracting each row's largest score first guards against overflow and underflow, and changes
    nothing else. So it is left out until a sum shows that it is needed.
    """
    offsets, safe = (kernel.offsets + log_priors)[:, None], True
    result = np.empty((len(offsets), X.shape[0]))
    with unbuffered(result.size):
        for rows in kernel.blocks(X):
            scores, out = kernel(block := X[rows]), result[:, rows]
            scores += offsets
            if safe:
                sums = np.add.reduce(np.exp(scores, out=out))
                safe = np.minimum.reduce(sums) > 1e-8 and np.maximum.reduce(sums) < 1e300
            if safe:
                out /= sums
            else:
                _level(scores, kernel, log_priors, block, rows.start, names)
                softmax(scores, out)
    return result


def _level(
    scores: Floats, kernel: Scorer, log_priors: Floats, X: Array, first: int, names: Array | None
) -> None:
    """Make each row's largest score 0, in place."""
    top = scores.max(axis=0)
    # Bad cells show in the small output, which saves a pass over X.
    if not (abs(top).max() if len(top) > 1 else abs(top[0])) < FAR:
        kernel.refuse(X, first, names)
        if (failed := ~np.isfinite(top)).any():
            scores[:, failed] = Scorer(kernel.densities)(X[failed]) + log_priors[:, None]
        top = scores.max(axis=0)
        _require_comparable(scores, top, first)
    scores -= top


def _require_comparable(scores: Floats, top: Floats, first_row: int) -> None:
    if (lost := ~np.isfinite(top)).any():
        raise ValueError(
            f"Row {first_row + lost.argmax()} of X is impossible under every class, or too far "
            "from them all for float64, so it has no posterior. Check its values and units."
        )
    rivals = (scores >= top - 16 * EPS * abs(top)).sum(axis=0)
    if (lost := (abs(top) >= FAR) & (rivals > 1)).any():
        raise ValueError(
            f"Row {first_row + lost.argmax()} of X is so far from every class that float64 "
            "cannot tell which is nearest. Check its values and units."
        )
