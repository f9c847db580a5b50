"""Find the directions in which the training rows vary."""

from dataclasses import replace

import numpy as np

from bayesdoc._core.cholesky import Support, correlations, factorise, rounding_level
from bayesdoc._core.moments import Moments, varying_columns
from bayesdoc._core.types import EPS, Floats


def fill_unseen(moments: Moments) -> Moments:
    """Where a class has no value at all in a column, lend it that column's overall moments."""
    if moments.present is None or moments.present.all():
        return moments
    present, unseen = moments.present, moments.present == 0
    total = np.where(present.any(axis=0), present.sum(axis=0), 1.0)
    low, high = np.nan_to_num(moments.low), np.nan_to_num(moments.high)
    mean = low + (present * (moments.means - low)).sum(axis=0) / total
    scatter = (moments.squares() + present * (moments.means - mean) ** 2).sum(axis=0)
    return replace(
        moments,
        means=np.where(unseen, mean, moments.means),
        scatter=np.where(unseen, scatter, moments.squares()),
        present=np.where(unseen, total, present),
        low=low,
        high=high,
    )


def find_support(moments: Moments) -> Support:
    """Set aside constant columns, and for a full covariance, linear relations among the rest."""
    varying = varying_columns(moments)
    scale = np.ones(len(moments.low))
    scale[varying] = (moments.high - moments.low)[varying]
    columns = Support(scale, varying, varying[:0], np.empty((0, 0)))
    if moments.structure == "diagonal" or not len(varying):
        return columns
    between = between_classes(moments, columns)
    if isinstance(moments.scatter, list):  # with few rows, a d by d matrix may not fit in memory
        within = columns.project(np.concatenate(moments.scatter))
        rows = np.concatenate([within, _restrained(between, float((within**2).sum()))])
        _, values, vectors = np.linalg.svd(rows, full_matrices=False)
        kept = values**2 > rounding_level(len(varying)) * values[0] ** 2
        if kept.sum() == len(varying):
            return columns
        return Support(scale, varying[:0], varying, vectors[kept].T)
    within = columns.project_covariances(moments.scatter.sum(axis=0, keepdims=True))[0]
    between = _restrained(between, float(within.trace()))
    total = within + between.T @ between
    if factorise(total[None]) is not None:
        return columns
    # A linear relation is an eigenvector of the correlations whose eigenvalue is mere rounding.
    unit, sd = correlations(total)
    values, vectors = np.linalg.eigh(unit)
    relations = vectors[:, values <= rounding_level(len(varying)) * values[-1]]
    tied = (relations**2).sum(axis=1) > EPS
    completed = np.linalg.qr((relations / sd[:, None])[tied], mode="complete").Q
    return Support(scale, varying[~tied], varying[tied], completed[:, relations.shape[1] :])


def between_classes(moments: Moments, support: Support) -> Floats:
    """Return rows B, in the support's coordinates, for which BᵀB is the between-class scatter."""
    offsets = support.project(moments.means - moments.means[0])
    offsets -= moments.counts @ offsets / moments.counts.sum()
    rows: Floats = np.sqrt(moments.counts)[:, None] * offsets
    return rows


def _restrained(between: Floats, within: float) -> Floats:
    """Scale down far-apart means, which would make the spread within classes look like noise."""
    size = float((between**2).sum())
    return between * np.sqrt(within / size) if size > within > EPS**2 * size else between
