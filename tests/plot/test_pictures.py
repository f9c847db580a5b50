"""What Matplotlib draws, read back from its artists and its pixels."""

import io
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy import stats

import bayesdoc as bd
from bayesdoc import plot
from bayesdoc.plot._style import ON_DARK, ON_LIGHT

FISH = bd.datasets.fish()
CLOSE = bd.BayesClassifier({"a": bd.Gaussian(0, 1), "b": bd.Gaussian(2, 1)})
CLOSE = CLOSE.replace(loss=CLOSE.loss.with_reject(0.2))


@pytest.fixture
def ax():
    return FigureCanvasAgg(Figure((5, 4), layout="constrained")).figure.subplots()


def named(ax, prefix):
    return [artist for artist in ax.get_children() if (artist.get_gid() or "").startswith(prefix)]


def words(ax):
    svg = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    return {node.text for node in ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")}


def test_the_shaded_polygons_have_the_areas_of_the_rates(ax):
    def area(fill):
        x, y = fill.get_paths()[0].vertices.T
        return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2

    assert plot.densities(CLOSE, ax=ax) is ax
    assert sum(map(area, named(ax, "error"))) == pytest.approx(0.045214, abs=1e-4)
    assert sum(map(area, named(ax, "rejected"))) == pytest.approx(0.334264, abs=1e-4)
    cuts = sorted(cut.get_xdata()[0] for cut in named(ax, "cut"))
    assert cuts == pytest.approx([0.306853, 1.693147], abs=1e-6)


@pytest.mark.parametrize(
    ("draw", "formula"),
    [
        (plot.densities, lambda x: stats.norm.pdf(x) / 2),
        (lambda *a, **k: plot.densities(*a, **k, weighted=False), stats.norm.pdf),
        (plot.posteriors, lambda x: 1 / (1 + np.exp(2 * x - 2))),
        (plot.risks, lambda x: 1 / (1 + np.exp(2 - 2 * x))),
    ],
)
def test_each_picture_draws_its_own_curve(ax, draw, formula):
    assert draw(CLOSE, ax=ax, limits=(-1, 4)) is ax
    x, y = ax.lines[0].get_data()
    np.testing.assert_allclose(y, formula(x))
    assert ax.get_xlim() == (-1, 4)
    assert not ax.lines[0].is_dashed()
    assert ax.lines[1].is_dashed()


def test_a_forbidden_action_and_discrete_features_are_drawn(ax):
    loss = bd.Loss([[0, np.inf], [1, 0]], rows="action")
    coins = bd.BayesClassifier({"a": bd.Bernoulli(0.5), "b": bd.Bernoulli(1)}, loss=loss)
    plot.risks(coins, ax=ax)
    heights = [[bar.get_height() for bar in bars] for bars in ax.containers]
    np.testing.assert_allclose(heights, [[0, np.nan], [1, 1 / 3]])
    assert "conditional risk" in words(ax)


def test_each_region_is_painted_where_its_action_is_taken(ax):
    densities = {0: bd.Gaussian([0, 0], 0.4), 1: bd.Gaussian([1, 0], 4), 2: bd.Gaussian([5, 3], 1)}
    problem = bd.BayesClassifier(densities)
    problem = problem.replace(loss=problem.loss.with_reject(0.25))
    assert plot.regions(problem, ax=ax, limits=[(-4, 8), (-4, 6)]) is ax
    assert len(named(ax, "ellipse")) == 6
    points = np.random.default_rng(0).uniform((-3.5, -3.5), (7.5, 5.5), (3000, 2))
    decision = problem.decide(points)
    clear = np.diff(np.sort(decision.risks))[:, 0] > 0.1
    areas = named(ax, "region") + named(ax, "rejected")
    ax.figure.canvas.draw()
    ax.figure.set_layout_engine("none")
    column, row = ax.transData.transform(points).astype(int).T
    assert len(areas) == 4
    for a, area in enumerate(areas):
        for artist in ax.get_children():
            artist.set_visible(artist is area)
        ax.figure.canvas.draw()
        painted = np.asarray(ax.figure.canvas.buffer_rgba())[::-1][row, column].min(axis=1) < 255
        assert np.array_equal(painted[clear], decision.index[clear] == a)


@pytest.mark.parametrize("model", [bd.QDA(), bd.GaussianNB()])
def test_a_fitted_model_is_drawn_with_its_points(ax, model):
    X, y = map(np.asarray, bd.datasets.iris())
    plot.regions(model.fit(X, y), X, y, ax=ax, features=[3, 0], size=40)
    np.testing.assert_array_equal(named(ax, "points")[1].get_xydata(), X[50:100, [3, 0]])
    assert {"setosa", "versicolor", "virginica"} <= words(ax)


def test_a_model_with_no_densities_takes_its_limits_from_the_points(ax):
    X, y = map(np.asarray, bd.datasets.iris())
    model = bd.LogisticRegression(1).fit(X[:, :2], y)
    with pytest.raises(ValueError, match="Pass limits="):
        plot.regions(model, ax=ax)
    with pytest.raises(ValueError, match="learns only posteriors"):
        plot.densities(model, ax=ax)
    assert not ax.has_data()
    assert plot.regions(model, X[:, :2], ax=ax, size=40).get_xlim() == pytest.approx((4.12, 8.08))


LABELS = [r"$\oops$ or $5", "_hidden", r"a\$b"]


@pytest.mark.parametrize("parse_math", [True, False])
@pytest.mark.parametrize("draw", [plot.densities, plot.posteriors, plot.risks, plot.regions])
def test_labels_stay_text(ax, draw, parse_math):
    d = 2 if draw is plot.regions else 1
    densities = {label: bd.Gaussian([3 * k] * d, 1) for k, label in enumerate(LABELS)}
    with mpl.rc_context({"text.parse_math": parse_math}):
        draw(bd.BayesClassifier(densities, features=["$^$", "_y"][:d]), ax=ax)
    assert {*LABELS, "$^$"} <= words(ax)


def test_outcomes_stay_text(ax):
    same = bd.Categorical(dict.fromkeys(LABELS, 1 / 3))
    assert set(LABELS) <= words(plot.densities(bd.BayesClassifier({0: same, 1: same}), ax=ax))


@pytest.mark.parametrize(
    ("style", "palette"),
    [
        ("default", ON_LIGHT),
        ("dark_background", ON_DARK),
        ({"axes.facecolor": "none", "figure.facecolor": "none"}, ON_LIGHT),
        ({"axes.facecolor": "none", "figure.facecolor": "none", "text.color": "w"}, ON_DARK),
    ],
)
def test_colours_follow_the_background(style, palette):
    from matplotlib.style import context

    with context(style):
        assert plot.posteriors(FISH, ax=Figure().subplots()).lines[0].get_color() == palette[0]


def test_bad_axes_and_points_are_refused(ax):
    plane = bd.BayesClassifier({"a": bd.Gaussian([0, 0], 1), "b": bd.Gaussian([1, 1], 1)})
    for call, cause in [
        (lambda: plot.risks(FISH, ax=np.array([ax])), "ax must be one"),
        (lambda: plot.regions(plane, y=["a"], ax=ax), "pass those too"),
        (lambda: plot.regions(plane, [[0, 0]], ["c"], ax=ax), r"y holds \['c'\]"),
        (lambda: plot.regions(plane, [[0, 0]], ["a", "b"], ax=ax), "one for each"),
        (lambda: plot.regions(plane, [[0, np.inf]], ax=ax), "infinity"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


SCRIPT = """
import sys
import bayesdoc as bd
from bayesdoc import plot
plot.numbers.curves(bd.datasets.fish())
print("matplotlib" in sys.modules)
sys.modules["matplotlib"] = None
try:
    plot.densities(bd.datasets.fish())
except ImportError as error:
    print(error)
del sys.modules["matplotlib"]
import matplotlib
matplotlib.use("agg")
print(plot.densities(bd.datasets.fish()).get_ylabel()[:7])
"""


def test_matplotlib_is_needed_only_to_draw():
    root = Path(__file__).parents[2]
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=root, text=True)
    loaded, advice, label = output.splitlines()
    assert (loaded, label) == ("False", "density")
    assert "pip install matplotlib" in advice


def test_roc_curves_add_up_on_one_pair_of_axes(ax):
    assert plot.roc(CLOSE, ax=ax, label="_close $1 $2") is ax
    plot.roc(FISH, "salmon", ax=ax)
    first, second = named(ax, "series")
    false_alarm, detection = first.get_data()
    np.testing.assert_allclose(detection, stats.norm.sf(stats.norm.isf(false_alarm) - 2), atol=1e-7)
    rule = named(ax, "rule")[0].get_xydata()[0]
    np.testing.assert_allclose(rule, stats.norm.sf(1.693147, [0, 2]), atol=1e-6)
    assert first.get_color() != second.get_color()
    assert len(named(ax, "chance")) == 1
    assert {f"_close $1 $2, area {stats.norm.cdf(2**0.5):.3f}", "area 1.000"} <= words(ax)


def test_the_error_reject_curve_passes_through_the_known_points(ax):
    assert plot.error_reject(CLOSE, ax=ax) is ax
    rejected, error = named(ax, "series")[0].get_xydata()[::-1].T
    found = np.interp([0, 0.334264], rejected, error)
    np.testing.assert_allclose(found, [stats.norm.sf(1), 0.045214], atol=1e-4)
    assert ax.get_legend() is None
    assert {"cost 0.5", "_fish"} <= words(plot.error_reject(FISH, ax=ax, label="_fish"))


@pytest.mark.parametrize("pooling", ["cv", 0.5])
def test_the_search_shows_each_risk_and_rings_the_choice(ax, pooling):
    X, y = bd.datasets.wine()
    model = bd.RDA(pooling=pooling).fit(X[::6], y[::6])
    assert plot.search(model, ax=ax) is ax
    found = model.search_
    np.testing.assert_array_equal(ax.collections[0].get_array().filled(np.inf), found.risk)
    assert len(named(ax, "singular")[0].get_xdata()) == np.isinf(found.risk).sum()
    column, row = named(ax, "chosen")[0].get_xydata()[0].astype(int)
    assert (found.pooling[row], found.shrinkage[column]) == (model.pooling_, model.shrinkage_[0])
    assert "held-out error" in words(ax)


def test_a_model_that_made_no_search_is_refused(ax):
    for model in (bd.RDA(), bd.RDA(0.5, 0.5).fit(*bd.datasets.iris())):
        with pytest.raises(ValueError, match="no search to draw"):
            plot.search(model, ax=ax)
