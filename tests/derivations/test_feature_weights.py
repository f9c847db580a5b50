"""The features' weights, against SciPy's densities and every order of the features."""

from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesdoc as bd

RNG = np.random.default_rng(0)
MEANS, ROOTS, X = RNG.normal(size=(2, 4)), RNG.normal(size=(2, 4, 4)), RNG.normal(size=4)
COVS = ROOTS @ ROOTS.mT + np.eye(4)


def toward_the_first(why):
    return why.weights * (1 if why.rivals[0] == 0 else -1)


@pytest.mark.result("Each feature's weight of evidence")
def test_independent_features_add_their_log_likelihood_ratios():
    variances = COVS.diagonal(axis1=1, axis2=2)
    weights = np.subtract(*stats.norm.logpdf(X, MEANS, variances**0.5))
    first, second = (stats.multivariate_normal.pdf(X, MEANS[k], variances[k]) for k in (0, 1))
    assert np.log(0.3 * first / (0.7 * second)) == pytest.approx(np.log(3 / 7) + weights.sum())
    problem = bd.BayesClassifier(dict(enumerate(map(bd.Gaussian, MEANS, variances))), [0.3, 0.7])
    assert_allclose(toward_the_first(problem.explain(X)), weights)
    odds = -np.diff(problem.predict_log_proba([X, *np.where(np.eye(4), np.nan, X)]))[:, 0]
    assert_allclose(odds[0] - odds[1:], weights)


@pytest.mark.result("Weights along a walk")
def test_two_walks_give_the_mean_over_every_order():
    first, second = map(stats.multivariate_normal, MEANS, COVS)

    def h(moved):
        point = np.where(np.isin(range(4), moved), X, MEANS.mean(axis=0))
        return first.logpdf(point) - second.logpdf(point)

    def effects(order):
        return np.array([h(order[: k + 1]) - h(order[:k]) for k in np.argsort(order)])

    shapley = np.mean([effects(order) for order in permutations(range(4))], axis=0)
    assert_allclose((effects([0, 1, 2, 3]) + effects([3, 2, 1, 0])) / 2, shapley)
    assert h([]) + shapley.sum() == pytest.approx(h([0, 1, 2, 3]))
    problem = bd.BayesClassifier(dict(enumerate(map(bd.Gaussian, MEANS, COVS))))
    assert_allclose(toward_the_first(problem.explain(X)), shapley)


@pytest.mark.result("Weights along a walk")
def test_a_linear_models_weights_are_slopes_times_distances():
    rows, y = bd.BayesClassifier({k: bd.Gaussian(MEANS[k], 4) for k in (0, 1)}).sample(200, rng=0)
    model = bd.LogisticRegression().fit(rows, y)
    expected = -model.coef_[0] * (X - np.median(rows, axis=0))
    assert_allclose(toward_the_first(model.explain(X)), expected)
