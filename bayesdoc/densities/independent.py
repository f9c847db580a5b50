r"""A fish has length 4.2, a silver back and spots. What is the joint density of a number, a colour
and a yes or no? Even for binary features alone, a full table needs $2^d - 1$ probabilities for each
class. With 30 features, that is about a billion.

**Naive Bayes** (<span lang="zh">朴素贝叶斯</span>) avoids the problem with one assumption: the
features are independent *within each class*. Each feature then has its own density, which is
estimated separately. The method is called naive because the assumption is seldom exactly true.
"""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np

from bayesdoc._core.inputs.arrays import as_count
from bayesdoc._core.inputs.vocabulary import Vocabulary
from bayesdoc._core.room import require_matrices
from bayesdoc._core.types import Array, Floats
from bayesdoc.densities.base import Components, Density, as_density


class Independent(Density):
    r"""A product of densities, each over its own columns $x_{(g)}$ of $x$.

    The density is $p(x) = \prod_g p_g(x_{(g)})$. A part whose columns are missing drops out.

    Computed by:
        `product_log_density`.

    Args:
        parts: The densities $p_g$, in a list. They may be of any kinds.
        columns: For each part, the positions of its columns in $x$. None takes them in order.
        unseen: What a name that no class lists is taken to be: "impossible", or "missing". A
            value of another type than its column's outcomes is never taken as missing.

    Attributes:
        parts: The densities, as a tuple.
        columns: The positions, as a tuple of tuples.
        unseen: "impossible" or "missing".

    Examples:
        >>> import bayesdoc as bd
        >>> back = bd.Categorical({"silver": 0.7, "green": 0.3})
        >>> salmon = bd.Independent([bd.Gaussian(4, 1), back, bd.Bernoulli(0.8)])
        >>> salmon.pdf([[4.2, "silver", 1], [None, "silver", 1]]).round(3)
        array([0.219, 0.56 ])
    """

    parts: tuple[Density, ...]
    columns: tuple[tuple[int, ...], ...]
    unseen: Literal["impossible", "missing"]

    def __init__(
        self,
        parts: Iterable[Density | object],
        columns: Iterable[Iterable[int]] | None = None,
        unseen: Literal["impossible", "missing"] = "impossible",
    ) -> None:
        if not isinstance(unseen, str) or unseen not in ("impossible", "missing"):
            raise ValueError(f"unseen must be 'impossible' or 'missing'; got {unseen!r}.")
        members = _read_parts(parts)
        places = _read_columns(columns, [part.n_features for part in members])
        outcomes: list[Array | None] = [None] * sum(map(len, places))
        texts: list[int] = []
        for part, own in zip(members, places, strict=True):
            if isinstance(part, Independent) and part.vocabulary and part.unseen != unseen:
                raise ValueError(f"parts holds a product with unseen={part.unseen!r}: use one.")
            if part.vocabulary is not None:
                for j, names in zip(own, part.vocabulary.outcomes, strict=True):
                    outcomes[j] = names
                texts += [own[j] for j in part.vocabulary.texts]
        self._set(parts=members, columns=places, unseen=unseen, n_features=len(outcomes))
        self._set(discrete=all(part.discrete for part in members))
        if any(names is not None for names in outcomes):
            unknown = np.nan if unseen == "missing" else -1.0
            self._set(vocabulary=Vocabulary(tuple(outcomes), unknown, tuple(sorted(texts))))

    def __repr__(self) -> str:
        if self.n_features > 8:
            return f"<Independent in {self.n_features} features>"
        columns = "" if self._in_order else f", columns={list(map(list, self.columns))}"
        unseen = ", unseen='missing'" if self.unseen == "missing" else ""
        return f"Independent({list(self.parts)}{columns}{unseen})"

    # For the library's other parts.

    def feature_kinds(self, d: int) -> list[str]:
        """Let each part name its own features."""
        kinds = [""] * d
        for part, own in self.placed_parts():
            for j, kind in zip(own, part.feature_kinds(len(own)), strict=True):
                lenient = kind == "categorical" and self.unseen == "missing"
                kinds[j] = "categorical with unseen='missing'" if lenient else kind
        return kinds

    def with_parts(self, parts: tuple[Density, ...]) -> Self:
        """Return a product of other parts, which must have the same columns and outcomes."""
        return self._with(parts=parts)

    @property
    def _in_order(self) -> bool:
        return [j for own in self.columns for j in own] == list(range(self.n_features))

    def placed_parts(self) -> Iterable[tuple[Density, list[int]]]:
        """Pair each part with the positions of its columns."""
        return zip(self.parts, map(list, self.columns), strict=True)

    def _log_density(self, X: Array) -> Floats:
        return product_log_density(X, self.placed_parts())

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        drawn = np.concatenate([part.draw(n, rng) for part in self.parts], axis=1)
        return drawn[:, np.concatenate(self.columns).argsort()]

    def _tails(self, x: Floats) -> tuple[Floats, Floats] | None:
        return self.parts[0].tails(x) if self.n_features == 1 else None

    def as_mixture(self) -> Components | None:
        """A product of Gaussians is a Gaussian, whose covariance has one block for each."""
        d = self.n_features
        require_matrices(d, 1, "Use fewer features.")
        means, covs = np.zeros((1, d)), np.zeros((1, d, d))
        for part, own in self.placed_parts():
            found = part.as_mixture()
            if found is None or len(found.weights) > 1:
                return found if len(self.parts) == 1 and self._in_order else None
            means[0, own], covs[0][np.ix_(own, own)] = found.means[0], found.covs[0]
        return Components(np.ones(1), means, covs)

    def levels(self) -> list[Floats] | None:
        levels: dict[int, Floats] = {}
        for part, own in self.placed_parts():
            if (found := part.levels()) is None:
                return None
            levels.update(zip(own, found, strict=True))
        return [levels[j] for j in range(self.n_features)]

    def recoded(self, vocabulary: Vocabulary) -> Self:
        parts = tuple(
            part.recoded(vocabulary.of(own, known.unknown))
            if (known := part.vocabulary) is not None
            else part
            for part, own in self.placed_parts()
        )
        return self._with(parts=parts, vocabulary=vocabulary)


