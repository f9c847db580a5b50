"""Fitting rows that have missing cells."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer, load_digits

import bayesdoc as bd
from bayesdoc._core.errors import ConvergenceWarning

full_models = pytest.mark.parametrize("model", [bd.LDA, bd.QDA])
WHOLE, Y = bd.datasets.iris()


def punch(X, share, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < share, np.nan, X)


X = punch(WHOLE, 0.15)


def test_the_textbooks_diagonal_example():
    rows = [[0, 2], [1, 0], [2, 2], [None, 4], [8, 8], [9, 7]]
    model = bd.GaussianNB().fit(rows, [0, 0, 0, 0, 1, 1])
    assert_allclose([model.means_[0], model.variances_[0]], [[1, 2], [2 / 3, 2]])


def test_a_column_that_is_nearly_all_gaps_converges_to_the_regression_estimate():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(6000, 2)) @ [[1, 0.8], [0, 0.6]]
    rows[30:3000, 1] = np.nan
    slope, intercept = np.polyfit(*rows[:30].T, 1)
    model = bd.QDA().fit(rows, np.arange(6000) // 3000)
    assert_allclose(model.means_[0, 1], intercept + slope * rows[:3000, 0].mean(), atol=1e-6)


@full_models
def test_units_and_weights_act_as_on_complete_rows(model):
    expected = model().fit(X, Y).predict_proba(X)
    moved = X * [1e-90, -1, 1e90, 1] + [0, 1e7, 0, 0]
    assert_allclose(model().fit(moved, Y).predict_proba(moved), expected, atol=1e-6)
    weights = np.arange(150) % 3
    repeated = model().fit(X.repeat(weights, axis=0), Y.repeat(weights))
    assert_allclose(
        model().fit(X, Y, weights).predict_proba(X), repeated.predict_proba(X), atol=1e-7
    )


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB])
def test_constant_and_empty_columns_are_dropped(model):
    padded = np.column_stack([X, punch(np.full(150, 0.1), 0.3), np.full(150, np.nan)])
    fitted = model().fit(padded, Y)
    assert fitted.dropped_features_.tolist() == [4, 5]
    assert_allclose(fitted.predict_proba(padded), model().fit(X, Y).predict_proba(X), atol=1e-7)


@full_models
def test_one_hot_columns_beside_gaps_are_not_shrunk(model):
    padded = np.column_stack([X, np.eye(3)[np.arange(150) % 3]])
    expected = model().fit(padded[:, :-1], Y).predict_proba(padded[:, :-1])
    assert_allclose(model().fit(padded, Y).predict_proba(padded), expected, atol=1e-7)


@full_models
def test_a_duplicate_with_gaps_of_its_own_is_shrunk(model):
    doubled = punch(WHOLE[:, [0, 1, 2, 3, 3]], 0.15)
    fitted = model().fit(doubled, Y)
    assert fitted.shrinkage_.all()
    assert fitted.score(WHOLE[:, [0, 1, 2, 3, 3]], Y) > 0.95
    with pytest.raises(ValueError, match="singular"):
        model(shrinkage=0).fit(doubled, Y)


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB])
def test_a_class_may_lack_a_column_altogether(model):
    rows = WHOLE.copy()
    rows[:50, 1] = np.nan
    fitted = model().fit(rows, Y)
    assert_allclose(fitted.means_[0, 1], WHOLE[50:, 1].mean())
    assert fitted.score(rows, Y) > 0.95


@full_models
def test_more_features_than_rows_in_a_class(model):
    digits, labels = load_digits(n_class=4, return_X_y=True)
    fitted = model().fit(punch(digits[:100], 0.1), labels[:100])
    whole = model(shrinkage=fitted.shrinkage_[0]).fit(digits[:100], labels[:100])
    assert fitted.score(digits[100:], labels[100:]) > whole.score(digits[100:], labels[100:]) - 0.04


@pytest.mark.parametrize(("share", "shrunk"), [(0.02, False), (0.1, True), (0.2, True)])
def test_only_complete_rows_count_toward_going_unshrunk(share, shrunk):
    rows, labels = load_breast_cancer(return_X_y=True)
    rows = punch(rows, share)
    model = bd.LDA().fit(rows[::2], labels[::2])
    assert (model.shrinkage_.all(), model.n_iter_ < 50) == (shrunk, True)
    assert model.score(rows[1::2], labels[1::2]) > 0.92


@full_models
@pytest.mark.parametrize("noise", [0, 1e-6, 1e-4, 1e-2])
def test_em_settles_where_a_column_is_almost_the_sum_of_the_rest(model, noise):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(400, 5)) @ rng.normal(size=(5, 5))
    rows[:, 0] = rows[:, 1:].sum(axis=1) + noise * rng.normal(size=400)
    assert model().fit(punch(rows, 0.2), np.arange(400) % 2).n_iter_ < 300


def test_a_search_passes_over_a_pair_whose_likelihood_has_no_maximum():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    rows = (rng.normal(size=(200, 15)) + labels[:, None] * 0.7) * np.logspace(0, -2.5, 15)
    rows = punch(rows @ np.linalg.qr(rng.normal(size=(15, 15))).Q, 0.25)
    model = bd.RDA(1, [0, 0.9], folds=2).fit(rows, labels)
    assert (model.search_.ranked()[0], model.shrinkage_[0]) == ((1, 0), 0.9)


@pytest.mark.parametrize("model", [bd.QDA, bd.GaussianNB])
def test_na_and_null_are_missing(model):
    columns, expected = dict(zip("abcd", X.T, strict=True)), model().fit(X, Y).predict_proba(X)
    for frame in pd.DataFrame(columns).astype("Float64"), pl.DataFrame(columns).fill_nan(None):
        assert_allclose(model().fit(frame, Y).predict_proba(frame), expected, atol=1e-9)


def test_em_reports_its_rounds_and_says_when_they_ran_out():
    seen = []
    with pytest.warns(ConvergenceWarning, match="in 3 rounds") as caught:
        model = bd.QDA(max_iter=3).fit(
            X, Y, progress=lambda steps: (seen.append(s) or s for s in steps)
        )
    assert (model.converged_, seen, caught[0].filename) == (False, [1, 2, 3], __file__)


@full_models
def test_em_cannot_be_continued_in_chunks(model):
    with pytest.raises(ValueError, match=r"NaN in row 0, column 1.*EM"):
        model().partial_fit([[1, np.nan]], ["setosa"])
    with pytest.raises(ValueError, match="fitted by EM"):
        model().fit(X, Y).partial_fit(WHOLE, Y)
