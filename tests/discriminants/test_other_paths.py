"""The less travelled ways to a posterior or a boundary give the direct answer."""

import re
from html import unescape

import numpy as np
import pytest
from scipy import optimize, sparse, special, stats

import bayesdoc as bd
from bayesdoc.discriminants.regions.crossings import GaussianCurves


def numbered(*densities, **options):
    return bd.BayesClassifier(dict(enumerate(densities)), **options)


def direct(problem, X):
    logs = np.array([density.logpdf(X) for density in problem.densities.values()])
    return special.softmax(logs.T + np.log(problem.priors), axis=1)


@pytest.mark.parametrize("kind", [bd.Multinomial, bd.Presence])
@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_counts_and_flags_score_alike_dense_or_sparse(kind, layout):
    rng = np.random.default_rng(0)
    problem = numbered(*map(kind, rng.dirichlet(np.ones(5), 3)), priors=[0.2, 0.3, 0.5])
    X = rng.integers(0, 2, (20, 5)).astype(float)
    np.testing.assert_allclose(problem.predict_proba(layout(X)), direct(problem, X))
    X[3, 2] = np.nan
    np.testing.assert_allclose(problem.predict_proba(layout(X)), direct(problem, X))
    X[4, 1] = -1
    if kind is bd.Multinomial:
        with pytest.raises(ValueError, match="row 4, column 1"):
            problem.predict(layout(X))


def test_a_sparse_table_is_never_made_dense():
    p = np.full(10**6, 1e-6)
    X = sparse.csr_array(([1.0], ([0], [0])), shape=(10**5, 10**6))
    assert not numbered(bd.Multinomial(p), bd.Multinomial(p)).predict(X).any()


@pytest.mark.parametrize("places", [[[0, 1], [2]], [[0, 2], [1]]])
def test_products_may_group_their_columns_differently(places):
    first = bd.Independent([bd.Gaussian([0, 1], 1), bd.Gaussian(2, 3)], [[0, 1], [2]])
    second = bd.Independent([bd.Gaussian([1, -1], 2), bd.Gaussian(0, 1)], places)
    problem, X = numbered(first, second), np.random.default_rng(0).normal(size=(9, 3))
    np.testing.assert_allclose(problem.predict_proba(X), direct(problem, X))


def test_far_rows_are_refused_only_where_rounding_decides():
    narrow = bd.StudentT([0, 0], 1, 1e15), bd.StudentT([0, 0], 4, 1e15)
    assert numbered(*narrow).predict([1e7, 0]) == 1
    twins = stats.norm(0, 1), stats.norm(0, 1 + 1e-15)
    with pytest.raises(ValueError, match="cannot tell which is nearest"):
        numbered(*twins).predict(1e8)


@pytest.mark.parametrize(
    "pair",
    [
        (stats.gamma(2), stats.lognorm(0.4, scale=3)),
        (stats.cauchy(1e6, 2), stats.logistic(1e6 + 1)),
        (stats.norm(0, 1e-50), stats.laplace(1e-50, 1e-50)),
    ],
)
def test_any_densities_cross_where_a_root_finder_says(pair):
    def lead(x):
        return pair[1].logpdf(x) - pair[0].logpdf(x)

    x = np.union1d(*(p.ppf(np.linspace(1e-9, 1 - 1e-9, 2001)) for p in pair))
    cells = np.flatnonzero(np.diff(lead(x) > 0))
    roots = [optimize.brentq(lead, x[i], x[i + 1], xtol=1e-300) for i in cells]
    regions = numbered(*pair).regions()
    found = [region for region in regions if x[0] < region.lower < x[-1]]
    assert [region.lower for region in found] == pytest.approx(roots, rel=1e-12, abs=0)
    assert [region.action for region in found] == (lead(x[cells + 1]) > 0).tolist()


def test_a_scan_finds_a_spike_and_two_cuts_that_nearly_touch():
    spike = numbered(stats.norm(0, 1), stats.uniform(0.7, 1e-9))
    assert spike.boundary(0, 1).points == pytest.approx([0.7, 0.7 + 1e-9], rel=1e-14)
    odds = 2 * np.exp(-1e-9)  # so the narrow class leads only within √(8e-9 / 3) of its mean
    pair = stats.norm(0.3, 1), stats.norm(0.3, 2)
    points = numbered(*pair, priors=[1 / (1 + odds), odds / (1 + odds)]).boundary(0, 1).points
    assert points - 0.3 == pytest.approx(np.sqrt(8e-9 / 3) * np.array([-1, 1]), rel=1e-4)


