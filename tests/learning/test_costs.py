"""`cost_scorer` charges the best actions that a model allows, in all of scikit-learn's tools."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    StratifiedKFold,
    TunedThresholdClassifierCV,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bayesdoc as bd

rng = np.random.default_rng(0)
ill = rng.random(600) < 0.15
X, y = rng.normal(1.5 * ill)[:, None], np.where(ill, "ill", "well")
COSTS = [[0, 1], [20, 0]]
LOSS = bd.Loss(COSTS, rows="action", classes=["ill", "well"])
TREAT = bd.Loss({"wait": {"well": 0, "ill": 20}, "treat": {"well": 1, "ill": 0}}, rows="action")
MISS = rng.uniform(1, 40, 600)
BY_ROW = bd.Loss({"ill": {"ill": 0, "well": 1}, "well": {"ill": MISS, "well": 0}}, rows="action")


def cost(truth, treated, miss=20):
    return np.mean(np.where(truth == "ill", miss * ~treated, treated))


@pytest.mark.parametrize("loss", [LOSS, TREAT, bd.Loss(COSTS, rows="action")])
def test_another_librarys_model_is_charged_for_deciding_on_its_probabilities(loss):
    model = LogisticRegression().fit(X, y)
    expected = cost(y, model.predict_proba(X)[:, 0] > 1 / 21)
    assert bd.cost_scorer(loss)(model, X, y) == pytest.approx(-expected)
    assert expected < cost(y, model.predict(X) == "ill") / 2


def test_a_search_picks_the_model_whose_probabilities_cost_less():
    grid = {"class_weight": [{"ill": 50, "well": 1}, None]}
    search = GridSearchCV(LogisticRegression(), grid, scoring=bd.cost_scorer(LOSS), cv=3)
    assert search.fit(X, y).best_params_ == {"class_weight": None}


def test_our_models_are_charged_for_calibrated_decisions_wherever_they_stand():
    wide = np.tile(X, 8)
    expected = cost(y, bd.GaussianNB(loss=LOSS).fit(wide, y).predict(wide) == "ill")
    assert expected != cost(y, bd.GaussianNB().fit(wide, y).predict_proba(wide)[:, 0] > 1 / 21)
    pipeline = make_pipeline(StandardScaler(), "passthrough", bd.GaussianNB())
    for model in bd.GaussianNB(), pipeline, GridSearchCV(pipeline, {}, cv=2):
        assert bd.cost_scorer(LOSS)(model.fit(wide, y), wide, y) == pytest.approx(-expected)


@pytest.mark.parametrize("loss", [LOSS, TREAT])
@pytest.mark.parametrize(
    "model", [RidgeClassifier(), FixedThresholdClassifier(LogisticRegression(), threshold=0.7)]
)
def test_a_model_with_no_probabilities_or_its_own_threshold_is_charged_for_predict(model, loss):
    expected = cost(y, model.fit(X, y).predict(X) == "ill")
    assert bd.cost_scorer(loss)(model, X, y) == pytest.approx(-expected)


@pytest.mark.parametrize("model", [bd.LDA(), LogisticRegression()])
def test_a_fold_may_lack_a_class_of_the_loss(model):
    X, y = bd.datasets.iris()
    scorer = bd.cost_scorer(bd.Loss.zero_one(np.unique(y)))
    assert scorer(model.fit(X[:100], y[:100]), X, y) == pytest.approx(-1 / 3)


@pytest.mark.parametrize("loss", [LOSS, TREAT, bd.Loss(COSTS, rows="action")])
def test_a_threshold_is_tuned_as_by_scikit_learns_own_scorer(loss):
    theirs = make_scorer(lambda y, said: cost(y, said == "ill"), greater_is_better=False)
    found, expected = (
        TunedThresholdClassifierCV(bd.LDA(), scoring=scorer, thresholds=20, cv=2).fit(X, y)
        for scorer in (bd.cost_scorer(loss), theirs)
    )
    assert found.best_threshold_ == expected.best_threshold_
    assert found.best_score_ == pytest.approx(expected.best_score_)


def test_a_request_changes_the_scorer_itself():
    scorer = bd.cost_scorer(LOSS)
    assert scorer.set_score_request(sample_weight=True) is scorer
    with sklearn.config_context(enable_metadata_routing=True):
        assert scorer.get_metadata_routing().score.requests["sample_weight"] is True


def test_row_costs_follow_their_rows_into_folds():
    folds, expected = StratifiedKFold(3, shuffle=True, random_state=0), []
    for a, b in folds.split(X, y):
        p = LogisticRegression().fit(X[a], y[a]).predict_proba(X[b])[:, 0]
        expected.append(-cost(y[b], p * MISS[b] > 1 - p, MISS[b]))
    scorer, rows, model = bd.cost_scorer(BY_ROW), np.arange(600), LogisticRegression()
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_val_score(model, X, y, cv=folds, scoring=scorer, params={"rows": rows})
        both = {"rows": scorer, "one table": bd.cost_scorer(LOSS)}
        several = cross_validate(model, X, y, cv=folds, scoring=both, params={"rows": rows})
        search = GridSearchCV(model, {}, cv=folds, scoring=scorer).fit(X, y, rows=rows)
        tuned = TunedThresholdClassifierCV(model, scoring=scorer, thresholds=20, cv=folds)
        tuned.fit(X, y, rows=rows)
    assert_allclose([found, several["test_rows"]], [expected, expected])
    assert search.best_score_ == pytest.approx(np.mean(expected))
    assert scorer(tuned, X, y) == pytest.approx(-cost(y, tuned.predict(X) == "ill", MISS))


def test_labelled_row_costs_follow_the_index_of_y_with_no_routing():
    ids, folds = [f"p{i}" for i in range(600)], StratifiedKFold(3)
    table = {"ill": {"ill": 0, "well": 1}, "well": {"ill": pd.Series(MISS, ids)[::-1], "well": 0}}
    scorer, labels = bd.cost_scorer(bd.Loss(table, rows="action")), pd.Series(y, ids)
    expected = [
        bd.cost_scorer(BY_ROW)(bd.LDA().fit(X[a], y[a]), X[b], y[b], rows=b)
        for a, b in folds.split(X, y)
    ]
    assert_allclose(cross_val_score(bd.LDA(), X, labels, cv=folds, scoring=scorer), expected)
    with pytest.raises(ValueError, match=r"lacks the rows \['q'\]"):
        scorer(bd.LDA().fit(X, y), X[:2], pd.Series(y[:2], ["p1", "q"]))


def test_row_costs_without_their_rows_are_refused_with_the_cure():
    scorer, model = bd.cost_scorer(BY_ROW), bd.LDA().fit(X, y)
    with pytest.raises(ValueError, match=r"enable_metadata_routing.*rows=np.arange"):
        scorer(model, X[:2], y[:2])
    for rows in [0, 600], [-1, 0], [0.0, 1.0], [True, False]:
        with pytest.raises(ValueError, match="rows must give the position"):
            scorer(model, X[:2], y[:2], rows=rows)
