"""Problems at which an error rate could come out wrong, or surer than it is."""

import mpmath
import numpy as np
import pytest
from scipy import stats

import bayesdoc as bd
from bayesdoc.error_rates.methods import sampling

G = bd.Gaussian
FORBID = bd.Loss([[0, np.inf], [1, 0]], rows="action", classes=["a", "b"])
CUT = [bd.Region(-np.inf, 15, "a"), bd.Region(15, np.inf, "b")]


def two(a, b, **options):
    return bd.BayesClassifier({"a": a, "b": b}, **options)


def covers(rate, exact, within=1.0):
    return abs(rate.value - exact) <= rate.uncertainty < within


def test_regions_read_the_outcomes_of_a_categorical_truth():
    truth = two(bd.Categorical({10: 0.8, 20: 0.2}), bd.Categorical({10: 0.3, 20: 0.7}))
    assert covers(bd.expected_risk(CUT, truth), 0.25, 1e-13)


@pytest.mark.parametrize("rule", [CUT, two(G(0, 1), G(1, 1))])
def test_a_numeric_rule_refuses_named_outcomes(rule):
    truth = two(bd.Categorical({"x": 0.8, "y": 0.2}), bd.Categorical({"x": 0.3, "y": 0.7}))
    with pytest.raises(ValueError, match="truth gives named outcomes"):
        bd.expected_risk(rule, truth)


@pytest.mark.parametrize("shapes", [(0.01, 2), (2, 0.01), (0.02, 0.01)])
def test_a_density_may_overflow_beside_its_pole(shapes):
    known = two(*map(stats.gamma, shapes))
    a, b = sorted(shapes)
    cut = (mpmath.gamma(b) / mpmath.gamma(a)) ** (1 / (b - a))
    lost = mpmath.gammainc(a, cut, regularized=True) + mpmath.gammainc(b, 0, cut, regularized=True)
    assert known.regions()[-1].lower == pytest.approx(float(cut), rel=1e-9, abs=0)
    assert covers(bd.bayes_error(known), float(lost / 2), 2e-3)


def test_a_model_of_counts_has_an_error_once_the_length_is_given():
    model = bd.MultinomialNB().fit([[5, 1], [2, 4]], ["a", "b"])
    with pytest.raises(ValueError, match=r"trials=.*probabilities_"):
        bd.bayes_error(model)
    known = two(*(bd.Multinomial(p, trials=6) for p in model.probabilities_))
    masses = stats.binom.pmf(np.arange(7), 6, [[6 / 8], [3 / 8]])
    assert covers(bd.bayes_error(known), masses.min(axis=0).sum() / 2, 1e-13)


def test_a_discrete_truth_under_a_continuous_rule():
    risk = bd.expected_risk(two(G(0, 1), G(3, 1)), two(stats.poisson(1), stats.poisson(3)))
    assert covers(risk, (stats.poisson.sf(1, 1) + stats.poisson.cdf(1, 3)) / 2, 1e-13)


def test_a_class_that_only_the_rule_knows_is_a_mistake():
    rule = bd.BayesClassifier({"a": G(0, 1), "b": G(4, 1), "c": G(2, 1)})
    table = bd.confusion(rule, two(G(0, 1), G(4, 1)))
    assert covers(table.error, stats.norm.sf(1), 1e-13)
    assert table.reject_rate.value == 0


def test_mass_between_the_whole_numbers_is_not_lost():
    chances = [0.2, 0.5, 0.3], [0.6, 0.1, 0.3]
    known = two(*(stats.rv_discrete(values=([0, 0.5, 1], p)) for p in chances))
    assert covers(bd.roc_curve(known, samples=20_000).area, 0.76, 0.05)
    curve = bd.error_reject_curve(known, [0.5], samples=20_000)
    assert abs(curve.error[0] - 0.3) < curve.uncertainty < 0.05


