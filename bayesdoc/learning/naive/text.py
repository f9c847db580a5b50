r"""A fisherman's log reads "caught in the river, silver all over". Is it about a salmon
or a sea bass? This is **text classification** (<span lang="zh">文本分类</span>), and it has
three steps. We cut the text into words, or **tokens**. We count the tokens. Then we
give the counts to multinomial naive Bayes. Since that model's score is a sum over
words, each word's part in the answer can be read off exactly.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count, repeat
from typing import Any, cast

import numpy as np

from bayesdoc._core.errors import TooFewRowsError
from bayesdoc._core.inputs.arrays import as_count, as_flag, is_frame, is_missing, log
from bayesdoc._core.inputs.labels import position, to_list
from bayesdoc._core.inputs.sparse import Sparse
from bayesdoc._core.inputs.tables import as_frame
from bayesdoc._core.types import Array, Data, Floats, Label, Mask, Priors
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.words import Tokeniser, count_known_words, count_new_words
from bayesdoc.discriminants.explanation import Explanation
from bayesdoc.learning.base import Calibrate, DensityEstimate
from bayesdoc.learning.examples import Examples, Summary
from bayesdoc.learning.naive.counts import multinomials, tally
from bayesdoc.learning.naive.held_out import score_counts, without_lone_rows
from bayesdoc.learning.naive.smoothing import SmoothedPriors, read_alpha, smooth
from bayesdoc.learning.naive.tables import Table
from bayesdoc.learning.sample import HeldOut, Sample


@dataclass(frozen=True, eq=False)
class WordEstimate(DensityEstimate):
    """The words that were seen, and their probabilities in each class."""

    per_class = ("probabilities_",)
    words_: Array
    vocabulary_: dict[Any, int]
    probabilities_: Floats


@dataclass(frozen=True, eq=False)
class WordTable(Table):
    """The totals, with the counts of some texts, which a calibration then need not cut up again.

    That makes a fit 1.6 times as fast. A merge or a pickle keeps only the totals.
    """

    places: dict[str, int] = field(default_factory=dict)
    rows: Sparse | None = None

    def rows_of(self, texts: Array) -> Sparse | None:
        """Return the counts of these texts, if they were all kept."""
        at = np.fromiter(map(self.places.get, texts, repeat(-1)), np.intp, len(texts))
        return None if self.rows is None or (at < 0).any() else self.rows[at]

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.counts, self.outcomes)


class TextClassifier(SmoothedPriors):
    r"""Multinomial naive Bayes on raw strings.

    `X` is a list, array or column of texts. A word that training never saw is ignored, so a text
    with no known words, or a missing one, gets the priors.

    Words that go together are counted as separate evidence, which makes the textbook's posteriors
    far too sure. So this model [calibrates][bayesdoc.decision.calibration] them, on the scores that
    its training texts get when each is held out.

    Computed by:
        `smooth`, on each class's counts of the words.

    Args:
        alpha: The smoothing $\alpha$. A half is Jeffreys' prior. Most words are rare, and adding
            a whole count to each would drown the real ones.
        binary: Whether a word counts once in a document however often it occurs. A word used
            once tends to be used again, so its repeats are not fresh evidence.
        tokeniser: A function from one text to its tokens. None is `tokenise`.
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.
        prior_alpha: Added to the count of each class, if `priors` is None.
        calibrate: Whether to calibrate the posteriors. "auto" does so, with or without a loss.

    Attributes:
        words_: The tokens seen in training, sorted. They are the features of `classifier_`.
        vocabulary_: The position of each in `words_`.
        probabilities_: Each word's probability in each class, of shape (K, words).

    Examples:
        >>> import bayesdoc as bd
        >>> logs = ["Silver, in the river", "河里的银色大鱼", "Spines! In the sea", "海里的鱼有刺"]
        >>> model = bd.TextClassifier().fit(logs, ["salmon", "salmon", "sea bass", "sea bass"])
        >>> model.predict(["Caught in the river, silver all over", "背上有刺"]).tolist()
        ['salmon', 'sea bass']
    """

    gathered_with = ("binary", "tokeniser")
    words_: Array
    vocabulary_: dict[Any, int]
    probabilities_: Floats
    always_calibrated = True

    def __init__(
        self,
        alpha: float = 0.5,
        binary: bool = True,
        tokeniser: Tokeniser | None = None,
        priors: Priors = None,
        loss: Loss | None = None,
        *,
        prior_alpha: float = 0.0,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.alpha = alpha
        self.binary = binary
        self.tokeniser = tokeniser
        self.priors = priors
        self.loss = loss
        self.prior_alpha = prior_alpha
        self.calibrate = calibrate

    def top_words(
        self, text: str, n: int = 10, *, label: Label = None, against: Label = None
    ) -> list[tuple[Label, float]]:
        r"""Return the words that weighed most, for one class and against another.

        A word that occurs $x_j$ times has the weight $w_j = x_j \ln (\hat p_{aj} / \hat p_{bj})$.
        The weights add up to the log likelihood ratio, which a calibration then corrects.

        Computed by:
            `word_weights`.

        Args:
            text: One document.
            n: How many words, at most.
            label: $\omega_a$. None is the class predicted, or the likeliest if the action is
                not a class.
            against: $\omega_b$. None is the likeliest of the other classes.

        Returns:
            Pairs of a word and its $w_j$, the largest in size first. A negative weight speaks
            for $\omega_b$.

        Examples:
            >>> import bayesdoc as bd
            >>> logs = ["silver river fish", "river fish", "silver spines fish", "sea fish"]
            >>> model = bd.TextClassifier().fit(logs, ["salmon"] * 2 + ["sea bass"] * 2)
            >>> top = model.top_words("A river fish with spines", 2)
            >>> [(word, round(weight, 2)) for word, weight in top]
            [('river', 1.61), ('spines', -1.1)]
        """
        classifier, n, row = self.fitted(), as_count(n, "n"), self._one_row(text)
        a, b = self._rivals(classifier.explain(row), label, against)
        p = self.probabilities_
        weights = word_weights(row.data, p[a, row.indices], p[b, row.indices])
        top = np.lexsort((row.indices, -abs(weights)))[:n]
        return list(zip(self.words_[row.indices[top]].tolist(), weights[top].tolist(), strict=True))

    def explain(self, x: Data, loss: Loss | None = None) -> Explanation:
        """Show how the decision is reached for one text."""
        return replace(self.fitted(loss).explain(self._one_row(x), loss), features=self.words_)

    def counts(self, X: Data) -> Sparse:
        """Return texts as the sparse rows that `classifier_` reads, with a column for each word.

        The result has SciPy's `data`, `indices`, `indptr`, `shape` and `toarray`.
        """
        return self.query(X)

    # For the library's other parts.

    def _rivals(self, why: Explanation, label: Label, against: Label) -> tuple[int, int]:
        """Find the two classes to compare, filling in those that were not named."""
        a, b = (k if k is None else position(self.classes_, k, "class") for k in (label, against))
        order = np.argsort(-why.log_posteriors, kind="stable").tolist()
        ranked, classes = [k for k in order if self.class_counts_[k]], to_list(self.classes_)
        if a is None:
            a = min((k for k in ranked if k != b), key=lambda k: classes[k] != why.action)
        if b is None:
            b = next(k for k in ranked if k != a)
        if a == b or a not in ranked or b not in ranked:
            raise ValueError("label and against must be two different classes that have rows.")
        return a, b

    def _one_row(self, text: Any) -> Sparse:
        return self.query([text] if text is None or isinstance(text, str) else text)

    def read(self, X: Any, names: Array | None) -> Array:
        return read_texts(X)

    def query(self, X: Any) -> Sparse:
        self.fitted()
        return count_known_words(read_texts(X), self.vocabulary_, **self.memory_.summary.settings)

    def gather(self, examples: Examples) -> WordTable:
        """Count each word in each class."""
        if self.tokeniser is not None and not callable(self.tokeniser):
            raise ValueError(f"tokeniser must be a function of one text; got {self.tokeniser!r}.")
        binary = as_flag(self.binary, "binary")
        rows, words = count_new_words(examples.X, self.tokeniser, binary, examples.progress)
        totals, _ = tally(examples._replace(X=rows), lambda block: (block, None))
        return WordTable(totals.counts, words, dict(zip(examples.X, count(), strict=False)), rows)

    def summarise(self, examples: Examples) -> Summary:
        """Keep the counts of no texts but those of the sample."""
        summary = super().summarise(examples)
        table, texts = summary.statistics, cast(Sample, summary.sample).X
        places = dict(zip(texts, count(), strict=False))
        return summary._replace(statistics=replace(table, places=places, rows=table.rows_of(texts)))

    def estimate(self, summary: Summary) -> WordEstimate:
        """Smooth the counts."""
        alpha, words = read_alpha(self.alpha, 1, None), summary.statistics.outcomes
        if not words:
            raise TooFewRowsError("X has no words in any text: check the texts and the tokeniser.")
        p = smooth(summary.statistics.counts, alpha)
        vocabulary = dict(zip(words, range(len(words)), strict=True))
        return WordEstimate(multinomials(p), np.fromiter(words, object, len(words)), vocabulary, p)

    def held_out_scores(
        self, summary: Summary, estimate: WordEstimate, rows: HeldOut
    ) -> tuple[Floats, Mask]:
        """Take each text off its class's counts, and drop the words that only it has."""
        table, alpha = summary.statistics, read_alpha(self.alpha, 1, None)
        X = table.rows_of(rows.X) if isinstance(table, WordTable) else None
        if X is None:
            X = count_known_words(rows.X, estimate.vocabulary_, **summary.settings)
        scores = score_counts(table.counts, alpha, rows._replace(X=X), words=True)
        return without_lone_rows(scores, not alpha.all(), summary, rows)

    def _adjust_tags(self, tags: Any) -> None:
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = tags.input_tags.string = True


