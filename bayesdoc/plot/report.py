"""Pictures of a `Report`: what a model's probabilities did on labelled rows.

Drawing again on the same axes adds another model. The numbers come from the report's own methods.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayesdoc._core.types import Floats, Label, Numbers
from bayesdoc.discriminants.classifier import Problem
from bayesdoc.evaluation.report import Report
from bayesdoc.plot import rates
from bayesdoc.plot._style import Canvas, Look, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_POINTS = 2000  # on a curve


def reliability(
    report: Report, bins: int = 10, *, ax: "Axes | None" = None, label: Label = None
) -> "Axes":
    """Draw how often each stated probability came true, with an interval for each bin.

    Calibrated probabilities lie on the diagonal, to within their intervals.

    Args:
        report: What `evaluate` returned for the probabilities.
        bins: How many bins to make.
        ax: The axes to draw on. None makes a new figure.
        label: The model's name in the legend.

    Returns:
        The axes.
    """
    found, canvas = _require_report(report).reliability(bins), Canvas(ax)
    _guide(canvas, "calibrated", [0, 1], [0, 1], named=False)
    look = _curve(canvas, found.stated, found.observed, label, "upper left")
    canvas.ax.lines[-1].set(marker=look.marker, ms=4.5, lw=1.2, clip_on=False)
    canvas.ax.vlines(found.stated, found.low, found.high, look.colour, lw=3, alpha=0.35)
    # A rare class's probabilities may all be small.
    reach = max(np.max(line.get_xydata()) for line in _curves(canvas))
    top = min(1.0, 1.25 * float(reach)) or 1.0
    canvas.ax.set(xlim=(-0.03 * top, 1.03 * top), ylim=(-0.03 * top, 1.03 * top), aspect="equal")
    if report.positive is None:
        return canvas.finish("probability of the likeliest class", "share that were right")
    return canvas.finish(f"probability of {plain(report.positive)}", "share that came true")


def decision_curve(
    report: Report,
    thresholds: Numbers | None = None,
    *,
    ax: "Axes | None" = None,
    label: Label = None,
) -> "Axes":
    """Draw the net benefit at each threshold, beside that of treating every row or none.

    Args:
        report: What `evaluate` returned for the probabilities.
        thresholds: Where to find it. None means 0.01 to 0.99.
        ax: The axes to draw on. None makes a new figure.
        label: The model's name in the legend.

    Returns:
        The axes.
    """
    found, canvas = _require_report(report).decision_curve(thresholds), Canvas(ax)
    t, benefit, everybody = np.array(found)[:, found.threshold.argsort()]
    _guide(canvas, "treat all", t, everybody, ls="--")
    _guide(canvas, "treat none", t, 0 * t)
    _curve(canvas, t, benefit, "model" if label is None else label, "upper right")
    # Treating every row falls without limit, so the view keeps to the range of what can be gained.
    top = max(float(np.max(line.get_ydata())) for line in canvas.ax.lines) or 1.0
    canvas.ax.set(ylim=(-0.2 * top, 1.1 * top))
    canvas.ax.margins(x=0)
    return canvas.finish(f"threshold on the probability of {plain(report.positive)}", "net benefit")


def precision_recall(report: Report, *, ax: "Axes | None" = None, label: Label = None) -> "Axes":
    """Draw precision against recall. The arguments are those of `reliability`."""
    found, canvas = _require_report(report).precision_recall(), Canvas(ax)
    _guide(canvas, "chance", [0, 1], [found.precision[-1]] * 2, named=False)
    name = _with_figure(label, f"average precision {found.average_precision:.3f}")
    recall, precision = np.append(0, found.recall), np.append(found.precision[0], found.precision)
    _curve(canvas, recall, precision, name, "best")
    canvas.ax.lines[-1].set_drawstyle("steps-pre")
    canvas.ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect="equal")
    return canvas.finish(f"recall of {plain(report.positive)}", "precision")


def roc(
    problem: Problem | Report,
    positive: Label = None,
    *,
    ax: "Axes | None" = None,
    label: Label = None,
) -> "Axes":
    """Draw the ROC curve of two classes, from a problem's densities or a report's rows.

    A marker shows where a problem's own rule lies. Drawing again on the same axes adds a curve.

    Args:
        problem: A `BayesClassifier`, a fitted generative estimator, or a `Report`.
        positive: The class to detect. None is the second, or the report's own.
        ax: The axes to draw on. None makes a new figure.
        label: The curve's name in the legend, beside its area.

    Returns:
        The axes.
    """
    if not isinstance(problem, Report):
        return rates.roc(problem, positive, ax=ax, label=label)
    if positive is not None and positive != problem.positive:
        raise ValueError(f"A report has its own positive class: pass {positive=} to evaluate.")
    found, canvas = problem.roc(), Canvas(ax)
    _guide(canvas, "chance", [0, 1], [0, 1], named=False)
    name = _with_figure(label, f"area {found.area:.3f}")
    _curve(canvas, found.false_alarm, found.detection, name, "lower right")
    canvas.ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect="equal")
    return canvas.finish("false alarm rate", f"detection rate for {plain(problem.positive)}")


def error_reject(
    problem: Problem | Report, *, ax: "Axes | None" = None, label: Label = None
) -> "Axes":
    """Draw the error against the share rejected, for a report's rows or a problem's densities.

    Both are shares of all examples. For a problem, a few costs of rejecting are marked, where a
    mistake costs 1. For a report, a dotted line shows the error that the probabilities promised.
    The arguments are those of `roc`.
    """
    if not isinstance(problem, Report):
        return rates.error_reject(problem, ax=ax, label=label)
    found, canvas = problem.error_reject(), Canvas(ax)
    _guide(canvas, "promised", [], [])
    name = "observed" if label is None else label
    look = _curve(canvas, found.reject_rate, found.error, name, "upper right")
    promised = _thinned(found.reject_rate, found.promised)
    canvas.ax.plot(*promised, color=look.colour, lw=1.2, ls=":", gid="promise")
    top = max(np.max(line.get_ydata(), initial=0) for line in canvas.ax.lines) or 1.0
    canvas.ax.set(xlim=(0, 1), ylim=(-0.01 * top, 1.1 * top))
    return canvas.finish("reject rate", "error rate")


def _require_report(report: Report) -> Report:
    if not isinstance(report, Report):
        raise ValueError(
            f"report must be a Report, not {type(report).__name__}: pass bd.evaluate(y, "
            "probabilities)."
        )
    return report


def _with_figure(label: Label, figure: str) -> str:
    return figure if label is None else f"{label}, {figure}"


def _curves(canvas: Canvas) -> list[Any]:
    return [line for line in canvas.ax.lines if (line.get_gid() or "").startswith("series-")]


def _guide(
    canvas: Canvas, name: str, x: Numbers, y: Numbers, ls: str = ":", *, named: bool = True
) -> None:
    """Draw a line to compare with, unless an earlier curve brought it."""
    gid = f"guide-{name}" if named else name
    if all(line.get_gid() != gid for line in canvas.ax.lines):
        canvas.ax.plot(
            x, y, color=canvas.grey, lw=1.1 if named else 0.8, ls=ls, gid=gid, label=name
        )


def _curve(canvas: Canvas, x: Floats, y: Floats, label: Label, corner: str) -> Look:
    """Draw a curve in the next look, and list the named curves and then the guides."""
    count, name = len(_curves(canvas)), None if label is None else plain(label)
    look, gid = canvas.look(count), f"series-{'un' * (name is None)}named-{count}"
    canvas.ax.plot(*_thinned(x, y), color=look.colour, ls=look.dashes, lw=2, gid=gid, label=name)
    lines = [(line.get_gid() or "", line) for line in canvas.ax.lines]
    listed = [
        line for kind in ("series-named", "guide-") for g, line in lines if g.startswith(kind)
    ]
    canvas.legend([(line, str(line.get_label())) for line in listed], loc=corner)
    return look


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Keep points at even distances along a long curve, with both ends of any jump."""
    if len(x) <= MOST_POINTS:
        return x, y
    along = sum(abs(np.diff(v)) / (np.ptp(v) or 1.0) for v in (x, y))
    cells = (np.cumsum(along) / np.sum(along) * (MOST_POINTS // 2 - 2)).astype(np.intp)
    moves = np.diff(cells, prepend=0) > 0
    kept = np.append(True, moves) | np.append(moves, True)
    return x[kept], y[kept]
