"""Sums of Gaussians, and what every continuous density's `fit` must do."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import bayesdoc as bd

FLEXIBLE = [bd.GaussianMixture, bd.KernelDensity]
CONTINUOUS = [bd.Gaussian, bd.StudentT, *FLEXIBLE]


def catch(n=150, d=2, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)) @ np.triu(np.ones((d, d))) + 5 * (rng.random((n, 1)) < 0.4)


def by_scipy(density, x):
    k = ~np.isnan(x)
    if not k.any():
        return 0.0
    weights, means, covs = density.as_mixture()
    logs = [
        stats.multivariate_normal(cov=c[k][:, k]).logpdf(x[k] - m[k])
        for m, c in zip(means, covs, strict=True)
    ]
    return special.logsumexp(logs, b=weights)


@pytest.mark.parametrize("apart", [1, 1e3, 1e9])
@pytest.mark.parametrize("d", [1, 3, 20])
def test_scores_and_marginals(d, apart):
    rng = np.random.default_rng(d)
    means, roots = rng.normal(size=(3, d)) * apart, rng.normal(size=(3, d, 2 * d))
    X = means[[0, 1, 2, 0, 1, 2]] + rng.normal(size=(6, d)) * [[1], [1], [1], [1], [1], [1e3]]
    gappy = X.copy()
    gappy[0, 0] = gappy[1, 1:] = gappy[2] = np.nan
    for density in (
        bd.GaussianMixture([0.2, 0.8, 0], means, roots @ roots.mT),
        bd.GaussianMixture([0.2, 0.3, 0.5], means, [1, 2, np.arange(1, d + 1)]),
        bd.KernelDensity(means, np.linspace(0.5, 2, d), [1, 0, 3]),
    ):
        for rows in (X, gappy):
            expected = [by_scipy(density, x) for x in rows]
            assert_allclose(density.logpdf(rows), expected, rtol=1e-10, atol=1e-10)
        assert density.logpdf(np.full((1, d), 1e200)) == -np.inf


@pytest.mark.parametrize(
    "density",
    [bd.GaussianMixture([0.25, 0.75], [2, 5], [4, 4]), bd.KernelDensity([2, 5], 2, [1, 3])],
)
def test_tails_and_samples(density):
    def tail(side):
        return lambda x: 0.25 * side(x, 2, 2) + 0.75 * side(x, 5, 2)

    x = np.array([[-np.inf, -50, 0], [3, 60, np.inf]])
    assert_allclose(density._tails(x), [tail(stats.norm.cdf)(x), tail(stats.norm.sf)(x)], 1e-12)
    assert stats.kstest(density.sample(4000, rng=0)[:, 0], tail(stats.norm.cdf)).pvalue > 0.01
    assert density.sample(0).shape == (0, 1)


@pytest.mark.parametrize("kind", CONTINUOUS)
def test_a_fit_is_free_of_units_and_order(kind):
    X, scale = catch(), np.array([1e-8, 1e8])
    expected, moved = kind.fit(X).logpdf(X), (X + 1e4) * scale
    assert_allclose(kind.fit(moved[::-1]).logpdf(moved), expected, atol=1e-5)


@pytest.mark.parametrize("kind", [*CONTINUOUS, bd.Bernoulli, bd.Categorical])
def test_a_weight_of_two_is_the_row_twice(kind):
    X = catch() if kind in CONTINUOUS else (catch(d=1) > 1) * 1.0
    weights = np.random.default_rng(0).integers(4, size=len(X))
    expected = kind.fit(X.repeat(weights, axis=0)).logpdf(X)
    assert_allclose(kind.fit(X, sample_weight=weights).logpdf(X), expected, atol=1e-5)
    for bad in (weights[1:], -weights, weights * np.nan):
        with pytest.raises(ValueError, match="sample_weight"):
            kind.fit(X, sample_weight=bad)
    with pytest.raises(ValueError, match="no values"):
        kind.fit(X, sample_weight=0 * weights)


@pytest.mark.parametrize("kind", CONTINUOUS)
def test_a_density_can_be_rebuilt_from_its_attributes(kind):
    X = catch()
    density = kind.fit(X)
    assert_array_equal(X, catch())
    rebuilt = kind(**{name: getattr(density, name) for name in inspect.signature(kind).parameters})
    for copy in (rebuilt, pickle.loads(pickle.dumps(density))):
        assert_allclose(copy.logpdf(X), density.logpdf(X), rtol=1e-13)
    with pytest.raises(AttributeError, match="cannot be changed"):
        density.n_features = 3


@pytest.mark.parametrize("kind", CONTINUOUS)
def test_missing_values_and_bad_rows_in_a_fit(kind):
    X = catch()
    assert kind.fit(np.r_[X, [[np.nan] * 2]]).logpdf(X[0]) == pytest.approx(
        kind.fit(X).logpdf(X[0])
    )
    for cell, message in ((np.inf, "infinity"), (1e200, "Rescale")):
        with pytest.raises(ValueError, match=message):
            kind.fit(np.r_[X, [[0, cell]]])


@pytest.mark.parametrize("kind", [bd.Gaussian, bd.StudentT])
def test_a_single_peak_refuses_flat_data(kind):
    X = catch()
    with pytest.raises(ValueError, match="does not vary in column 2"):
        kind.fit(np.c_[X, np.full(len(X), 0.1)])
    with pytest.raises(ValueError, match="column 2 is a linear function"):
        kind.fit(np.c_[X, X.sum(axis=1)])
    with pytest.raises(ValueError, match="column 1 is a linear function"):
        kind.fit(np.c_[3 * X[:, 0], X])
    with pytest.raises(ValueError, match=r"X has 2 rows.*at least 3"):
        kind.fit(X[:2])


@pytest.mark.parametrize("kind", FLEXIBLE)
@pytest.mark.parametrize("value", [0, 0.1])
def test_no_width_is_made_up_for_a_constant_column(kind, value):
    with pytest.raises(ValueError, match=r"does not vary in column 2.*DensityClassifier"):
        kind.fit(np.c_[catch(), np.full(150, value)])


@pytest.mark.parametrize("kind", FLEXIBLE)
def test_repeats_do_not_collapse(kind):
    whole_units = np.r_[np.zeros(500), np.arange(5, 25)]
    assert kind.fit(whole_units).pdf(0) < 1.4  # a step of 1 allows √(12 / 2π) at the most
    for X in (catch(2), catch(3, d=6), catch()[:, [0, 0, 1]]):
        assert np.isfinite(kind.fit(X).logpdf(X + 0.01)).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bd.GaussianMixture([0.5, 0.6], [0, 1], [1, 1]), "weights must sum to 1"),
        (lambda: bd.GaussianMixture([0.5, 0.5], [0, 1], 1), "covs must hold"),
        (lambda: bd.GaussianMixture([0.5, 0.5], [0, 1], [1, 0]), r"covs\[1\] must be positive"),
        (lambda: bd.GaussianMixture.fit([0, 1], 0), "n_components"),
        (lambda: bd.KernelDensity([0, 1], 0), "bandwidth"),
        (lambda: bd.KernelDensity([0, 1], [1, 1]), "bandwidth"),
        (lambda: bd.KernelDensity([], 1), "points"),
        (lambda: bd.KernelDensity([0, 1], 1, [0, 0]), "weights"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make()
