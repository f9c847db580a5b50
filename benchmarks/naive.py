"""Discrete naive Bayes and text classification beside scikit-learn's."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn import naive_bayes
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import bayesdoc as bd
from benchmarks import corpora
from benchmarks.results import Cell
from benchmarks.timing import Job, race, require_agreement, versus

DENSE = [(1_000, 20, 3), (500_000, 20, 2), (100_000, 100, 10), (10_000, 2_000, 20)]
SPARSE = [(1_000, 5_000, 3, 30), (100_000, 50_000, 2, 60), (50_000, 50_000, 20, 100)]
CATEGORIES = [(1_000, 10, 3), (500_000, 10, 2), (100_000, 40, 10), (50_000, 20, 100)]


def compare(name: str, ours: Any, peer: Any, X: Any, y: Any, *floors: Job) -> Iterator[Cell]:
    """Time both models on all the rows and on one, and check that their outputs agree."""
    steps = {"fit": (X, y), "predict_proba": (X,), "predict": (X[:1],)}
    for method, given in steps.items():
        jobs = (partial(getattr(model, method), *given) for model in (ours, peer))
        title = f"{type(ours).__name__}.{method}, {name}"
        if method == "predict":
            yield versus("one row", title, *jobs)
        else:
            group = "text" if isinstance(ours, bd.TextClassifier) else "discrete"
            yield versus(group, title, *jobs, floors=floors)


def draw_sparse(n: int, d: int, length: int, y: Any, rng: np.random.Generator) -> Any:
    """Draw documents whose words follow Zipf's law, in an order that depends on the class."""
    ranks = (d ** rng.random((n, length))).astype(np.int32) - 1
    words = (ranks + y[:, None].astype(np.int32) * (ranks % 7 == 6)) % d
    rows = np.arange(n, dtype=np.int32).repeat(length)
    return sparse.csr_array((np.ones(n * length, np.int64), (rows, words.ravel())), (n, d))


def counts(rng: np.random.Generator) -> Iterator[Cell]:
    """MultinomialNB and BernoulliNB, dense and sparse. The floor is the bare product."""

    def tables() -> Iterator[tuple[str, Any, Any]]:
        for n, d, n_classes in DENSE:
            y = rng.integers(n_classes, size=n)
            X = rng.poisson((rng.random(d) * rng.uniform(0.8, 1.2, (n_classes, d)))[y])
            yield f"{n:,} × {d:,}, {n_classes}, integers", X, y
            yield f"{n:,} × {d:,}, {n_classes}, floats", X.astype(np.float64), y
        for n, d, n_classes, length in SPARSE:
            y = rng.integers(n_classes, size=n)
            yield f"{n:,} × {d:,}, {n_classes}, sparse", draw_sparse(n, d, length, y, rng), y

    for shape, X, y in tables():
        product = partial(X.__matmul__, rng.random((X.shape[1], y.max() + 1)))
        for name in ("MultinomialNB", "BernoulliNB"):
            ours, peer = getattr(bd, name)(), getattr(naive_bayes, name)()
            yield from compare(shape, ours, peer, X, y, product)
            require_agreement(name, ours.predict_proba(X), peer.predict_proba(X))


def categories(rng: np.random.Generator) -> Iterator[Cell]:
    """CategoricalNB on codes, and on strings, which the peer must first encode."""

    def draw(n: int, d: int, n_classes: int) -> tuple[Any, Any]:
        y, sizes = rng.integers(n_classes, size=n), rng.integers(2, 12, d)
        return (rng.integers(12, size=(n, d)) + y[:, None] * (rng.random((n, d)) < 0.3)) % sizes, y

    cases = {
        f"{n:,} × {d}, {n_classes}, integers": (naive_bayes.CategoricalNB(), *draw(n, d, n_classes))
        for n, d, n_classes in CATEGORIES
    }
    X, y = draw(50_000, 10, 4)
    names = np.array([f"level {i}" for i in range(12)])
    columns = {f"x{j}": names[column].tolist() for j, column in enumerate(X.T)}
    for kind, frame in (("pandas", pd.DataFrame(columns)), ("Polars", pl.DataFrame(columns))):
        pipeline = make_pipeline(OrdinalEncoder(), naive_bayes.CategoricalNB())
        cases[f"50,000 × 10, 4, {kind} strings"] = pipeline, frame, y
    for name, (peer, X, y) in cases.items():
        for ours in [bd.CategoricalNB(), bd.NaiveBayes()][: 1 + ("strings" in name)]:
            yield from compare(name, ours, peer, X, y)
            require_agreement(name, ours.textbook_.predict_proba(X), peer.predict_proba(X))


