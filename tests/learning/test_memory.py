"""A model with a loss calibrates itself, however the loss or the rows arrived."""

import copy
import pickle
from functools import reduce
from itertools import product

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss

import bayesdoc as bd

LOSS = bd.Loss.zero_one([0, 1, 2]).with_reject(0.1)
TEXTBOOK = [bd.LDA, bd.QDA, bd.GaussianNB, bd.LogisticRegression]
COUNTING = [bd.MultinomialNB, bd.BernoulliNB, bd.CategoricalNB]


def table(n=900, seed=0, model=None):
    """Classes with heavy tails and repeated features, which every model gets wrong."""
    rng = np.random.default_rng(seed)
    y = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    X = rng.standard_t(2, (n, 3)) + 4 * np.eye(3)[y]
    X = np.hstack([X, X + rng.normal(0, 0.5, X.shape)])
    return ((X - 1).clip(0, 9).round() if model in COUNTING else X), y


@pytest.mark.parametrize("model", TEXTBOOK + COUNTING)
def test_a_loss_calibrates_however_it_arrives(model):
    (X, y), (new, truth) = table(model=model), table(4000, 1, model)
    plain, fitted = model().fit(X, y), model(loss=LOSS).fit(X, y)
    textbook = model(loss=LOSS, calibrate=False).fit(X, y).predict_proba(new)
    assert log_loss(truth, fitted.predict_proba(new)) < 0.95 * log_loss(truth, textbook)

    late = plain.replace(loss=LOSS)
    assert_array_equal(late.predict_proba(new), fitted.predict_proba(new))
    assert_array_equal(plain.decide(new, LOSS).risks, fitted.decide(new).risks)
    assert_array_equal(plain.explain(new[0], LOSS).posteriors, fitted.explain(new[0]).posteriors)
    assert_array_equal(plain.predict_proba(new), textbook)
    assert_array_equal(late.replace(loss=None).predict_proba(new), textbook)
    assert_array_equal(model(calibrate=True).fit(X, y).predict_proba(new), late.predict_proba(new))


@pytest.mark.parametrize("model", TEXTBOOK)
def test_every_output_comes_from_the_one_posterior(model):
    X, y = table()
    fitted = model(loss=LOSS).fit(X, y)
    p = fitted.predict_proba(X)
    assert_allclose(np.exp(fitted.predict_log_proba(X)), p)
    assert_allclose(fitted.classifier_.predict_proba(X), p)
    assert_allclose(fitted.explain(X[5]).posteriors, p[5])
    assert_array_equal(fitted.predict(X), bd.decide(p, LOSS).action)
    if model is not bd.LogisticRegression:
        joint = fitted.classifier_.discriminants(X[:50], "log_joint")
        assert_allclose(np.exp(bd.log_posterior(joint)), p[:50])
        saved = bd.BayesClassifier.from_json(fitted.classifier_.to_json())
        assert_allclose(saved.predict_proba(X), p)


@pytest.mark.parametrize("model", TEXTBOOK)
@pytest.mark.parametrize("priors", [[0.1, 0.1, 0.8], [0, 0.5, 0.5]])
def test_priors_shift_the_calibrated_posteriors(model, priors):
    X, y = table()
    fitted = model(loss=LOSS).fit(X, y)
    expected = bd.shift_priors(fitted.predict_proba(X), fitted.priors_, priors)
    assert_allclose(fitted.replace(priors=priors).predict_proba(X), expected)
    assert_allclose(model(priors=priors, loss=LOSS).fit(X, y).predict_proba(X), expected)


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB])
def test_missing_values_are_calibrated_and_an_empty_row_gets_the_priors(model):
    (X, y), (new, truth) = table(), table(3000, 1)
    for rows in X, new:
        rows[np.random.default_rng(0).random(rows.shape) < 0.1] = np.nan
    fitted = model(loss=LOSS).fit(X, y)
    textbook = fitted.replace(loss=None).predict_proba(new)
    assert log_loss(truth, fitted.predict_proba(new)) < 0.95 * log_loss(truth, textbook)
    assert_allclose(fitted.predict_proba(np.full((1, 6), np.nan))[0], fitted.priors_)


