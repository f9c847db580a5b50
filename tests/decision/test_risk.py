from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayesdoc as bd

SCREENING = bd.Loss({"wait": {"well": 0, "ill": 6}, "treat": {"well": 1, "ill": 0}}, rows="action")


def test_cell_screening():
    posterior = bd.posterior({"well": 0.2, "ill": 0.4}, {"well": 0.9, "ill": 0.1})
    assert_allclose(bd.conditional_risk(posterior, SCREENING), [12 / 11, 9 / 11])
    assert bd.decide(posterior).action == "well"
    assert bd.decide(posterior, SCREENING).action == "treat"


def test_more_actions_than_classes():
    loss = bd.Loss([[0, 1, 1, 0.6], [2, 0, 1, 0.6], [10, 5, 0, 0.6]], rows="truth")
    decision = bd.decide([0.4, 0.35, 0.25], loss)
    assert_allclose(decision.risks, [3.2, 1.65, 0.75, 0.6])
    assert (decision.index, decision.risk) == (3, pytest.approx(0.6))


@pytest.mark.parametrize("per_example", [False, True])
@pytest.mark.parametrize(("n", "classes", "actions"), [(30_001, 3, 4), (700, 20, 300), (0, 2, 2)])
def test_agrees_with_the_literal_sum(n, classes, actions, per_example):
    rng = np.random.default_rng(n)
    P = rng.dirichlet(np.ones(classes), n)
    table = rng.normal(size=(n, classes, actions) if per_example and n else (classes, actions))
    expected = (P[:, :, None] * table).sum(axis=1)
    P.setflags(write=False)
    decision = bd.decide(P, bd.Loss(table, rows="truth"))
    assert_allclose(decision.risks, expected, atol=1e-13)
    assert_allclose(decision.risk, expected.min(axis=1), atol=1e-13)
    assert_array_equal(decision.action, expected.argmin(axis=1))


def test_infinite_loss_on_an_impossible_class_is_free():
    loss = bd.Loss([[np.inf, 0], [1, 0]], rows="truth")
    decision = bd.decide([[0, 1], [1e-300, 1]], loss)
    assert_array_equal(decision.risks, [[1, 0], [np.inf, 0]])
    assert_array_equal(decision.index, [1, 1])


def test_ties_go_to_the_first_action_even_after_rounding():
    tenths = [(a, b, 10 - a - b) for a in range(11) for b in range(11 - a)]
    for cost in range(1, 8):
        loss = bd.Loss.zero_one(range(3)).with_reject(cost / 10)
        exact = [[1 - Fraction(p, 10) for p in row] + [Fraction(cost, 10)] for row in tenths]
        expected = [risks.index(min(risks)) for risks in exact]
        assert bd.decide(np.array(tenths) / 10, loss).index.tolist() == expected


def test_a_reject_listed_first_still_loses_ties():
    loss = bd.Loss([[0.5, 0.5], [0, 1], [1, 0]], rows="action", actions=["reject", "a", "b"])
    assert bd.decide([0.5, 0.5], loss).action == "a"


def test_unlabelled_columns_need_classes_unless_the_loss_is_sorted():
    with pytest.raises(ValueError, match="classes="):
        bd.decide([[0.1, 0.9]], SCREENING)
    assert bd.decide([0.1, 0.9], SCREENING, classes=["ill", "well"]).action == "wait"
    assert bd.decide([0.1, 0.9], SCREENING, classes=["well", "ill"]).action == "treat"


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame])
def test_labelled_columns_are_matched(table):
    P = table({"ill": [0.1, 0.9], "well": [0.9, 0.1]})
    assert bd.decide(P, SCREENING).action.tolist() == ["wait", "treat"]
    assert bd.decide(P, SCREENING, classes=["well", "ill"]).action.tolist() == ["wait", "treat"]


@pytest.mark.parametrize("classes", [["a", "b"], [3, 7], [False, True], [(0, 1), (2, 3)], [1, "x"]])
def test_labels_come_back_whole_and_in_their_own_type(classes):
    loss = bd.Loss.zero_one(classes).with_reject(0.2, name="refer to human")
    actions = bd.decide([[1, 0], [0, 1], [0.5, 0.5]], loss, classes).action.tolist()
    expected = [*classes, "refer to human"]
    assert (actions, list(map(type, actions))) == (expected, list(map(type, expected)))


def test_float32_probabilities_are_accepted():
    P = np.random.default_rng(0).dirichlet(np.ones(200), 100).astype(np.float32)
    assert_array_equal(bd.decide(P).index, P.argmax(axis=1))


@pytest.mark.parametrize(
    ("P", "loss", "message"),
    [
        ([[0.5, 0.5], [np.nan, np.nan]], None, "Row 1 of probabilities holds NaN"),
        (np.log([[0.3, 0.7]]), None, "log probabilities, pass np.exp"),
        ([[0.3, 0.3]], None, "sums to 0.6"),
        ([0.1, 0.2, 0.7], bd.Loss.zero_one([0, 1]), "one column for each of the 2"),
        ([0.3, 0.7], np.eye(2), r"wrap it as bd.Loss\(table, rows="),
        ([[0.3, 0.7]], bd.Loss(np.ones((3, 2, 2)), rows="truth"), "tables for 3 examples"),
        ({"ill": 0.3, "dead": 0.7}, SCREENING, r"loss lacks \['dead'\]"),
    ],
)
@pytest.mark.parametrize("function", [bd.decide, bd.conditional_risk])
def test_bad_input_is_named(function, P, loss, message):
    with pytest.raises(ValueError, match=message):
        function(P, loss)


@pytest.mark.parametrize(
    ("bad", "cause"), [([0.5, 0.6], "sums to 1.1"), ([-1, 2], "has a negative")]
)
def test_the_first_bad_row_is_named(bad, cause):
    with pytest.raises(ValueError, match=f"Row 2 of probabilities {cause}"):
        bd.decide([[0.5, 0.5], [0, 1], bad, [0.2, 0.2]])
