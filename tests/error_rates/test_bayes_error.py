"""Scoring one rule on another problem, Monte Carlo, and what is refused."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayesdoc as bd

N = bd.Gaussian
FISH = bd.datasets.fish()


def counted(rule, truth, n=100_000):
    draws = [density.sample(n, 1) for density in truth.densities.values()]
    actions = getattr(rule, "classifier_", rule).actions
    return np.array([(rule.predict(X)[:, None] == actions).mean(axis=0) for X in draws])


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB])
@pytest.mark.parametrize(("d", "K"), [(1, 3), (2, 3), (5, 2), (4, 3)])
def test_a_fitted_rule_scores_as_its_predictions_do(model, d, K):
    rng = np.random.default_rng(d)
    roots = np.eye(d) + rng.standard_normal((K, d, d)) / 3
    truth = bd.BayesClassifier({k: N(rng.standard_normal(d), r @ r.T) for k, r in enumerate(roots)})
    rule = model(loss=truth.loss.with_reject(0.35)).fit(*truth.sample(60, rng))
    found = bd.confusion(rule, truth)
    assert (found.method == "monte carlo") == (d > 2 and K > 2 and model is not bd.LDA)
    np.testing.assert_allclose(found.table(rows="truth"), counted(rule, truth), atol=0.008)
    assert (
        bd.expected_risk(rule, truth).value > bd.expected_risk(truth.replace(loss=rule.loss)).value
    )


def test_a_linear_rule_on_unequal_covariances_has_normal_tails():
    truth = bd.BayesClassifier({"a": N([0, 0, 0], [1, 4, 2]), "b": N([1, 2, 0], [9, 1, 3])})
    rule = bd.BayesClassifier({"a": N([0, 0, 0], 1), "b": N([1, 2, 0], 1)})
    exact = stats.norm.sf(2.5 / np.sqrt([17, 13]))
    np.testing.assert_allclose(bd.confusion(rule, truth).class_errors, exact, rtol=1e-12)


def test_classes_and_features_are_matched_by_name():
    densities = {"a": N([0, 0, 0], [1, 4, 1]), "b": N([1, 3, 0], [2, 1, 5])}
    rule = bd.BayesClassifier(densities, [0.3, 0.7], features=["x", "y", "z"])
    turned = {
        k: N(g.mean[[1, 2, 0]], g.variances[[1, 2, 0]]) for k, g in reversed(densities.items())
    }
    truth = bd.BayesClassifier(turned, [0.7, 0.3], features=["y", "z", "x"])
    exact = bd.bayes_error(rule).value
    assert bd.expected_risk(rule, truth).value == pytest.approx(exact, rel=1e-10)
    sampled = bd.expected_risk(rule, truth, method="monte carlo")
    assert abs(sampled.value - exact) < sampled.uncertainty


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB])
def test_a_dropped_column_changes_nothing(model):
    X, y = bd.datasets.iris()
    frame = pd.DataFrame(X[50:], columns=list("abcd"))
    plain, padded = (model().fit(table, y[50:]) for table in (frame, frame.assign(e=0.1)))
    assert bd.bayes_error(padded).value == pytest.approx(bd.bayes_error(plain).value, rel=1e-9)


def test_regions_are_a_rule():
    cut = [bd.Region(-np.inf, 6, "salmon"), bd.Region(6, np.inf, "sea bass")]
    exact = (stats.norm.sf(2) + stats.norm.sf(4)) / 2
    assert bd.expected_risk(cut, FISH).value == pytest.approx(exact, rel=1e-13)
    costly = FISH.replace(loss=bd.Loss([[0, 5], [1, 0]], rows="action").with_reject(0.1))
    risk = bd.expected_risk(costly).value
    assert bd.expected_risk(costly.regions(), costly).value == pytest.approx(risk, rel=1e-12)


def test_a_rule_is_charged_its_own_loss_only_if_no_other_is_stated():
    wary = FISH.replace(loss=bd.Loss([[0, 5], [1, 0]], rows="action"))
    shift = np.log(5) / 6
    cheap, dear = stats.norm.sf([3 - shift, 3 + shift]) / 2
    assert bd.expected_risk(wary, FISH).value == pytest.approx(cheap + 5 * dear)
    assert bd.expected_risk(wary, FISH, loss=FISH.loss).value == pytest.approx(cheap + dear)
    assert bd.expected_risk(wary, FISH.replace(loss=FISH.loss)).value == pytest.approx(cheap + dear)


def test_the_truths_loss_scores_a_rule_that_ignores_it():
    loss = bd.Loss([[0, 5], [1, 0]], rows="action")
    exact = 3 * stats.norm.sf(3)
    assert bd.expected_risk(FISH, FISH.replace(loss=loss)).value == pytest.approx(exact)
    assert bd.expected_risk(FISH, loss=loss).value == pytest.approx(exact)
    assert (
        bd.expected_risk(FISH, loss=bd.Loss([[0, np.inf], [1, 0]], rows="action")).value == np.inf
    )


def test_outcomes_are_matched_by_name():
    rule = bd.BayesClassifier(
        {0: bd.Categorical({"r": 0.9, "g": 0.1}), 1: bd.Categorical({"g": 1})}
    )
    truth = bd.BayesClassifier(
        {0: bd.Categorical({"g": 0.3, "r": 0.7}), 1: bd.Categorical({"g": 0.8, "r": 0.2})}
    )
    np.testing.assert_allclose(bd.confusion(rule, truth).class_errors, [0.3, 0.2])


def test_a_discriminative_rule_is_sampled():
    model = bd.LogisticRegression(prior_variance=1).fit(*FISH.sample(50, rng=0))
    cut = -model.intercept_.item() / model.coef_.item()
    found = bd.expected_risk(model, FISH)
    assert (
        abs(found.value - (stats.norm.sf(cut - 4) + stats.norm.cdf(cut - 10)) / 2)
        < found.uncertainty
    )


@pytest.mark.parametrize(("gap", "prior"), [(1, 0.5), (2, 0.01), (7, 0.5)])
def test_the_monte_carlo_interval_covers_99_times_in_100(gap, prior):
    known = bd.BayesClassifier({0: N([0, 0], 1), 1: N([gap, 0], 2)}, [prior, 1 - prior])
    exact, table = bd.bayes_error(known).value, bd.confusion(known).table(rows="truth")
    runs = [bd.confusion(known, method="monte carlo", samples=1000, rng=s) for s in range(200)]
    assert sum(abs(run.error.value - exact) > run.error.uncertainty for run in runs) <= 2
    assert sum(abs(run.table(rows="truth") - table).max() > run.uncertainty for run in runs) <= 2
    assert np.mean([run.error.value for run in runs]) == pytest.approx(exact, rel=0.15)


def test_monte_carlo_is_seeded_and_tight():
    known = bd.BayesClassifier({k: N(np.eye(3)[k], 1 + k) for k in range(3)})
    first = bd.bayes_error(known)
    assert first == bd.bayes_error(known) != bd.bayes_error(known, rng=1)
    assert first.method == "monte carlo"
    assert first.uncertainty < 0.002


def test_too_many_outcomes_are_sampled_unless_enumeration_is_demanded():
    known = bd.BayesClassifier({0: bd.Bernoulli([0.45] * 60), 1: bd.Bernoulli([0.55] * 60)})
    exact = stats.binom.sf(30, 60, 0.45) + stats.binom.pmf(30, 60, 0.45) / 2
    found = bd.bayes_error(known, samples=20_000)
    assert abs(found.value - exact) < found.uncertainty
    with pytest.raises(ValueError, match=r"2\*\*22 outcomes. Use 'auto' or 'monte carlo'"):
        bd.bayes_error(known, method="enumeration")


class OnlyLogpdf:
    def logpdf(self, x):
        return stats.norm.logpdf(x)


UNIFORMS = bd.BayesClassifier({"salmon": stats.uniform(0, 7), "sea bass": stats.uniform(7, 7)})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: bd.bayes_error(bd.BayesClassifier({"a": OnlyLogpdf(), "b": N(1, 1)})),
            r"densities\['a'\].*rvs.*cdf",
        ),
        (lambda: bd.bayes_error(bd.LDA()), "fitted estimator"),
        (lambda: bd.bayes_error(FISH, method="magic"), "method must be one of"),
        (lambda: bd.bayes_error(FISH, method="lines"), "two features"),
        (lambda: bd.bayes_error(FISH, samples=3), "samples must be"),
        (lambda: bd.expected_risk(FISH.regions()), "pass truth="),
        (lambda: bd.expected_risk(FISH.regions()[:1], FISH), "from -inf to inf"),
        (lambda: bd.expected_risk(UNIFORMS, FISH), "impossible under every class"),
        (
            lambda: bd.expected_risk(UNIFORMS, FISH, method="monte carlo", samples=10**6),
            "impossible under every",
        ),
        (lambda: bd.expected_risk(FISH, bd.LDA().fit(*bd.datasets.iris())), "same features"),
        (
            lambda: bd.expected_risk(FISH.replace(loss=FISH.loss.with_reject(0.1)), loss=FISH.loss),
            "'reject'",
        ),
        (
            lambda: (
                bd.confusion(
                    FISH.replace(loss=bd.Loss(np.eye(2), rows="action", actions=["x", "y"]))
                ).error
            ),
            "names a class",
        ),
        (lambda: bd.chernoff_bound(UNIFORMS), "needs Gaussian"),
        (lambda: bd.roc_curve(bd.LDA().fit(*bd.datasets.iris())), "needs two classes"),
        (lambda: bd.neyman_pearson(FISH, size=5), "size must be"),
        (lambda: bd.error_reject_curve(FISH, costs=[-1]), "costs must be"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_an_action_that_no_region_takes_needs_no_price():
    costs = {"salmon": {"salmon": 0, "sea bass": 5}, "discard": {"salmon": 2, "sea bass": 1}}
    truth = bd.BayesClassifier(
        {"salmon": N(4, 1), "sea bass": N(6, 1)}, loss=bd.Loss(costs, rows="action")
    )
    regions = [bd.Region(-np.inf, 5, "salmon"), bd.Region(5, np.inf, "discard")]
    tail = stats.norm.sf(1)
    assert bd.expected_risk(regions, truth).value == pytest.approx((7 * tail + 1 - tail) / 2)
    with pytest.raises(ValueError, match=r"actions \['sea bass'\], but"):
        bd.expected_risk([regions[0], bd.Region(5, np.inf, "sea bass")], truth)
