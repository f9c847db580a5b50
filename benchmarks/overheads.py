"""Costs that have no peer: checks, missing cells, memory, growth with size, and importing."""

import cProfile
import os
import pstats
import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import bayesdoc as bd
from benchmarks.estimators import MODELS, draw
from benchmarks.results import Cell
from benchmarks.timing import Job, race, require_agreement, working_megabytes

IMPORT = """
from time import perf_counter as now
start = now()
import numpy
loaded = now()
import bayesdoc
ours = now()
bayesdoc.LDA
print(loaded - start, ours - start, now() - start)
"""


def decisions(rng: np.random.Generator) -> Iterator[Cell]:
    """`decide`, with its checks, risks and labels, against the one line that it replaces."""
    for n_classes, kind in (2, np.float64), (2, np.float32), (3, np.float64), (10, np.float64):
        P = rng.dirichlet(np.ones(n_classes), 1_000_000).astype(kind)
        costs = rng.random((n_classes, n_classes + 1))
        decide = partial(bd.decide, P, bd.Loss(costs, rows="truth"))

        def bare(P: Any = P, costs: Any = costs) -> Any:
            return (P @ costs).argmin(1)

        require_agreement("decide", decide().index, bare())
        ours, peer = race({0: decide, 1: bare}).values()
        yield Cell("decide", f"{n_classes} classes, {P.dtype}", ours / peer, ours, peer)


def capacities(rng: np.random.Generator) -> Iterator[Cell]:
    """`decide` with limits on some actions, against the same call with none."""
    bad = rng.beta(1, 4, 1_000_000)
    P = np.column_stack([bad, 1 - bad])
    actions = ["allow", "block", "review"]
    loss = bd.Loss([[10, 0], [0, 4], [1, 1]], rows="action", actions=actions)
    single = [{"review": 0.05}, {"review": 0.3}]
    for capacity in *single, {"review": 0.05, "block": 0.02}, {"review": 0.3, "block": 0.05}:
        limited = partial(bd.decide, P, loss, capacity=capacity)
        ours, plain = race({0: limited, 1: partial(bd.decide, P, loss)}).values()
        name = ", ".join(f"{action} {share:.0%}" for action, share in capacity.items())
        yield Cell("capacity", name, ours / plain, ours, plain)


def missing(rng: np.random.Generator) -> Iterator[Cell]:
    """A tenth of the cells missing in 20 features, so that thousands of patterns occur."""
    X, y = draw(50_000, 20, 3, rng)
    gappy = np.where(rng.random(X.shape) < 0.1, np.nan, X)
    for model in MODELS:
        job = partial(model().fit(X, y).predict_proba, gappy)
        seconds = race({0: job})[0]
        with cProfile.Profile() as profile:
            job()
        profiles = pstats.Stats(profile).get_stats_profile().func_profiles
        # NumPy's dispatchers are generators, which the profiler counts at every yield.
        counts = [each for name, each in profiles.items() if not name.endswith("_dispatcher")]
        # A loop over rows would call some function at least once for each.
        calls = max(int(each.ncalls.partition("/")[0]) for each in counts)
        yield Cell("missing", f"{model.__name__}, 50,000 × 20", calls / len(X), seconds)


def many_classes(rng: np.random.Generator) -> Iterator[Cell]:
    """The 0-1 loss and the discriminants, against the model's `predict_proba`."""
    for n, n_classes in (1, 10_000), (200, 10_000), (5_000, 300):
        X, y = _even_classes(4 * n_classes + n, 5, n_classes, rng)
        model, rows = bd.LDA(calibrate=False).fit(X, y), X[:n]
        reject, P = bd.Loss.zero_one(model.classes_).with_reject(0.3), model.predict_proba(rows)
        jobs: dict[str, Job] = {
            "decide": partial(model.decide, rows),
            "decide with rejection": partial(model.decide, rows, reject),
            "bd.decide with rejection": partial(bd.decide, P, reject),
            "conditional_risk": partial(bd.conditional_risk, P),
            "discriminants": partial(model.classifier_.discriminants, rows),
        }
        if n == 1:
            jobs["explain"] = partial(model.explain, rows, reject)
        times = race({"": partial(model.predict_proba, rows), **jobs})
        for name in jobs:
            title = f"{name}, {n:,} × 5, {n_classes:,} classes"
            yield Cell("many classes", title, times[name] / times[""], times[name], times[""])


def many_missing(rng: np.random.Generator) -> Iterator[Cell]:
    """A pattern of missing values for each row, under 100 classes, against complete rows."""
    X, y = _even_classes(20_000, 100, 100, rng)
    rows = X[:1000], np.where(rng.random((1000, 100)) < 0.1, np.nan, X[:1000])
    for model in MODELS:
        job = model(shrinkage=0).fit(X, y).predict_proba
        complete, ours = race({i: partial(job, each) for i, each in enumerate(rows)}).values()
        title = f"{model.__name__}, 1,000 × 100, 100 classes"
        yield Cell("many missing", title, ours / complete, ours, complete)


def _even_classes(n: int, d: int, n_classes: int, rng: np.random.Generator) -> tuple[Any, Any]:
    y = np.arange(n) % n_classes
    return rng.normal(size=(n, d)) + rng.normal(0, 2 / d**0.5, (n_classes, d))[y], y


def size(rng: np.random.Generator) -> Iterator[Cell]:
    """Memory beyond the input, the output and the model, and time as the rows grow."""
    X, y = draw(1_000_000, 50, 5, rng)
    for table in (X, X.astype(np.float32)):
        for model in (kind() for kind in MODELS):
            for method, given in ("fit", (table, y)), ("predict_proba", (table,)):
                name = f"{type(model).__name__}.{method}, {table.dtype}"
                whole: Job = partial(getattr(model, method), *given)
                yield Cell("memory", name, working_megabytes(whole))
                tenth = partial(getattr(model, method), *(each[:100_000] for each in given))
                large, small = race({0: whole, 1: tenth}).values()
                yield Cell("scaling", f"{name}, from 100,000 × 50", large / small, large, small)


def importing(rng: np.random.Generator) -> Iterator[Cell]:
    """Import in a new interpreter, from bytecode, as after an install."""
    with TemporaryDirectory() as cache:
        env = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        runs = [subprocess.check_output([sys.executable, "-c", IMPORT], env=env) for _ in range(12)]
    columns = zip(*(map(float, run.split()) for run in runs[1:]), strict=True)
    numpy, ours, in_use = map(statistics.median, columns)
    yield Cell("import", "the package", ours / numpy, ours, numpy)
    yield Cell("import", "the package and all that LDA needs", in_use / numpy, in_use, numpy)
