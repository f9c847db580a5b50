"""A classifier comes back from JSON as it was, and bad JSON is refused by name."""

import copy
import enum
import json
import random
import re
from datetime import UTC, date, datetime, tzinfo
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import bayesdoc as bd
from bayesdoc.densities.base import Density, Foreign
from bayesdoc.saving import strict_json as limits
from bayesdoc.saving.densities import FORMS

load = bd.BayesClassifier.from_json
SAVED = sorted((Path(__file__).parent / "saved").glob("*.json"))


def round_trip(problem):
    text = problem.to_json()
    json.loads(text, parse_constant=pytest.fail)
    again = load(text.encode())
    assert again.to_json() == text
    return again


def labelled(*labels):
    return bd.BayesClassifier({label: bd.Gaussian(i, 1) for i, label in enumerate(labels)})


def test_floats_are_exact():
    rng = np.random.default_rng(0)
    for _ in range(30):
        roots = rng.normal(size=(7, 3, 3)) * 10.0 ** rng.integers(-50, 50)
        densities = {k: bd.Gaussian(rng.normal(size=3), r @ r.T) for k, r in enumerate(roots)}
        loss = bd.Loss(rng.normal(size=(4, 7)), rows="action")
        problem = bd.BayesClassifier(densities, rng.dirichlet(np.ones(7)), loss)
        again = round_trip(problem)
        assert np.array_equal(again.priors, problem.priors)
        assert np.array_equal(again.loss.table(rows="action"), loss.table(rows="action"))
        for k, density in again.densities.items():
            assert np.array_equal(density.mean, densities[k].mean)
            assert np.array_equal(density.cov, densities[k].cov)


def test_categorical_probabilities_are_exact():
    for p in np.random.default_rng(0).dirichlet(np.ones(9), (20, 2)):
        problem = bd.BayesClassifier({"a": bd.Categorical(p[0]), "b": bd.Categorical(p[1])})
        assert np.array_equal(round_trip(problem).densities["a"].p, problem.densities["a"].p)


def test_an_infinite_loss_and_feature_names_survive():
    loss = bd.Loss([[0, np.inf], [1, 0]], rows="action").with_reject(0.2)
    again = round_trip(bd.datasets.fish().replace(loss=loss, features=["length"]))
    assert again.loss.table(rows="action").tolist() == [[0, np.inf], [1, 0], [0.2, 0.2]]
    assert again.actions.tolist() == ["salmon", "sea bass", "reject"]
    assert again.features.tolist() == ["length"]


@pytest.mark.parametrize(
    "labels",
    [
        ("1", 1, 1.5),
        (True, False),
        (1.0, 2.0, float("inf")),
        (2**70 + 1, -3),
        ("鲑鱼", 'a "[b\\', "trailing\0", "\ud800", "[" * 100, ""),
        (("a", 1), ("a", (2.0, b"\xff"))),
        (date(2030, 1, 31), datetime(2030, 1, 31, 9), datetime(2030, 1, 1, tzinfo=UTC)),
        (np.datetime64("2030-01-31", "ns"), np.datetime64("2030-02-01", "ns")),
    ],
    ids=ascii,
)
def test_labels_come_back_whole_and_in_their_own_type(labels):
    assert repr(tuple(round_trip(labelled(*labels)).densities)) == repr(labels)


def test_labels_survive_a_javascript_editor():
    """There every number is a double, and 1.0 is written as 1."""

    def as_double(token):
        return int(float(token)) if float(token).is_integer() else float(token)

    text = labelled(1.0, 2**53 + 1).to_json()
    edited = json.dumps(json.loads(text, parse_float=as_double, parse_int=as_double))
    assert repr(list(load(edited).densities)) == repr([1.0, 2**53 + 1])


class Colour(enum.StrEnum):
    RED = "red"


class Harbour(tzinfo):
    def utcoffset(self, moment):
        return None


@pytest.mark.parametrize(
    "label", [Colour.RED, frozenset([1]), 1j, datetime(2030, 1, 1, tzinfo=Harbour())], ids=type
)
def test_other_labels_are_refused_by_name(label):
    with pytest.raises(ValueError, match=f"The class .* is a {type(label).__name__}"):
        labelled("a", label).to_json()


def test_foreign_densities_and_subclasses_are_refused_by_name():
    class Mine(bd.Gaussian):
        pass

    for density, name in [(stats.norm(), "scipy"), (Mine(0, 1), "Mine")]:
        with pytest.raises(ValueError, match=f"class 'b' cannot be saved.*{name}"):
            bd.BayesClassifier({"a": bd.Gaussian(0, 1), "b": density}).to_json()


