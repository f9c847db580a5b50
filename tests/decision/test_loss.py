import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import bayesdoc as bd

BY_ACTION = {"treat": {"ill": 0, "well": 1}, "wait": {"well": 0, "ill": 6}}
NAMES = {"classes": ["ill", "well"], "actions": ["treat", "wait"]}


@pytest.mark.parametrize(
    "loss",
    [
        bd.Loss(BY_ACTION, rows="action"),
        bd.Loss({"ill": {"treat": 0, "wait": 6}, "well": {"treat": 1, "wait": 0}}, rows="truth"),
        bd.Loss(pd.DataFrame(BY_ACTION), rows="truth"),
        bd.Loss(pd.DataFrame(BY_ACTION).iloc[::-1, ::-1], rows="truth", **NAMES),
        bd.Loss([[0, 1], [6, 0]], rows="action", **NAMES),
        bd.Loss([[0, 6], [1, 0]], rows="truth", **NAMES),
        pickle.loads(pickle.dumps(bd.Loss(BY_ACTION, rows="action"))),
    ],
)
def test_every_spelling_gives_the_same_table(loss):
    assert (loss.classes.tolist(), loss.actions.tolist()) == (NAMES["classes"], NAMES["actions"])
    assert_array_equal(loss.table(rows="action"), [[0, 1], [6, 0]])
    assert_array_equal(loss.table(rows="truth"), [[0, 6], [1, 0]])


def test_cells_may_differ_by_example():
    table = {"pay": {"fraud": [10, 500], "fine": 0}, "block": {"fraud": 0, "fine": 5}}
    loss = bd.Loss(table, rows="action").with_reject([1, 2])
    assert loss.examples == 2
    assert_array_equal(loss.table(rows="action")[1], [[500, 0], [0, 5], [2, 2]])


def test_a_loss_cannot_be_changed_from_outside():
    table = np.array([[0.0, 1], [6, 0]])
    loss = bd.Loss(table, rows="action")
    table[1, 0] = 99
    assert loss.table(rows="action")[1, 0] == 6
    with pytest.raises(ValueError, match="read-only"):
        loss.table(rows="truth")[0, 0] = 1
    with pytest.raises(AttributeError, match="cannot be changed"):
        loss.classes = ["a", "b"]


def test_an_unlabelled_square_table_takes_the_names_of_the_classes():
    loss = bd.Loss([[0, 1], [6, 0]], rows="action").with_reject(0.5)
    assert bd.decide([0.5, 0.5], loss, classes=["b", "a"]).actions.tolist() == ["b", "a", "reject"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bd.Loss([[0, 1], [1, 0]]), "rows='action'.*rows='truth'"),
        (lambda: bd.Loss([[0, np.nan], [1, 0]], rows="truth"), "loss table holds NaN"),
        (lambda: bd.Loss([[0, -np.inf], [1, 0]], rows="truth"), "-inf"),
        (lambda: bd.Loss([0, 1], rows="truth"), "must be 2-D"),
        (lambda: bd.Loss({"a": [0, 1]}, rows="truth"), "dict of dicts"),
        (lambda: bd.Loss({"a": {"x": 0, "y": 1}, "b": {"x": 1}}, rows="truth"), "'b'.*lacks.*'y'"),
        (lambda: bd.Loss(np.ones((2, 3)), rows="action", classes=["a", "b"]), "classes has 2"),
        (lambda: bd.Loss.zero_one(["a", "a"]), "classes holds 'a' 2 times"),
        (lambda: bd.Loss.zero_one("ab"), "classes must be a list"),
        (lambda: bd.Loss.zero_one([0, 1]).with_reject(-0.1), "reject cost.*0 or more"),
        (lambda: bd.Loss.zero_one([0, 1]).with_reject(np.nan), "reject cost"),
        (lambda: bd.Loss.zero_one(["accept", "reject"]).with_reject(0.1), "name="),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_losses_are_equal_when_they_say_the_same():
    loss = bd.Loss(BY_ACTION, rows="action")
    same = [pickle.loads(pickle.dumps(loss)), bd.Loss([[-0.0, 6], [1, 0]], rows="truth", **NAMES)]
    assert same == [loss, loss]
    assert len({loss, *same}) == 1
    assert loss != bd.Loss([[0, 1], [7, 0]], rows="action", **NAMES)
    assert loss != bd.Loss([[0, 1], [6, 0]], rows="action", classes=NAMES["classes"])
    assert loss != BY_ACTION
    assert bd.Loss.zero_one([0, 1]) == bd.Loss({0: {0: 0, 1: 1}, 1: {0: 1, 1: 0}}, rows="truth")
    assert bd.Loss.zero_one([0, 1]) != bd.Loss([[0, 1], [1, 0]], rows="action")


