"""Split the rows and fit the model. The last fit is kept, so that a new loss needs no other."""

import json
import re
import warnings
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

import bayesdoc as bd
from playground.engine.axes import Floats
from playground.engine.controls import message
from playground.engine.data.state import State, checked_loss, features
from playground.engine.data.tables import Column, table
from playground.engine.limits import MOST_COVARIANCE_ENTRIES

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Fit:
    """`index` is each row's position among the model's classes, or -1 if it has no label."""

    model: Any
    columns: list[Column]
    X: Any
    index: NDArray[np.intp]
    held: Mask
    warnings: list[str]

    @property
    def trained(self) -> Mask:
        return (self.index >= 0) & ~self.held

    @property
    def judged(self) -> Mask:
        """The held-out rows or, if there are none, those that were fitted."""
        return self.held if self.held.any() else self.trained

    @cached_property
    def posteriors(self) -> Floats:
        """Of the judged rows."""
        return np.asarray(self.model.predict_proba(self.X[self.judged]))


def fitted(state: State) -> Fit:
    """The fit for a state whose controls have been checked."""
    # RDA alone learns from the loss, by which it judges its search. The others are given the 0-1
    # loss, so they are calibrated just as they would be under the reader's.
    plain = {"loss": [], "reject": {"allowed": False}} if state["model"] != "RDA" else {}
    return _fitted(json.dumps({**state, **plain, "query": None}))


def cells(columns: list[Column]) -> Any:
    """The columns as a model's `X`."""
    if columns[0].kind == "text":
        rows = zip(*(each.words() for each in columns), strict=True)
        return np.array(["\n".join(filter(None, row)) for row in rows], dtype=object)
    return np.column_stack([each.cells() for each in columns])


@lru_cache(maxsize=1)
def _fitted(key: str) -> Fit:
    state = json.loads(key)
    used, label, kind, share = features(state), state["label"], state["model"], state["heldOut"]
    everything = table(state["source"], state["points"])
    columns, y = [everything[j] for j in used], everything[label].words().tolist()
    classes = sorted(set(y) - {None})
    if len(classes) < 2:
        raise ValueError("Fitting needs rows from two classes or more.")
    if kind in ("QDA", "RDA") and len(classes) * len(used) ** 2 > MOST_COVARIANCE_ENTRIES:
        raise ValueError(
            f"{len(classes)} covariances of {len(used):,} features are too large for a browser. "
            "Choose LDA or GaussianNB, or fewer features."
        )
    places = {name: k for k, name in enumerate(classes)}
    index = np.array([places.get(name, -1) for name in y], dtype=np.intp)
    rng, held = np.random.default_rng(state["seed"]), np.zeros(len(y), dtype=bool)
    for k in range(len(classes)):
        rows = rng.permutation(np.flatnonzero(index == k))
        held[rows[: round(share * len(rows))]] = True
    X, trained = cells(columns), (index >= 0) & ~held
    priors = [1 / len(classes)] * len(classes) if state["equalPriors"] else None
    model = getattr(bd, kind)(priors=priors, loss=checked_loss(state, classes))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model.fit(X[trained], np.array(classes, dtype=object)[index[trained]])
        except ValueError as error:
            raise ValueError(_with_names(message(error), columns)) from None
    return Fit(model, columns, X, index, held, [str(each.message) for each in caught])


def _with_names(text: str, columns: list[Column]) -> str:
    """The library numbers the columns of an array, and the reader knows them by name."""
    return re.sub(r"\b([Cc]olumn) (\d+)", lambda m: f"{m[1]} {columns[int(m[2])].name!r}", text)
