"""Factor covariance matrices, and judge without units whether one is singular."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesdoc._core.blocks import BLOCK_CELLS
from bayesdoc._core.types import EPS, Floats, Indices


class Factors(NamedTuple):
    """A covariance Σ = root @ root.T, for which whitener @ Σ @ whitener.T = I.

    Diagonal matrices are held as vectors. `cov` is Σ itself, if that is known exactly. `support`
    is set where a fit dropped the directions in which no row varied.
    """

    root: Floats
    whitener: Floats
    log_det: float
    cov: Floats | None = None
    support: "Support | None" = None


def rounding_level(d: int) -> float:
    """Give the ratio to the largest eigenvalue at or below which an eigenvalue is noise."""
    return max(d, 256) * EPS


def diagonals(covs: Floats) -> Floats:
    """Return the variances of a stack, which has shape (K, d, d), or (K, d) if it is diagonal."""
    return covs if covs.ndim == 2 else covs.diagonal(axis1=1, axis2=2)


def correlations(covs: Floats) -> tuple[Floats, Floats]:
    """Split covariances of shape (..., d, d) into correlations and standard deviations."""
    sd = np.sqrt(covs.diagonal(axis1=-2, axis2=-1))
    products = sd[..., :, None] * sd[..., None, :]
    return np.divide(covs, products, out=products), sd


def factorise(covs: Floats, floor: Floats | float = 0.0) -> list[Factors] | None:
    """Factor a stack, which has shape (K, d, d), or (K, d) if it is diagonal.

    Return None unless all are positive definite, with every variance above `floor`.
    """
    if not (diagonals(covs) > floor).all():
        return None
    if covs.ndim == 3 and len(covs) > 1 and covs.size > 8 * BLOCK_CELLS:  # 1.3 times as fast
        first, second = (factorise(half) for half in np.array_split(covs, 2))
        return first + second if first and second else None
    if covs.ndim == 2:
        roots = np.sqrt(covs)
        whiteners = 1 / roots
    else:
        unit, sd = correlations(covs)
        try:
            roots = np.linalg.cholesky(unit).astype(np.float64, copy=False)
        except np.linalg.LinAlgError:
            return None
        whiteners = _invert_lower(roots, np.zeros(roots.shape))
        if _is_singular(unit, whiteners):
            return None
        roots *= sd[:, :, None]
        whiteners /= sd[:, None, :]
    log_dets = (2 * np.log(diagonals(roots)).sum(axis=1)).tolist()
    return list(map(Factors, roots, whiteners, log_dets, covs))


def _is_singular(unit: Floats, whiteners: Floats) -> bool:
    """Compare extreme eigenvalues, where traces do not already prove them close enough."""
    d = unit.shape[-1]  # without the traces, QDA on 784 features takes 1.6 times as long to fit
    most = 1 / (d * rounding_level(d)) if d else np.inf
    if np.vdot(whiteners, whiteners) < most:  # the sum of all the traces
        return False
    unproven = ~(np.einsum("kij,kij->k", whiteners, whiteners) < most)
    values = np.linalg.eigvalsh(unit[unproven])
    return bool((values[:, 0] <= rounding_level(d) * values[:, -1]).any())


def _invert_lower(lower: Floats, inverse: Floats) -> Floats:
    """Invert triangular matrices by halves, over zeros. NumPy's own inverse ignores the zeros."""
    d = lower.shape[-1]  # without the halves, QDA on 784 features takes 1.45 times as long to fit
    if d <= 24:
        # On an upper triangle, LU finds nothing to pivot, so the zeros stay exact.
        inverse[:] = np.linalg.inv(lower.mT).mT
        return inverse
    half = d // 2
    top = _invert_lower(lower[:, :half, :half], inverse[:, :half, :half])
    bottom = _invert_lower(lower[:, half:, half:], inverse[:, half:, half:])
    product = lower[:, half:, :half] @ top
    np.matmul(bottom, np.negative(product, out=product), out=inverse[:, half:, :half])
    return inverse


@dataclass(frozen=True, eq=False)
class Support:
    """Coordinates for the directions that vary, orthonormal in units of each feature's range.

    A `free` column is a coordinate by itself. The `tied` columns obey linear relations, and
    `basis` spans what those leave. Any other column is constant.
    """

    scale: Floats
    free: Indices
    tied: Indices
    basis: Floats

    @property
    def rank(self) -> int:
        """The number of coordinates."""
        return len(self.free) + int(self.basis.shape[1])

    @property
    def constant(self) -> Indices:
        """The columns that never vary."""
        return np.delete(np.arange(len(self.scale)), np.concatenate([self.free, self.tied]))

    @cached_property
    def axes(self) -> Floats:
        """The coordinates' directions as the columns of a (d, rank) matrix, in range units."""
        return self._spread(np.eye(self.rank)).T

    def project(self, vectors: Floats) -> Floats:
        """Take differences of points, shape (..., d), to coordinates, shape (..., rank)."""
        if self._is_whole:
            return vectors / self.scale
        free = vectors.take(self.free, axis=-1) / self.scale[self.free]
        if not len(self.tied):
            return free
        tied = vectors.take(self.tied, axis=-1) / self.scale[self.tied]
        return np.concatenate([free, tied @ self.basis], axis=-1)

    def project_covariances(self, covs: Floats) -> Floats:
        """Take a stack of covariances, (K, d, d) or (K, d) of diagonals, to coordinates."""
        if covs.ndim == 2:
            return self.project(covs / self.scale)
        if self._is_whole:
            return covs / np.outer(self.scale, self.scale)
        return self.project(self.project(covs).mT)

    def lift(self, factors: Factors) -> Factors:
        """Rewrite factors of a covariance in coordinates so that they act on the features."""
        root = (self._spread(factors.root.T) * self.scale).T
        whitener = self._spread(factors.whitener) / self.scale
        support = self if self.rank < len(self.scale) else None
        return Factors(root, whitener, factors.log_det + self.log_volume, None, support)

    @cached_property
    def log_volume(self) -> float:
        """Twice the log of the volume, in the features' own units, of a unit cube."""
        sides = self.scale[self.free]
        if len(self.tied):
            R = np.linalg.qr(self.basis * self.scale[self.tied, None]).R
            sides = np.append(sides, abs(R.diagonal()))
        return 2 * float(np.log(sides).sum())

    @property
    def _is_whole(self) -> bool:
        """Whether every column is free. Copying them would make a wide fit 1.2 times as slow."""
        return len(self.free) == len(self.scale)

    def _spread(self, coordinates: Floats) -> Floats:
        if self._is_whole:
            return coordinates
        vectors = np.zeros((*coordinates.shape[:-1], len(self.scale)))
        vectors[..., self.free] = coordinates[..., : len(self.free)]
        vectors[..., self.tied] = coordinates[..., len(self.free) :] @ self.basis.T
        return vectors
