"""The adaptive kernel, the trees' cuts and the pool, against sums written out in full."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

import bayesdoc as bd
from bayesdoc.decision.calibration import fit_softmax
from bayesdoc.learning.auto import partitions
from bayesdoc.learning.auto.neighbours import SMOOTHING, Neighbours, neighbour_votes
from bayesdoc.learning.auto.pool import pool_inputs

rng = np.random.default_rng(0)
y = np.arange(90) % 3
X, W = rng.normal(y[:, None], size=(90, 2)), rng.uniform(0.5, 2, 90)


@pytest.mark.result("Adaptive kernel rule")
def test_votes_are_kernel_densities_of_one_width():
    x, Z = np.array([0.3, 0.8]), X / np.sqrt(np.cov(X.T, aweights=W, ddof=0).diagonal())
    d = cdist([x * Z[0] / X[0]], Z)[0]
    r = np.sqrt(1.05) * np.sort(d)[11]
    volume = integrate.quad(lambda t: 2 * np.pi * t * (1 - t**2 / r**2) ** 3, 0, r)[0]
    bumps = np.maximum(1 - d**2 / r**2, 0) ** 3 / volume
    densities = np.array([np.average(bumps[y == k], weights=W[y == k]) for k in range(3)])
    votes = np.bincount(y, W * bumps / bumps.max())
    joints = densities * np.bincount(y, W)
    assert_allclose(votes / votes.sum(), joints / joints.sum())
    votes += SMOOTHING * np.bincount(y, W) / W.sum()
    model = bd.AdaptiveKernel(12, 3, calibrate=False).fit(X, y, W)
    assert_allclose(model.predict_proba([x])[0], votes / votes.sum(), rtol=1e-4)


@pytest.mark.result("Adaptive kernel rule")
def test_a_power_of_0_is_the_nearest_neighbour_rule():
    line, labels = np.arange(1.0, 10)[:, None], y[:9]
    _, rows, votes = neighbour_votes(line.T**2, 5, np.zeros(1))
    expected = KNeighborsClassifier(5).fit(line, labels).predict_proba([[0]])[0]
    assert_allclose(np.bincount(labels[rows], votes[0]) / 5, expected)


@pytest.mark.result("Adaptive kernel rule")
@pytest.mark.parametrize("share", [1, 0.5])
def test_a_held_out_row_is_scored_as_by_the_others(share):
    def scorer(weights):
        kept = weights > 0
        return Neighbours(X[kept], y[kept], weights[kept], np.ones(2), 12, np.array([3.0]))

    held = np.exp(scorer(W).scores(X[:5], np.arange(5), share * W[:5]))
    for i in range(5):
        others = np.exp(scorer(W * (1 - share * (np.arange(90) == i))).scores(X[[i]]))
        assert_allclose(held[..., i], others[..., 0], atol=3e-6)


@pytest.mark.result("Squared error of a cell")
def test_purity_is_what_the_squared_error_lacks():
    labels, counts = np.eye(3)[y], np.bincount(y, W)
    error = W @ ((labels - np.average(labels, 0, W)) ** 2).sum(axis=1)
    assert error == pytest.approx(W.sum() - counts @ counts / W.sum())
    assert error == pytest.approx(W.sum() - partitions.purity(counts[:, None])[0])


@pytest.mark.result("Pooled scores")
def test_the_pool_is_a_product_of_powers_at_the_least_log_loss():
    scores = -((X.T[:, None] - np.arange(3)[:, None]) ** 2)  # two members, of one feature each
    gaps = scores.max(axis=1, keepdims=True) - scores

    def posteriors(theta):
        product = np.exp(theta[4:, None] + theta[2] * scores[0] + theta[3] * scores[1])
        product /= (1 + gaps[0]) ** theta[0] * (1 + gaps[1]) ** theta[1]
        return product / product.sum(axis=0)

    def loss(theta):
        return -np.log(posteriors(theta)[y, np.arange(90)]).sum()

    best = optimize.minimize(loss, np.zeros(7), bounds=[(0, 9)] * 4 + [(-9, 9)] * 3)
    inputs = pool_inputs(scores, linear=True)
    pooled = np.tensordot(best.x[:4], inputs, 1) + best.x[4:, None]
    assert_allclose(special.softmax(pooled, axis=0), posteriors(best.x))
    fit = fit_softmax(inputs, np.zeros((3, 90)), y, np.ones(90), np.zeros(4))
    assert -fit.log_likelihood == pytest.approx(best.fun, abs=0.3)
