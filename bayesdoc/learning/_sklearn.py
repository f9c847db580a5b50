"""Keep scikit-learn's contract. It is imported only in methods that it alone has reason to call."""

import importlib
import inspect
import sys
from types import SimpleNamespace
from typing import Any, Self, TypeVar

import numpy as np

from bayesdoc._core.types import Floats

_Model = TypeVar("_Model")

SMALLEST = float(np.finfo(np.float64).tiny)


def conversion_warning() -> type[Warning]:
    """Pick the category for input that had to be reshaped."""
    return getattr(sys.modules.get("sklearn.exceptions"), "DataConversionWarning", UserWarning)


class Conventions:
    """Arguments, tags and metadata routing, as scikit-learn's tools ask for them."""

    _estimator_type = "classifier"  # scikit-learn 1.5 reads this and `_more_tags`, and not the tags

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the arguments of the constructor."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Change arguments of the constructor, for the next `fit`."""
        known = self.get_params(deep=False)
        if unknown := sorted(params.keys() - known.keys()):
            raise ValueError(f"{type(self).__name__} takes any of {list(known)}, not {unknown}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        given = {name: repr(value) for name, value in self.get_params(deep=False).items()}
        changed = [f"{k}={v}" for k, v in given.items() if v != repr(defaults[k].default)]
        return f"{type(self).__name__}({', '.join(changed)})"

    def set_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether scikit-learn's metadata routing should pass weights to `fit`."""
        return self._request("fit", sample_weight)

    def set_partial_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether scikit-learn's metadata routing should pass weights to `partial_fit`."""
        return self._request("partial_fit", sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether scikit-learn's metadata routing should pass weights to `score`."""
        return self._request("score", sample_weight)

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn which methods take `sample_weight`, and which have asked for it."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if "_metadata_request" in vars(self):
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in (request.fit, request.partial_fit, request.score):
            method.add_request(param="sample_weight", alias=None)
        request.partial_fit.add_request(param="classes", alias=None)
        return request

    def __sklearn_is_fitted__(self) -> bool:
        return "estimate_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags, TransformerTags

        tags = Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            transformer_tags=TransformerTags() if hasattr(self, "transform") else None,
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(allow_nan=True),
        )
        self._adjust_tags(tags)
        return tags

    def _more_tags(self) -> dict[str, Any]:
        inputs = SimpleNamespace(allow_nan=True, positive_only=False)
        self._adjust_tags(SimpleNamespace(input_tags=inputs, classifier_tags=SimpleNamespace()))
        return {"allow_nan": inputs.allow_nan, "requires_positive_X": inputs.positive_only}

    def _adjust_tags(self, tags: Any) -> None:
        """Change, in place, the tags of a classifier of dense numbers that may be missing."""

    def _request(self, method: str, alias: bool | str | None) -> Self:
        request = self.get_metadata_routing()
        getattr(request, method).add_request(param="sample_weight", alias=alias)
        self._metadata_request: Any = request  # the name that `clone` carries over
        return self


def decision_scores(log_posteriors: Floats) -> Floats:
    """Put log posteriors of shape (n, K) in the form of scikit-learn's `decision_function`.

    Its tools refuse infinity, so an impossible class is put far below the least likely other.
    """
    possible = log_posteriors > -np.inf
    if not possible.all():
        least = log_posteriors.min(axis=1, where=possible, initial=0, keepdims=True)
        log_posteriors = np.where(possible, log_posteriors, least + np.log(SMALLEST))
    if log_posteriors.shape[1] == 2:
        return log_posteriors[:, 1] - log_posteriors[:, 0]
    return log_posteriors


def set_output(self: _Model, *, transform: str | None = None) -> _Model:
    """Have `transform` return a "pandas" or a "polars" frame, or by "default" an array."""
    if transform not in (None, "default", "pandas", "polars"):
        raise ValueError(f"transform must be 'default', 'pandas' or 'polars'; got {transform!r}.")
    if transform is not None:
        vars(self)["_sklearn_output_config"] = {"transform": transform}  # `clone` carries it over
    return self


def as_requested(model: Any, result: Floats, X: Any) -> Any:
    """Put what `transform` found in the container that `set_output` or scikit-learn asks for."""
    kind = vars(model).get("_sklearn_output_config", {}).get("transform")
    if kind is None and "sklearn" in sys.modules:
        kind = sys.modules["sklearn"].get_config()["transform_output"]
    if kind in (None, "default"):
        return result
    columns = dict(zip(model.get_feature_names_out(), result.T, strict=True))
    index = {"index": X.index} if kind == "pandas" and hasattr(X, "iloc") else {}
    return importlib.import_module(kind).DataFrame(columns, **index)
