"""A classifier whose log scores are linear in the features."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from bayesdoc._core.blocks import centred, row_blocks
from bayesdoc._core.inputs.features import describe_column, refuse_infinity
from bayesdoc._core.inputs.per_class import read_priors
from bayesdoc._core.progress import track
from bayesdoc._core.types import Array, Floats
from bayesdoc.discriminants.base import Classifier, read_loss
from bayesdoc.discriminants.scoring import linear_scores


class LinearClassifier(Classifier):
    """Scores `weights @ (x - centre) + offsets`, for classes that had the given `frequencies`.

    `extent` holds the least and the greatest value of each feature in the training rows.
    """

    weights: Floats
    offsets: Floats
    centre: Floats
    extent: Floats
    frequencies: Floats

    def __init__(
        self,
        classes: Array,
        weights: Floats,
        offsets: Floats,
        *,
        centre: Floats,
        extent: Floats,
        frequencies: Floats,
        features: Array | None,
    ) -> None:
        self._set(classes=classes, n_features=len(centre), features=features, given_loss=None)
        self._set(weights=weights, offsets=offsets, centre=centre, extent=extent)
        self._set(frequencies=frequencies, priors=frequencies, calibration=None)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with other `priors`, `loss` or `calibration`."""
        return self._with(
            priors=read_priors(changes.get("priors", self.priors), self.classes),
            given_loss=read_loss(changes.get("loss", self.given_loss), self.classes),
            calibration=changes.get("calibration", self.calibration),
        )

    def to_json(self) -> str:
        """Write the classifier as JSON, which `from_json` opens."""
        from bayesdoc.saving.linear import linear_to_json

        return linear_to_json(self)

    def _model_scores(self, rows: Array, log_priors: Floats) -> Iterator[tuple[slice, Floats]]:
        width = self.n_features + len(self.classes)
        for block in track(list(row_blocks(len(rows), width, least=256))):
            with np.errstate(all="ignore"):
                Z = centred(rows[block], self.centre)
                scores = linear_scores(self.weights, self.offsets[:, None], Z)
                scores -= scores.max(axis=0)  # so that huge scores do not swallow the priors
            if not np.isfinite(scores.min()):
                raise self._unscorable(rows[block], scores, block.start)
            scores += (log_priors - np.log(self.frequencies))[:, None]
            yield block, scores

    def _unscorable(self, X: Array, scores: Floats, first_row: int) -> ValueError:
        refuse_infinity(X, first_row, self.features)
        row = int(np.isfinite(scores).all(axis=0).argmin())
        if (missing := np.isnan(X[row])).any():
            column = describe_column(self.features, int(missing.argmax()))
            return ValueError(
                f"X holds NaN in row {first_row + row}, {column}. A model with no densities "
                "cannot integrate a missing value out: fill it in, or use LDA."
            )
        return ValueError(
            f"Row {first_row + row} of X is too large for float64 to score. "
            "Check its values and units."
        )
