"""The two-feature engine, against closed forms and SciPy."""

import re
from base64 import b64decode

import numpy as np
import pytest
import sympy
from scipy.stats import multivariate_normal, norm

from tests.playground.calls import answer, call, state_of


def picture(name, **changes):
    return call("two-features.picture", state_of(name, **changes))


def risks(name, **changes):
    return call("two-features.risks", state_of(name, **changes))


def samples(count):
    return {"shown": True, "count": count, "seed": 0}


def taken(regions):
    return np.argmax([np.frombuffer(b64decode(text), "<f4") for text in regions["margins"]], axis=0)


def test_the_parabola_of_duda_hart_and_stork():
    tex = picture("parabola")["boundary"]["tex"]
    # Four times x₂ = 3.5142 − 1.125 x₁ + 0.1875 x₁².
    assert tex == r"- 0.75\,x_1^2 + 4.5\,x_1 + 4\,x_2 - 14.06 = 0"
    assert risks("parabola")["bayesError"] == pytest.approx(0.0020731622811863088)


@pytest.mark.parametrize(
    "name",
    ["line", "circle", "ellipse", "parabola", "hyperbola", "crossing-lines", "parallel-lines"],
)
@pytest.mark.parametrize("unit", [1, 1e-6, 1e6])
def test_each_conic_is_named_in_any_units(name, unit):
    state = state_of(name)
    scaled = {
        key: (np.array(state[key]) * unit**n).tolist() for key, n in [("means", 1), ("covs", 2)]
    }
    assert picture(name, **scaled)["boundary"]["shape"].endswith(name.replace("-", " "))


@pytest.mark.parametrize("fine", [False, True])
def test_regions_and_the_query_agree_with_scipy(fine):
    state, shown = state_of("three-fish"), picture("three-fish")
    plane = shown["plane"] | (call("two-features.detail", state) if fine else {})
    x = np.linspace(*plane["window"][0], plane["regions"]["columns"])
    y = np.linspace(*plane["window"][1], plane["regions"]["rows"])
    parts = zip(state["means"], state["covs"], strict=True)
    bells = [multivariate_normal(mean, [[a, b], [b, c]]) for mean, (a, b, c) in parts]
    best = np.argmax([bell.logpdf(np.dstack(np.meshgrid(x, y))) for bell in bells], axis=0)
    assert (taken(plane["regions"]) == best.ravel()).all()
    likelihoods = np.array([bell.pdf(state["query"]) for bell in bells])
    assert shown["why"]["posteriors"] == pytest.approx(likelihoods / likelihoods.sum())


def test_sharing_the_covariance_turns_the_qdf_into_the_ldf():
    assert "^2" in picture("qdf-to-ldf")["boundary"]["tex"]
    shared = picture("qdf-to-ldf", covariance="shared")
    assert "^2" not in shared["boundary"]["tex"]
    np.testing.assert_allclose(shared["covs"], [[1.35, 0.05, 1.75]] * 2)
    distance = np.hypot(4.5, 1) / np.sqrt(1.55)
    error = risks("qdf-to-ldf", covariance="spherical")["bayesError"]
    assert error == pytest.approx(norm.sf(distance / 2))


def test_whitening_makes_unit_circles_and_changes_no_decision():
    plain, white = picture("whitening"), picture("whitening", whiten=True)
    for ellipse in white["plane"]["ellipses"]:
        axes = np.array(ellipse["axes"])
        np.testing.assert_allclose(axes.T @ axes, np.eye(2), atol=1e-12)
    assert white["why"] == plain["why"]
    assert np.array(white["unwhiten"]) @ white["queryAt"] == pytest.approx(plain["queryAt"])

    def nearest(shown):
        return np.linalg.norm(np.subtract(shown["centres"], shown["queryAt"]), axis=1).argmin()

    assert (nearest(plain), nearest(white), plain["why"]["action"]) == (0, 1, 1)


@pytest.mark.parametrize("whiten", [False, True])
def test_the_fitted_boundary_closes_in_on_the_optimum(whiten):
    def disagreement(count):
        shown = picture("samples", samples=samples(count), whiten=whiten)
        return np.mean(taken(shown["fit"]["regions"]) != taken(shown["plane"]["regions"]))

    assert disagreement(5000) < 0.02 < disagreement(5)


def test_the_true_risk_of_the_fit_closes_in_on_the_bayes_risk():
    few, many = (risks("samples", samples=samples(count)) for count in (5, 5000))
    assert many["bayesRisk"] < many["fittedRisk"] < 1.01 * many["bayesRisk"] < few["fittedRisk"]


