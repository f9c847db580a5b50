"""The JSON form of each density: its type, and then the arguments of its constructor."""

from collections.abc import Callable
from typing import Any, NamedTuple

from bayesdoc._core.types import Array, Floats, Label
from bayesdoc.densities.base import Density, Foreign
from bayesdoc.densities.discrete import Bernoulli, Categorical
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.independent import Independent
from bayesdoc.densities.kernel_density import KernelDensity
from bayesdoc.densities.mixture import GaussianMixture
from bayesdoc.densities.multinomial import Multinomial, Presence
from bayesdoc.densities.one_parent import OneParent
from bayesdoc.densities.student import StudentT
from bayesdoc.densities.words import Words
from bayesdoc.saving.covariances import read_covariance
from bayesdoc.saving.strict_json import Node, write_labels


class Form(NamedTuple):
    """How one type is saved. As a rule, each key is an attribute and a constructor's argument.

    Attributes:
        kind: The type.
        keys: Its keys, in the order in which they are written.
        make: A function that takes the keys by name, if the constructor cannot.
        version: The version of the format that brought the type.
    """

    kind: type[Density]
    keys: tuple[str, ...]
    make: Callable[..., Density] | None = None
    version: int = 1


def version_of(density: Density) -> int:
    """Return the lowest version of the format that can hold a density."""
    own = [form.version for form in FORMS.values() if type(density) is form.kind]
    parts = density.parts if isinstance(density, Independent) else ()
    return max([1, *own, *map(version_of, parts)])


def write_density(density: Density, label: Label) -> dict[str, Any]:
    """Write the density of the class `label`. A subclass is refused, for it may act otherwise."""
    for name, form in FORMS.items():
        if type(density) is form.kind:
            return {"type": name} | {key: _write_key(density, key, label) for key in form.keys}
    kind = type(density.source if isinstance(density, Foreign) else density)
    raise ValueError(
        f"The density of class {label!r} cannot be saved. A {kind.__module__}.{kind.__qualname__} "
        f"has no JSON form. Only bayesdoc's own densities can be saved: {', '.join(FORMS)}. "
        "Use one of those, or pickle."
    )


def read_density(node: Node) -> Density:
    """Read a density. Only the types in the table can ever be built."""
    kind, keys, make, _ = FORMS[node["type"].choice(FORMS)]
    _, *arguments = _read_keys(node, "type", *keys)
    return node.build(make or kind, **dict(zip(keys, arguments, strict=True)))


def _write_key(density: Any, key: str, label: Label) -> Any:
    """Give the value of a key. Unless it is listed here, that is the attribute of the same name."""
    match key:
        case "cov":
            return density.factors
        case "scale":
            return density.gaussian.factors
        case "outcomes":
            return write_labels(density.outcomes, "outcome", f" of class {label!r}")
        case "cuts":
            return [None if own is None else own.tolist() for own in density.cuts]
        case "names":
            whose = f" of class {label!r}"
            return [
                own if own is None else write_labels(own, "name", whose) for own in density.names
            ]
        case "components":
            pairs = zip(density.weights.tolist(), density.components, strict=True)
            return [{"weight": w, "mean": p.mean, "cov": p.factors} for w, p in pairs]
        case "parts":
            pairs = zip(density.columns, density.parts, strict=True)
            return [{"columns": own, "density": write_density(p, label)} for own, p in pairs]
    return getattr(density, key)


def _read_keys(node: Node, *keys: str) -> list[Any]:
    return [READERS[key](child) for key, child in zip(keys, node.fields(*keys), strict=True)]


def _mixture(components: list[list[Any]]) -> GaussianMixture:
    weights, means, covs = ([component[i] for component in components] for i in range(3))
    return GaussianMixture(weights, means, covs)


def _categorical(outcomes: Array, p: Floats) -> Categorical:
    if p.shape != outcomes.shape:
        raise ValueError(f"p must be a list of {len(outcomes)} numbers, one for each outcome.")
    return Categorical.of(outcomes, p)


def _words(outcomes: Array, p: Floats) -> Words:
    _categorical(outcomes, p)  # for its checks
    return Words.of(outcomes, p)


def _independent(unseen: Any, parts: list[list[Any]]) -> Independent:
    return Independent([density for _, density in parts], [own for own, _ in parts], unseen)


# These names are part of the format, and stay even if a class is renamed.
FORMS = {
    "Gaussian": Form(Gaussian, ("mean", "cov")),
    "StudentT": Form(StudentT, ("dof", "mean", "scale")),
    "GaussianMixture": Form(GaussianMixture, ("components",), _mixture),
    "KernelDensity": Form(KernelDensity, ("bandwidth", "points", "weights")),
    "Bernoulli": Form(Bernoulli, ("p",)),
    "Categorical": Form(Categorical, ("outcomes", "p"), _categorical),
    "Multinomial": Form(Multinomial, ("p", "trials")),
    "Presence": Form(Presence, ("p", "threshold")),
    "Words": Form(Words, ("outcomes", "p"), _words),
    "Independent": Form(Independent, ("unseen", "parts"), _independent),
    "OneParent": Form(OneParent, ("cuts", "names", "p", "parents", "conditionals"), version=2),
}

# A key is read in the same way wherever it stands. The constructors check the rest.
READERS: dict[str, Callable[[Node], Any]] = {
    **dict.fromkeys(("type", "trials", "unseen"), lambda node: node.value),
    **dict.fromkeys(("dof", "weight"), Node.number),
    "mean": lambda node: node.numbers(0, 1).ravel(),
    **dict.fromkeys(("p", "bandwidth"), lambda node: node.numbers(0, 1)),
    **dict.fromkeys(("cov", "scale"), read_covariance),
    "weights": lambda node: node.numbers(1),
    **dict.fromkeys(("points", "conditionals"), lambda node: node.numbers(1, 2)),
    "threshold": lambda node: None if node.value is None else node.number(),
    "outcomes": Node.labels,
    **dict.fromkeys(("columns", "parents"), lambda node: [item.value for item in node.items()]),
    "cuts": lambda node: [None if own.value is None else own.numbers(1) for own in node.items()],
    "names": lambda node: [None if own.value is None else own.labels() for own in node.items()],
    "components": lambda node: [_read_keys(c, "weight", "mean", "cov") for c in node.items()],
    "parts": lambda node: [_read_keys(part, "columns", "density") for part in node.items()],
    "density": read_density,
}
