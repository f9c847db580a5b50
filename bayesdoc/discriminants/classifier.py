r"""Densities, priors and a loss make a complete decision problem. Its solution, the rule of minimum
risk, is the **Bayes classifier** (<span lang="zh">贝叶斯分类器</span>):

$$
% result: Bayes classifier
\begin{aligned}
&\alpha^*(x) = \\
&\quad \operatorname*{arg\,min}_{\alpha_i}
\sum_{j=1}^K \lambda_{ij}\, p(x \mid \omega_j)\, P(\omega_j)
\end{aligned}
$$

The sum is the conditional risk $R(\alpha_i \mid x)$ times the evidence $p(x)$. The evidence is the
same for every action, so we need not divide by it. Only the order of the actions matters.

Any classifier can be described by one **discriminant function** (<span lang="zh">判别函数</span>)
$g_i(x)$ for each choice. It picks the $i$ whose $g_i(x)$ is largest. The points that lead to choice
$i$ form its **decision region** (<span lang="zh">决策区域</span>) $\mathcal{R}_i$. Two regions meet
on a **decision boundary** (<span lang="zh">决策面，决策边界</span>), where $g_i(x) = g_j(x)$.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, Protocol, Self, TypeAlias

import numpy as np

from bayesdoc._core.immutable import Immutable
from bayesdoc._core.inputs.arrays import as_count, as_finite, as_flag, as_generator, read_only
from bayesdoc._core.inputs.features import read_points
from bayesdoc._core.inputs.labels import distinct_labels, to_list
from bayesdoc._core.inputs.per_class import read_priors
from bayesdoc._core.inputs.sparse import is_sparse
from bayesdoc._core.limits import MOST_MATRIX_CELLS
from bayesdoc._core.types import Array, Data, Floats, Label, Labels, PerRow, Priors, Seed
from bayesdoc.decision.bayes_rule import log_joint_scores, log_sum_exp
from bayesdoc.decision.calibration import LEAST_SLOPE, Calibration
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.base import Density
from bayesdoc.densities.comparable import read_densities
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.discriminants.base import Classifier, read_loss
from bayesdoc.discriminants.boundaries import Boundary, Region, find_boundary, find_regions
from bayesdoc.discriminants.discrete_scores import fastest_scorer
from bayesdoc.discriminants.likelihoods import restored_log_likelihoods
from bayesdoc.discriminants.scoring import Scorer, gaussian_scorer, score_blocks


class ClassDensities(Immutable):
    """The classes and their densities, which the caller has already seen to be comparable.

    Only a fit builds one directly, so they count as estimated unless it is said that they are not.
    """

    classes: Array
    members: tuple[Density, ...]
    estimated: bool = True

    def __init__(self, classes: Array, members: Sequence[Density], estimated: bool = True) -> None:
        self._set(classes=classes, members=tuple(members), estimated=estimated)

    @cached_property
    def scorer(self) -> Scorer:
        """The fastest form of the scores. Classifiers with the same densities share it."""
        gaussians = [density for density in self.members if isinstance(density, Gaussian)]
        if len(gaussians) == len(self.members):
            return gaussian_scorer(gaussians)
        return fastest_scorer(self.members)


class BayesClassifier(Classifier):
    r"""A problem whose densities are known, and [the best rule][eq-bayes-classifier] for it.

    A classifier never changes; `replace` makes a changed copy. Every method takes `X` of shape
    (n, d), or shape (n,) when there is one feature, or a single point, for which the result has
    no first axis. A NaN is a missing value, and is integrated out.

    Args:
        densities: $p(x \mid \omega_j)$, as a dict from each class to its density. Its order is
            the class order. Any object with `logpdf` or `logpmf`, such as a frozen SciPy
            distribution, serves as a density.
        priors: $P(\omega_j)$, by label or in class order. None means equal priors.
        loss: $\lambda$. None is the 0-1 loss.
        features: The features' names. If given, a frame's columns are matched to them.
        calibration: A correction to the log likelihoods, such as a fitted model finds.
        estimated: Whether the densities were fitted to data. If so, the error rates that take them
            as true say so when printed. None means False, except in a model's `classifier_`.

    Attributes:
        classes: The class labels, of shape (K,).
        priors: The priors, of shape (K,), in class order.
        n_features: The number of features, $d$.
        features: Their names, or None.

    Examples:
        >>> import bayesdoc as bd
        >>> densities = {"salmon": bd.Gaussian(4, 1), "sea bass": bd.Gaussian(10, 1)}
        >>> fish = bd.BayesClassifier(densities)
        >>> fish.predict([6.5, 7.5]).tolist()
        ['salmon', 'sea bass']
        >>> fish.predict_proba(6.5).round(4)
        array([0.9526, 0.0474])
    """

    priors: Floats
    class_densities: tuple[Density, ...]
    _checked: ClassDensities

    def __init__(
        self,
        densities: Mapping[Any, Any] | ClassDensities,
        priors: Priors = None,
        loss: Loss | None = None,
        *,
        features: Labels | None = None,
        calibration: Calibration | None = None,
        estimated: bool | None = None,
    ) -> None:
        if not isinstance(densities, ClassDensities):
            members = read_densities(densities)
            densities = ClassDensities(distinct_labels(densities, "densities"), members, False)
        classes, members = densities.classes, densities.members
        estimated = densities.estimated if estimated is None else as_flag(estimated, "estimated")
        names = None if features is None else distinct_labels(features, "features")
        d = max(p.n_features for p in members) or (0 if names is None else len(names))
        if names is not None and len(names) != d:
            raise ValueError(f"features has {len(names)} names, but the densities have {d}.")
        if any(p.n_features != d for p in members):  # another library's density may not know d
            densities = ClassDensities(classes, [p.with_width(d) for p in members], estimated)
        elif estimated != densities.estimated:
            densities = ClassDensities(classes, members, estimated)
        self._set(_checked=densities, class_densities=densities.members)
        self._set(classes=classes, n_features=d, features=names)
        self._set(
            calibration=None if calibration is None else _read_calibration(calibration, classes)
        )
        self._set(priors=read_priors(priors, classes), given_loss=read_loss(loss, classes))

    @cached_property
    def densities(self) -> Mapping[Any, Density]:
        """Each class's density, by label."""
        return MappingProxyType(dict(zip(to_list(self.classes), self.class_densities, strict=True)))

    @property
    def estimated(self) -> bool:
        """Whether the densities were fitted to data, and so may not be the true ones."""
        return self._checked.estimated

    def replace(self, **changes: Any) -> Self:
        """Return a copy in which some of the constructor's arguments are changed.

        New `densities` drop the `calibration` and `estimated`, which describe the old ones.

        Examples:
            >>> import bayesdoc as bd
            >>> bd.datasets.fish().replace(priors=[0.99, 0.01]).predict(7.5)
            'salmon'
        """
        priors: Any = self.priors
        if "densities" in changes:  # whose classes may come in another order
            priors = dict(zip(to_list(self.classes), priors, strict=True))
        kept = {
            "densities": self._checked,
            "priors": priors,
            "loss": self.given_loss,
            "features": self.features,
            "calibration": None if "densities" in changes else self.calibration,
            "estimated": None,
        }
        if unknown := sorted(changes.keys() - kept.keys()):
            raise ValueError(f"replace takes any of {list(kept)}, not {unknown}.")
        arguments: dict[str, Any] = kept | changes
        return type(self)(**arguments)

    def discriminants(
        self, X: Data, form: Literal["risk", "posterior", "joint", "log_joint"] = "log_joint"
    ) -> Floats:
        r"""The same classifier has many sets of discriminant functions. Here are four.

        | `form` | $g_i(x)$ |
        |---|---|
        | `"risk"` | $-R(\alpha_i \mid x)$ |
        | `"posterior"` | $P(\omega_i \mid x)$ |
        | `"joint"` | $p(x \mid \omega_i)\, P(\omega_i)$ |
        | `"log_joint"` | $\ln p(x \mid \omega_i) + \ln P(\omega_i)$ |

        Derivation:
            Only the order of the $g_i(x)$ matters. So we may apply any increasing function to
            them, if it is the same for every class.

            1. The action of least risk has the largest $-R$. This form is right for any loss.
            2. Under the 0-1 loss, $-R(\alpha_i \mid x) = P(\omega_i \mid x) - 1$. Add 1.
            3. Multiply by the evidence $p(x) > 0$, which by Bayes' rule gives the joint density.
            4. Take the logarithm, which turns the product into a sum.

        Args:
            X: The points.
            form: Which form. All but "risk" ignore the classifier's loss.

        Returns:
            One column for each action ("risk") or for each class (the others).

        Examples:
            >>> import bayesdoc as bd
            >>> bd.datasets.fish().discriminants(6, form="log_joint").round(3)
            array([-3.612, -9.612])
        """
        if not isinstance(form, str) or form not in ("risk", "posterior", "joint", "log_joint"):
            raise ValueError(
                f"form must be 'risk', 'posterior', 'joint' or 'log_joint'; got {form!r}."
            )
        if form == "risk":  # step 1
            return -self.decide(X).risks
        if form == "posterior":  # step 2
            return self.predict_proba(X)
        rows, single = self.read_rows(X)
        scores = log_joint_scores(self._fast_log_likelihoods(rows).T, self.priors).T  # step 4
        if self.calibration is not None:  # the same evidence, shared out by the posteriors in use
            scores = log_sum_exp(scores.T)[:, None] + self.predict_log_proba(X)
        scores = scores[0] if single else scores
        with np.errstate(over="ignore"):
            return np.exp(scores) if form == "joint" else scores  # step 3

    def score_samples(self, X: Data) -> PerRow:
        r"""Return the log evidence $\ln p(x)$ of each row, with missing values integrated out.

        It is $-\infty$ where every class is impossible. Rows compare only if they have the same
        features, and texts only if they are equally long. `NoveltyDetector` sets a threshold.

        Computed by:
            `log_joint_scores` and then `log_sum_exp`.

        Examples:
            >>> import bayesdoc as bd
            >>> bd.datasets.fish().score_samples([4, 7, 20]).round(2).tolist()
            [-1.61, -5.42, -51.61]
        """
        rows, single = self.read_rows(X)
        scores = self.log_evidence(rows)
        return float(scores[0]) if single else scores

    def boundary(self, first: Label, second: Label) -> Boundary:
        """Return the points at which two actions are equally risky, under the classifier's loss.

        Args:
            first: An action. Unless the loss names others, the actions are the classes.
            second: Another action.

        Examples:
            >>> import bayesdoc as bd
            >>> fish = bd.datasets.fish()
            >>> fish.boundary("salmon", "sea bass").points
            array([7.])
            >>> fish.replace(priors=[0.9, 0.1]).boundary("salmon", "sea bass").points.round(4)
            array([7.3662])
        """
        return find_boundary(
            self.class_densities,
            self.priors,
            self.loss,
            self.features,
            first,
            second,
            self.calibration,
        )

    def regions(self) -> list[Region]:
        """Cut the line into the intervals on which each action is taken. Needs one feature.

        Examples:
            >>> import bayesdoc as bd
            >>> fish = bd.datasets.fish()
            >>> for region in fish.replace(loss=fish.loss.with_reject(0.2)).regions():
            ...     print(f"{region.lower:6.3f} to {region.upper:5.3f}: {region.action}")
              -inf to 6.769: salmon
             6.769 to 7.231: reject
             7.231 to   inf: sea bass
        """
        return find_regions(self.class_densities, self.priors, self.loss, self.calibration)

    def sample(self, n: int, rng: Seed = None) -> tuple[Array, Array]:
        """Draw examples: a class from the priors, then features from that class's density.

        Args:
            n: How many.
            rng: A seed or a NumPy generator.

        Returns:
            `X` of shape (n, d), and the true classes `y` of shape (n,).
        """
        generator = as_generator(rng)
        if as_count(n, "n") * max(self.n_features, 1) > MOST_MATRIX_CELLS:
            raise ValueError(
                f"n is too large: {n:,} examples need over 4 GiB. Draw them in batches, passing "
                "the same NumPy generator as rng."
            )
        codes = generator.choice(len(self.classes), size=n, p=self.priors)
        sizes = np.bincount(codes, minlength=len(self.classes)).tolist()
        drawn = [p.sample(m, generator) for p, m in zip(self.class_densities, sizes, strict=True)]
        X = np.concatenate(drawn)
        X[codes.argsort(kind="stable")] = X.copy()
        return X, self.classes.take(codes)

    def to_json(self) -> str:
        """Write the classifier as JSON, which this and every later release can open.

        A density from another library, or a label that would not come back in its own type, is
        refused.

        Examples:
            >>> import bayesdoc as bd
            >>> text = bd.datasets.fish().to_json()
            >>> bd.BayesClassifier.from_json(text).predict(6.5)
            'salmon'
        """
        # Saving knows every density, so it is imported only when it is used.
        from bayesdoc.saving.document import Parts, write_document

        parts = self.densities, self.priors, self.given_loss, self.features, self.calibration
        return write_document(Parts(*parts, self.estimated))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read what `to_json` wrote. Unlike a pickle, the text can run no code.

        Args:
            text: The JSON, as a string or as UTF-8 bytes. If it is damaged, too large or from a
                newer release, a ValueError says so.
        """
        from bayesdoc.saving.document import read_document

        parts = read_document(text)
        with np.errstate(over="ignore"):
            return cls(**parts._asdict())

    def __repr__(self) -> str:
        loss = "" if self.given_loss is None else f", loss={self.given_loss!r}"
        loss += "" if self.calibration is None else f", calibration={self.calibration!r}"
        return f"BayesClassifier({dict(self.densities)}, priors={self.priors.tolist()}{loss})"

    # For the library's other parts.

    @cached_property
    def scorer(self) -> Scorer:
        """What finds the scores of these densities."""
        return self._checked.scorer

    def read_rows(self, X: Data, *, lazy: bool = False) -> tuple[Array, bool]:
        """Read X in the densities' codes. It stays sparse if they can all read it so."""
        sparse = all(p.reads_sparse for p in self.class_densities) and is_sparse(X)
        vocabulary = self.class_densities[0].vocabulary
        return read_points(X, self.n_features, self.features, vocabulary, sparse=sparse, lazy=lazy)

    def log_likelihoods(self, rows: Array) -> Floats:
        """Return each class's log density, with no term dropped, of shape (K, n)."""
        return np.array([density.checked_log_density(rows) for density in self.class_densities])

    def log_evidence(self, rows: Array) -> Floats:
        """Return ln p(x) for rows that have been read. A calibration does not change it."""
        return log_sum_exp(log_joint_scores(self._fast_log_likelihoods(rows).T, self.priors))

    def _model_scores(self, rows: Array, log_priors: Floats) -> Iterator[tuple[slice, Floats]]:
        return score_blocks(self.scorer, log_priors, rows, self.features)

    def _bayes_terms(self, row: Array) -> tuple[Floats, Floats]:
        return self.priors, self._fast_log_likelihoods(row)[:, 0]

    def _fast_log_likelihoods(self, rows: Array) -> Floats:
        """Do as `log_likelihoods`, to about 1e-11. At 300 classes this is 50 times as fast."""
        if len(self.classes) > 4 and type(rows) is np.ndarray and type(self.scorer) is not Scorer:
            return restored_log_likelihoods(self.scorer, rows)
        return self.log_likelihoods(rows)


