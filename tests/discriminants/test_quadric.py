"""Discriminant functions as objects that users hold and call."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.naive_bayes import BernoulliNB

import bayesdoc as bd


@pytest.mark.parametrize(("function", "model"), [(bd.qdf, bd.QDA), (bd.ldf, bd.LDA)])
def test_a_fitted_estimator_has_discriminants(function, model):
    X, y = bd.datasets.iris()
    fitted = model().fit(X, y)
    scores = np.transpose([g(X) for g in function(fitted).values()])
    np.testing.assert_allclose(special.softmax(scores, axis=1), fitted.predict_proba(X))


@pytest.mark.parametrize("function", [bd.qdf, bd.ldf])
def test_a_discriminant_matches_columns_by_name(function):
    X, y = bd.datasets.iris()
    frame = pd.DataFrame(X, columns=list("abcd"))
    g = function(bd.LDA().fit(frame, y))["setosa"]
    np.testing.assert_allclose(g(frame[list("dcba")]), g(X))


def test_a_boundary_matches_columns_by_name():
    X, y = bd.datasets.iris()
    frame = pd.DataFrame(X, columns=list("abcd"))
    h = bd.QDA().fit(frame, y).classifier_.boundary("setosa", "virginica")
    np.testing.assert_allclose(h(frame[list("dcba")]), h(X))


@pytest.mark.parametrize("value", [np.nan, 1e200])
def test_a_row_with_no_value_is_refused(value):
    with pytest.raises(ValueError, match="Row 1 of X"):
        bd.qdf(bd.datasets.fish())["salmon"]([1, value])


@pytest.mark.parametrize("threshold", [0.0, 1.5])
def test_a_boundary_between_flags_reads_counts(threshold):
    y = np.arange(100) % 2
    X = np.random.default_rng(0).poisson(np.array([[2, 0.5, 1], [0.7, 2, 1]])[y])
    boundary = bd.BernoulliNB(binarize=threshold).fit(X, y).classifier_.boundary(0, 1)
    odds = BernoulliNB(binarize=threshold).fit(X, y).predict_log_proba(X) @ [1, -1]
    np.testing.assert_allclose(boundary(X), odds, atol=1e-12)


@pytest.mark.parametrize("form", [bd.ldf, bd.qdf])
@pytest.mark.parametrize("units", [(1, 1, 1), (1e-20, 1, 1e20)])
def test_a_weight_of_zero_is_not_printed_as_its_rounding_error(form, units):
    cov, weights = np.array([[3, 1, 1], [1, 5, 2], [1, 2, 7]]), [[0, 1, 0], [1e-9, 0, 2]]
    classes = [bd.Gaussian(cov @ w * units, cov * np.outer(units, units)) for w in weights]
    found = form(bd.BayesClassifier(dict(enumerate(classes)))).values()
    np.testing.assert_allclose([g.linear * units for g in found], weights, rtol=1e-5, atol=0)
