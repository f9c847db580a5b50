"""Exact error rates, against worked problems and mpmath."""

from functools import partial
from itertools import pairwise, product

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, stats

import bayesdoc as bd

N = bd.Gaussian


def problem(*densities, priors=None, loss=None):
    return bd.BayesClassifier(dict(enumerate(densities)), priors, loss)


def random_gaussians(rng, d, count, apart=1.5):
    roots = np.eye(d) + rng.standard_normal((count, d, d)) / (2 * d**0.5)
    return [N(apart * rng.standard_normal(d), root @ root.T) for root in roots]


def mapped(original, matrix, shift):
    moved = {
        k: N(matrix @ g.mean + shift, matrix @ g.cov @ matrix.T)
        for k, g in original.densities.items()
    }
    return original.replace(densities=moved)


def assert_right(rate, exact, rel):
    assert abs(rate.value - exact) <= rate.uncertainty <= rel * exact


@pytest.mark.parametrize(
    ("first", "second", "error", "rel"),
    [
        (N(4, 1), N(10, 1), 0.0013498980316300945, 1e-13),
        (N([3, 6], [0.5, 2]), N([3, -2], 2), 0.0020731622811863088, 1e-13),
        (N([0] * 8, 1), N([2.56] + [0] * 7, 1), 0.10027256795444209, 1e-13),
        (N([0] * 8, 1), N([0] * 8, 4), 0.090013271489753775, 1e-13),
        (N(0, 1), N(0, 4), 0.33866272, 1e-7),
        (N([0, 0], 1), N([2, 0], 1 + 1e-6), 0.158655, 1e-5),
        (N([0, 0], 1), N([2, 0], 1 + 1e-10), 0.158655, 1e-5),
        (N([0, 0], 1), N([20, 0], 1), 7.62e-24, 1e-3),
        (N([0, 0], 1), N([30, 0], [2, 0.5]), 9.003e-36, 1e-3),
        (bd.Bernoulli([0.8] * 3), bd.Bernoulli([0.5] * 3), 0.302, 1e-14),
    ],
)
def test_worked_problems(first, second, error, rel):
    found = bd.bayes_error(problem(first, second))
    assert float(found) == pytest.approx(error, rel=rel, abs=0)
    assert found.uncertainty < 1e-10 * error


def test_worked_rejection():
    pair = problem(N(0, 1), N(2, 1), loss=bd.Loss.zero_one([0, 1]).with_reject(0.2))
    table = bd.confusion(pair)
    assert table.reject_rate.value == pytest.approx(0.334264, abs=1e-6)
    assert table.error.value == pytest.approx(0.045214, abs=1e-6)
    assert bd.expected_risk(pair).value == pytest.approx(0.045214 + 0.2 * 0.334264, abs=1e-6)
    assert bd.bayes_error(pair).value == pytest.approx(stats.norm.sf(1), rel=1e-14)


def line_table(means, variances, priors, table):
    """P(action | class) in mpmath, with cuts bracketed on a fine grid."""

    def risks(x):
        joint = [
            p * mp.npdf(x, m, mp.sqrt(v)) for m, v, p in zip(means, variances, priors, strict=True)
        ]
        return [mp.fdot(row, joint) for row in table.tolist()]

    def balance(a, b, x):
        return risks(x)[a] / risks(x)[b] - 1

    grid = np.linspace(-80, 80, 400_001)
    logs = stats.norm.logpdf(grid, np.c_[means], np.c_[variances] ** 0.5) + np.log(np.c_[priors])
    best = (table @ np.exp(logs - logs.max(axis=0))).argmin(axis=0)
    changes = np.flatnonzero(np.diff(best))
    cuts = [
        mp.findroot(
            partial(balance, best[i], best[i + 1]),
            (grid[i], grid[i + 1]),
            solver="anderson",
        )
        for i in changes
    ]
    result = mp.zeros(len(means), len(table))
    for (a, b), action in zip(
        pairwise([-mp.inf, *cuts, mp.inf]), best[[*changes, -1]], strict=True
    ):
        for k, (m, v) in enumerate(zip(means, variances, strict=True)):
            result[k, int(action)] += mp.ncdf(b, m, mp.sqrt(v)) - mp.ncdf(a, m, mp.sqrt(v))
    return result


