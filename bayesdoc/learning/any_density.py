r"""Now let young salmon have a length of about 2, and grown ones about 8, while sea bass lie
between at 5. One Gaussian puts the typical salmon just where there are none. Bayes' rule does not
care what shape a density has, so fit a mixture or a kernel estimate to each class, and decide as
before.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import as_flag
from bayesdoc._core.inputs.features import describe_column
from bayesdoc._core.inputs.labels import label_at, to_list
from bayesdoc._core.moments import Moments, class_members, varying_columns
from bayesdoc._core.progress import track
from bayesdoc._core.types import Array, Floats, Mask, Priors
from bayesdoc.decision.loss import Loss
from bayesdoc.densities._fitting import constant_columns, resolution
from bayesdoc.densities.base import Density
from bayesdoc.densities.comparable import read_densities
from bayesdoc.densities.discrete import Categorical
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.independent import Independent
from bayesdoc.densities.kernel_density import KernelDensity
from bayesdoc.densities.mixture import GaussianMixture
from bayesdoc.densities.student import StudentT
from bayesdoc.learning.base import Calibrate, DensityEstimate, Estimator
from bayesdoc.learning.examples import Examples, Summary, gather_moments, require_usable_ranges
from bayesdoc.learning.sample import HeldOut

NEED_WIDTHS = Gaussian, StudentT, GaussianMixture, KernelDensity


@dataclass(frozen=True, eq=False)
class AnyDensityEstimate(DensityEstimate):
    """The densities, the columns that they ignore, and the weight of the rows behind each part."""

    dropped_features_: Array
    totals: list[list[float]]


class DensityClassifier(Estimator):
    r"""Fit one kind of density to the rows of each class, and use the estimates in Bayes' rule.

    $$
    % definition: Plug-in posterior
    \hat P(\omega_k \mid x) = \frac{\hat p(x \mid \omega_k)\, \hat P(\omega_k)}
    {\sum_i \hat p(x \mid \omega_i)\, \hat P(\omega_i)}
    $$

    A column that never varies is ignored. One that varies, but not within some class of $m$ rows,
    tells a density nothing of its width there. That class borrows one row's worth of
    the pooled variance $v$, which gives it $v / (m + 1)$ in any units.

    Missing values are integrated out in prediction. In training, each density learns from the
    cells that are present, and a class with no value in some column takes everyone's.
    There is no `partial_fit`, since no running sums can stand in for the rows.

    To calibrate, kernel densities score each row without its own kernel, by `log_sum_without_row`.
    Any other kind is fitted five more times, each without a fifth of the rows.

    Args:
        density: A kind of density that has a method `fit(X, sample_weight=...)`, such as
            `KernelDensity`, `GaussianMixture` or `StudentT`.
        options: More arguments for that method, such as `{"n_components": 3}`.
        naive: Whether to fit each column by itself, and multiply.
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.
        calibrate: Whether to calibrate the posteriors. "auto" does so once there is a loss.

    Attributes:
        dropped_features_: The columns that are ignored: their names for a frame, and otherwise
            their positions. The fitted densities are `classifier_.densities`.

    Examples:
        >>> import bayesdoc as bd
        >>> salmon = bd.GaussianMixture([0.5, 0.5], [2, 8], [0.25, 0.25])
        >>> fish = bd.BayesClassifier({"salmon": salmon, "sea bass": bd.Gaussian(5, 1)})
        >>> model = bd.DensityClassifier(bd.GaussianMixture, {"n_components": 2})
        >>> model.fit(*fish.sample(300, rng=0)).predict([[2], [5], [8]]).tolist()
        ['salmon', 'sea bass', 'salmon']
    """

    dropped_features_: Array

    def __init__(
        self,
        density: type = KernelDensity,
        options: Mapping[str, Any] | None = None,
        naive: bool = False,
        priors: Priors = None,
        loss: Loss | None = None,
        *,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.density: Any = density
        self.options = options
        self.naive = naive
        self.priors = priors
        self.loss = loss
        self.calibrate = calibrate

    # For the library's other parts.

    def estimate(self, summary: Summary) -> AnyDensityEstimate:
        """Fit a density to the rows of each class."""
        self._check_arguments()
        examples: Examples = summary.statistics
        moments, d = gather_moments(examples, "diagonal"), examples.X.shape[1]
        require_usable_ranges(moments, examples.names)
        discrete = getattr(self.density, "discrete", False)
        used = np.arange(d) if discrete else varying_columns(moments)
        dropped = np.delete(np.arange(d), used)
        members = class_members(examples.codes, len(examples.classes))
        densities: list[Density] = []
        totals = []
        for k in track(range(len(members)), examples.progress):
            groups, parts = self._fit_class(examples, k, members[k], used, moments)
            totals.append([_weight_present(examples, members[k], own) for own in groups])
            if len(parts) == 1 and not len(dropped):
                densities += parts
                continue
            # A category that is certain if seen, and otherwise missing, always has likelihood 1.
            parts += [Categorical([1.0])] * len(dropped)
            densities.append(Independent(parts, groups + dropped[:, None].tolist(), "missing"))
        names = examples.names
        by_class = dict(zip(to_list(examples.classes), densities, strict=True))
        comparable = read_densities(by_class) if len(densities) > 1 else tuple(densities)
        return AnyDensityEstimate(comparable, dropped if names is None else names[dropped], totals)

    def held_out_scores(
        self, summary: Summary, estimate: AnyDensityEstimate, rows: HeldOut
    ) -> tuple[Floats, Mask]:
        """Drop each row's own kernel, and keep the widths. Other densities are refitted."""
        if self.density is not KernelDensity:
            return super().held_out_scores(summary, estimate, rows)
        X, codes, _, removed = rows
        X, scores = X.astype(np.float64), np.zeros((len(summary.classes), len(codes)))
        for k, density in enumerate(estimate.densities):
            whole = [(density, list(range(X.shape[1])))]
            parts = density.placed_parts() if isinstance(density, Independent) else whole
            # The ignored columns come last, and have no total.
            for (part, columns), total in zip(parts, estimate.totals[k], strict=False):
                cells = X[:, columns]
                own = (codes == k) & ~np.isnan(cells).all(axis=1)
                scores[k, own & (removed > total * (1 - 1e-9))] = np.nan  # no other row is left
                if isinstance(part, KernelDensity):
                    scores[k, own] += part.log_density_without(cells[own], removed[own] / total)
                    scores[k, ~own] += part.log_density(cells[~own])
                else:
                    scores[k] += part.log_density(cells)
        scores[:, np.isnan(scores).any(axis=0)] = np.nan
        return scores, np.ones(len(codes), bool)

    def _check_arguments(self) -> None:
        if not (isinstance(self.density, type) and hasattr(self.density, "fit")):
            raise ValueError(
                "density must be a kind of density that has a fit method, such as "
                f"bd.GaussianMixture, written without brackets; got {self.density!r}."
            )
        if not isinstance(self.options, Mapping | None):
            raise ValueError(f"options must be a dict of arguments for fit; got {self.options!r}.")
        as_flag(self.naive, "naive")

    def _fit_class(
        self, examples: Examples, k: int, rows: Array, used: Array, moments: Moments
    ) -> tuple[list[list[int]], list[Density]]:
        """Fit class k, in groups of columns that are independent of one another."""
        counts = np.broadcast_to(moments.cell_counts, moments.means.shape)
        unseen, flat = counts[k, used] == 0, np.zeros(len(used), bool)
        given = (self.options or {}).get("bandwidth") is not None
        if self.density in NEED_WIDTHS and len(used) and not given:
            flat = constant_columns(examples.X[rows[:, None], used].astype(np.float64))
        rest = used[~unseen & ~flat]
        groups = [own.tolist() for own in (rest[:, None] if self.naive else [rest]) if len(own)]
        parts = [self._fit_part(examples, k, rows, own) for own in groups]
        for j in used[unseen].tolist():
            groups.append([j])
            parts.append(self._fit_part(examples, k, np.arange(len(examples.X)), [j]))
        if len(columns := used[flat]):
            pooled = moments.squares()[:, columns].sum(axis=0) / counts[:, columns].sum(axis=0)
            least = resolution(examples.X[:, columns].astype(np.float64)) ** 2
            groups.append(columns.tolist())
            variances = np.maximum(pooled / (counts[k, columns] + 1), least)
            parts.append(Gaussian(moments.means[k, columns], variances))
        return groups, parts

    def _fit_part(self, examples: Examples, k: int, rows: Array, columns: list[int]) -> Density:
        """Fit some columns of class k."""
        X, options = examples.X[rows[:, None], columns], self.options or {}
        weights = None if examples.weights is None else examples.weights[rows]
        try:
            density: Density = self.density.fit(X, sample_weight=weights, **options)
        except ValueError as error:
            error.add_note(f"{self._failure(examples, k, columns)}.")
            raise
        except TypeError as error:
            raise ValueError(
                f"{self._failure(examples, k, columns)}. Check that it takes sample_weight and "
                f"options={options}."
            ) from error
        return density

    def _failure(self, examples: Examples, k: int, columns: list[int]) -> str:
        where = f"{self.density.__name__}.fit failed on class {label_at(examples.classes, k)!r}"
        if len(columns) == examples.X.shape[1]:
            return where
        given = ", ".join(describe_column(examples.names, j) for j in columns[:8])
        return f"{where}, given only {given}{', ...' * (len(columns) > 8)} as its X"


def _weight_present(examples: Examples, rows: Array, columns: list[int]) -> float:
    """Total the weight of those rows that have a value in any of the columns."""
    present = rows[~np.isnan(examples.X[rows[:, None], columns]).all(axis=1)]
    return float(len(present) if examples.weights is None else examples.weights[present].sum())
