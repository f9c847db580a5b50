"""Show how far a long call has come."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from time import monotonic
from typing import TypeVar

from bayesdoc._core.types import Progress

# In seconds: how long a loop runs before its line appears, and the time between two updates.
PATIENCE = 2.0
INTERVAL = 0.2

_T = TypeVar("_T")
_WANTED = "progress must be a function that takes the steps and yields them back, such as tqdm"
_in_loop = ContextVar("in_loop", default=False)


def check_progress(progress: Progress) -> Progress:
    """Refuse what cannot be called, before any work is done."""
    if progress is not None and not callable(progress):
        raise ValueError(f"{_WANTED}; got a {type(progress).__name__}.")
    return progress


def track(steps: Sequence[_T], progress: Progress = None) -> Iterable[_T]:
    """Pass the steps of a loop through the caller's function, or else count them for a person.

    Only the outermost loop is counted, and only in a terminal or a notebook.
    """
    if (watch := check_progress(progress)) is None:
        return steps if len(steps) < 2 or _in_loop.get() else _outermost(_counted(steps))
    watched = watch(steps)
    if not isinstance(watched, Iterable):
        raise ValueError(f"{_WANTED}; this one returned a {type(watched).__name__}.")
    return _outermost(watched)


def _outermost(watched: Iterable[_T]) -> Iterator[_T]:
    before = _in_loop.get()
    _in_loop.set(True)
    try:
        yield from watched
    finally:
        _in_loop.set(before)


def _counted(steps: Sequence[_T]) -> Iterator[_T]:
    """Keep one line up to date once the loop has run for a while, and wipe it at the end."""
    due, line = monotonic() + PATIENCE, ""
    try:
        for number, step in enumerate(steps, start=1):
            if monotonic() >= due and _has_reader():
                due, line = monotonic() + INTERVAL, f"bayesdoc: step {number:,} of {len(steps):,}"
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
            yield step
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)


def _has_reader() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