def corners(rng: np.random.Generator) -> Iterator[Cell]:
    """Many categories, columns or classes, and missing values, which are raced against our own."""
    for n, d, n_classes, m in (200_000, 3, 3, 100_000), (1_000, 2_000, 3, 8), (5_000, 20, 1_000, 8):
        X, y = rng.integers(m, size=(n, d)), np.arange(n) % n_classes
        shape = f"{n:,} × {d:,}, {n_classes:,}, {m:,} categories"
        yield from compare(shape, bd.CategoricalNB(), naive_bayes.CategoricalNB(), X, y)
    y = rng.integers(3, size=100_000)
    X = np.where(rng.random((len(y), 20)) < 0.1, np.nan, rng.normal(y[:, None], size=(len(y), 20)))
    models = bd.NaiveBayes(calibrate=False).fit(X, y), bd.GaussianNB().fit(X, y)
    jobs = (partial(model.predict_proba, X) for model in models)
    yield versus("mixed missing", "100,000 × 20, 3, a tenth missing", *jobs)


def held_out(rng: np.random.Generator) -> Iterator[Cell]:
    """How many fits of the same model `leave_one_out` costs."""
    y = rng.integers(3, size=5_000)
    X = rng.poisson(rng.uniform(0.2, 0.5, (3, 100))[y])
    texts = [" ".join(f"w{j}" for j in np.flatnonzero(row)) for row in X]
    holed = np.where(rng.random(X.shape) < 0.05, np.nan, X)
    mixed = pd.DataFrame({"size": rng.normal(y) + holed[:, 0], "kind": X[:, 1].astype(str)})
    for model, name, rows in (
        (bd.MultinomialNB(), "sparse", sparse.csr_array(X)),
        (bd.MultinomialNB(), "missing values", holed),
        (bd.BernoulliNB(), "missing values", holed),
        (bd.CategoricalNB(), "missing values", holed),
        (bd.NaiveBayes(), "calibrated", mixed.assign(remarks=texts)),
        (bd.TextClassifier(), "calibrated", texts),
    ):
        times = race(
            {job: partial(job, model, rows, y) for job in (bd.leave_one_out, type(model).fit)}
        )
        whole, one = times.values()
        yield Cell("discrete held out", f"{type(model).__name__}, {name}", whole / one, whole)


def calibrated_tables(rng: np.random.Generator) -> Iterator[Cell]:
    """Fits that calibrate on categories and on numbers, against `CalibratedClassifierCV(cv=5)`."""
    for n, d, n_classes in (1_000, 10, 2), (5_000, 30, 10), (100_000, 20, 3):
        y = rng.integers(n_classes, size=n)
        numbers = rng.normal(rng.normal(0, 0.3, (n_classes, d))[y])
        for model, peer, X in (
            (bd.CategoricalNB, naive_bayes.CategoricalNB(), np.digitize(numbers, [-1, 0, 1])),
            (bd.NaiveBayes, naive_bayes.GaussianNB(), numbers),
        ):
            rivals = model(calibrate=True), CalibratedClassifierCV(peer, cv=5)
            title = f"{model.__name__}, {n:,} × {d}, {n_classes} classes"
            yield versus("calibrated fit", title, *(partial(m.fit, X, y) for m in rivals))


def text(rng: np.random.Generator) -> Iterator[Cell]:
    """Raw text to decisions, and how the defaults do on held-out texts."""
    for name, load in corpora.CORPORA.items():
        texts, labels, *held_out = corpora.split(load())
        ours, usual = (
            bd.TextClassifier(),
            make_pipeline(CountVectorizer(), naive_bayes.MultinomialNB()),
        )
        scores = [model.fit(texts, labels).score(*held_out) for model in (ours, usual)]
        promised, right = corpora.sure_texts(ours, *held_out)
        note = f"promised {promised:.3f}, right {right:.3f}"
        yield Cell("sure texts", name, 100 * abs(right - promised), note=note)
        yield Cell("text filter", name, corpora.filter_cost(ours, *held_out))
        # The default peer takes a Chinese clause for one word, which is quick and wrong.
        pairs = CountVectorizer(analyzer="char", ngram_range=(2, 2))
        peer = make_pipeline(pairs, naive_bayes.MultinomialNB()) if name == "Chinese" else usual
        chosen = rng.permutation(len(texts))[:5000]
        X, y = [texts[i] for i in chosen], np.array(labels)[chosen]
        note = "accuracy {:.3f} against {:.3f}".format(*scores)
        yield from (cell._replace(note=note) for cell in compare(name, ours, peer, X, y))
        same = CountVectorizer(analyzer=bd.tokenise, binary=True)
        twin = make_pipeline(same, naive_bayes.MultinomialNB(alpha=0.5)).fit(X, y)
        textbook = ours.textbook_.predict_proba(ours.counts(X))
        require_agreement(name, textbook, twin.predict_proba(X))