class FittedModel(Protocol):
    """An estimator that has been fitted."""

    @property
    def classifier_(self) -> Classifier: ...


Problem: TypeAlias = Classifier | FittedModel
"""A `BayesClassifier`, or a fitted estimator, which holds one."""


def require_problem(problem: object, name: str = "problem") -> BayesClassifier:
    """Take a BayesClassifier, or a fitted estimator, which holds one."""
    found = getattr(problem, "classifier_", problem)
    if isinstance(found, Classifier) and not isinstance(found, BayesClassifier):
        raise ValueError(
            f"{name} must have class densities, and {type(problem).__name__} learns only "
            "posteriors. Use a BayesClassifier, or a generative estimator: LDA for numbers, or "
            "NaiveBayes for a mixed table."
        )
    if not isinstance(found, BayesClassifier):
        raise ValueError(
            f"{name} must be a BayesClassifier or a fitted estimator; got {type(found).__name__}."
        )
    return found


def _read_calibration(calibration: Calibration, classes: Array) -> Calibration:
    """Refuse numbers that would not keep the classes in the order of their likelihoods."""
    if np.shape(getattr(calibration, "biases", 0)) != classes.shape:
        raise ValueError("calibration must be that of a model fitted on these classes, or None.")
    slopes = as_finite(calibration[:2], "calibration's slopes")
    if slopes.shape != (2,) or slopes[0] < LEAST_SLOPE or slopes[1] < 0:
        raise ValueError(
            f"calibration needs a slope of at least {LEAST_SLOPE:g} and a log_slope of at least 0; "
            f"got {calibration.slope!r} and {calibration.log_slope!r}."
        )
    biases = read_only(as_finite(calibration.biases, "calibration's biases").copy())
    return Calibration(float(slopes[0]), float(slopes[1]), biases)
