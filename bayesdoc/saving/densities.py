"""The JSON form of each density: its type, and then the arguments of its constructor."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bayesdoc._core.inputs.labels import distinct_labels, to_list
from bayesdoc.densities._foreign import Foreign
from bayesdoc.densities.base import Density
from bayesdoc.densities.discrete import Bernoulli, Categorical
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.independent import Independent
from bayesdoc.densities.kernel_density import KernelDensity
from bayesdoc.densities.mixture import GaussianMixture
from bayesdoc.densities.multinomial import Multinomial, Presence
from bayesdoc.densities.student import StudentT
from bayesdoc.saving.covariances import Reader, Writer
from bayesdoc.saving.values import Node, as_saved, read_labels, write_labels

Fields = dict[str, Any]


def write_density(density: Density, writer: Writer) -> Fields:
    """Write a density of exactly one of the library's types. A subclass may act otherwise."""
    for name, form in FORMS.items():
        if type(density) is form.kind:
            fields = {"type": name}
            form.write(density, fields, writer)
            return fields
    kind = type(density.source if isinstance(density, Foreign) else density)
    raise ValueError(
        f"A {kind.__module__}.{kind.__qualname__} has no JSON form. Only bayesdoc's own densities "
        f"can be saved: {', '.join(FORMS)}."
    )


def read_density(node: Node, reader: Reader) -> Density:
    """Read a density. Only the types in the table can ever be built."""
    name = node["type"]
    if not isinstance(name.value, str) or name.value not in FORMS:
        raise name.expected(f"one of {list(FORMS)} (a newer bayesdoc may know more)")
    return FORMS[name.value].read(node, reader)


def _write_gaussian(density: Gaussian, fields: Fields, writer: Writer) -> None:
    writer.put_gaussian(fields, density)


def _read_gaussian(node: Node, reader: Reader) -> Gaussian:
    _, mean, cov = node.fields("type", "mean", "cov")
    return reader.gaussian(mean, cov)


def _write_student(density: StudentT, fields: Fields, writer: Writer) -> None:
    fields["dof"] = density.dof
    writer.put_gaussian(fields, density.gaussian, "scale")


def _read_student(node: Node, reader: Reader) -> StudentT:
    _, dof, mean, scale = node.fields("type", "dof", "mean", "scale")
    shape = reader.gaussian(mean, scale)
    return node.build(StudentT, shape.mean, shape.factors, dof.number())


def _write_mixture(density: GaussianMixture, fields: Fields, writer: Writer) -> None:
    fields["components"] = [{"weight": weight} for weight in density.weights.tolist()]
    for entry, part in zip(fields["components"], density.components, strict=True):
        writer.put_gaussian(entry, part)


def _read_mixture(node: Node, reader: Reader) -> GaussianMixture:
    _, components = node.fields("type", "components")
    entries = [entry.fields("weight", "mean", "cov") for entry in components.items()]
    weights = np.array([weight.number() for weight, _, _ in entries])
    parts = tuple(reader.gaussian(mean, cov) for _, mean, cov in entries)
    # The constructor checks the weights and means. The covariances are factored already.
    density = node.build(GaussianMixture, weights, [p.mean for p in parts], [1] * len(parts))
    return density._with(weights=as_saved(weights, density.weights), components=parts)


def _write_kernel(density: KernelDensity, fields: Fields, writer: Writer) -> None:
    fields |= {key: getattr(density, key).tolist() for key in ("bandwidth", "points", "weights")}


def _read_kernel(node: Node, reader: Reader) -> KernelDensity:
    _, bandwidth, points, weights = node.fields("type", "bandwidth", "points", "weights")
    shares = weights.numbers(1)
    density = node.build(KernelDensity, points.numbers(1, 2), bandwidth.numbers(0, 1), shares)
    return density._with(weights=as_saved(shares, density.weights))


def _write_bernoulli(density: Bernoulli, fields: Fields, writer: Writer) -> None:
    fields["p"] = density.p.tolist()


def _read_bernoulli(node: Node, reader: Reader) -> Bernoulli:
    _, p = node.fields("type", "p")
    return node.build(Bernoulli, p.numbers(0, 1))


def _write_categorical(density: Categorical, fields: Fields, writer: Writer) -> None:
    fields |= {"outcomes": write_labels(density.outcomes, "outcome"), "p": density.p.tolist()}


def _read_categorical(node: Node, reader: Reader) -> Categorical:
    _, outcomes, p = node.fields("type", "outcomes", "p")
    names = to_list(node.build(distinct_labels, read_labels(outcomes), "outcomes"))
    chances = p.numbers(1)
    if len(chances) != len(names):
        raise p.expected(f"{len(names)} numbers, one for each outcome")
    density = node.build(Categorical, dict(zip(names, chances.tolist(), strict=True)))
    return density._with(p=as_saved(chances, density.p))


def _write_multinomial(density: Multinomial, fields: Fields, writer: Writer) -> None:
    fields |= {"p": density.p.tolist(), "trials": density.trials}


def _read_multinomial(node: Node, reader: Reader) -> Multinomial:
    _, p, trials = node.fields("type", "p", "trials")
    shares = p.numbers(1)
    if trials.value is not None:
        trials.number()  # which refuses an integer too large for a float
    density = node.build(Multinomial, shares, trials.value)
    return density._with(p=as_saved(shares, density.p))


def _write_presence(density: Presence, fields: Fields, writer: Writer) -> None:
    fields |= {"p": density.p.tolist(), "threshold": density.threshold}


def _read_presence(node: Node, reader: Reader) -> Presence:
    _, p, threshold = node.fields("type", "p", "threshold")
    level = None if threshold.value is None else threshold.number()
    return node.build(Presence, p.numbers(0, 1), level)


def _write_independent(density: Independent, fields: Fields, writer: Writer) -> None:
    fields["unseen"] = density.unseen
    fields["parts"] = [
        {"columns": list(columns), "density": write_density(part, writer)}
        for part, columns in zip(density.parts, density.columns, strict=True)
    ]


def _read_independent(node: Node, reader: Reader) -> Independent:
    _, unseen, parts = node.fields("type", "unseen", "parts")
    entries = [part.fields("columns", "density") for part in parts.items()]
    columns = [[column.value for column in own.items()] for own, _ in entries]
    members = [read_density(density, reader) for _, density in entries]
    return node.build(Independent, members, columns, unseen.value)


class Form(NamedTuple):
    """How one type of density is written and read."""

    kind: type[Density]
    write: Callable[[Any, Fields, Writer], None]
    read: Callable[[Node, Reader], Density]


# These names are part of the format, and stay even if a class is renamed.
FORMS = {
    "Gaussian": Form(Gaussian, _write_gaussian, _read_gaussian),
    "StudentT": Form(StudentT, _write_student, _read_student),
    "GaussianMixture": Form(GaussianMixture, _write_mixture, _read_mixture),
    "KernelDensity": Form(KernelDensity, _write_kernel, _read_kernel),
    "Bernoulli": Form(Bernoulli, _write_bernoulli, _read_bernoulli),
    "Categorical": Form(Categorical, _write_categorical, _read_categorical),
    "Multinomial": Form(Multinomial, _write_multinomial, _read_multinomial),
    "Presence": Form(Presence, _write_presence, _read_presence),
    "Independent": Form(Independent, _write_independent, _read_independent),
}
