r"""`LDA` gets 3 of 150 irises wrong, but it has seen them all. The fair test asks about each
flower a model that was fitted on the other 149. That sounds like 150 fits, and for Gaussian
models it needs only one.
"""

import copy
from typing import Any

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.cholesky import rounding_level
from bayesdoc._core.inputs.arrays import as_array, check_progress, is_frame, is_series, log, track
from bayesdoc._core.inputs.labels import locate
from bayesdoc._core.moments import Moments, varying_columns
from bayesdoc._core.types import Array, Floats, Mask, Progress
from bayesdoc.decision.bayes_rule import softmax
from bayesdoc.estimation.shrinkage import mean_variance, scatter_in
from bayesdoc.estimation.support import between_classes, find_support
from bayesdoc.learning.base import Learner
from bayesdoc.learning.examples import Examples, read_examples, require_two_classes, take_rows
from bayesdoc.learning.gaussian import LDA, QDA, GaussianEstimator, GaussianNB
from bayesdoc.learning.naive._held_out import split_table
from bayesdoc.learning.naive.categories import CategoricalNB, NaiveBayes

# If removing a row leaves less than this share of some variance, subtraction has lost its digits.
LEAST_LEFT = 1e-4


def leave_one_out(estimator: Any, X: Any, y: Any, *, progress: Progress = None) -> Floats:
    r"""Return each row's posteriors under a model fitted on all the other rows.

    The priors are held at their values on the full data, as in R's MASS. Otherwise leaving a row
    out would always make its own class a little rarer.

    Take a row $x$ of a class with $n_k$ rows, the mean $\mu_k$ and the scatter $S$. Let
    $z = x - \mu_k$ and $g = n_k / (n_k - 1)$. With a prime for the value without that row,

    $$
    % result: Moments without one row
    x - \mu_k' = g z \qquad S' = S - g\, z z^\top
    $$

    So a covariance becomes $D - c\, z z^\top$, where $D$ is the old scatter, rescaled and
    perhaps shrunk, and $c$ is $g$ rescaled alike. With $h = c\, z^\top D^{-1} z$, and $u$ the
    step from any class's mean to $x$,

    $$
    % result: Distance and determinant without one row
    \begin{gathered}
    u^\top (D - c\, z z^\top)^{-1} u = u^\top D^{-1} u + \frac{c\, (u^\top D^{-1} z)^2}{1 - h}
    \\ \lvert D - c\, z z^\top \rvert = (1 - h)\, \lvert D \rvert
    \end{gathered}
    $$

    Derivation:
        1. The other rows sum to $n_k \mu_k - x$, so $\mu_k' = \mu_k - z / (n_k - 1)$.
        2. About $\mu_k$, their squares sum to $S - z z^\top$. Measuring from $\mu_k'$ takes off
           $(n_k - 1)$ times the square of the shift, which is $z z^\top / (n_k - 1)$.
        3. Multiply $D - c\, z z^\top$ by $D^{-1} + c\, D^{-1} z z^\top D^{-1} / (1 - h)$. The
           terms in $z z^\top D^{-1}$ cancel and leave $I$, so that is the inverse.
        4. $I - c\, D^{-1} z z^\top$ multiplies $D^{-1} z$ by $1 - h$, and leaves alone whatever
           is perpendicular to $z$. Its determinant is therefore $1 - h$.

        Along the eigenvectors of $S$, $D$ is diagonal for every row, so one decomposition
        serves them all.

    This closed form serves `LDA`, `QDA`, `GaussianNB` and the numeric columns of `NaiveBayes`.
    Its categorical columns, and `CategoricalNB`, are simpler still: take the row off its class's
    counts.

    A row is refitted in full if removing it would change which directions are dropped, whether
    there is shrinkage, or a range that shrinkage uses. Every row is refitted if `LDA` or `QDA` has
    missing cells or `predictive` set, if a class has no value at all in a numeric column, and for
    any other estimator. The only row of a class gets probability 0 for that class.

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
    if not (isinstance(X, list | tuple) or is_frame(X) or is_series(X) or hasattr(X, "tocsr")):
        X = as_array(X, "X")
    if getattr(X, "shape", None) == ():
        raise ValueError("X must hold a row for each example; got a single value.")
    examples = read_examples(np.empty(X.shape[0] if hasattr(X, "shape") else len(X)), None, y, None)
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


def _closed_form(model: Learner, X: Any, examples: Examples) -> tuple[Floats, Mask] | None:
    """Return held-out log likelihoods, of shape (K, n), and the rows that they do not hold for."""
    if isinstance(model, GaussianEstimator) and _has_closed_form(model):
        return _Downdate(model, model.query(X), examples.codes).log_likelihoods()
    if not (type(model) is CategoricalNB or type(model) is NaiveBayes):
        return None
    scores, columns = split_table(model, X, examples)
    if not (columns and isinstance(model, NaiveBayes)):
        return scores, examples.counts[examples.codes] == 1
    numbers = np.column_stack(columns)
    bells = GaussianNB(ddof=model.ddof, shrinkage=model.shrinkage).fit(numbers, examples.codes)
    found = _closed_form(bells, numbers, examples)
    return None if found is None else (scores + found[0], found[1])


def _has_closed_form(model: GaussianEstimator) -> bool:
    if type(model) not in (LDA, QDA, GaussianNB) or getattr(model, "predictive", False):
        return False
    if "summary_" not in vars(model):
        return False
    moments = model.summary_.statistics
    if moments.present is None:
        return True
    return type(model) is GaussianNB and bool(moments.present[:, varying_columns(moments)].all())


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
        self.model, self.X, self.codes, self.recipe = model, X, codes, model.regularisation()
        self.moments: Moments = model.summary_.statistics
        self.support = support = find_support(self.moments)
        self.shared, self.diagonal = model.structure == "shared", model.structure == "diagonal"
        self.shrunk, counts = bool(model.shrinkage_.any()), self.moments.counts
        self.rows = counts.sum(keepdims=True) if self.shared else counts
        self.gaps = self.moments.present is not None  # only ever with a diagonal covariance
        self.cells = self.moments.cell_counts[:, support.free] if self.gaps else counts[:, None]
        self.spent = self.recipe.ddof * (len(counts) if self.shared else 1)
        self.scatter = scatter_in(self.moments, support)
        self.axes: Floats | None = None
        self.log_volumes = np.zeros(len(self.rows))
        self.least_left = LEAST_LEFT
        if self.diagonal:
            self.spectra = self.scatter
        elif self.shrunk:
            self.spectra, self.axes = np.linalg.eigh(self.scatter)
        else:
            # Whitening keeps the digits that eigenvectors lose on an ill-conditioned scatter.
            factors = [g.factors for g in model.gaussians()[: len(self.rows)]]
            self.axes = np.array([(f.whitener * support.scale @ support.axes).T for f in factors])
            self.spectra = np.outer(self.rows - self.spent, np.ones(support.rank))
            self.log_volumes = np.array([f.log_det for f in factors])
            variances = self.scatter.diagonal(axis1=1, axis2=2) / self.spectra
            condition = support.rank * (variances[:, :, None] * self.axes**2).sum(axis=(1, 2)).max()
            self.least_left = max(LEAST_LEFT, condition * rounding_level(support.rank))

    def log_likelihoods(self) -> tuple[Floats, Mask]:
        """Return the closed form for every row, and which rows it does not hold for."""
        counts, rank = self.moments.counts, self.support.rank
        scores, refit = np.empty((len(counts), len(self.X))), counts[self.codes] <= 2
        if self.recipe.shrinkage == "auto" and not self.shrunk and not self.diagonal:
            refit |= (self.rows - 1 < 2 * rank)[0 if self.shared else self.codes]
        if self.shrunk:
            refit |= self._sets_the_units()
        for block in row_blocks(len(self.X), rank, least=256):
            scores[:, block], doubtful = self._log_densities(self.X[block], self.codes[block])
            refit[block] |= doubtful
        return scores, refit

    def _log_densities(self, X: Array, codes: Array) -> tuple[Floats, Mask]:
        moments, support = self.moments, self.support
        sizes, Z = self.cells[codes], support.project(X - moments.means[codes])
        g, known = sizes / (sizes - 1), ~np.isnan(Z) if self.gaps else np.ones((len(X), 1), bool)
        sphere, doubtful = self._sphere(np.where(known, g * Z**2, 0.0), known)
        doubtful |= (known & (sizes <= 2)).any(axis=1)
        scores = np.empty((len(moments.counts), len(X)))
        for k, mean in enumerate(moments.means):
            j, own = 0 if self.shared else k, (codes == k)[:, None]
            loses = own | self.shared  # whether this covariance loses the row
            rows = self.rows[j] - loses
            beta = self._beta(rows)
            cells = self.cells[j] - loses if self.gaps else rows
            a = (1 - beta) / np.where(cells > self.spent, cells - self.spent, 1.0)
            U = support.project(X - mean)
            U = U if self.axes is None else U @ self.axes[j]
            if k == 0 or not self.shared:
                # Only a class's own rows, for which z is U, leave an unshared covariance.
                z = Z @ self.axes[0] if self.shared and self.axes is not None else U
                D, c = a * self.spectra[j] + beta * sphere, a * g * loses
                log_det = np.log(D).sum(axis=1, where=known) + self.log_volumes[j]
                h = np.where(known, c * z**2 / D, 0.0)
                left = 1 - (h if self.diagonal else h.sum(axis=1, keepdims=True))
                log_det += np.log(left).sum(axis=1)
                doubtful |= ~(left > self.least_left).all(axis=1)
            U = U * np.where(own, g, 1.0)
            if self.diagonal:
                distances = (U**2 / (D * left)).sum(axis=1, where=known)
            else:
                distances = (U**2 / D).sum(axis=1) + (c / left)[:, 0] * (U * z / D).sum(axis=1) ** 2
            scores[k] = -0.5 * (distances + log_det)
        return scores, doubtful

    def _beta(self, rows: Floats) -> Floats | float:
        if isinstance(self.recipe.shrinkage, str):
            return self.shrunk * self.support.rank / (self.support.rank + rows)
        return self.recipe.shrinkage

    def _sphere(self, lost: Floats, known: Mask) -> tuple[Floats | float, Mask]:
        """Return v without each row, given what the row adds to each column's scatter."""
        if not self.shrunk:
            return 0.0, np.zeros(len(lost), bool)
        counts, ddof, squares = self.moments.counts, self.recipe.ddof, self.spectra.sum(axis=0)
        n, present = counts.sum(), self.cells.sum(axis=0)
        free, within = n - ddof * len(counts), (squares * (n / present)).sum()
        v = mean_variance(self.moments, self.scatter, self.support, ddof)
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
