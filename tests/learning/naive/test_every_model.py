"""What every estimator promises, tried on each of the naive Bayes models."""

import pickle
import warnings

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator

import bayesdoc as bd
from bayesdoc._core import blocks
from bayesdoc._core.inputs import features
from bayesdoc.learning.sample import hold_out

N = 60
rng = np.random.default_rng(0)
y = np.array(["a", "b", "c"])[np.arange(N) * 3 // N]
COUNTS = rng.poisson(rng.uniform(0.2, 2, (3, 5)).repeat(N // 3, axis=0))
GAPPED = np.where(rng.random(COUNTS.shape) < 0.15, np.nan, COUNTS)
NAMES = [None if np.isnan(x) else f"kind {x:.0f}" for x in GAPPED[:, 0]]
MIXED = {"length": GAPPED[:, 1] + rng.random(N), "kind": NAMES, "big": COUNTS[:, 2] > 0}
TEXTS = [
    " ".join(np.repeat(["sea", "river", "银色的", "spines", f"x{i % 47}"], row))
    for i, row in enumerate(COUNTS)
]
CASES = {
    "multinomial": (bd.MultinomialNB(), GAPPED),
    "multinomial, complete": (bd.MultinomialNB(alpha=[1, 2, 3, 4, 5]), sparse.csr_array(COUNTS)),
    "multinomial, sparse": (bd.MultinomialNB(), sparse.csr_array(GAPPED)),
    "bernoulli": (bd.BernoulliNB(), pd.DataFrame(GAPPED, columns=list("vwxyz"))),
    "bernoulli, sparse": (bd.BernoulliNB(binarize=1), sparse.csr_matrix(GAPPED)),
    "categorical, integers": (bd.CategoricalNB(), COUNTS),
    "categorical, gaps": (bd.CategoricalNB(), GAPPED),
    "categorical, polars": (bd.CategoricalNB(), pl.DataFrame(MIXED).drop("length")),
    "mixed, pandas": (bd.NaiveBayes(), pd.DataFrame(MIXED)),
    "mixed, polars": (bd.NaiveBayes(), pl.DataFrame(MIXED)),
    "mixed, objects": (bd.NaiveBayes(), pd.DataFrame(MIXED).to_numpy()),
    "mixed, words": (
        bd.NaiveBayes(),
        pd.DataFrame(MIXED | {"flag": (COUNTS[:, 3] > 0) * 1.0, "log": [None, *TEXTS[1:]]}),
    ),
    "text": (bd.TextClassifier(), np.array(TEXTS)),
    "text, repeats": (bd.TextClassifier(binary=False), pd.Series(TEXTS)),
}
LOSS = bd.Loss([[0, 1, 9], [1, 0, 1], [4, 1, 0]], rows="truth", classes=list("abc"))


@pytest.fixture(params=CASES)
def case(request):
    model, X = CASES[request.param]
    return clone(model), X


def take(X, rows):
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def test_a_weight_counts_copies(case):
    model, X = case
    weights = np.arange(N) % 4
    rows = np.arange(N).repeat(weights)
    expected = clone(model).fit(take(X, rows), y[rows]).predict_proba(X)
    assert_allclose(model.fit(X, y, sample_weight=weights).predict_proba(X), expected)


@pytest.mark.parametrize("chunks", [4, N])
def test_any_chunks_in_any_order_equal_one_fit(case, chunks):
    model, X = case
    expected = clone(model).fit(X, y).predict_proba(X)
    halves = [model, clone(model)]
    for i, rows in enumerate(np.array_split(np.arange(N), chunks)[::-1]):
        halves[i % 2].partial_fit(take(X, rows), y[rows])
    assert_allclose(halves[0].merge(halves[1]).predict_proba(X), expected)


@pytest.mark.parametrize("weights", ["none", "few", "many"])
@pytest.mark.parametrize("merged", [False, True])
def test_held_out_scores_are_those_of_refits(case, weights, merged):
    model, X = case
    w = {"none": np.ones(N), "few": 0.5 + np.arange(N) % 3, "many": np.linspace(0.5, 3, N)}[weights]
    model.set_params(calibrate=False)
    for part in np.array_split(np.arange(N), 1 + merged):
        model.partial_fit(take(X, part), y[part], sample_weight=w[part])
    summary = model.memory_.summary
    rows, which = hold_out(summary.sample)
    first = np.unique(which, return_index=True)[1]
    rows = rows._replace(removed=w[first])
    scores, inexact = clone(model).held_out_scores(summary, model.estimate_, rows)
    if isinstance(model, bd.CategoricalNB | bd.TextClassifier):
        assert not inexact.any()
    for i in range(0, len(first), 7):
        refit = clone(model).set_params(priors=[1 / 3] * 3)
        refit.fit(X, y, w * (np.arange(N) != first[i]))
        expected = refit.predict_proba(take(X, first[i : i + 1]))[0]
        assert_allclose(softmax(scores[:, i]), expected, atol=0.03 if inexact[i] else 1e-10)


@pytest.mark.parametrize("lone", [False, True])
def test_leave_one_out_equals_refitting_and_refits_few_rows(case, lone):
    (model, X), refitted = case, []
    labels = np.where(lone & (np.arange(N) == 0), "d", y)
    classes, sizes = np.unique(labels, return_counts=True)
    model.set_params(calibrate=False)
    found = bd.leave_one_out(model, X, labels, progress=lambda rows: refitted.extend(rows) or rows)
    if not isinstance(model, bd.NaiveBayes):  # whose Gaussian part has its own exceptions
        assert not refitted
    for i in range(0, N, 9):
        others = np.delete(np.arange(N), i)
        left = np.isin(classes, labels[others])
        refit = clone(model).set_params(priors=sizes[left] / sizes[left].sum())
        expected = refit.fit(take(X, others), labels[others]).predict_proba(take(X, np.array([i])))
        assert_allclose(found[i, left], expected[0], atol=1e-10)


def test_a_declared_class_with_no_rows_has_probability_zero(case):
    model, X = case
    model.partial_fit(take(X, np.arange(40)), y[:40], classes=list("abc"))
    assert not model.predict_proba(X)[:, 2].any()


def test_the_priors_can_be_smoothed(case):
    model, X = case
    model.set_params(prior_alpha=2).partial_fit(take(X, np.arange(25)), y[:25], classes=list("abc"))
    assert_allclose(model.priors_, [22 / 29, 7 / 29, 0])
    assert_allclose(model.classifier_.priors, model.priors_)
    with pytest.raises(ValueError, match="prior_alpha must be"):
        model.set_params(prior_alpha=-1).fit(X, y)
    assert model.class_counts_.sum() == 25


def test_losses_and_priors_need_no_refit(case):
    model, X = case
    posteriors, priors = model.fit(X, y).predict_proba(X), np.array([0.7, 0.2, 0.1])
    changed = pickle.loads(pickle.dumps(model.replace(priors=priors, loss=LOSS)))
    shifted = posteriors * priors / (posteriors @ priors)[:, None]
    risks = shifted @ [[0, 1, 9], [1, 0, 1], [4, 1, 0]]
    assert_allclose(changed.decide(X).risks, risks)
    assert_array_equal(changed.predict(X), model.classes_[risks.argmin(axis=1)])
    assert_allclose(changed.explain(take(X, np.array([3]))).risks, risks[3])


def test_the_classifier_is_a_bayes_classifier_that_can_be_saved(case):
    model, X = case
    loaded = bd.BayesClassifier.from_json(model.fit(X, y).classifier_.to_json())
    rows = model.counts(X) if isinstance(model, bd.TextClassifier) else X
    assert_allclose(loaded.predict_proba(rows), model.predict_proba(X))


def test_a_failed_call_changes_nothing(case):
    model, X = case
    expected = model.fit(X, y).predict_proba(X)
    model.set_params(alpha=-1)
    for learn in (model.fit, model.partial_fit):
        with pytest.raises(ValueError, match="alpha"):
            learn(X, y[::-1])
    assert_array_equal(model.predict_proba(X), expected)
    twice = clone(model).set_params(alpha=1).fit(X, y, np.full(N, 2))
    assert_allclose(
        model.set_params(alpha=1).partial_fit(X, y).predict_proba(X), twice.predict_proba(X)
    )


def test_a_grid_search_by_cost(case):
    model, X = case
    pipeline = Pipeline([("nb", model.set_params(loss=LOSS))])
    search = GridSearchCV(pipeline, {"nb__alpha": [1e6, 1]}, scoring=bd.cost_scorer(LOSS), cv=2)
    scores = search.fit(X, y).cv_results_["mean_test_score"]
    assert (scores < 0).all()
    assert search.predict(X).shape == (N,)


def test_long_tables_are_read_a_window_at_a_time(case, monkeypatch):
    model, X = case
    weights = np.arange(N) % 4
    many = take(X, np.arange(600) % N)
    expected = model.fit(X, y, weights).predict_proba(many)
    monkeypatch.setattr(features, "WINDOW_CELLS", 50)
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 50)
    assert_allclose(model.fit(X, y, weights).predict_proba(many), expected)


@pytest.mark.parametrize("name", ["bernoulli", "mixed, pandas", "mixed, words", "text, repeats"])
def test_dask_gives_one_fit(name):
    model, X = CASES[name]
    parts = [dd.from_pandas(each, npartitions=4) for each in (X, pd.Series(y))]
    expected = clone(model).fit(X, y).predict_proba(X)
    assert_allclose(bd.fit_dask(clone(model), *parts).predict_proba(X), expected)


def test_no_rows_give_no_answers(case):
    model, X = case
    assert model.fit(X, y).predict_proba(take(X, np.arange(0))).shape == (0, 3)


@pytest.mark.parametrize(
    "name", ["bernoulli", "mixed, pandas", "mixed, words", "categorical, polars"]
)
def test_columns_are_matched_by_name(name):
    model, X = CASES[name]
    columns, first, rest = list(X.columns), np.arange(30), np.arange(30, N)
    expected = clone(model).fit(X, y).predict_proba(X)
    one = clone(model).fit(take(X, first), y[first])
    merged = one.merge(clone(model).fit(take(X, rest)[columns[::-1]], y[rest]))
    assert_allclose(merged.predict_proba(X[columns[::-1]]), expected)
    with pytest.raises(ValueError, match=f"lacks the columns .'{columns[0]}'"):
        merged.predict(X[columns[1:]])


@pytest.mark.parametrize(
    "kind",
    [bd.MultinomialNB, bd.BernoulliNB, bd.CategoricalNB, bd.NaiveBayes, bd.DensityClassifier],
)
def test_no_estimator_check_fails(kind):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = check_estimator(kind(), on_fail=None)
    assert len(results) > 50
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert failed == {}


def test_the_estimator_checks_do_not_apply_to_texts():
    """They all make tables of numbers, and the tags say that this model takes none."""
    with pytest.warns(Warning, match="Can't test estimator|does not inherit"):
        results = check_estimator(bd.TextClassifier(), on_fail=None)
    assert {r["status"] for r in results} == {"passed"}
