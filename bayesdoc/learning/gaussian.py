r"""In practice nobody tells us the mean length of a salmon. We have only a catch that was sorted by
hand: three salmon of lengths 3, 4 and 5, and two sea bass of lengths 8 and 12. Where should the
decision boundary go?

The plan has two steps. First we estimate a prior and a Gaussian density for each class. Then we use
the estimates in the Bayes classifier as if they were true. The result is a **plug-in rule**.

Let class $\omega_k$ have $n_k$ of the $n$ training samples. Its estimated prior, its mean and its
**scatter** are

$$
% definition: Class frequency, mean and scatter
\begin{aligned}
\hat P(\omega_k) &= \frac{n_k}{n}, \quad \hat\mu_k = \frac{1}{n_k} \sum_{x \in \omega_k} x \\
S_k &= \sum_{x \in \omega_k} (x - \hat\mu_k)(x - \hat\mu_k)^\top
\end{aligned}
$$
"""

import numpy as np

from bayesdoc._core.blocks import row_blocks, shifted
from bayesdoc._core.inputs.features import refuse_infinity
from bayesdoc._core.inputs.labels import to_list
from bayesdoc._core.types import (
    Array,
    Data,
    Floats,
    Labelled,
    Labels,
    Priors,
    Progress,
    Weights,
)
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.gaussian import ldf
from bayesdoc.estimation.covariance import (
    class_covariances,
    class_variances,
    pooled_covariance,
)
from bayesdoc.learning._sklearn import as_requested, set_output
from bayesdoc.learning.base import Calibrate
from bayesdoc.learning.fisher import Coordinates, discriminant_coordinates, expected_rows
from bayesdoc.learning.gaussian_base import GaussianEstimator, Shrinkage


class LDA(GaussianEstimator):
    r"""Linear discriminant analysis: Gaussian classes that share one covariance.

    That covariance is $\hat\Sigma = \sum_k S_k / (n - K \cdot \mathrm{ddof})$.

    Computed by:
        `class_means`, `class_scatters` and `pooled_covariance` fit the model. Then
        `ldf_coefficients`, `linear_scores` and `softmax` give the posteriors.

    Args:
        n_components: How many of Fisher's coordinates `transform` returns. None is all of them:
            one fewer than the classes, or the number of features if that is less.

    Examples:
        A catch of 1,000 fish puts the cut close to the true one at 7.

        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.fish().sample(1000, rng=0)
        >>> model = bd.LDA().fit(X, y)
        >>> model.classifier_.boundary("salmon", "sea bass").points.round(1)
        array([7.])
        >>> model.predict_proba([[4], [10]]).round(2).tolist()
        [[1.0, 0.0], [0.0, 1.0]]
    """

    covariance = pooled_covariance
    structure = "shared"
    set_output = set_output

    def __init__(
        self,
        priors: Priors = None,
        loss: Loss | None = None,
        ddof: int = 0,
        shrinkage: Shrinkage = "auto",
        *,
        predictive: bool = False,
        max_iter: int = 1000,
        n_components: int | None = None,
        calibrate: Calibrate = "auto",
    ) -> None:
        super().__init__(priors, loss, ddof, shrinkage, predictive=predictive, max_iter=max_iter)
        self.n_components = n_components
        self.calibrate = calibrate

    @property
    def covariance_(self) -> Floats:
        """The covariance in use, after any shrinkage, of shape (d, d)."""
        return self.gaussians()[0].cov

    @property
    def coef_(self) -> Floats:
        """The LDF's weights, of shape (K, d). For two classes, the second's less the first's.

        With `intercept_`, they give the textbook's scores, before any calibration.
        """
        return self._linear_terms()[:, 1:]

    @property
    def intercept_(self) -> Floats:
        """The LDF's constants, of shape (K,), or (1,) for two classes."""
        return self._linear_terms()[:, 0]

    @property
    def scalings_(self) -> Floats:
        """Fisher's directions, as the columns of a (d, m) matrix."""
        return self._coordinates().directions.copy()

    @property
    def explained_variance_ratio_(self) -> Floats:
        """The share of the separation between classes along each direction, of shape (m,)."""
        return self._coordinates().shares.copy()

    def transform(self, X: Data) -> Labelled:
        """Return Fisher's discriminant coordinates, of shape (n, m).

        A row with missing values gets its expected coordinates, given the values that it has.
        """
        centre, directions, _ = self._coordinates()
        return as_requested(self, self.project(X, centre, directions), X)

    def fit_transform(
        self, X: Data, y: Labels, sample_weight: Weights = None, *, progress: Progress = None
    ) -> Labelled:
        """Fit, and return the coordinates of the training rows."""
        return self.fit(X, y, sample_weight, progress=progress).transform(X)

    def get_feature_names_out(self, input_features: Labels | None = None) -> Array:
        """Name the columns that `transform` returns."""
        names = self.fitted().features
        if input_features is not None and (
            len(to_list(input_features)) != self.n_features_in_
            or (names is not None and to_list(input_features) != to_list(names))
        ):
            raise ValueError("input_features must be the columns that fit was given, or None.")
        return np.array([f"lda{j}" for j in range(self.scalings_.shape[1])], dtype=object)

    # For the library's other parts.

    @np.errstate(all="ignore")
    def project(self, X: Data, centre: Floats, directions: Floats) -> Floats:
        """Return the coordinates of rows along `directions`, or their expectations."""
        rows = self.query(X)
        result = np.empty((len(rows), directions.shape[1]))
        for block in row_blocks(len(rows), 2 * len(centre), least=256):
            np.matmul(shifted(rows[block], centre), directions, out=result[block])
        if not np.isfinite(result).all():
            missing = ~np.isfinite(result).all(axis=1)
            refuse_infinity(rows, 0, self.classifier_.features)
            posteriors = self.classifier_.predict_proba(rows[missing])[:, self.class_counts_ > 0]
            filled = expected_rows(rows[missing], self.estimate_.found.gaussians, posteriors)
            result[missing] = (filled - centre) @ directions
        return result

    def _linear_terms(self) -> Floats:
        if self.gaussians() is not self.estimate_.densities:
            raise AttributeError("With predictive=True, LDA's scores are not linear in x.")
        terms = np.array([[g.constant, *g.linear] for g in ldf(self.textbook_).values()])
        return np.diff(terms, axis=0) if len(terms) == 2 else terms

    def _coordinates(self) -> Coordinates:
        # The last ones are kept, which makes `transform` of a row twice as fast.
        gaussians, known = self.gaussians(), vars(self.estimate_).setdefault("coordinates", {})
        priors = self.priors_[self.class_counts_ > 0]
        if (found := known.get(key := priors.tobytes())) is None:
            known.clear()
            found = known[key] = discriminant_coordinates(gaussians, priors)
        kept = self.estimate_.n_components
        return Coordinates(found.centre, found.directions[:, :kept], found.shares[:kept])


