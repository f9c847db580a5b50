"""The errors and warnings that have names of their own."""

import inspect
import sys
import warnings
from functools import cache
from typing import Any


class NotNumericError(ValueError, TypeError):
    """Something that should hold real numbers holds something else."""


class TooFewRowsError(ValueError):
    """The rows so far do not determine a model. `fit` fails, but `partial_fit` waits for more."""


class NotMergeableError(ValueError, AttributeError):
    """A model cannot learn from parts of the rows and get just what one fit would."""


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before it had learned a classifier."""

    def __reduce__(self) -> tuple[Any, ...]:
        return not_fitted, self.args


def not_fitted(message: str) -> NotFittedError:
    """Make the error, which is scikit-learn's own as well if that is loaded."""
    module = sys.modules.get("sklearn.exceptions")
    return (NotFittedError if module is None else _joined(module.NotFittedError))(message)


@cache
def _joined(theirs: type) -> type[NotFittedError]:
    return type("NotFittedError", (NotFittedError, theirs), {"__module__": __name__})


class ConvergenceWarning(UserWarning):
    """An iterative method stopped before it settled, so its result is only approximate."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Give a warning that points at the user's line, however deep the call that gives it."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("bayesdoc."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
