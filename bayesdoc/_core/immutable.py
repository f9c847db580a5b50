"""A base for values that never change once made."""

from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np


class Immutable:
    """Refuses assignment, locks its arrays, and leaves its caches out of pickles."""

    def _set(self, **fields: Any) -> None:
        for value in fields.values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
        self.__dict__.update(fields)

    def _with(self, **fields: Any) -> Self:
        changed = copy(self)  # by __getstate__, so no cache is carried over
        changed.__setstate__(fields)
        return changed

    def __setattr__(self, name: str, value: object) -> None:
        cure = f"call .replace({name}=...)" if hasattr(self, "replace") else "make a new one"
        raise AttributeError(f"A {type(self).__name__} cannot be changed: {cure}.")

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.__dict__.items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**state)
