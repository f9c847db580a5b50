"""LDA, QDA and GaussianNB beside scikit-learn's fastest solver for each."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from sklearn import discriminant_analysis, linear_model, naive_bayes

import bayesdoc as bd
from benchmarks.results import Cell
from benchmarks.timing import Job, require_agreement, versus

SHAPES = [
    (1_000, 10, 3),
    (1_000_000, 2, 2),
    (100_000, 20, 10),
    (1_000_000, 50, 5),
    (50_000, 30, 100),
    (20_000, 784, 10),
]
MODELS = [bd.LDA, bd.QDA, bd.GaussianNB]


def peers(model: type) -> list[Any]:
    """Return scikit-learn's equivalents, one for each solver."""
    if model is bd.LDA:
        lda = discriminant_analysis.LinearDiscriminantAnalysis
        return [lda(solver=solver) for solver in ("lsqr", "eigen", "svd")]
    if model is bd.QDA:
        qda = discriminant_analysis.QuadraticDiscriminantAnalysis
        return [qda(solver=solver) for solver in ("eigen", "svd")]
    return [naive_bayes.GaussianNB(var_smoothing=0)]


def draw(
    n: int, d: int, n_classes: int, rng: np.random.Generator, *, balanced: bool = True
) -> tuple[Any, Any]:
    """Draw overlapping classes with correlated features, in shuffled order."""
    shares = np.geomspace(1, 1 if balanced else 0.1, n_classes)
    y = rng.choice(n_classes, size=n, p=shares / shares.sum())
    X = rng.standard_normal((n, d)) @ (np.eye(d) + rng.standard_normal((d, d)) / (3 * d**0.5))
    X *= rng.uniform(0.8, 1.25, (n_classes, 1))[y]
    X += rng.normal(3, 2 / d**0.5, (n_classes, d))[y]
    return X, y


def fresh_shape(rng: np.random.Generator, least_rows: int = 1_000) -> tuple[int, int, int]:
    """Draw rows, features and classes, evenly in logarithms, with rows enough for no shrinkage."""
    while True:
        ends = np.log([[least_rows, 2, 2], [1_000_000, 784, 100]])
        n, d, n_classes = (round(size) for size in np.exp(rng.uniform(*ends)).tolist())
        if n >= 16 * d * n_classes and n * (d + n_classes) < 2e7 and n * d * d * n_classes < 1e10:
            return n, d, n_classes