@pytest.mark.parametrize("model", [bd.LDA, bd.GaussianNB, *COUNTING])
def test_a_weight_counts_copies_and_the_order_does_not_matter(model):
    X, y = table(model=model)
    rng = np.random.default_rng(0)
    w = rng.integers(0, 4, len(y))
    order = rng.permutation(np.arange(len(y)).repeat(w))
    weighted, repeated = model(loss=LOSS).fit(X, y, w), model(loss=LOSS).fit(X[order], y[order])
    assert weighted.classifier_.calibration is not None
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-6)


def test_copies_of_a_row_do_not_pass_for_new_rows():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 15)), np.arange(150) % 3
    fitted = bd.QDA(loss=LOSS).fit(X.repeat(20, axis=0), y.repeat(20))
    assert fitted.predict_proba(rng.normal(size=(500, 15))).max(axis=1).mean() < 0.45


def test_copies_of_one_measurement_are_held_out_together():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 1)).repeat(20, axis=0), np.arange(150).repeat(20) % 3
    fitted = bd.DensityClassifier(options={"bandwidth": 1e-3}, loss=LOSS).fit(X, y)
    assert fitted.predict_proba(X).max(axis=1).mean() < 0.45


def test_rows_that_repeat_by_chance_are_held_out_one_at_a_time():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    flag = rng.random(2000) < np.where(y, 0.8, 0.2)
    fitted = bd.BernoulliNB(calibrate=True).fit(np.column_stack([flag] * 3), y)
    assert fitted.predict_proba([[1, 1, 1]])[0, 1] == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(("n", "d", "K"), [(200, 4, 2), (2000, 10, 3), (6000, 5, 10)])
def test_gaussian_data_are_left_alone_in_19_of_20_seeds(n, d, K):
    untouched = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        y = rng.integers(K, size=n)
        X = rng.normal(size=(n, d)) + rng.normal(0, 1.5 / d**0.5, (K, d))[y]
        untouched += bd.LDA(calibrate=True).fit(X, y).classifier_.calibration is None
    assert untouched >= 19


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB, bd.NaiveBayes])
def test_a_homeworks_few_rows_are_left_alone(model):
    assert model(loss=LOSS).fit(*table(30)).classifier_.calibration is None


@pytest.mark.parametrize("model", [*TEXTBOOK, *COUNTING, bd.DensityClassifier, bd.NaiveBayes])
def test_one_row_a_class_calibrates_nothing_and_pickles(model):
    fitted = model(loss=LOSS).fit([[0, 1], [2, 0], [5, 3]], [0, 1, 2])
    assert pickle.loads(pickle.dumps(fitted)).classifier_.calibration is None


def in_chunks(model, X, y):
    fitted = model(loss=LOSS)
    for rows in np.array_split(y.argsort(kind="stable"), 23):  # most chunks hold one class
        fitted.partial_fit(X[rows], y[rows])
    return fitted


def merged(model, X, y):
    parts = [model(loss=LOSS).fit(X[i::4], y[i::4]) for i in range(4)]
    return reduce(model.merge, parts)


def through_pickles(model, X, y):
    parts = [pickle.dumps(model().fit(X[i::4], y[i::4])) for i in range(4)]
    return reduce(model.merge, map(pickle.loads, parts)).replace(loss=LOSS)


def by_dask(model, X, y):
    return bd.fit_dask(model(loss=LOSS), da.from_array(X, 5000), da.from_array(y, 5000))


@pytest.mark.parametrize("n", [2000, 20_000])
@pytest.mark.parametrize(
    ("model", "way"),
    [
        *product([bd.LDA, bd.QDA, bd.NaiveBayes, bd.MultinomialNB], [in_chunks, merged, by_dask]),
        # Each part is scored by its own model, and with infinite variance their LDAs differ.
        *product([bd.QDA, bd.NaiveBayes, bd.MultinomialNB], [through_pickles]),
    ],
)
def test_parts_calibrate_within_three_percent_of_one_fit(model, way, n):
    (X, y), (new, truth) = table(n, model=model), table(5000, 1, model)
    one_fit = log_loss(truth, model(loss=LOSS).fit(X, y).predict_proba(new))
    fitted = way(model, X, y)
    assert log_loss(truth, fitted.predict_proba(new)) == pytest.approx(one_fit, rel=0.03)


