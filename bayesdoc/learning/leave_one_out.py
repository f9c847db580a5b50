r"""`LDA` gets 3 of 150 irises wrong, but it has seen them all. The fair test asks about each
flower a model that was fitted on the other 149. That sounds like 150 fits, and for Gaussian
models it needs only one.
"""

import copy
from typing import Any, TypeAlias

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.cholesky import rounding_level
from bayesdoc._core.inputs.arrays import as_array, check_progress, is_frame, is_series, log, track
from bayesdoc._core.inputs.labels import locate
from bayesdoc._core.moments import Moments, varying_columns
from bayesdoc._core.types import Array, Data, Floats, Labels, Mask, Progress
from bayesdoc.decision.bayes_rule import softmax
from bayesdoc.estimation.covariance import degrees_of_freedom
from bayesdoc.estimation.shrinkage import counts_in, mean_variance, scatter_in
from bayesdoc.estimation.support import between_classes, find_support
from bayesdoc.learning.base import Learner
from bayesdoc.learning.examples import Examples, read_examples, require_two_classes
from bayesdoc.learning.gaussian import LDA, QDA, GaussianEstimator, GaussianNB
from bayesdoc.learning.naive.categories import CategoricalNB
from bayesdoc.learning.naive.mixed import NaiveBayes, split_table
from bayesdoc.learning.sample import take_rows

# If removing a row leaves less than this share of some variance, subtraction has lost its digits.
LEAST_LEFT = 1e-4

Model: TypeAlias = Any
"""An estimator of this library, or any classifier with `fit` and `predict_proba`."""


def moments_without_row(z: Floats, n: Floats) -> tuple[Floats, Floats]:
    r"""Remove one row from its class's mean and scatter.

    A class has $n$ rows, the mean $\mu$ and the scatter $S$. Take one of its rows $x$, and let
    $z = x - \mu$ and $g = n / (n - 1)$. With a prime for the value without that row,

    $$
    % result: Moments without one row
    x - \mu' = g z \qquad S' = S - g\, z z^\top
    $$

    Derivation:
        1. The other rows sum to $n \mu - x$, so $\mu' = \mu - z / (n - 1)$.
        2. Measured from $\mu$, their squares sum to $S - z z^\top$. Measuring from $\mu'$ takes
           off $n - 1$ times the square of the shift, which is $z z^\top / (n - 1)$. In all,
           $g\, z z^\top$ is taken off.

    Returns:
        $x - \mu'$ and $g$.
    """
    step = z + z / (n - 1)  # step 1
    g = 1 + 1 / (n - 1)  # step 2
    return step, g


def covariance_without_row(
    S: Floats, g: Floats, m: Floats, beta: Floats | float, v: Floats | float
) -> tuple[Floats, Floats]:
    r"""Write the covariance of the other rows as a diagonal matrix, less one outer product.

    The other rows give the divisor $m$, the weight of shrinkage $\beta$ and the mean variance $v$.

    $$
    % result: Covariance without one row
    \Sigma' = D - c\, z z^\top \qquad
    D = \frac{1 - \beta}{m}\, S + \beta v I \qquad c = \frac{1 - \beta}{m}\, g
    $$

    Derivation:
        1. The estimate divides $S'$ by $m$. Shrinkage then multiplies it by $1 - \beta$.
        2. $S' = S - g\, z z^\top$. The term in $S$, with the $\beta v I$ that shrinkage adds,
           is $D$.
        3. The term in $z z^\top$ has the factor $c$.

        Along the eigenvectors of $S$, $D$ is diagonal whichever row is removed. So one
        decomposition serves every row.

    Returns:
        The diagonal of $D$, and $c$. The argument `S` is a diagonal too.
    """
    factor = (1 - beta) / m  # step 1
    D = factor * S + beta * v  # step 2
    c = factor * g  # step 3
    return D, c