def test_a_point_inside_an_interval_is_inside_the_window_too():
    bells = GaussianCurves(
        np.zeros((1, 2)), np.arange(2.0), np.ones(1), window=np.array([[4.0, 5.0]])
    )
    lower, upper = np.array([-np.inf, 4.2, 4.3]), np.array([4.2, 4.3, np.inf])
    t = bells.inside(np.zeros(3, dtype=int), lower, upper)
    assert ((lower.clip(4, 5) < t) & (t < upper.clip(4, 5))).all()


def test_a_notebook_shows_the_headings_and_marks_the_choice():
    fish = bd.datasets.fish()
    html = fish.explain(9)._repr_html_()
    words = unescape(re.sub("<[^>]*>", " ", html)).split()
    assert words == repr(fish.explain(9)).split()
    rows = [re.sub(">[^<]*<", "><", row) for row in re.findall("<tr.*?</tr>", html, re.DOTALL)]
    assert rows[-1] != rows[-2]


def test_classes_must_read_each_feature_alike():
    names = [bd.Categorical({"x": 0.5, "y": 0.5})]
    for first, second, cause in [
        (bd.Independent(names), bd.Independent(names, unseen="missing"), "unseen='missing'"),
        (bd.Presence([0.5], 0), bd.Presence([0.5], 2), "threshold=2"),
        (
            bd.Gaussian([0, 0], 1),
            bd.Independent([stats.norm(), stats.poisson(1)]),
            "feature 1 is a count in one and continuous",
        ),
    ]:
        with pytest.raises(ValueError, match=cause):
            numbered(first, second)


def test_an_explanation_names_its_columns():
    lines = [line.split() for line in repr(bd.datasets.fish().explain(9)).splitlines()]
    assert lines[0] == ["class", "prior", "likelihood", "posterior"]
    assert ["action", "risk"] in lines


@pytest.mark.parametrize("width", [1e-30, 1, 1e30])
def test_a_scanned_tie_goes_to_the_first_class_throughout(width):
    problem = numbered(
        stats.uniform(0, 3 * width), stats.uniform(width, 7 * width), priors=[0.3, 0.7]
    )
    assert [region.action for region in problem.regions()][:2] == [0, 1]
    assert problem.regions()[0].upper == pytest.approx(3 * width, rel=1e-14, abs=0)


def test_a_scan_finds_every_tooth_of_a_comb():
    comb = stats.rv_histogram((np.tile([1, 3], 200), np.linspace(0, 1, 401)), density=False)
    points = numbered(stats.uniform(0, 1), comb).boundary(0, 1).points
    assert points[:399] == pytest.approx(np.linspace(0, 1, 401)[1:-1])


@pytest.mark.parametrize("gap", [1e3, 1e5, 1e7])
def test_a_far_class_costs_the_near_ones_no_digits(gap):
    problem = numbered(*(bd.Gaussian([m, 0], v) for m, v in [(0, 1), (1, 2), (gap, 1)]))
    X = np.random.default_rng(0).normal(size=(300, 2))
    np.testing.assert_allclose(problem.predict_proba(X), direct(problem, X), atol=1e-9)


def test_shares_that_sum_to_one_within_rounding_are_saved_as_they_are():
    shares = np.random.default_rng(0).dirichlet(np.ones(7), 40)
    text = numbered(*map(bd.Multinomial, shares)).to_json()
    assert bd.BayesClassifier.from_json(text).to_json() == text
    with pytest.raises(ValueError, match="JSON"):
        bd.BayesClassifier.from_json("")


def test_named_outcomes_score_alike_in_one_table_or_apart():
    rng = np.random.default_rng(0)

    def named(outcomes):
        return bd.Categorical(dict(zip(outcomes, rng.dirichlet(np.ones(3)), strict=True)))

    problem = numbered(*(bd.Independent([named("abc"), named("xyz")]) for _ in range(3)))
    X = problem.sample(30, rng=0)[0].astype(object)
    X[0, 1] = None
    np.testing.assert_allclose(problem.predict_proba(X), direct(problem, X))


@pytest.mark.parametrize(("cell", "cause"), [(2, "0 or 1"), (np.inf, "infinity")])
def test_a_bad_flag_is_placed_by_row_and_name(cell, cause):
    problem = numbered(
        bd.Presence([0.2, 0.4], None), bd.Presence([0.6, 0.1], None), features=["a", "b"]
    )
    with pytest.raises(ValueError, match=cause) as refusal:
        problem.predict([[0, 1], [1, cell]])
    assert "row 1, column 'b'" in str(refusal.value)


def test_a_classifier_prints_its_parts():
    plain = numbered(bd.Gaussian(0, 1), bd.Gaussian(2, 1))
    parts = "BayesClassifier({0: Gaussian(0.0, 1.0), 1: Gaussian(2.0, 1.0)}, priors=[0.5, 0.5]"
    assert repr(plain) == f"{parts})"
    assert repr(plain.replace(loss=plain.loss)) == f"{parts}, loss={plain.loss!r})"
