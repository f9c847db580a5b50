"""What a test is worth."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesdoc as bd

pd = pytest.importorskip("pandas")

LOSS = bd.Loss({"treat": {"ill": 0, "well": 1}, "wait": {"ill": 6, "well": 0}}, rows="action")
PRIORS, PLAIN = {"ill": 0.1, "well": 0.9}, [[0.9, 0.2], [0.1, 0.8]]
NAMED = {"well": {"+": 0.2, "-": 0.8}, "ill": {"-": 0.1, "+": 0.9}}


@pytest.mark.parametrize(
    ("priors", "test", "classes", "outcomes"),
    [
        ([0.1, 0.9], PLAIN, None, [0, 1]),
        (PRIORS, PLAIN, None, [0, 1]),
        (PRIORS, {"well": [0.2, 0.8], "ill": [0.9, 0.1]}, None, [0, 1]),
        (PRIORS, NAMED, None, "+-"),
        (pd.Series(PRIORS), pd.DataFrame(NAMED), None, "+-"),
        (PRIORS, {name: pd.Series(each) for name, each in NAMED.items()}, None, "+-"),
        ([0.1, 0.9], NAMED, ["ill", "well"], "+-"),
    ],
)
def test_the_screening_test(priors, test, classes, outcomes):
    found = bd.value_of_information(priors, test, LOSS, classes)
    figures = [found.risk_without, found.risk_with, float(found), found.perfect]
    assert_allclose(figures, [0.6, 0.24, 0.36, 0.6])
    assert found.actions == dict(zip(outcomes, ["treat", "wait"], strict=True))


def test_a_test_that_changes_no_action_is_worth_nothing():
    assert bd.value_of_information([0.7, 0.3], PLAIN, LOSS).value == 0


def test_impossible_outcomes_and_infinite_losses():
    loss = bd.Loss([[0, 1], [np.inf, 0]], rows="action")
    found = bd.value_of_information("equal", [[1, 0.2], [0, 0.8], [0, 0]], loss)
    assert_allclose([found.value, found.perfect], [0.4, 0.5])
    assert found.actions == {0: 0, 1: 1}


@pytest.mark.parametrize(
    ("test", "loss", "message"),
    [
        (np.transpose(PLAIN), LOSS, "class 'ill' sum to 1.1"),
        ([0.9, 0.2], LOSS, "every outcome"),
        ([[np.nan, 0.2], [0.1, 0.8]], LOSS, "no NaN"),
        (np.eye(3), LOSS, "each of the 2 classes"),
        (PLAIN, LOSS.with_reject([1, 2]), "one table per example"),
        (PLAIN, bd.Loss.zero_one(["well", "ill"]), "classes="),
        (PLAIN, bd.Loss([[0, np.inf], [np.inf, 0]], rows="action"), "infinite risk"),
    ],
)
def test_bad_input_is_refused(test, loss, message):
    with pytest.raises(ValueError, match=message):
        bd.value_of_information([0.1, 0.9], test, loss)