def product_log_density(X: Array, parts: Iterable[tuple[Density, list[int]]]) -> Floats:
    r"""Within a class, the density is a product with one factor for each part $x_{(g)}$ of $x$.

    $$
    % definition: Independent features
    p(x) = \prod_g p_g\big(x_{(g)}\big)
    $$

    A part is usually a single feature. If part $h$ is missing, we need the marginal density of the
    other parts. We get it by leaving out one factor:

    $$
    % result: A missing factor drops out
    \int p(x)\, dx_{(h)} = \prod_{g \ne h} p_g\big(x_{(g)}\big)
    $$

    Derivation:
        1. Only the factor $p_h$ depends on $x_{(h)}$, so the others move outside the integral.
        2. A density integrates to 1, and a probability mass sums to 1. So each part can deal with
           its own missing values, and scores $\ln 1 = 0$ if it has no others.
    """
    total = np.zeros(len(X))
    for part, columns in parts:  # 1. one factor at a time
        total += part.log_density(cells_for(part, X[:, columns]))  # 2.
    # An impossible part overrules an infinite one.
    return np.fmax(total, -np.inf)


def cells_for(part: Density, X: Array) -> Array:
    """Give a part numbers, unless it reads texts. Only rows that have texts are held as objects."""
    reads_texts = part.vocabulary is not None and part.vocabulary.texts
    return X.astype(np.float64) if X.dtype.kind == "O" and not reads_texts else X


def _read_parts(parts: Iterable[Any]) -> tuple[Density, ...]:
    listed = isinstance(parts, Iterable) and not isinstance(parts, Mapping | set | str)
    members = tuple(as_density(p, f"parts[{g}]") for g, p in enumerate(parts if listed else ()))
    if not members:
        raise ValueError(
            "parts must be a list of one or more densities, such as "
            "[bd.Gaussian(4, 1), bd.Bernoulli(0.8)]."
        )
    return members


def _read_columns(columns: Any, widths: list[int]) -> tuple[tuple[int, ...], ...]:
    """Check each part's positions. A width of 0 is not known, and by default is taken as 1."""
    if columns is None:
        ends = np.cumsum([width or 1 for width in widths]).tolist()
        return tuple(tuple(range(a, b)) for a, b in pairwise([0, *ends]))
    try:
        places = tuple(tuple(as_count(j, "Each of columns") for j in own) for own in columns)
    except TypeError as error:
        raise ValueError("columns must hold a list of positions for each part.") from error
    sizes = list(map(len, places))
    fits = (size and width in (0, size) for size, width in zip(sizes, widths, strict=False))
    if len(sizes) != len(widths) or not all(fits):
        raise ValueError(f"columns has lists of lengths {sizes}, but the parts need {widths}.")
    if sorted(j for own in places for j in own) != list(range(sum(sizes))):
        raise ValueError(f"columns must use each position from 0 to {sum(sizes) - 1} just once.")
    return places
