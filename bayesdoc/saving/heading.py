"""What every file has: the name of its kind, its version, and any parts that it shares."""

from typing import Any

from bayesdoc.saving.covariances import with_shared_parts
from bayesdoc.saving.strict_json import Node, parse, render

PREFIX = "bayesdoc."
VERSION = 2  # the newest that can be read


def write_file(kind: str, body: dict[str, Any], version: int = 2) -> str:
    """Write JSON. The `version` is the lowest that knows every key of the body."""
    return render(with_shared_parts({"format": PREFIX + kind, "version": version} | body))


def read_file(text: object) -> tuple[str, int, Node]:
    """Return the kind, the version and the body."""
    top = parse(text)
    name = top.value.get("format") if isinstance(top.value, dict) else None
    if not isinstance(name, str) or not name.startswith(PREFIX):
        raise ValueError(
            "The JSON is not a saved classifier, model, calibrator or loss. Each of those is an "
            'object with a "format", such as "bayesdoc.BayesClassifier".'
        )
    version = top["version"]
    if type(version.value) is not int or version.value < 1:
        raise version.expected("a whole number, 1 or more")
    if version.value > VERSION:
        raise ValueError(
            f"The JSON is in version {version.value} of the format, and this bayesdoc reads up "
            f"to version {VERSION}: upgrade it with `pip install --upgrade bayesdoc`."
        )
    top.built["shared"] = top["shared"].value
    return name.removeprefix(PREFIX), version.value, top.without("format", "version", "shared")
