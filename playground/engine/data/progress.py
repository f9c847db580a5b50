"""Tell the page how far a long call has come."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

Emit = Callable[[str], None]

_T = TypeVar("_T")


@dataclass(frozen=True)
class Progress:
    """A part of a call, which fills the bar from `start` to `end`. `fit` takes it as `progress`."""

    emit: Emit | None
    doing: str = ""
    start: float = 0.0
    end: float = 1.0

    def part(self, start: float, end: float, doing: str | None = None) -> "Progress":
        """The part of this one between two shares of it."""
        return replace(self, doing=doing or self.doing, start=self._at(start), end=self._at(end))

    def report(self, share: float) -> None:
        """playground/view/data/engine.ts reads this."""
        if self.emit is not None:
            message: dict[str, Any] = {"doing": self.doing, "share": self._at(share)}
            self.emit(json.dumps(message))

    def __call__(self, steps: Sequence[_T]) -> Iterator[_T]:
        for done, step in enumerate(steps):
            self.report(done / len(steps))
            yield step

    def _at(self, share: float) -> float:
        return self.start + share * (self.end - self.start)


SILENT = Progress(None)
