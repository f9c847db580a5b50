"""Which examples a browser can run, and what the others need."""

import ast
import builtins
import sys

IN_BROWSER = (sys.stdlib_module_names | {"bayesdoc", "numpy"}) - {
    "concurrent",
    "multiprocessing",
    "subprocess",
    "threading",
}
_TITLES = {
    "dask": "Dask",
    "matplotlib": "Matplotlib",
    "polars": "Polars",
    "scipy": "SciPy",
    "sklearn": "scikit-learn",
    "sympy": "SymPy",
}
_UNKNOWN = frozenset({"code that is not shown"})


class Liveness:
    """Follows a run of examples that share their names. A browser runs only the live ones."""

    def __init__(self) -> None:
        self._needs = dict.fromkeys(dir(builtins), frozenset[str]())

    def needs(self, code: str) -> frozenset[str]:
        """Return what a browser lacks for the next example, and for those that it builds on."""
        nodes = list(ast.walk(ast.parse(code)))
        read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        bound = {name for node in nodes for name in _bound(node)}
        local = {node.arg for node in nodes if isinstance(node, ast.arg)}
        needs = frozenset(_TITLES.get(name, name) for node in nodes for name in _packages(node))
        needs = needs.union(*(self._needs.get(name, _UNKNOWN) for name in read - bound - local))
        if needs:
            # Importing again what a live example has imported changes nothing.
            imported = {n for node in nodes if isinstance(node, ast.alias) for n in _bound(node)}
            bound -= imported & self._needs.keys()
            bound |= {name for node in nodes for name in _changed(node)}
        self._needs |= dict.fromkeys(bound, needs)
        return needs


def excuse(needs: frozenset[str]) -> str:
    """Tell the reader why an example has no button."""
    *others, last = sorted(needs, key=str.lower)
    names = f"{', '.join(others)} and {last}" if others else last
    return f"This example needs {names}, so it cannot run in the page."


def _packages(node: ast.AST) -> set[str]:
    """The packages that a node uses and a browser lacks."""
    match node:
        case ast.Import(names):
            return {_package(alias.name) for alias in names} - IN_BROWSER
        case ast.ImportFrom(str(module), names):
            return {_package(f"{module}.{alias.name}") for alias in names} - IN_BROWSER
        case ast.Call(ast.Attribute(ast.Attribute(attr="plot"))):
            return {"matplotlib"}
    return set()


def _package(name: str) -> str:
    """Drawing needs Matplotlib, but the numbers behind a picture do not."""
    draws = name.startswith("bayesdoc.plot") and not name.startswith("bayesdoc.plot.numbers")
    return "matplotlib" if draws else name.partition(".")[0]


def _bound(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.ExceptHandler(name=str(name)):
            return [name]
        case ast.alias(name, alias):
            return [alias or name.partition(".")[0]]
    return []


def _changed(node: ast.AST) -> list[str]:
    match node:
        case ast.Subscript(ast.Name(name), ctx=ast.Store()):
            return [name]
        case ast.Attribute(ast.Name(name), "fit" | "partial_fit" | "append" | "update"):
            return [name]
    return []
