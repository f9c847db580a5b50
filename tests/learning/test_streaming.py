import pickle
from functools import partial, reduce

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayesdoc as bd

every_model = pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB])
T, LABELS = np.array([[0.0], [2], [3], [5], [7]]), np.array([0, 0, 1, 1, 1])
IRIS = bd.datasets.iris()


def table(kind):
    rng = np.random.default_rng(0)
    n, d = {"wide": (12, 20), "short": (24, 6)}.get(kind, (90, 4))
    y = np.arange(n) % 3
    X = rng.normal(size=(n, d)) + y[:, None] / 2
    if kind == "singular":
        X = np.column_stack([X, X[:, 0] - X[:, 1], np.full(n, 0.1)])
    return (X.round(2) + 1e9 if kind == "far" else X), y


every_table = pytest.mark.parametrize("kind", ["plain", "wide", "short", "singular", "far"])


def assert_same(found, expected, X):
    assert_array_equal(found.classes_, expected.classes_, strict=True)
    assert_allclose(found.predict_log_proba(X), expected.predict_log_proba(X), 1e-8, 1e-9)


@every_model
@every_table
@pytest.mark.parametrize("ddof", [0, 1])
def test_a_weight_counts_copies(model, kind, ddof):
    X, y = table(kind)
    weights = np.random.default_rng(1).integers(4, size=len(y))
    weighted = model(ddof=ddof).fit(X, y, weights)
    repeated = model(ddof=ddof).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_same(weighted, repeated, X)
    assert_allclose(weighted.shrinkage_, repeated.shrinkage_)


@pytest.mark.parametrize("variance", [0.5, None])
def test_a_weight_counts_copies_in_logistic_regression(variance):
    (X, y), model = table("plain"), bd.LogisticRegression
    weights = np.arange(90) % 4
    repeated = model(variance).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_same(model(variance).fit(X, y, weights), repeated, X)


@every_model
def test_the_five_rows_in_chunks_and_with_weights(model):
    again = [0, 1, 1, 2, 3, 4]
    assert_same(model().fit(T, LABELS, [1, 2, 1, 1, 1]), model().fit(T[again], LABELS[again]), T)
    for cut in range(6):
        chunked = model().partial_fit(T[cut:], LABELS[cut:]).partial_fit(T[:cut], LABELS[:cut])
        assert_same(chunked, model().fit(T, LABELS), T)


@every_model
def test_a_row_of_weight_zero_leaves_no_trace(model):
    X, y = np.vstack([[np.inf], T]), [9, *LABELS]
    assert_same(model().fit(X, y, [0, 1, 1, 1, 1, 1]), model().fit(T, LABELS), T)
    with pytest.raises(ValueError, match="infinity in row 5"):
        model().fit(X[::-1], y, [0, 1, 1, 1, 1, 1])


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1, 1, 1, 1], "sample_weight is -1 in row 1"),
        ([1, 1, np.nan, 1, 1], "sample_weight is nan in row 2"),
        ([1, 1], r"sample_weight has shape \(2,\)"),
        ([1e-30] * 5, "sample_weight sums to only 5e-30"),
        ([0] * 5, "sample_weight is zero for every row"),
        ([0, 0, 1, 1, 1], "only one class of positive sample_weight"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=message):
        bd.LDA().fit(T, LABELS, weights)


@every_model
@every_table
@pytest.mark.parametrize("parts", [2, 5, None])
def test_any_chunks_in_any_order_equal_one_fit(model, kind, parts):
    X, y = table(kind)
    rng = np.random.default_rng(2)
    weights = rng.integers(4, size=len(y)) / 2
    chunks = np.array_split(
        y.argsort()[::-1] if parts else rng.permutation(len(y)), parts or len(y)
    )
    streamed, whole = model(), model().fit(X, y, weights)
    for rows in chunks:
        streamed.partial_fit(X[rows], y[rows], sample_weight=weights[rows])
    assert_same(streamed, whole, X)
    models = [model().partial_fit(X[rows], y[rows], None, weights[rows]) for rows in chunks]
    assert_same(reduce(model.merge, models), whole, X)
    # A pickle holds no rows by which to choose a weight of shrinkage.
    plain = partial(model, shrinkage="repair" if kind in ("wide", "short") else "auto")
    models = [plain().partial_fit(X[rows], y[rows], None, weights[rows]) for rows in chunks]
    merged = reduce(model.merge, pickle.loads(pickle.dumps(models)))
    assert_same(merged, plain().fit(X, y, weights), X)


@every_model
@pytest.mark.parametrize("cut", [2, 70])
def test_chunks_are_matched_by_column_name(model, cut):
    columns = dict(zip(IRIS.features, IRIS.X.T, strict=True))
    first, rest = pd.DataFrame(columns)[:cut], pl.DataFrame(dict(reversed(columns.items())))[cut:]
    whole, start = model().fit(*IRIS), model().partial_fit(first, IRIS.y[:cut])
    assert_same(start.merge(model().fit(rest, IRIS.y[cut:])), whole, IRIS.X)
    assert_same(start.partial_fit(rest, IRIS.y[cut:]), whole, IRIS.X)