def distance_without_row(
    u: Floats, z: Floats, D: Floats, c: Floats
) -> tuple[Floats, Floats, Floats]:
    r"""Find a squared distance and the log determinant under $D - c\, z z^\top$, with no inverse.

    Let $u$ be the step from any class's mean to $x$, and let $h = c\, z^\top D^{-1} z$.

    $$
    % result: Distance and determinant without one row
    \begin{gathered}
    u^\top (D - c\, z z^\top)^{-1} u = u^\top D^{-1} u + \frac{c\, (u^\top D^{-1} z)^2}{1 - h}
    \\ \lvert D - c\, z z^\top \rvert = (1 - h)\, \lvert D \rvert
    \end{gathered}
    $$

    Derivation:
        1. Multiply $D - c\, z z^\top$ by $D^{-1} + c\, D^{-1} z z^\top D^{-1} / (1 - h)$. The
           terms in $z z^\top D^{-1}$ cancel and leave $I$, so that is the inverse.
        2. Put the inverse between $u^\top$ and $u$.
        3. The matrix $I - c\, D^{-1} z z^\top$ multiplies $D^{-1} z$ by $1 - h$. It leaves alone
           whatever is perpendicular to $z$. Its determinant is therefore $1 - h$.

    Returns:
        The squared distance, the log determinant and $1 - h$.
    """
    solved = z / D  # D⁻¹z, since D is diagonal
    left = 1 - c * _dot(z, solved)  # 1 - h, of step 1
    distance = _dot(u, u / D)  # step 2
    distance += c * _dot(u, solved) ** 2 / left
    log_det = np.log(left) + np.log(D).sum(axis=-1)  # step 3
    return distance, log_det, left


def _dot(a: Floats, b: Floats) -> Floats:
    products: Floats = np.einsum("...j,...j->...", a, b)
    return products


def leave_one_out(estimator: Model, X: Data, y: Labels, *, progress: Progress = None) -> Floats:
    r"""Return each row's posteriors under a model fitted on all the other rows.

    The priors are held at their values on the full data, as in R's MASS. Otherwise leaving a row
    out would always make its own class a little rarer.

    Removing a row $x$ changes its class's scatter from $S$ to $S - g\, z z^\top$, where
    $z = x - \mu$ and $g = n / (n - 1)$. Distances and determinants then follow with no refit.

    This closed form serves `LDA`, `QDA`, `GaussianNB` and the numeric columns of `NaiveBayes`.
    Its categorical columns, and `CategoricalNB`, are simpler still: take the row off its class's
    counts.

    A row is refitted in full if removing it would change which directions are dropped, whether
    there is shrinkage, or a range that shrinkage uses. Every row is refitted if `LDA` or `QDA` has
    missing values or `predictive` set, if a class has no value at all in a numeric column, and for
    any other estimator. The only row of a class gets probability 0 for that class.

    Computed by:
        `moments_without_row`, `covariance_without_row` and `distance_without_row`.

    Args:
        estimator: The model, which is not changed. Another library's classifier or pipeline is
            refitted as it is, with whatever priors it then finds.
        X: The rows.
        y: Their labels.
        progress: A function that takes the rows to refit and yields them back, such as
            `tqdm.tqdm`.

    Returns:
        The posteriors, of shape (n, K), with the classes in sorted order.

    Examples:
        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.iris()
        >>> posteriors = bd.leave_one_out(bd.QDA(ddof=1), X, y)
        >>> int((bd.decide(posteriors, classes=sorted(set(y))).action != y).sum())
        4
    """
    if isinstance(estimator, type) or not hasattr(estimator, "predict_proba"):
        raise ValueError(
            "estimator must be a model with fit and predict_proba, such as bd.LDA(); "
            f"got {estimator!r}."
        )
    check_progress(progress)
    X, n = _read_rows(X)
    examples = read_examples(np.empty(n), None, y, None)
    require_two_classes(examples)
    full = copy.copy(estimator).fit(X, y) if isinstance(estimator, Learner) else None
    result = np.zeros((len(examples.codes), len(examples.classes)))
    refit = np.ones(len(result), bool)
    with np.errstate(all="ignore"):
        if full is not None and (found := _closed_form(full, X, examples)):
            scores = found[0] + log(full.priors_)[:, None]
            top = scores.max(axis=0)
            result, refit = softmax(scores - top).T, found[1] | ~np.isfinite(top)
    for row in track(np.flatnonzero(refit).tolist(), progress):
        result[row] = _refitted(estimator, full, X, examples, row)
    return result


def _read_rows(X: Any) -> tuple[Any, int]:
    """Return X in a form from which rows can be taken, and the number of rows."""
    if not (isinstance(X, list | tuple) or is_frame(X) or is_series(X) or hasattr(X, "tocsr")):
        X = as_array(X, "X")
    if getattr(X, "shape", None) == ():
        raise ValueError("X must hold a row for each example; got a single value.")
    return X, X.shape[0] if hasattr(X, "shape") else len(X)