def floors(model: type, X: Any, n_classes: int, method: str) -> tuple[Job, ...]:
    """Return one read of the input with one write of the output, and the bare product."""
    (n, d), fitting = X.shape, method == "fit"
    weights = np.ones((d, n_classes * (d if model is bd.QDA else 1)))

    def move() -> None:
        X.max()
        np.ones((0 if fitting else n, n_classes))

    def multiply() -> None:
        for start in range(0, n, step := 4_000_000 // weights.shape[1]):
            X[start : start + step] @ weights

    if fitting:
        return (move,) if model is bd.GaussianNB else (move, lambda: X.T @ X)
    return move, multiply


def compare(group: str, name: str, model: type, X: Any, y: Any) -> Iterator[Cell]:
    """Time fit and predict_proba, and check that the outputs agree."""
    ours, rivals, array = model(), peers(model), np.asarray(X)
    if array.size > 1e7:  # here the SVD solvers are several times slower than the others
        rivals = [peer for peer in rivals if getattr(peer, "solver", "") != "svd"]
    for method, given in (("fit", (X, y)), ("predict_proba", (X,))):
        # Once fitted, the solvers all predict by the same code.
        jobs = [partial(getattr(each, method), *given) for each in (ours, *rivals)]
        lower = floors(model, array, len(set(y[:20_000])), method) if group == "gaussian" else ()
        title = f"{model.__name__}.{method}, {name}"
        cell = versus(group, title, *jobs[: None if method == "fit" else 2], floors=lower)
        yield cell
        if group == "gaussian" and len(array) >= 100_000:
            yield cell._replace(group="floor", value=cell.ours / cell.floor)
    # scikit-learn computes in float32 when it is given float32.
    tolerance = 1e-3 if array.dtype == np.float32 else 1e-9
    if np.any(getattr(ours, "shrinkage_", 0)):  # the default is timed, but the peer never shrinks
        ours = model(shrinkage=0).fit(X, y)
    outputs = (each.predict_proba(X[:50_000]) for each in (ours, rivals[0]))
    require_agreement(title, next(outputs), next(outputs), tolerance)


def shapes(rng: np.random.Generator) -> Iterator[Cell]:
    """Six fixed shapes, six that the seed draws, and two real tables."""
    for i, (n, d, n_classes) in enumerate([*SHAPES, *(fresh_shape(rng) for _ in range(6))]):
        balanced = i < len(SHAPES) or i % 2 == 0
        X, y = draw(n, d, n_classes, rng, balanced=balanced)
        name = f"{n:,} × {d}, {n_classes} {'' if balanced else 'unequal '}classes"
        for model in MODELS:
            yield from compare("gaussian", name, model, X, y)
    for load in (bd.datasets.iris, bd.datasets.wine):
        for model in MODELS:
            yield from compare("gaussian", load.__name__, model, *load())


def interfaces(rng: np.random.Generator) -> Iterator[Cell]:
    """Other kinds of input, on a shape that the seed draws."""
    n, d, n_classes = (int(rng.integers(*ends)) for ends in ((5e4, 2e5), (5, 40), (2, 12)))
    X, y = draw(n, d, n_classes, rng)
    words = np.array([f"class {k:02}" for k in range(n_classes)])[y]
    columns = {f"x{j}": X[:, j] for j in range(d)}
    inputs = {
        "float32": (X.astype(np.float32), y),
        "integers": ((100 * X).astype(np.int64), y),
        "Fortran order": (np.asfortranarray(X), y),
        "string labels": (X, words),
        "pandas with strings": (pd.DataFrame(columns), pd.Series(words)),
        "Polars with strings": (pl.DataFrame(columns), pl.Series(words)),
    }
    for model in MODELS:
        for kind, (table, labels) in inputs.items():
            yield from compare("inputs", f"{kind}, {n:,} × {d}, {n_classes}", model, table, labels)
        for kind in ("string labels", "pandas with strings"):
            table, labels = inputs[kind]
            pair = [each.fit(table, labels) for each in (model(), peers(model)[0])]
            for method in ("predict", "predict_proba"):
                title = f"{model.__name__}.{method}, {kind}, {d} features, {n_classes} classes"
                yield versus(
                    "one row", title, *(partial(getattr(m, method), table[:1]) for m in pair)
                )


def methods(rng: np.random.Generator) -> Iterator[Cell]:
    """The other methods, and logistic regression, on a shape that the seed draws."""
    n, d, n_classes = fresh_shape(rng, 20_000)
    X, y = draw(n, d, n_classes, rng, balanced=False)
    name, costs = f"{n:,} × {d}, {n_classes} classes", rng.random((n_classes, n_classes + 1))
    loss = bd.Loss(costs, rows="truth")
    for model in MODELS:
        ours, peer = model().fit(X, y), peers(model)[0].fit(X, y)

        def by_hand(peer: Any = peer) -> Any:
            return (peer.predict_proba(X) @ costs).argmin(axis=1)

        require_agreement("predict", ours.predict(X), peer.predict(X))
        textbook = model(calibrate=False).fit(X, y)  # the default is timed, and may calibrate
        require_agreement("decide", textbook.decide(X, loss).index, by_hand())
        title = f"{model.__name__}.{{}}, {name}".format
        yield versus(
            "methods", title("predict"), partial(ours.predict, X), partial(peer.predict, X)
        )
        yield versus("methods", title("decide"), partial(ours.decide, X, loss), by_hand)
        # scikit-learn's LDA and QDA cannot learn in chunks, so they only fit the chunk.
        rivals = [peer] if hasattr(peer, "partial_fit") else peers(model)
        steps = [partial(getattr(m, "partial_fit", m.fit), X, y) for m in (ours, *rivals)]
        yield versus("methods", title("partial_fit"), *steps)
    X, y = draw(20_000, 20, 3, rng)
    regression = partial(linear_model.LogisticRegression, tol=1e-10, max_iter=1000)
    logistic = [bd.LogisticRegression(1), regression(solver="newton-cholesky"), regression()]
    title = "LogisticRegression.{}, 20,000 × 20, 3 classes".format
    yield versus("methods", title("fit"), *(partial(m.fit, X, y) for m in logistic))
    jobs = [partial(m.predict_proba, X) for m in logistic[:2]]
    require_agreement("LogisticRegression", jobs[0](), jobs[1](), 1e-7)
    yield versus("methods", title("predict_proba"), *jobs)
