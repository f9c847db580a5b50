"""What is kept of one column of a table, and how its kind is told from that.

A chunk cannot tell the kind, since later rows may bring a third number or a hundred new sentences.
So a column counts its distinct values until no more rows could make it a category. The kind then
does not depend on how the rows were cut into chunks.
"""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal, TypeAlias

import numpy as np

from bayesdoc._core.inputs.vocabulary import family, refuse_twins, type_name
from bayesdoc._core.types import Floats, Mask
from bayesdoc.densities.tokens import is_sentence
from bayesdoc.densities.words import count_new_words
from bayesdoc.learning.naive.tables import Table, remainder, zero_counts
from bayesdoc.learning.sample import HeldOut

FEW_NUMBERS = 3  # one more than a category has, to tell which rows a refit would read otherwise
MANY_SENTENCES = 1000  # beyond which a column is text, however often they repeat

Kind: TypeAlias = Literal["gaussian", "categorical", "words"]
# "few numbers" may yet become "numbers", which count nothing, and "strings" may become "words".
Holds: TypeAlias = Literal["categories", "few numbers", "numbers", "strings", "words"]


@dataclass(frozen=True, eq=False)
class Column(Table):
    """The counts of a column's values, or of its words. `name` opens an error message."""

    outcomes: list[Any]
    name: str = "A column"
    holds: Holds = "categories"

    def merge(self, other: "Column") -> "Column":  # type: ignore[override]
        if self.is_empty or other.is_empty:
            return other if self.is_empty else self
        both = {self.holds, other.holds}
        numeric = both & {"few numbers", "numbers"}
        if (numeric and both - numeric) or self.families.isdisjoint(other.families):
            raise ValueError(
                f"{self.name} has held both {self.example} and {other.example} values. "
                "Give it the same type in every part."
            )
        if "numbers" in both:
            return self if self.holds == "numbers" else other
        a, b = (self.as_words(), other.as_words()) if "words" in both else (self, other)
        merged = Table.merge(a, b)
        holds = a.holds if a.holds == b.holds else "categories"
        return Column(merged.counts, merged.outcomes or [], self.name, holds).settled()

    @property
    def is_empty(self) -> bool:
        """Whether the column has had no values."""
        return not self.outcomes and self.holds not in ("numbers", "words")

    @property
    def families(self) -> set[str]:
        """The families of the types that the column has held."""
        found = set(map(family, set(map(type, self.outcomes))))
        return found or {family(float if self.holds == "numbers" else str)}

    @property
    def example(self) -> str:
        """The name of one such type."""
        if self.outcomes:
            return type_name(self.outcomes[0])
        return "float" if self.holds == "numbers" else "str"

    def settled(self) -> "Column":
        """Check the outcomes, and stop counting them if they can no longer be categories."""
        m = len(self.outcomes)
        if self.holds == "few numbers" and m > FEW_NUMBERS:
            return Column(self.counts[:, :0].copy(), [], self.name, "numbers")
        if self.holds == "strings" and m > MANY_SENTENCES and self.sentences > MANY_SENTENCES:
            return self.as_words()
        if self.holds == "categories":
            refuse_twins(self.outcomes, self.name)
        return self

    @property
    def sentences(self) -> int:
        """How many of the distinct strings are sentences, up to one more than is ever needed."""
        return len(list(islice(filter(is_sentence, self.outcomes), MANY_SENTENCES + 1)))

    @property
    def kind(self) -> Kind:
        """How `NaiveBayes` reads the column."""
        m = len(self.outcomes)
        if self.holds == "numbers" or (self.holds == "few numbers" and m not in (0, 2)):
            return "gaussian"
        if self.holds == "strings" and _is_text(self.sentences, m, self.counts.sum()):
            return "words"
        return "words" if self.holds == "words" and m else "categorical"

    def as_words(self) -> "Column":
        """Count each word once for each text that has it."""
        if self.holds == "words":
            return self
        for cell in self.outcomes:
            if not isinstance(cell, str):
                raise ValueError(
                    f"{self.name} is read as words, but holds the {type_name(cell)} {cell!r}. "
                    "Convert its values to str."
                )
        rows, words = count_new_words(np.fromiter(self.outcomes, object, len(self.outcomes)))
        classes, texts = self.counts.nonzero()
        rows, counts = rows[texts], zero_counts(len(self.counts), len(words))
        cells = (classes * len(words)).repeat(rows.row_sizes()) + rows.indices
        np.add.at(counts.ravel(), cells, self.counts[classes, texts].repeat(rows.row_sizes()))
        return replace(self, counts=counts, outcomes=words, holds="words")

    def changes_kind(self, cells: Floats, rows: HeldOut) -> Mask | bool:
        """Mark the rows without which the column might be read as another kind."""
        m, totals = len(self.outcomes), self.counts.sum(axis=0)
        if self.holds == "few numbers" and m == FEW_NUMBERS:
            own = (cells[:, None] == np.array(self.outcomes, np.float64)) @ totals
            alone: Mask = (own > 0) & (remainder(own, rows.removed) == 0)
            return alone
        if self.holds != "strings" or not len(rows.removed):
            return False
        s, n = self.sentences, float(totals.sum())
        fewer = [(s, m), (s, m - 1), (s - 1, m - 1)]
        return len({_is_text(*each, n - r) for each in fewer for r in (0, rows.removed.max())}) > 1


def _is_text(sentences: int, distinct: int, rows: float) -> bool:
    """Most of the distinct values are sentences, and they repeat too little to be categories."""
    return bool(2 * sentences > distinct > 2 and distinct**2 > rows)