def test_every_public_density_has_a_form():
    def family(kind):
        return {kind}.union(*map(family, kind.__subclasses__()))

    public = {
        kind
        for kind in family(Density) - {Density, Foreign}
        if re.fullmatch(r"bayesdoc(\.[a-z]\w*)+", f"{kind.__module__}.{kind.__name__}".lower())
    }
    assert public == {form.kind for form in FORMS.values()}
    saved = "".join(path.read_text("utf-8") for path in SAVED)
    assert [name for name in FORMS if f'"type": "{name}"' not in saved] == []


def tables():
    X, y = map(np.asarray, bd.datasets.iris())
    yield "plain", X, y
    yield "far units", X * [1e-100, 1, 1e100, 1] + [0, 1e9, 0, 0], y
    yield "constant and duplicate", np.c_[X, np.full(150, 0.1), X[:, 0] * 1e6], y
    yield "few rows", X[::20] * [1e-100, 1, 1e100, 1], y[::20]
    yield "wide", np.random.default_rng(0).normal(size=(9, 20)), np.arange(9) % 3
    yield "nothing varies", np.ones((5, 2)), np.array([0, 0, 1, 1, 1])


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB])
@pytest.mark.parametrize("shrinkage", ["auto", 0.3])
@pytest.mark.parametrize("table", list(tables()), ids=lambda table: table[0])
def test_a_fitted_model_gives_the_same_answers(model, shrinkage, table):
    _, X, y = table
    fitted = model(shrinkage=shrinkage).fit(X, y).classifier_
    again = round_trip(fitted)
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.3, np.nan, X)
    for rows in (X, gappy):
        np.testing.assert_allclose(again.predict_proba(rows), fitted.predict_proba(rows), 1e-10)
        np.testing.assert_allclose(again.discriminants(rows), fitted.discriminants(rows), 1e-10)
    np.testing.assert_allclose(again.sample(5, rng=0)[0], fitted.sample(5, rng=0)[0], 1e-9)


def test_a_shared_covariance_is_stored_once_and_stays_shared():
    fitted = bd.LDA().fit(*bd.datasets.iris()).classifier_
    assert fitted.to_json().count(repr(float(fitted.densities["setosa"].cov[0, 0]))) == 1
    assert len({id(p.factors) for p in round_trip(fitted).densities.values()}) == 1


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_files_of_every_version_still_open(path):
    """These files never change. Each holds a classifier, and the answers it gave when saved."""
    saved = json.loads(path.read_bytes())
    problem = round_trip(load(json.dumps(saved["classifier"])))
    assert bd.from_json(json.dumps(saved["classifier"])).to_json() == problem.to_json()
    assert json.loads(problem.to_json())["version"] == saved["classifier"]["version"]
    np.testing.assert_allclose(problem.predict_proba(saved["X"]), saved["posteriors"], 1e-9)
    assert list(map(repr, problem.predict(saved["X"]).tolist())) == saved["actions"]


FISH = bd.datasets.fish().replace(loss=bd.Loss.zero_one(["salmon", "sea bass"])).to_json()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FISH[:150], "not JSON, or is cut short"),
        (FISH.encode("utf-16"), "not UTF-8"),
        (Path("fish.json"), "read_bytes"),
        ("[1]", "not a saved classifier"),
        ("[" * 100_000, "nested too deeply"),
        (FISH.replace('"version": 1', '"version": 3, "new": 0'), "version 3.*upgrade"),
        (FISH.replace('"version": 1', '"version": true'), "version must be a whole number"),
        (FISH.replace('"version": 1', '"version": 1, "version": 1'), "'version' twice"),
        (FISH.replace('"loss"', '"los"'), "unknown key 'los'"),
        (FISH.replace("4.0", "NaN"), "NaN is not allowed"),
        (FISH.replace("4.0", "1e999"), r"classes\[0\].density.mean must be finite"),
        (FISH.replace("4.0", "true"), r"classes\[0\].density.mean must be a number"),
        (FISH.replace("[1.0]", "[-1.0]"), r"classes\[0\].density.cov.*positive"),
        (FISH.replace("[1.0]", '"pooled"'), 'entry in "shared"'),
        (FISH.replace("Gaussian", "Cauchy"), "type must be one of.*Cauchy"),
        (FISH.replace("0.5", "0.7"), "priors must sum to 1"),
        (FISH.replace("sea bass", "salmon"), "'salmon' 2 times"),
        (FISH.replace("[0.0, 1.0]", "[0.0]"), r"loss\[0\].costs must be 2 costs"),
        (FISH.replace('"salmon"', '{"datetime64": "now"}'), "date or time"),
    ],
    ids=range(19),
)
def test_bad_text_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        load(text)


