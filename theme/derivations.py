"""Find the functions that hold a formula, and the calls that say they are computed by them."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from theme.formulas import NAME, ROOT

_COMPUTED_BY = re.compile(r"^Computed by:\n(?:    .*\n?)+", re.MULTILINE)
_CODE = re.compile(r"`([\w.]+)`")


@dataclass(frozen=True)
class Definition:
    """A function, class or method of the library. A method's `name` is "Class.method"."""

    module: str
    name: str
    docstring: str
    node: ast.FunctionDef | ast.ClassDef

    @property
    def computed_by(self) -> list[str]:
        """The names in the docstring's "Computed by:" section."""
        section = _COMPUTED_BY.search(self.docstring)
        return _CODE.findall(section[0]) if section else []


def definitions() -> Iterator[Definition]:
    """Yield everything in the library that has a docstring."""
    for path in sorted(ROOT.glob("bayesdoc/**/*.py")):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        yield from _within(ast.parse(path.read_bytes()), module, "")


def _within(parent: ast.Module | ast.ClassDef, module: str, prefix: str) -> Iterator[Definition]:
    for node in parent.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and (text := ast.get_docstring(node)):
            yield Definition(module, prefix + node.name, text, node)
        if isinstance(node, ast.ClassDef):
            yield from _within(node, module, f"{node.name}.")


@cache
def derived() -> dict[str, Definition]:
    """Map each name whose docstring has a derivation or a named formula to its definition."""
    return {
        each.name: each
        for each in definitions()
        if "\nDerivation:\n" in each.docstring or NAME.search(each.docstring)
    }


def with_links(docstring: str) -> str:
    """Link each name under "Computed by:" to its formula, which some page must then show."""

    def link(name: re.Match[str]) -> str:
        return f"[{name[0]}][{derived()[name[1]].module}.{name[1]}]"

    return _COMPUTED_BY.sub(lambda section: _CODE.sub(link, section[0]), docstring)