@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize("method", ["auto", "monte carlo"])
def test_an_infinite_loss_counts_where_its_chance_underflows(d, method):
    far = two(G([0] * d, 1), G([100] * d, 1))
    assert bd.expected_risk(far, loss=FORBID, method=method, samples=500).value == np.inf


@pytest.mark.parametrize("shape", [1, 2])
@pytest.mark.parametrize("shift", [0.5, -0.5])
def test_an_infinite_loss_bars_an_action_only_where_its_class_is_possible(shape, shift):
    known = two(stats.beta(shape, shape), stats.beta(shape, shape, loc=shift), loss=FORBID)
    assert covers(bd.expected_risk(known), 0.25, 1e-11)
    assert known.boundary("a", "b").points[int(shift < 0)] == pytest.approx(0.5)
    for x in (0.25, 0.75):
        assert [r.action for r in known.regions() if r.lower < x < r.upper] == [known.predict(x)]


def test_the_operating_point_where_a_class_is_impossible():
    known = two(bd.Categorical([0.5, 0.5, 0]), bd.Categorical([0, 0.5, 0.5]), loss=FORBID)
    assert bd.roc_curve(known).operating_point == pytest.approx((0.5, 1))


@pytest.mark.parametrize("kind", [bd.Bernoulli, lambda mean: G(mean, 1)])
def test_minimax_breaks_a_tie_on_the_costlier_class_by_the_other(kind):
    loss = bd.Loss([[3, 1], [-1, 1], [0, 3]], rows="action")
    safe = bd.minimax(two(kind(0.2), kind(0.6), loss=loss))
    assert safe.risk.value == pytest.approx(1)
    assert safe.predict([0, 1]).tolist() == [1, 1]


def test_minimax_allows_for_rounding_between_nearly_equal_classes():
    risk = bd.minimax(two(G(0, 1), G(0, 1 + 1e-8))).risk
    cut = stats.norm.ppf(0.75)  # where each class is right half the time
    assert covers(risk, 0.5 - 1e-8 * cut * stats.norm.pdf(cut) / 2, 1e-4)


@pytest.mark.parametrize("variance", [1.001, 1 + 1e-9, 1 + 2e-16])
def test_a_rule_between_nearly_equal_classes_is_scored_far_from_them(variance):
    rule, truth = two(G(0, 1), G(0, variance)), two(G(30, 900), G(0, 1))
    cut = np.sqrt(variance * np.log1p(variance - 1) / (variance - 1))
    inside = [np.diff(stats.norm.cdf([-cut, cut], m, sd))[0] for m, sd in [(30, 30), (0, 1)]]
    for method in ("contour", "intervals"):
        risk = bd.expected_risk(rule, truth, method=method)
        assert abs(risk.value - (1 - inside[0] + inside[1]) / 2) <= risk.uncertainty


@pytest.mark.parametrize("shift", [2.0**-20, 2.0**-30])
def test_the_uncertainty_covers_two_kernel_densities_that_print_alike(shift):
    points = np.array([-0.5, 0.5])
    found = bd.confusion(two(bd.KernelDensity(points, 1), bd.KernelDensity(points + shift, 1)))
    exact = stats.norm.cdf(shift / 2 - points).mean()  # by symmetry, the cut is halfway
    assert abs(found.table(rows="truth")[0, 0] - exact) <= found.uncertainty


@pytest.mark.parametrize(
    "make", [lambda: G(0, 1), lambda: bd.KernelDensity([0, 1], 1), lambda: bd.StudentT(0, 1, 3)]
)
def test_rounding_does_not_break_the_tie_between_equal_densities(make):
    assert bd.confusion(two(make(), make())).uncertainty < 1e-11


def test_the_roc_of_identical_classes_is_surely_the_diagonal():
    assert covers(bd.roc_curve(two(G([0, 0], 1), G([0, 0], 1))).area, 0.5, 1e-9)


def test_minimax_takes_the_largest_losses():
    loss = bd.Loss([[-1e300, 1e300], [1e300, -1e300]], rows="action")
    risk = bd.minimax(two(G(0, 1), G(2, 1), loss=loss)).risk
    assert risk.value / 1e300 == pytest.approx(2 * stats.norm.sf(1) - 1)


