r"""A table of catches may have a column of remarks, such as "silver, from the river". No two
remarks are alike, so as categories they tell us nothing. Their words do repeat.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain, count, pairwise, repeat
from typing import Any, Self, TypeAlias

import numpy as np

from bayesdoc._core.inputs.labels import in_sorted_order, to_list
from bayesdoc._core.inputs.per_class import read_per_class
from bayesdoc._core.inputs.sparse import Sparse
from bayesdoc._core.inputs.vocabulary import Vocabulary
from bayesdoc._core.progress import track
from bayesdoc._core.types import Array, Floats, PerClass, Progress
from bayesdoc.densities.base import Density
from bayesdoc.densities.multinomial import Multinomial
from bayesdoc.densities.tokens import find_tokens, tokenise

Tokeniser: TypeAlias = Callable[[str], Iterable[Any]]
LookUp: TypeAlias = Callable[[Iterable[Any]], Iterable[int]]
BATCH = 1 << 19  # characters, whose tokens are held at one time
FEW_CHARACTERS = 1 << 13  # below which it is quicker to take the texts one by one


class Words(Density):
    r"""One feature that is a text, whose words are drawn from a `Multinomial`.

    The text is cut up by `tokenise`. Each word that it has brings the factor $p_j$, once however
    often it occurs. A word that is not listed is ignored, so a missing text has probability 1.

    Computed by:
        `sequence_log_mass`.

    Args:
        p: $p_j$, as a dict or Series from each word to its probability.

    Attributes:
        outcomes: The words.
        p: $p_j$, in the same order.

    Examples:
        >>> import bayesdoc as bd
        >>> remarks = bd.Words({"silver": 0.5, "river": 0.4, "spines": 0.1})
        >>> round(remarks.pdf("Silver, from the river"), 2)
        0.2
    """

    discrete = True
    n_features = 1
    outcomes: Array
    p: Floats
    vocabulary: Vocabulary

    def __init__(self, p: PerClass) -> None:
        shares, words = read_per_class(p, "p")
        self._keep(words, shares)

    def __repr__(self) -> str:
        if len(self.p) > 8:
            return f"<Words, {len(self.p)} of them>"
        return f"Words({dict(zip(to_list(self.outcomes), self.p.tolist(), strict=True))})"

    # For the library's other parts.

    @classmethod
    def of(cls, words: Array, p: Floats) -> Self:
        """Make a density of words that all differ, and that others may share."""
        density = object.__new__(cls)
        density._keep(words, p)
        return density

    def _keep(self, words: Array | None, p: Array) -> None:
        if words is None or (
            words.dtype.kind != "U" and not all(isinstance(word, str) for word in words)
        ):
            raise ValueError("p must be a dict from each word, as a string, to its probability.")
        self._set(outcomes=words, p=Multinomial(p).p, vocabulary=Vocabulary((words,), texts=(0,)))

    def with_probabilities(self, p: Floats) -> Self:
        """Return a density of the same words. `p` is neither checked nor copied."""
        return self._with(p=p)

    @cached_property
    def multinomial(self) -> Multinomial:
        """The density of the rows that `counts` returns."""
        return Multinomial(self.p)

    def counts(self, cells: Array) -> Sparse:
        """Flag the words of each cell. One that is not a string is missing."""
        texts = np.fromiter((c if isinstance(c, str) else "" for c in cells), object, len(cells))
        return count_known_words(texts, self.vocabulary.tables[0] or {})

    def _log_density(self, X: Array) -> Floats:
        return self.multinomial.log_density(self.counts(X[:, 0]))  # type: ignore[arg-type]

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        raise ValueError(
            "A column of words has no samples or error rates, since the length of a text is not "
            "modelled. Measure the model on labelled rows, as leave_one_out does."
        )

    def recoded(self, vocabulary: Vocabulary) -> Self:
        if vocabulary.outcomes[0] is self.outcomes:
            return self._with(vocabulary=vocabulary)
        mine = dict(zip(to_list(self.outcomes), self.p.tolist(), strict=True))
        p = np.array([mine.get(word, 0.0) for word in vocabulary.tables[0] or ()])
        return self._with(outcomes=vocabulary.outcomes[0], p=p, vocabulary=vocabulary)


def count_known_words(
    texts: Array,
    vocabulary: Mapping[Any, int],
    tokeniser: Tokeniser | None = None,
    binary: bool = True,
) -> Sparse:
    """Count the words that `vocabulary` gives a column."""
    return _count_words(
        texts, tokeniser, lambda tokens: map(vocabulary.get, tokens, repeat(-1)), vocabulary, binary
    )


def count_new_words(
    texts: Array, tokeniser: Tokeniser | None = None, binary: bool = True, progress: Progress = None
) -> tuple[Sparse, list[Any]]:
    """Count every word, and list the words in sorted order, which is that of the columns."""
    seen: defaultdict[Any, int] = defaultdict(count().__next__)
    rows = _count_words(
        texts, tokeniser, lambda tokens: map(seen.__getitem__, tokens), seen, binary, progress
    )
    words = in_sorted_order(seen)
    columns = np.empty(len(words), np.int32)
    columns[np.fromiter(map(seen.get, words), np.intp, len(words))] = np.arange(len(words))
    return replace(rows, indices=columns.take(rows.indices)), words


def _count_words(
    texts: Array,
    tokeniser: Tokeniser | None,
    look_up: LookUp,
    vocabulary: Mapping[Any, int],
    binary: bool,
    progress: Progress = None,
) -> Sparse:
    """Count tokens. `look_up` gives their columns in `vocabulary`, or -1, and may add to it."""
    if len(texts) == 1 and len(texts[0]) < FEW_CHARACTERS:
        return _count_one(texts[0], tokeniser or tokenise, look_up, vocabulary, binary)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
    ends = np.flatnonzero(np.diff(lengths.cumsum() // BATCH, append=-1)) + 1
    indices, counts, sizes = [np.empty(0, np.int32)], [np.empty(0, np.uint8)], [np.zeros(1, int)]
    for start, end in track(list(pairwise([0, *ends.tolist()])), progress):
        if tokeniser is None and lengths[start:end].sum() >= FEW_CHARACTERS:
            tokens, index, owners = find_tokens(texts[start:end])  # up to 1.6 times as fast
            columns = np.fromiter(look_up(tokens), np.int32, len(tokens)).take(index)
        else:
            found = [list(look_up(_listed(tokeniser or tokenise, t))) for t in texts[start:end]]
            columns = np.fromiter(chain.from_iterable(found), np.int32)
            owners = np.arange(end - start).repeat(list(map(len, found)))
        # Numbering the cells row by row lets one sort bring the repeats together.
        d = max(len(vocabulary), 1)
        cells = (owners.astype(np.int64) * d + columns)[columns >= 0]
        cells, repeats = np.unique(cells, return_counts=True)
        rows = cells // d
        indices.append((cells - rows * d).astype(np.int32))
        counts.append(np.ones(len(cells), np.uint8) if binary else repeats.astype(np.int32))
        sizes.append(np.bincount(rows.astype(np.intp), minlength=end - start))
    indptr, shape = np.concatenate(sizes).cumsum(), (len(texts), len(vocabulary))
    return Sparse(np.concatenate(counts), np.concatenate(indices), indptr, shape, tidy=True)


def _count_one(
    text: str, tokeniser: Tokeniser, look_up: LookUp, vocabulary: Mapping[Any, int], binary: bool
) -> Sparse:
    """Count one short text, which is then predicted 1.5 to 2 times as fast as through NumPy."""
    counts = Counter(look_up(_listed(tokeniser, text)))
    columns = sorted(counts.keys() - {-1})
    data = np.array([1 if binary else counts[column] for column in columns], np.int32)
    indptr, shape = np.array([0, len(columns)]), (1, len(vocabulary))
    return Sparse(data, np.array(columns, np.int32), indptr, shape, tidy=True)


def _listed(tokeniser: Tokeniser, text: str) -> Iterable[Any]:
    tokens = tokeniser(text)
    if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
        raise ValueError(
            f"tokeniser must return a list of tokens; it returned a {type(tokens).__name__}."
        )
    return tokens
