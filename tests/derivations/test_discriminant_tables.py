import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

import bayesdoc as bd
from bayesdoc.learning.discriminant_tables import ChiSquareTest

X, y = (part[20:] for part in bd.datasets.iris())
GROUPS = [X[y == label] for label in np.unique(y)]
RESIDUALS = np.concatenate([G - G.mean(axis=0) for G in GROUPS])
WITHIN, TOTAL = RESIDUALS.T @ RESIDUALS, len(X) * np.cov(X.T, ddof=0)
MODEL = bd.LDA().fit(X, y)
TABLES = bd.discriminant_tables(MODEL, X, y)


def simulated(shift):
    """Tables of Gaussian classes with one covariance, whose means differ along one line."""
    rng, codes = np.random.default_rng(0), np.arange(60) % 3
    for _ in range(300):
        rows = rng.normal(size=(60, 3)) + shift * codes[:, None]
        yield bd.discriminant_tables(bd.LDA(shrinkage=0).fit(rows, codes), rows, codes)


@pytest.mark.result("Canonical correlation")
def test_the_correlations_are_the_cosines_between_features_and_class_indicators():
    indicators = 1.0 * (y[:, None] == np.unique(y)[1:])
    angles = linalg.subspace_angles(X - X.mean(axis=0), indicators - indicators.mean(axis=0))
    values = linalg.eigvalsh(TOTAL - WITHIN, WITHIN)[::-1][:2]
    assert_allclose(np.sqrt(values / (1 + values)), np.cos(angles[::-1]))
    assert_allclose(TABLES.eigenvalues, values)
    assert_allclose(TABLES.canonical_correlations, np.cos(angles[::-1]))


@pytest.mark.result("Wilks' lambda")
def test_wilks_lambda_is_a_ratio_of_determinants_with_uniform_p_values():
    assert_allclose(TABLES.wilks[0].statistic, linalg.det(WITHIN) / linalg.det(TOTAL))
    for j, shift in enumerate([0, 3]):
        p = [tables.wilks[j].p_value for tables in simulated(shift)]
        assert stats.kstest(p, "uniform").pvalue > 0.01


@pytest.mark.result("Box's M")
def test_box_m_is_a_likelihood_ratio_with_uniform_p_values():
    def log_likelihood(G, cov):
        return stats.wishart(len(G) - 1, cov).logpdf((len(G) - 1) * np.cov(G.T))

    pooled = WITHIN / (len(X) - 3)
    ratio = sum(log_likelihood(G, np.cov(G.T)) - log_likelihood(G, pooled) for G in GROUPS)
    assert_allclose(TABLES.box.statistic, 2 * ratio)
    assert stats.kstest([tables.box.p_value for tables in simulated(1)], "uniform").pvalue > 0.01


@pytest.mark.result("Standardised coefficients and structure matrix")
def test_the_loadings_are_regression_weights_and_correlations_within_classes():
    Z = RESIDUALS @ MODEL.scalings_
    weights = linalg.lstsq(stats.zscore(RESIDUALS), stats.zscore(Z))[0]
    assert_allclose(TABLES.standardised_coefficients, weights)
    assert_allclose(TABLES.structure, np.corrcoef(RESIDUALS.T, Z.T)[:4, 4:])


@pytest.mark.result("Wilks' lambda")
@pytest.mark.parametrize("dof", [1, 2, 20, 5000, 3_000_000])
def test_the_p_value_is_the_tail_of_a_chi_square(dof):
    for p in 1e-100, 1e-3, 0.5, 0.999:
        assert_allclose(ChiSquareTest(0, stats.chi2.isf(p, dof), dof).p_value, p, rtol=1e-6)
