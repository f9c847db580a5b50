"""Refuse matrices that memory is unlikely to hold, before any is made."""

from bayesdoc._core.limits import MOST_MATRIX_CELLS


def require_room(structure: str, n: int, d: int, n_classes: int) -> None:
    """Refuse covariances that memory is unlikely to hold."""
    matrices = {"shared": 1, "full": n_classes, "diagonal": 0}[structure]
    if matrices * d * min(n, d) > MOST_MATRIX_CELLS:
        raise ValueError(
            f"X has {d} features and y has {n_classes} classes, which needs over 4 GiB for the "
            "covariances. Use GaussianNB, or fewer features."
        )


def require_matrices(d: int, count: int, cure: str) -> None:
    """Refuse `count` matrices of shape (d, d), if memory is unlikely to hold them."""
    if count * d * d > MOST_MATRIX_CELLS:
        matrices = "A full matrix" if count == 1 else f"A stack of {count:,} full matrices"
        raise ValueError(f"{matrices} over {d:,} features needs more than 4 GiB. {cure}")
