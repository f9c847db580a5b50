"""`OneParentBayes` and its density, as a user meets them."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.utils.estimator_checks import check_estimator

import bayesdoc as bd
from bayesdoc.learning.naive import one_parent
from bayesdoc.learning.sample import hold_out

N = 300
rng = np.random.default_rng(0)
y = np.arange(N) % 3
FRAME = pd.DataFrame(
    {
        "length": np.where(rng.random(N) < 0.1, np.nan, rng.normal(y)),
        "back": np.array(["green", "silver", "brown", None])[(y + rng.poisson(0.7, N)) % 4],
        "spots": rng.random(N) < 0.2 + 0.2 * y,
        "fins": rng.poisson(2 + y),
    }
)


def plain(**arguments):
    return bd.OneParentBayes(calibrate=False, **arguments)


EXPECTED = plain().fit(FRAME, y).predict_proba(FRAME)


def test_scikit_learns_checks():
    with warnings.catch_warnings(action="ignore"):
        results = check_estimator(bd.OneParentBayes(), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_ids_constants_empty_columns_order_and_units_have_no_effect():
    wider = FRAME.assign(id=[f"fish {i}" for i in range(N)], one=1.0, sea="North", gap=np.nan)
    wider = wider.assign(length=FRAME.length * 1e-8, fins=FRAME.fins + 1e9).iloc[:, ::-1]
    model = plain().fit(wider, y)
    assert_allclose(model.predict_proba(wider), EXPECTED)
    assert model.parents_ == ["fins", "spots", "back", "length"]
    assert model.classifier_.sample(5, rng=0)[0].shape == (5, 8)


def test_a_new_or_rare_name_is_missing():
    model = plain().fit(FRAME.assign(back=["pink", *FRAME.back[1:]]), y)
    missing = model.predict_proba(FRAME.assign(back=None))
    for name in "pink", "blue":
        assert_allclose(model.predict_proba(FRAME.assign(back=name)), missing)


def test_weights_count_copies_and_shares_are_scaled():
    weights = np.arange(N) % 4
    rows = np.arange(N).repeat(weights)
    repeated = plain().fit(FRAME.iloc[rows], y[rows]).predict_proba(FRAME)
    assert_allclose(plain().fit(FRAME, y, weights).predict_proba(FRAME), repeated)
    assert_allclose(plain().fit(FRAME, y, np.full(N, 1 / N)).predict_proba(FRAME), EXPECTED)


def test_naive_bayes_comes_from_the_same_counts():
    model, naive = plain(parents=2).fit(FRAME, y), plain(parents=0).fit(FRAME, y)
    summary = model.memory_.summary
    rows, _ = hold_out(summary.sample)
    both = model.estimate_.naive, naive.estimate_
    assert_allclose(*(model.held_out_scores(summary, each, rows)[0] for each in both))
    assert_allclose(*(each.densities[0].logpdf(FRAME) for each in both))


def test_with_no_parents_names_are_as_in_categorical_naive_bayes():
    names = FRAME[["back", "spots"]]
    expected = bd.CategoricalNB().fit(names, y).predict_proba(names)
    assert_allclose(plain(parents=0, alpha=1).fit(names, y).predict_proba(names), expected)


def test_the_most_telling_parents_are_kept_within_the_room(monkeypatch):
    X = np.random.default_rng(1).normal(size=(N, 50))
    X[:, [7, 40]] += 2 * y[:, None]
    assert plain(parents=2).fit(X, y).parents_ == [7, 40]
    monkeypatch.setattr(one_parent, "MOST_PAIRS", 16_000)
    model = plain().fit(X, y)
    assert model.parents_ == [7, 40]
    assert model.estimate_.counts.pairs.size <= 16_000


def test_a_heavy_value_at_either_end_is_cut_off():
    x = np.r_[np.zeros(95), 1:6]
    assert one_parent.quantile_cuts(x, None, 4).tolist() == [0.5]
    assert one_parent.quantile_cuts(-x, None, 4).tolist() == [-0.5]


def test_pickles_losses_and_explanations():
    model = bd.OneParentBayes(loss=bd.Loss.zero_one([0, 1, 2]).with_reject(0.2)).fit(FRAME, y)
    assert_allclose(
        pickle.loads(pickle.dumps(model)).predict_proba(FRAME), model.predict_proba(FRAME)
    )
    assert "reject" in model.predict(FRAME).tolist()
    assert str(model.explain(FRAME[:1]))


def test_samples_and_exact_errors_agree():
    problem = plain().fit(FRAME, y).classifier_
    X, truth = problem.sample(20_000, rng=0)
    assert_allclose(np.mean(problem.predict(X) != truth), bd.bayes_error(problem).value, atol=0.01)


def test_infinity_is_refused():
    infinite = FRAME.assign(length=np.inf)
    with pytest.raises(ValueError, match="infinity"):
        plain().fit(infinite, y)
    with pytest.raises(ValueError, match="infinity"):
        plain().fit(FRAME, y).predict(infinite)


@pytest.mark.parametrize(
    ("name", "value"),
    [("bins", 1), ("bins", 5000), ("parents", -1), ("smoothing", 0), ("alpha", 1e200)],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        plain(**{name: value}).fit(FRAME, y)


@pytest.mark.parametrize(
    "change",
    [
        {"cuts": [[2, 1]]},
        {"names": [["a"]]},
        {"p": [0.5, 0.6]},
        {"parents": [1]},
        {"conditionals": [[0, 1], [1, 0]]},
        {"conditionals": []},
    ],
)
def test_a_density_checks_its_arrays(change):
    good = {
        "cuts": [[1]],
        "names": [None],
        "p": [0.5, 0.5],
        "parents": [0],
        "conditionals": np.eye(2),
    }
    assert bd.OneParent(**good).pdf(3) == 0.5
    with pytest.raises(ValueError, match=next(iter(change))):
        bd.OneParent(**good | change)


@pytest.mark.parametrize("parents", [0, 2])
def test_json_gives_the_same_answers(parents):
    frame = FRAME.assign(id=[f"fish {i}" for i in range(N)], one=1.0)
    model = bd.OneParentBayes(parents=parents).fit(frame, y)
    again = bd.BayesClassifier.from_json(model.classifier_.to_json())
    assert_allclose(again.predict_proba(frame), model.predict_proba(frame))
    assert '"version": 2' in again.replace(calibration=None, estimated=False).to_json()


def test_classes_that_are_cut_at_different_places_cannot_be_compared():
    def cut_at(place):
        return bd.OneParent([[place]], [None], [0.3, 0.7])

    assert bd.BayesClassifier({"a": cut_at(1), "b": cut_at(1)}).predict_proba(0)[0] == 0.5
    with pytest.raises(ValueError, match=r"cut at \[2.0\] in one and cut at \[1.0\]"):
        bd.BayesClassifier({"a": cut_at(1), "b": cut_at(2)})
