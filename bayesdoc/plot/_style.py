"""Axes, colours and legends. Matplotlib is imported only once something is drawn."""

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from bayesdoc._core.inputs.labels import label_at, to_list
from bayesdoc._core.limits import MOST_IN_LEGEND
from bayesdoc._core.printing import printable
from bayesdoc.discriminants.base import Classifier
from bayesdoc.plot.numbers.view import View, declines

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Orange and blue come first, as the pair that colour-blind readers tell apart most easily.
ON_LIGHT = ("#c85a00", "#0072b2", "#00875f", "#b8558f", "#9c7d00", "#4b2e83", "#3b9fd9")
ON_DARK = ("#f5a04a", "#56b4e9", "#2cc69b", "#e096bf", "#f0e442", "#8f7bf0", "#e8663a")
PAPER, INK, GREY = "#ffffff", "#1b222b", "#5f6670"  # on a light page
DASHES: tuple[Any, ...] = ("-", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (2, 1)))
MARKERS = "os^DvP"
TEXT: dict[str, Any] = {"parse_math": True, "usetex": False}


class Look(NamedTuple):
    """How one class or action is told from the others: never by its colour alone."""

    colour: str
    dashes: Any
    marker: str


class Canvas:
    """Axes, with the colours that suit their background."""

    def __init__(self, ax: "Axes | None") -> None:
        try:
            from matplotlib import axes, colors, rcParams
        except ImportError as error:
            raise ImportError(
                "Drawing needs Matplotlib. Install it with: pip install matplotlib"
            ) from error
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(layout="constrained")[1]
        if not isinstance(ax, axes.Axes):
            raise ValueError(f"ax must be one Matplotlib Axes, or None; got {type(ax).__name__}.")
        self.ax = ax
        behind = [colors.to_rgba(c) for c in (ax.get_facecolor(), ax.figure.get_facecolor())]
        solid = [colour for colour in behind if colour[3] > 0.5]
        # On a see-through figure, light text is the only sign of a dark page.
        dark = (
            sum(solid[0][:3]) < 1.5 if solid else sum(colors.to_rgb(rcParams["text.color"])) > 1.5
        )
        self.paper = colors.to_hex(solid[0]) if solid else "#14181e" if dark else PAPER
        self.ink, self.grey = ("#e3e8ee", "#a0abb8") if dark else (INK, GREY)
        self._palette = ON_DARK if dark else ON_LIGHT

    def look(self, index: int) -> Look:
        """Return the look of the class, or other series, at this position."""
        return Look(*(kind[index % len(kind)] for kind in (self._palette, DASHES, MARKERS)))

    def action_looks(self, classifier: Classifier) -> list[Look]:
        """Give an action the look of the class that it names, and rejection a grey one."""
        places = {label: k for k, label in enumerate(to_list(classifier.classes))}
        actions = zip(to_list(classifier.actions), declines(classifier.loss), strict=True)
        return [
            Look(self.grey, ":", "X") if rejects else self.look(places.setdefault(a, len(places)))
            for a, rejects in actions
        ]

    def finish(self, across: str, up: str) -> "Axes":
        """Name the axes, and clear away the frame's spare sides."""
        self.ax.set_xlabel(across, **TEXT)
        self.ax.set_ylabel(up, **TEXT)
        self.ax.spines[["top", "right"]].set_visible(False)
        return self.ax

    def legend(self, entries: list[tuple[Any, str]], **options: Any) -> None:
        """Give the axes a legend, unless it would be too long to be of use."""
        if 0 < len(entries) <= MOST_IN_LEGEND:
            self._key(self.ax.legend, entries, options)

    def tag(self, handle: Any, name: str, spot: tuple[float, float]) -> None:
        """Write a name, beside its marker if it has one, at a point in the data."""
        from matplotlib.legend import Legend
        from matplotlib.lines import Line2D

        options = {"loc": "center", "bbox_to_anchor": spot, "bbox_transform": self.ax.transData}
        room = 0 if handle is None else 0.6
        options |= {"handlelength": room, "handletextpad": room, "borderpad": 0.3}
        entry = handle or Line2D([], [], ls=""), name
        self.ax.add_artist(self._key(partial(Legend, self.ax), [entry], options))

    def _key(self, make: Any, entries: list[tuple[Any, str]], options: dict[str, Any]) -> Any:
        style = {"facecolor": self.paper, "edgecolor": "none", "framealpha": 0.8, "frameon": True}
        style |= {"loc": "best", "fontsize": "small"}
        # Matplotlib hides a name that starts with an underscore, so names are put in afterwards.
        box = make([handle for handle, _ in entries], ["name"] * len(entries), **style | options)
        for text, (_, name) in zip(box.get_texts(), entries, strict=True):
            text.set(text=name, color=self.ink, **TEXT)
        return box


def plain(label: Any) -> str:
    """Write a label so that Matplotlib, given TEXT, shows it as it is."""
    return printable(label).replace("$", r"\$")


def feature_name(view: View, axis: int) -> str:
    """Name the feature on one axis."""
    column, names = view.columns[axis], view.classifier.features
    if names is not None:
        return plain(label_at(names, column))
    return "$x$" if view.width == 1 else f"$x_{{{column + 1}}}$"