def test_an_edited_whitener_must_agree_with_the_rest():
    X, y = map(np.asarray, bd.datasets.iris())
    text = bd.LDA().fit(np.c_[X, np.ones(150)], y).classifier_.to_json()
    for column, value, cause in [(0, 9, "log_det must be"), (0, 0, "singular"), (4, 1, "outside")]:
        document = json.loads(text)
        document["shared"]["cov 1"]["whitener"][0][column] = value
        with pytest.raises(ValueError, match=cause):
            load(json.dumps(document))


def test_what_is_too_large_to_open_is_not_written_either(monkeypatch):
    monkeypatch.setattr(limits, "MOST_JSON_BYTES", 100)
    for call in (bd.datasets.fish().to_json, lambda: load(FISH)):
        with pytest.raises(ValueError, match="too large"):
            call()


def test_a_short_text_cannot_ask_for_a_huge_model():
    def own_outcome(k):
        density = {"type": "Categorical", "outcomes": [k], "p": [1]}
        return {"label": k, "prior": 1 / 6000, "density": density}

    for classes, cause in [
        ([{}] * 100_001, "at most 100,000 classes"),
        (list(map(own_outcome, range(6000))), "outcomes is too many"),
    ]:
        with pytest.raises(ValueError, match=cause):
            load(json.dumps(json.loads(FISH) | {"classes": classes, "loss": None}))


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


JUNK = [None, True, 0, -1, 2, 0.5, 1e308, 5e-324, 10**400, "", "inf", "cov 1", "support 1"]
JUNK += [[], [[]], [0], [[1, 2], [3]], {}, {"tuple": 1}, {"float": "nan"}, {"date": "x"}]


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_damage_gives_a_value_error_or_a_working_classifier(path):
    rng, saved, refused = random.Random(0), json.loads(path.read_bytes()), 0
    for _ in range(300):
        document = copy.deepcopy(saved["classifier"])
        spots = list(places(document))
        (holder, key), (other, its_key) = rng.choices(spots, k=2)
        if rng.random() < 0.15:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(rng.choice(JUNK) if rng.random() < 0.7 else other[its_key])
        text = json.dumps(document)
        if rng.random() < 0.1:
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice('"[]{},:\\-e9') + text[at + 1 :]
        try:
            posteriors = load(text).predict_proba(saved["X"])
        except ValueError:
            refused += 1
        else:
            np.testing.assert_allclose(posteriors.sum(axis=-1), 1)
    assert 150 < refused < 300


@pytest.mark.parametrize("kind", [bd.StudentT, bd.GaussianMixture, bd.KernelDensity])
def test_fitted_densities_come_back_exactly(kind):
    X, y = bd.datasets.iris()
    problem = bd.BayesClassifier(
        {label: kind.fit(X[y == label]) for label in ("setosa", "virginica")}
    )
    assert np.array_equal(round_trip(problem).predict_log_proba(X), problem.predict_log_proba(X))


@pytest.mark.parametrize(
    "model",
    [
        bd.RDA(0.5, 0.2),
        bd.LDA(predictive=True),
        bd.QDA(predictive=True),
        bd.MultinomialNB(),
        bd.BernoulliNB(binarize=2.5),
        bd.CategoricalNB(),
        bd.NaiveBayes(),
    ],
    ids=repr,
)
def test_every_other_generative_model_comes_back(model):
    X, y = bd.datasets.iris()
    X = np.c_[X.round(), X[:, 0].round(), np.ones(150)]
    fitted = model.fit(X, y).classifier_
    rows = np.r_[X, X[:2] + 3, [[np.nan, 3, 1, np.nan, 5, 1]]]
    np.testing.assert_allclose(round_trip(fitted).predict_proba(rows), fitted.predict_proba(rows))


