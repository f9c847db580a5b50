"""Logistic regression against scikit-learn, and separation against a linear program."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from scipy.special import expit, log_softmax, softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression as Reference
from sklearn.metrics import log_loss

import bayesdoc as bd
from bayesdoc._core.errors import ConvergenceWarning
from bayesdoc.discriminants.classifier import require_problem
from bayesdoc.learning.logistic_design import Rows
from bayesdoc.learning.newton import discriminant_start
from bayesdoc.learning.sample import HeldOut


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
def test_by_default_separable_data_gets_a_prior_and_no_warning(X, y):
    model = bd.LogisticRegression().fit(X, y)
    sd = np.sqrt(model.prior_variance_)
    expected = reference((X - X.mean(axis=0)) * sd, y, 1).predict_proba((X - X.mean(axis=0)) * sd)
    assert_allclose(model.predict_proba(X), expected, atol=1e-7)
    moved = (X + 50) * np.logspace(-30, 30, X.shape[1]) * (-1) ** np.arange(X.shape[1])
    assert_allclose(bd.LogisticRegression().fit(moved, y).predict_proba(moved), expected, atol=1e-6)
    counts = 1 + np.arange(len(y)) % 3
    weighted = bd.LogisticRegression().fit(X, y, counts)
    repeated = bd.LogisticRegression().fit(X.repeat(counts, axis=0), np.repeat(y, counts))
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-6)


def test_one_row_does_not_make_it_sure():
    dummy, y = np.arange(2000)[:, None] == 1, np.arange(2000) % 2
    assert 0.5 < bd.LogisticRegression().fit(dummy, y).predict_proba([[1]])[0, 1] < 0.8
    # Nor does it when the other features have large weights.
    X = np.random.default_rng(0).normal(size=(300, 10))
    y, X[1] = X.sum(axis=1) > 0, 0
    y[1], X = True, np.c_[X, dummy[:300]]
    assert 0 < bd.LogisticRegression().fit(X, y).coef_[0, -1] < 1


def accounts(n=4000):
    rng = np.random.default_rng(0)
    revenue, profit = rng.normal(1000, 300, n), rng.normal(0, 5, n)
    return np.c_[revenue, revenue - profit], 1 * (rng.random(n) < expit(0.6 * profit)), rng


@pytest.mark.parametrize("rows", [1, 200])
def test_a_dummy_that_separates_leaves_the_other_weights_free(rows):
    X, y, _ = accounts()
    wide = np.c_[X, y * (y.cumsum() <= rows)]
    plain = bd.LogisticRegression().fit(X[:2000], y[:2000])
    model = bd.LogisticRegression().fit(wide[:2000], y[:2000])
    assert plain.prior_variance_ is None
    assert np.isinf(model.prior_variance_).tolist() == [True, True, False]
    assert_allclose(model.coef_[:, :2], plain.coef_, rtol=0.05)
    assert model.score(wide[2000:], y[2000:]) > 0.82


def test_well_determined_weights_survive_a_stray_class_and_many_useless_features():
    X, y, rng = accounts()
    stray, wide = np.append(2, y[1:]), np.c_[X, rng.random((4000, 150)) < 0.3]
    assert bd.LogisticRegression().fit(X[:2000], stray[:2000]).score(X[2000:], y[2000:]) > 0.82
    assert bd.LogisticRegression().fit(wide[:1000], y[:1000]).score(wide[1000:], y[1000:]) > 0.81


def test_an_outlier_does_not_narrow_the_prior():
    X, y = overlapping(2, n=25)
    model = bd.LogisticRegression().fit(X, y)
    far = bd.LogisticRegression().fit(np.vstack([X, 1e6 * model.coef_]), [*y, 1])
    assert abs(far.coef_).max() > 0.7 * abs(model.coef_).max()


@pytest.mark.parametrize("share", [0.003, 0.02, 0.5])
def test_dummies_of_noise_cost_no_more_than_in_scikit_learn(share):
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=4000), rng.random((4000, 150)) < share]
    y = rng.random(4000) < expit(X[:, 0])
    ours, theirs = (
        log_loss(y[1000:], model.fit(X[:1000], y[:1000]).predict_proba(X[1000:]))
        for model in (bd.LogisticRegression(), Reference())
    )
    assert ours < theirs


def test_the_start_is_close_to_lda():
    labels = np.arange(300) % 4 % 3
    points = np.random.default_rng(0).normal(labels + 5.0)[:, None]
    rows = Rows(np.c_[np.ones(300), points], labels, np.ones(300), 3)
    scores = rows.X @ discriminant_start(rows, rows.precision(np.zeros(2))).T
    expected = LinearDiscriminantAnalysis().fit(points, labels).predict_proba(points)
    assert_allclose(softmax(scores, axis=1), expected, atol=0.005)


def test_many_weights_need_no_hessian():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 30
    X = rng.normal(size=(600, 8)) + 0.5 * rng.normal(size=(30, 8))[y]
    for variance, C in (1, 1), (None, np.inf):
        found = bd.LogisticRegression(variance).fit(X, y)
        assert_allclose(found.predict_proba(X), reference(X, y, C).predict_proba(X), atol=1e-7)
    with pytest.raises(ValueError, match="separated"):
        bd.LogisticRegression(None).fit(np.c_[X, y == 0], y)
    y = np.arange(400) % 200  # over 12,000 weights
    X = rng.normal(size=(400, 60)) + 2 * rng.normal(size=(200, 60))[y]
    assert bd.LogisticRegression(1).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("n_classes", [2, 3])
def test_more_features_than_rows_need_no_matrix_over_the_features(n_classes):
    rng, y = np.random.default_rng(0), np.arange(60) % n_classes
    X = rng.normal(size=(60, 10_500)) + 0.2 * rng.normal(size=(n_classes, 10_500))[y]
    expected = reference(X[:, :300], y, 1).coef_
    assert_allclose(bd.LogisticRegression(1).fit(X[:, :300], y).coef_, expected, atol=1e-7)
    assert bd.LogisticRegression(calibrate=True).fit(X[:42], y[:42]).score(X[42:], y[42:]) == 1


@pytest.mark.parametrize(
    ("d", "n_classes", "extra"),
    [(12, 30, ""), (12, 30, "duplicate"), (170, 2, ""), (170, 2, "duplicate"), (170, 2, "outlier")],
)
def test_a_large_fit_is_right_to_three_decimals(d, n_classes, extra):
    rng, y = np.random.default_rng(0), np.arange(3000) % n_classes
    X = rng.normal(size=(3000, d)) + 1.5 / d**0.5 * rng.normal(size=(n_classes, d))[y]
    if extra == "duplicate":
        X[:, 0] = X[:, 1]
    if extra == "outlier":
        X[0, 0] = 1e5
    found = bd.LogisticRegression(1).fit(X, y).predict_proba(X)
    exact = Reference(solver="newton-cholesky", tol=1e-10).fit(X, y)
    assert_allclose(found, exact.predict_proba(X), atol=1e-3)


def test_a_large_fit_gives_a_prior_to_a_feature_that_separates():
    rng, y = np.random.default_rng(0), np.arange(9000) % 12
    X = rng.normal(size=(9000, 10)) + 0.3 * rng.normal(size=(12, 10))[y]
    model = bd.LogisticRegression().fit(np.c_[X, np.arange(9000) == 7], y)
    assert np.isfinite(model.prior_variance_).tolist() == [False] * 10 + [True]
    assert bd.LogisticRegression().fit(np.c_[X, y == 0], y).prior_variance_[-1] < np.inf


@pytest.mark.parametrize(("n_classes", "tolerance"), [(2, 0.05), (3, 0.05), (60, 0.35)])
def test_held_out_scores_are_close_to_refits(n_classes, tolerance):
    X, y = overlapping(n_classes, n=100 + 10 * n_classes)
    model = bd.LogisticRegression(1).fit(X, y)
    rows = HeldOut(X, y, np.ones(len(y)), np.ones(len(y)))
    scores, _ = model.held_out_scores(model.memory_.summary, model.estimate_, rows)
    found = log_softmax(scores.T[:6] + np.log(model.priors_), axis=1)
    refits = [bd.LogisticRegression(1).fit(X, y, np.arange(len(y)) != i) for i in range(6)]
    exact = np.vstack([refit.predict_log_proba(X[[i]]) for i, refit in enumerate(refits)])
    errors = (
        abs(logs - exact)[range(6), y[:6]] for logs in (found, model.predict_log_proba(X[:6]))
    )
    assert next(errors).sum() < tolerance * next(errors).sum()


def test_a_loss_calibrates_an_overfitted_model_and_pickles_no_row():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 50))
    y, loss = rng.random(3000) < expit(X[:, 0]), bd.Loss.zero_one([False, True]).with_reject(0.2)
    plain = bd.LogisticRegression(None).fit(X[:300], y[:300])
    saved = pickle.dumps(plain)
    model = pickle.loads(saved).replace(loss=loss)
    before, after = (log_loss(y[300:], m.predict_proba(X[300:])) for m in (plain, model))
    assert after < before - 0.03
    assert_array_equal(model.coef_, plain.coef_)
    assert not any(row[:3].tobytes() in saved for row in X[:300])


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
