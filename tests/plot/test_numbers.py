"""The numbers behind pictures, against SciPy and the classifier's own answers."""

import numpy as np
import pytest
from scipy import stats

import bayesdoc as bd
from bayesdoc.plot import numbers
from bayesdoc.plot.numbers import grids

FISH = bd.datasets.fish()


def pair(first, second, reject=None, **more):
    problem = bd.BayesClassifier({"a": first, "b": second}, **more)
    return problem if reject is None else problem.replace(loss=problem.loss.with_reject(reject))


def area(curves, x):
    return np.trapezoid(curves, x).sum()


def test_curves_are_the_textbook_ones():
    loss = bd.Loss([[0, 5], [1, 0]], rows="action")
    line = numbers.curves(FISH.replace(priors=[0.7, 0.3], loss=loss), (2, 12))
    joint = stats.norm.pdf(line.x, [[4], [10]]) * [[0.7], [0.3]]
    assert (line.x[0], line.x[-1]) == (2, 12)
    np.testing.assert_allclose(line.densities, joint / [[0.7], [0.3]])
    np.testing.assert_allclose(line.weighted, joint)
    np.testing.assert_allclose(line.posteriors, joint / joint.sum(axis=0))
    np.testing.assert_allclose(line.risks, [[0, 5], [1, 0]] @ joint / joint.sum(axis=0))


@pytest.mark.parametrize("normal", [bd.Gaussian, stats.norm])
def test_shaded_areas_are_the_error_and_reject_rates(normal):
    line = numbers.curves(pair(normal(0, 1), normal(2, 1), reject=0.2))
    assert area(line.errors, line.x) == pytest.approx(0.045214, abs=1e-4)
    assert area(line.rejected, line.x) == pytest.approx(0.334264, abs=1e-4)
    assert [region.action for region in line.regions] == ["a", "reject", "b"]
    assert line.regions[1][:2] == pytest.approx((0.306853, 1.693147), abs=1e-6)
    assert line.action[line.x == line.regions[0].upper].tolist() == [0, 2]


def test_another_rule_is_judged_on_the_problem():
    line = numbers.curves(FISH, regions=[(-np.inf, 5, "salmon"), (5, np.inf, "sea bass")])
    assert area(line.errors, line.x) == pytest.approx(stats.norm.sf(1) / 2, rel=1e-3)


def test_an_action_that_names_no_class_is_wrong_where_another_costs_less():
    loss = bd.Loss({"sell": {"a": 0, "b": 1}, "keep": {"a": 1, "b": 0}}, rows="action")
    line = numbers.curves(pair(bd.Gaussian(0, 1), bd.Gaussian(2, 1), loss=loss))
    assert area(line.errors, line.x) == pytest.approx(stats.norm.sf(1), rel=1e-3)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_narrow_class_is_drawn_whole_in_any_units(unit):
    line = numbers.curves(pair(bd.Gaussian(0, unit**2), bd.Gaussian(0.3 * unit, 1e-10 * unit**2)))
    np.testing.assert_allclose(np.trapezoid(line.densities, line.x), 1, atol=0.01)
    assert len(line.x) < 2000


def test_a_steep_posterior_gets_more_points():
    line = numbers.curves(pair(bd.Gaussian(0, 1), bd.Gaussian(40, 1)))
    assert abs(np.diff(line.posteriors)).max() < 0.05


def test_classes_far_apart_are_drawn_right_across_their_cut():
    line = numbers.curves(pair(bd.Gaussian(0, 1), bd.Gaussian(3e7, 4)))
    assert line.x[np.flatnonzero(np.diff(line.action))] == pytest.approx([1e7])
    np.testing.assert_allclose(line.posteriors.sum(axis=0), 1)


def test_where_no_class_is_possible_nothing_is_decided():
    line = numbers.curves(pair(stats.uniform(0, 1), stats.beta(0.5, 0.5, loc=2)), (-1, 4))
    np.testing.assert_allclose([r[:2] for r in line.regions], [(0, 1), (2, 3)], atol=1e-9)
    assert set(line.action[(line.x > 1.01) & (line.x < 1.99)]) == {-1}
    assert np.isfinite([line.densities, line.posteriors, line.risks]).all()


