"""Limits on actions, and a decision as a table."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayesdoc as bd

LOSS = bd.Loss(
    [[10, 0], [0, 4], [1, 1]],
    rows="action",
    classes=["bad", "good"],
    actions=["allow", "block", "review"],
)
P = [[p, 1 - p] for p in (0.5, 0.3, 0.1, 0.02)]


@pytest.mark.parametrize("room", [1, np.int64(1), 0.25, 0.49])
def test_room_for_one_review(room):
    decision = bd.decide(P, LOSS, capacity={"review": room})
    assert decision.action.tolist() == ["block", "review", "allow", "allow"]
    assert_allclose([decision.risk.sum(), decision.prices["review"]], [4.2, 1])


@pytest.mark.parametrize("capacity", [{}, {"review": 1.0}, {"review": 2}, {"review": 10**30}])
def test_a_limit_that_is_not_reached_changes_nothing(capacity):
    decision = bd.decide(P, LOSS, capacity=capacity)
    assert_array_equal(decision.index, bd.decide(P, LOSS).index)
    assert decision.prices == dict.fromkeys(capacity, 0)


@pytest.mark.parametrize("share", [0.29, np.float32(0.29)])
def test_equal_rows_fill_a_share_from_the_top(share):
    decision = bd.decide([[0.3, 0.7]] * 100, LOSS, capacity={"review": share})
    assert decision.action.tolist() == ["review"] * 29 + ["block"] * 71


def test_one_example_and_none():
    assert bd.decide(P[0], LOSS, capacity={"review": 0}).action == "block"
    assert not len(bd.decide(np.empty((0, 2)), LOSS, capacity={"review": 0.5}).action)


@pytest.mark.parametrize("capacity", [{0: 1}, {0: 1, 1: 1}])
def test_a_row_with_no_finite_action_takes_no_place_from_another(capacity):
    loss = bd.Loss([[np.inf, 0], [np.inf, 1]], rows="action")
    assert bd.decide([[1, 0], [0, 1]], loss, capacity=capacity).index.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("capacity", "message"),
    [
        (0.05, "must be a dict"),
        ({"reveiw": 1}, "no action .* 'reveiw'"),
        *[({"review": bad}, "whole number") for bad in (50.0, -1, True, np.nan, "5%", None)],
        ({"allow": 1, "block": 1, "review": 1}, "leaves no action"),
    ],
)
def test_a_bad_capacity_is_refused(capacity, message):
    with pytest.raises(ValueError, match=message):
        bd.decide(P, LOSS, capacity=capacity)


@pytest.mark.parametrize("package", ["pandas", "polars"])
def test_a_decision_turns_into_a_table(package):
    frame, decision = pytest.importorskip(package).DataFrame, bd.decide(P, LOSS)
    for table in frame(decision), frame(decision.to_dict()):
        assert list(table.columns) == ["action", "risk", "risk_allow", "risk_block", "risk_review"]
        assert list(table["action"]) == decision.action.tolist()
        assert_array_equal(table["risk_block"], decision.risks[:, 1])
    assert frame(bd.decide(P[0], LOSS)).shape == (1, 5)
    mixed = bd.reject_rule([[1, 0]] * 200 + [[0.5, 0.5]], 0.1)
    assert list(frame(mixed)["action"])[-2:] == ["0", "reject"]


@pytest.mark.parametrize("digits", [1, 16])
@pytest.mark.parametrize("shares", [(0.2, 0.25), (0.001, 0.9), (0.2, 0.3, 0.25, 0.25), (0.0, 0.1)])
def test_the_prices_prove_that_a_long_table_is_shared_out_best(shares, digits):
    rng = np.random.default_rng(0)
    P = rng.dirichlet(np.ones(4), 30_000).round(digits) + 1e-9
    P = (P / P.sum(axis=1, keepdims=True))[P[:, 0].argsort()]
    loss = bd.Loss(rng.random((4, 4)) / 2 + 1 - np.eye(4), rows="action")
    decision = bd.decide(P, loss, capacity=dict(enumerate(shares)))
    prices, places = np.zeros(4), np.multiply(shares, len(P)).round()
    prices[: len(shares)] = list(decision.prices.values())
    assert (np.bincount(decision.index, minlength=4)[: len(shares)] <= places).all()
    # No assignment within the limits has a total risk below this bound, whatever the prices.
    bound = (decision.risks + prices).min(axis=1).sum() - prices[: len(shares)] @ places
    assert decision.risk.sum() == pytest.approx(bound, rel=1e-12)
