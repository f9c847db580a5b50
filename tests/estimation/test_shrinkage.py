"""Singular and poorly estimated covariances."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import softmax
from sklearn.datasets import load_breast_cancer

import bayesdoc as bd
from tests.digits import mnist_data

every_model = pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB])
full_models = pytest.mark.parametrize("model", [bd.LDA, bd.QDA])
X_IRIS, Y_IRIS = (part[20:] for part in bd.datasets.iris())  # classes of unequal size


@pytest.fixture(scope="module")
def mnist():
    X, y = mnist_data()
    order = np.random.default_rng(0).permutation(5000)
    return X[order], y[order]


@pytest.mark.parametrize(("model", "least"), [(bd.QDA, 0.94), (bd.LDA, 0.81), (bd.GaussianNB, 0.8)])
def test_mnist_with_defaults_in_any_units(mnist, model, least):
    X, y = mnist
    fitted = model().fit(X[:4000], y[:4000])
    predicted = fitted.predict(X[4000:])
    assert np.mean(predicted == y[4000:]) >= least
    assert_array_equal(fitted.dropped_features_, np.flatnonzero(np.ptp(X[:4000], axis=0) == 0))
    X = X * 10 ** np.random.default_rng(1).uniform(-6, 6, 784)
    assert_array_equal(model().fit(X[:4000], y[:4000]).predict(X[4000:]), predicted)


def test_well_estimated_covariances_are_left_alone():
    X, y = load_breast_cancer(return_X_y=True)
    model = bd.QDA().fit(X, y)
    assert (model.shrinkage_.tolist(), model.dropped_directions_) == ([0, 0], 0)
    assert_allclose(model.covariances_[0], np.cov(X[y == 0].T, ddof=0), rtol=1e-10)
    assert model.score(X, y) == pytest.approx(0.975, abs=1e-3)
    X, y = bd.datasets.iris()
    in_metres = bd.QDA().fit(X / 100, y)
    assert (in_metres.score(X / 100, y), in_metres.shrinkage_.max()) == (0.98, 0)


@every_model
def test_classes_far_apart_for_their_spread_are_left_alone(model):
    X = X_IRIS + np.outer(Y_IRIS == "setosa", [1e9, 1e9, 0, 0])
    fitted = model().fit(X, Y_IRIS)
    assert (fitted.shrinkage_.max(), fitted.dropped_directions_) == (0, 0)
    expected = model().fit(X_IRIS, Y_IRIS).predict_proba(X_IRIS[30:])
    assert_allclose(fitted.predict_proba(X[30:]), expected, atol=1e-5)


@every_model
@pytest.mark.parametrize("query", [0.1, 1e4, 1e200, np.nan])
def test_a_constant_column_is_ignored(model, query):
    frame = pd.DataFrame(X_IRIS, columns=list("abcd")).assign(flat=0.1)
    fitted = model().fit(frame, Y_IRIS)
    assert (fitted.dropped_features_.tolist(), fitted.dropped_directions_) == (["flat"], 1)
    expected = model().fit(X_IRIS, Y_IRIS).predict_proba(X_IRIS)
    assert_allclose(fitted.predict_proba(frame.assign(flat=query)), expected, atol=1e-11)
    with pytest.raises(ValueError, match="infinity in row 0, column 'flat'"):
        fitted.predict(frame.assign(flat=np.inf))


@full_models
@pytest.mark.parametrize("weights", [[1, 0, 0, 0], [1e6, 0, 0, 0], [1, -2, 0.3, 0]])
def test_a_redundant_column_is_ignored(model, weights):
    X = np.column_stack([X_IRIS, X_IRIS @ weights + 5])
    fitted, plain = model().fit(X, Y_IRIS), model().fit(X_IRIS, Y_IRIS)
    assert (fitted.dropped_directions_, fitted.shrinkage_.max()) == (1, 0)
    assert_allclose(fitted.predict_proba(X), plain.predict_proba(X_IRIS), atol=1e-10)
    drawn, _ = fitted.classifier_.sample(20, rng=0)
    assert_allclose(drawn[:, 4], drawn[:, :4] @ weights + 5, rtol=1e-9)


@full_models
def test_a_duplicate_stands_in_for_a_missing_value(model):
    X = np.column_stack([X_IRIS, 3 * X_IRIS[:, 2]])
    fitted = model().fit(X, Y_IRIS)
    X[np.random.default_rng(0).random(X.shape) < 0.4] = np.nan
    known = X[:, :4].copy()
    known[:, 2] = np.fmax(X[:, 2], X[:, 4] / 3)
    expected = model().fit(X_IRIS, Y_IRIS).predict_proba(known)
    assert_allclose(fitted.predict_proba(X), expected, atol=1e-10)


def test_a_level_that_one_class_never_shows_is_singular():
    rng = np.random.default_rng(0)
    levels = np.concatenate([np.arange(60) % 2, np.arange(60) % 3])
    model = bd.QDA().fit(np.c_[rng.normal(size=120), np.eye(3)[levels]], np.arange(120) // 60)
    assert model.dropped_directions_ == 1
    assert (model.repaired_directions_.tolist(), model.shrinkage_.any()) == ([1, 0], False)


@every_model
@pytest.mark.parametrize("ddof", [0, 1])
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0, 1], [0, 2], [0, 3], [1, 1], [1, 2], [1, 3]], [0, 0, 0, 1, 1, 1]),
        ([[0, 0, 0], [1, 1, 0], [5, 5, 5], [6, 5, 6]], [0, 0, 1, 1]),
        ([[0, 0], [1, 0], [0, 1], [1, 1], [9, 9]], [0, 0, 0, 0, 1]),
        ([[0], [0], [1], [1]], [0, 0, 1, 1]),
        ([[0.3], [0.1 + 0.2], [1], [1]], [0, 0, 1, 1]),
        ([[0, 5, 1], [1, 2, 1]], [0, 1]),
    ],
)
def test_degenerate_tables_fit_and_predict_their_labels(model, ddof, X, y):
    assert model(ddof=ddof).fit(X, y).predict(X).tolist() == y


@every_model
def test_with_nothing_varying_the_prior_remains(model):
    fitted = model().fit(np.ones((5, 2)), [0, 0, 1, 1, 1])
    assert_allclose(fitted.predict_proba([[1, 1], [7, np.nan]]), [[0.4, 0.6]] * 2)


def test_a_rare_class_is_shrunk_by_its_own_weight():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(10_000, 10)), rng.normal(2, 1, (8, 10))])
    model = bd.QDA().fit(X, np.arange(10_008) >= 10_000)
    assert_allclose(model.shrinkage_, [0, 10 / 18])
    assert model.predict(rng.normal(2, 1, (2000, 10))).mean() == pytest.approx(0.95, abs=0.02)


def test_one_row_more_than_features_is_no_cliff():
    X, y = load_breast_cancer(return_X_y=True)
    rng, scores = np.random.default_rng(0), []
    for _ in range(10):
        train = np.concatenate([rng.permutation(np.flatnonzero(y == k))[:31] for k in (0, 1)])
        model = bd.QDA().fit(X[train], y[train])
        scores.append(model.score(np.delete(X, train, axis=0), np.delete(y, train)))
    assert np.mean(scores) == pytest.approx(0.95, abs=0.015)


@full_models
@pytest.mark.parametrize(
    ("n", "d", "shrinkage"), [(12, 40, "repair"), (11, 9, "repair"), (60, 4, 0.3)]
)
def test_shrinkage_follows_its_recipe(model, n, d, shrinkage):
    rng = np.random.default_rng(n)
    units = 10 ** rng.uniform(-3, 3, d)
    X, query = rng.normal(size=(n, d)) * units, rng.normal(size=(30, d)) * units
    y = np.arange(n) % 5 % 3
    U, V = (X - X.mean(axis=0)) / np.ptp(X, axis=0), (query - X.mean(axis=0)) / np.ptp(X, axis=0)
    axes = np.linalg.svd(U)[2][: min(d, n - 1)].T
    U, V, rank = U @ axes, V @ axes, axes.shape[1]
    covs, counts = [np.cov(U[y == k].T, ddof=0) for k in range(3)], np.bincount(y)
    pooled, logs = np.average(covs, axis=0, weights=counts), []
    for k in range(3):
        cov, m = (pooled, n) if model is bd.LDA else (covs[k], counts[k])
        beta = rank / (rank + m) if shrinkage == "repair" else shrinkage
        cov = (1 - beta) * cov + beta * pooled.trace() / rank * np.eye(rank)
        density = stats.multivariate_normal(U[y == k].mean(axis=0), cov)
        logs.append(density.logpdf(V) + np.log(counts[k]))
    fitted = model(shrinkage=shrinkage).fit(X, y)
    assert fitted.dropped_directions_ == d - rank
    assert_allclose(fitted.predict_proba(query), softmax(logs, axis=0).T, atol=1e-10)


@full_models
def test_a_very_wide_table_never_forms_its_covariance(model):
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    X = rng.normal(size=(60, 100_000)) + 0.3 * y[:, None]
    assert model().fit(X[:40], y[:40]).score(X[40:], y[40:]) == 1
