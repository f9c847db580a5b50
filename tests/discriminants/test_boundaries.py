from itertools import pairwise

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesdoc as bd
from bayesdoc.discriminants.gaussian import nearest_mean


def line(means, variances, **options):
    return bd.BayesClassifier(dict(enumerate(map(bd.Gaussian, means, variances))), **options)


def test_the_fish_are_cut_at_seven():
    assert bd.datasets.fish().boundary("salmon", "sea bass").points.tolist() == [7]


def test_unequal_variances_give_two_cuts():
    assert_allclose(line([0, 0], [1, 4]).boundary(0, 1).points, [-1.359556, 1.359556], atol=1e-6)
    assert [region.action for region in line([0, 0], [1, 4]).regions()] == [1, 0, 1]


def test_the_parabola_of_duda_hart_and_stork():
    b = line([[3, 6], [3, -2]], [[0.5, 2], [2, 2]]).boundary(0, 1)
    assert b.quadratic[0, 1] == b.quadratic[1, 1] == 0
    solved = -np.array([b.constant, b.linear[0], b.quadratic[0, 0]]) / b.linear[1]
    assert_allclose(solved, [3.5142132048600137, -1.125, 0.1875], rtol=1e-14)
    assert b([3, 6]) > 0 > b([3, -2])


def test_the_reject_region():
    problem = line([0, 2], [1, 1], loss=bd.Loss.zero_one([0, 1]).with_reject(0.2))
    assert [region.action for region in problem.regions()] == [0, "reject", 1]
    assert_allclose(problem.regions()[1][:2], [0.306853, 1.693147], atol=1e-6)


def test_the_quadric_is_the_log_ratio_of_risks():
    rng = np.random.default_rng(0)
    roots, X = rng.normal(size=(2, 3, 6)), rng.normal(size=(20, 3))
    means, covs = rng.normal(size=(2, 3)), roots @ roots.mT
    problem = line(means, covs, priors=[0.3, 0.7], loss=bd.Loss([[0, 5], [2, 0]], rows="action"))
    p0, p1 = (stats.multivariate_normal(m, c).pdf(X) for m, c in zip(means, covs, strict=True))
    assert_allclose(problem.boundary(0, 1)(X), np.log(2 * 0.3 * p0 / (5 * 0.7 * p1)))


@pytest.mark.parametrize(
    ("problem", "action"),
    [
        (line([0, 0], [1, 1]), 0),
        (line([0, 0], [1, 1], priors=[0.4, 0.6]), 1),
        (line([0, 0], [1, 4], priors=[0.1, 0.9]), 1),
        (line([0, 5], [1, 1], priors=[0, 1]), 1),
        (line([0, 5], [1, 1], loss=bd.Loss([[0, np.inf], [1, 0]], rows="action")), 1),
        (line([0, 5], [1, 1], loss=bd.Loss([[0, 0], [0, 0]], rows="action")), 0),
    ],
)
def test_one_action_may_win_everywhere(problem, action):
    assert problem.regions() == [(-np.inf, np.inf, action)]
    assert problem.boundary(0, 1).points.size == 0


def test_nearly_equal_variances_and_large_offsets_lose_no_digits():
    variance = 1 + 1e-10
    far, near = line([1e9, 1e9 + 2], [1, variance]).boundary(0, 1).points - 1e9
    with mp.workdps(50):
        v = mp.mpf(variance)
        exact = sorted(mp.polyroots([1 / v - 1, -4 / v, 4 / v + mp.log(v)], extraprec=200))
    assert far == pytest.approx(float(exact[0]), rel=1e-14)
    assert near == pytest.approx(float(exact[1]), abs=2e-7)


