"""Split the rows and fit a model. Fits are kept, so that a new loss or limit needs no other."""

import json
import warnings
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

import bayesdoc as bd
from playground.engine.axes import Floats
from playground.engine.data.progress import SILENT, Progress
from playground.engine.data.state import State, capacity, features, marked_columns
from playground.engine.data.tables import Column, table
from playground.engine.limits import MOST_COVARIANCE_ENTRIES, USES

Mask = NDArray[np.bool_]

HELD, FITTED, UNLABELLED = USES

_BLOCK = 4096  # rows that are scored between two reports of progress
_SHAPING = ("source", "points", "columns", "label", "heldOut", "seed", "equalPriors")


@dataclass(frozen=True, eq=False)
class Fit:
    """`index` is each row's position among the model's classes, or -1 if it has no label."""

    model: Any
    columns: list[Column]
    index: NDArray[np.intp]
    held: Mask
    warnings: list[str] = field(default_factory=list)
    _posteriors: dict[str, Floats] = field(default_factory=dict)

    @property
    def trained(self) -> Mask:
        return (self.index >= 0) & ~self.held

    @property
    def groups(self) -> dict[str, Mask]:
        """The rows of each use that has any. The first group is the one that is judged."""
        masks = {HELD: self.held, FITTED: self.trained, UNLABELLED: self.index < 0}
        return {use: mask for use, mask in masks.items() if mask.any()}

    @property
    def judged(self) -> Mask:
        """The held-out rows or, if there are none, those that were fitted."""
        return next(iter(self.groups.values()))

    def cells(self, rows: Any) -> Any:
        """Some rows as the model's `X`: columns by name, or one text for each row."""
        columns = {each.name: each.cells[rows] for each in self.columns}
        if type(self.model).__name__ != "TextClassifier":
            return columns
        texts = zip(*columns.values(), strict=True)
        return np.array(["\n".join(filter(None, row)) for row in texts], dtype=object)

    def posteriors(self, use: str | None = None, progress: Progress = SILENT) -> Floats:
        """Of one group of rows. None is the judged one."""
        use = use or next(iter(self.groups))
        if use not in self._posteriors:
            rows = np.flatnonzero(self.groups[use])
            blocks = [rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK)]
            found = [self.model.predict_proba(self.cells(block)) for block in progress(blocks)]
            self._posteriors[use] = np.vstack(found)
        return self._posteriors[use]

    def decide(self, state: State, loss: bd.Loss, use: str | None = None) -> bd.Decision:
        """Decide one group of rows. The limit on review applies to each group by itself."""
        limit = capacity(state, loss)
        return bd.decide(self.posteriors(use), loss, self.model.classes_, capacity=limit)


def fitted(state: State, progress: Progress = SILENT) -> Fit:
    """The fit for a state whose controls have been checked, with its judged rows scored."""
    settings: Any = state
    fits, kind = _fits(json.dumps([settings[key] for key in _SHAPING])), state["model"]
    if kind not in fits:
        fits[kind] = _fit(state, progress.part(0, 0.7, f"Fitting {kind}…"))
    fits[kind].posteriors(None, progress.part(0.7, 1, f"Judging {kind}…"))
    return fits[kind]


@lru_cache(maxsize=1)
def _fits(key: str) -> dict[str, Fit]:
    """The models that have been fitted to one split of one table, by name."""
    return {}


def _fit(state: State, progress: Progress) -> Fit:
    progress.report(0)
    everything, kind = table(state["source"], state["points"]), state["model"]
    columns, y = [everything[j] for j in features(state)], everything[state["label"]].words()
    classes = sorted(set(y) - {None})
    if len(classes) < 2:
        raise ValueError("Fitting needs rows from two classes or more.")
    if kind in ("QDA", "RDA") and len(classes) * len(columns) ** 2 > MOST_COVARIANCE_ENTRIES:
        raise ValueError(
            f"{len(classes)} covariances of {len(columns):,} features are too large for a browser. "
            "Choose LDA or GaussianNB, or fewer features."
        )
    places = {name: k for k, name in enumerate(classes)}
    index = np.array([places.get(name, -1) for name in y], dtype=np.intp)
    marked = {key: [columns[i].name for i in at] for key, at in marked_columns(state).items()}
    priors = [1 / len(classes)] * len(classes) if state["equalPriors"] else None
    # The loss comes later, so the model is told to calibrate as it would with one.
    model = getattr(bd, kind)(priors=priors, calibrate=True, **marked)
    fit = Fit(model, columns, index, _held_out(index, state["heldOut"] or 0, state["seed"]))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(fit.cells(fit.trained), y[fit.trained], progress=progress)
    fit.warnings.extend(str(each.message) for each in caught)
    return fit


def _held_out(index: NDArray[np.intp], share: float, seed: int) -> Mask:
    """Draw a share of each class. Rows with no label change nothing, wherever they stand."""
    rng, held = np.random.default_rng(seed), np.zeros(len(index), dtype=bool)
    for k in range(index.max() + 1):
        rows = rng.permutation(np.flatnonzero(index == k))
        held[rows[: round(share * len(rows))]] = True
    return held