@pytest.mark.parametrize("seed", range(8))
def test_one_feature_matches_mpmath(seed):
    rng = np.random.default_rng(seed)
    K = 2 + seed % 3
    means = (rng.standard_normal(K) * (2 + 8 * (seed > 5))).tolist()
    variances, priors = rng.uniform(0.3, 3, K).tolist(), rng.dirichlet([3] * K)
    table = np.vstack([rng.uniform(0.5, 2, (K, K)) * (1 - np.eye(K)), np.full(K, 0.2)])
    known = problem(*map(N, means, variances), priors=priors, loss=bd.Loss(table, rows="action"))
    with mp.workdps(150):
        exact = line_table(means, variances, known.priors.tolist(), table)
        risk = sum(
            known.priors[k] * table[a, k] * exact[k, a] for k, a in product(range(K), range(K + 1))
        )
    assert_right(bd.expected_risk(known), float(risk), 1e-12)
    found = bd.confusion(known)
    assert (
        abs(found.table(rows="truth") - np.array(exact.tolist(), float)).max()
        <= found.uncertainty
        < 1e-12
    )


def sphere_error(d, distance, ratio):
    """N(0, I) against N(distance e₁, ratio I), ratio > 1: the boundary is a sphere."""
    distance, ratio = mp.mpf(distance), mp.mpf(ratio)
    centre = -distance / (ratio - 1)
    radius2 = ratio * centre**2 + d * ratio * mp.log(ratio) / (ratio - 1)

    def beyond(x, offset2, inside):
        limits = (0, x / 2) if inside else (x / 2, mp.inf)
        total, j, weight = 0, 0, mp.exp(-offset2 / 2)
        while True:
            term = weight * mp.gammainc(mp.mpf(d) / 2 + j, *limits, regularized=True)
            if term < 1e-25 * total or not weight:
                return total
            total, j, weight = total + term, j + 1, weight * offset2 / (2 * j + 2)

    inner = beyond(radius2 / ratio, (distance - centre) ** 2 / ratio, True)
    return float((beyond(radius2, centre**2, False) + inner) / 2)


@pytest.mark.parametrize(
    ("d", "distance", "ratio"),
    [
        (2, 0, 1.5),
        (2, 1, 4),
        (3, 0, 1e12),
        (2, 1e6, 1e12),
        (7, 30, 9),
        (20, 0, 1e10),
        (5, 110, 16),
        (300, 5, 6),
    ],
)
def test_two_gaussians_match_mpmath_into_the_far_tail(d, distance, ratio):
    with mp.workdps(40):
        exact = sphere_error(d, distance, ratio)
    narrow, wide = N(np.zeros(d), 1), N(distance * np.eye(d)[0], ratio)
    for pair in (problem(narrow, wide), problem(wide, narrow)):
        found = bd.bayes_error(pair)
        assert found.method == "contour"
        assert_right(found, exact, 1e-10)


def plane_error(known):
    """Integrate the smaller joint density: exactly along x₀, by mpmath along x₁."""
    parts = []
    for prior, g in zip(known.priors.tolist(), known.densities.values(), strict=True):
        (a, b), (_, c) = (map(mp.mpf, row) for row in g.cov.tolist())
        parts.append((prior, *g.mean.tolist(), b / c, a - b * b / c, c))

    def line(u):
        bells = [
            (p * mp.npdf(u, m1, mp.sqrt(c)), m0 + k * (u - m1), v) for p, m0, m1, k, v, c in parts
        ]
        (w, m, v), (W, M, V) = bells
        a, b = 1 / V - 1 / v, 2 * (m / v - M / V)
        c = M * M / V - m * m / v + mp.log(w * w * V / (W * W * v))
        return bells, a, b, b * b - 4 * a * c

    def across(u):
        bells, a, b, disc = line(u)
        inner, outer = bells if a > 0 else bells[::-1]
        if disc <= 0:
            return outer[0]
        low, high = sorted((-b + s * mp.sqrt(disc)) / (2 * a) for s in (1, -1))
        mass = [
            w * (mp.ncdf(high, m, mp.sqrt(v)) - mp.ncdf(low, m, mp.sqrt(v)))
            for w, m, v in (inner, outer)
        ]
        return mass[0] + outer[0] - mass[1]

    d0, d1, d2 = (line(mp.mpf(u))[3] for u in (-1, 0, 1))
    touches = [r for r in mp.polyroots([(d0 + d2) / 2 - d1, (d2 - d0) / 2, d1]) if not mp.im(r)]
    return float(
        mp.quad(across, sorted([-30, -6, -2, 2, 6, 30, *(t for t in touches if abs(t) < 30)]))
    )