@pytest.mark.parametrize("d", [1, 2])
def test_classes_too_unlike_for_the_algebra_get_another_method(d):
    assert covers(bd.bayes_error(two(G([0] * d, 1e-200), G([0] * d, 1e200))), 1e-200, 1e-3)
    assert 0 < bd.bayes_error(two(G([0] * d, 1), G([1e3] * d, 1))).uncertainty < 1e-300


@pytest.mark.parametrize(
    "densities",
    [
        [G(0, 1), G(1e18, 1), G(1e18, 2)],
        [G([0, 0], 1), G([1e200, 0], 1)],
        [stats.norm(1e9, 1e-9), stats.norm(1e9, 2e-9)],
    ],
)
def test_classes_narrower_than_floats_are_refused(densities):
    with pytest.raises(ValueError, match="Centre the features"):
        bd.bayes_error(bd.BayesClassifier(dict(enumerate(densities))))


def diagonalised(a, b):
    with mpmath.workdps(50):
        first, second = (mpmath.matrix(p.cov.tolist()) for p in (a, b))
        whitener = mpmath.cholesky(first) ** -1
        ratios, turn = mpmath.eigsy(whitener * second * whitener.T)
        shift = turn.T * whitener * mpmath.matrix((b.mean - a.mean).tolist())
    return G([0, 0], 1), G(list(map(float, shift)), list(map(float, ratios)))


@pytest.mark.parametrize("condition", [1e8, 1e12])
@pytest.mark.parametrize(("change", "gap"), [(1e-12, 0), (1e-6, 3), (0.3, 0), (3, 1)])
def test_the_uncertainty_covers_nearly_singular_covariances(condition, change, gap):
    rng = np.random.default_rng(0)
    root = np.linalg.qr(rng.normal(size=(2, 2))).Q * [1, condition**-0.5]
    other = root @ (np.eye(2) + change * rng.normal(size=(2, 2)))
    pair = G([0, 0], root @ root.T), G(root @ [gap, gap], other @ other.T)
    known, plain = two(*pair), two(*diagonalised(*pair))
    for method in ("auto", "lines"):
        assert covers(bd.bayes_error(known, method=method), bd.bayes_error(plain).value, 0.01)
    rate, exact = (bd.expected_risk(p, p.replace(priors=[0.9, 0.1])) for p in (known, plain))
    assert abs(rate.value - exact.value) <= rate.uncertainty + exact.uncertainty
    if change > 1:
        assert covers(bd.roc_curve(known).area, bd.roc_curve(plain).area.value, 0.1)


def test_a_diagonal_truth_in_another_order_scores_as_a_full_one():
    rule = two(G([0, 1, 2], [1, 2, 3]), G([1, 0, 0], [2, 1, 1]), features=["x", "y", "z"])
    classes = [([1, 0, 1], [3, 1, 2]), ([0, 2, 0], [1, 1, 4])]
    diagonal = two(*(G(m, v) for m, v in classes), features=["y", "z", "x"])
    full = two(*(G(m, np.diag(v) + 1e-14) for m, v in classes), features=["y", "z", "x"])
    exact = bd.expected_risk(rule, full).value
    assert bd.expected_risk(rule, diagonal).value == pytest.approx(exact, rel=1e-11)


def test_many_classes_get_a_wider_interval_from_less_memory(monkeypatch):
    known = bd.BayesClassifier({k: G([k, 0, 0], 1) for k in range(4)})
    exact = 1.5 * stats.norm.sf(0.5)
    tight = bd.confusion(known, samples=5000)
    monkeypatch.setattr(sampling, "MOST_WEIGHT_PRODUCTS", 0)
    loose = bd.confusion(known, samples=5000)
    assert covers(tight.error, exact, loose.error.uncertainty)
    assert covers(loose.error, exact, 0.06)
    assert tight.uncertainty < loose.uncertainty < 3 * tight.uncertainty
