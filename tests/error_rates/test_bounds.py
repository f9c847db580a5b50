"""The Chernoff and Bhattacharyya bounds."""

import numpy as np
import pytest

import bayesdoc as bd
from tests.error_rates.problems import N, problem


@pytest.mark.parametrize(
    ("first", "second", "bhattacharyya", "chernoff"),
    [
        (N(4, 1), N(10, 1), 0.0055544982691211532, 0.0055544982691211532),
        (N([3, 6], [0.5, 2]), N([3, -2], 2), 0.0081910027213096668, 0.0081899168393950045),
        (N([0] * 8, 1), N([0] * 8, 4), 0.2048, 0.19603701671114001),
    ],
)
def test_worked_bounds(first, second, bhattacharyya, chernoff):
    known = problem(first, second)
    assert float(bd.bhattacharyya_bound(known)) == pytest.approx(bhattacharyya, rel=1e-13)
    assert float(bd.chernoff_bound(known)) == pytest.approx(chernoff, rel=1e-13)


@pytest.mark.parametrize("seed", range(12))
def test_the_error_lies_under_its_bounds(seed):
    rng = np.random.default_rng(seed)
    d, K = (1, 4) if seed % 2 else (6, 2)
    gaussians = [N(rng.normal(0, seed / 4, d), rng.uniform(0.5, 2, d)) for _ in range(K)]
    known = problem(*gaussians, priors=rng.dirichlet([0.5] * K))
    chain = [float(f(known)) for f in (bd.bayes_error, bd.chernoff_bound, bd.bhattacharyya_bound)]
    assert (np.diff(chain) >= -1e-14).all()


def test_a_given_exponent_agrees_with_the_best_and_with_bhattacharyya():
    densities = {"a": bd.Gaussian(4, 1), "b": bd.Gaussian(6, 4)}
    two = bd.BayesClassifier(densities, [0.6, 0.4])
    best = bd.chernoff_bound(two)
    assert bd.chernoff_bound(two, s=best.s).value == pytest.approx(best.value)
    three = bd.BayesClassifier({**densities, "c": bd.Gaussian(9, 2)})
    half = bd.chernoff_bound(three, s=0.5)
    assert (half.value, half.s) == (pytest.approx(bd.bhattacharyya_bound(three).value), None)


@pytest.mark.parametrize("s", [-0.1, 1.1, float("nan"), "best", True, [0.5]])
def test_an_exponent_must_be_from_zero_to_one(s):
    with pytest.raises(ValueError, match="s must be a number from 0 to 1"):
        bd.chernoff_bound(bd.datasets.fish(), s=s)


@pytest.mark.parametrize("kind", ["full", "diagonal", "shared", "mixed"])
def test_many_classes_add_up_their_pairs_by_the_matrix_formula(kind):
    rng = np.random.default_rng(0)
    means, roots, priors = rng.normal(0, 2, (7, 3)), rng.normal(size=(7, 3, 5)), np.arange(7) / 21
    covs = (roots @ roots.mT)[np.arange(7) * (kind != "shared")]
    covs[:: {"diagonal": 1, "mixed": 2}.get(kind, 7)] *= np.eye(3) if kind != "shared" else 1
    s, total = np.linspace(0, 1, 2001), 0.0
    halves = 0.0
    for i, j in zip(*np.triu_indices(7, 1), strict=True):
        mixed = s[:, None, None] * covs[i] + (1 - s[:, None, None]) * covs[j]
        step, (first, second) = means[j] - means[i], np.linalg.det(covs[[i, j]])
        k = s * (1 - s) / 2 * (np.linalg.inv(mixed) @ step @ step)
        k += np.log(np.linalg.det(mixed) / first**s / second ** (1 - s)) / 2
        bounds = priors[i] ** (1 - s) * priors[j] ** s * np.exp(-k)
        total, halves = total + bounds.min(), halves + bounds[1000]
    known = bd.BayesClassifier(dict(enumerate(map(bd.Gaussian, means, covs))), priors)
    assert float(bd.bhattacharyya_bound(known)) == pytest.approx(halves, rel=1e-12)
    assert float(bd.chernoff_bound(known)) == pytest.approx(total, rel=1e-5)
