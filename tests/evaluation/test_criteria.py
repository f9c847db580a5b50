"""Loss functions and their means, against scikit-learn's metrics."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import bayesdoc as bd

RNG = np.random.default_rng(0)
NAMES = np.array(["bass", "cod", "salmon"])
Y, SAID = RNG.choice(NAMES, size=(2, 200))
P, SCORES = RNG.dirichlet(np.ones(3), 200), 2 * RNG.normal(size=200)
TWO = np.where(Y == "cod", "bass", Y)


@pytest.mark.parametrize(
    ("y", "predicted", "ours", "theirs"),
    [
        (Y, SAID, None, metrics.zero_one_loss),
        (Y, SAID, bd.Loss.zero_one(NAMES[::-1]), metrics.zero_one_loss),
        (Y, P, bd.cross_entropy_loss, metrics.log_loss),
        (Y, P, bd.squared_loss, metrics.brier_score_loss),
        (P[:, 0], SCORES[:, None], bd.squared_loss, metrics.mean_squared_error),
        (TWO, SCORES, bd.hinge_loss, metrics.hinge_loss),
        (P[:, 0], SCORES, lambda y, a: abs(y - a), metrics.mean_absolute_error),
    ],
)
def test_means_match_scikit_learn(y, predicted, ours, theirs):
    expected = theirs(y, predicted)
    assert bd.empirical_risk(y, predicted, ours) == pytest.approx(expected)
    penalised = bd.structural_risk(y, predicted, ours, complexity=3, strength=0.5)
    assert penalised == pytest.approx(expected + 1.5)


@pytest.mark.parametrize("loss", [bd.cross_entropy_loss, bd.squared_loss])
def test_columns_are_matched_by_label_and_left_alone(loss):
    kept = P.copy()
    expected = pytest.approx(bd.empirical_risk(Y, kept, loss))
    assert bd.empirical_risk(Y, pd.DataFrame(P[:, ::-1], columns=NAMES[::-1]), loss) == expected
    assert bd.empirical_risk(Y, P[:, ::-1], loss, classes=NAMES[::-1]) == expected
    assert (kept == P).all()


def test_a_loss_table_charges_the_action_taken():
    loss = bd.Loss({"treat": {"ill": 0, "well": 1}, "wait": {"ill": 6, "well": 0}}, rows="action")
    assert bd.empirical_risk(["ill", "well", "well"], ["wait", "treat", "wait"], loss) == 7 / 3
    per_example = bd.Loss([[[0, 2], [1, 0]], [[0, 8], [4, 0]]], rows="action")
    assert bd.empirical_risk(["b", "a"], ["a", "b"], per_example) == 3


def test_edges():
    assert bd.cross_entropy_loss([0, 1], [[1, 0], [1, 0]]).tolist() == [0, np.inf]
    assert bd.zero_one_loss([1, "a", 2], ["1", "a", 2.0]).tolist() == [1, 0, 0]
    assert bd.hinge_loss([1, 1], [0.25, 3]).tolist() == [0.75, 0]
    assert bd.hinge_loss(["a"], [3], classes=["b", "a"]).tolist() == [0]
    assert bd.empirical_risk([-1, -1], [1e308, 1e308], bd.hinge_loss) == 1e308


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Y, SAID[1:]), "200 labels"),
        (([], []), "at least one"),
        ((Y, P[:, 0]), "fractions"),
        ((Y, SAID, np.eye(3)), "rows="),
        ((Y, SAID, "hinge"), "bd.hinge_loss"),
        ((Y, SAID, bd.Loss.zero_one(NAMES[:2])), "salmon"),
        ((TWO, P, bd.cross_entropy_loss), "classes="),
        ((TWO, P[:, 0], bd.cross_entropy_loss), "column_stack"),
        ((Y, np.log(P), bd.cross_entropy_loss), "np.exp"),
        ((Y, SCORES, bd.hinge_loss), "2 classes"),
        ((TWO, TWO, bd.hinge_loss), "scores holds text"),
        ((Y, SAID, lambda y, a: [np.nan]), "NaN"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        bd.empirical_risk(*arguments)


def test_a_negative_strength_is_refused():
    with pytest.raises(ValueError, match="strength"):
        bd.structural_risk(Y, SAID, complexity=1, strength=-1)


def test_positions_in_place_of_labels_are_not_scored_as_all_wrong():
    for y, predicted in [(["ill", "well"], [0, 1]), ([0, 1], ["0", "1"])]:
        with pytest.raises(ValueError, match="not their positions"):
            bd.empirical_risk(y, predicted)
    assert bd.empirical_risk([0, 1], ["reject", "reject"]) == 1
