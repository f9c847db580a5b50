"""Leave-one-out against refitting."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import log_loss
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

import bayesdoc as bd
from bayesdoc.learning.sample import HeldOut

every_model = pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB])
IRIS = bd.datasets.iris()


def by_refitting(model, X, y, **options):
    priors = np.unique(y, return_counts=True)[1] / len(y)
    fits = (
        model(priors=priors, **options).fit(np.delete(X, i, axis=0), np.delete(y, i))
        for i in range(len(y))
    )
    return np.array([fit.predict_proba([x])[0] for fit, x in zip(fits, X, strict=True)])


def table(kind):
    rng = np.random.default_rng(0)
    n, d = {"wide": (12, 20), "short": (30, 8), "just enough": (25, 4)}.get(kind, (40, 3))
    y = np.arange(n) % 3
    X = rng.normal(size=(n, d)) + y[:, None] / 2
    extra = {
        "redundant": [X[:, 0] + X[:, 1], np.full(n, 0.1)],
        "one spike": [np.arange(n) == 7],
        "one spike a class": [np.arange(n) < 3],
        "one untied row": [X[:, 0] + (np.arange(n) == 7) / 10, (y > 0) * X[:, 1] ** 2],
        "flat in a class": [(y > 0) * rng.normal(size=n)],
        "outlier": [rng.normal(size=n) + 1e9 * (np.arange(n) == 7)],
    }
    if kind == "gaps":
        return np.where(rng.random((n, d)) < 0.05, np.nan, X)[:, :2], y
    special = {"steps": y[:, None] * 1.0, "constant": np.ones((n, 2))}
    return special.get(kind, np.column_stack([X, *extra.get(kind, [])])), y


@every_model
@pytest.mark.parametrize(
    "options",
    [{"shrinkage": "repair"}, {"shrinkage": "repair", "ddof": 1}, {"shrinkage": 0.2, "ddof": 1}],
    ids=str,
)
@pytest.mark.parametrize(
    "kind",
    [
        *["plain", "wide", "short", "just enough", "redundant", "one spike", "one spike a class"],
        *["one untied row", "flat in a class", "outlier", "steps", "constant"],
    ],
)
def test_it_equals_refitting(model, options, kind):
    X, y = table(kind)
    expected = by_refitting(model, X, y, **options)
    assert_allclose(bd.leave_one_out(model(**options), X, y), expected, atol=1e-9)


@every_model
@pytest.mark.parametrize(("kind", "most"), [("plain", 0), ("redundant", 0), ("flat in a class", 8)])
def test_few_rows_are_refitted(model, kind, most):
    refitted = []
    estimator = model(shrinkage="repair")
    bd.leave_one_out(estimator, *table(kind), progress=lambda rows: refitted.extend(rows) or rows)
    assert len(refitted) <= most


@pytest.mark.parametrize(
    ("model", "options", "kind"),
    [
        *((m, {}, k) for m in (bd.LDA, bd.QDA, bd.GaussianNB) for k in ("measurements", "flags")),
        (bd.GaussianNB, {"ddof": 1}, "missing"),
        (bd.RDA, {"pooling": 0.3, "ddof": 1, "calibrate": False}, "measurements"),
    ],
)
def test_a_shrunk_wide_table_needs_no_refit(model, options, kind):
    rng, y, refitted = np.random.default_rng(1), np.arange(18) % 3, []
    X = rng.normal(size=(18, 30)) + y[:, None] / 5
    X = {"flags": X > 1.3, "missing": np.where(rng.random(X.shape) < 0.1, np.nan, X)}.get(kind, X)
    estimator = model(shrinkage=0.3, **options)
    found = bd.leave_one_out(estimator, X, y, progress=lambda rows: refitted.extend(rows) or rows)
    assert not refitted
    assert_allclose(found, by_refitting(model, X, y, shrinkage=0.3, **options), atol=1e-11)


def test_an_ill_conditioned_covariance_keeps_its_digits():
    X, y = (part[::3] for part in load_breast_cancer(return_X_y=True))
    expected = by_refitting(bd.QDA, X, y, shrinkage=0)
    assert_allclose(bd.leave_one_out(bd.QDA(shrinkage=0), X, y), expected, atol=1e-8)


@pytest.mark.parametrize(("model", "errors"), [(bd.LDA, 3), (bd.QDA, 4)])
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_errors_on_iris(model, errors, frame):
    X = frame(dict(zip(IRIS.features, IRIS.X.T, strict=True)))
    posteriors = bd.leave_one_out(model(ddof=1), X, IRIS.y)
    assert (np.unique(IRIS.y)[posteriors.argmax(axis=1)] != IRIS.y).sum() == errors


@pytest.mark.parametrize(
    ("model", "options", "kind"),
    [
        (bd.LDA, {}, "gaps"),
        (bd.QDA, {}, "gaps"),
        (bd.QDA, {}, "short"),
        (bd.RDA, {"pooling": 0.5, "shrinkage": 0.1}, "plain"),
        (bd.LogisticRegression, {}, "plain"),
    ],
)
def test_other_models_are_refitted(model, options, kind):
    (X, y), estimator, screen = table(kind), model(**options), io.StringIO()
    found = bd.leave_one_out(estimator, X.tolist(), y, progress=lambda s: tqdm(s, file=screen))
    assert_allclose(found, by_refitting(model, X, y, **options), atol=1e-9)
    assert f"{len(y)}/{len(y)}" in screen.getvalue()
    assert not hasattr(estimator, "classes_")


@pytest.mark.parametrize("shrinkage", [0, 0.3, 1])
@pytest.mark.parametrize(
    ("model", "options"),
    [
        (bd.LDA, {"ddof": 1}),
        (bd.QDA, {}),
        (bd.GaussianNB, {"ddof": 1}),
        (bd.RDA, {"pooling": 0.3, "ddof": 1}),
        (bd.LDA, {"predictive": True}),
        (bd.QDA, {"predictive": True}),
    ],
)
def test_the_closed_form_removes_any_part_of_a_rows_weight(model, options, shrinkage):
    X, y = table("plain")
    weights, removed = 1.0 + np.arange(40) % 4, np.minimum(1.0 + np.arange(40) % 4, 2.5)
    blank = model(priors=[1 / 3] * 3, shrinkage=shrinkage, calibrate=False, **options)
    fitted, rows = clone(blank).fit(X, y, weights), HeldOut(X, y, weights, removed)
    scores, inexact = blank.held_out_scores(fitted.memory_.summary, fitted.estimate_, rows)
    assert inexact.sum() <= 6
    for i in np.flatnonzero(~inexact)[::3]:
        refit = clone(blank).fit(X, y, weights - removed * (np.arange(40) == i))
        assert_allclose(softmax(scores[:, i]), refit.predict_proba(X[i : i + 1])[0], atol=1e-10)


@pytest.mark.parametrize(
    ("model", "kind"), [(bd.LDA, "gaps"), (bd.QDA, "gaps"), (bd.QDA, "one spike a class")]
)
def test_inexact_scores_are_near(model, kind):
    X, y = table(kind)
    fitted = model(shrinkage="repair").fit(X, y)
    rows, blank = HeldOut(X, y, np.ones(40), np.ones(40)), clone(fitted)
    scores, inexact = blank.held_out_scores(fitted.memory_.summary, fitted.estimate_, rows)
    assert inexact[:3].all()
    expected = by_refitting(model, X, y, shrinkage="repair")
    assert_allclose(softmax(scores.T + np.log(fitted.priors_), axis=1), expected, atol=0.05)


@pytest.mark.parametrize("model", [bd.LDA(), bd.QDA(calibrate=True), bd.RDA([0, 1], [0.1, 0.5])])
def test_a_rows_own_label_never_reaches_its_posterior(model):
    X, y = (part[:90] for part in load_breast_cancer(return_X_y=True))
    X, model = (
        np.tanh(X[:, :12] / X[:, :12].mean(axis=0)),
        clone(model).set_params(priors=[0.5, 0.5]),
    )
    flipped = np.where(np.arange(90) == 17, 1 - y, y)
    assert_allclose(bd.leave_one_out(model, X, y)[17], bd.leave_one_out(model, X, flipped)[17])


def test_folds_lend_their_calibration():
    X, y = load_breast_cancer(return_X_y=True)
    raw, calibrated = (bd.leave_one_out(bd.GaussianNB(calibrate=c), X, y) for c in (False, True))
    assert log_loss(y, calibrated) < log_loss(y, raw) / 3


@pytest.mark.parametrize("model", [bd.QDA(priors=[0.2, 0.3, 0.5]), GaussianNB()])
def test_a_group_is_held_out_together(model):
    (X, y), groups = table("plain"), np.array(list("abcde")).repeat(8)
    cv = LeaveOneGroupOut()
    expected = cross_val_predict(model, X, y, groups=groups, cv=cv, method="predict_proba")
    assert_allclose(bd.leave_one_out(model, X, y, groups=groups), expected)
    with pytest.raises(ValueError, match="groups has 39"):
        bd.leave_one_out(model, X, y, groups=groups[1:])
    with pytest.raises(ValueError, match="groups has only one value"):
        bd.leave_one_out(model, X, y, groups=[1] * 40)


def test_another_librarys_pipeline():
    (X, y), pipeline = table("plain"), make_pipeline(StandardScaler(), GaussianNB())
    expected = cross_val_predict(pipeline, X, y, cv=LeaveOneOut(), method="predict_proba")
    assert_allclose(bd.leave_one_out(pipeline, pd.DataFrame(X), y), expected)


@every_model
def test_the_only_row_of_a_class_cannot_be_recognised(model):
    X, y = table("plain")
    y[5] = -1
    found = bd.leave_one_out(model(loss=bd.Loss.zero_one([-1, 0, 1, 2])), X, y)
    rest = model().fit(np.delete(X, 5, axis=0), np.delete(y, 5))
    assert_allclose(found[5], [0, *rest.predict_proba(X[5:6])[0]])
    assert bd.leave_one_out(model(), X, y == -1)[5].tolist() == [1, 0]


def mixed_table(gaps):
    rng, y = np.random.default_rng(0), np.arange(36) % 3
    X = pd.DataFrame({"a": rng.normal(y), "b": rng.normal(50, 9 + y), "flat": 1.0})
    X["colour"], X["flag"] = rng.choice(list("rgb"), 36), rng.choice(list("ny"), 36)
    X.loc[5, "colour"] = "seen once"
    return (X.mask(rng.random(X.shape) < 0.2) if gaps else X), y


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize(
    ("model", "columns", "options"),
    [
        (bd.NaiveBayes, None, {}),
        (bd.NaiveBayes, None, {"ddof": 1, "shrinkage": 0.3, "alpha": [1, 1, 1, 0.5, 0]}),
        (bd.NaiveBayes, ["a", "b", "still", "flag"], {}),
        (bd.NaiveBayes, ["a", "still", "empty"], {"categorical": ["still"]}),
        (bd.NaiveBayes, ["flat", "colour"], {}),
        (bd.CategoricalNB, ["colour", "flag", "still", "empty"], {"alpha": 0.1}),
        (bd.GaussianNB, ["a", "b", "still", "empty"], {}),
    ],
)
def test_naive_bayes_on_a_table_needs_few_refits(model, columns, options, gaps):
    X, y = mixed_table(gaps)
    if columns:
        X = X.assign(still=(X["a"] * (y > 0)).round(), empty=np.nan)[columns]
    refitted, options = [], {"calibrate": False, **options}
    if model is not bd.CategoricalNB:
        options = {"shrinkage": "repair", **options}
    found = bd.leave_one_out(
        model(**options), X, y, progress=lambda rows: refitted.extend(rows) or rows
    )
    assert len(refitted) <= 6
    for i in range(len(y)):
        fit = model(priors=[1 / 3] * 3, **options).fit(X.drop(index=i), np.delete(y, i))
        assert_allclose(found[i], fit.predict_proba(X.iloc[[i]])[0], rtol=1e-9, atol=1e-14)


@pytest.mark.parametrize("calibrate", [False, True])
def test_texts_are_held_out_as_by_a_refit(calibrate):
    rng, labels = np.random.default_rng(0), np.arange(70) % 2
    texts = [" ".join(f"w{j}" for j in rng.integers(5 * k, 30, 4)) for k in labels]
    model = bd.TextClassifier(priors="equal", calibrate=calibrate)
    found = bd.leave_one_out(model, texts, labels)
    others = np.arange(70) % 10 > 0
    calibration = model.fit(np.array(texts)[others], labels[others]).classifier_.calibration
    refit = model.fit(texts[1:], labels[1:]).classifier_.replace(calibration=calibration)
    np.testing.assert_allclose(found[:1], refit.predict_proba(model.counts(texts[:1])))
