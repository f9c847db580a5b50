"""A model fitted to a table: a built-in one, clicked points, or the reader's file."""

from playground.engine.data.exports import decisions, model_file, rows, score_rows
from playground.engine.data.labelling import relabel
from playground.engine.data.panels import picture
from playground.engine.data.saving import accepts, read, write
from playground.engine.data.tables import keep

__all__ = [
    "accepts",
    "decisions",
    "keep",
    "model_file",
    "picture",
    "read",
    "relabel",
    "rows",
    "score_rows",
    "write",
]

PAINTED = ("picture",)
