"""Smoothing as a posterior mean, and the forms that naive Bayes takes."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import integrate, stats

import bayesdoc as bd
from bayesdoc.learning.sample import HeldOut


def posterior_mean(counts, alphas):
    """Integrate p₁ against prior times likelihood, over three probabilities that sum to 1."""
    p, q = sp.symbols("p q")
    shares = zip((p, q, 1 - p - q), counts, alphas, strict=True)
    joint = sp.expand(sp.prod(share ** (n + a - 1) for share, n, a in shares))
    mass, moment = (
        sp.integrate(f, (q, 0, 1 - p), (p, 0, 1)) for f in (joint, sp.expand(p * joint))
    )
    return moment / mass


@pytest.mark.result("Additive smoothing")
def test_smoothing_is_the_posterior_mean():
    assert posterior_mean([2, 0, 1], [1, 2, 1]) == sp.Rational(2 + 1, 3 + 4)
    model = bd.MultinomialNB(alpha=[1, 2, 1]).fit([[2, 0, 1], [0, 1, 0]], [0, 1])
    assert_allclose(model.probabilities_[0], [3 / 7, 2 / 7, 2 / 7])


@pytest.mark.result("Smoothed categorical estimate")
def test_each_outcome_gets_alpha():
    assert posterior_mean([2, 1, 0], [2, 2, 2]) == sp.Rational(2 + 2, 3 + 3 * 2)
    model = bd.CategoricalNB(alpha=2).fit([["a"], ["a"], ["b"], [None], ["c"]], [0, 0, 0, 0, 1])
    assert model.classifier_.densities[0].pdf("a") == pytest.approx(4 / 9)


@pytest.mark.result("Held-out categorical estimate")
def test_a_held_out_row_leaves_its_own_count_and_total():
    assert posterior_mean([3 - 1, 1, 0], [2, 2, 2]) == sp.Rational(3 - 1 + 2, 4 - 1 + 3 * 2)
    X, y = [["a"], ["a"], ["a"], ["b"], ["c"], ["c"]], [0, 0, 0, 0, 1, 1]
    likelihoods = np.array([posterior_mean(n, [2, 2, 2]) for n in ([2, 1, 0], [0, 0, 2])], float)
    found = bd.leave_one_out(bd.CategoricalNB(alpha=2, priors=[0.5, 0.5]), X, y)
    assert_allclose(found[0], likelihoods / likelihoods.sum())


def held_out(model, X, y):
    """Return the first row's held-out log likelihood in its own class."""
    summary, rows = model.fit(X, y).memory_.summary, model.query(X)[:1]
    one = HeldOut(rows, np.array(y[:1]), np.ones(1), np.ones(1))
    return model.held_out_scores(summary, model.estimate_, one)[0][y[0], 0]


@pytest.mark.result("Held-out multinomial likelihood")
def test_a_held_out_document_leaves_the_count_of_each_of_its_words():
    first, last = posterior_mean([1, 2, 0], [1, 1, 1]), posterior_mean([0, 2, 1], [1, 1, 1])
    assert first**2 * last == sp.Rational((3 + 1 - 2) ** 2 * (1 + 1 - 1), (6 + 3 - 3) ** 3)
    found = held_out(bd.MultinomialNB(), [[2, 0, 1], [1, 2, 0], [0, 1, 1]], [0, 0, 1])
    assert np.exp(found) == pytest.approx(float(first**2 * last))


@pytest.mark.result("Held-out Bernoulli likelihood")
def test_a_held_out_row_leaves_the_counts_of_presence_and_of_absence():
    shown, absent = stats.beta(1 + 1, 1 + 1).mean(), 1 - stats.beta(0 + 1, 2 + 1).mean()
    assert shown * absent == pytest.approx((3 - 1) / (3 + 2 - 1) * (4 - 1) / (1 + 4 - 1))
    found = held_out(bd.BernoulliNB(), [[1, 0], [1, 0], [0, 0], [0, 1]], [0, 0, 0, 1])
    assert np.exp(found) == pytest.approx(shown * absent)


@pytest.mark.result("Smoothed multinomial estimate")
def test_a_missing_count_is_the_mean_of_the_known_ones():
    rows = np.array([[1, 0, 1], [np.nan, 1, 0], [3, 0, 0]])
    totals = np.where(np.isnan(rows), np.nanmean(rows, axis=0), rows).sum(axis=0)
    assert_allclose(totals, [3 / 2 * 4, 1, 1])
    assert posterior_mean([6, 1, 1], [1, 2, 1]) == sp.Rational(6 + 1, 8 + 4)
    model = bd.MultinomialNB(alpha=[1, 2, 1]).fit([*rows, [0, 1, 0]], [0, 0, 0, 1])
    assert_allclose(model.probabilities_[0], [7 / 12, 3 / 12, 2 / 12])


@pytest.mark.result("Smoothed Bernoulli estimate")
def test_both_outcomes_get_alpha():
    def joint(p):
        return stats.beta.pdf(p, 1.5, 1.5) * stats.binom.pmf(2, 3, p)

    mean = integrate.quad(lambda p: p * joint(p), 0, 1)[0] / integrate.quad(joint, 0, 1)[0]
    assert mean == pytest.approx((2 + 1.5) / (3 + 2 * 1.5))
    model = bd.BernoulliNB(alpha=1.5).fit([[1], [4], [0], [None], [0]], [0, 0, 0, 0, 1])
    assert model.probabilities_[0, 0] == pytest.approx(mean)


@pytest.mark.result("Multinomial naive Bayes is linear")
@pytest.mark.result("Each word's weight of evidence")
def test_the_log_odds_are_a_sum_over_words():
    priors, p, x = np.array([2, 1]) / 3, np.array([[4, 2, 1], [1, 2, 4]]) / 7, np.array([2, 1, 1])
    joints = priors * [stats.multinomial.pmf(x, 4, row) for row in p]
    linear, weights = np.log(priors) + np.log(p) @ x, x * np.log(p[0] / p[1])
    assert np.log(joints[0] / joints[1]) == pytest.approx(linear[0] - linear[1])
    assert np.log(joints[0] / joints[1]) == pytest.approx(np.log(2) + weights.sum())

    model = bd.MultinomialNB().fit([[2, 0, 0], [1, 1, 0], [0, 1, 3]], [0, 0, 1])
    assert_allclose(model.classifier_.discriminants(x), linear)
    text = bd.TextClassifier(alpha=1, binary=False).fit(["a a", "a b", "b c c c"], [0, 0, 1])
    assert dict(text.top_words("a b c a")) == pytest.approx(dict(zip("abc", weights, strict=True)))


@pytest.mark.result("Mixed naive Bayes")
def test_the_prior_enters_once():
    prior, f, g, a, b = sp.symbols("prior f g a b", positive=True)
    assert sp.simplify((prior * f / a) * (prior * g / b) / prior / (prior * f * g)) == 1 / (a * b)

    X = np.array([[1, "r"], [3, "r"], [2, "b"], [3, "b"], [6, "b"]], dtype=object)
    y = [0, 0, 0, 1, 1]
    numbers = bd.GaussianNB().fit(X[:, :1], y).predict_proba(X[:, :1])
    product = numbers * bd.CategoricalNB().fit(X[:, 1:], y).predict_proba(X[:, 1:]) / [0.6, 0.4]
    assert_allclose(bd.NaiveBayes().fit(X, y).predict_proba(X), product / product.sum(1)[:, None])
