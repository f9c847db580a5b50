"""The regions of many actions agree with comparing them in turn, and with the decisions."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

import bayesdoc as bd
from bayesdoc.discriminants.regions import search
from bayesdoc.discriminants.regions.crossings import gaussian_sums
from bayesdoc.discriminants.regions.envelope import envelope
from bayesdoc.discriminants.regions.partition import partition


def draw(kind, K, rng):
    means, variances = rng.normal(0, K / 3, K), rng.uniform(0.2, 3, K)
    if kind == "shared":
        variances[:] = 2
    if kind == "repeated":
        means, variances = rng.integers(0, 4, K), rng.choice([1, 4], K)
    if kind == "scales":
        variances = 10 ** rng.uniform(-6, 6, K)
    densities = [bd.Gaussian(m, v) for m, v in zip(means, variances, strict=True)]
    if kind == "mixtures":
        densities[::2] = [bd.GaussianMixture([0.3, 0.7], [0, m], [1, 0.5]) for m in means[::2]]
    priors = rng.dirichlet(np.ones(K)) * (np.arange(K) != 1)
    priors = None if kind == "repeated" else priors / priors.sum()
    return bd.BayesClassifier(dict(enumerate(densities)), priors)


@pytest.mark.parametrize("kind", ["any", "shared", "repeated", "scales", "mixtures"])
@pytest.mark.parametrize("K", [2, 7, 10])
def test_the_envelope_is_the_partition(kind, K):
    rng = np.random.default_rng(K)
    problem = draw(kind, K, rng)
    sums = gaussian_sums(problem.class_densities, np.zeros(1), np.ones((1, 1)))
    curves = sums.on_line(np.array([np.zeros(K), rng.normal(size=K)])[:, sums.owners])
    shuffled = bd.Loss.zero_one(rng.permutation(K)).for_classes(problem.classes)
    table = bd.Loss(rng.integers(0, 4, (K + 1, K)), rows="action")
    for loss in problem.loss, shuffled.with_reject(0.5, "ask").with_reject(0.3), table:
        found, expected = (f(curves, problem.priors, loss) for f in (envelope, partition))
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("cost", [None, 0.6])
def test_a_thousand_classes_need_no_table(cost):
    rng = np.random.default_rng(0)
    problem = draw("any", 1000, rng)
    if cost:
        problem = problem.replace(loss=problem.loss.with_reject(cost, -1))
    tracemalloc.start()
    lower, _, actions = np.array(problem.regions()).T
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert "costs" not in vars(problem.loss)
    x = np.concatenate([rng.normal(0, 400, 1000), lower[1:] - 1e-6, lower[1:] + 1e-6])
    np.testing.assert_array_equal(actions[lower.searchsorted(x) - 1], problem.predict(x))


def test_the_error_of_evenly_spaced_classes():
    problem = bd.BayesClassifier({k: bd.Gaussian(3 * k, 1) for k in range(2000)})
    error = bd.bayes_error(problem)
    assert abs(error - 2 * 1999 / 2000 * stats.norm.sf(1.5)) <= error.uncertainty < 1e-11


@pytest.mark.parametrize("kind", ["any", "repeated", "scales"])
def test_the_error_is_that_of_the_confusion_table(kind):
    problem = draw(kind, 200, np.random.default_rng(1))
    error, table = bd.bayes_error(problem), bd.confusion(problem)
    assert abs(error - table.error) <= error.uncertainty + table.error.uncertainty < 1e-9


def test_many_classes_of_another_shape_are_searched_together():
    problem = bd.BayesClassifier({k: bd.StudentT(2 * k, 1, dof=5) for k in range(12)})
    cuts = [region.lower for region in problem.regions()[1:]]
    np.testing.assert_allclose(cuts, np.arange(1, 22, 2), atol=1e-9)
    error = bd.bayes_error(problem)
    assert abs(error - 2 * 11 / 12 * stats.t.sf(1, 5)) <= error.uncertainty < 1e-9


def test_many_calibrated_classes_are_searched_in_blocks(monkeypatch):
    monkeypatch.setattr(search, "MOST_CELLS", 20_000)
    rng, y = np.random.default_rng(0), np.arange(600) % 30
    loss = bd.Loss.zero_one(range(30)).with_reject(0.4, -1)
    model = bd.QDA(loss=loss).fit(rng.normal(y, 0.3 + y % 3 / 4)[:, None], y)
    lower, upper, actions = np.array(model.classifier_.regions()).T
    x = np.concatenate([np.linspace(-9, 40, 20_000), lower[1:] - 1e-7, lower[1:] + 1e-7])
    np.testing.assert_array_equal(actions[lower.searchsorted(x) - 1], model.predict(x[:, None]))
    first, own = model.classifier_.densities[0], actions == 0
    chance = np.diff(stats.norm.cdf([lower, upper], first.mean, first.variances**0.5), axis=0)
    assert bd.confusion(model).table(rows="truth")[0, 0] == pytest.approx(chance[0, own].sum())


def test_the_widest_class_keeps_both_tails_however_far_apart_the_means():
    means, variances = [-5e20, -6e19, 3e19], [0.8, 2.3, 2.6]
    problem = bd.BayesClassifier(dict(enumerate(map(bd.Gaussian, means, variances))))
    regions = problem.replace(loss=problem.loss.with_reject(0.5)).regions()
    assert [region.action for region in regions] == [2, 1, 0, 1, 2]


def test_a_cut_at_the_end_of_a_vast_region_is_found():
    gaussians = map(bd.Gaussian, [0.4, 1, 0.1, -1], [4e-35, 5e14, 4e57, 3e-7])
    problem = bd.BayesClassifier(dict(enumerate(gaussians)))
    problem = problem.replace(loss=problem.loss.with_reject(0.2))
    cuts = [region.lower for region in problem.regions() if abs(region.lower + 1) < 0.1]
    assert len(cuts) == 4
    np.testing.assert_allclose(problem.predict_proba(cuts).max(axis=1), 0.8, rtol=1e-9)
