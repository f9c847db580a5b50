r"""A report of a discriminant analysis usually answers three questions. How many of Fisher's
directions separate the classes by more than chance? Which features make up each one? Do the classes
really share a covariance?

Let there be $n$ rows, $K$ classes and $d$ features. Let $S_W = \sum_k S_k$ be the scatter within
the classes, and $S_B = \sum_k n_k (\hat\mu_k - \bar\mu)(\hat\mu_k - \bar\mu)^\top$ the scatter
between them. The tests assume independent rows and Gaussian classes.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesdoc._core.cholesky import factorise
from bayesdoc._core.inputs.labels import to_list
from bayesdoc._core.moments import class_members
from bayesdoc._core.printing import html_table, html_text, printable, text_table
from bayesdoc._core.special import log_beta_tail
from bayesdoc._core.types import EPS, Array, Data, Floats, Labels, Weights
from bayesdoc.learning.examples import Examples, refuse_missing
from bayesdoc.learning.fisher import discriminant_coordinates
from bayesdoc.learning.gaussian import LDA


class ChiSquareTest(NamedTuple):
    """A statistic, the chi-square that it gives, and the degrees of freedom of that."""

    statistic: float
    chi_square: float
    dof: int

    @property
    def p_value(self) -> float:
        """The probability of so large a chi-square, if the null hypothesis holds."""
        if self.chi_square <= 0:
            return 1.0
        # b times the odds of Beta(dof / 2, b) is half a chi-square, to rounding.
        b = (self.dof + self.chi_square + 100) / EPS
        log_odds = math.log(2 * b) - math.log(self.chi_square)
        return math.exp(log_beta_tail(b, self.dof / 2, np.array([log_odds]))[0])


def canonical_correlations(centroids: Floats, counts: Floats, dof: float) -> tuple[Floats, Floats]:
    r"""The canonical correlation measures how well a coordinate is predicted by the class.

    Give each class a number, and find the correlation of that number with coordinate $j$. The
    largest possible value is the **canonical correlation** $\rho_j$. It depends on the ratio
    $\lambda_j$ of the two scatters, which is also called the direction's eigenvalue:

    $$
    % result: Canonical correlation
    \begin{gathered}
    \rho_j = \sqrt{\frac{\lambda_j}{1 + \lambda_j}} \\
    \lambda_j = \frac{a_j^\top S_B\, a_j}{a_j^\top S_W\, a_j}
    \end{gathered}
    $$

    Derivation:
        1. The **centroid** of a class is its mean coordinate,
           $c_{kj} = a_j^\top (\hat\mu_k - \bar\mu)$. So $a_j^\top S_B\, a_j = \sum_k n_k c_{kj}^2$.
           The estimated covariance is $\hat\Sigma = S_W / \nu$, for a divisor $\nu$. Each
           coordinate has variance 1 under it, so $a_j^\top S_W\, a_j = \nu$.
        2. By least squares, the best number for each class is its centroid. The squared correlation
           is the fraction of the scatter that the centroids explain. This is the between-class
           scatter divided by the total scatter, or $\lambda_j / (1 + \lambda_j)$.

    Args:
        centroids: $c_{kj}$, of shape (K, m).
        counts: $n_k$, of shape (K,).
        dof: $\nu$, which is $n - K \cdot \mathrm{ddof}$.
    """
    eigenvalues = counts @ centroids**2 / dof  # step 1
    return eigenvalues, np.sqrt(eigenvalues / (1 + eigenvalues))  # step 2


def wilks_tests(eigenvalues: Floats, n: float, d: int, K: int) -> list[ChiSquareTest]:
    r"""Wilks' lambda tests whether the class means differ in more than $j$ directions.

    There is one test for each $j$, starting from 0. If the means differ in at most $j$ directions,
    the statistic below has approximately a chi-square distribution:

    $$
    % result: Wilks' lambda
    \begin{gathered}
    \Lambda_j = \prod_{i > j} \frac{1}{1 + \lambda_i} \\
    -\Big(n - 1 - \frac{d + K}{2}\Big) \ln \Lambda_j \\
    \sim \chi^2_{(d - j)(K - 1 - j)}
    \end{gathered}
    $$

    Derivation:
        1. At its maximum, a Gaussian likelihood is a constant times
           $\lvert\hat\Sigma\rvert^{-n/2}$. With one mean, $n \hat\Sigma = S_W + S_B$. With a mean
           for each class, it is $S_W$. So the ratio of the two maxima is $\Lambda_0^{n/2}$, where
           $\Lambda_0 = \lvert S_W \rvert / \lvert S_W + S_B \rvert$.
        2. In Fisher's coordinates both matrices are diagonal, and entry $i$ has the ratio
           $1 / (1 + \lambda_i)$. If the means may differ in $j$ directions, the first $j$ ratios
           drop out of the product.
        3. For large $n$, twice the log of a likelihood ratio has a chi-square distribution. It has
           one degree of freedom for each parameter that the hypothesis fixes. Here these are
           $K - 1 - j$ differences between means, in $d - j$ directions.
        4. Bartlett's correction replaces $n$ by $n - 1 - (d + K)/2$. This makes the approximation
           better for small samples.

    Args:
        eigenvalues: $\lambda_i$, in falling order.
        n: The number of rows.
        d: The number of directions in which they vary.
        K: The number of classes.
    """
    logs = np.log1p(eigenvalues)[::-1].cumsum()[::-1].tolist()  # step 2: -ln Λ
    factor = n - 1 - (d + K) / 2  # step 4
    dofs = [(d - j) * (K - 1 - j) for j in range(len(logs))]  # step 3
    return [ChiSquareTest(math.exp(-v), factor * v, f) for v, f in zip(logs, dofs, strict=True)]


def box_test(log_dets: Floats, pooled_log_det: float, counts: Floats, d: int) -> ChiSquareTest:
    r"""Box's M tests whether the classes share one covariance.

    Let $\nu_k = n_k - 1$ and $\nu = n - K$. If they do share one, then approximately

    $$
    % result: Box's M
    \begin{aligned}
    &M = \nu \ln \lvert S_W / \nu \rvert \\
    &\qquad - \sum_k \nu_k \ln \lvert S_k / \nu_k \rvert \\
    &(1 - c)\, M \sim \chi^2_{(K - 1)\, d (d + 1) / 2}
    \end{aligned}
    $$

    Derivation:
        1. Once its mean is removed, class $k$ has $\nu_k$ independent residuals. Their log
           likelihood at its maximum is $-\frac12 \nu_k \ln \lvert S_k / \nu_k \rvert$ plus a
           constant. Under one covariance, the total is $-\frac12 \nu \ln \lvert S_W / \nu \rvert$
           plus the same constants. So $M$ is twice the log of the likelihood ratio.
        2. A shared covariance removes $K - 1$ matrices from the model, and each has $d (d + 1) / 2$
           parameters.
        3. Box's factor $1 - c$ makes the approximation better for small samples:

            $$
            \begin{aligned}
            c = {} &\frac{2d^2 + 3d - 1}{6 (d + 1)(K - 1)} \\
            &\times \Big( \sum_k \frac{1}{\nu_k} - \frac1\nu \Big)
            \end{aligned}
            $$

    Args:
        log_dets: $\ln \lvert S_k / \nu_k \rvert$, of shape (K,).
        pooled_log_det: $\ln \lvert S_W / \nu \rvert$.
        counts: $n_k$, of shape (K,).
        d: The number of directions in which the rows vary.
    """
    K, nu = len(counts), counts - 1
    M = max(0.0, float(nu @ (pooled_log_det - log_dets)))  # step 1
    dof = (K - 1) * d * (d + 1) // 2  # step 2
    c = (2 * d**2 + 3 * d - 1) / (6 * (d + 1) * (K - 1)) * ((1 / nu).sum() - 1 / nu.sum())  # step 3
    return ChiSquareTest(M, float(1 - c) * M, dof)


def feature_loadings(directions: Floats, cov: Floats) -> tuple[Floats, Floats]:
    r"""Two tables show how each feature is related to each coordinate.

    Let $\sigma_i$ be the standard deviation of feature $i$ within a class. The **standardised
    coefficient** $b_{ij}$ is the change in coordinate $j$ when feature $i$ rises by $\sigma_i$. The
    **structure matrix** holds $r_{ij}$, the correlation of the feature with the coordinate within a
    class. Both tables have a row for each feature.

    $$
    % result: Standardised coefficients and structure matrix
    \begin{gathered}
    b_{ij} = \sigma_i\, a_{ij} \\
    r_{ij} = \frac{(\Sigma a_j)_i}{\sigma_i}
    \end{gathered}
    $$

    Derivation:
        1. The feature's term in the coordinate is $a_{ij} x_i = (\sigma_i a_{ij})(x_i / \sigma_i)$.
        2. The covariance of $x$ with $a_j^\top x$ is $\Sigma a_j$. Divide by the two standard
           deviations, which are $\sigma_i$ and 1.

    Args:
        directions: The $a_j$, as columns.
        cov: $\Sigma$. A feature that never varies has no correlation, and gets NaN.
    """
    sd = np.sqrt(cov.diagonal())[:, None]
    coefficients = sd * directions  # step 1
    return coefficients, cov @ directions / np.where(sd > 0, sd, np.nan)  # step 2


@dataclass(frozen=True, eq=False, repr=False)
class DiscriminantTables:
    """The tables of a discriminant analysis with m directions. Print it to see them all.

    Attributes:
        classes: The classes that have rows, of shape (K,).
        features: The features' names, or else their positions, of shape (d,).
        eigenvalues: The scatter between classes over that within, of shape (m,).
        canonical_correlations: Of shape (m,).
        wilks: A test for each direction, of whether it and those after it separate the classes.
        box: Box's M, or None if some class's own covariance is singular.
        standardised_coefficients: Of shape (d, m).
        structure: Each feature's correlation with each coordinate within a class, of shape (d, m).
        centroids: Each class's mean coordinates, of shape (K, m).
        notes: What a reader should know about these figures.
    """

    classes: Array
    features: Array
    eigenvalues: Floats
    canonical_correlations: Floats
    wilks: tuple[ChiSquareTest, ...]
    box: ChiSquareTest | None
    standardised_coefficients: Floats
    structure: Floats
    centroids: Floats
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        tables = [f"{title}\n{text_table(rows)}" for title, rows in self._tables().items()]
        return "\n\n".join([*tables, *self.notes])

    def _repr_html_(self) -> str:
        parts = [f"<p><b>{name}</b></p>{html_table(rows)}" for name, rows in self._tables().items()]
        parts += [f"<p>{html_text(note)}</p>" for note in self.notes]
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _tables(self) -> dict[str, list[list[str]]]:
        axes = [f"LD{j + 1}" for j in range(len(self.eigenvalues))]

        def table(
            corner: str, labels: Labels, values: Floats, header: list[str]
        ) -> list[list[str]]:
            rows = zip(map(printable, to_list(labels)), values.tolist(), strict=True)
            return [[corner, *header], *([label, *map(_fixed, row)] for label, row in rows)]

        shares = self.eigenvalues / (self.eigenvalues.sum() or 1)
        sizes = np.column_stack([self.eigenvalues, shares, self.canonical_correlations])
        spans = [f"{axis} to {axes[-1]}" for axis in axes[:-1]] + axes[-1:]
        test = ["chi-square", "df", "p"]
        tables = {
            "Eigenvalues": table("axis", axes, sizes, ["eigenvalue", "share", "canonical corr."]),
            "Wilks' lambda": [["axes", "lambda", *test], *map(_test_row, spans, self.wilks)],
        }
        if self.box is not None:
            tables["Box's M"] = [["covariances", "M", *test], _test_row("all equal", self.box)]
        weights = self.standardised_coefficients
        return tables | {
            "Standardised coefficients": table("feature", self.features, weights, axes),
            "Structure matrix": table("feature", self.features, self.structure, axes),
            "Class centroids": table("class", self.classes, self.centroids, axes),
        }


def discriminant_tables(
    model: LDA, X: Data, y: Labels, sample_weight: Weights = None
) -> DiscriminantTables:
    """One call collects the standard tables of a linear discriminant analysis.

    They describe the rows, so they use the class sizes and the unshrunk covariance, whatever the
    model's priors and shrinkage. Only the centroids depend on its `ddof`.

    Computed by:
        `discriminant_coordinates`, and then `canonical_correlations`, `wilks_tests`, `box_test`
        and `feature_loadings`.

    Args:
        model: A fitted `LDA`.
        X: The rows that it was fitted on, with no missing values. Box's M needs each class's own
            scatter, which the model does not keep.
        y: Their labels.
        sample_weight: The weights that it was fitted with. The tests take them as counts of rows.

    Examples:
        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.iris()
        >>> tables = bd.discriminant_tables(bd.LDA().fit(X, y), X, y)
        >>> tables.canonical_correlations.round(4), round(tables.box.statistic, 2)
        (array([0.9848, 0.4712]), 146.66)
    """
    rows = _training_rows(model, X, y, sample_weight)
    counts, K, n = rows.counts, len(rows.counts), float(rows.counts.sum())
    plain = LDA(ddof=model.ddof, shrinkage=0)
    try:
        gaussians = plain.learn(plain.summarise(rows)).gaussians()
    except ValueError as error:
        raise ValueError(
            "The covariance within the classes is singular, so these tables do not exist. Use "
            "more rows or fewer features, and drop any feature that is constant in every class."
        ) from error
    if not (d := gaussians[0].rank):
        raise ValueError("No column of X varies, so there is no direction to report.")
    sd = np.sqrt(gaussians[0].variances)
    if (abs(plain.means_ - model.means_[model.class_counts_ > 0]) > 1e-4 * sd)[:, sd > 0].any():
        raise ValueError(_OTHER_ROWS)
    centre, directions, _ = discriminant_coordinates(gaussians, counts / n)
    centroids = (plain.means_ - centre) @ directions
    eigenvalues, correlations = canonical_correlations(centroids, counts, n - K * model.ddof)

    # M is the same in any coordinates, and whitened ones leave out the directions that never vary.
    log_dets, pooled = np.empty(K), np.zeros((d, d))
    for k, own in enumerate(class_members(rows.codes, K)):
        R = gaussians[0].whiten(rows.X[own] - plain.means_[k])
        R *= 1 if rows.weights is None else np.sqrt(rows.weights[own, None])
        pooled += (scatter := R.T @ R)
        found = factorise(scatter[None] / (counts[k] - 1), EPS) if counts[k] > d else None
        log_dets[k] = found[0].log_det if found else np.nan
    box, notes = None, []
    if (singular := np.isnan(log_dets)).any():
        label = printable(to_list(rows.classes)[singular.argmax()])
        notes.append(f"Box's M does not exist, because the covariance of {label} is singular.")
    else:
        box = box_test(log_dets, np.linalg.slogdet(pooled / (n - K))[1], counts, d)
    if d < len(sd):
        notes.append(f"The {len(sd)} features vary in only {d} directions, which the tests count.")
    if model.shrinkage_[model.class_counts_ > 0].any():
        notes.append(
            "The model shrinks its covariance. These axes do not, so they differ from its."
        )
    if not np.allclose(model.priors_[model.class_counts_ > 0], counts / n):
        notes.append("These axes weigh each class by its size. The model's axes use its priors.")
    return DiscriminantTables(
        rows.classes,
        np.arange(len(sd)) if rows.names is None else rows.names,
        eigenvalues,
        correlations,
        tuple(wilks_tests(eigenvalues, n, d, K)),
        box,
        *feature_loadings(directions, plain.covariance_),
        centroids,
        tuple(notes),
    )


_OTHER_ROWS = "X, y and sample_weight must be those that the model was fitted on."


def _training_rows(model: LDA, X: Data, y: Labels, sample_weight: Weights) -> Examples:
    """Read complete rows, in classes of the sizes that the model saw."""
    if not isinstance(model, LDA):
        raise ValueError(f"model must be a fitted LDA; got {type(model).__name__}.")
    model.fitted()
    rows, seen = model.examples(X, y, sample_weight, model.memory_.summary), model.class_counts_ > 0
    rows.refuse_infinity()
    if np.isnan(rows.X).any():
        refuse_missing(rows, "The tests need complete rows: drop the others, and fit again.")
    if rows.weights is not None and rows.counts.sum() <= len(rows.counts) + 1e-9:
        rows = rows.scaled(len(rows.codes) / rows.counts.sum())  # shares, as in `fit`
    same = to_list(rows.classes) == to_list(model.classes_[seen])
    if not same or not np.allclose(rows.counts, model.class_counts_[seen]):
        raise ValueError(_OTHER_ROWS)
    return rows


def _fixed(value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{round(value, 4) + 0.0:.4f}" if abs(value) < 1e6 else f"{value:.4g}"


def _test_row(name: str, test: ChiSquareTest) -> list[str]:
    p = f"{test.p_value:.4f}" if test.p_value >= 1e-4 else "<0.0001"
    return [name, f"{test.statistic:.6g}", f"{test.chi_square:.2f}", str(test.dof), p]