@pytest.mark.parametrize("seed", range(25))
def test_regions_under_any_loss_match_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    n_classes = rng.integers(3, 7)
    means, sds = rng.normal(0, 3, n_classes), 10 ** rng.uniform(-1.5, 0.7, n_classes)
    table = rng.uniform(0, 1, (rng.integers(2, 6), n_classes))
    priors = rng.dirichlet(np.ones(n_classes))
    regions = line(means, sds**2, priors=priors, loss=bd.Loss(table, rows="action")).regions()

    def risks(x):
        logs = stats.norm(means, sds).logpdf(np.reshape(x, (-1, 1))) + np.log(priors)
        return np.exp(logs - logs.max(axis=1, keepdims=True)) @ table.T

    x = np.linspace(-40, 40, 40_001)
    found = np.array([r.action for r in regions])[np.searchsorted([r.upper for r in regions], x)]
    assert (found == risks(x).argmin(axis=1)).all()
    for left, right in pairwise(regions):
        at_cut = risks(left.upper)[0]
        assert at_cut[left.action] == pytest.approx(at_cut[right.action], rel=1e-9)


def test_a_region_too_thin_for_any_grid_is_found():
    # The middle class's posterior peaks at 0, where it only just clears the bar for accepting.
    peak = 1 / (1 + 2 * np.exp(-0.5))
    loss = bd.Loss.zero_one(range(3)).with_reject(1 - peak + 1e-12)
    middle = line([-1, 0, 1], [1, 1, 1], loss=loss).regions()[2]
    assert middle.action == 1
    assert middle.upper == pytest.approx(np.sqrt(2e-12 / (peak * (1 - peak))), rel=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: line([0, 1], [1, 1]).boundary(0, "x"), "no action 'x'"),
        (lambda: line([0, 1], [1, 1]).boundary(0, 0), "two actions"),
        (lambda: line(np.eye(2), [1, 1]).regions(), "needs one feature"),
        (lambda: line(np.eye(2), [1, 1]).boundary(0, 1).points, "needs one feature"),
        (
            lambda: line(
                np.eye(3), [1, 1, 1], loss=bd.Loss.zero_one(range(3)).with_reject(0.2)
            ).boundary(0, "reject"),
            "not a quadric",
        ),
        (lambda: bd.ldf(line([0, 1], [1, 2])), "Use bd.qdf"),
        (lambda: nearest_mean(line(np.eye(2), [[1, 2], [1, 2]])), "multiple of the identity"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def marks(p, q, **options):
    return bd.BayesClassifier({"salmon": bd.Bernoulli(p), "bass": bd.Bernoulli(q)}, **options)


@pytest.mark.parametrize("d", [1, 3])
def test_bernoulli_classes_have_a_linear_boundary(d):
    b = marks([0.8] * d, [0.5] * d).boundary("salmon", "bass")
    assert_allclose(b.linear, [1.3862943611198906] * d, rtol=1e-14)
    assert_allclose(b.constant, -2.748872195622465 * d / 3, rtol=1e-14)
    assert not b.quadratic.any()
    assert "Boundary(1.38629 x" in repr(b)


def test_a_bernoulli_boundary_is_the_log_ratio_of_the_risks():
    loss = bd.Loss([[0, 5], [1, 0]], rows="action")
    fish = marks([0.8, 0.1, 1, 0], [0.3, 0.6, 1, 0], priors=[0.7, 0.3], loss=loss)
    X = [[0, 0, 1, 0], [0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 1, 0]]
    odds = fish.predict_log_proba(X) @ [1, -1]
    assert_allclose(fish.boundary("bass", "salmon")(X), np.log(5) - odds)


@pytest.mark.parametrize("sure", [0, 1])
def test_a_certain_mark_leaves_no_linear_boundary(sure):
    with pytest.raises(ValueError, match=f"'bass' has probability {sure} in column 1"):
        marks([0.8, 0.8], [0.5, sure]).boundary("salmon", "bass")


def test_a_boundary_prints_on_one_line():
    text = repr(line([[0, 0], [0, 0]], [1, 4]).boundary(0, 1))
    assert text == "Boundary(-0.375 x1^2 - 0.375 x2^2 + 1.38629 = 0)"
    assert "x14 + ... + 10 = 0" in repr(line([[0] * 20, [1] * 20], [1, 1]).boundary(0, 1))
    assert repr(bd.datasets.fish().boundary("salmon", "sea bass")) == "Boundary(x = 7)"
