import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bayesdoc as bd

FISH = bd.datasets.fish()
PLANE = bd.BayesClassifier(
    {
        "a": bd.Gaussian([0, 0], [[1, 0.8], [0.8, 1]]),
        "b": bd.Gaussian([2, 2], [[1, 0.8], [0.8, 1]]),
    },
    features=["u", "v"],
)


def test_one_point_gives_results_with_no_first_axis():
    assert FISH.predict(6) == "salmon"
    assert FISH.predict_proba(6).shape == FISH.decide(6).risks.shape == (2,)
    assert FISH.predict_proba([6]).shape == FISH.predict_proba([[6]]).shape == (1, 2)
    assert PLANE.predict([2, 2]) == "b"
    assert FISH.predict(np.empty((0, 1))).shape == (0,)


def test_a_tie_goes_to_the_first_class():
    assert FISH.predict(7) == FISH.decide(7).action == "salmon"


def test_a_missing_feature_is_integrated_out():
    assert PLANE.predict_proba([2, np.nan])[1] == pytest.approx(0.880797, abs=1e-6)
    masked = np.ma.array([[2, 99]], mask=[[False, True]])
    assert PLANE.predict_proba(masked)[0, 1] == pytest.approx(0.880797, abs=1e-6)


def test_named_features_are_matched():
    problem = PLANE.replace(densities={"a": bd.Gaussian([0, 5], 1), "b": bd.Gaussian([5, 0], 1)})
    assert problem.predict(pd.DataFrame({"v": [5], "u": [0]})).tolist() == ["a"]
    assert problem.predict(pd.Series({"v": 5, "u": 0})) == "a"


def test_the_four_forms():
    problem = FISH.replace(priors={"sea bass": 0.7, "salmon": 0.3})
    x = np.linspace(0, 14, 29)
    joint = stats.norm([4, 10]).pdf(x[:, None]) * [0.3, 0.7]
    posterior = joint / joint.sum(axis=1, keepdims=True)
    forms = {"joint": joint, "log_joint": np.log(joint), "posterior": posterior}
    for form, expected in (forms | {"risk": -posterior[:, ::-1]}).items():
        assert_allclose(problem.discriminants(x, form), expected, rtol=1e-12)


def test_predict_minimises_the_risk():
    table = {"tin": {"sea bass": 5, "salmon": 0}, "bin": {"sea bass": 0, "salmon": 1}}
    problem = FISH.replace(loss=bd.Loss(table, rows="action"))
    assert problem.predict([6.7, 6.8]).tolist() == ["tin", "bin"]
    assert FISH.predict(6.8) == "salmon"


def test_a_loss_per_example():
    loss = bd.Loss([[[0, 1], [1, 0]], [[0, 50], [1, 0]]], rows="action")
    assert FISH.decide([6.8, 6.8], loss).action.tolist() == ["salmon", "sea bass"]


def test_an_infinite_loss_counts_even_where_the_posterior_underflows():
    problem = FISH.replace(loss=bd.Loss([[0, np.inf], [1, 0]], rows="action"))
    assert problem.predict(-1000) == "sea bass"
    assert problem.replace(priors=[1, 0]).predict(1000) == "salmon"


def test_a_class_with_no_prior_is_never_chosen():
    assert_array_equal(FISH.replace(priors=[0, 1]).predict_proba([-1e6, 4]), [[0, 1], [0, 1]])


def test_samples_follow_the_priors_and_densities():
    X, y = FISH.replace(priors=[0.2, 0.8]).sample(20_000, rng=0)
    assert X.shape == (20_000, 1)
    assert np.mean(y[:10_000] == "salmon") == pytest.approx(0.2, abs=0.015)
    assert stats.kstest(X[y == "salmon", 0], stats.norm(4).cdf).pvalue > 0.01
    assert stats.kstest(X[y == "sea bass", 0], stats.norm(10).cdf).pvalue > 0.01


def test_it_never_changes_and_it_pickles():
    with pytest.raises(AttributeError, match=r"replace\(priors="):
        FISH.priors = [1, 0]
    copy = pickle.loads(pickle.dumps(PLANE))
    assert_array_equal(copy.predict_proba([1, 0]), PLANE.predict_proba([1, 0]))
    with pytest.raises(ValueError, match="read-only"):
        copy.priors[0] = 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bd.BayesClassifier({"a": bd.Gaussian(0, 1)}), "two or more classes"),
        (lambda: bd.BayesClassifier({"a": bd.Gaussian(0, 1), "b": 3}), r"densities\['b'\]"),
        (lambda: bd.BayesClassifier({**FISH.densities, **PLANE.densities}), "'a'.* has 2 features"),
        (lambda: FISH.replace(priors=[2, 2]), "priors must sum to 1"),
        (lambda: FISH.replace(prior=[1, 0]), "replace takes any of"),
        (lambda: FISH.replace(loss=[[0, 1], [1, 0]]), "wrap it as bd.Loss"),
        (lambda: FISH.replace(loss=bd.Loss.zero_one(["a", "b"])), "loss lacks"),
        (lambda: FISH.replace(loss=bd.Loss(np.ones((3, 2, 2)), rows="truth")), "decide"),
        (lambda: FISH.predict([[1, 2]]), r"X has shape \(1, 2\).*1 feature"),
        (lambda: PLANE.predict(np.ones((2, 2, 2))), "X has shape"),
        (lambda: PLANE.predict([[0, 0], [0, -np.inf]]), "infinity in row 1, column 'v'"),
        (lambda: FISH.sample(-1), "n must be a whole number"),
        (lambda: FISH.sample(1, rng="seed"), "rng must be"),
        (lambda: FISH.discriminants(1, form="odds"), "form must be"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def numbered(*densities, **options):
    return bd.BayesClassifier(dict(enumerate(densities)), **options)


def test_classes_must_read_each_feature_alike():
    names = [bd.Categorical({"x": 0.5, "y": 0.5})]
    for first, second, cause in [
        (bd.Independent(names), bd.Independent(names, unseen="missing"), "unseen='missing'"),
        (bd.Presence([0.5], 0), bd.Presence([0.5], 2), "threshold=2"),
        (
            bd.Gaussian([0, 0], 1),
            bd.Independent([stats.norm(), stats.poisson(1)]),
            "feature 1 is a count in one and continuous",
        ),
    ]:
        with pytest.raises(ValueError, match=cause):
            numbered(first, second)


def test_a_classifier_prints_its_parts():
    plain = numbered(bd.Gaussian(0, 1), bd.Gaussian(2, 1))
    parts = "BayesClassifier({0: Gaussian(0.0, 1.0), 1: Gaussian(2.0, 1.0)}, priors=[0.5, 0.5]"
    assert repr(plain) == f"{parts})"
    assert repr(plain.replace(loss=plain.loss)) == f"{parts}, loss={plain.loss!r})"
