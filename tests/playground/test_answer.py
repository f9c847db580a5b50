"""What the view "Your data" answers, and what it carries from one file to the next."""

import json

import numpy as np
import pytest

import bayesdoc as bd
from playground.engine import respond
from playground.engine.limits import MODEL_FILE, MODELS, PANELS
from tests.playground.calls import answer, call, scene_text, state_of
from tests.playground.test_data import columns_of, cost_from_code, ticking

RNG = np.random.default_rng(0)
CODES = RNG.random(340) < 0.3
Y = np.where(CODES, "ill", "well")
WORDS = np.array([["calm", "slept", "ate", "walked"], ["fever", "cough", "ate", "slept"]])
TABLE = {
    "age": RNG.normal(CODES).round(2),
    "pulse": RNG.normal(CODES).round(2),
    "ward": np.where(RNG.random(340) < 0.3 + 0.3 * CODES, "north", "south"),
    "note": np.array(
        [" ".join(RNG.choice(WORDS[int(RNG.random() < 0.3 + 0.3 * k)], 4)) for k in CODES]
    ),
}
STAKES = {"loss": [[0, 1], [4, 0]], "reject": {"allowed": True, "cost": 0.2}}
LOSS = bd.Loss(STAKES["loss"], rows="action", classes=["ill", "well"]).with_reject(0.2)


def load(order=range(300), names=(*TABLE, "state"), y=Y, before=None, unused=()):
    """Open some of the rows as a file. Those from 300 on have no label."""
    rows, described, values = np.array(order), [], []
    for name in names:
        cells = TABLE.get(name, y)[rows]
        kind = {"age": "number", "pulse": "number", "note": "text"}.get(name, "name")
        levels, codes = np.unique(cells, return_inverse=True)
        levels = None if kind == "number" else levels.tolist()
        described.append(
            {"name": name, "kind": kind, "levels": levels, "useful": name not in unused}
        )
        values.append(cells if kind == "number" else codes)
    label = next(j for j, name in enumerate(names) if name not in TABLE)
    values[label] = np.where(rows < 300, values[label], np.nan)
    packed = json.dumps(described).encode() + b"\n" + np.array(values, "<f8").tobytes()
    source = json.loads(respond("data.keep", "null", packed))["result"]
    request = {"source": source, "title": "ward.csv", "label": label, "loaded": True}
    return call("data.relabel", request | {"before": before})


def part(rows):
    return {name: cells[: len(rows)][rows] for name, cells in TABLE.items()}


def native(state, model):
    """The library's posteriors on the held-out rows, and their labels."""
    use = columns_of(state)["use"]
    y = Y[: len(use)]
    model.fit(part(use == "fitted"), y[use == "fitted"])
    return model.predict_proba(part(use == "held out")), y[use == "held out"]


def auto():
    return bd.AutoClassifier(loss=LOSS, categorical=["ward"], text=["note"])


def test_the_answer_and_its_checks_are_those_of_evaluate():
    state = load() | STAKES
    picture, (P, y) = call("data.picture", state), native(state, auto())
    report, score = bd.evaluate(y, P, LOSS, positive="ill"), picture["score"]
    assert [score["cost"]["value"], *score["cost"]["interval"]] == pytest.approx(
        [report.cost, *report.interval]
    )
    assert score["nothing"]["action"] == report.baseline_action
    assert score["nothing"]["value"] == pytest.approx(report.baseline)
    assert score["promised"] == pytest.approx(report.promised)
    assert score["beyondNothing"]["value"] == pytest.approx(report.compare().difference)
    checks = picture["checks"]
    assert checks["reliability"]["observed"] == pytest.approx(report.reliability(5).observed)
    assert checks["benefit"]["model"] == pytest.approx(report.decision_curve().net_benefit)
    assert checks["benefit"]["yours"] == pytest.approx(1 / (1 + 4), abs=0.0011)


def test_more_classes_get_the_error_against_review_or_the_curve_of_one():
    assert call("data.picture", state_of("iris"))["checks"]["rejections"]["error"][-1] == 0
    one = call("data.picture", state_of("iris", positive="setosa"))["checks"]["benefit"]
    assert one["model"][49] == pytest.approx(1 / 3)