def _closed_form(model: Learner, X: Any, examples: Examples) -> tuple[Floats, Mask] | None:
    """Return held-out log likelihoods, of shape (K, n), and the rows that they do not hold for."""
    if isinstance(model, GaussianEstimator) and _has_closed_form(model):
        return _Downdate(model, model.query(X), examples.codes).log_likelihoods()
    if not isinstance(model, CategoricalNB | NaiveBayes):
        return None
    scores, columns = split_table(model, X, examples)
    if not (columns and isinstance(model, NaiveBayes)):
        return scores, examples.counts[examples.codes] == 1
    numbers = np.column_stack(columns)
    gaussian = GaussianNB(ddof=model.ddof, shrinkage=model.shrinkage).fit(numbers, examples.codes)
    found = _closed_form(gaussian, numbers, examples)
    return None if found is None else (scores + found[0], found[1])


def _has_closed_form(model: GaussianEstimator) -> bool:
    if (
        type(model) not in (LDA, QDA, GaussianNB)
        or model.predictive
        or model.memory_.summary.statistics is None
    ):
        return False
    moments = model.memory_.summary.statistics
    return moments.present is None or bool(moments.present[:, varying_columns(moments)].all())


def _refitted(estimator: Any, full: Learner | None, X: Any, examples: Examples, row: int) -> Floats:
    others = np.delete(np.arange(len(examples.codes)), row)
    codes, result = examples.codes[others], np.zeros(len(examples.classes))
    left = np.bincount(codes, minlength=len(result)) > 0
    if left.sum() == 1:
        return left.astype(np.float64)
    if full is None:
        model = getattr(estimator, "__sklearn_clone__", lambda: copy.deepcopy(estimator))()
    elif left.all():
        model = copy.copy(full).set_params(priors=full.priors_)
    else:
        priors = full.priors_[left] / total if (total := full.priors_[left].sum()) else None
        model = copy.copy(full).set_params(priors=priors, loss=None)
    if isinstance(model, LDA):
        model.n_components = None  # it plays no part, and fewer rows may not allow so many
    model.fit(take_rows(X, others), examples.classes[codes])
    posteriors = model.predict_proba(take_rows(X, np.array([row])))
    columns = locate(np.asarray(model.classes_), examples.classes, "The estimator's classes_")
    result[columns] = np.asarray(posteriors)[0]
    return result