def test_a_heavy_tail_does_not_flatten_the_picture():
    assert abs(numbers.limits(pair(stats.cauchy(), stats.norm()))).max() < 40


def test_discrete_features_list_their_outcomes():
    line = numbers.curves(pair(bd.Categorical({"x": 0.7, "y": 0.3}), bd.Categorical({"y": 1})))
    assert line.outcomes.tolist() == ["x", "y"]
    assert line.errors.sum() == pytest.approx(0.15)
    assert numbers.curves(pair(bd.Bernoulli(0.001), bd.Bernoulli(0))).outcomes.tolist() == [0, 1]
    counts = numbers.curves(pair(stats.poisson(2), stats.poisson(6)))
    np.testing.assert_allclose(counts.densities[1], stats.poisson.pmf(counts.x, 6))


def test_features_left_out_are_integrated_out():
    cov = np.array([[2, 0.5, 0.3], [0.5, 1, 0.2], [0.3, 0.2, 3]])
    whole = pair(bd.Gaussian([0, 0, 0], cov), bd.Gaussian([1, 2, 3], 1), features=list("pqr"))
    two = pair(bd.Gaussian([0, 0], cov[np.ix_([2, 0], [2, 0])]), bd.Gaussian([3, 1], 1))
    found = numbers.grid(whole, features=["r", 0], size=9)
    np.testing.assert_allclose(found.margins, numbers.grid(two, size=9).margins)
    line = numbers.curves(whole, features="q")
    np.testing.assert_allclose(line.densities, stats.norm.pdf(line.x, [[0], [2]]))


def test_each_feature_of_a_product_is_drawn_in_its_own_way():
    def fish(length, spots):
        return bd.Independent([bd.Bernoulli(spots), bd.Gaussian([length, 0], 1)])

    problem = pair(fish(4, 0.8), fish(10, 0.1))
    np.testing.assert_allclose(
        numbers.curves(problem, features=0).densities, [[0.2, 0.8], [0.9, 0.1]]
    )
    assert numbers.curves(problem, features=1).regions[0].upper == pytest.approx(7)
    assert numbers.ellipses(problem, features=[2, 1])[1].centre.tolist() == [0, 10]


def test_a_slice_and_a_model_with_no_densities():
    X, y = map(np.asarray, bd.datasets.iris())
    model, plane = bd.LogisticRegression().fit(X[50:], y[50:]), [X[70], [1, 0, 1, 0], [0, 1, 0, 2]]
    found = numbers.grid(model, [(-1, 1), (0, 2)], size=(5, 3), plane=plane)
    point = X[70] + found.x[1] * np.array(plane[1]) + found.y[2] * np.array(plane[2])
    np.testing.assert_allclose(found.posteriors[:, 2, 1], model.predict_proba([point])[0])
    line = numbers.curves(bd.LogisticRegression().fit(X[50:, 2:3], y[50:]), (3, 7))
    assert (len(line.densities), len(line.regions)) == (0, 2)


@pytest.mark.parametrize("scales", [(1, 1), (1e-30, 1e30), (1e30, 1e-30)])
@pytest.mark.parametrize("correlation", [0, -0.6, 0.999])
def test_an_ellipse_is_at_a_fixed_mahalanobis_distance(scales, correlation):
    unit = np.array([[1, correlation], [correlation, 1]])
    gaussian = bd.Gaussian(scales, unit * np.outer(scales, scales))
    ellipse = numbers.ellipses(pair(gaussian, gaussian))[1]
    Z = ellipse.outline(2) / scales - 1
    np.testing.assert_allclose((Z @ np.linalg.inv(unit) * Z).sum(axis=1), 4)
    long, short = np.linalg.norm(ellipse.axes, axis=1)
    assert abs(ellipse.axes[0] @ ellipse.axes[1]) <= 1e-12 * long * short
    assert long >= short


def test_which_densities_have_ellipses():
    densities = {
        "kernel": bd.KernelDensity([[0, 0], [1, 1]], 1),
        "mixture": bd.GaussianMixture([0.5, 0.5], [[2, 0], [3, 0]], [1, 1]),
        "student": bd.StudentT([5, 0], [9, 1], 3),
    }
    found = numbers.ellipses(bd.BayesClassifier(densities))
    assert [(e.index, e.centre[0], e.axes[0, 0]) for e in found] == [
        (1, 2, 1),
        (1, 3, 1),
        (2, 5, 3),
    ]