def test_chunks_of_every_kind_join():
    X, y = table(model=bd.MultinomialNB)
    expected = bd.MultinomialNB(loss=LOSS).fit(X, y).predict_proba(X)
    fitted = bd.MultinomialNB(loss=LOSS).partial_fit(sparse.csr_array(X[:400]), y[:400])
    assert_allclose(fitted.partial_fit(X[400:], y[400:]).predict_proba(X), expected, atol=1e-6)

    frame = pd.DataFrame(table()[0]).add_prefix("x").assign(x0=X[:, 0].astype(str))
    expected = bd.NaiveBayes().fit(frame, y).predict_proba(frame)
    first, second = frame[:400], frame[400:].iloc[:, ::-1]
    fitted = bd.NaiveBayes().fit(first, y[:400]).merge(bd.NaiveBayes().fit(second, y[400:]))
    assert_allclose(fitted.predict_proba(frame), expected, atol=1e-6)


def test_a_class_that_has_no_rows_yet_stays_impossible():
    X, y = table()
    fitted = bd.GaussianNB(loss=LOSS).partial_fit(X[y > 0], y[y > 0])
    expected = bd.GaussianNB(calibrate=True).fit(X[y > 0], y[y > 0]).predict_proba(X)
    assert_allclose(fitted.predict_proba(X), np.column_stack([0 * y, expected]), atol=1e-9)


@pytest.mark.parametrize("model", [*TEXTBOOK, bd.NaiveBayes, bd.RDA])
@pytest.mark.parametrize("loss", [None, LOSS])
def test_a_pickle_holds_no_row_and_can_still_take_a_loss(model, loss):
    X, y = table()
    fitted = model(loss=loss).fit(X, y)
    dumped = pickle.dumps(fitted)
    assert sum(value.tobytes() in dumped for value in X[:, 0]) <= 3  # the extremes and the median
    assert_allclose(pickle.loads(dumped).decide(X, LOSS).risks, fitted.decide(X, LOSS).risks)


def test_a_pickle_holds_no_text():
    texts = [f"fish number {i} is {'silver' if i % 2 else 'brown'}" for i in range(100)]
    for fitted in (
        bd.TextClassifier().fit(texts, np.arange(100) % 2),
        bd.TextClassifier().partial_fit(texts, np.zeros(100)),
    ):
        assert b"fish number" not in pickle.dumps(fitted)


def test_later_changes_to_the_rows_or_the_arguments_change_no_calibration():
    X, y = table()
    expected = bd.QDA(loss=LOSS).fit(X, y).predict_proba(X)
    rows = X.copy()
    fitted = copy.deepcopy(bd.QDA().fit(rows, y)).set_params(shrinkage=1, ddof=1)
    rows[:] = 0
    assert_array_equal(fitted.replace(loss=LOSS).predict_proba(X), expected)


@pytest.mark.parametrize("chunks", [1, 50])
def test_the_sample_is_bounded_and_holds_the_rare_class(chunks):
    n = 200_000
    y = np.where(np.arange(n) % 1000 == 7, 2, np.arange(n) % 2)
    fitted = bd.LDA()
    for rows in np.array_split(np.arange(n), chunks):
        fitted.partial_fit(rows[:, None] + 0.5, y[rows])
    sample = fitted.memory_.summary.sample
    assert_allclose(np.bincount(sample.codes), [2048, 2048, 200], rtol=0.1)
    assert_allclose(np.histogram(sample.X, 4)[0], len(sample.X) / 4, rtol=0.1)


def test_a_bad_choice_is_refused_and_changes_nothing():
    X, y = table(100)
    fitted = bd.LDA().fit(X, y)
    before = fitted.predict_proba(X)
    with pytest.raises(ValueError, match="calibrate, unless it is 'auto', must be True or False"):
        fitted.set_params(calibrate="isotonic").fit(X[::-1] + 1, y)
    assert_array_equal(fitted.predict_proba(X), before)
