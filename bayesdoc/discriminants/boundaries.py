r"""A `Boundary` compares two actions and ignores the rest, so part of it may lie where a third
action is better than both. The list of `Region`s shows what is finally decided.

With one feature, the boundary points between Gaussians and their mixtures are exact. Other
densities need a `cdf`, and are searched over all but $10^{-15}$ of each tail.

Boundaries and regions follow a classifier's calibration, if it has one. With more than two classes
its boundary points are always searched for, between Gaussians out to $10^6$ standard deviations.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesdoc._core.inputs.features import read_cells
from bayesdoc._core.inputs.labels import label_at, position, to_list
from bayesdoc._core.limits import FARTHEST_FOR_REGIONS
from bayesdoc._core.printing import polynomial
from bayesdoc._core.types import Array, Data, Floats, Label, PerRow
from bayesdoc.decision.calibration import Calibration
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.base import Density
from bayesdoc.densities.discrete import Bernoulli
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.multinomial import Presence, present
from bayesdoc.discriminants.quadric import Quadric, is_zero, no_quadratic, precisions, within_range
from bayesdoc.discriminants.regions.crossings import GaussianCurves, gaussian_sums
from bayesdoc.discriminants.regions.partition import Curves, partition, risk_differences
from bayesdoc.discriminants.regions.scan import has_tails, scan
from bayesdoc.discriminants.regions.search import cut_lines
from bayesdoc.discriminants.regions.thresholds import (
    EVEN,
    equivalent_loss,
    ratio_before_calibration,
)


def boundary_quadric(first: Gaussian, second: Gaussian, weights: Floats) -> Quadric:
    r"""Between two Gaussian classes, a loss changes only the constant term of the boundary.

    Let $\omega_i$ and $\omega_j$ be the two classes. Suppose that action $\alpha_a$ has the smaller
    loss for $\omega_i$, and action $\alpha_b$ has the smaller loss for $\omega_j$. Then $\alpha_a$
    has the smaller risk where a quadratic function $h(x)$ is positive. The boundary is

    $$
    % result: The boundary between two Gaussians
    h(x) = x^\top A\, x + w^\top x + w_0 = 0
    $$

    There may be more classes, if the two actions have equal losses for them, as under the 0-1 loss.

    Derivation:
        1. Subtract one conditional risk from the other, and multiply by $p(x)$. This shows that
           $\alpha_a$ is better where $v_i\, p(x \mid \omega_i) > v_j\, p(x \mid \omega_j)$, with
           $v_i = (\lambda_{bi} - \lambda_{ai})\, P(\omega_i)$ and
           $v_j = (\lambda_{aj} - \lambda_{bj})\, P(\omega_j)$. We supposed that both weights are
           positive, so we can take logarithms:

            $$
            h(x) = \ln \frac{p(x \mid \omega_i)}{p(x \mid \omega_j)} + \ln \frac{v_i}{v_j}
            $$

        2. Let $c$ be the midpoint of the means, and let $y = x - c$. The means are then at $y = m$
           and $y = -m$, where $m = (\mu_i - \mu_j) / 2$.
        3. Each log density is its value at its mean, minus $r^2 / 2$. Multiply out both $r^2$. The
           linear term of $h$ is $u^\top y$, with $u = (\Sigma_i^{-1} + \Sigma_j^{-1})\, m$.
        4. If the classes share a covariance, their other terms cancel, and $h$ is linear.
        5. Otherwise $y^\top A\, y + u_0$ remains, with
           $A = \frac12 (\Sigma_j^{-1} - \Sigma_i^{-1})$ and
           $u_0 = m^\top A\, m + \frac12 \ln (\lvert\Sigma_j\rvert / \lvert\Sigma_i\rvert)$.
        6. Put back $y = x - c$, and collect the powers of $x$.

    Args:
        first: $p(x \mid \omega_i)$.
        second: $p(x \mid \omega_j)$.
        weights: $v_i$ and $v_j$.
    """
    # step 1
    offset = np.log(weights[0]) - np.log(weights[1])
    m = (first.mean - second.mean) / 2  # step 2
    c = second.mean + m
    u = first.solve(m) + second.solve(m)  # step 3
    if first.shares_covariance(second):  # step 4
        return Quadric(no_quadratic(len(u)), u, float(offset - u @ c))
    # step 5
    A = 0.5 * np.subtract(*precisions([second, first]))
    u0 = m @ A @ m + (first.log_peak - second.log_peak)
    # step 6
    return Quadric(A, u - 2 * A @ c, float(c @ A @ c - u @ c + u0 + offset))


@dataclass(frozen=True, eq=False, repr=False)
class Boundary:
    r"""Where two actions are equally risky.

    Between two Gaussian classes the boundary is a quadric, $h(x) = x^\top A\, x + w^\top x + w_0
    = 0$, and the first action is the less risky where $h(x) > 0$. Call the boundary on points to
    evaluate $h$. Between two `Bernoulli` classes it is linear, so $A = 0$. Between two `Presence`
    classes it is linear in the flags, and a call applies their threshold first.

    Where the two actions' losses differ on more than two classes, as for "reject" among three,
    there is no quadric. With one feature, `points` is still exact.

    A calibration changes only $w_0$. With more than two classes, the quadric is then the boundary
    wherever one of its two classes has the greatest likelihood, and its printed form says so.
    Elsewhere the true boundary bends away from it. `points` is exact everywhere.

    Computed by:
        `boundary_quadric`, for Gaussian classes.

    Examples:
        Unequal variances give two cuts, for the wider class wins in both tails.

        >>> import bayesdoc as bd
        >>> pair = bd.BayesClassifier({"narrow": bd.Gaussian(0, 1), "wide": bd.Gaussian(0, 4)})
        >>> boundary = pair.boundary("narrow", "wide")
        >>> boundary.points.round(4), boundary.quadratic
        (array([-1.3596,  1.3596]), array([[-0.375]]))
    """

    _densities: Sequence[Density]
    _priors: Floats
    _loss: Loss  # of the two actions only
    _features: Array | None
    _calibration: Calibration | None = None

    @cached_property
    def points(self) -> Floats:
        """With one feature, the points at which the better action changes, in order."""
        curves, priors, loss = _on_line(
            self._densities, self._priors, self._loss, self._calibration, "boundary(...).points"
        )
        if np.isinf(loss.costs).any():
            return partition(curves, priors, loss)[1][1:]
        return curves.crossings(risk_differences(loss, priors, 0, 1))[1]

    @property
    def quadratic(self) -> Floats:
        """$A$, of shape (d, d)."""
        return self._quadric.quadratic

    @property
    def linear(self) -> Floats:
        """$w$, of shape (d,)."""
        return self._quadric.linear

    @property
    def constant(self) -> float:
        """$w_0$. It is infinite where one action is always the better."""
        return self._quadric.constant

    def __call__(self, X: Data) -> PerRow:
        X, first = read_cells(X, self._features), self._densities[0]
        if isinstance(first, Presence) and first.threshold is not None:
            X = np.where(np.isfinite(X), present(X, first.threshold), X)
        return self._quadric(X)

    def __repr__(self) -> str:
        if _has_points(self._densities):
            return f"Boundary({' or '.join(f'x = {x:.6g}' for x in self.points) or 'no points'})"
        h = polynomial(self.quadratic, self.linear, self.constant, self._features)
        text = f"Boundary({h} = 0)"
        both = to_list(self._loss.classes[self._weights != 0])
        if self._calibration is None or len(self._densities) == 2 or len(both) != 2:
            return text
        return f"{text}, wherever {both[0]!r} or {both[1]!r} has the greatest likelihood"

    @cached_property
    def _weights(self) -> Floats:
        """The second action's loss less the first's, times the prior."""
        return risk_differences(self._loss, self._priors, 0, 1)

    @cached_property
    def _quadric(self) -> Quadric:
        d = self._densities[0].n_features
        ahead, behind = np.flatnonzero(self._weights > 0), np.flatnonzero(self._weights < 0)
        if not (len(ahead) and len(behind)):
            constant = np.inf if len(ahead) else -np.inf if len(behind) else 0.0
            return Quadric(no_quadratic(d), np.zeros(d), constant)
        if len(ahead) + len(behind) > 2:
            raise ValueError(
                "These two actions' losses differ on more than two classes, so their boundary is "
                "not a quadric. Use decide(X) on a grid, or with one feature, .points."
            )
        both = [int(ahead[0]), int(behind[0])]
        first, second = (self._densities[k] for k in both)
        with np.errstate(all="ignore"):
            if isinstance(first, Gaussian) and isinstance(second, Gaussian):
                ratio = boundary_quadric(first, second, np.ones(2))
            elif isinstance(first, Bernoulli) and isinstance(second, Bernoulli):
                ratio = _bernoulli_log_ratio(first.p, second.p, self._loss.classes[both])
            else:
                raise ValueError(
                    "A quadric needs both classes' densities to be a bd.Gaussian, or both a "
                    "bd.Bernoulli. Use decide(X) on the values that you care about."
                )
        offset = np.subtract(*np.log(abs(self._weights[both])))
        if self._calibration is not None and (len(self._densities) > 2 or not is_zero(ratio)):
            a, c, b = self._calibration
            offset = ratio_before_calibration(offset + np.subtract(*b[both]), a, c)
        return within_range(ratio, float(offset))


class Region(NamedTuple):
    """An interval of the feature, and the action taken on it.

    Attributes:
        lower: Where it starts, or `-inf`.
        upper: Where it ends, or `inf`.
        action: The label of the action.
    """

    lower: float
    upper: float
    action: Label


def find_boundary(
    densities: Sequence[Density],
    priors: Floats,
    loss: Loss,
    features: Array | None,
    first: Label,
    second: Label,
    calibration: Calibration | None = None,
) -> Boundary:
    """Build the boundary between two actions, given by label."""
    a, b = position(loss.actions, first, "action"), position(loss.actions, second, "action")
    if a == b:
        raise ValueError(f"A boundary lies between two actions, but both are {first!r}.")
    pair = loss.with_costs(loss.costs_of(np.array([a, b])), loss.actions[[a, b]])
    boundary = Boundary(densities, priors, pair, features, calibration)
    # Whatever cannot be had is refused now, and not on first use.
    _ = boundary.points if _has_points(densities) else boundary.constant
    return boundary


def find_regions(
    densities: Sequence[Density], priors: Floats, loss: Loss, calibration: Calibration | None = None
) -> list[Region]:
    """List the decision regions of a problem with one feature."""
    _, lower, upper, actions = cut_lines(
        *_on_line(densities, priors, loss, calibration, "regions()")
    )
    labels = to_list(loss.actions[actions])
    return list(map(Region, lower.tolist(), upper.tolist(), labels))


def _has_points(densities: Sequence[Density]) -> bool:
    return densities[0].n_features == 1 and not all(isinstance(p, Bernoulli) for p in densities)


def _on_line(
    densities: Sequence[Density],
    priors: Floats,
    loss: Loss,
    calibration: Calibration | None,
    purpose: str,
) -> tuple[Curves, Floats, Loss]:
    """Return curves, priors and a loss that between them decide as the rule does."""
    if densities[0].n_features > 1:
        raise ValueError(
            f"{purpose} needs one feature, and there are {densities[0].n_features}. "
            "Use the boundary's .quadratic, .linear and .constant, or decide(X) on a grid."
        )
    if isinstance(densities[0], Gaussian) and not densities[0].rank:
        # A feature that was dropped as constant says nothing, as identical curves do.
        return GaussianCurves(np.zeros((1, len(densities))), np.zeros(1), np.ones(1)), priors, loss
    if sums := gaussian_sums(densities, np.zeros(1), np.ones((1, 1))):
        curves = _within_reach(sums.on_line(np.zeros((1, 1))), purpose)
        if calibration is None or sums.alike:
            return curves, priors, loss
        if (equivalent := equivalent_loss(priors, loss, calibration)) is not None:
            return curves, EVEN, equivalent
    if not all(map(has_tails, densities)):
        raise ValueError(
            f"{purpose} needs continuous densities that each have a cdf. "
            "Use decide(X) on the values that you care about."
        )
    return scan(densities, calibration=calibration), priors, loss


def _within_reach(curves: GaussianCurves, purpose: str) -> GaussianCurves:
    if np.ptp(curves.means / FARTHEST_FOR_REGIONS) <= np.sqrt(curves.variances.min()):
        return curves
    # Each pair is compared in the wider curve's units.
    spreads = np.sqrt(np.maximum(curves.variances, curves.variances.T))
    means = curves.means / FARTHEST_FOR_REGIONS
    if (abs(means - means.T) > spreads).any():
        raise ValueError(
            f"{purpose} needs classes within {FARTHEST_FOR_REGIONS:g} standard deviations of "
            "each other. Check their units: a Gaussian's second argument is its variance."
        )
    return curves


def _bernoulli_log_ratio(p: Floats, q: Floats, classes: Array) -> Quadric:
    """Write ln P₁ - ln P₂ for two Bernoulli classes. A feature on which they agree weighs 0."""
    differ = p != q
    for k, chances in enumerate([p, q]):
        if (certain := differ & ((chances == 0) | (chances == 1))).any():
            column = certain.argmax()
            raise ValueError(
                f"Class {label_at(classes, k)!r} has probability {chances[column]:g} in column "
                f"{column}, whose weight is then infinite, so the boundary has no linear form. "
                "Smooth the probabilities, or use decide(X)."
            )
    yes = np.where(differ, np.log(p) - np.log(q), 0.0)
    no = np.where(differ, np.log1p(-p) - np.log1p(-q), 0.0)
    return Quadric(no_quadratic(len(p)), yes - no, float(no.sum()))