def test_shrinking_stops_at_three_samples():
    shrunk = [picture("singular", samples=samples(n))["fit"]["shrunk"] for n in (2, 3, 4)]
    assert shrunk == [True, False, False]


def test_a_boundary_that_is_no_conic_has_no_equation():
    assert picture("reject-region", pair=[0, 3])["boundary"]["tex"] is None


def printed_crossings(tex, point, axis):
    """Solve the printed equation exactly, on the line through a point along one axis."""
    text = tex.removesuffix(" = 0").replace(r" {\times} ", "*").replace("^", "**")
    text = re.sub(r"\\,|\\allowbreak", "*", text).translate(str.maketrans("{}", "()"))
    x = sympy.symbols("x_1 x_2")
    h = sympy.sympify(text, rational=True).subs(x[1 - axis], sympy.Rational(point[1 - axis]))
    return [float(root) for root in sympy.real_roots(sympy.Poly(h, x[axis]))]


@pytest.mark.parametrize("offset", [(0, 0), (200, 100), (1e6, -1e6), (3, 1e9)])
@pytest.mark.parametrize(
    ("apart", "covs", "priors"),
    [
        (0.7, [[1, 0, 1], [3, 0, 3]], [0.5, 0.5]),
        (2.1, [[1.3, 0.4, 0.7], [0.9, -0.5, 3]], [0.4, 0.6]),
        (2.1, [[1.3, 0.4, 0.7]] * 2, [0.4, 0.6]),
        (2.1, [[3e-4, 0, 3e-4], [3, 0, 3]], [0.5, 0.5]),
        (0, [[1, 0, 1], [3, 0, 3]], [0.2501, 0.7499]),  # a circle that has almost vanished
    ],
)
def test_the_printed_equation_is_solved_by_the_true_boundary(offset, apart, covs, priors):
    means = np.add(offset, [[4.3, 2.9], [4.3 + apart, 2.9 + apart / 3]])
    shown = picture("circle", means=means.tolist(), covs=covs, priors=priors, window=None)
    for axis, step in enumerate(np.eye(2)):
        # The log odds along a line are a parabola, which three of SciPy's values fix.
        first, second = (
            multivariate_normal(mean - means[0], [[a, b], [b, c]]).logpdf([-step, 0 * step, step])
            for mean, (a, b, c) in zip(means, covs, strict=True)
        )
        odds = np.polyfit([-1, 0, 1], first - second + np.log(priors[0] / priors[1]), 2)
        true = np.sort(np.roots(odds.round(12)))
        found = np.subtract(
            printed_crossings(shown["boundary"]["tex"], means[0], axis), means[0, axis]
        )
        np.testing.assert_allclose(found, true, rtol=0.005)


def test_the_axes_can_be_named_one_at_a_time():
    assert picture("samples", features=[" ", "depth"])["plane"]["names"] == ["x₁", "depth"]
    assert risks("samples", features=["length", "depth"]) == risks("samples")
    twice = answer("two-features.picture", state_of("circle", features=["a", "a"]))
    assert set(twice["errors"]) == {"feature-1"}


def test_points_far_from_zero_keep_their_places():
    means = np.add(state_of("samples")["means"], 1e6).tolist()
    far, near = (picture("samples", **how)["plane"]["points"] for how in ({"means": means}, {}))
    np.testing.assert_allclose(np.subtract(far["x"], 1e6), near["x"], atol=1e-3)


def test_labels_never_reach_the_tex():
    named = picture("circle", classes=[r"\href{a}{b}", "$"], features=["}", r"\input"])
    assert named["boundary"] == picture("circle")["boundary"]


def test_every_bad_control_gets_its_own_message():
    state = state_of("samples", covs=[[1, 2, 1], [1, 0, 1]], query=[None, 0], samples=samples(2.5))
    errors = answer("two-features.picture", state)["errors"]
    assert set(errors) == {"cov-0", "query", "samples"}
    assert "positive definite" in errors["cov-0"]


@pytest.mark.parametrize(
    "changes",
    [
        {"priors": [1, 0]},
        {"means": [[4, 4], [4, 4]], "covariance": "shared"},
        {"means": [[4e8, 0], [4e8 + 3, 1]], "whiten": True},
        {"covs": [[1e-6, 0, 1e6], [1, 0.9999, 1]]},
        {"loss": [[0, 0], [0, 0]]},
        {"loss": [[0, "inf"], [1, 0]]},
        {"reject": {"allowed": True, "cost": 0}},
        {"actions": ["keep"], "loss": [[0, 1]]},
    ],
)
def test_odd_problems_are_drawn(changes):
    assert any(picture("samples", **changes)["plane"]["regions"]["margins"])
    assert 0 <= risks("samples", **changes)["bayesError"] <= 0.5
