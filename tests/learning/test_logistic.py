"""Logistic regression against scikit-learn, and separation against a linear program."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression as Reference
from sklearn.preprocessing import scale

import bayesdoc as bd
from bayesdoc._core.errors import ConvergenceWarning
from bayesdoc.discriminants.classifier import require_problem


def overlapping(n_classes, seed=0, n=300):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n)
    return rng.normal(size=(n, 3)) + 0.7 * rng.normal(size=(n_classes, 3))[y], y


def reference(X, y, C):
    return Reference(C=C, solver="newton-cg", tol=1e-12, max_iter=1000).fit(X, y)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("variance", [None, "auto", 0.01, 5])
def test_it_matches_scikit_learn(n_classes, variance):
    X, y = overlapping(n_classes)
    ours = bd.LogisticRegression(variance).fit(X, y)
    theirs = reference(X, y, np.inf if variance in (None, "auto") else variance)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-7)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-7)
    assert_allclose(ours.predict_log_proba(X), theirs.predict_log_proba(X), atol=1e-7)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert ours.converged_


def test_a_prior_for_each_feature_is_matched_by_name():
    X, y = overlapping(3)
    variances = pd.Series({"c": 0.01, "a": 1.0, "b": 4.0})
    model = bd.LogisticRegression(variances).fit(pd.DataFrame(X, columns=list("abc")), y)
    sd = np.array([1, 2, 0.1])
    assert_allclose(model.coef_, reference(X * sd, y, 1).coef_ * sd, atol=1e-7)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_units_and_redundant_columns_change_no_posterior(n_classes):
    X, y = overlapping(n_classes)
    X[:, 2] = X[:, 2] > 0
    expected = bd.LogisticRegression().fit(X, y).predict_proba(X)
    redundant = np.column_stack([X, X[:, 0], X @ [1, 2, 3], 1 - X[:, 2], np.full(len(X), 0.1)])
    for changed in (X * [1e-100, 1e100, 1], X + 1e9, redundant, redundant * np.logspace(-9, 9, 7)):
        model = bd.LogisticRegression().fit(changed, y)
        assert_allclose(model.predict_proba(changed), expected, atol=1e-6)
    assert not model.coef_[:, -1].any()


def test_a_prior_shares_the_weight_of_collinear_columns():
    X, y = overlapping(3)
    X = np.column_stack([X, 3 * X[:, 0]])
    assert_allclose(bd.LogisticRegression(2).fit(X, y).coef_, reference(X, y, 2).coef_, atol=1e-7)


def test_constant_features_leave_the_class_frequencies():
    model = bd.LogisticRegression().fit(np.ones((4, 2)), list("abbb"))
    assert_allclose(model.predict_proba([[5, 5]]), [[0.25, 0.75]])


def test_a_far_outlier_is_not_mistaken_for_separation():
    X, y = overlapping(2)
    model = bd.LogisticRegression(None).fit(X, y)
    far = np.vstack([X, 1e12 * model.coef_])
    assert_allclose(bd.LogisticRegression(None).fit(far, [*y, 1]).coef_, model.coef_)


def is_separable(X, y):
    Z, E = np.column_stack([np.ones(len(X)), X]), np.eye(y.max() + 1)
    A = np.array([np.kron(E[t] - e, z) for z, t in zip(Z, y, strict=True) for e in E])
    return linprog(-A.sum(axis=0), A_ub=-A, b_ub=np.zeros(len(A)), bounds=(-1, 1)).fun < -1e-6


def test_it_refuses_just_the_separable_data():
    verdicts = []
    for seed in range(90):
        X, y = overlapping(2 + seed % 3, seed, n=25)
        X = X.round() if seed % 2 else X  # whole numbers put rows on the separating plane
        verdicts.append(is_separable(X, y))
        if verdicts[-1]:
            with pytest.raises(ValueError, match=r"separated.*prior_variance"):
                bd.LogisticRegression(None).fit(X, y)
        else:
            assert bd.LogisticRegression(None).fit(X, y).converged_
    assert 10 < sum(verdicts) < 80


@pytest.mark.parametrize(
    ("X", "y"),
    [(*bd.datasets.iris(),), (*bd.datasets.wine(),), (np.c_[[0.0, 1, 1, 2]], [0, 0, 1, 1])],
    ids=["one class apart", "all apart", "rows on the plane"],
)
def test_by_default_separable_data_gets_a_warning_and_a_prior(X, y):
    with pytest.warns(UserWarning, match="separated"):
        model = bd.LogisticRegression().fit(X, y)
    assert_allclose(model.prior_variance_, 1 / X.var(axis=0))
    expected = reference(scale(X), y, 1).predict_proba(scale(X))
    assert_allclose(model.predict_proba(X), expected, atol=1e-7)


def test_it_says_when_it_has_not_converged():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = bd.LogisticRegression(max_iter=2).fit(*overlapping(3))
    assert (model.converged_, model.n_iter_) == (False, 2)


def test_frames_labels_losses_and_explanations():
    X, y = overlapping(2)
    frame, labels = pd.DataFrame(X, columns=list("abc")), np.array(["well", "ill"])[y]
    loss = bd.Loss({"treat": {"well": 1, "ill": 0}, "wait": {"well": 0, "ill": 6}}, rows="action")
    model = pickle.loads(pickle.dumps(bd.LogisticRegression(loss=loss).fit(frame, labels)))
    ill = reference(X, y, np.inf).predict_proba(X)[:, 1]
    assert_array_equal(model.predict(frame[list("cba")]), np.where(ill > 1 / 7, "treat", "wait"))
    why = model.explain(frame.iloc[0])
    assert_allclose(why.risks, [1 - ill[0], 6 * ill[0]], atol=1e-7)
    assert repr(why).split()[:3] == ["class", "posterior", "ill"]
    with pytest.raises(ValueError, match="class densities"):
        require_problem(model)


@pytest.mark.parametrize(
    ("cell", "message"), [(np.nan, "NaN in row 1"), (np.inf, "infinity"), (1e308, "too large")]
)
def test_rows_that_cannot_be_scored_are_named(cell, message):
    X, y = overlapping(2)
    with pytest.raises(ValueError, match=message):
        bd.LogisticRegression().fit(X / 1e3, y).predict([[0, 0, 0], [cell, 0, 0]])


@pytest.mark.parametrize(
    "bad",
    [{"prior_variance": v} for v in (0, -1, np.nan, "l2", [1, 2], True)]
    + [{"max_iter": 0}, {"loss": np.eye(2)}],
)
def test_a_failed_fit_names_the_argument_and_changes_nothing(bad):
    X, y = overlapping(2)
    model = bd.LogisticRegression().fit(X, y)
    before = model.predict_proba(X)
    with pytest.raises(ValueError, match=next(iter(bad))):
        model.set_params(**bad).fit(X[:100], y[:100])
    assert_array_equal(model.predict_proba(X), before)


def test_generative_wins_on_few_gaussian_rows_and_loses_on_skewed_ones():
    problem = bd.BayesClassifier({k: bd.Gaussian(np.full(6, 0.6 * k), np.eye(6)) for k in (0, 1)})
    test, gains = problem.sample(5000, rng=0), []
    for seed in range(1, 31):
        train = problem.sample(80, rng=seed)
        scores = [m.fit(*train).score(*test) for m in (bd.LDA(), bd.LogisticRegression(1e4))]
        gains.append(scores[0] - scores[1])
    assert np.mean(gains) > 0

    # Exponential densities with rates 1 and 1/5 have log odds of 0.8 x - ln 5.
    y = np.arange(20_000) % 2
    X = np.random.default_rng(0).exponential(1 + 4 * y)[:, None]
    assert bd.LogisticRegression().fit(X, y).coef_.item() == pytest.approx(0.8, abs=0.03)
    assert abs(bd.LDA().fit(X, y).classifier_.boundary(1, 0).linear.item() - 0.8) > 0.4
