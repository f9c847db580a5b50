"""Sums of Gaussians, and what every continuous density's `fit` must do."""

import inspect
import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from sklearn import mixture

import bayesdoc as bd
from bayesdoc._core.errors import ConvergenceWarning

FLEXIBLE = [bd.GaussianMixture, bd.KernelDensity]
CONTINUOUS = [bd.Gaussian, bd.StudentT, *FLEXIBLE]


def catch(n=150, d=2, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)) @ np.triu(np.ones((d, d))) + 5 * (rng.random((n, 1)) < 0.4)


def literal(density, x):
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
            expected = [literal(density, x) for x in rows]
            assert_allclose(density.logpdf(rows), expected, rtol=1e-10, atol=1e-10)
        assert density.logpdf(np.full((1, d), 1e200)) == -np.inf


def test_many_points_in_little_memory():
    points, queries = catch(9000), catch(1500, seed=1)
    density = bd.KernelDensity(points, 0.3)
    tracemalloc.start()
    found = density.logpdf(queries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6  # every pair at once would be 108e6
    expected = stats.norm.pdf(queries[-20:, None], points, 0.3).prod(axis=2).mean(axis=1)
    assert_allclose(found[-20:], np.log(expected), rtol=1e-12)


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
def test_gaps_and_bad_rows_in_a_fit(kind):
    X = catch()
    assert kind.fit(np.r_[X, [[np.nan] * 2]]).logpdf(X[0]) == pytest.approx(
        kind.fit(X).logpdf(X[0])
    )
    for cell, message in ((np.inf, "infinity"), (1e200, "Rescale")):
        with pytest.raises(ValueError, match=message):
            kind.fit(np.r_[X, [[0, cell]]])


@pytest.mark.parametrize("kind", [bd.Gaussian, bd.StudentT])
def test_a_single_bell_refuses_flat_data(kind):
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


def test_em_reaches_scikit_learns_best_peak():
    X, _ = bd.datasets.iris()
    peer = mixture.GaussianMixture(3, n_init=5, tol=1e-9, reg_covar=0, random_state=0).fit(X)
    assert_allclose(
        bd.GaussianMixture.fit(X, 3, tol=1e-10).logpdf(X), peer.score_samples(X), atol=1e-3
    )


def test_em_keeps_components_of_very_different_widths():
    truth = bd.GaussianMixture([0.3, 0.3, 0.4], [0, 100, 1e4], [1e-4, 100, 1])
    assert_allclose(bd.GaussianMixture.fit(truth.sample(2000, rng=0), 3).covs, truth.covs, rtol=0.2)


def test_em_is_seeded_and_reports_stopping_early():
    X = catch()
    assert_array_equal(bd.GaussianMixture.fit(X, 4).means, bd.GaussianMixture.fit(X, 4).means)
    assert len(bd.GaussianMixture.fit([1, 1, 2, 2], 5).weights) == 2
    with pytest.warns(ConvergenceWarning, match="after 2 steps"):
        bd.GaussianMixture.fit(X, 4, max_iter=2)


def test_em_does_not_spend_its_components_on_outliers():
    X = bd.StudentT([0, 0], 1, 1).sample(2000, rng=0)
    peer = mixture.GaussianMixture(3, n_init=4, random_state=0).fit(X)
    assert bd.GaussianMixture.fit(X, 3).logpdf(X).mean() > peer.score(X) + 0.5


@pytest.mark.parametrize(("gap", "stray"), [(50, []), (50, [1e6]), (1e9, [])])
def test_the_default_bandwidth_keeps_peaks_apart(gap, stray):
    truth = bd.GaussianMixture([0.5, 0.5], [0, gap], [1, 1])
    width = bd.KernelDensity.fit(np.r_[truth.sample(1000, rng=0)[:, 0], stray]).bandwidth.item()
    assert 0.2 < width < 0.6  # the best is about 0.3, and the normal reference is 6.7 or more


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
