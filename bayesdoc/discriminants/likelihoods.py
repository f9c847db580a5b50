"""Recover whole log likelihoods from the fast scores, which drop a term in each row."""

import numpy as np

from bayesdoc._core.blocks import unbuffered
from bayesdoc._core.inputs.arrays import distinct
from bayesdoc._core.inputs.features import refuse_infinity
from bayesdoc._core.types import Array, Floats
from bayesdoc.discriminants.scoring import CANCELLATION, Scorer


@np.errstate(all="ignore")
def restored_log_likelihoods(scorer: Scorer, X: Array) -> Floats:
    """Return ln p(x | ω), of shape (K, n). One class's density tells what a row's scores lack."""
    densities, even = scorer.densities, np.zeros((len(scorer.densities), 1))
    logs, top, asked = np.empty((len(even), len(X))), np.empty(len(X)), np.zeros(len(X), np.intp)
    with unbuffered(logs.size):
        for rows in scorer.blocks(X):
            scores = scorer(X[rows], even)
            top[rows] = scores.max(axis=0)
            if (failed := ~np.isfinite(top[rows])).any():
                refuse_infinity(X[rows], rows.start)
                scores[:, failed] = scorer.incomplete(X[rows][failed], even)
                top[rows] = scores.max(axis=0)
            # Ask the first class, or the likeliest if the first is so far that digits would cancel.
            far = np.flatnonzero(top[rows] - scores[0] > CANCELLATION / 100)
            asked[rows.start + far] = scores[:, far].argmax(axis=0)
            logs[:, rows] = scores
    dropped = np.empty(len(X))
    for k in distinct(asked).tolist():
        own = np.flatnonzero(asked == k)
        dropped[own] = densities[k].checked_log_density(X[own]) - logs[k, own]
    logs += dropped
    if (lost := ~(np.isfinite(dropped) & (abs(top) < CANCELLATION + abs(top + dropped)))).any():
        logs[:, lost] = scorer.direct(X[lost], even)
    return logs