def test_the_limit_binds_each_group_of_rows_and_the_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state = load(range(340)) | STAKES | {"limit": {"on": True, "share": 0.1}}
    columns, score = columns_of(state), call("data.picture", state)["score"]
    for use in ("held out", "fitted", "no label"):
        rows = columns["use"] == use
        P = np.column_stack([columns["P(ill)"], columns["P(well)"]])[rows]
        best = bd.decide(P, LOSS, capacity={"reject": int(rows.sum()) // 10}).action
        assert columns["decision"][rows].tolist() == best.tolist()
        assert (best == "reject").sum() == rows.sum() // 10
    assert score["nothing"]["action"] != "reject"
    assert cost_from_code(state, tmp_path) == pytest.approx(score["cost"]["value"])
    refused = answer("data.picture", state | {"limit": {"on": True, "share": 2}})
    assert refused["errors"].keys() == {"limit"}

    free = columns_of(state | {"limit": {"on": False, "share": None}})["decision"]
    row = int(np.flatnonzero(free != columns["decision"])[-1])
    shown = call("data.picture", state | {"panel": "row", "row": row + 1})["row"]
    assert (shown["action"], shown["why"]["action"]) == (columns["decision"][row], 2)


def test_a_row_is_explained_as_the_library_does():
    state, model = load(range(340)) | STAKES | {"panel": "row"}, auto()
    native(state, model)
    shown = call("data.picture", state)["row"]
    why = model.explain({name: cells[300] for name, cells in TABLE.items()})
    assert (shown["row"], shown["truth"], shown["action"]) == (301, None, why.action)
    assert {each["name"]: each["weight"] for each in shown["weights"]} == pytest.approx(
        dict(why.top_features())
    )
    p = dict(zip(why.classes, why.posteriors, strict=True))
    total = shown["rest"] + sum(each["weight"] for each in shown["weights"])
    assert total == pytest.approx(np.log(p[why.rivals[0]] / p[why.rivals[1]]))
    mistake = call("data.picture", state | {"row": shown["nextMistake"]})["row"]
    assert mistake["action"] not in (mistake["truth"], "reject")


def test_models_are_compared_row_by_row_and_no_cost_refits_them(monkeypatch):
    state, steps = load() | STAKES | {"panel": "models", "seed": 1}, []
    found = json.loads(respond("data.picture", json.dumps(state), emit=steps.append))["result"]
    shares = [json.loads(step)["share"] for step in steps]
    assert shares == sorted(shares)
    assert len(set(shares)) > 2 * len(MODELS)
    rivals = {each["model"]: each for each in found["models"]}
    ours, y = native(state, auto())
    held = columns_of(state)["use"] == "held out"
    X = np.column_stack([TABLE["age"], TABLE["pulse"]])[:300]
    theirs = bd.LDA(loss=LOSS).fit(X[~held], Y[:300][~held]).predict_proba(X[held])
    comparison = bd.evaluate(y, theirs, LOSS).compare(bd.evaluate(y, ours, LOSS))
    assert rivals["LDA"]["beyond"]["interval"] == pytest.approx(list(comparison.interval))
    assert [rivals[name]["columns"] for name in MODELS] == [4, 2, 2, 2, 2, 4, 1]

    for name in MODELS:
        monkeypatch.setattr(getattr(bd, name), "fit", None)
    changed = state | {"loss": [[0, 9], [1, 0]], "limit": {"on": True, "share": 0.05}}
    assert call("data.picture", changed)["models"] != found["models"]


@pytest.mark.parametrize("model", MODELS)
def test_each_model_fills_every_panel_and_its_file_opens(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state = load() | STAKES | {"model": model}
    assert all(call("data.picture", state | {"panel": panel})[panel] for panel in PANELS)
    text = call("data.model_file", state)
    X = TABLE["note"] if model == "TextClassifier" else TABLE
    assert bd.from_json(text).predict(X)[:300].tolist() == columns_of(state)["decision"].tolist()
    opened = call("scenes.read", text)
    assert opened["beside"]
    assert "north" not in opened["state"]["code"]
    request = json.dumps({"code": opened["state"]["code"], "file": MODEL_FILE})
    assert json.loads(respond("python.run", request, text.encode()))["result"]["value"].startswith(
        model
    )


def test_a_longer_file_keeps_the_settings_the_split_and_the_decisions():
    choices = {"model": "NaiveBayes", "equalPriors": True, "seed": 3, "heldOut": 0.4}
    before = ticking(load(), 0, 2, 3) | STAKES | choices | {"limit": {"on": True, "share": 0.2}}
    order = [*range(300, 320), *range(300), *range(320, 340)]
    after = load(order, ("state", "note", "pulse", "age", "ward"), before=before, unused=["pulse"])
    assert after["source"] != before["source"] == load(unused=["age"])["source"]
    assert all(after[key] == before[key] for key in [*STAKES, *choices, "limit"])
    assert [each["name"] for each in after["columns"][1:] if not each["ticked"]] == ["pulse"]
    assert after["carried"].startswith(
        "Carried over from ward.csv: the label, the model, the ticks"
    )
    old, new = columns_of(before), columns_of(after)
    assert all(old[name].tolist() == new[name][20:320].tolist() for name in ("use", "decision"))


def test_costs_follow_the_names_of_the_classes_and_no_other_table():
    before = load() | STAKES
    after = load(y=np.where(np.arange(340) % 9, Y, "away"), before=before, unused=["age"])
    assert after["loss"] == [[0, 1, 1], [1, 0, 1], [1, 4, 0]]
    assert after["carried"].endswith("A mistake with a new class costs 1: 'away'.")
    assert not after["columns"][0]["ticked"]
    assert "the ticks" not in after["carried"]
    other = load(names=("age", "outcome"), before=before)
    assert (other["carried"], other["loss"]) == (None, [[0, 1], [1, 0]])


def test_the_new_settings_are_optional_in_a_scene():
    bare = json.dumps({"format": "bayesdoc-scene", "version": 1, "view": "data"})
    state = call("scenes.read", bare)["state"]
    assert (state["model"], state["panel"], state["limit"]["on"]) == ("LDA", "regions", False)
    state = state_of("iris", limit={"on": True, "share": 0.3}, positive="setosa", row=7)
    assert call("scenes.read", scene_text("data", state))["state"] == state
