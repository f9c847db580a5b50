"""What a fitted model remembers of its rows, from which it can calibrate itself when asked."""

import copy
import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.inputs.labels import places
from bayesdoc._core.types import Floats
from bayesdoc.decision.calibration import Calibration, fit_calibration
from bayesdoc.learning.examples import Summary, in_rows
from bayesdoc.learning.sample import HeldOut, Sample, hold_out, take_rows

if TYPE_CHECKING:
    from bayesdoc.learning.base import Estimate, Learner

FOLDS = 5


class Memory:
    """The sums and the sample. The sample is scored only when a calibration is first needed.

    A pickle holds those scores, and none of the rows. `model` has the arguments that were in force
    for the `estimate`, and both are None while the rows are too few for one.
    """

    def __init__(
        self, summary: Summary, model: "Learner | None" = None, estimate: "Estimate | None" = None
    ) -> None:
        self.summary, self.model, self.estimate = summary, model, estimate

    @cached_property
    def scored(self) -> Sample | None:
        """The sample, with each row's held-out log likelihoods in place of its features."""
        # A summary with no sums was put in rows before it lost them.
        summary = self.summary if self.summary.statistics is None else in_rows(self.summary)
        sample, earlier = summary.sample, summary.scored
        if sample is None or not len(sample.codes) or self.model is None or len(summary.sizes) < 2:
            return earlier
        rows, which = hold_out(sample)
        with np.errstate(all="ignore"):
            scores, _ = self.model.held_out_scores(summary, self.estimate, rows)
        fresh = sample._replace(X=scores.T[which], weights=sample.weights / rows.removed.mean())
        if earlier is None:
            return fresh
        unkeyed = fresh.keys is None or earlier.keys is None
        keys = None if unkeyed else np.append(np.asarray(earlier.keys), np.asarray(fresh.keys))
        scores, codes, weights = map(np.concatenate, zip(earlier[:3], fresh[:3], strict=True))
        return Sample(scores, codes, weights, keys)

    @cached_property
    def calibration(self) -> Calibration | None:
        """The correction for the classes that have rows, if the sample shows a clear gain."""
        if self.scored is None:
            return None
        scores, codes, weights, _ = self.scored
        counts = np.bincount(codes, weights, scores.shape[1])
        # A rare class is more common in the sample, so the sample's own priors apply to it.
        log_priors = log(counts / counts.sum())
        return fit_calibration(scores.T, log_priors, codes.astype(np.intp), weights)

    def __getstate__(self) -> dict[str, Any]:
        summary = self.summary._replace(sample=None, scored=self.scored)
        return {"summary": summary, "model": None, "estimate": None}

    def __deepcopy__(self, _: dict[int, Any]) -> Self:
        return self  # it never changes, and a copy may keep the rows


def cross_fitted_scores(model: "Learner", summary: Summary, rows: HeldOut) -> Floats:
    """Score each fifth of the rows by a new model of the others, where no formula is known."""
    X, codes, weights, removed = rows
    scores = np.full((len(summary.classes), len(codes)), np.nan)
    folds = np.empty(len(codes), np.intp)
    folds[codes.argsort(kind="stable")] = np.arange(len(codes)) % FOLDS
    part = copy.copy(model).set_params(priors=None, loss=None, calibrate=False)
    for fold in range(min(FOLDS, len(codes))):
        held = np.flatnonzero(folds == fold)
        try:
            with warnings.catch_warnings(action="ignore"):
                examples = part.examples(X, codes, weights - removed * (folds == fold))
                part.learn(part.summarise(examples._replace(names=summary.names)))
                found = part.classifier_.predict_log_proba(take_rows(X, held))
        except ValueError:  # too few rows are left, so this fold tells nothing
            continue
        scores[:, held] = -np.inf
        own = places(part.classes_, range(len(scores)))
        scores[own[:, None], held] = (found - np.log(part.priors_)).T
    return scores
