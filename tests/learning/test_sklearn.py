"""Our models work in scikit-learn's ensembles and wrappers, from version 1.5 on."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, VotingClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import cross_val_predict, cross_val_score

import bayesdoc as bd

X, y = bd.datasets.iris()
CLASSES = ["setosa", "versicolor", "virginica"]
COSTS = [[0, 1, 9], [1, 0, 5], [1, 1, 0]]
GENERATIVE = [bd.LDA, bd.QDA, bd.GaussianNB, bd.MultinomialNB, bd.CategoricalNB, bd.NaiveBayes]


def test_folds_are_stratified_because_a_model_is_known_to_be_a_classifier():
    assert_allclose(cross_val_score(bd.LDA(), X, y, cv=3), [1, 0.98, 0.96])


def test_tools_know_that_a_model_takes_missing_values():
    holed = np.where(np.arange(600).reshape(150, 4) % 17, X, np.nan)
    selector = SequentialFeatureSelector(bd.GaussianNB(), n_features_to_select=1, cv=2)
    assert selector.fit(holed, y).get_support()[2:].any()


@pytest.mark.parametrize("kind", [*GENERATIVE, bd.RDA, bd.LogisticRegression])
@pytest.mark.filterwarnings("ignore:The classes in y can be separated")
def test_decision_function_gives_the_posteriors(kind):
    model = kind(loss=bd.Loss(COSTS, rows="action")).fit(X, y)
    assert_allclose(softmax(model.decision_function(X), axis=1), model.predict_proba(X), atol=1e-12)
    model = kind().fit(X[50:], y[50:])
    assert_allclose(expit(model.decision_function(X)), model.predict_proba(X)[:, 1], atol=1e-12)


def test_decision_function_keeps_far_tails_and_is_finite():
    model = bd.LDA().fit([[0], [2], [3], [5], [7]], [0, 0, 1, 1, 1])
    assert_allclose(model.decision_function([[1000]]), [1994.4], atol=0.05)
    assert -np.inf < model.replace(priors=[1, 0]).decision_function([[1000]])[0] < -700


RECODERS = {
    "cross_val_predict": lambda model: cross_val_predict(model, X, y, method="predict_proba"),
    "bagging": lambda model: BaggingClassifier(model, 2, random_state=0).fit(X, y).predict(X),
    "voting": lambda model: VotingClassifier([("a", model)]).fit(X, y).predict(X),
    "calibration": lambda model: CalibratedClassifierCV(model, ensemble=False).fit(X, y).predict(X),
}


@pytest.mark.parametrize("use", RECODERS.values(), ids=RECODERS)
def test_where_y_is_recoded_the_error_names_a_cure_that_works(use):
    priors = dict(zip(CLASSES, [0.2, 0.3, 0.5], strict=True))
    for named in {"loss": bd.Loss(COSTS, rows="action", classes=CLASSES)}, {"priors": priors}:
        with pytest.raises(ValueError, match=r"no class names.*sorted order.*CostClassifier"):
            use(bd.LDA(**named))
    assert len(use(bd.LDA(priors=[0.2, 0.3, 0.5], loss=bd.Loss(COSTS, rows="action")))) == 150


@pytest.mark.parametrize(
    "kind",
    [
        *GENERATIVE,
        bd.DensityClassifier,
        lambda **k: bd.LogisticRegression(1, **k),
        lambda **k: bd.CostClassifier(bd.LDA(), **k),
    ],
)
@pytest.mark.parametrize("first", [0, 50])
@pytest.mark.filterwarnings("ignore:y has only one class")
def test_a_bag_may_lack_a_rare_class(kind, first):
    rows, K = slice(first, 101), 2 if first else 3
    for given in {}, {"priors": np.full(K, 1 / K), "loss": bd.Loss(1 - np.eye(K), rows="truth")}:
        bags = BaggingClassifier(kind(**given), 4, random_state=1)
        bags.fit(X[rows], y[rows])
        assert any(model.class_counts_[-1] == 0 for model in bags.estimators_)
        assert_allclose(bags.predict_proba(X).sum(axis=1), 1)
        assert np.isfinite(bags.decision_function(X)).all()


def test_a_class_of_no_weight_keeps_a_column_only_if_it_is_needed():
    weights, alone = y != "setosa", bd.QDA().fit(X[50:], y[50:]).predict_proba(X)
    kept = bd.QDA(priors=[0.2, 0.4, 0.4]).fit(X, y, weights).predict_proba(X)
    assert_allclose(kept, np.column_stack([np.zeros(150), alone]), atol=1e-12)
    for model in bd.QDA(), bd.QDA(priors=[0.5, 0.5]):
        assert_array_equal(model.fit(X, y, weights).classes_, CLASSES[1:])
    with pytest.warns(UserWarning, match="only one class of positive sample_weight"):
        assert set(bd.QDA().fit(X, y, ~weights * np.arange(150) % 3).predict(X)) == {"setosa"}


@pytest.mark.parametrize("kind", [bd.QDA, bd.GaussianNB])
def test_boosting_may_leave_a_class_less_than_one_row(kind):
    boosted = AdaBoostClassifier(kind(ddof=1), n_estimators=20)
    if getattr(boosted, "algorithm", None) == "SAMME.R":  # the deprecated default of version 1.5
        boosted.set_params(algorithm="SAMME")
    assert boosted.fit(X, y).score(X, y) >= kind(ddof=1).fit(X, y).score(X, y)
    model = kind(ddof=1).fit(X, y, np.where(y == "setosa", 1e-9, 0.01))
    assert_allclose(model.priors_, [5e-8, 0.5, 0.5], rtol=1e-6)
    assert_allclose(model.means_[0], X[:50].mean(axis=0))
