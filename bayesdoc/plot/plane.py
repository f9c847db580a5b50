"""The picture of two features."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayesdoc._core.inputs.features import read_points, refuse_infinity
from bayesdoc._core.inputs.labels import encode, locate, to_list
from bayesdoc._core.limits import MOST_NAMED_REGIONS
from bayesdoc._core.types import Array, Data, Floats, Labels, Mask
from bayesdoc.discriminants.classifier import Problem
from bayesdoc.plot._style import Canvas, feature_name, plain
from bayesdoc.plot.numbers import Ellipse, ellipses
from bayesdoc.plot.numbers.grids import Tiles, grid_axes
from bayesdoc.plot.numbers.view import Features, Limits, View, ends_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TINT = 0.17


def regions(
    problem: Problem,
    X: Data | None = None,
    y: Labels | None = None,
    *,
    ax: "Axes | None" = None,
    limits: Limits = None,
    features: Features = None,
    size: int | tuple[int, int] = 240,
) -> "Axes":
    """Draw the region of each action over two features, with the boundaries between them.

    Each Gaussian has ellipses at one and two standard deviations. Rejection is hatched.

    Args:
        problem: A `BayesClassifier`, or a fitted estimator.
        X: Points to show, with all the model's features.
        y: Their true classes. None draws the points in grey.
        ax: The axes to draw on. None makes a new figure.
        limits: `((left, right), (bottom, top))`. None shows every class and point. A model with
            no densities needs either this or `X`.
        features: The two features to show, by name or position. Any others are integrated out.
        size: The number of grid points along each axis. Raise it if a small region is missed.

    Returns:
        The axes.
    """
    view = View(problem, features, 2)
    points, codes = _read_examples(view, X, y)
    if limits is None and len(points):
        ends = ends_of(points)
        ends += 0.05 * np.diff(ends) * [-1, 1]
        limits = ends_of(np.concatenate([ends.T, view.landmarks(required=False)]))
    found = Tiles(view, *grid_axes(view, limits, size))
    gaussians, canvas = ellipses(problem, features=features), Canvas(ax)
    _paint_regions(canvas, view, found)
    markers = _draw_classes(canvas, view, gaussians, points, codes)
    canvas.ax.set(xlim=found.x[[0, -1]], ylim=found.y[[0, -1]])
    rings = [ellipse.outline(radius) for ellipse in gaussians for radius in (0, 0.5, 1, 1.5, 2)]
    _name_regions(canvas, view, found, markers, np.concatenate([points, *rings]))
    return canvas.finish(feature_name(view, 0), feature_name(view, 1))


def _read_examples(view: View, X: Data | None, y: Labels | None) -> tuple[Floats, Array]:
    """Return the points that have both features, and their classes' positions, or -1."""
    if X is None:
        if y is not None:
            raise ValueError("y labels the points X, so pass those too.")
        return np.empty((0, 2)), np.empty(0, np.intp)
    rows, _ = view.classifier.read_rows(X)
    if not isinstance(rows, np.ndarray):  # another library's model is handed its rows unread
        rows, _ = read_points(X, view.width, view.classifier.features, None)
    refuse_infinity(rows, 0, view.classifier.features)
    points, codes = rows[:, view.columns].astype(np.float64), np.full(len(rows), -1)
    if y is not None:
        seen, found = encode(y)
        if len(found) != len(rows):
            raise ValueError(f"X has {len(rows)} rows, but y has {len(found)}: give one for each.")
        codes = locate(seen, view.classifier.classes, "y")[found]
    whole = ~np.isnan(points).any(axis=1)
    return points[whole], codes[whole]


def _paint_regions(canvas: Canvas, view: View, found: Tiles) -> None:
    from matplotlib.collections import PathCollection
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    ax, looks = canvas.ax, canvas.action_looks(view.classifier)
    areas: list[Path] = []
    edges: list[Path] = []
    for a in np.unique(found.action).tolist():
        if a < 0 or found.rejects[a]:
            continue
        area, edge = _traced(*found.margins(a))
        tint = PathCollection(area, facecolors=looks[a].colour, alpha=TINT, lw=0, zorder=0)
        ax.add_collection(tint, autolim=False).set_gid(f"region-{a}")
        areas, edges = areas + area, edges + edge
    lines = PathCollection(edges, facecolors="none", edgecolors=canvas.ink, lw=0.9, zorder=1)
    ax.add_collection(lines, autolim=False)
    if np.isin(found.action, np.flatnonzero(found.rejects)).any():
        # Rejection is whatever the other regions leave, which keeps the thinnest band whole.
        possible, _ = _traced(found.x, found.y, np.where(found.action >= 0, 1.0, -1.0))
        rings = (np.split(p.vertices, np.flatnonzero(p.codes == p.MOVETO)[1:]) for p in areas)
        holes = [Path(ring[::-1], closed=True) for of_path in rings for ring in of_path]
        rest = Path.make_compound_path(*possible, *holes)
        ax.add_artist(PathPatch(rest, zorder=0, gid="rejected", **_hatching(canvas)))


