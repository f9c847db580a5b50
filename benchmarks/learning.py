"""Leave-one-out, RDA's search and streaming, beside the loops that they replace."""

import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV

import bayesdoc as bd
from benchmarks.estimators import MODELS, draw, peers
from benchmarks.results import Cell
from benchmarks.timing import race, require_agreement, timed

CHUNK = 500_000


def held_out(rng: np.random.Generator) -> Iterator[Cell]:
    """Leave-one-out at 2,000 rows, against refitting scikit-learn's fastest solver."""
    X, y = draw(2_000, 20, 3, rng)
    for model in MODELS:
        fits = race({peer: partial(peer.fit, X, y) for peer in peers(model)}, 0.3)
        ours = race({0: partial(bd.leave_one_out, model(), X, y)})[0]
        start = time.perf_counter()
        expected = _refit_loop(min(fits, key=fits.__getitem__), X, y)
        theirs = time.perf_counter() - start
        require_agreement(model.__name__, bd.leave_one_out(model(), X, y), expected)
        yield Cell("held out", f"{model.__name__}, 2,000 × 20", theirs / ours, ours, theirs)


def search(rng: np.random.Generator) -> Iterator[Cell]:
    """RDA's search, against as many candidates and folds over scikit-learn's QDA.

    Its candidates all cost the same, so one in twelve is timed, and that time is scaled up.
    """
    for n, d, n_classes in (200, 10, 3), (2_000, 20, 3), (5_000, 64, 10):
        X, y = draw(n, d, n_classes, rng)
        found = bd.RDA().fit(X, y).search_
        assert found is not None
        grid = {"shrinkage": np.linspace(0, 1, found.risk.size // 12)}
        peer = GridSearchCV(QuadraticDiscriminantAnalysis(solver="eigen"), grid, cv=5, refit=False)
        times = race({0: partial(bd.RDA().fit, X, y), 1: partial(peer.fit, X, y)})
        name = f"{n:,} × {d}, {n_classes} classes, {found.risk.size} candidates"
        yield Cell("search", name, 12 * times[1] / times[0], times[0], 12 * times[1])


def corners(rng: np.random.Generator) -> Iterator[Cell]:
    """Leave-one-out on a wide table, and ten times the classes in RDA, in EM and in the choice."""
    X, y = draw(150, 1_000, 3, rng)
    for model in bd.LDA, bd.QDA:
        fit, rows = partial(model().fit, X, y), partial(bd.leave_one_out, model(), X, y)
        times = race({0: rows, 1: fit})
        yield Cell("wide held out", f"{model.__name__}, 150 × 1,000", times[0] / times[1], times[0])
    for name, estimator, missing in (
        ("RDA.fit", bd.RDA(), 0),
        ("QDA.fit on few rows", bd.QDA(), 0),
        ("LDA.fit with missing values", bd.LDA(), 0.05),
    ):
        seconds = []
        for n_classes in 100, 1_000:
            X, y = draw(20 * n_classes, 10, n_classes, rng)
            X[rng.random(X.shape) < missing] = np.nan
            seconds.append(min(timed(partial(estimator.fit, X, y)) for _ in range(2)))
        yield Cell(
            "tenfold classes", f"{name}, 1,000 against 100", seconds[1] / seconds[0], seconds[1]
        )


def streaming(rng: np.random.Generator) -> Iterator[Cell]:
    """50 million new rows through `partial_fit`. Memory is all that is traced, the chunk too."""
    means, model, seconds, peaks = rng.normal(size=(4, 10)), bd.QDA(), 0.0, []
    tracemalloc.start()
    for _ in range(50_000_000 // CHUNK):
        y = rng.integers(4, size=CHUNK)
        X = rng.standard_normal((CHUNK, 10))
        X += means[y]
        tracemalloc.reset_peak()
        seconds += timed(partial(model.partial_fit, X, y))
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
    tracemalloc.stop()
    require_agreement("The streamed means", model.means_, means, 0.002)
    name, note = f"QDA, 10 features, chunks of {CHUNK:,}", f"peak {max(peaks):.1f} MB"
    yield Cell("streaming", name, max(peaks) / max(peaks[:2]), seconds, note=note)


def _refit_loop(peer: Any, X: Any, y: Any) -> Any:
    """Refit for each row, and put the priors back to their values on the full data."""
    counts, result = np.bincount(y), []
    for i in range(len(y)):
        peer.fit(np.delete(X, i, axis=0), np.delete(y, i))
        posteriors = peer.predict_proba(X[i : i + 1])[0]
        posteriors[y[i]] *= counts[y[i]] / (counts[y[i]] - 1)
        result.append(posteriors / posteriors.sum())
    return np.array(result)
