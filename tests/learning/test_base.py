"""scikit-learn's tools take our estimators as their own."""

import pickle
import warnings

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import bayesdoc as bd

X, y = bd.datasets.iris()
COSTS = np.array([[0, 1, 1, 0.3], [2, 0, 1, 0.3], [9, 5, 0, 0.3]])
CLASSES = ["setosa", "versicolor", "virginica"]
LOSS = bd.Loss(COSTS, rows="truth", classes=CLASSES, actions=[*CLASSES, "ask"])
WEIGHTS = np.arange(150) % 4
DECLARED = {
    "RDA()": {
        "check_sample_weight_equivalence_on_dense_data": (
            "It shuffles the rows, and so changes the folds. In one order, weights equal copies."
        )
    }
}


@pytest.mark.parametrize(
    "model",
    [
        bd.LDA(),
        bd.QDA(),
        bd.GaussianNB(),
        bd.RDA(),
        bd.RDA(0.5, 0.1),
        bd.LogisticRegression(),
    ],
)
def test_no_estimator_check_fails(model):
    declared = DECLARED.get(repr(model))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = check_estimator(model, expected_failed_checks=declared, on_fail=None)
    assert len(results) > 50
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def cost_by_hand(model, X, y, weights=None):
    said = [[*CLASSES, "ask"].index(action) for action in model.predict(X)]
    return np.average(COSTS[np.searchsorted(CLASSES, y), said], weights=weights)


def test_the_cost_scorer_is_minus_the_mean_loss_of_a_pipeline():
    pipeline, folds = make_pipeline(StandardScaler(), bd.QDA(loss=LOSS)), StratifiedKFold(3)
    scorer = pickle.loads(pickle.dumps(bd.cost_scorer(LOSS)))
    expected = [
        -cost_by_hand(bd.QDA(loss=LOSS).fit(X[a], y[a]), X[b], y[b]) for a, b in folds.split(X, y)
    ]
    assert_allclose(cross_val_score(pipeline, X, y, cv=folds, scoring=scorer), expected)


def test_a_weighted_search_for_the_least_cost():
    grid = {"shrinkage": [0.0, 1.0]}
    search = GridSearchCV(bd.LDA(loss=LOSS), grid, scoring=bd.cost_scorer(LOSS), cv=3)
    search.fit(X, y, sample_weight=WEIGHTS)
    a, b = next(StratifiedKFold(3).split(X, y))
    first = bd.LDA(loss=LOSS).fit(X[a], y[a], WEIGHTS[a])
    expected = -cost_by_hand(first, X[b], y[b], WEIGHTS[b])
    assert_allclose(search.cv_results_["split0_test_score"][0], expected)


def test_weights_are_routed_and_the_request_survives_cloning():
    expected = bd.QDA().fit(X, y, WEIGHTS)
    with sklearn.config_context(enable_metadata_routing=True):
        model = bd.QDA().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        pipeline = clone(make_pipeline(model)).fit(X, y, sample_weight=WEIGHTS)
        assert pipeline.score(X, y, sample_weight=WEIGHTS) == expected.score(X, y, WEIGHTS)
        assert make_pipeline(bd.QDA()).fit(X, y).score(X, y) == 0.98
        scorer = bd.cost_scorer(LOSS).set_score_request(sample_weight=True)
        routed = cross_val_score(model, X, y, scoring=scorer, params={"sample_weight": WEIGHTS})
    assert_array_equal(pipeline.predict_proba(X), expected.predict_proba(X))
    a, b = next(StratifiedKFold().split(X, y))
    first = bd.QDA(loss=LOSS).fit(X[a], y[a], WEIGHTS[a])
    assert_allclose(routed[0], -cost_by_hand(first, X[b], y[b], WEIGHTS[b]))


def test_the_unfitted_error_is_scikit_learns_and_pickles():
    with pytest.raises(NotFittedError) as caught:
        bd.LDA().predict(X)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), NotFittedError)


def test_the_errors_are_value_errors():
    for call in (
        lambda: bd.LDA().predict(X),
        lambda: bd.RDA().partial_fit,
        lambda: bd.QDA(shrinkage=0).fit(X[48:52], y[48:52]),
        lambda: bd.LDA().fit([["a"]], [0]),
    ):
        with pytest.raises(ValueError, match=r"not fitted|cannot partial_fit|singular|text"):
            call()


def test_boosting_passes_weights_that_sum_to_one():
    first = AdaBoostClassifier(bd.QDA(), n_estimators=1).fit(X, y).estimators_[0]
    assert_allclose(first.predict_proba(X), bd.QDA().fit(X, y).predict_proba(X), atol=1e-12)


def test_the_names_given_to_a_transformer_are_checked():
    with pytest.raises(ValueError, match="input_features"):
        bd.LDA().fit(X, y).get_feature_names_out(["a"])


def test_actions_that_are_not_classes():
    loss = bd.Loss(
        [[0, 1], [1, 0], [1, 0]], rows="truth", classes=CLASSES, actions=["pick", "leave"]
    )
    assert bd.LDA(loss=loss).fit(X, y).score(X, y) == 0.98
    assert bd.cost_scorer(loss)(bd.LDA().fit(X, y), X, y) == 0
