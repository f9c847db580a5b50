"""Pictures of a report hold the report's own numbers."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import bayesdoc as bd
from bayesdoc import plot

FISH = bd.BayesClassifier({"a": bd.Gaussian(0, 1), "$b^$": bd.Gaussian(2, 1)})
X, Y = FISH.sample(30_000, rng=0)
REPORT = bd.evaluate(Y, FISH.predict_proba(X), classes=FISH.classes)


@pytest.mark.parametrize(
    ("name", "across", "up"),
    [
        ("reliability", "stated", "observed"),
        ("decision_curve", "threshold", "net_benefit"),
        ("roc", "false_alarm", "detection"),
        ("precision_recall", "recall", "precision"),
        ("error_reject", "reject_rate", "error"),
    ],
)
def test_two_models_share_the_axes(name, across, up):
    ax = FigureCanvasAgg(Figure()).figure.subplots()
    for label in "_one", "$two^$":
        assert getattr(plot, name)(REPORT, ax=ax, label=label) is ax
    ax.figure.canvas.draw()
    first, second = (line for line in ax.lines if line.get_gid().startswith("series"))
    assert first.get_color() != second.get_color()
    assert ax.get_legend().get_texts()[0].get_text().startswith("_one")
    found = getattr(REPORT, name)()
    x, y = getattr(found, across), getattr(found, up)
    assert len(first.get_xdata()) <= 2000
    assert_allclose(np.trapezoid(*first.get_data()[::-1]), np.trapezoid(y, x), atol=1e-3)


def test_what_is_not_a_report_is_refused():
    with pytest.raises(ValueError, match=r"bd\.evaluate"):
        plot.reliability(FISH)
    with pytest.raises(ValueError, match="positive='a'"):
        plot.roc(REPORT, "a")
