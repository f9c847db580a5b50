"""Check that the densities of several classes can be compared."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

from bayesdoc._core.inputs.vocabulary import Vocabulary
from bayesdoc.densities.base import Density, as_density
from bayesdoc.densities.gaussian import Gaussian


def read_densities(densities: Mapping[Any, Any]) -> tuple[Density, ...]:
    """Return the densities in class order, all reading the same codes for named outcomes."""
    if not isinstance(densities, Mapping) or len(densities) < 2:
        raise ValueError(
            "densities must be a dict of two or more classes, such as "
            "{'salmon': bd.Gaussian(4, 1), 'sea bass': bd.Gaussian(10, 1)}."
        )
    members = {label: as_density(p, f"densities[{label!r}]") for label, p in densities.items()}
    first_label, first = max(members.items(), key=lambda item: item[1].n_features > 0)
    wanted = first.feature_kinds(first.n_features or 1)
    for label, density in members.items():
        if density.n_features not in (0, first.n_features):
            raise ValueError(
                f"densities[{label!r}] has {density.n_features} features and "
                f"densities[{first_label!r}] has {first.n_features}: give every class the same."
            )
        if (kinds := density.feature_kinds(len(wanted))) != wanted:
            j = next(j for j, kind in enumerate(kinds) if kind != wanted[j])
            raise ValueError(
                f"densities[{label!r}] and densities[{first_label!r}] cannot be compared: "
                f"feature {j} is {kinds[j]} in one and {wanted[j]} in the other. "
                "Make it the same kind in every class."
            )
    ranks = {label: p.rank for label, p in members.items() if isinstance(p, Gaussian)}
    if len(set(ranks.values())) > 1:
        fewest, most = min(ranks, key=ranks.__getitem__), max(ranks, key=ranks.__getitem__)
        raise ValueError(
            f"densities[{fewest!r}] and densities[{most!r}] cannot be compared: the first comes "
            "from a fit that dropped directions in which no row varied. Take every class from "
            "one fit, or leave out the constant and duplicate columns."
        )
    vocabularies = [p.vocabulary for p in members.values() if p.vocabulary is not None]
    if all(vocabulary is first.vocabulary for vocabulary in vocabularies):
        return tuple(members.values())
    shared = reduce(Vocabulary.union, vocabularies)
    return tuple(density.recoded(shared) for density in members.values())
