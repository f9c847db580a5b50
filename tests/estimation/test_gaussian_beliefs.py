"""Conjugate beliefs as a user meets them."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesdoc as bd
from bayesdoc.estimation.likelihood import covariance_bias

ROWS = np.random.default_rng(0).normal(size=(12, 2)) @ [[1, 1], [0, 1]]
CASES = [
    (bd.Beta([1, 2], 3), ROWS > 0),
    (bd.Beta(), ROWS[:, 0] > 0),
    (bd.Dirichlet({"silver": 1, "green": 2}), np.where(ROWS[:, 0] > 0, "silver", "green")),
    (bd.GaussianMean([1, 2], 9, [[1, 0.5], [0.5, 1]]), ROWS),
    (bd.NormalInverseWishart([1, 2], 0.5, 2, 3), ROWS),
    (bd.NormalInverseWishart(1, 0.5, 2, 3), ROWS[:, 0]),
]


def test_gelmans_births():
    belief = bd.Beta().update([1, 0], sample_weight=[437, 980 - 437])
    assert belief.median == pytest.approx(0.445992, abs=5e-7)
    assert_allclose(belief.interval(0.95), [0.415065, 0.477200], atol=5e-7)


@pytest.mark.parametrize(("prior", "X"), CASES)
def test_rows_may_come_one_at_a_time_or_weighted(prior, X):
    weights, stepwise = np.arange(len(X)) % 3, prior
    for row in X.repeat(weights, axis=0)[::-1]:
        stepwise = stepwise.update(row)
    at_once = pickle.loads(pickle.dumps(prior.update(X, sample_weight=weights).update(X[:0])))
    assert_allclose(stepwise.interval(), at_once.interval())
    assert_allclose(stepwise.predictive().logpdf(X), at_once.predictive().logpdf(X))
    assert not np.allclose(prior.mean, at_once.mean)


@pytest.mark.parametrize(("prior", "X"), CASES)
def test_a_classifier_takes_the_predictive(prior, X):
    densities = {"a": prior.update(X[:5]).predictive(), "b": prior.predictive()}
    a, b = (density.pdf(X) for density in densities.values())
    assert_allclose(bd.BayesClassifier(densities).predict_proba(X)[:, 0], a / (a + b))


def test_intervals_match_scipy():
    a, b = np.array([0.01, 0.5, 3, 1e6, 1e12]), np.array([5, 0.5, 1e9, 1e6, 1e11])
    assert_allclose(bd.Beta(a, b).interval(0.9), stats.beta.interval(0.9, a, b), rtol=1e-8)
    expected = stats.beta.interval(0.5, [1, 2, 7], [9, 8, 3])
    assert_allclose(bd.Dirichlet([1, 2, 7]).interval(0.5), expected)
    assert_allclose(np.ravel(bd.GaussianMean(5, 4, 1).interval()), stats.norm.interval(0.95, 5, 2))


@pytest.mark.parametrize("vagueness", [1, 1e30])
def test_beliefs_follow_the_units(vagueness):
    def predictions(scale, shift):
        mean, X = np.full(2, shift) * scale, (ROWS + shift) * scale
        known = bd.GaussianMean(mean, vagueness * scale**2, scale**2)
        unknown = bd.NormalInverseWishart(mean, 1 / vagueness, scale**2, 3)
        return [belief.update(X).predictive().logpdf(X) for belief in (known, unknown)]

    assert_allclose(predictions(np.array([1e-9, 1e9]), 1e6), predictions(np.ones(2), 0), atol=1e-7)


def test_log_likelihood():
    expected = 2 * stats.poisson.logpmf(1, 3) + stats.poisson.logpmf(4, 3)
    found = bd.log_likelihood(stats.poisson(3), [1, 4, -1], sample_weight=[2, 1, 0])
    assert found == pytest.approx(expected)
    colour = bd.Categorical({"silver": 0.7, "green": 0.3})
    assert bd.log_likelihood(colour, ["green", None, "silver"]) == pytest.approx(np.log(0.21))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bd.Beta(0, 1), "ones must be from"),
        (lambda: bd.Beta([1, 1], [1, 1, 1]), "make them match"),
        (lambda: bd.Beta().update([2]), "only 0, 1 and NaN"),
        (lambda: bd.Beta([1, 1]).update([[1, 0, 1]]), "2 features"),
        (lambda: bd.Beta().map_estimate(), "no peak"),
        (lambda: bd.Beta().interval(95), "level"),
        (lambda: bd.Dirichlet([1]), "two or more"),
        (lambda: bd.Dirichlet({"a": 1, "b": 1}).update(["c"]), r"X holds \['c'\]"),
        (lambda: bd.GaussianMean(0, 1, -1), "known_cov must be positive"),
        (lambda: bd.GaussianMean([0, 0], 1, 1).update([[1, np.nan]]), "complete rows"),
        (lambda: bd.NormalInverseWishart([0, 0], 1, 1, 1), "dof must be above"),
        (lambda: bd.NormalInverseWishart(0, 0, 1, 1), "count"),
        (lambda: covariance_bias(2, 3), "n must be"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
