"""The scene format, the presets, and opening models saved from Python."""

import ast
import json
import re
from pathlib import Path

import numpy as np
import pytest

import bayesdoc as bd
from playground.engine import respond, views
from tests.playground.calls import all_presets, answer, call, scene_text, state_of

ROOT = Path(__file__).parents[2]
SAVED = Path(__file__).parent / "scenes"


def refusal(text):
    return answer("scenes.read", text)["errors"]["picture"]


@pytest.mark.parametrize("name", all_presets())
def test_a_preset_survives_saving_and_links_to_the_book(name):
    view, preset = all_presets()[name]
    opened = call("scenes.read", scene_text(view, state_of(name)))
    assert (opened["view"], opened["state"]) == (view, state_of(name))
    assert (ROOT / "docs" / preset.chapter.partition("#")[0]).with_suffix(".md").exists()


def test_presets_have_names_of_their_own_and_the_docs_link_to_no_other():
    names = [preset.name for view in views.VIEWS for preset in views.presets(view)]
    assert len(set(names)) == len(names)
    sources = [*ROOT.glob("docs/**/*.md"), *ROOT.glob("bayesdoc/**/*.py"), ROOT / "README.md"]
    text = " ".join(path.read_text("utf-8") for path in sources)
    assert set(re.findall(r"#preset=([a-z][\w-]*)", text)) <= set(names)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("reject", {"rule": "hand", "hand": {"cuts": [6, 7], "actions": [0, 2, 1]}}),
        ("fish", {"window": [0, 20], "loss": [[0, "inf"], [1, 0]], "classes": ["鲑", "</script>"]}),
        ("fish", {"reject": {"allowed": False, "cost": 0.35}}),
        ("qdf-to-ldf", {"covariance": "shared", "whiten": True}),
        ("qdf-to-ldf", {"covariance": "spherical", "common": [2, 0, 2]}),
        ("three-fish", {"pair": [1, 2], "samples": {"shown": True, "count": 77, "seed": 3}}),
        ("triage", {"reject": {"allowed": True, "cost": 0.3}}),
    ],
)
def test_an_edited_scene_survives_saving(name, changes):
    state = state_of(name, **changes)
    assert call("scenes.read", scene_text(all_presets()[name][0], state))["state"] == state


@pytest.mark.parametrize(
    ("view", "call_name", "key", "value"),
    [
        ("one-feature", "picture", "risk", 0.1656438353),
        ("two-features", "risks", "bayesError", 0.0569231490),
    ],
)
def test_scenes_of_version_1_still_open(view, call_name, key, value):
    opened = call("scenes.read", (SAVED / f"version-1-{view}.json").read_text("utf-8"))
    assert opened["view"] == view
    assert call(f"{view}.{call_name}", opened["state"])[key] == pytest.approx(value)


def test_a_table_of_version_1_still_opens():
    opened = call("scenes.read", (SAVED / "version-1-table.json").read_text("utf-8"))
    assert opened["view"] == "table"
    assert call("table.picture", opened["state"])["test"]["riskWith"] == pytest.approx(0.54)


def test_the_problem_in_a_scene_is_the_librarys_own_json():
    saved = json.loads(scene_text("one-feature", state_of("fish")))["problem"]
    assert bd.BayesClassifier.from_json(json.dumps(saved)).predict(7.1) == "sea bass"


@pytest.mark.parametrize("kind", [bd.LDA, bd.QDA, bd.GaussianNB])
def test_a_model_of_four_features_opens_on_its_marginal(kind):
    model = kind().fit(*bd.datasets.iris()).classifier_
    opened = call("scenes.read", model.to_json())
    assert "feature 3 and feature 4" in opened["notice"]
    assert opened["state"]["covariance"] == ("shared" if kind is bd.LDA else "separate")
    why = call("two-features.picture", opened["state"] | {"query": [4.9, 1.6]})["why"]
    assert why["posteriors"] == pytest.approx(model.predict_proba([np.nan, np.nan, 4.9, 1.6]))


def test_a_model_opens_in_the_view_that_suits_it():
    X, y = bd.datasets.iris()
    line = bd.QDA().fit(X[:, :1], np.unique(y, return_inverse=True)[1]).classifier_
    opened = call("scenes.read", "\ufeff" + line.to_json())
    cuts = [region.upper for region in line.regions()[:-1]]
    assert call("one-feature.picture", opened["state"])["cuts"] == pytest.approx(cuts)
    coins = bd.BayesClassifier({1: bd.Categorical([0.5, 0.5]), 2: bd.Categorical([0.9, 0.1])})
    opened = call("scenes.read", coins.to_json())
    assert call("table.picture", opened["state"])["test"]["riskWith"] == pytest.approx(0.3)


@pytest.mark.parametrize(
    "densities",
    [
        {"a": bd.Bernoulli([0.8, 0.8]), "b": bd.Bernoulli([0.5, 0.5])},
        {k: bd.Gaussian([k, 0], 1) for k in range(7)},
    ],
)
def test_any_other_model_opens_as_code(densities):
    model = bd.BayesClassifier(densities)
    opened = call("scenes.read", model.to_json())
    assert (opened["view"], "as code" in opened["notice"]) == ("python", True)
    names = {}
    exec(opened["state"]["code"], names)
    assert names["problem"].predict_proba([1, 0]) == pytest.approx(model.predict_proba([1, 0]))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "format version 2"),
        ({"view": "os"}, "no view 'os'"),
        ({"view": "table"}, "This view needs"),
        ({"problem": None}, "This view needs"),
        ({"problem": {"format": "bayesdoc.BayesClassifier", "version": 1}}, "classes"),
        ({"settings": []}, "settings must be an object"),
        ({"settings": {"rule": ["ml"]}}, "'rule' must be one of"),
        ({"settings": {"window": [3, 1]}}, "lower end"),
        ({"settings": {"window": {"a": 1}}}, "'window' must be numbers"),
        ({"settings": {"rule": "hand", "cuts": [1], "actions": [0, 9]}}, "made by hand"),
    ],
)
def test_a_bad_scene_is_refused_with_its_cause(changes, message):
    text = json.dumps(json.loads(scene_text("one-feature", state_of("fish"))) | changes)
    assert message in refusal(text)


def test_other_text_is_refused():
    assert "not JSON" in refusal("length,species\n4,salmon")
    assert "not JSON" in refusal("[" * 100_000)
    assert "neither a scene nor a model" in refusal("[1, 2]")


def test_only_listed_functions_can_be_called():
    with pytest.raises(LookupError, match="no call"):
        respond("scenes.load", '"table"')


def test_the_engine_uses_only_the_librarys_public_names():
    for path in (ROOT / "playground/engine").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("bayesdoc"):
                assert "._" not in node.module, path
            if isinstance(node, ast.Attribute) and re.match("_[a-z]", node.attr):
                assert ast.unparse(node.value) == "self", f"{path}: {ast.unparse(node)}"
