"""Pictures of one feature."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesdoc._core.inputs.labels import position, to_list
from bayesdoc._core.types import Array, Floats
from bayesdoc.discriminants.classifier import require_problem
from bayesdoc.plot._style import TEXT, Canvas, Look, feature_name, plain
from bayesdoc.plot.numbers import curves
from bayesdoc.plot.numbers._view import NO_ACTION, View

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Rule = Sequence[tuple[float, float, Any]]
STRIP = 0.07  # the share of the height that names the regions
BARS = 0.8  # the width of one outcome's bars together


def densities(
    problem: Any,
    *,
    ax: "Axes | None" = None,
    limits: Any = None,
    features: Any = None,
    regions: Rule | None = None,
    weighted: bool = True,
) -> "Axes":
    """Draw each class's density times its prior, and shade the errors.

    The shaded areas add up to the error rate, and the hatched ones to the reject rate. A strip
    along the top names the action taken. A discrete feature is drawn as bars.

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
    entries = chart.draw(heights, classifier.classes, hollow=True)
    entries += chart.shade(heights, line.errors > 0, "error", alpha=0.5)
    entries += chart.shade(heights, line.rejected > 0, "rejected", fill=False, hatch="////")
    name = "probability" if line.outcomes is not None else "density"
    return chart.finish(f"{name} × prior" if weighted else name, 0, heights.max(), entries)


def posteriors(
    problem: Any, *, ax: "Axes | None" = None, limits: Any = None, features: Any = None
) -> "Axes":
    """Draw each class's posterior along one feature. The arguments are those of `densities`.

    A model with no densities, such as `LogisticRegression`, needs `limits`.
    """
    chart = _Chart(problem, ax, limits, features, None)
    entries = chart.draw(chart.line.posteriors, chart.view.classifier.classes)
    return chart.finish("posterior", 0, 1, entries)


def risks(
    problem: Any, *, ax: "Axes | None" = None, limits: Any = None, features: Any = None
) -> "Axes":
    """Draw each action's conditional risk. The arguments are those of `posteriors`.

    The lowest curve is the action taken. An infinite risk is not drawn.
    """
    chart = _Chart(problem, ax, limits, features, None)
    finite = chart.line.risks[np.isfinite(chart.line.risks)]
    entries = chart.draw(chart.line.risks, chart.view.classifier.actions, chart.actions)
    return chart.finish("conditional risk", finite.min(initial=0), finite.max(initial=0), entries)


class _Chart:
    """What the three pictures share: the axis, the regions, and curves or bars."""

    def __init__(
        self, problem: Any, ax: "Axes | None", limits: Any, features: Any, regions: Rule | None
    ) -> None:
        self.view = View(problem, features, 1)
        self.line = curves(problem, limits, features=features, regions=regions)
        self.canvas = Canvas(ax)
        self.ax = self.canvas.ax
        self.classes = [self.canvas.look(k) for k in range(len(self.view.classifier.classes))]
        self.actions = self.canvas.action_looks(self.view.classifier)

    def draw(
        self, values: Floats, labels: Array, looks: list[Look] | None = None, hollow: bool = False
    ) -> list[tuple[Any, str]]:
        """Draw a curve or a set of bars for each row, and return their legend entries."""
        shown = np.where(np.isfinite(values) & (self.line.action != NO_ACTION), values, np.nan)
        entries = []
        for k, (look, label) in enumerate(zip(looks or self.classes, to_list(labels), strict=True)):
            style: dict[str, Any] = {"label": plain(label)}
            handle: Any
            if self.line.outcomes is None:
                style |= {"color": look.colour, "linestyle": look.dashes, "lw": 2}
                (handle,) = self.ax.plot(self.line.x, shown[k], **style)
            else:
                face = (look.colour, 0.0 if hollow else 0.7)
                style |= {"edgecolor": look.colour, "facecolor": face, "lw": 1.2}
                handle = self._bars(k, len(values), shown[k], **style)
            entries.append((handle, plain(label)))
        return entries

    def shade(
        self, heights: Floats, where: Array, name: str, **style: Any
    ) -> list[tuple[Any, str]]:
        """Fill under each class's curve, and return a legend entry if anything was filled."""
        from matplotlib.patches import Patch

        filled = style.pop("fill", True)

        def paint(colour: str) -> dict[str, Any]:
            return {
                "facecolor": colour if filled else "none",
                "edgecolor": colour,
                "lw": 0,
                **style,
            }

        for k in np.flatnonzero(where.any(axis=1)).tolist():
            own, area = paint(self.classes[k].colour), heights[k] * where[k]
            own["gid"] = f"{name}-{k}"
            if self.line.outcomes is None:
                self.ax.fill_between(self.line.x, area, **own)
            else:
                self._bars(k, len(heights), area, **own)
        return [(Patch(**paint(self.canvas.grey)), name)] if where.any() else []

    def finish(self, name: str, low: float, high: float, entries: list[tuple[Any, str]]) -> "Axes":
        """Set the limits, and add the regions and the legend."""
        from matplotlib.ticker import AutoLocator, MaxNLocator

        x, outcomes, span = self.line.x, self.line.outcomes, (high - low) or 1.0
        left, right = (x[0], x[-1]) if outcomes is None else (x[0] - 0.5, x[-1] + 0.5)
        # Bars leave no gap for a legend, so theirs gets a row above them.
        headroom, row = (
            (1.14, {}) if outcomes is None else (1.3, {"loc": "upper right", "ncols": 4})
        )
        self.ax.set(xlim=(left, right), ylim=(low - 0.008 * span, low + headroom * span))
        if name == "posterior":
            self.ax.set_yticks(np.linspace(0, 1, 5))
        if outcomes is not None and self.view.outcomes(self.view.columns[0]) is not None:
            self.ax.set_xticks(x, list(map(plain, to_list(outcomes))), **TEXT)
        else:
            whole = MaxNLocator("auto", integer=True)
            self.ax.xaxis.set_major_locator(AutoLocator() if outcomes is None else whole)
        self._name_regions(left, right)
        self.canvas.legend(entries, bbox_to_anchor=(0, 0, 1, 1 - STRIP), **row)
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
        for start, end, action in shown:
            lower, upper = max(start, left), min(end, right)
            colour = self.actions[position(self.view.classifier.actions, action, "action")].colour
            self.ax.axvspan(lower, upper, 1 - STRIP, 1, color=colour, alpha=0.25, lw=0)
            middle = lower + (upper - lower) / 2, 1 - 0.55 * STRIP
            style = {"ha": "center", "va": "center", "fontsize": "small", **TEXT}
            text = self.ax.text(*middle, plain(action), transform=frame, color=ink, **style)
            room = Bbox.from_extents(lower, 0, upper, 1).transformed(frame).width
            if text.get_window_extent().width > room:
                text.remove()
