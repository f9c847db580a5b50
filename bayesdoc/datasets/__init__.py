"""One known problem and some small real tables, for examples and exercises."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bayesdoc._core.types import Array, Floats
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.discriminants.classifier import BayesClassifier

__all__ = ["Dataset", "breast_cancer", "digits", "fish", "iris", "wine"]


@dataclass(frozen=True, eq=False)
class Dataset:
    """A labelled table. It unpacks as `X, y`.

    Attributes:
        X: The measurements, of shape (n, d).
        y: The class of each row, of shape (n,).
        features: The name of each column.
        credit: Who made the data, and where it is published.
        licence: The terms on which it may be used.
    """

    X: Floats
    y: Array
    features: list[str]
    credit: str
    licence: str = "CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/)"

    def __iter__(self) -> Iterator[Array]:
        return iter((self.X, self.y))


def fish() -> BayesClassifier:
    """Return the running example: salmon $N(4, 1)$ and sea bass $N(10, 1)$, equally common.

    Examples:
        >>> import bayesdoc as bd
        >>> bd.datasets.fish().predict(5.5)
        'salmon'
    """
    return BayesClassifier({"salmon": Gaussian(4, 1), "sea bass": Gaussian(10, 1)})


def digits() -> Dataset:
    """Return 1,797 handwritten digits, each an image of 8 by 8 pixels.

    A row of `X` holds one image, line by line from the top. A pixel is the amount of ink, from 0 to
    16. The classes are the integers 0 to 9.

    The data are the test set of E. Alpaydin and C. Kaynak (1998), published by the UCI Machine
    Learning Repository (doi:10.24432/C50P49) under CC BY 4.0.

    Examples:
        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.digits()
        >>> X.reshape(-1, 8, 8).shape, y[:3].tolist()
        ((1797, 8, 8), [0, 1, 2])
    """
    title = "Optical Recognition of Handwritten Digits"
    data = _load("digits", f"E. Alpaydin and C. Kaynak (1998). {title}. UCI, doi:10.24432/C50P49.")
    return replace(data, y=data.y.astype(np.int64))


def iris() -> Dataset:
    """Return four measurements, in centimetres, of 150 irises of three species.

    The data are from R. A. Fisher (1936), published by the UCI Machine Learning Repository
    (doi:10.24432/C56C76) under CC BY 4.0. Two rows in which UCI's original file departs from
    Fisher's paper follow the paper, as in R and scikit-learn.

    Examples:
        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.iris()
        >>> X.shape, str(y[0])
        ((150, 4), 'setosa')
    """
    return _load("iris", "R. A. Fisher (1936). Iris. UCI, doi:10.24432/C56C76.")


def wine() -> Dataset:
    """Return 13 chemical measurements of 178 Italian wines from three cultivars.

    The data are from S. Aeberhard and M. Forina (1992), published by the UCI Machine Learning
    Repository (doi:10.24432/C5PC7J) under CC BY 4.0. The classes 1, 2 and 3 are written here as
    "cultivar 1" and so on.

    Examples:
        >>> import bayesdoc as bd
        >>> bd.datasets.wine().features[:2]
        ['alcohol', 'malic acid']
    """
    return _load("wine", "S. Aeberhard and M. Forina (1992). Wine. UCI, doi:10.24432/C5PC7J.")


def breast_cancer() -> Dataset:
    """Return 30 measurements of the cell nuclei in 569 breast masses, benign or malignant.

    The data are from W. H. Wolberg, W. N. Street and O. L. Mangasarian (1995), published by the
    UCI Machine Learning Repository (doi:10.24432/C5DW2B) under CC BY 4.0. Ten properties were
    measured on each nucleus in an image. A row holds their means, their standard errors, and their
    "worst" values, which are the means of the three largest.

    Examples:
        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.breast_cancer()
        >>> X.shape, int((y == "malignant").sum())
        ((569, 30), 212)
    """
    return _load(
        "breast_cancer",
        "W. H. Wolberg, W. N. Street and O. L. Mangasarian (1995). "
        "Breast Cancer Wisconsin (Diagnostic). UCI, doi:10.24432/C5DW2B.",
    )


def _load(name: str, credit: str) -> Dataset:
    from importlib.resources import files  # slow to import, and seldom needed

    text = files(__name__).joinpath(f"{name}.csv").read_text(encoding="utf-8")
    header, *rows = csv.reader(text.splitlines())
    X = np.array([row[:-1] for row in rows], dtype=np.float64)
    return Dataset(X, np.array([row[-1] for row in rows]), header[:-1], credit)
