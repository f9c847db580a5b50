"""Every model, calibrator and loss comes back from JSON, and acts as it did."""

import copy
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB

import bayesdoc as bd
from bayesdoc.learning.base import Learner
from bayesdoc.saving.models import KINDS
from bayesdoc.saving.opening import READERS

SAVED = sorted((Path(__file__).parent / "saved" / "models").glob("*.json"))
LOSS = bd.Loss.zero_one(["a", "b", "c"]).with_reject(0.2)
PRIORS = {"c": 0.7, "b": 0.2, "a": 0.1}
INTERNAL = {"estimate_", "memory_", "textbook_", "classifier_", "declared_"}


def make_tables(n=150):
    """Return labels, and tables whose repeated columns make a naive model too sure."""
    rng = np.random.default_rng(0)
    codes = np.arange(n) % 3
    z = rng.standard_t(3, n) + codes
    numbers = np.column_stack([z, z + rng.normal(0, 0.1, n), rng.normal(codes == 1), np.ones(n)])
    counts = rng.poisson(0.5 + np.eye(3)[codes]).repeat(3, axis=1)
    names = np.array(["red", "green", "blue"])[counts[:, ::2].clip(0, 2)]
    words = np.array(["silver", "river", "spines", "sea", "银色", "deep", "green", "shoal", "fin"])
    texts = [f"a fish with {' '.join(words.repeat(row))} n{i % 40}" for i, row in enumerate(counts)]
    frame = pd.DataFrame(numbers, columns=["length", "girth", "shine", "one"])
    mixed = frame[["length", "girth"]].assign(back=names[:, 0], remarks=texts)
    holes = np.where(rng.random(numbers.shape) < 0.1, np.nan, numbers)
    tables = {"numbers": numbers, "frame": frame, "holes": holes, "counts": counts, "names": names}
    return np.array(list("abc"))[codes], tables | {"texts": texts, "mixed": mixed}


Y, TABLES = make_tables()
CASES = [
    (bd.LDA(n_components=1), "frame"),
    (bd.LDA(predictive=True, priors=np.array([0.2, 0.3, 0.5])), "holes"),
    (bd.QDA(loss=LOSS, ddof=1), "numbers"),
    (bd.QDA(calibrate=False, shrinkage=np.float64(0.1)), "holes"),
    (bd.GaussianNB(priors=pd.Series(PRIORS)), "frame"),
    (bd.RDA(pooling=(0, 0.5), shrinkage=[0, 0.1]), "numbers"),
    (bd.MultinomialNB(prior_alpha=5), "counts"),
    (bd.BernoulliNB(binarize=1, priors="equal"), "counts"),
    (bd.CategoricalNB(loss=bd.Loss(1 - np.eye(3), rows="truth").with_reject(0.3)), "names"),
    (bd.NaiveBayes(text=["remarks"]), "mixed"),
    (bd.OneParentBayes(bins=2, parents=1), "mixed"),
    (bd.TextClassifier(binary=False, tokeniser=bd.tokenise), "texts"),
    (bd.DensityClassifier(bd.StudentT, {"dof": 4}, naive=True), "frame"),
    (bd.DensityClassifier(), "numbers"),
    (bd.LogisticRegression(), "frame"),
    (bd.LogisticRegression([1, 2, np.inf, 1], calibrate=True), "numbers"),
    (bd.CostClassifier(bd.GaussianNB(ddof=1), LOSS), "frame"),
    (bd.CostClassifier(bd.TextClassifier(calibrate=False), cv=2), "texts"),
    (bd.AdaptiveKernel(10), "holes"),
    (bd.AutoClassifier(text=["remarks"]), "mixed"),
]


def round_trip(saved):
    text = saved.to_json()
    json.loads(text, parse_constant=pytest.fail)
    opened = bd.from_json(text.encode())
    assert type(opened) is type(saved)
    assert opened.to_json() == text
    return opened


def assert_same(a, b):
    if isinstance(a, Learner | bd.Calibrator):
        assert a.to_json() == b.to_json()
    elif isinstance(a, list | tuple):
        for x, y in zip(a, b, strict=True):
            assert_same(x, y)
    elif isinstance(a, np.ndarray) and a.dtype.kind == "f":
        np.testing.assert_allclose(a, b, 1e-9, 1e-12, strict=True)
    else:
        np.testing.assert_equal(a, b)


def assert_same_model(model, opened, X):
    names = [name for name in dir(model) if name[-1] == "_" and name[0] != "_"]
    assert {name for name in dir(opened) if name[0] != "_"} <= set(dir(model))
    for name in set(names) - INTERNAL:
        assert hasattr(opened, name) == hasattr(model, name), name
        assert_same(getattr(model, name, None), getattr(opened, name, None))
    assert_same(model.predict_log_proba(X), opened.predict_log_proba(X))
    assert_same(model.decide(X).risks, opened.decide(X).risks)
    assert model.predict(X).tolist() == opened.predict(X).tolist()
    assert str(model.explain(X[:1])) == str(opened.explain(X[:1]))
    if hasattr(model, "score_samples"):
        assert_same(model.score_samples(X), opened.score_samples(X))
    if hasattr(model, "transform"):
        assert_same(model.transform(X), opened.transform(X))