@pytest.mark.parametrize("seed", range(4))
def test_random_pairs_in_the_plane_match_mpmath(seed):
    rng = np.random.default_rng(seed)
    known = problem(*random_gaussians(rng, 2, 2, seed / 2), priors=rng.dirichlet([4, 4]))
    with mp.workdps(20):
        exact = plane_error(known)
    assert_right(bd.bayes_error(known), exact, 1e-10)
    assert_right(bd.bayes_error(known, method="lines"), exact, 1e-7 / exact)


@pytest.mark.parametrize(("d", "K"), [(1, 4), (2, 2), (2, 3), (2, 6), (3, 2), (12, 2)])
def test_an_affine_map_changes_nothing(d, K):
    rng = np.random.default_rng(10 * d + K)
    loss = bd.Loss.zero_one(range(K)).with_reject(0.3) if K < 6 else None
    known = problem(*random_gaussians(rng, d, K), priors=rng.dirichlet([3] * K), loss=loss)
    matrix = (np.eye(d) + rng.standard_normal((d, d)) / 3) * 10.0 ** rng.uniform(-8, 8, (d, 1))
    before = bd.confusion(known)
    after = bd.confusion(mapped(known, matrix, matrix @ rng.normal(0, 30, d)))
    tolerance = 1e-7 if before.method == "lines" else 1e-10
    assert before.uncertainty < tolerance
    np.testing.assert_allclose(
        after.table(rows="truth"), before.table(rows="truth"), rtol=0, atol=tolerance
    )


def test_three_symmetric_classes_match_a_bivariate_normal_orthant():
    angles = 2 * np.pi * np.arange(3) / 3
    means = 1.3 * np.column_stack([np.cos(angles), np.sin(angles)])
    gap = 1.3 * 3**0.5 / 2
    right = integrate.quad(
        lambda z: stats.norm.pdf(z) * stats.norm.cdf((gap - z / 2) / 0.75**0.5),
        -12,
        gap,
        epsabs=1e-13,
    )[0]
    for extra in (0, 5):  # under a shared covariance, further features drop out
        found = bd.bayes_error(problem(*(N(np.pad(m, (0, extra)), 1) for m in means)))
        assert found.method == "lines"
        assert_right(found, 1 - right, 1e-7)


@pytest.mark.parametrize("radius", [0.3, 0.01, 0.001])
def test_an_island_too_small_for_the_first_lines_is_found(radius):
    """The narrow class wins only within `radius` of its centre."""
    odds = np.exp(1.5 * radius**2) / 4
    far = N([60, 45], 1)
    known = problem(N([0, 0], 1), N([0, 0], 0.25), far, priors=np.array([1, odds, 1]) / (2 + odds))
    table = bd.confusion(known).table(rows="truth")
    np.testing.assert_allclose(
        table[:2, 1], -np.expm1(-(radius**2) / np.array([2, 0.5])), rtol=1e-4
    )


def test_crossed_needles_are_resolved():
    pair = problem(N([0, 0], [1, 1e-6]), N([0.3, 0.2], [[1e-6 + 0.25, 0.5], [0.5, 1]]))
    lines, contour = (bd.confusion(pair, method=name) for name in ("lines", "contour"))
    assert abs(lines.table(rows="truth") - contour.table(rows="truth")).max() < 1e-8


@pytest.mark.parametrize("d", [1, 2, 6])
@pytest.mark.parametrize("priors", [(0.5, 0.5), (0.3, 0.7), (0, 1), (1, 0)])
def test_identical_classes_leave_the_prior_rule(d, priors):
    (g,) = random_gaussians(np.random.default_rng(d), d, 1)
    known = problem(g, N(g.mean, g.cov), priors=priors)
    assert bd.bayes_error(known).value == min(priors)
    found = bd.confusion(known)
    assert found.table(rows="truth")[:, int(priors[1] > priors[0])].tolist() == [1, 1]
    assert found.uncertainty < 1e-12