def word_weights(x: Array, p_a: Floats, p_b: Floats) -> Floats:
    r"""Each word adds its own term to the log odds of class $\omega_a$ against class $\omega_b$.

    $$
    % result: Each word's weight of evidence
    \begin{gathered}
    \ln \frac{P(\omega_a \mid x)}{P(\omega_b \mid x)}
    = \ln \frac{P(\omega_a)}{P(\omega_b)} + \sum_j w_j \\
    w_j = x_j \ln \frac{\hat p_{aj}}{\hat p_{bj}}
    \end{gathered}
    $$

    Derivation:
        1. In the linear discriminant of a class $\omega_k$, word $j$ has the coefficient
           $\ln \hat p_{kj}$.
        2. Subtract the discriminant of $\omega_b$ from that of $\omega_a$. The evidence $P(x)$ is
           in both posteriors, and cancels.
        3. What remains is the log odds of the priors, and a term for each word.
    """
    a, b = log(p_a), log(p_b)  # 1.
    differ = a != b  # with α = 0, both may be -inf
    ratios = np.subtract(a, b, out=np.zeros(len(x)), where=differ)  # 2.
    weights: Floats = x * ratios  # 3.
    return weights


def read_texts(X: Any) -> Array:
    """Make an array of strings, of shape (n,). A missing text has no words."""
    X = as_frame(X)
    if isinstance(X, str | bytes | set | frozenset) or not isinstance(X, Iterable):
        raise ValueError(
            f"X must be a list of texts; got a {type(X).__name__}. For one text, pass [text]."
        )
    source: Any = X.to_numpy() if is_frame(X) else X  # type: ignore[attr-defined]
    source = source.to_pylist() if hasattr(source, "to_pylist") else source  # an Arrow column
    if len(shape := getattr(source, "shape", (0,))) != 1:
        if shape[1:] != (1,) or not isinstance(source, np.ndarray):
            raise ValueError(f"X must be one column of texts; got shape {shape}. Pick the column.")
        source = source[:, 0]
    texts = np.fromiter(source.tolist() if hasattr(source, "tolist") else source, object)
    if set(map(type, texts)) != {str}:
        for row, text in enumerate(texts):
            if isinstance(text, str):
                continue
            if np.ndim(text) or not is_missing(text):
                raise ValueError(
                    f"Row {row} of X is of type {type(text).__name__}, where a string is needed. "
                    "Decode bytes first; for counts, use MultinomialNB."
                )
            texts[row] = ""
    return texts
