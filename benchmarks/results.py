"""What the benchmarks measure, the targets that they are held to, and the saved run."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

SAVED = Path(__file__).with_name("results.csv")


class Cell(NamedTuple):
    """One measurement. `value` is the figure that its group is judged on; times are in seconds."""

    group: str
    name: str
    value: float
    ours: float = math.nan
    peer: float = math.nan
    floor: float = math.nan
    note: str = ""

    @property
    def details(self) -> str:
        """The times and the note, in brackets, if there are any."""
        times = zip(("ours", "peer", "floor"), self[3:6], strict=True)
        details = [f"{who} {figure(t * 1e3)} ms" for who, t in times if not math.isnan(t)]
        details += [self.note] * bool(self.note)
        return f" ({', '.join(details)})" * bool(details)


class Target(NamedTuple):
    """A bound on each cell of a group, on their geometric mean, on both, or on neither."""

    work: str
    unit: str
    each: float | None = None
    mean: float | None = None
    at_most: bool = False

    def meets(self, value: float, bound: float | None) -> bool:
        """Tell whether a figure is on the right side of a bound."""
        return bound is None or (value <= bound if self.at_most else value >= bound)


TARGETS = {
    "cost": Target("Cost paid on 43 real tables", "× the best constant action's", 0.72, None, True),
    "promise": Target("Cost promised", "% from the cost paid", 10, at_most=True),
    "constant": Target("A constant action is a tenth cheaper", " tables", 4, at_most=True),
    "pool log loss": Target("`AutoClassifier`'s log loss", "× boosting's", 0.85, at_most=True),
    "pool wins": Target("It is the lower", "% of tables", 80),
    "pool cost": Target("Its cost", "× boosting's or a forest's", 1, at_most=True),
    "pool speed": Target("Its fit and prediction", "× faster", 10),
    "pool promise": Target("Its cost promised", "% from the cost paid", 10, at_most=True),
    "pool worst": Target("Its worst log loss", "× the priors'", 1, at_most=True),
    "large pool log loss": Target("On large tables: log loss", "× boosting's", 1, at_most=True),
    "large pool speed": Target("On large tables: time", "× faster", 3),
    "pool memory": Target("Its fit to a million rows", " MB", 1000, at_most=True),
    "CatBoost cost": Target("Its cost", "× CatBoost's", 1, at_most=True),
    "pool table": Target("One table", " more log loss than boosting"),
    "large pool table": Target("One large table", " more log loss than boosting"),
    "large pool cost": Target("Cost on large tables", "× boosting's"),
    "CatBoost table": Target("One table", " more log loss than CatBoost"),
    "CatBoost log loss": Target("Log loss", "× CatBoost's"),
    "CatBoost speed": Target("Fit and prediction", "× faster than CatBoost"),
    "calibrator": Target("`Calibrator`'s log loss", "× the best peer's", 1, at_most=True),
    "calibrator speed": Target("Its fit and prediction", "× faster", 2),
    "calibrated fit": Target("A calibrated fit, against `CalibratedClassifierCV`", "× faster", 5),
    "few rows, LDA": Target("LDA on few rows", " points of accuracy above Ledoit-Wolf", 0),
    "few rows, QDA": Target("QDA on few rows", " points above a fixed weight", 2),
    "mnist": Target("Accuracy on MNIST", " points above 0.94, 0.81 and 0.8", 0),
    "text filter": Target("A text filter's cost", "× that of hiding nothing", 1, at_most=True),
    "sure texts": Target("Texts called 95% sure", " points from their accuracy", 2, at_most=True),
    "evaluate": Target("`evaluate` on 1,000,000 rows or 10,000 classes", "× faster", 2),
    "coverage": Target("Its 95% intervals hold the truth", " of 1,000 trials", 0.93),
    "normal coverage": Target("A normal approximation", " of trials, by a normal approximation"),
    "gaussian": Target("`fit` and `predict_proba` of LDA, QDA and GaussianNB", "× faster", 2, 5),
    "floor": Target("The same on 100,000 rows or more", "× the floor", mean=3, at_most=True),
    "inputs": Target("The same on frames, string labels and other types", "× faster", 2, 5),
    "one row": Target("One row, with its checks", "× faster", 5),
    "methods": Target("`predict`, `decide` and `partial_fit`; logistic regression", "× faster", 2),
    "discrete": Target("Naive Bayes on counts and categories", "× faster", 2),
    "mixed missing": Target("`NaiveBayes` with missing numbers", "× `GaussianNB`'s speed", 0.8),
    "discrete held out": Target("`leave_one_out` for naive Bayes", " fits", 20, at_most=True),
    "text": Target("Raw text to decisions", "× faster", 2),
    "decide": Target("`decide` on 1,000,000 rows", "× a bare `argmin`", 1.5, at_most=True),
    "capacity": Target("A capacity on 1,000,000 rows", "× a plain `decide`", 3, at_most=True),
    "missing": Target(
        "10% of cells missing", " calls of any one function a row", 0.5, at_most=True
    ),
    "many classes": Target("Up to 10,000 classes", "× `predict_proba`", 3, at_most=True),
    "many missing": Target("10% of cells missing, 100 classes", "× complete rows"),
    "memory": Target("Working memory at 1,000,000 × 50", " MB", 100, at_most=True),
    "scaling": Target("Ten times the rows", "× the time", 12, at_most=True),
    "import": Target("`import bayesdoc`", "× `import numpy`", 1.5, at_most=True),
    "held out": Target("`leave_one_out`, against refitting", "× faster", 100),
    "search": Target("RDA's search, against `GridSearchCV`", "× faster", 10),
    "wide held out": Target("`leave_one_out` on a wide table", " fits", 20, at_most=True),
    "tenfold classes": Target(
        "Gaussian fits on ten times the classes", "× the time", 15, at_most=True
    ),
    "streaming": Target("50 million rows in chunks", "× the memory of 1 million", 1.05, None, True),
    "error": Target("Two Gaussians' error, against gx2", "× faster", 5),
    "wide error": Target("The same in 500 features", "× their `eigh`", 3, at_most=True),
    "line": Target("Regions, errors and pictures of 1,000 classes", " s", 5, at_most=True),
    "line memory": Target("Their working memory", " MB", 500, at_most=True),
    "plane": Target("The error of 32 Gaussians in a plane", " s", 5, at_most=True),
    "opening": Target("`from_json` of 100,000 categories or words", " fits", 2, at_most=True),
    "densities": Target("Scoring mixtures and kernel densities", "× faster", 2),
    "density fit": Target("Fitting mixtures and Student's t", "× faster", 2),
    "logistic": Target("Fitting logistic regression, at no greater loss", "× faster", 2),
    "density memory": Target("The same, on up to 32,000 points", " MB", 100, at_most=True),
    "first visit": Target("The playground's first result", "× sooner than stock Pyodide", 2.5),
    "slow line": Target("The same at 20 Mbit/s", "× sooner than stock Pyodide", 1),
    "download": Target("Its download", "× stock Pyodide's", 1, at_most=True),
    "drag": Target("New boundaries in a drag", "% of idle frames", 50),
    "long tasks": Target("Freezes, in a drag or on 100,000 rows", " long tasks", 0, at_most=True),
}


def figure(value: float) -> str:
    """Write a number to three significant digits."""
    return f"{float(f'{value:.3g}'):,g}"


def summary(cells: Sequence[Cell]) -> str:
    """Set each target beside what was measured, as a Markdown table."""
    lines = ["| Work | Target | Measured |", "|---|---|---|"]
    for group, target in TARGETS.items():
        values = [cell.value for cell in cells if cell.group == group]
        if not values or (target.each is None and target.mean is None):
            continue
        worst, word = (max(values), "≤") if target.at_most else (min(values), "≥")
        found = []
        if target.mean is not None:
            found.append(("mean", target.mean, geometric_mean(values)))
        if target.each is not None:
            found.append(("worst" if found or len(values) > 1 else "", target.each, worst))
        aims = ", ".join(f"{kind} {word} {bound:g}".strip() for kind, bound, _ in found)
        got = ", ".join(
            f"{kind} {figure(value)}".strip()
            + ("" if target.meets(value, bound) else " **missed**")
            for kind, bound, value in found
        )
        missed = sum(not target.meets(value, target.each) for value in values)
        count = f" in {missed} of {len(values)} cells" if missed and len(values) > 1 else ""
        lines.append(f"| {target.work} | {aims}{target.unit} | {got}{count} |")
    return "\n".join(lines)


def misses(cells: Iterable[Cell]) -> list[Cell]:
    """Pick the cells that fall short of their target."""
    return [c for c in cells if not TARGETS[c.group].meets(c.value, TARGETS[c.group].each)]


def save(machine: str, cells: Iterable[Cell]) -> None:
    """Keep a run, for the book's page of benchmarks."""
    with SAVED.open("w", encoding="utf-8", newline="") as file:
        rows = ([f"{x:.4g}" if isinstance(x, float) else x for x in cell] for cell in cells)
        csv.writer(file, lineterminator="\n").writerows([[machine], Cell._fields, *rows])


def load() -> tuple[str, list[Cell]]:
    """Return the saved run's machine and cells."""
    (machine,), _, *rows = csv.reader(SAVED.read_text(encoding="utf-8").splitlines())
    return machine, [Cell._make([*row[:2], *map(float, row[2:6]), row[6]]) for row in rows]


def listing(cells: Iterable[Cell]) -> str:
    """List cells with their units, as Markdown. A cell's distance from the floor is left out."""
    return "\n".join(
        f"- {cell.name}: **{figure(cell.value)}{TARGETS[cell.group].unit}**{cell.details}"
        for cell in cells
        if cell.group != "floor"
    )
