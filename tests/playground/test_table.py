"""The decision table's engine, against problems worked by hand."""

import numpy as np
import pytest

from tests.playground.calls import answer, call, state_of


def picture(name, **changes):
    return call("table.picture", state_of(name, **changes))


def test_cell_screening():
    shown = picture("screening")
    stained = shown["outcomes"][0]
    assert stained["counts"] == [400, 1800]
    assert stained["why"]["posteriors"] == pytest.approx([2 / 11, 9 / 11])
    assert stained["why"]["risks"] == pytest.approx([9 / 11, 12 / 11])
    assert shown["actions"][stained["why"]["action"]] == "flag"
    assert shown["test"].pop("actionWithout") == "pass"
    assert shown["test"] == pytest.approx(
        {"riskWithout": 0.6, "riskWith": 0.18 + 6 * 0.06, "worth": 0.06, "perfect": 0.6}
    )
    assert picture("screening", loss=[[0, 1], [4, 0]])["outcomes"][0]["why"]["action"] == 1


def test_a_test_that_changes_no_action_is_worth_nothing():
    assert picture("screening", loss=[[0, 1], [4, 0]])["test"]["worth"] == 0


def test_the_worth_of_a_test_when_mistakes_are_forbidden():
    forbidden = [[0, "inf"], ["inf", 0]]
    assert picture("screening", loss=forbidden)["test"] is None
    sure = picture("screening", loss=forbidden, likelihoods=[[1, 0], [0, 1]])["test"]
    assert (sure["riskWithout"], sure["riskWith"], sure["worth"]) == (None, 0, None)


def test_counts_are_whole_and_add_up():
    likelihoods = np.random.default_rng(0).dirichlet([1, 1, 1], 3)
    shown = picture("triage", priors=[1 / 3] * 3, likelihoods=likelihoods.tolist())
    counts = np.array([outcome["counts"] for outcome in shown["outcomes"]])
    assert counts.sum() == 10_000
    assert abs(counts - 10_000 / 3 * likelihoods.T).max() < 1.5


def test_an_outcome_that_never_happens_has_no_posterior():
    shown = picture("screening", likelihoods=[[1, 0], [1, 0]])
    assert shown["outcomes"][1] == {"name": "clear", "counts": [0, 0], "why": None}


def test_an_action_that_names_no_class_can_be_the_best():
    shown = picture("triage")
    assert "refer" in [shown["actions"][each["why"]["action"]] for each in shown["outcomes"]]


@pytest.mark.parametrize("names", [["1", "2"], ["nan", "None"], ["阳性", "<b>"]])
def test_outcomes_may_have_any_names(names):
    found, plain = picture("screening", outcomes=names), picture("screening")
    assert [each["why"] for each in found["outcomes"]] == [
        each["why"] for each in plain["outcomes"]
    ]


def test_every_bad_control_gets_its_own_message():
    state = state_of("screening", outcomes=["a", " "], actions=["go", "go"])
    errors = answer("table.picture", state | {"likelihoods": [[0.4, 0.6], [0.2, 8]]})["errors"]
    assert set(errors) == {"outcome-1", "action-1", "likelihood-1-1"}