def test_a_constant_feature_still_has_a_picture():
    model = bd.QDA().fit([[0, 5], [1, 5], [2, 5], [4, 5], [6, 5], [7, 5]], list("aaabbb"))
    assert numbers.limits(model)[1].tolist() == [2.5, 7.5]
    assert not numbers.ellipses(model)[0].axes[1].any()
    assert set(numbers.grid(model).action.ravel()) == {0, 1}


def crossing(x, margins):
    (j,) = np.flatnonzero(np.diff(margins > 0))
    return x[j] + (x[j + 1] - x[j]) * margins[j] / (margins[j] - margins[j + 1])


@pytest.mark.parametrize("gap", [2, 60, 3000])
def test_a_coarse_grid_puts_both_edges_of_a_thin_reject_band_exactly(gap):
    means = {"a": [0, 0], "b": [gap, 0], "far": [0, 50 * gap]}
    problem = bd.BayesClassifier({k: bd.Gaussian(mean, 1) for k, mean in means.items()})
    problem = problem.replace(loss=problem.loss.with_reject(0.2))
    found = numbers.grid(problem, [(-gap, 2.3 * gap), (0, 1)], size=8)
    edges = [crossing(found.x, found.margins[a, 0]) for a in (0, 1)]
    assert edges == pytest.approx(gap / 2 + np.log([1 / 4, 4]) / gap, abs=1e-8)
    assert found.rejects.tolist() == [False, False, False, True]


@pytest.mark.parametrize("seed", range(12))
def test_a_margin_is_positive_just_where_its_action_is_taken(seed):
    rng = np.random.default_rng(seed)
    roots, table = rng.normal(size=(5, 2, 2)), rng.random((6, 5))
    table[0, seed % 5] = np.inf if seed % 2 else 0
    densities = {k: bd.Gaussian(3 * rng.normal(size=2), r @ r.T) for k, r in enumerate(roots)}
    loss = bd.Loss(table, rows="action").with_reject(0.25) if seed % 3 else None
    problem = bd.BayesClassifier(densities, [0, 0.1, 0.2, 0.3, 0.4], loss)
    found = numbers.grid(problem, size=(30, 20))
    taken = problem.decide(np.stack(np.meshgrid(found.x, found.y), axis=-1).reshape(-1, 2)).index
    assert np.array_equal(found.action.ravel(), taken)
    assert np.array_equal(
        found.margins > 0, np.equal.outer(range(len(found.margins)), found.action)
    )
    assert np.isfinite(found.margins.astype(np.float32)).all()


