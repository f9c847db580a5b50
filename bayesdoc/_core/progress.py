"""Show how far a long call has come."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from time import monotonic
from types import FrameType
from typing import TypeVar

from bayesdoc._core.types import Progress

# In seconds: how long a loop runs before its line appears, and the time between two updates.
PATIENCE = 2.0
INTERVAL = 0.2

_T = TypeVar("_T")
_WANTED = "progress must be a function that takes the steps and yields them back, such as tqdm"
# The `id` of each call that has a loop open. A flag would stay set if its loop were abandoned, as
# it is when a notebook keeps the traceback of an interrupted call.
_looping: set[int] = set()


def check_progress(progress: Progress) -> Progress:
    """Refuse what cannot be called, before any work is done."""
    if progress is not None and not callable(progress):
        raise ValueError(f"{_WANTED}; got a {type(progress).__name__}.")
    return progress


def track(steps: Sequence[_T], progress: Progress = None) -> Iterable[_T]:
    """Pass the steps of a loop through the caller's function, or else count them for a person.

    Only the outermost loop is counted, and only in the main thread of a terminal or a notebook.
    """
    if (watch := check_progress(progress)) is None and len(steps) < 2:
        return steps
    watched = steps if watch is None else watch(steps)
    if not isinstance(watched, Iterable):
        raise ValueError(f"{_WANTED}; this one returned a {type(watched).__name__}.")
    if _is_in_loop(caller := sys._getframe(1)):  # noqa: SLF001
        return watched
    return _outermost(_counted(steps) if watch is None else watched, id(caller))


def _is_in_loop(call: FrameType | None) -> bool:
    """Tell whether this call, or one that led to it, has a loop open."""
    while _looping and call is not None:
        if id(call) in _looping:
            return True
        call = call.f_back
    return False


def _outermost(watched: Iterable[_T], caller: int) -> Iterator[_T]:
    _looping.add(caller)
    try:
        yield from watched
    finally:
        _looping.discard(caller)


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
    """Tell whether a person would see the line. Workers, such as Dask's, would overwrite it."""
    threads = sys.modules.get("threading")
    if threads is not None and threads.current_thread() is not threads.main_thread():
        return False
    return "ipykernel" in sys.modules or bool(getattr(sys.stderr, "isatty", bool)())
