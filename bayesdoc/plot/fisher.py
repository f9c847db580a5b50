"""The picture of Fisher's coordinates."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesdoc._core.inputs.labels import encode, locate, to_list
from bayesdoc._core.limits import MOST_NAMED_REGIONS
from bayesdoc._core.types import Array, Data, Floats, Labels
from bayesdoc.learning.fisher import discriminant_coordinates
from bayesdoc.learning.gaussian import LDA
from bayesdoc.plot._style import TEXT, Canvas, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def discriminants(
    model: LDA, X: Data | None = None, y: Labels | None = None, *, ax: "Axes | None" = None
) -> "Axes":
    """Draw the classes in the plane of the first two discriminant coordinates.

    Each class is named at its centroid, and has a circle at two standard deviations. Each axis
    gives its share of the separation. Two classes have only one coordinate, so they are drawn as
    densities along it, over histograms of the rows.

    Args:
        model: A fitted `LDA`.
        X: Rows to show. One with missing values is drawn at its expected coordinates.
        y: Their true classes. None draws the rows in grey.
        ax: The axes to draw on. None makes a new figure.

    Returns:
        The axes.
    """
    if not isinstance(model, LDA):
        raise ValueError(f"model must be a fitted LDA; got {type(model).__name__}.")
    gaussians, seen = model.gaussians(), np.flatnonzero(model.class_counts_)
    if not gaussians[0].rank:
        raise ValueError("No column varied in the model's rows, so there is no axis to draw.")
    centre, directions, shares = discriminant_coordinates(gaussians, model.priors_[seen])
    directions = directions[:, : min(2, gaussians[0].rank)]
    centroids = (model.means_[seen] - centre) @ directions
    if X is None and y is not None:
        raise ValueError("y labels the points X, so pass those too.")
    points = centroids[:0] if X is None else model.project(X, centre, directions)
    codes = np.full(len(points), -1)
    if y is not None:
        labels, found = encode(y)
        if len(found) != len(points):
            raise ValueError(
                f"X has {len(points)} rows, but y has {len(found)}: give one for each."
            )
        codes = locate(labels, model.classes_, "y")[found]

    canvas, names = Canvas(ax), [plain(label) for label in to_list(model.classes_[seen])]
    titles = [f"LD{j + 1} ({share:.1%} of the separation)" for j, share in enumerate(shares[:2])]
    if directions.shape[1] == 1:
        lines = _draw_line(canvas, centroids[:, 0], seen, points[:, 0], codes)
        canvas.legend(list(zip(lines, names, strict=True)))
        return canvas.finish("LD1", "density within the class")
    _draw_plane(canvas, centroids, seen, points, codes)
    canvas.finish(*titles)
    if len(names) <= MOST_NAMED_REGIONS:
        _name_centroids(canvas, centroids, seen, names)
    return canvas.ax


def _draw_line(canvas: Canvas, means: Floats, seen: Array, z: Floats, codes: Array) -> list[Any]:
    """Draw each class's histogram and its fitted density, and return the curves."""
    for k in np.unique(codes).tolist():
        own, colour = z[codes == k], canvas.look(k).colour if k >= 0 else canvas.grey
        bins = min(60, math.ceil(2 * len(own) ** (1 / 3)))
        canvas.ax.hist(own, bins, density=True, histtype="stepfilled", color=colour, alpha=0.3)
    steps, lines = np.linspace(-4, 4, 161), []
    heights = np.exp(-(steps**2) / 2) / math.sqrt(2 * math.pi)
    for mean, k in zip(means.tolist(), seen.tolist(), strict=True):
        colour, dashes, _ = canvas.look(k)
        lines += canvas.ax.plot(mean + steps, heights, color=colour, ls=dashes)
    canvas.ax.set_ylim(0, 1.25 * canvas.ax.get_ylim()[1])  # room for the legend
    return lines


def _draw_plane(
    canvas: Canvas, centroids: Floats, seen: Array, points: Floats, codes: Array
) -> None:
    ax, angles = canvas.ax, np.linspace(0, 2 * math.pi, 73)
    dots: dict[str, Any] = {"ls": "", "mew": 0, "gid": "points", "rasterized": len(points) > 10_000}
    dots |= {"ms": 3.5, "alpha": 0.6} if len(points) < 1000 else {"ms": 2.5, "alpha": 0.4}
    for k in np.unique(codes).tolist():
        colour, _, marker = canvas.look(k) if k >= 0 else (canvas.grey, None, "o")
        ax.plot(*points[codes == k].T, color=colour, marker=marker, **dots)
    for (u, v), k in zip(centroids.tolist(), seen.tolist(), strict=True):
        colour, _, marker = canvas.look(k)
        ax.plot(u + 2 * np.cos(angles), v + 2 * np.sin(angles), color=colour, lw=0.7, alpha=0.7)
        ax.plot(u, v, color=colour, marker=marker, ms=7, mec=canvas.ink, zorder=4, gid="centroid")
    ax.set_aspect("equal", adjustable="datalim")  # so that the nearest centroid looks nearest


def _name_centroids(canvas: Canvas, centroids: Floats, seen: Array, names: list[str]) -> None:
    """Put each name at the nearest free place to its centroid, with a line to it."""
    ax = canvas.ax
    ax.figure.canvas.figure.draw_without_rendering()  # which settles the layout and the limits
    scale = 72 / ax.figure.dpi  # all that follows is in points
    spots, frame = ax.transData.transform(centroids) * scale, ax.bbox.get_points() * scale
    turns = np.exp(2j * math.pi * (0.25 + np.arange(16) / 16))
    taken, sizes = spots, np.full(spots.shape, 4.0)  # the centres and half sizes of boxes
    for spot, centroid, k, name in zip(spots, centroids, seen.tolist(), names, strict=True):
        colour = canvas.look(k).colour
        box = {"boxstyle": "round,pad=0.2", "fc": canvas.paper, "ec": colour, "lw": 0.8}
        style = {"ha": "center", "va": "center", "color": canvas.ink, "fontsize": "small", **TEXT}
        probe = ax.text(0, 0, name, **style)
        half = np.asarray(probe.get_window_extent().size) * scale / 2 + 2.5
        probe.remove()
        rings = np.arange(6, 120, 6)[:, None, None] + half
        offsets = (rings * np.column_stack([turns.real, turns.imag])).reshape(-1, 2)
        places = spot + offsets
        overlaps = (abs(places[:, None] - taken) < half + sizes).all(axis=2).sum(axis=1)
        outside = ((places - half < frame[0]) | (places + half > frame[1])).any(axis=1)
        best = int((overlaps + 2 * outside).argmin())
        line = {"arrowstyle": "-", "color": canvas.ink, "lw": 0.6, "shrinkA": 0, "shrinkB": 3}
        style |= {"textcoords": "offset points", "bbox": box, "arrowprops": line, "zorder": 5}
        ax.annotate(name, tuple(centroid), tuple(offsets[best]), **style).set_in_layout(False)
        taken, sizes = np.vstack([taken, places[best]]), np.vstack([sizes, half])
