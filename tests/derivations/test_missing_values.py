import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import linalg, optimize, stats

import bayesdoc as bd
from bayesdoc.densities.conditioning import e_step, pattern_batches, project_out

full_models = pytest.mark.parametrize("model", [bd.LDA, bd.QDA])
WHOLE, Y = bd.datasets.iris()


def punch(X, share, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < share, np.nan, X)


X = punch(WHOLE, 0.15)


@pytest.mark.result("Conditioning by projection")
def test_a_projection_gives_the_conditional_and_the_marginal():
    S, z, b = np.cov(WHOLE.T), np.array([0, 1.5, 0, -2]), np.array([True, False, True, False])
    L, seen = np.linalg.cholesky(S), S[~b][:, ~b]
    W, slope = np.linalg.inv(L), np.linalg.solve(seen, S[~b][:, b]).T
    R, e = linalg.qr(W[:, b], mode="economic")[1], W @ z
    e -= W[:, b] @ linalg.lstsq(W[:, b], e)[0]
    for residual, root in (e, R), project_out(W @ z, W.T[b])[:2]:
        assert_allclose((L @ residual)[b], slope @ z[~b])
        assert_allclose(np.linalg.inv(root.T @ root), S[b][:, b] - slope @ S[~b][:, b])
        assert_allclose(residual @ residual, z[~b] @ np.linalg.solve(seen, z[~b]))
        assert_allclose(np.linalg.det(S) * np.linalg.det(root) ** 2, np.linalg.det(seen))


@pytest.mark.result("Expected value of a missing cell")
def test_the_precision_gives_the_regression_on_the_cells_present():
    a, b, c, d, e, f = sp.symbols("a:f")
    S = sp.Matrix([[a, b, c], [b, d, e], [c, e, f]])
    P, slope = S.inv(), S[1:, :1] / a
    assert sp.simplify(-P[1:, 1:].inv() * P[1:, :1] - slope).is_zero_matrix
    assert sp.simplify(P[1:, 1:].inv() - (S[1:, 1:] - slope * S[:1, 1:])).is_zero_matrix
    S, Z = np.cov(WHOLE.T[:3]), np.array([[2, np.nan, np.nan]])
    Z, conditional = e_step(Z, np.ones(1), np.linalg.inv(S), list(pattern_batches(np.isnan(Z))))
    assert_allclose(Z[0], 2 * S[0] / S[0, 0])
    assert_allclose(conditional, S - np.outer(S[0], S[0]) / S[0, 0], atol=1e-12)


@pytest.mark.result("EM update for missing values")
@full_models
def test_em_finds_the_maximum_of_the_likelihood_of_the_cells_present(model):
    rows, labels, shared = X[50:, :2], np.arange(2).repeat(50), model is bd.LDA

    def unpack(theta):
        roots = np.array([[[a, 0], [b, c]] for a, b, c in theta[4:].reshape(-1, 3)])
        return theta[:4].reshape(2, 2), (roots @ roots.mT).repeat(1 + shared, axis=0)

    def cost(theta):
        total = 0
        for k, (mean, cov) in enumerate(zip(*unpack(theta), strict=True)):
            for seen in np.array([[1, 1], [1, 0], [0, 1]], bool):
                cells = rows[(labels == k) & (np.isfinite(rows) == seen).all(axis=1)][:, seen]
                total -= stats.multivariate_normal.logpdf(
                    cells, mean[seen], cov[seen][:, seen]
                ).sum()
        return total

    start = [6, 3, 6, 3] + [0.5, 0.1, 0.3] * (2 - shared)
    means, covs = unpack(optimize.minimize(cost, start).x)
    # One update, written out row by row, leaves the maximum where it is.
    filled, conditionals = rows.copy(), np.zeros((100, 2, 2))
    for x, C, k in zip(filled, conditionals, labels, strict=True):
        m, P = np.isnan(x), np.linalg.inv(covs[k])
        C[np.ix_(m, m)] = np.linalg.inv(P[m][:, m])
        x[m] = (means[k] - C @ P @ np.nan_to_num(x - means[k]))[m]
    Z = filled - means[labels]
    updated = (Z[:, :, None] * Z[:, None] + conditionals)[: 100 if shared else 50].mean(axis=0)
    assert_allclose(
        [*filled[:50].mean(axis=0), *updated.flat], [*means[0], *covs[0].flat], atol=1e-5
    )
    fitted = model().fit(rows, labels)
    assert_allclose(fitted.means_, means, atol=1e-5)
    assert_allclose([p.cov for p in fitted.classifier_.densities.values()], covs, atol=1e-5)
