"""`CostClassifier` joins other libraries' models to a loss."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import bayesdoc as bd

LOSS = bd.Loss({"wait": {"well": 0, "ill": 10}, "treat": {"well": 1, "ill": 0}}, rows="action")
TRUTH = bd.BayesClassifier(
    {"ill": bd.Gaussian(1.5, 1), "well": bd.Gaussian(0, 1)}, [0.2, 0.8], LOSS
)
X, y = TRUTH.sample(1000, rng=0)
X_NEW, Y_NEW = TRUTH.sample(5000, rng=1)
BEST = log_loss(Y_NEW, TRUTH.predict_proba(X_NEW))
IRIS, _ = bd.datasets.iris()


@pytest.mark.filterwarnings("ignore")
def test_no_estimator_check_fails():
    check_estimator(bd.CostClassifier(LogisticRegression(tol=1e-10), cv=2))


@pytest.mark.parametrize(
    "estimator", [GaussianNB(), RidgeClassifier(), LogisticRegression(class_weight="balanced")]
)
def test_poor_probabilities_and_bare_scores_come_near_the_bayes_risk(estimator):
    model, new = bd.CostClassifier(estimator, LOSS).fit(np.tile(X, 6), y), np.tile(X_NEW, 6)
    assert log_loss(Y_NEW, model.predict_proba(new)) < 1.03 * BEST
    paid = -bd.cost_scorer(LOSS)(model, new, Y_NEW)
    assert paid < 1.06 * float(bd.expected_risk(TRUTH))
    assert model.decide(new).risk.mean() == pytest.approx(paid, rel=0.1)


def test_it_is_a_calibrator_on_scikit_learns_held_out_predictions():
    wide, folds = np.tile(X, 6), KFold(3)
    held = cross_val_predict(GaussianNB(), wide, y, cv=folds, method="predict_log_proba")
    scores = GaussianNB().fit(wide, y).predict_log_proba(wide)
    expected = bd.Calibrator().fit(held, y).predict_proba(scores)
    for cv in folds, list(folds.split(X)):
        model = bd.CostClassifier(GaussianNB(), LOSS, cv=cv).fit(wide, y)
        assert_allclose(model.predict_proba(wide), expected)
    assert_array_equal(model.predict(wide), bd.decide(expected, LOSS, model.classes_).action)
    plain = bd.CostClassifier(GaussianNB(), LOSS, calibrate=False).fit(wide, y)
    assert_allclose(plain.predict_log_proba(wide), scores, atol=1e-12)


def test_copies_of_a_row_do_not_make_a_tree_look_sure():
    copies, new = np.tile(X, 2).repeat(4, axis=0), np.tile(X_NEW, 2)
    model = bd.CostClassifier(DecisionTreeClassifier(random_state=0)).fit(copies, y.repeat(4))
    assert log_loss(Y_NEW, model.predict_proba(new)) < log_loss(Y_NEW, [[0.2, 0.8]] * 5000)


def test_new_priors_costs_and_explanations_use_the_one_posterior():
    model = bd.CostClassifier(RidgeClassifier(), LOSS).fit(X, y)
    before, priors = model.predict_proba(X), {"well": 0.5, "ill": 0.5}
    shifted = bd.shift_priors(before, model.priors_, [0.5, 0.5])
    assert_allclose(model.replace(priors=priors).predict_proba(X), shifted)
    assert_allclose(clone(model).set_params(priors=priors).fit(X, y).predict_proba(X), shifted)
    assert set(model.replace(loss=None).predict(X)) == {"ill", "well"}
    by_row = LOSS.with_reject(np.linspace(0, 1, 1000))
    assert_allclose(model.decide(X, by_row).risks, bd.decide(before, by_row, model.classes_).risks)
    for x in X[0], X[:1], X[0].tolist():
        assert_allclose(model.explain(x).posteriors, before[0])
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), before)
    assert X[7].tobytes() not in pickle.dumps(model)


WORDS = np.where(X[:, 0] > 0.75, "fever cough", "fine thanks")
FRAME = pd.DataFrame({"x": X[:, 0], "words": WORDS}, index=np.arange(1000)[::-1])
COLUMNS = make_column_transformer((OneHotEncoder(), ["words"]), (StandardScaler(), ["x"]))
RECORDS = FRAME.to_dict("records")


@pytest.mark.parametrize(
    ("steps", "rows", "first"),
    [
        ([COLUMNS], FRAME, FRAME.iloc[0]),
        ([], pl.DataFrame({"x": X[:, 0]}), pl.DataFrame({"x": X[:1, 0]})),
        ([], sparse.coo_matrix(X), sparse.csr_matrix(X[:1])),
        ([CountVectorizer()], WORDS.tolist(), str(WORDS[0])),
        ([CountVectorizer()], FRAME["words"], [WORDS[0]]),
        ([DictVectorizer()], RECORDS, RECORDS[0]),
    ],
)
def test_rows_reach_the_estimator_as_they_were_given(steps, rows, first):
    model = bd.CostClassifier(make_pipeline(*steps, RidgeClassifier()), LOSS, cv=2).fit(rows, y)
    assert log_loss(y, model.predict_proba(rows)) < 0.42
    assert_allclose(model.explain(first).posteriors, model.predict_proba(rows)[0])


@pytest.mark.parametrize("routing", [False, True])
def test_weights_count_copies_even_through_a_pipeline(routing):
    weights, counts = np.arange(1000) % 3, np.exp(np.hstack([X, -X]))
    with sklearn.config_context(enable_metadata_routing=routing):
        last = MultinomialNB().set_fit_request(sample_weight=True) if routing else MultinomialNB()
        model = bd.CostClassifier(make_pipeline(last))
        weighted = clone(model).fit(counts, y, weights)
    repeated = model.fit(counts.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(weighted.predict_proba(counts), repeated.predict_proba(counts), atol=1e-9)


def test_a_search_reaches_the_estimator_and_never_changes_it():
    estimator = make_pipeline(LogisticRegression())
    before, model = pickle.dumps(estimator), bd.CostClassifier(estimator, LOSS, cv=2)
    name = "estimator__logisticregression__C"
    search = GridSearchCV(model, {name: [0.1, 2]}, scoring=bd.cost_scorer(LOSS), cv=2).fit(X, y)
    assert search.best_params_[name] == search.best_estimator_.estimator_[-1].C
    assert model.set_params(**{name: 3}).fit(X, y).get_params()[name] == 3
    assert pickle.dumps(estimator) == before


@pytest.mark.parametrize(
    ("estimator", "size"),
    [(RidgeClassifier(), 1), (RidgeClassifier(), 2), (QuadraticDiscriminantAnalysis(), 2)],
)
@pytest.mark.filterwarnings("ignore:Variables are collinear")
def test_a_rare_class_harms_no_other(estimator, size):
    rows, labels = np.vstack([X, [[8], [9]][:size]]), [*y, *["rare"] * size]
    posteriors = bd.CostClassifier(estimator).fit(rows, labels).predict_proba(X_NEW)
    assert posteriors[:, 1].mean() < 0.01
    assert -np.log(np.where(Y_NEW == "ill", *posteriors.T[::2])).mean() < 1.05 * BEST


def test_folds_by_time_or_by_group_and_progress():
    groups, steps = list(GroupKFold(3).split(X, y, np.arange(1000) // 10)), []
    for cv in TimeSeriesSplit(3), groups:
        model = bd.CostClassifier(RidgeClassifier(), cv=cv)
        model.fit(X, y, np.arange(1000) % 5 > 0, progress=lambda s: steps.append(len(s)) or s)
        assert log_loss(Y_NEW, model.predict_proba(X_NEW)) < 1.05 * BEST
    assert steps == [4, 4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"estimator": GaussianNB}, "estimator must be a model"),
        ({"estimator": LinearRegression()}, "must be a classifier"),
        ({"estimator": SVC(decision_function_shape="ovo")}, "decision_function_shape='ovr'"),
        ({"estimator": KNeighborsClassifier()}, "takes no sample_weight"),
        ({"loss": [[0, 1], [1, 0]]}, "loss must be a Loss"),
        ({"cv": 1}, "cv must be"),
        ({"cv": "five"}, "cv must be"),
        ({"cv": 101}, "at most 100"),
        ({"cv": []}, "cv must give pairs"),
        ({"cv": [1, 2]}, "cv must give pairs"),
        ({"cv": [([0, 1], [1, 2])]}, "do not overlap"),
        ({"cv": [([0, 1], [150])]}, "from 0 to 149"),
    ],
)
def test_a_failed_fit_names_the_cause_and_changes_nothing(arguments, message):
    rows, codes = IRIS, np.arange(150) // 50
    model = bd.CostClassifier(GaussianNB()).fit(rows, codes)
    before = model.predict_proba(rows)
    with pytest.raises(ValueError, match=message):
        model.set_params(**arguments).fit(rows, codes, np.full(150, 2))
    assert_array_equal(model.predict_proba(rows), before)


def test_scikit_learn_is_not_imported():
    code = (
        "import sys, bayesdoc as bd; X, y = bd.datasets.iris(); "
        "bd.CostClassifier(bd.QDA()).set_params(estimator__ddof=1).fit(X, y).predict(X); "
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("estimator", [LogisticRegression(), bd.LDA()])
def test_columns_are_matched_by_name(kind, estimator):
    columns = {"a": X[:, 0], "b": X[::-1, 0]}
    model = bd.CostClassifier(estimator, LOSS, cv=2).fit(kind(columns), y)
    expected, turned = model.predict_proba(kind(columns)), {"b": X[::-1, 0], "a": X[:, 0]}
    records = pd.DataFrame(turned).to_dict("records")
    for rows in kind(turned), turned, records:
        assert_allclose(model.predict_proba(rows), expected)
    assert_allclose(model.predict_proba(records[0]), expected[:1])
    assert_allclose(model.explain(records[0]).posteriors, expected[0])
    grid = bd.plot.numbers.grid(model, [(-1, 3), (-1, 1)], size=8)
    assert len(np.unique(grid.action)) == 2


@pytest.mark.parametrize("wrapped", [False, True])
def test_leave_one_out_hands_over_dicts_and_arrow_tables_as_they_are(wrapped):
    def held_out(rows, *steps):
        model = make_pipeline(*steps, LogisticRegression())
        model = bd.CostClassifier(model, cv=2) if wrapped else model
        return bd.leave_one_out(model, rows, y, groups=np.arange(1000) % 2)

    expected = held_out(X)
    assert_allclose(held_out([{"x": x} for x in X[:, 0]], DictVectorizer()), expected, atol=1e-3)
    assert_allclose(held_out(pa.table({"x": X[:, 0]})), expected, atol=1e-3)