def _traced(x: Floats, y: Floats, heights: Floats) -> list[list[Any]]:
    """Return paths for the area where the heights are positive, and for its edge."""
    # Matplotlib's own tracer. Going through `contourf` rescales the axes for every region.
    from contourpy import contour_generator
    from matplotlib.path import Path

    form = "ChunkCombinedCode"
    tracer = contour_generator(x, y, heights, line_type=form, fill_type=form)
    found: list[Any] = [tracer.filled(0, 2 * heights.max()), tracer.lines(0)]
    return [[] if points is None else [Path(points, codes)] for (points,), (codes,) in found]


def _hatching(canvas: Canvas) -> dict[str, Any]:
    grey = canvas.grey
    return {"facecolor": (grey, 0.1), "edgecolor": (grey, 0.45), "lw": 0, "hatch": "////"}


def _draw_classes(
    canvas: Canvas, view: View, gaussians: list[Ellipse], points: Floats, codes: Array
) -> dict[Any, Any]:
    """Draw points and ellipses, and return a legend handle for each class that has either."""
    from matplotlib.lines import Line2D

    ax = canvas.ax
    dots: dict[str, Any] = {"ls": "", "mew": 0, "zorder": 2, "gid": "points"}
    dots |= {"ms": 4, "alpha": 0.8} if len(points) < 1000 else {"ms": 2, "alpha": 0.5}
    dots["rasterized"] = len(points) > 10_000
    for k in np.unique(codes).tolist():
        colour, _, marker = canvas.look(k) if k >= 0 else (canvas.grey, None, "o")
        ax.plot(*points[codes == k].T, color=colour, marker=marker, **dots)
    for ellipse in gaussians:
        colour, _, marker = canvas.look(ellipse.index)
        for radius, width in ((1, 1.6), (2, 0.8)):
            ax.plot(*ellipse.outline(radius).T, color=colour, lw=width, zorder=2.5, gid="ellipse")
        ax.plot(*ellipse.centre, color=colour, marker=marker, ms=8, mec=canvas.paper, zorder=3)
    shown = sorted({ellipse.index for ellipse in gaussians} | set(codes[codes >= 0].tolist()))
    labels = to_list(view.classifier.classes)
    return {
        labels[k]: Line2D([], [], ls="", color=canvas.look(k).colour, marker=canvas.look(k).marker)
        for k in shown
    }


def _name_regions(
    canvas: Canvas, view: View, found: Tiles, markers: dict[Any, Any], taken: Floats
) -> None:
    """Write each name in its region where there is room, and put the rest in a legend."""
    from matplotlib.patches import Patch

    names, looks = to_list(view.classifier.actions), canvas.action_looks(view.classifier)
    present = np.unique(found.action[found.action >= 0]).tolist()
    entries, spots = [], []
    for a in present:
        marker = markers.pop(names[a], None)
        if len(present) <= MOST_NAMED_REGIONS and (spot := _open_spot(found, a, taken)) is not None:
            canvas.tag(marker, plain(names[a]), spot)
            spots.append(spot)
            continue
        tint: dict[str, Any] = {"facecolor": (looks[a].colour, TINT), "lw": 0}
        patch = Patch(**(_hatching(canvas) if found.rejects[a] else tint))
        entries.append((patch if marker is None else (patch, marker), plain(names[a])))
    entries += [(marker, plain(name)) for name, marker in markers.items()]
    canvas.legend(entries, loc=_emptiest_corner(found, np.reshape(spots, (-1, 2)), taken))


def _open_spot(found: Tiles, action: int, taken: Floats) -> tuple[float, float] | None:
    """Find the place in a region that is farthest from its edges and from all that is drawn."""
    down, across = (max(1, count // 40) for count in found.action.shape)
    x, y, room = found.x[::across], found.y[::down], found.action[::down, ::across] == action
    room[y[:-1].searchsorted(taken[:, 1]), x[:-1].searchsorted(taken[:, 0])] = False
    room = _peeled(room, 4)  # half the size of a name
    if not room.any():
        return None
    while (inner := _peeled(room, 1)).any():
        room = inner
    i, j = np.argwhere(room)[int(room.sum()) // 2]
    return float(x[j]), float(y[i])


def _peeled(room: Mask, columns: int) -> Mask:
    """Take one row off the top and bottom of an area, and so many columns off each side."""
    edged = np.pad(room, ((1, 1), (columns, columns)))
    windows = np.lib.stride_tricks.sliding_window_view(edged, (3, 2 * columns + 1))
    return np.asarray(windows.all(axis=(2, 3)))


def _emptiest_corner(found: Tiles, names: Floats, points: Floats) -> str:
    """Find the corner in which a legend would cover the fewest names, and then points."""
    start, end = np.array([found.x[[0, -1]], found.y[[0, -1]]]).T

    def covered(corner: str) -> list[int]:
        place = "right" in corner, "upper" in corner
        offsets = [(part - start) / (end - start) - place for part in (names, points)]
        return [int((abs(offset) < (0.35, 0.25)).all(axis=1).sum()) for offset in offsets]

    return min(("upper right", "upper left", "lower right", "lower left"), key=covered)
