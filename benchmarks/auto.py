"""`AutoClassifier` beside boosting and a forest, on real tables. Every model has one thread."""

import time
import warnings
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from threadpoolctl import threadpool_limits

import bayesdoc as bd
from benchmarks.calibration import HALVES, costs_of, log_loss_of
from benchmarks.estimators import draw
from benchmarks.results import Cell
from benchmarks.tables import Table, tables
from benchmarks.timing import working_megabytes

LOSSES = ("reject", "rare")


class Run(NamedTuple):
    """One model on one table. The log loss and the costs are shares of a constant rule's."""

    log_loss: float
    paid: list[float]
    promised: list[float]
    seconds: float
    expected: list[float]  # by `expected_cost`, which only the pool has


def calibrated(kind: Any) -> Callable[[Table], Any]:
    """Make one of scikit-learn's models with its defaults, and calibrate it."""
    model = kind(random_state=0)
    return lambda _: CalibratedClassifierCV(model, method="temperature", ensemble=False, cv=5)


def default_catboost(table: Table) -> Any:
    """Make CatBoost with its defaults, and tell it which columns hold names."""
    names = list(table.frame.select_dtypes(exclude="number"))
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    return import_module("catboost").CatBoostClassifier(cat_features=names, **quiet)


MODELS: dict[str, Callable[[Table], Any]] = {
    "pool": lambda _: bd.AutoClassifier(),
    "boosting": calibrated(HistGradientBoostingClassifier),
    "forest": calibrated(RandomForestClassifier),
    "CatBoost": default_catboost,
}


def run(name: str, table: Table) -> Run:
    """Fit and predict. Only scikit-learn's models need dummies."""
    X, y, X_test, y_test = table.split(numeric=name in ("boosting", "forest"))
    model = MODELS[name](table)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):  # of rare classes
        start = time.process_time()
        probabilities = model.fit(X, y).predict_proba(X_test)
        seconds = time.process_time() - start
    expected = []
    for loss in table.losses().values() if name == "pool" else ():
        constant = min(bd.empirical_risk(y_test, [a] * len(y_test), loss) for a in loss.actions)
        expected.append(model.expected_cost(loss) / constant)
    paid, promised = costs_of(table, y_test, probabilities)
    return Run(log_loss_of(y_test, probabilities), paid, promised, seconds, expected)


def compare(found: list[Table], peers: tuple[str, ...], group: str) -> Iterator[Cell]:
    """Give each table's log loss less the first peer's, and then the means of each half."""
    runs: list[dict[str, Run]] = []
    for table in found:
        runs.append(own := {name: run(name, table) for name in ("pool", *peers)})
        ours, peer = own["pool"], own[peers[0]]
        note = "; ".join(
            f"{name} {r.log_loss:.3f}, {r.paid[0]:.3f}, {r.paid[1]:.3f}" for name, r in own.items()
        )
        title, lead = f"{table.name}, {table.half}", ours.log_loss - peer.log_loss
        yield Cell(f"{group} table", title, lead, ours.seconds, peer.seconds, note=note)
    for half in HALVES:
        part = [own for own, table in zip(runs, found, strict=True) if table.half == half]
        yield from summarise(part, peers, group, f"{half} half")


def summarise(
    runs: list[dict[str, Run]], peers: tuple[str, ...], group: str, title: str
) -> Iterator[Cell]:
    """Set the pool's means beside its peers'."""

    def of(name: str, field: str) -> Any:
        return np.array([getattr(own[name], field) for own in runs])

    ours, theirs = of("pool", "log_loss"), of(peers[0], "log_loss")
    note = f"{ours.mean():.3f} against {theirs.mean():.3f}"
    yield Cell(f"{group} log loss", title, ours.mean() / theirs.mean(), note=note)
    seconds = of("pool", "seconds").mean(), of(peers[0], "seconds").mean()
    note = f"least {(of(peers[0], 'seconds') / of('pool', 'seconds')).min():.1f}"
    yield Cell(f"{group} speed", title, seconds[1] / seconds[0], *seconds, note=note)
    paid = of("pool", "paid").mean(axis=0)
    for peer in peers:
        for loss, a, b in zip(LOSSES, paid, of(peer, "paid").mean(axis=0), strict=True):
            note = f"{a:.3f} against {b:.3f}"
            yield Cell(f"{group} cost", f"{title}, {loss}, {peer}", a / b, note=note)
    if group != "pool":
        return
    yield Cell("pool wins", title, 100 * (ours < theirs).mean(), note=f"{len(runs)} tables")
    yield Cell("pool worst", title, ours.max())
    for field in ("promised", "expected"):
        for loss, a, b in zip(LOSSES, of("pool", field).mean(axis=0), paid, strict=True):
            note = f"{a:.3f}, and paid {b:.3f}"
            yield Cell("pool promise", f"{title}, {loss}, {field}", 100 * abs(a / b - 1), note=note)


def small(rng: np.random.Generator) -> Iterator[Cell]:
    """43 tables of up to 2,000 rows. Each note has the log loss, and the cost under two losses."""
    yield from compare(list(tables(seed=int(rng.integers(1000)))), ("boosting", "forest"), "pool")


def large(rng: np.random.Generator) -> Iterator[Cell]:
    """The tables of 5,000 rows or more, uncut."""
    found = [table for table in tables(None, int(rng.integers(1000))) if len(table.y) >= 5000]
    yield from compare(found, ("boosting",), "large pool")


def catboost(rng: np.random.Generator) -> Iterator[Cell]:
    """The 43 tables against CatBoost's defaults, if it is installed. This is slow."""
    if find_spec("catboost"):
        yield from compare(list(tables(seed=int(rng.integers(1000)))), ("CatBoost",), "CatBoost")


def scale(rng: np.random.Generator) -> Iterator[Cell]:
    """A million rows of 20 columns, beside 100,000."""
    X, y = draw(1_000_000, 20, 3, rng)
    seconds = []
    for n in 1_000_000, 100_000:
        start = time.process_time()
        bd.AutoClassifier().fit(X[:n], y[:n])
        seconds.append(time.process_time() - start)
    yield Cell("scaling", "AutoClassifier.fit", seconds[0] / seconds[1], seconds[0])
    megabytes = working_megabytes(lambda: bd.AutoClassifier().fit(X, y).n_features_in_)
    yield Cell("pool memory", "1,000,000 × 20", megabytes)
