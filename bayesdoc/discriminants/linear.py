"""A classifier whose log scores are linear in the features."""

from collections.abc import Iterator

import numpy as np

from bayesdoc._core.blocks import centred, row_blocks
from bayesdoc._core.inputs.features import describe_column, refuse_infinity
from bayesdoc._core.types import Array, Floats
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.base import Classifier


class LinearClassifier(Classifier):
    """Scores `weights @ (x - centre) + offsets`. `extent` is the training rows' (low, high)."""

    _weights: Floats
    _offsets: Floats
    _centre: Floats
    _extent: Floats
    _prior_shift: Floats  # added to the scores; -inf rules a class out

    def __init__(
        self,
        classes: Array,
        weights: Floats,
        offsets: Floats,
        *,
        centre: Floats,
        extent: Floats,
        features: Array | None,
        loss: Loss | None,
    ) -> None:
        self._set(classes=classes, n_features=len(centre), features=features)
        self._set(_weights=weights, _offsets=offsets, _centre=centre, _extent=extent)
        self._set(_prior_shift=np.zeros(len(classes)))
        self._set_loss(loss)

    def score_blocks(self, rows: Array) -> Iterator[tuple[slice, Floats]]:
        for block in row_blocks(len(rows), self.n_features + len(self.classes), least=256):
            with np.errstate(all="ignore"):
                scores = self._weights @ centred(rows[block], self._centre)
                scores += self._offsets[:, None]
                scores -= scores.max(axis=0)
            if not np.isfinite(scores.min()):
                raise self._unscorable(rows[block], scores, block.start)
            if self._prior_shift.any():
                scores += self._prior_shift[:, None]
                scores -= scores.max(axis=0)
            yield block, scores

    def _unscorable(self, X: Array, scores: Floats, first_row: int) -> ValueError:
        refuse_infinity(X, first_row, self.features)
        row = int(np.isfinite(scores).all(axis=0).argmin())
        if (gaps := np.isnan(X[row])).any():
            column = describe_column(self.features, int(gaps.argmax()))
            return ValueError(
                f"X holds NaN in row {first_row + row}, {column}. A model with no densities "
                "cannot integrate a missing value out: fill it in, or use LDA."
            )
        return ValueError(
            f"Row {first_row + row} of X is too large for float64 to score. "
            "Check its values and units."
        )