PLANE = pair(bd.Gaussian([0, 0], 1), bd.Gaussian([1, 1], 1))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: numbers.curves(bd.LDA()), "unfitted LDA"),
        (lambda: numbers.curves(PLANE), "one feature, not 2: pick with features="),
        (lambda: numbers.curves(PLANE, features=2), "from 0 to 1"),
        (lambda: numbers.curves(FISH, (3, 3)), "limits must be"),
        (lambda: numbers.curves(FISH, (-1e308, 1e308)), "limits must be"),
        (lambda: numbers.curves(FISH, regions=[(0, 5, "cod")]), "no action 'cod'"),
        (lambda: numbers.curves(FISH, regions=[(5, 0, "salmon")]), "regions must"),
        (lambda: numbers.grid(FISH), "two features, not 1"),
        (lambda: numbers.grid(PLANE, features=[0, 0]), "twice"),
        (lambda: numbers.grid(PLANE, size=10**6), "smaller size="),
        (lambda: numbers.grid(PLANE, plane=np.eye(3, 2)), "needs limits="),
        (lambda: numbers.grid(pair(bd.Bernoulli([1, 0]), bd.Bernoulli([0, 1]))), "continuous"),
    ],
)
def test_bad_input_is_refused_with_its_cure(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_a_grid_evaluates_each_density_once():
    rows = []

    class Counted(bd.StudentT):
        def _log_density(self, X):
            rows.append(len(X))
            return super()._log_density(X)

    numbers.grid(pair(Counted([0, 0], 1, 3), bd.Gaussian([1, 1], 1)), [(0, 1), (0, 1)], size=10)
    assert sum(rows) == 100


def wines(classes):
    X, y = bd.datasets.wine()
    kept = np.isin(y, np.unique(y)[:classes])
    return X[kept], y[kept]


def within(X, y):
    return X - np.array([X[y == label].mean(axis=0) for label in y])


@pytest.mark.parametrize("classes", [2, 3])
def test_the_plane_is_white_keeps_ldas_decisions_and_ignores_units(classes):
    X, y = wines(classes)
    model = bd.LDA().fit(X, y)
    plane = numbers.discriminant_plane(model)
    Z = plane.transform(X)
    assert plane.completed == (classes == 2)
    np.testing.assert_allclose(within(Z, y).T @ within(Z, y) / len(y), np.eye(2), atol=1e-10)
    lifted = plane.frame[0] + Z @ plane.frame[1:]
    np.testing.assert_allclose(plane.transform(lifted), Z, atol=1e-9)
    np.testing.assert_allclose(model.predict_proba(lifted), model.predict_proba(X), atol=1e-9)
    other = np.column_stack([X * np.logspace(-8, 8, 13), np.full(len(X), 7)])
    again = numbers.discriminant_plane(bd.LDA().fit(other, y)).transform(other)
    np.testing.assert_allclose(again, Z, atol=1e-8)


def test_two_classes_get_the_leading_component_of_the_residuals():
    X, y = wines(2)
    Z = within(numbers.discriminant_plane(bd.LDA().fit(X, y)).transform(X), y)
    standard = within(X, y) / within(X, y).std(axis=0)
    residuals = standard - Z[:, :1] @ np.linalg.lstsq(Z[:, :1], standard)[0]
    leading = np.linalg.svd(residuals, full_matrices=False).U[:, 0]
    assert abs(np.corrcoef(leading, Z[:, 1])[0, 1]) == pytest.approx(1)


def test_missing_values_are_treated_as_transform_treats_them():
    X, y = wines(3)
    model = bd.LDA().fit(X, y)
    X[::3, 2] = X[::5, 6] = np.nan
    np.testing.assert_allclose(numbers.discriminant_plane(model).transform(X), model.transform(X))


def test_what_has_no_plane_is_refused():
    X, y = wines(2)
    with pytest.raises(ValueError, match="only one direction"):
        numbers.discriminant_plane(bd.LDA().fit(X[:, [0, 0]], y))
    with pytest.raises(ValueError, match="fitted LDA; got QDA"):
        numbers.discriminant_plane(bd.QDA().fit(X, y))


@pytest.mark.parametrize("cost", [None, 0.3])
def test_tiles_join_into_the_whole_grid(monkeypatch, cost):
    means = np.random.default_rng(0).normal(0, 3, (12, 2))
    problem = bd.BayesClassifier({k: bd.Gaussian(mean, 1) for k, mean in enumerate(means)})
    problem = problem.replace(loss=problem.loss.with_reject(cost)) if cost else problem
    whole = numbers.grid(problem, size=(65, 50))
    monkeypatch.setattr(grids, "TILE_CELLS", 1)
    tiles = grids.Tiles(grids.View(problem, None, 2), whole.x, whole.y)
    np.testing.assert_array_equal(tiles.action, whole.action)
    for a in set(whole.action.ravel().tolist()) - {12}:
        x, y, margins = tiles.margins(a)
        expected = whole.margins[a][np.ix_(np.isin(whole.y, y), np.isin(whole.x, x))]
        assert (margins > 0).sum() == (whole.action == a).sum()
        edge = np.diff(expected > 0, axis=1)
        crossings = [m[:, :-1][edge] / np.diff(m, axis=1)[edge] for m in (margins, expected)]
        assert np.mean(abs(crossings[0] - crossings[1])) < 0.02  # of a cell


def test_many_classes_do_not_multiply_the_points():
    problem = bd.BayesClassifier({k: bd.Gaussian(k, 0.1) for k in range(400)})
    line = numbers.curves(problem)
    assert len(line.x) < 5000
    assert len(line.regions) == 400
    assert area(line.errors, line.x) == pytest.approx(bd.bayes_error(problem), rel=0.1)
    assert "costs" not in vars(problem.loss)
