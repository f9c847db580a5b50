"""Mixture and kernel scoring beside scikit-learn, with errors measured against SciPy."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special, stats
from sklearn import mixture, neighbors

import bayesdoc as bd
from bayesdoc._core.types import Floats
from benchmarks.estimators import draw
from benchmarks.results import Cell
from benchmarks.timing import Job, require_agreement, versus, working_megabytes

MIXTURES = [
    (1_000, 2, 3),
    (1_000_000, 1, 3),
    (200_000, 2, 8),
    (100_000, 10, 5),
    (20_000, 100, 10),
    (5_000, 300, 3),
]
KERNELS = [
    (1_000, 200, 1),
    (1_000, 20_000, 1),
    (2_000, 5_000, 2),
    (1_000, 5_000, 10),
    (500, 2_000, 100),
]
TREES = ["kd_tree", "ball_tree"]
CHECKED = 200


def compare(name: str, truth: Floats, ours: Job, *peers: Job) -> Cell:
    """Time against the fastest peer, and check the first rows against SciPy."""
    error = require_agreement(name, ours()[:CHECKED], truth, 1e-10)
    note = f"error {error:.0e} against {abs(peers[0]()[:CHECKED] - truth).max():.0e}"
    return versus("densities", name, ours, *peers)._replace(note=note)


def mixtures(rng: np.random.Generator) -> Iterator[Cell]:
    """Score the very mixture that scikit-learn fitted."""
    for n, d, m in MIXTURES:
        X, _ = draw(n, d, m, rng)
        peer = mixture.GaussianMixture(m, tol=0.1, random_state=0).fit(X[:10_000])
        ours = bd.GaussianMixture(peer.weights_, peer.means_, peer.covariances_)
        bells = map(stats.multivariate_normal, peer.means_, peer.covariances_)
        logs = np.array([bell.logpdf(X[:CHECKED]) for bell in bells])
        truth = special.logsumexp(logs.T, b=peer.weights_, axis=1)
        name = f"GaussianMixture, {n:,} × {d}, {m} components"
        yield compare(name, truth, partial(ours.logpdf, X), partial(peer.score_samples, X))


def mixture_fits(rng: np.random.Generator) -> Iterator[Cell]:
    """Fit many components, each library with its defaults, and note the likelihoods reached."""
    for n, d, m in (5_000, 10, 50), (10_000, 3, 50):
        X, y = draw(n, d, m, rng)
        X += rng.standard_normal((m, d))[y]
        peer, ours = (
            mixture.GaussianMixture(m, random_state=0),
            partial(bd.GaussianMixture.fit, X, m),
        )
        cell = versus(
            "density fit",
            f"GaussianMixture, {n:,} × {d}, {m} components",
            ours,
            partial(peer.fit, X),
        )
        yield cell._replace(
            note=f"log likelihood {ours().logpdf(X).mean():.3f} against {peer.score(X):.3f}"
        )
    x = rng.standard_t(5, 5_000)
    yield versus(
        "density fit", "StudentT, 5,000 × 1", partial(bd.StudentT.fit, x), partial(stats.t.fit, x)
    )


def kernels(rng: np.random.Generator) -> Iterator[Cell]:
    """Score exactly, beside the faster of scikit-learn's two trees."""
    for queries, n, d in KERNELS:
        X, _ = draw(queries + n, d, 3, rng)
        points, Q = X[:n], X[n:]
        width = float(bd.KernelDensity.fit(points).bandwidth.mean())
        trees = (neighbors.KernelDensity(bandwidth=width, algorithm=a) for a in TREES)
        peers = (partial(tree.fit(points).score_samples, Q) for tree in trees)
        logs = np.array([stats.norm.logpdf(q, points, width).sum(axis=1) for q in Q[:CHECKED]])
        truth = special.logsumexp(logs, b=1 / n, axis=1)
        name = f"KernelDensity, {queries:,} queries, {n:,} × {d}"
        yield compare(name, truth, partial(bd.KernelDensity(points, width).logpdf, Q), *peers)


def density_memory(rng: np.random.Generator) -> Iterator[Cell]:
    """Memory beyond the input, the output and the model, as queries and points grow."""
    for n in (2_000, 32_000):
        X, _ = draw(n, 4, 3, rng)
        for density in bd.KernelDensity(X, 0.3), bd.GaussianMixture.fit(X[:500], 8):
            megabytes = working_megabytes(partial(density.logpdf, X))
            yield Cell("density memory", f"{type(density).__name__}, {n:,} × 4", megabytes)