@pytest.mark.parametrize(("blank", "table"), CASES, ids=lambda x: type(x).__name__)
def test_an_opened_model_acts_as_the_original(blank, table):
    X = TABLES[table]
    model = copy.copy(blank).fit(X, Y)
    opened = round_trip(model)
    assert opened.loss == model.loss
    assert_same_model(model, opened, X)
    for change in ({"loss": LOSS}, {"loss": None}, {"priors": PRIORS}, {"priors": None}):
        assert_same_model(model.replace(**change), opened.replace(**change), X)
    pickled = pickle.loads(pickle.dumps(opened))
    assert_same(model.decide(X, LOSS).risks, pickled.decide(X, LOSS).risks)
    assert opened.fit(X, Y).to_json() == model.to_json()  # so the arguments came back


def test_every_public_model_has_a_form_a_case_and_a_sample():
    public = [getattr(bd, name) for name in bd.__all__ if name[0].isupper()]
    models = {kind for kind in public if isinstance(kind, type) and issubclass(kind, Learner)}
    assert models == set(KINDS.values()) == {type(model) for model, _ in CASES}
    saved = {json.loads(path.read_bytes())["saved"]["format"] for path in SAVED}
    assert saved == {f"bayesdoc.{name}" for name in READERS}


@pytest.mark.parametrize(
    ("blank", "table"),
    [case for case in CASES if case[0].loss is None and case[0].priors is None],
    ids=lambda x: type(x).__name__,
)
def test_a_class_with_no_rows_comes_back(blank, table):
    weights = (Y != "b") * (np.arange(len(Y)) > 0)  # as a bag draws them
    model = copy.copy(blank).fit(TABLES[table], Y, weights)
    assert model.class_counts_[1] == 0
    opened = round_trip(model)
    assert_same_model(model.replace(loss=LOSS), opened.replace(loss=LOSS), TABLES[table])


def test_the_calibration_that_a_loss_would_bring_is_saved_without_its_rows():
    y, tables = make_tables(3000)
    model = bd.GaussianNB().fit(tables["numbers"], y)
    opened = round_trip(model)
    assert opened.classifier_.calibration is None
    assert opened.replace(loss=LOSS).classifier_.calibration is not None
    assert len(model.to_json()) < 3000


def test_arguments_that_were_set_after_the_fit_do_not_change_it():
    X = TABLES["texts"]
    model = bd.TextClassifier().fit(X, Y).set_params(binary=False, calibrate=False, loss=LOSS)
    assert_same_model(model, round_trip(model), X)


def test_an_opened_model_refuses_more_rows_by_name():
    X = TABLES["numbers"]
    model = bd.LDA().fit(X, Y)
    opened = round_trip(model)
    for call in (lambda: opened.partial_fit(X, Y), lambda: model.merge(opened)):
        with pytest.raises(ValueError, match="from_json opened cannot partial_fit or merge"):
            call()
    assert_same_model(model, opened, X)


class Theirs:
    """Another library's density."""

    @classmethod
    def fit(cls, X, sample_weight=None):
        return stats.multivariate_normal(X.mean(axis=0))


class MyLDA(bd.LDA):
    pass


@pytest.mark.parametrize(
    ("model", "table", "cure"),
    [
        (bd.TextClassifier(tokeniser=str.split), "texts", "tokeniser=None"),
        (bd.DensityClassifier(Theirs), "counts", "Only bayesdoc's own densities"),
        (bd.CostClassifier(GaussianNB(), LOSS), "counts", "calibrator_.to_json.*loss.to_json"),
        (bd.CostClassifier(bd.LDA(), cv=KFold(2)), "numbers", r"set_params\(cv="),
        (bd.RDA(0, 0.1, rng=np.random.default_rng(0)), "numbers", r"set_params\(rng="),
        (MyLDA(), "numbers", "MyLDA has no JSON form.*classifier_.to_json"),
    ],
    ids=range(6),
)
def test_what_cannot_be_saved_is_refused_with_the_cure(model, table, cure):
    model.fit(TABLES[table], Y)
    with pytest.raises(ValueError, match=cure):
        model.to_json()


@pytest.mark.parametrize("blank", [bd.LDA(), bd.Calibrator()], ids=repr)
def test_nothing_is_saved_before_a_fit(blank):
    with pytest.raises(ValueError, match="not fitted yet"):
        blank.to_json()


