"""The Python view's engine: scenes as code, and running it."""

import json
from pathlib import Path

import numpy as np
import pytest

import bayesdoc as bd
from playground.engine import respond
from playground.engine.limits import MOST_CHARACTERS
from playground.engine.python.running import CUT
from playground.engine.python.source import source
from tests.playground.calls import all_presets, call, state_of

AWKWARD = ['"); raise SystemExit(1) #', "it's\n{x}\\", "鲑\u202e'\""]


def run(code, **more):
    return call("python.run", {"code": code, **more})


def rebuilt(code):
    namespace = {}
    exec(code, namespace)
    return json.loads(namespace["problem"].to_json())


@pytest.mark.parametrize(
    "name", [name for name, (view, _) in all_presets().items() if view != "data"]
)
def test_the_code_of_a_scene_runs_and_builds_its_problem(name):
    parts = call("scenes.write", {"view": all_presets()[name][0], "state": state_of(name)})
    code = call("python.scene_code", parts)
    found = run(code)
    assert found["error"] is None
    assert found["output"]
    if parts["problem"] is not None:
        assert found["drawing"].keys() & {"line", "plane"}
        mine, theirs = (
            bd.BayesClassifier.from_json(json.dumps(p)) for p in (rebuilt(code), parts["problem"])
        )
        X = theirs.sample(50, 0)[0]
        np.testing.assert_allclose(mine.decide(X).risks, theirs.decide(X).risks, atol=1e-12)


def test_labels_stay_text_in_code():
    densities = {label: bd.Categorical(dict.fromkeys(AWKWARD, 1 / 3)) for label in AWKWARD}
    table = [[0, np.inf, 1], [1, 0, 1], [2, 2, 0]]
    loss = bd.Loss(table, rows="action", classes=AWKWARD, actions=AWKWARD[::-1])
    problem = bd.BayesClassifier(densities, loss=loss, features=AWKWARD[:1])
    assert rebuilt(source(problem)) == json.loads(problem.to_json())


def test_output_the_last_value_and_earlier_code():
    found = run(
        "import sys\nprint(x)\nprint('b', file=sys.stderr)\nx + 1", before="print(0); x = 2"
    )
    assert found == {"output": "2\nb\n", "value": "3", "error": None, "drawing": None}
    assert "NameError" in run("x")["error"]


@pytest.mark.parametrize(
    ("code", "last"),
    [
        ("print(1)\n1 / 0", "ZeroDivisionError"),
        ("print(1)\n1 +", "SyntaxError"),
        ("print(1)\ninput()", "EOFError"),
        ("print(1)\nraise SystemExit(3)", "SystemExit"),
    ],
)
def test_a_traceback_shows_the_readers_line_and_none_of_ours(code, last):
    error = run(code)["error"]
    assert '"<your code>", line 2' in error
    assert code.split("\n")[1] in error
    assert error.splitlines()[-1].startswith(last)
    assert "running.py" not in error


def test_runaway_output_is_capped_and_sent_in_few_pieces():
    pieces = []
    request = json.dumps({"code": "for i in range(100_000): print(i)"})
    output = json.loads(respond("python.run", request, emit=pieces.append))["result"]["output"]
    assert output == "".join(f"{i}\n" for i in range(100_000))[:MOST_CHARACTERS] + CUT
    assert "".join(pieces) == output
    assert len(pieces) < 1000


@pytest.mark.parametrize(
    ("last", "kinds"),
    [
        ("bd.LDA().fit(X, y)", {"plane", "note"}),
        ("bd.GaussianNB().fit(X[:, :1], y)", {"line", "note"}),
        ("bd.TextClassifier().fit(['a b', 'c d'], [0, 1])", {"note"}),
        ("bd.LDA()", set()),
        ("bd.BayesClassifier", set()),
    ],
)
def test_what_is_drawn(last, kinds):
    found = run(f"import bayesdoc as bd\nX, y = bd.datasets.iris()\n{last}")
    assert found["error"] is None
    assert set(found["drawing"] or ()) == kinds


def test_a_scene_of_version_1_still_opens():
    text = (Path(__file__).parent / "scenes/version-1-python.json").read_text("utf-8")
    assert run(call("scenes.read", text)["state"]["code"])["value"] == "'sea bass'"


def test_a_file_of_rows_is_there_for_one_run_only(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "import pathlib\npathlib.Path('rows').read_text()"
    first = respond("python.run", json.dumps({"code": code, "file": "rows"}), data=b"mine")
    assert json.loads(first)["result"]["value"] == "'mine'"
    assert "FileNotFoundError" in run(code)["error"]
