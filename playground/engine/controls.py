"""Tie the library's complaints to the controls that caused them."""

from collections.abc import Iterator
from contextlib import contextmanager


class InvalidScene(Exception):
    """A scene with no picture. `messages` maps each control at fault to the reason."""

    def __init__(self, messages: dict[str, str]) -> None:
        super().__init__(messages)
        self.messages = messages


class Complaints:
    """Collects a message for every bad control, so that the reader sees them all at once."""

    def __init__(self) -> None:
        self._messages: dict[str, str] = {}

    @contextmanager
    def about(self, control: str) -> Iterator[None]:
        """Blame `control` for a ValueError in the block, and carry on after it."""
        try:
            yield
        except ValueError as error:
            self._messages[control] = message(error)

    def raise_any(self) -> None:
        if self._messages:
            raise InvalidScene(self._messages)


def message(error: Exception) -> str:
    """An error's words, and then its notes, in which the library says where the fault lies."""
    return " ".join([str(error), *getattr(error, "__notes__", ())])


def number(value: float | None) -> float:
    """A control's value. The view sends None for a box that holds no number."""
    if value is None:
        raise ValueError("Enter a number.")
    return float(value)