def test_classes_that_span_different_directions_are_refused():
    X, y = bd.datasets.iris()
    document = json.loads(bd.QDA().fit(np.c_[X, X[:, 0]], y).classifier_.to_json())
    document["classes"][1]["density"]["cov"] = 1
    with pytest.raises(ValueError, match=r"'setosa'.*'versicolor'.*dropped directions"):
        load(json.dumps(document))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_what_opens_with_an_extreme_number_can_be_used_and_saved_again(path):
    rng, saved = random.Random(1), json.loads(path.read_bytes())
    for _ in range(25):
        document = copy.deepcopy(saved["classifier"])
        numbers = [spot for spot in places(document) if type(spot[0][spot[1]]) in (int, float)]
        holder, key = rng.choice(numbers)
        holder[key] = rng.choice([1, -0.0, 1e-154, 1e154, -1e308, 10**18])
        try:
            problem = load(json.dumps(document))
            risks = problem.decide(saved["X"]).risks
        except ValueError:
            continue
        assert not np.isnan(risks).any()
        np.testing.assert_array_equal(round_trip(problem).decide(saved["X"]).risks, risks)


def test_a_constructors_error_keeps_its_words_and_gains_the_place():
    coins = bd.BayesClassifier({"a": bd.Bernoulli(0.25), "b": bd.Bernoulli(0.75)})
    with pytest.raises(ValueError, match=r"^p must be from 0 to 1") as caught:
        load(coins.to_json().replace("0.75", "2"))
    assert caught.value.__notes__ == ["In the JSON, classes[1].density is at fault."]


def test_an_outcome_that_cannot_be_saved_is_named_with_its_class():
    odd = bd.Independent([bd.Categorical({1j: 1})])
    with pytest.raises(ValueError, match="outcome 1j of class 'a' is a complex"):
        bd.BayesClassifier({"a": odd, "b": odd}).to_json()


def test_shares_that_sum_to_one_within_rounding_are_saved_as_they_are():
    shares = np.random.default_rng(0).dirichlet(np.ones(7), 40)
    text = bd.BayesClassifier(dict(enumerate(map(bd.Multinomial, shares)))).to_json()
    assert bd.BayesClassifier.from_json(text).to_json() == text
    with pytest.raises(ValueError, match="JSON"):
        bd.BayesClassifier.from_json("")


def skewed_model(n):
    y = np.arange(n) % 3
    X = np.exp(np.random.default_rng(0).normal(y[:, None] / 2, 1, (n, 2)))
    return bd.GaussianNB(loss=bd.Loss.zero_one([0, 1, 2]).with_reject(0.4)).fit(X, y), X


def test_a_calibration_and_the_mark_of_a_fit_come_back_with_no_rows():
    model, X = skewed_model(3000)
    again, text = round_trip(model.classifier_), model.classifier_.to_json()
    assert (again.estimated, again.calibration is None, len(text) < 2000) == (True, False, True)
    np.testing.assert_allclose(again.predict_proba(X), model.predict_proba(X), 1e-12)
    assert json.loads(text)["version"] == 2
    assert json.loads(again.replace(calibration=None, estimated=False).to_json())["version"] == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 1}, "calibration is not in version 1"),
        ({"estimated": 1}, "estimated must be true or false"),
        ({"calibration": {"slope": -1, "log_slope": 0, "biases": [0] * 3}}, "slope must be from"),
        ({"calibration": {"slope": 1, "log_slope": 0, "biases": [0]}}, "biases must be 3 numbers"),
    ],
)
def test_a_bad_calibration_is_refused_with_its_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        load(json.dumps(json.loads(skewed_model(600)[0].classifier_.to_json()) | change))


def test_long_rows_and_repeated_outcomes_come_back_exactly():
    rng = np.random.default_rng(0)
    names = [f'"[{k}\\' for k in range(400)]
    weights = rng.integers(0, 3, 400), rng.random(400)
    shares = [dict(zip(names, w / w.sum(), strict=True)) for w in weights]
    problem = bd.BayesClassifier(dict(enumerate(map(bd.Categorical, shares))))
    text = problem.to_json()
    first, second = load(text).class_densities
    assert first.outcomes is second.outcomes
    for density, own in zip((first, second), shares, strict=True):
        assert json.dumps(density.p.tolist()) in text
        assert dict(zip(density.outcomes.tolist(), density.p.tolist(), strict=True)) == own


def test_a_loss_table_that_cannot_fit_is_refused_before_it_is_written_out():
    loss = bd.Loss.zero_one(range(8000))
    with pytest.raises(ValueError, match="64,000,000 costs"):
        loss.to_json()
    assert "costs" not in vars(loss)