@pytest.mark.parametrize(
    "loss",
    [
        LOSS,
        bd.Loss({"treat": {1.5: -1, (0, 1): np.inf}}, rows="action"),
        bd.Loss([[0, 1], [5, 0]], rows="truth"),
        bd.Loss([[0, 1], [5, 0]], rows="truth").with_reject(0.2).with_reject(np.inf, "never"),
        bd.Loss([[0, 1], [5, 0]], rows="truth", actions=[0, 1]),
        bd.Loss([[0, 1, 2], [5, 0, 1]], rows="truth"),
        bd.Loss.zero_one([0, 1]),
    ],
    ids=range(7),
)
def test_a_loss_comes_back_equal(loss):
    assert round_trip(loss) == loss


def test_a_loss_for_each_row_is_refused():
    with pytest.raises(ValueError, match=r"one table per example.*columns of your data"):
        LOSS.with_reject(pd.Series([0.1, 0.2], index=["x", "y"]), "ask").to_json()


@pytest.mark.parametrize("log_scores", ["auto", False, True])
def test_a_calibrator_comes_back(log_scores):
    logs = 3 * bd.GaussianNB().fit(TABLES["numbers"], Y).predict_log_proba(TABLES["numbers"])
    p = np.exp(logs).round(2)
    outputs = logs if log_scores is True else p / p.sum(axis=1, keepdims=True)
    calibrator = bd.Calibrator(log_scores).fit(outputs, Y)
    opened = round_trip(calibrator)
    assert calibrator.calibration_ is not None
    assert repr(opened) == repr(calibrator)
    np.testing.assert_array_equal(opened.predict_proba(outputs), calibrator.predict_proba(outputs))


def test_a_linear_classifier_comes_back():
    X = TABLES["frame"]
    line = bd.LogisticRegression(loss=LOSS, priors=PRIORS).fit(X, Y).classifier_
    assert_same(round_trip(line).decide(X).risks, line.decide(X).risks)


def answers(opened, X):
    """Return numbers that depend on all that a file holds."""
    if isinstance(opened, bd.Loss):
        return bd.decide(X, opened, classes=["a", "b", "c"]).risks
    if isinstance(opened, bd.Calibrator):
        return opened.predict_proba(X)
    own = opened.decide(X).risks
    more = [opened.transform(X) ** 2] if hasattr(opened, "transform") else []
    return np.hstack([own, opened.replace(priors=PRIORS, loss=LOSS).predict_proba(X), *more])


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_saved_files_still_open(path):
    """These files never change. Each holds what was saved, and the answers that it gave then."""
    sample = json.loads(path.read_bytes())
    opened = round_trip(bd.from_json(json.dumps(sample["saved"])))
    assert f"bayesdoc.{type(opened).__name__}" == sample["saved"]["format"]
    np.testing.assert_allclose(answers(opened, sample["X"]), sample["answers"], 1e-9)


def places(value):
    """List the places in a document, with only the first few of each list."""
    for key in value if isinstance(value, dict) else range(min(len(value), 2)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_damage_gives_a_value_error_or_something_that_works(path):
    rng, sample = random.Random(0), json.loads(path.read_bytes())
    text = json.dumps(sample["saved"])
    junk = [None, True, -1, 0, 0.5, 1e308, 10**400, "", "inf", [], [[]], [0], {}, {"name": "eval"}]
    for _ in range(60):
        document = json.loads(text)
        parent, key = rng.choice(list(places(document)))
        parent[key] = rng.choice(junk)
        if rng.random() < 0.1:
            del parent[key]
        try:
            found = answers(bd.from_json(json.dumps(document)), sample["X"])
        except ValueError:
            continue
        assert len(found) == len(sample["X"])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 2', '"version": 3', "version 3.*upgrade"),
        ('"version": 2', '"version": 1', "not in version 1"),
        ("bayesdoc.LDA", "bayesdoc.Forest", "'Forest'.*upgrade"),
        ("bayesdoc.LDA", "os.system", "not a saved"),
        ('"ddof": 0', '"ddof": {"name": "eval"}', r"arguments.ddof.name must be one of"),
        ('"ddof"', '"dof"', "unknown key 'dof'"),
        ('"calibrate": "auto"', '"calibrate": 7', "calibrate"),
        ("[50.0, 50.0, 50.0]", "[50.0, 50.0]", r"class_counts must have shape \(3,\)"),
        ('"converged_": true', '"converged_": 1', "fitted.converged_ must be true or false"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(old, new, cause):
    text = bd.LDA().fit(TABLES["numbers"], Y).to_json()
    with pytest.raises(ValueError, match=cause):
        bd.from_json(text.replace(old, new))


def test_bayes_classifier_names_the_call_that_opens_other_kinds():
    with pytest.raises(ValueError, match=r"holds a Loss.*bd.from_json"):
        bd.BayesClassifier.from_json(LOSS.to_json())
