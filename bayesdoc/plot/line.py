"""Pictures of one feature."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayesdoc._core.inputs.labels import to_list
from bayesdoc._core.types import Array, Floats
from bayesdoc.discriminants.classifier import Problem, require_problem
from bayesdoc.plot._style import TEXT, Canvas, Look, feature_name, plain
from bayesdoc.plot.numbers.line import Rule, action_places, curves
from bayesdoc.plot.numbers.view import NO_ACTION, Features, Limits, View

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STRIP = 0.07  # the share of the height that names the regions
BARS = 0.8  # the width of one outcome's bars together


def densities(
    problem: Problem,
    *,
    ax: "Axes | None" = None,
    limits: Limits = None,
    features: Features = None,
    regions: Rule | None = None,
    weighted: bool = True,
) -> "Axes":
    """Draw each class's density times its prior, and shade the errors.

    The shaded areas add up to the error rate, and the hatched ones to the reject rate. A strip
    along the top names the action taken. A discrete feature is drawn as bars. A calibration, like
    a loss, moves the cuts away from where the curves cross.

    Args:
        problem: A `BayesClassifier`, or a fitted generative estimator.
        ax: The axes to draw on. None makes a new figure.
        limits: The lower and upper end of the axis. None shows every class.
        features: The feature to show, by name or position. Any others are integrated out.
        regions: Another rule to judge, as `(lower, upper, action)` for each interval in order.
        weighted: False leaves out the priors. Each shaded area is then its class's error rate.

    Returns:
        The axes.
    """
    classifier = require_problem(problem)
    chart = _Chart(classifier, ax, limits, features, regions)
    line = chart.line
    heights = line.weighted if weighted else line.densities
    chart.draw(heights, classifier.classes, hollow=True)
    chart.shade(heights, line.errors > 0, "error", alpha=0.5)
    chart.shade(heights, line.rejected > 0, "rejected", facecolor="none", hatch="////")
    name = "probability" if line.outcomes is not None else "density"
    return chart.finish(f"{name} × prior" if weighted else name, 0, heights.max())


def posteriors(
    problem: Problem, *, ax: "Axes | None" = None, limits: Limits = None, features: Features = None
) -> "Axes":
    """Draw each class's posterior along one feature. The arguments are those of `densities`.

    A model with no densities, such as `LogisticRegression`, needs `limits`.
    """
    chart = _Chart(problem, ax, limits, features, None)
    chart.draw(chart.line.posteriors, chart.view.classifier.classes)
    chart.ax.set_yticks(np.linspace(0, 1, 5))
    return chart.finish("posterior", 0, 1)


def risks(
    problem: Problem, *, ax: "Axes | None" = None, limits: Limits = None, features: Features = None
) -> "Axes":
    """Draw each action's conditional risk. The arguments are those of `posteriors`.

    The lowest curve is the action taken. An infinite risk is not drawn.
    """
    chart = _Chart(problem, ax, limits, features, None)
    finite = chart.line.risks[np.isfinite(chart.line.risks)]
    chart.draw(chart.line.risks, chart.view.classifier.actions, chart.actions)
    return chart.finish("conditional risk", finite.min(initial=0), finite.max(initial=0))


class _Chart:
    """What the three pictures share: the axis, the regions, and curves or bars."""

    def __init__(
        self,
        problem: Problem,
        ax: "Axes | None",
        limits: Limits,
        features: Features,
        rule: Rule | None,
    ) -> None:
        self.view = View(problem, features, 1)
        self.line = curves(problem, limits, features=features, regions=rule)
        self.canvas = Canvas(ax)
        self.ax = self.canvas.ax
        self.classes = [self.canvas.look(k) for k in range(len(self.view.classifier.classes))]
        self.actions = self.canvas.action_looks(self.view.classifier)
        self.entries: list[tuple[Any, str]] = []  # of the legend

    def draw(
        self, values: Floats, labels: Array, looks: list[Look] | None = None, hollow: bool = False
    ) -> None:
        """Draw a curve or a set of bars for each row."""
        shown = np.where(np.isfinite(values) & (self.line.action != NO_ACTION), values, np.nan)
        for k, name in enumerate(map(plain, to_list(labels))):
            colour, dashes, _ = (looks or self.classes)[k]
            if self.line.outcomes is None:
                (handle,) = self.ax.plot(
                    self.line.x, shown[k], c=colour, ls=dashes, lw=2, label=name
                )
            else:
                face = (colour, 0.0 if hollow else 0.7)
                handle = self._bars(k, len(shown), shown[k], ec=colour, fc=face, lw=1.2, label=name)
            self.entries.append((handle, name))

    def shade(self, heights: Floats, where: Array, name: str, **style: Any) -> None:
        """Fill under each class's curve, in that class's colour."""
        from matplotlib.patches import Patch

        def paint(colour: str) -> dict[str, Any]:
            return {"facecolor": colour, "edgecolor": colour, "lw": 0} | style

        for k in np.flatnonzero(where.any(axis=1)).tolist():
            own: dict[str, Any] = paint(self.classes[k].colour) | {"gid": f"{name}-{k}"}
            if self.line.outcomes is None:
                area = heights[k] * where[k]
                (seen,) = np.nonzero(area >= 1e-12 * area.max())  # far tails would only add points
                span = slice(max(seen[0] - 1, 0), seen[-1] + 2)
                self.ax.fill_between(self.line.x[span], area[span], **own)
            else:
                self._bars(k, len(heights), heights[k] * where[k], **own)
        if where.any():
            self.entries.append((Patch(**paint(self.canvas.grey)), name))

    def finish(self, name: str, low: float, high: float) -> "Axes":
        """Set the limits, and add the regions and the legend."""
        from matplotlib.ticker import AutoLocator, MaxNLocator

        x, outcomes, span = self.line.x, self.line.outcomes, (high - low) or 1.0
        if outcomes is None:
            left, right, headroom, legend = x[0], x[-1], 1.14, {}
            self.ax.xaxis.set_major_locator(AutoLocator())
        else:  # bars leave no room for a legend, so theirs gets a row above them
            left, right, headroom = x[0] - 0.5, x[-1] + 0.5, 1.3
            legend = {"loc": "upper right", "ncols": 4}
            self.ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
            if self.view.outcomes is not None:
                self.ax.set_xticks(x, list(map(plain, to_list(outcomes))), **TEXT)
        self.ax.set(xlim=(left, right), ylim=(low - 0.008 * span, low + headroom * span))
        self._name_regions(left, right)
        self.canvas.legend(self.entries, bbox_to_anchor=(0, 0, 1, 1 - STRIP), **legend)
        return self.canvas.finish(feature_name(self.view, 0), name)

    def _bars(self, k: int, count: int, heights: Floats, **style: Any) -> Any:
        centres = self.line.x + BARS * ((k + 0.5) / count - 0.5)
        return self.ax.bar(centres, heights, 0.9 * BARS / count, **style)

    def _name_regions(self, left: float, right: float) -> None:
        from matplotlib.transforms import Bbox

        frame, ink = self.ax.get_xaxis_transform(), self.canvas.ink
        shown = [r for r in self.line.regions if r.lower < right and r.upper > left]
        for cut in {end for region in shown for end in region[:2] if left < end < right}:
            self.ax.axvline(cut, color=self.canvas.grey, lw=0.8, zorder=1.5, gid="cut")
        places = action_places(self.view.classifier.actions, shown)
        for (start, end, action), a in zip(shown, places, strict=True):
            lower, upper = max(start, left), min(end, right)
            colour = self.actions[a].colour
            self.ax.axvspan(lower, upper, 1 - STRIP, 1, color=colour, alpha=0.25, lw=0)
            if upper - lower < (right - left) / 200:  # too narrow for any name
                continue
            middle = lower + (upper - lower) / 2, 1 - 0.55 * STRIP
            style = {"ha": "center", "va": "center", "fontsize": "small", **TEXT}
            text = self.ax.text(*middle, plain(action), transform=frame, color=ink, **style)
            room = Bbox.from_extents(lower, 0, upper, 1).transformed(frame).width
            if text.get_window_extent().width > room:
                text.remove()