class QDA(GaussianEstimator):
    r"""Quadratic discriminant analysis: each Gaussian class has its own covariance.

    That covariance is $\hat\Sigma_k = S_k / (n_k - \mathrm{ddof})$.

    Computed by:
        `class_means`, `class_scatters` and `class_covariances` fit the model. Then
        `qdf_coefficients`, `expanded_scores` and `softmax` give the posteriors. Many
        features are scored by another fast form.

    Examples:
        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.iris()
        >>> model = bd.QDA().fit(X, y)
        >>> model.score(X, y), model.shrinkage_
        (0.98, array([0., 0., 0.]))
        >>> model.predict_proba(X[70:71]).round(2).tolist()
        [[0.0, 0.33, 0.67]]
    """

    covariance = class_covariances
    structure = "full"

    @property
    def covariances_(self) -> Floats:
        """The covariances in use, after any shrinkage, of shape (K, d, d)."""
        return self.stacked("cov")


class GaussianNB(GaussianEstimator):
    r"""Gaussian naive Bayes: within each class, the features are taken to be independent.

    Each covariance is diagonal: $\hat\Sigma_k = \operatorname{diag}(S_k) / (n_k - \mathrm{ddof})$.

    With ample rows, nothing is added to a variance unless it is zero, so a feature on a small scale
    is not drowned by a feature on a large one. A missing value is skipped. A class with no value at
    all in some column takes that column's mean and variance over all the rows.

    Computed by:
        `class_means`, `class_scatters` and `class_variances` fit the model. Then
        `qdf_coefficients`, `expanded_scores` and `softmax` give the posteriors.

    Examples:
        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.wine()
        >>> model = bd.GaussianNB().fit(X, y)
        >>> round(model.score(X, y), 3)
        0.989
        >>> model.predict_proba(X[:1]).round(2).tolist()
        [[1.0, 0.0, 0.0]]
    """

    covariance = class_variances
    structure = "diagonal"
    predictive, max_iter = False, 1

    def __init__(
        self,
        priors: Priors = None,
        loss: Loss | None = None,
        ddof: int = 0,
        shrinkage: Shrinkage = "auto",
        *,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.priors, self.loss, self.ddof, self.shrinkage = priors, loss, ddof, shrinkage
        self.calibrate = calibrate

    @property
    def variances_(self) -> Floats:
        """The variances in use, after any shrinkage, of shape (K, d)."""
        return self.stacked("variances")