@pytest.mark.parametrize(
    ("options", "classes"),
    [
        ({}, ["virginica", "setosa", "versicolor"]),
        ({"priors": {"setosa": 0.2, "versicolor": 0.4, "virginica": 0.4}}, None),
        ({"loss": bd.Loss.zero_one(["setosa", "versicolor", "virginica"])}, None),
    ],
)
def test_a_class_that_is_yet_to_come_has_probability_zero(options, classes):
    X, y = IRIS
    model = bd.QDA(**options).partial_fit(X[50:], y[50:], classes)
    expected = bd.QDA().fit(X[50:], y[50:]).predict_proba(X)
    assert_allclose(model.predict_proba(X), np.column_stack([np.zeros(150), expected]), atol=1e-12)
    assert np.isnan(model.means_[0]).all()
    with pytest.raises(ValueError, match=r"y holds \['rose'\]"):
        model.partial_fit(X[:1], ["rose"])
    assert_same(model.partial_fit(X[:50], y[:50]), bd.QDA(**options).fit(X, y), X)


@pytest.mark.parametrize(
    ("options", "rows", "reason"),
    [
        ({}, 50, "only one class, 'setosa'"),
        ({"priors": [0.2, 0.3, 0.5]}, 100, "for 3 classes"),
        ({"shrinkage": 0}, 51, "singular"),
    ],
)
def test_a_model_waits_for_enough_rows_and_says_why(options, rows, reason):
    X, y = IRIS
    model = bd.QDA(**options).partial_fit(X[:rows], y[:rows])
    with pytest.raises(ValueError, match=f"not fitted yet.*{reason}"):
        model.predict(X)
    assert_same(model.partial_fit(X[rows:], y[rows:]), bd.QDA(**options).fit(X, y), X)


@every_model
@pytest.mark.parametrize("bad", [[[np.inf]], [[1e200]], [["a"]], [[1, 2]]])
def test_a_failed_chunk_changes_nothing(model, bad):
    fitted = model().fit(T[:4], LABELS[:4])
    with pytest.raises(ValueError, match="X"):
        fitted.partial_fit(bad, [7])
    assert_same(fitted.partial_fit(T[4:], LABELS[4:]), model().fit(T, LABELS), T)


def test_what_cannot_merge_is_refused_by_name():
    with pytest.raises(ValueError, match="LogisticRegression cannot partial_fit"):
        bd.LogisticRegression().partial_fit(T, LABELS)
    with pytest.raises(ValueError, match="other must be a LDA"):
        bd.LDA().merge(bd.QDA())
    with pytest.raises(ValueError, match="1 features and others have 4"):
        bd.LDA().fit(T, LABELS).merge(bd.LDA().fit(*IRIS))


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB, bd.LogisticRegression])
@pytest.mark.parametrize("priors", [[0.7, 0.2, 0.1], [0, 0.5, 0.5]])
def test_new_priors_and_a_new_loss_need_no_refit(model, priors):
    (X, y), loss = table("plain"), bd.Loss.zero_one([0, 1, 2]).with_reject(0.3)
    model = partial(model, calibrate=False)
    plain = model().fit(X, y)
    before = plain.predict_proba(X)
    changed = plain.replace(priors=priors, loss=loss)
    assert_allclose(changed.predict_proba(X), before * priors / (before @ priors)[:, None])
    assert_array_equal(changed.predict(X), model(priors=priors, loss=loss).fit(X, y).predict(X))
    assert_allclose(changed.replace(priors=None).predict_proba(X), before)
    assert_array_equal(plain.predict_proba(X), before)


@pytest.mark.parametrize("ddof", [0, 1])
def test_naive_bayes_skips_missing_cells_in_one_fit_or_many(ddof):
    X = np.where(np.random.default_rng(0).random((150, 4)) < 0.3, np.nan, IRIS.X)
    model, streamed = bd.GaussianNB(ddof=ddof).fit(X, IRIS.y), bd.GaussianNB(ddof=ddof)
    assert_allclose(model.means_, np.nanmean(X.reshape(3, 50, 4), axis=1))
    assert_allclose(model.variances_, np.nanvar(X.reshape(3, 50, 4), axis=1, ddof=ddof))
    for rows in np.random.default_rng(1).permutation(150).reshape(-1, 2):
        streamed.partial_fit(X[rows], IRIS.y[rows])
    assert_same(streamed, model, X)


@every_model
def test_weights_too_light_for_the_unbiased_divisor_are_refused(model):
    with pytest.raises(ValueError, match=r"ddof=1.*sample_weight"):
        model(ddof=1).fit(T, LABELS, [0.2, 0.2, 0.4, 0.4, 0.4])


@every_model
def test_a_far_row_of_almost_no_weight_costs_no_digits(model):
    found = model().fit(np.vstack([[1e12], T]), [0, *LABELS], [1e-40, 1, 1, 1, 1, 1])
    assert_same(found, model().fit(T, LABELS), T)
