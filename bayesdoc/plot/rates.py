"""Pictures of error rates: how one kind trades against another, and how they vary with a weight."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayesdoc._core.types import Floats, Label
from bayesdoc.discriminants.classifier import Problem
from bayesdoc.error_rates.curves import error_reject_curve, roc_curve
from bayesdoc.learning.rda import RDA
from bayesdoc.plot._style import INK, PAPER, TEXT, Canvas, Look, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_TICKS = 8
_SERIES = "series-"
_APART = 0.22  # the least drop between two named costs, as a share of the highest error


def roc(
    problem: Problem, positive: Label = None, *, ax: "Axes | None" = None, label: Label = None
) -> "Axes":
    """Draw the ROC curve of two classes, with a marker where the problem's own rule lies.

    Drawing again on the same axes adds another curve.

    Args:
        problem: A `BayesClassifier`, or a fitted generative estimator.
        positive: The class to detect. None is the second.
        ax: The axes to draw on. None makes a new figure.
        label: The curve's name in the legend, beside its area.

    Returns:
        The axes.
    """
    curve = roc_curve(problem, positive)
    canvas, area = Canvas(ax), f"area {float(curve.area):.3f}"
    if not _series(canvas):
        canvas.ax.plot([0, 1], [0, 1], color=canvas.grey, lw=0.8, ls=":", gid="chance")
    name = area if label is None else f"{plain(label)}, {area}"
    look = _add_series(canvas, curve.false_alarm, curve.detection, name, "lower right")
    if curve.operating_point is not None:
        style: dict[str, Any] = {"marker": look.marker, "ms": 9, "mec": canvas.paper, "zorder": 3}
        canvas.ax.plot(*curve.operating_point, color=look.colour, gid="rule", **style)
    canvas.ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect="equal")
    return canvas.finish("false alarm rate", f"detection rate for {plain(curve.positive)}")


def error_reject(problem: Problem, *, ax: "Axes | None" = None, label: Label = None) -> "Axes":
    """Draw the error against the share rejected, and mark a few costs of rejecting.

    Both are shares of all examples, and a mistake costs 1. The arguments are those of `roc`.
    """
    curve = error_reject_curve(problem)
    canvas, first = Canvas(ax), ax is None or not ax.lines
    name = None if label is None else plain(label)
    look = _add_series(canvas, curve.reject_rate, curve.error, name, "upper right")
    points = np.column_stack([curve.reject_rate, curve.error])
    style = {"textcoords": "offset points", "fontsize": "small", "color": canvas.ink, **TEXT}
    for k in _well_spaced(points):
        canvas.ax.plot(*points[k], color=look.colour, marker=look.marker, ms=5, clip_on=False)
        if first:  # the costs of several curves would run into each other
            canvas.ax.annotate(f"cost {curve.cost[k]:.2g}", tuple(points[k]), (6, 4), **style)
    highest = max(float(np.max(line.get_ydata())) for line in _series(canvas)) or 1.0
    widest = max(_reach(*line.get_data()) for line in _series(canvas)) or 1.0
    canvas.ax.set(xlim=(0, min(1.0, 1.2 * widest)), ylim=(-0.01 * highest, 1.1 * highest))
    return canvas.finish("reject rate", "error rate")


def _series(canvas: Canvas) -> list[Any]:
    return [line for line in canvas.ax.lines if (line.get_gid() or "").startswith(_SERIES)]


def _add_series(canvas: Canvas, x: Floats, y: Floats, name: str | None, corner: str) -> Look:
    """Draw a curve in the next look, and list it in the legend after the earlier ones."""
    count = len(_series(canvas))
    look, gid = canvas.look(count), f"{_SERIES}{'un' * (name is None)}named-{count}"
    canvas.ax.plot(x, y, color=look.colour, ls=look.dashes, lw=2, gid=gid, label=name)
    named = [line for line in _series(canvas) if "unnamed" not in line.get_gid()]
    canvas.legend([(line, line.get_label()) for line in named], loc=corner)
    return look


def _reach(rejected: Floats, error: Floats) -> float:
    """Find the least reject rate that removes all but a hundredth of the error."""
    return float(rejected.min(where=error <= error.max() / 100, initial=rejected.max()))


def _well_spaced(points: Floats) -> list[int]:
    """Pick points down the curve, far enough apart to be named, until it has flattened out."""
    scaled = points / np.where(points.max(axis=0) > 0, points.max(axis=0), 1.0)
    chosen = [len(points) - 1]
    for k in reversed(range(len(points))):
        if scaled[chosen[-1], 1] - scaled[k, 1] > _APART:
            chosen.append(k)
    return chosen


def search(model: RDA, *, ax: "Axes | None" = None) -> "Axes":
    """Draw the held-out error at each pair of weights that an `RDA` tried, and ring its choice.

    Darker is better. A cross marks a pair that leaves a covariance singular.

    Args:
        model: An `RDA` that was fitted with at least one weight left to cross-validation.
        ax: The axes to draw on. None makes a new figure.

    Returns:
        The axes.
    """
    found = getattr(model, "search_", None)
    if found is None:
        raise ValueError(
            "model has no search to draw. Pass an RDA that was fitted with pooling='cv' or "
            "shrinkage='cv'."
        )
    canvas, risk = Canvas(ax), np.ma.masked_invalid(found.risk)
    # The weights are far from evenly spaced, so each gets one cell.
    edges = (np.arange(count + 1) - 0.5 for count in risk.shape[::-1])
    cells = canvas.ax.pcolormesh(*edges, risk, cmap="cividis", edgecolors="face", lw=0.2)
    bar = canvas.ax.figure.colorbar(cells, ax=canvas.ax, label="held-out error")
    bar.ax.spines[:].set_visible(False)
    rows, columns = np.nonzero(np.ma.getmaskarray(risk))
    canvas.ax.plot(columns, rows, "x", color=canvas.grey, ms=5, gid="singular")
    row = abs(found.pooling - model.pooling_).argmin()
    column = abs(found.shrinkage - model.shrinkage_[0]).argmin()
    for colour, width in ((INK, 4), (PAPER, 2)):  # so that it shows on any cell
        canvas.ax.plot(column, row, "o", mfc="none", mec=colour, mew=width, ms=11, gid="chosen")
    for axis, values in ((canvas.ax.xaxis, found.shrinkage), (canvas.ax.yaxis, found.pooling)):
        shown = np.arange(0, len(values), 1 if len(values) <= MOST_TICKS else -(-len(values) // 6))
        axis.set_ticks(shown, [f"{value:.2g}" for value in values[shown]])
    return canvas.finish(r"shrinkage $\beta$", r"pooling $\alpha$")
