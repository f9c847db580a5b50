"""Open any file that a `to_json` wrote."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from bayesdoc.discriminants.classifier import BayesClassifier
from bayesdoc.saving.calibrators import read_calibrator
from bayesdoc.saving.document import KIND, read_parts
from bayesdoc.saving.heading import read_file
from bayesdoc.saving.linear import read_linear
from bayesdoc.saving.losses import read_loss
from bayesdoc.saving.models import MODELS, read_model
from bayesdoc.saving.strict_json import Node

Saved: TypeAlias = Any
"""A fitted model, a classifier, a `Calibrator` or a `Loss`. Only the text tells which."""

# With `BayesClassifier`, these are the only kinds that a file can build.
READERS: dict[str, Callable[[Node], Saved]] = {
    "Loss": read_loss,
    "Calibrator": read_calibrator,
    "LinearClassifier": read_linear,
    **{name: partial(read_model, name) for name in MODELS},
}


def from_json(text: str | bytes) -> Saved:
    """Open what any `to_json` wrote. Unlike a pickle, the text can run no code.

    Args:
        text: The JSON, as a string or as UTF-8 bytes. If it is damaged, too large or from a
            newer release, a ValueError says so.

    Returns:
        A fitted model, a classifier, a `Calibrator` or a `Loss`, of the class that was saved.

    Examples:
        >>> import bayesdoc as bd
        >>> model = bd.TextClassifier().fit(["silver", "spines"], ["salmon", "sea bass"])
        >>> bd.from_json(model.to_json()).predict(["It has spines"]).tolist()
        ['sea bass']
    """
    kind, version, body = read_file(text)
    if kind != KIND and kind not in READERS:
        raise ValueError(
            f"The JSON holds a {kind[:40]!r}, and this bayesdoc opens only {[KIND, *READERS]}. "
            "If a newer one saved it, upgrade with `pip install --upgrade bayesdoc`."
        )
    with np.errstate(all="ignore"):
        if kind == KIND:
            return BayesClassifier(**read_parts(body, version)._asdict())
        if version < 2:
            raise ValueError(f'A {kind} is not in version 1 of the format: write "version": 2.')
        return READERS[kind](body)
