"""Refuse matrices that memory is unlikely to hold, before any is made."""

from bayesdoc._core.limits import MOST_MATRIX_CELLS


def require_matrices(d: int, count: int, cure: str) -> None:
    """Refuse `count` matrices of shape (d, d), if memory is unlikely to hold them."""
    if count * d * d > MOST_MATRIX_CELLS:
        matrices = "A full matrix" if count == 1 else f"A stack of {count:,} full matrices"
        raise ValueError(f"{matrices} over {d:,} features needs more than 4 GiB. {cure}")