class _Downdate:
    """A fitted model, in axes along which each scatter is diagonal."""

    def __init__(self, model: GaussianEstimator, X: Array, codes: Array) -> None:
        self.X, self.codes, (self.ddof, self.shrinkage, *_) = X, codes, model.regularisation()
        self.moments: Moments = model.memory_.summary.statistics
        self.support = support = find_support(self.moments)
        self.scatter = scatter_in(self.moments, support)
        self.counts = counts_in(self.moments, support)
        self.diagonal, self.shrunk = model.structure == "diagonal", bool(model.shrinkage_.any())
        # Each row of `groups` lists the classes that share one covariance.
        self.groups = np.arange(len(self.counts)).reshape(len(self.scatter), -1)
        self.rows = self.moments.counts[self.groups].sum(axis=1)
        self.spent = self.ddof * self.groups.shape[1]
        self.log_volumes, self.least_left = np.zeros(len(self.rows)), LEAST_LEFT
        if self.diagonal:
            self.spectra = self.scatter
        elif self.shrunk:
            self.spectra, self.axes = np.linalg.eigh(self.scatter)
        else:  # whitening keeps the digits that eigenvectors lose on an ill-conditioned scatter
            factors = [g.factors for g in model.gaussians()[: len(self.rows)]]
            self.axes = np.array([(f.whitener * support.scale @ support.axes).T for f in factors])
            self.spectra = np.outer(self.rows - self.spent, np.ones(support.rank))
            self.log_volumes = np.array([f.log_det for f in factors])
            variances = self.scatter.diagonal(axis1=1, axis2=2) / self.spectra
            condition = support.rank * (variances[:, :, None] * self.axes**2).sum(axis=(1, 2)).max()
            self.least_left = max(LEAST_LEFT, condition * rounding_level(support.rank))

    def log_likelihoods(self) -> tuple[Floats, Mask]:
        """Return the closed form for every row, and which rows it does not hold for."""
        counts, rank, shared = self.moments.counts, self.support.rank, self.groups.shape[1]
        scores, refit = np.empty((len(counts), len(self.X))), counts[self.codes] <= 2
        if self.shrunk:
            refit |= self._sets_the_units()
        elif self.shrinkage == "auto" and not self.diagonal:  # one row fewer may call for shrinkage
            refit |= (self.rows - 1 < 2 * rank).repeat(shared)[self.codes]
        for block in row_blocks(len(self.X), 4 * rank * shared, least=64):
            scores[:, block], unsafe = self._log_densities(self.X[block], self.codes[block])
            refit[block] |= unsafe
        return scores, refit

    def _log_densities(self, X: Array, codes: Array) -> tuple[Floats, Mask]:
        means, project, rank = self.moments.means, self.support.project, self.support.rank
        z, n = project(X - means[codes]), self.counts[codes]
        known, scores = ~np.isnan(z), []
        step, g = moments_without_row(z, n)
        v, unsafe = self._mean_variance(np.where(known, g * z**2, 0.0), known)
        unsafe |= (known & (n <= 2)).any(axis=1)
        for j, classes in enumerate(self.groups):
            own = (codes == classes[:, None])[:, :, None]
            loses = own.any(axis=0)  # whether this covariance loses the row
            u = np.where(own, step, project(X - means[classes, None]))
            m = degrees_of_freedom(self.counts[classes].sum(axis=0) - loses, self.spent)
            auto = self.shrunk * rank / (rank + self.rows[j] - loses)
            beta = auto if isinstance(self.shrinkage, str) else self.shrinkage
            D, c = covariance_without_row(self.spectra[j], g * loses, m, beta, v)
            if self.diagonal:  # each feature is a Gaussian of its own
                terms = distance_without_row(u[..., None], z[..., None], D[..., None], c)
                total = (terms[0] + terms[1]).sum(axis=-1, where=known)
                unsafe |= ~(terms[2] > self.least_left).all(axis=-1, where=known)
            else:
                terms = distance_without_row(u @ self.axes[j], z @ self.axes[j], D, c[:, 0])
                total = terms[0] + terms[1]
                unsafe |= ~(terms[2] > self.least_left)
            scores.append(-0.5 * (total + self.log_volumes[j]))
        return np.concatenate(scores), unsafe

    def _mean_variance(self, lost: Floats, known: Mask) -> tuple[Floats | float, Mask]:
        """Return v without each row, given what the row adds to each column's scatter."""
        if not self.shrunk:
            return 0.0, np.zeros(len(lost), bool)
        n, present, squares = self.rows.sum(), self.counts.sum(axis=0), self.spectra.sum(axis=0)
        free, within = n - self.ddof * len(self.counts), (squares * (n / present)).sum()
        v = mean_variance(self.moments, self.scatter, self.support, self.ddof)
        usual = np.isclose(v * free * self.support.rank, within, atol=0)  # not the total variance
        kept = ((squares - lost) * ((n - 1) / (present - known))).sum(axis=1)[:, None] / within
        return v * kept * free / (free - 1), ~(usual & (kept[:, 0] > LEAST_LEFT))

    def _sets_the_units(self) -> Mask:
        """Find the rows that alone hold an end of a range, or alone reach some direction."""
        X, moments, support = self.X, self.moments, self.support
        alone = np.zeros(len(X), bool)
        for end in moments.low, moments.high:
            reached = end == X
            alone |= reached[:, reached.sum(axis=0) == 1].any(axis=1)
        if self.diagonal or not support.rank:
            return alone
        # The share of the total scatter that a row holds, in the direction where it holds most.
        between, n = between_classes(moments, support), len(X)
        values, axes = np.linalg.eigh(self.scatter.sum(axis=0) + between.T @ between)
        centre = moments.means[0] + moments.counts @ (moments.means - moments.means[0]) / n
        for block in row_blocks(n, support.rank, least=256):
            shares = (support.project(X[block] - centre) @ axes) ** 2 @ (1 / abs(values))
            alone[block] |= ~(shares * n / (n - 1) < 0.99)
        return alone
