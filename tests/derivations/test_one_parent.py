"""The one-parent networks, against plain counting, sums over every cell, and refits."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesdoc as bd
from bayesdoc.learning.sample import HeldOut

SIZES, S, ALPHA = (2, 3, 4), 2.5, 0.7
CELLS = np.array(list(itertools.product(*map(range, SIZES))), float)
rng = np.random.default_rng(0)
y = np.arange(60) % 3
X = rng.integers(0, SIZES, (60, 3)).astype(float)
X[rng.random(X.shape) < 0.15] = np.nan


def counted(x, rows, weights, parents):
    """The density of x, by the posterior means of SciPy's Dirichlet and by brute summation."""

    def counts(j, among):
        return np.array([weights[among & (rows[:, j] == u)].sum() for u in range(SIZES[j])])

    q = [stats.dirichlet.mean(counts(j, True) + ALPHA) for j in range(3)]
    cells = CELLS[((x == CELLS) | np.isnan(x)).all(axis=1)].astype(int)
    if not parents:
        return sum(q[0][a] * q[1][b] * q[2][c] for a, b, c in cells)
    total = 0.0
    for i in parents:
        terms = q[i][cells[:, i]]
        for j in {0, 1, 2} - {i}:
            beliefs = [counts(j, rows[:, i] == v) + S * q[j] for v in range(SIZES[i])]
            terms *= np.array(list(map(stats.dirichlet.mean, beliefs)))[cells[:, i], cells[:, j]]
        total += terms.sum() / len(parents)
    return total


def fitted(parents, weights=None):
    return bd.OneParentBayes(4, parents, S, ALPHA, calibrate=False).fit(X, y, weights)


@pytest.mark.result("Conditional table smoothed toward the naive one")
@pytest.mark.result("One-parent network with missing values")
@pytest.mark.parametrize("parents", [0, 1, 3])
def test_the_density_is_the_sum_over_all_that_is_missing(parents):
    model = fitted(parents)
    density = model.classifier_.densities[1]
    expected = [counted(x, X[y == 1], np.ones(20), model.parents_) for x in X]
    assert_allclose(density.pdf(X), expected, rtol=1e-12)
    assert_allclose([density.pdf(CELLS).sum(), density.pdf([np.nan] * 3)], 1)


@pytest.mark.result("Held-out one-parent tables")
@pytest.mark.parametrize("parents", [0, 2, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_held_out_scores_are_those_of_refits_on_the_same_bins(parents, weighted):
    weights = np.resize([1, 1, 0.5, 3, 1], 60) if weighted else np.ones(60)
    model, removed = fitted(parents, weights), weights.clip(max=2)
    rows = HeldOut(X, y, weights, removed)
    scores, _ = model.held_out_scores(model.memory_.summary, model.estimate_, rows)
    for r in range(20):
        rest = weights - removed * (np.arange(60) == r)
        by_hand = [counted(X[r], X[y == k], rest[y == k], model.parents_) for k in range(3)]
        assert_allclose(np.exp(scores[:, r]), by_hand, rtol=1e-12)
        if parents != 2:  # where a refit may choose others
            refit = fitted(parents, rest).classifier_.class_densities
            assert_allclose([density.pdf(X[r]) for density in refit], by_hand, rtol=1e-12)
