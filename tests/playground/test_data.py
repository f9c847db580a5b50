"""The engine of the view "Your data", against the library and scikit-learn."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

import bayesdoc as bd
from playground.engine import respond
from playground.engine.data import drawing, fitting
from tests.playground.calls import answer, call, scene_text, state_of
from tests.playground.tables import read

WORDS = {"鲑鱼": "river silver pink leaps upstream", "secret bass": "sea rocks grey spines harbour"}


@pytest.fixture(scope="module")
def catch():
    """The state for a file with gaps, names, text, and three rows that have no label."""
    rng, lines = np.random.default_rng(0), ["id,secret length,weight,depth,back,log,fish"]
    for i in range(120):
        label = list(WORDS)[i % 2]
        x = ["" if rng.random() < 0.1 else f"{rng.normal(i % 2):.2f}" for _ in range(3)]
        back = rng.choice(["green", "brown", "NA"], p=[[0.7, 0.2, 0.1], [0.2, 0.7, 0.1]][i % 2])
        log = " ".join(rng.choice((WORDS[label] + " " + " ".join(WORDS.values())).split(), 5))
        lines.append(",".join([str(i), *x, back, log, label if i > 2 else ""]))
    table = read("\n".join(lines))
    respond("data.keep", '"catch"', table["packed"])
    return call("data.relabel", {"source": "catch", "title": "secret.csv", "label": table["label"]})


def ticking(state, *kept):
    columns = [each | {"ticked": j in kept} for j, each in enumerate(state["columns"])]
    return state | {"columns": columns}


def columns_of(state):
    return {name: np.array(cells) for name, *cells in json.loads(call("data.decisions", state))}


def cost_from_code(state, folder):
    code = call("scenes.write", {"view": "data", "state": state})["code"]
    request = json.dumps({"code": code, "file": str(folder / "your-rows.json")})
    ran = json.loads(respond("python.run", request, call("data.rows", state).encode()))["result"]
    assert ran["error"] is None
    return float(ran["output"].split()[-1])


@pytest.mark.parametrize(
    "model", ["AutoClassifier", "LDA", "QDA", "RDA", "GaussianNB", "NaiveBayes"]
)
def test_the_score_is_the_librarys_on_rows_that_it_did_not_see(model):
    costs = [[0, 1, 1], [1, 0, 9], [1, 2, 0]]
    state = ticking(state_of("iris", model=model, loss=costs, equalPriors=True), 0, 1, 2)
    score, held = call("data.picture", state)["score"], columns_of(state)["use"] == "held out"
    X, y = bd.datasets.iris()
    loss = bd.Loss(costs, rows="action", classes=np.unique(y))
    native = getattr(bd, model)(calibrate=True).fit(X[~held, :3], y[~held]).replace(loss=loss)
    assert np.unique(y[held], return_counts=True)[1].tolist() == [15] * 3
    assert score["counts"] == confusion_matrix(y[held], native.predict(X[held, :3])).tolist()
    assert score["cost"]["value"] == pytest.approx(
        -bd.cost_scorer(loss)(native, X[held, :3], y[held])
    )
    assert columns_of(state)["decision"].tolist() == native.predict(X[:, :3]).tolist()


@pytest.mark.parametrize("name", ["iris", "wine", "points"])
def test_the_code_of_a_preset_gives_its_cost(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cost = call("data.picture", state_of(name))["score"]["cost"]["value"]
    assert cost_from_code(state_of(name), tmp_path) == pytest.approx(cost)


@pytest.mark.parametrize(
    ("model", "ticked", "shown"),
    [
        ("LDA", [1], "line"),
        ("QDA", [1, 2], "plane"),
        ("LDA", [1, 2, 3], "plane"),
        ("RDA", [1, 2, 3], "plane"),
        ("NaiveBayes", [1, 2, 3, 4], "plane"),
        ("NaiveBayes", [1, 4], "line"),
        ("NaiveBayes", [4], "line"),
        ("TextClassifier", [5], "text"),
        ("AutoClassifier", [1, 2, 3], "plane"),
        ("AutoClassifier", [1, 4, 5], "note"),
        ("AutoClassifier", [1, 2, 4, 5], "plane"),
        ("NaiveBayes", [1, 2, 5], "plane"),
    ],
)
def test_a_file_is_fitted_drawn_and_kept_out_of_links(
    catch, model, ticked, shown, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    stakes = {"loss": [[0, 2], [1, 0]], "reject": {"allowed": True, "cost": 0.4}}
    state = (
        ticking(catch, *ticked)
        | stakes
        | {"model": model, "query": "secret river", "panel": "regions"}
    )
    picture, columns = call("data.picture", state), columns_of(state)
    assert shown in picture["regions"], picture["regions"]["note"]
    assert picture["regions"].get("slice", False) == (3 in ticked)
    assert columns["use"].tolist().count("no label") == picture["score"]["unlabelled"] == 3
    assert len(columns["decision"]) == 120
    assert cost_from_code(state, tmp_path) == pytest.approx(picture["score"]["cost"]["value"])

    text = scene_text("data", state)
    assert "secret" not in text
    assert json.loads(text)["problem"] is None
    assert "never holds" in call("scenes.read", text)["notice"]


def test_a_file_opens_with_every_useful_column_in_one_model(catch):
    assert catch["model"] == "AutoClassifier"
    assert [each["ticked"] for each in catch["columns"][:6]] == [False] + [True] * 5


def test_clicked_points_may_be_few_and_stay_out_of_links():
    points = [[1.11, 1, 0], [2, 3, 0], [8, 7, 2], [9, 9, 2], [7, 9, 2]]
    for n in range(len(points) + 1):
        picture = call("data.picture", state_of("points", points=points[:n]))
        assert picture["score"] is None or n > 2
    assert picture["regions"]["plane"]["actions"] == ["A", "C"]
    assert "1.11" not in scene_text("data", state_of("points", points=points))


def test_bad_choices_are_refused_at_their_controls():
    state = ticking(state_of("iris", heldOut=0.9, reject={"allowed": True, "cost": None}))
    assert answer("data.picture", state)["errors"].keys() == {"features", "held-out", "reject-cost"}
    assert (
        "Load it again"
        in answer("data.picture", state_of("iris", source="gone"))["errors"]["picture"]
    )


@pytest.mark.parametrize(("classes", "fits"), [(200, True), (201, False)])
def test_the_limit_on_classes(classes, fits):
    table = read("x,y\n" + "".join(f"{i}.5,c{i % classes}\n" for i in range(600)))
    assert table["label"] == (1 if fits else -1)
    respond("data.keep", json.dumps(f"{classes}"), table["packed"])
    found = answer("data.relabel", {"source": f"{classes}", "title": "", "label": 1})
    if fits:
        assert len(call("data.picture", found["result"])["score"]["counts"]) == 200
    else:
        assert "from 2 to 200 classes" in found["errors"]["picture"]


def test_a_scene_of_version_1_still_opens():
    text = (Path(__file__).parent / "scenes/version-1-data.json").read_text("utf-8")
    score = call("data.picture", call("scenes.read", text)["state"])["score"]
    assert score["cost"]["value"] == pytest.approx(2 * 3 / 150)  # QDA gets three irises wrong


@pytest.fixture(scope="module")
def skewed():
    """The state for a file whose measurements are far from Gaussian, with one column of flags."""
    rng, lines = np.random.default_rng(0), ["a,b,flag,back,fish"]
    for i in range(600):
        a, b = np.exp(rng.normal(i % 2, 1, 2))
        back = rng.choice(["green", "brown"], p=[[0.7, 0.3], [0.3, 0.7]][i % 2])
        lines.append(f"{a:.3f},{b:.3f},{rng.integers(2)},{back},{'xy'[i % 2]}")
    table = read("\n".join(lines))
    respond("data.keep", '"skewed"', table["packed"])
    return call("data.relabel", {"source": "skewed", "title": "", "label": table["label"]})


@pytest.mark.parametrize("model", ["QDA", "RDA", "GaussianNB", "NaiveBayes"])
def test_all_of_the_view_shares_one_calibration(skewed, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state = ticking(skewed, 0, 1, 3) | {"model": model, "loss": [[0, 3], [1, 0]]}
    picture, columns, fit = call("data.picture", state), columns_of(state), fitting.fitted(state)
    assert fit.model.classifier_.calibration is not None
    risks, held = np.array([3 * columns["P(y)"], columns["P(x)"]]), columns["use"] == "held out"
    np.testing.assert_allclose(columns["risk"], risks.min(axis=0))
    paid = np.array(state["loss"])[risks.argmin(axis=0), np.arange(600) % 2][held].mean()
    assert [picture["score"]["cost"]["value"], cost_from_code(state, tmp_path)] == pytest.approx(
        [paid] * 2
    )
    rows = np.column_stack(list(fit.cells(slice(None)).values()))
    rows[:, 2:] = np.nan
    drawn = drawing._flattened(fit).classifier.predict_proba(rows[:, :2].astype(float))
    np.testing.assert_allclose(drawn, fit.model.predict_proba(rows))


def test_naive_bayes_is_drawn_however_it_reads_a_column_of_flags(skewed):
    for kept in [(2,), (0, 2), (2, 3), (0, 1, 2, 3)]:
        picture = call(
            "data.picture", ticking(skewed, *kept) | {"model": "NaiveBayes", "panel": "regions"}
        )
        assert picture["regions"].keys() & {"line", "plane"}


def test_an_errors_notes_reach_the_reader():
    coins = bd.BayesClassifier({"a": bd.Bernoulli(0.25), "b": bd.Bernoulli(0.75)})
    errors = answer("scenes.read", coins.to_json().replace("0.75", "2"))["errors"]
    assert errors["picture"].endswith("In the JSON, classes[1].density is at fault.")


def test_a_calibrated_model_opens_as_code_that_keeps_its_calibration():
    y = np.arange(600) % 2
    X = np.exp(np.random.default_rng(0).normal(y[:, None], 1))
    text = bd.QDA(calibrate=True).fit(X, y).classifier_.to_json()
    opened = call("scenes.read", text)
    slope = repr(json.loads(text)["calibration"]["log_slope"])
    assert (opened["view"], slope in opened["state"]["code"]) == ("python", True)