COSTS = {
    "treat": {"ill": 0, "well": 1},
    "wait": {"ill": 6, "well": 0},
    "test": {"ill": 2, "well": 3},
}


@pytest.mark.parametrize(
    ("table", "rows"),
    [(COSTS, "action"), (pd.DataFrame(COSTS), "truth"), (pd.DataFrame(COSTS).T, "action")],
)
def test_a_labelled_table_is_reordered_by_name(table, rows):
    loss = bd.Loss(table, rows=rows, classes=["well", "ill"], actions=["test", "treat", "wait"])
    assert loss.table(rows="action").tolist() == [[3, 2], [1, 0], [0, 6]]


def test_tables_for_each_example_take_their_classes_from_the_last_axis():
    loss = bd.Loss(np.arange(24).reshape(4, 3, 2), rows="action", classes=["a", "b"])
    assert bd.conditional_risk([[0, 1]] * 4, loss)[3].tolist() == [19, 21, 23]
    with pytest.raises(ValueError, match="one for each example"):
        loss.with_reject(np.ones((4, 1)))


def test_a_loss_prints_as_the_call_that_makes_it():
    loss = bd.Loss(COSTS, rows="action")
    again = eval(repr(loss), {"Loss": bd.Loss})
    assert again.table(rows="action").tolist() == [[0, 1], [6, 0], [2, 3]]
    assert (again.classes.tolist(), again.actions.tolist()) == (["ill", "well"], list(COSTS))


def with_table(loss):
    """The same loss, made to multiply by its table."""
    return loss.with_costs(loss.table(rows="action"), loss.actions)


@pytest.mark.parametrize("fees", [(), (0.3,), (np.linspace(0, 0.6, 300), np.inf, 0.4)])
@pytest.mark.parametrize("classes", ["abcde", "cadeb"])
def test_the_zero_one_loss_decides_as_its_table_does(fees, classes):
    P = np.random.default_rng(0).dirichlet(np.full(5, 0.05), 300)
    P[:2] = [0.2] * 5, [0, 0.5, 0, 0.5, 0]
    loss = bd.Loss.zero_one(list("abcde"))
    for name, fee in enumerate(fees):
        loss = loss.with_reject(fee, name)
    short, long = (bd.decide(P, each, list(classes)) for each in (loss, with_table(loss)))
    np.testing.assert_allclose(short.risks, long.risks, rtol=1e-14)
    assert short.action.tolist() == long.action.tolist()
    assert (bd.conditional_risk(P, loss, list(classes)) == short.risks).all()


def test_a_typed_or_saved_zero_one_loss_gives_the_same_digits():
    P = np.random.default_rng(0).dirichlet(np.ones(9), 50)
    built = bd.Loss.zero_one(range(9)).with_reject(0.7)
    typed = bd.Loss(1 - np.eye(9), rows="truth", classes=range(9)).with_reject(0.7)
    for loss in typed, bd.from_json(built.to_json()):
        assert loss == built == with_table(loss)
        assert (bd.decide(P, loss).risks == bd.decide(P, built).risks).all()


@pytest.mark.parametrize("table", [[[0, 1], [0, 1]], [[0, 0], [1, 1]], [[0, 1], [1, 0], [1, 2]]])
def test_a_table_that_is_nearly_zero_one_keeps_its_costs(table):
    risks = bd.conditional_risk([0.25, 0.75], bd.Loss(table, rows="action"))
    assert risks.tolist() == (np.array(table) @ [0.25, 0.75]).tolist()


def test_the_zero_one_loss_decides_among_more_classes_than_a_table_could_hold():
    K = 100_000
    P, loss = np.append(np.full(K - 1, 0.25 / (K - 1)), 0.75), bd.Loss.zero_one(range(K))
    assert bd.decide(P).action == bd.decide(P, loss).action == bd.prior_rule(P).action == K - 1
    assert bd.decide(P, loss.with_reject(0.2)).action == bd.reject_rule(P, 0.2).action == "reject"
    test = np.array([np.arange(K) < K - 1, np.arange(K) == K - 1], float)
    assert bd.value_of_information(P, test).value == pytest.approx(0.25 / (K - 1), rel=1e-4)
    with pytest.raises(ValueError, match="whole 0-1 loss table"):
        loss.table(rows="action")