@pytest.mark.parametrize("d", [1, 2, 4])
def test_a_class_of_prior_zero_is_never_chosen_but_has_its_row(d):
    a, b, c = random_gaussians(np.random.default_rng(d), d, 3)
    known = problem(a, c, b, priors=[0.4, 0, 0.6])
    assert bd.bayes_error(known).value == pytest.approx(
        bd.bayes_error(problem(a, b, priors=[0.4, 0.6])).value, rel=1e-12
    )
    table = bd.confusion(known).table(rows="truth")
    assert not table[:, 1].any()
    assert table[1, 0] == pytest.approx(np.mean(known.predict(c.sample(40_000, 0)) == 0), abs=0.01)


@pytest.mark.parametrize("gap", [1e-3, 1e-8, 1e-13])
@pytest.mark.parametrize("d", [1, 2, 9])
def test_nearly_equal_classes(d, gap):
    with mp.workdps(40):
        exact = sphere_error(d, 0, 1 + gap)
    assert_right(bd.bayes_error(problem(N(np.zeros(d), 1), N(np.zeros(d), 1 + gap))), exact, 1e-12)


def test_a_narrow_class_and_a_far_origin_keep_their_digits():
    with mp.workdps(40):
        exact = sphere_error(1, 0, 1e20)
    assert_right(bd.bayes_error(problem(N(1e9, 1), N(1e9, 1e20))), exact, 1e-12)
    assert_right(bd.bayes_error(problem(N(1e9, 1), N(1e9 + 42, 1))), float(mp.ncdf(-21)), 1e-12)


def test_scipy_densities_match_quadrature():
    densities = [stats.gamma(0.7), stats.uniform(1, 2), stats.cauchy(4, 0.5)]
    known = problem(*densities, priors=[0.5, 0.2, 0.3])

    def lost(x):
        joint = known.priors * [density.pdf(x) for density in densities]
        return np.sort(joint)[:-1].sum()

    edges = sorted({0, 1, 3, 60, *(r.lower for r in known.regions() if 0 < r.lower < 60)})
    exact = sum(integrate.quad(lost, a, b, epsabs=1e-13)[0] for a, b in pairwise(edges))
    found = bd.bayes_error(known)
    assert (found.method, found.value) == ("intervals", pytest.approx(exact, abs=1e-11))


def test_the_scan_finds_two_cuts_that_nearly_touch():
    odds = np.exp(1.5e-8) / 2
    priors = np.array([1, odds]) / (1 + odds)
    known = problem(stats.norm(0.37, 1), stats.norm(0.37, 0.5), priors=priors)
    np.testing.assert_allclose(known.boundary(0, 1).points - 0.37, [-1e-4, 1e-4], rtol=1e-5)


def test_overlapping_uniforms_tie_without_noise():
    known = problem(stats.uniform(0, 2), stats.uniform(1, 2))
    assert bd.bayes_error(known).value == pytest.approx(0.25, abs=1e-14)
    assert [(round(r.lower, 9), r.action) for r in known.regions()] == [
        (-np.inf, 0),
        (2, 1),
        (3, 0),
    ]


def test_enumeration_matches_a_plain_sum():
    rng = np.random.default_rng(0)
    p, priors, table = rng.random((3, 7)), rng.dirichlet([2] * 3), rng.random((4, 3))
    risk = sum(
        (table @ (priors * np.where(x, p, 1 - p).prod(axis=1))).min()
        for x in product([0, 1], repeat=7)
    )
    known = problem(*map(bd.Bernoulli, p), priors=priors, loss=bd.Loss(table, rows="action"))
    assert_right(bd.expected_risk(known), risk, 1e-12)


def test_counts_are_enumerated():
    k = np.arange(200)
    exact = np.minimum(stats.poisson.pmf(k, 3), stats.poisson.pmf(k, 9)).sum() / 2
    found = bd.bayes_error(problem(stats.poisson(3), stats.poisson(9)))
    assert found.method == "enumeration"
    assert_right(found, exact, 1e-12)
