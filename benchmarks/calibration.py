"""What decisions cost on real tables, and calibration beside scikit-learn's."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, naive_bayes
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator

import bayesdoc as bd
from benchmarks.estimators import draw, peers
from benchmarks.results import Cell
from benchmarks.tables import Table, tables
from benchmarks.timing import timed, versus

HALVES = ("development", "held-out")
METHODS = ("sigmoid", "isotonic", "temperature")


def costs_of(table: Table, y: Any, probabilities: Any) -> tuple[list[float], list[float]]:
    """Return the cost paid and promised under each loss, as shares of the best constant's."""
    paid, promised = [], []
    for loss in table.losses().values():
        decision = bd.decide(probabilities, loss)
        constant = min(bd.empirical_risk(y, [action] * len(y), loss) for action in loss.actions)
        paid.append(bd.empirical_risk(y, decision.action, loss) / constant)
        promised.append(float(decision.risk.mean()) / constant)
    return paid, promised


def log_loss_of(y: Any, probabilities: Any) -> float:
    """Return the log loss as a share of the priors'. As in scikit-learn, no row costs over 36."""
    shares = np.unique(y, return_counts=True)[1] / len(y)
    losses = bd.cross_entropy_loss(y, probabilities).clip(max=36)
    return float(losses.mean() / -(shares @ np.log(shares)))


def costs(rng: np.random.Generator) -> Iterator[Cell]:
    """Four models with their defaults and a loss, on 43 real tables."""
    found = list(tables(seed=int(rng.integers(1000))))
    halves = np.array([table.half for table in found])
    for model in (bd.LDA, bd.QDA, bd.GaussianNB, bd.NaiveBayes):
        figures = []
        for table in found:
            X, y, X_test, y_test = table.split(numeric=model is not bd.NaiveBayes)
            loss = table.losses()["reject"]
            figures.append(
                costs_of(table, y_test, model(loss=loss).fit(X, y).predict_proba(X_test))
            )
        paid, promised = np.array(figures).swapaxes(0, 1)
        note = ", ".join(f"{half} {paid[halves == half].mean():.3f}" for half in HALVES)
        yield Cell("cost", model.__name__, paid.mean(), note=note)
        error, note = (
            100 * abs(promised.mean() / paid.mean() - 1),
            f"promised {promised.mean():.3f}",
        )
        yield Cell("promise", model.__name__, error, note=note)
        worse = [table.name for table, own in zip(found, paid, strict=True) if own.max() > 1 / 0.9]
        yield Cell("constant", model.__name__, len(worse), note=", ".join(worse))


class Given(DummyClassifier):  # type: ignore[misc]
    """A model whose rows are its probabilities, so that only their calibration is timed."""

    def predict_proba(self, X: Any) -> Any:
        return X


def calibrator(rng: np.random.Generator) -> Iterator[Cell]:
    """`Calibrator` on trees' probabilities, fitted to a third of each table's training rows."""
    found = list(tables(seed=int(rng.integers(1000))))
    halves = np.array([table.half for table in found])
    for kind in (ensemble.RandomForestClassifier, ensemble.HistGradientBoostingClassifier):
        losses: dict[str, list[float]] = defaultdict(list)
        times: dict[str, float] = defaultdict(float)
        for table in found:
            X, y, X_test, y_test = table.split()
            held = np.isin(np.arange(len(y)), y.argsort(kind="stable")[::3])
            model = kind(random_state=0).fit(X[~held], y[~held])
            P, P_test = model.predict_proba(X[held]), model.predict_proba(X_test)
            frozen = FrozenEstimator(Given().fit(P, y[held]))
            rivals = {m: CalibratedClassifierCV(frozen, method=m, cv=2) for m in METHODS}
            for name, each in (rivals | {"ours": bd.Calibrator()}).items():
                times[name] += timed(partial(each.fit, P, y[held]))
                times[name] += timed(partial(each.predict_proba, P_test))
                losses[name].append(log_loss_of(y_test, each.predict_proba(P_test)))
        for half in HALVES:
            means = {name: np.mean(own, where=halves == half) for name, own in losses.items()}
            note = ", ".join(f"{name} {mean:.3f}" for name, mean in means.items())
            ratio = means["ours"] / min(means[method] for method in METHODS)
            yield Cell("calibrator", f"{kind.__name__}, {half} half", float(ratio), note=note)
        ours, peer = times["ours"], min(times[method] for method in METHODS)
        yield Cell("calibrator speed", f"{kind.__name__}, 43 tables", peer / ours, ours, peer)


def calibrated_fits(rng: np.random.Generator) -> Iterator[Cell]:
    """A fit that calibrates, against `CalibratedClassifierCV(cv=5)` round the same model."""
    for n, d, n_classes in (1_000, 10, 2), (5_000, 30, 10), (100_000, 20, 3):
        X, y = draw(n, d, n_classes, rng)
        counts = rng.poisson(X.clip(0))
        pairs = [(model, peers(model)[0], X) for model in (bd.LDA, bd.QDA, bd.GaussianNB)]
        pairs.append((bd.LogisticRegression, linear_model.LogisticRegression(), X))  # type: ignore[arg-type]
        for name in ("MultinomialNB", "BernoulliNB"):
            pairs.append((getattr(bd, name), getattr(naive_bayes, name)(), counts))
        for model, peer, rows in pairs:
            rivals = model(calibrate=True), CalibratedClassifierCV(peer, cv=5)
            title = f"{model.__name__}, {n:,} × {d}, {n_classes} classes"
            with warnings.catch_warnings(action="ignore"):  # the peer's solver may stop early
                yield versus("calibrated fit", title, *(partial(m.fit, rows, y) for m in rivals))
