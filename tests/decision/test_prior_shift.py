"""Labels, bad input and hard cases for shifting and estimating priors."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import special

import bayesdoc as bd
from bayesdoc._core.errors import ConvergenceWarning

OLD, NEW = {"well": 0.5, "ill": 0.5}, {"ill": 0.1, "well": 0.9}
TABLE = {"well": [0.2, 0.5, 0.9], "ill": [0.8, 0.5, 0.1]}
ROWS = np.column_stack([TABLE["ill"], TABLE["well"]])
ILL = [4 / 13, 0.1, 1 / 82]


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame])
def test_labelled_input_gives_labelled_output(kind):
    shifted = bd.shift_priors(kind(TABLE), OLD, NEW)
    assert type(shifted) is kind
    assert_allclose(shifted["ill"], ILL)
    assert_allclose(bd.shift_priors(kind(TABLE), OLD, [0.1, 0.9], ["ill", "well"])["ill"], ILL)
    estimate = bd.estimate_priors(kind(TABLE), OLD)
    assert type(estimate) is (pd.Series if kind is pd.DataFrame else dict)
    assert estimate["ill"] == pytest.approx(bd.estimate_priors(ROWS, [0.5, 0.5])[0])


def test_unlabelled_columns_are_never_matched_to_unsorted_labels_by_guess():
    with pytest.raises(ValueError, match="classes="):
        bd.shift_priors(ROWS, OLD, NEW)
    assert_allclose(bd.shift_priors(ROWS, OLD, NEW, classes=["ill", "well"])[:, 0], ILL)
    assert_allclose(bd.shift_priors(ROWS, [0.5, 0.5], NEW)[:, 0], ILL)


def test_float32_is_worked_in_float64_and_left_unchanged():
    rows = np.random.default_rng(0).dirichlet(np.ones(5), 1000).astype(np.float32)
    rows.setflags(write=False)
    old, new = np.float32([0.1, 0.2, 0.3, 0.3, 0.1]), np.full(5, 0.2)
    assert_allclose(bd.shift_priors(rows, old, new).sum(axis=1), 1, rtol=1e-14)
    assert_allclose(bd.estimate_priors(rows, old), bd.estimate_priors(rows.tolist(), old.tolist()))


def test_zero_and_tiny_priors():
    assert bd.shift_priors([0.5, 0.5, 0], [0.5, 0.5, 0], [1, 0, 0]).tolist() == [1, 0, 0]
    assert bd.shift_priors([0.5, 0.5], [1e-320, 1], [0.5, 0.5])[0] == 1
    sure = np.eye(3)[[0, 0, 0, 1]]
    for old in ([0.5, 0.5, 0], [1e-320, 1, 0], [1e-320, 1e-320, 1]):
        assert_allclose(bd.estimate_priors(sure, old), [0.75, 0.25, 0], atol=1e-10)


def test_probabilities_that_say_nothing_leave_the_priors_alone():
    assert_allclose(bd.estimate_priors([[0.3, 0.7]] * 5, [0.3, 0.7]), [0.3, 0.7])


def test_overlapping_and_absent_classes_reach_the_maximum():
    rng = np.random.default_rng(0)
    for _ in range(60):
        K, n, spread = rng.choice([2, 5, 40]), rng.choice([1, 50, 1000]), rng.choice([0.01, 1, 9])
        means, old = rng.normal(size=K).round(1) * spread, rng.dirichlet(np.ones(K))
        x = rng.choice(means, n, p=rng.dirichlet(np.full(K, 0.2))) + rng.normal(size=n)
        likelihoods = special.softmax(-0.5 * (x[:, None] - means) ** 2, axis=1)
        q = bd.estimate_priors(bd.posterior(likelihoods, old), old, max_iter=80)
        assert (likelihoods / (likelihoods @ q)[:, None]).mean(axis=0).max() < 1 + 1e-9


def test_running_out_of_rounds_is_reported():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert bd.estimate_priors(ROWS, [0.5, 0.5], max_iter=2).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bd.shift_priors(TABLE, [1, 0], NEW), "class 'ill' a prior of 0"),
        (lambda: bd.shift_priors([0, 1], [0.5, 0.5], [1, 0]), "Row 0.*new gives a prior of 0"),
        (lambda: bd.shift_priors(np.log(ROWS), None, None), "log probabilities"),
        (lambda: bd.shift_priors(ROWS, [2, 2], None), "old must sum to 1"),
        (lambda: bd.shift_priors(ROWS, None, None, classes=["a"]), "one column for each"),
        (lambda: bd.estimate_priors([0.5, 0.5], None), "a row for each"),
        (lambda: bd.estimate_priors([[np.nan, 1]], None), "NaN"),
        (lambda: bd.estimate_priors([[0, 1]], [1, 0]), "old gives a prior of 0"),
        (lambda: bd.estimate_priors(ROWS, None, max_iter=0), "max_iter"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_ratios_of_priors_may_span_more_than_a_float():
    shifted = bd.shift_priors([[1, 0], [0, 1]], [1, 1e-250], [1e-250, 1])
    assert shifted.tolist() == [[1, 0], [0, 1]]


def test_one_round_of_em_is_the_mean_posterior():
    with pytest.warns(bd.ConvergenceWarning):
        priors = bd.estimate_priors([[0.9, 0.1], [0.4, 0.6]], [0.5, 0.5], max_iter=1)
    assert priors == pytest.approx([0.65, 0.35])


@pytest.mark.parametrize(("share", "gap"), [(0.1, 1.5), (0.012, 8)])
def test_the_interval_of_a_prior_covers(share, gap):
    rng, held = np.random.default_rng(0), 0
    for _ in range(150):
        p = 1 / (1 + np.exp(gap**2 / 2 - gap * rng.normal(gap * (rng.random(300) < share))))
        _, low, high = bd.estimate_priors(np.column_stack([1 - p, p]), [0.5, 0.5], level=0.95)
        held += low[1] <= share <= high[1]
    assert held >= 138  # 95%, less the luck of 150 trials


def test_the_interval_keeps_the_estimate_and_its_labels():
    given, old = {"a": [0.5] * 9, "b": [0.5] * 9, "c": [0] * 9}, [0.5, 0.5, 0]
    priors, low, high = bd.estimate_priors(given, old, level=0.9)
    assert priors == bd.estimate_priors(given, old)
    assert (low, high) == ({"a": 0, "b": 0, "c": 0}, {"a": 1, "b": 1, "c": 0})
    with pytest.raises(ValueError, match="level"):
        bd.estimate_priors(given, old, level=90)
    with pytest.raises(ValueError, match="up to 50 classes"):
        bd.estimate_priors(np.eye(51), None, level=0.9)
