import ast
import subprocess
import sys
from pathlib import Path

import bayesdoc as bd
from theme.derivations import definitions

SCRIPT = """
import sys, numpy
before = set(sys.modules)
import bayesdoc as bd
[getattr(bd, name) for name in bd.__all__]
bd.QDA().fit(*bd.datasets.iris())
loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
print(sorted(loaded - sys.stdlib_module_names - {"numpy"}))
"""


def test_only_numpy_and_the_standard_library_are_imported():
    root = Path(__file__).parents[1]
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=root, text=True)
    assert output.strip() == "['bayesdoc']"


def test_a_known_problem_is_drawn_without_the_estimators():
    script = "import sys, bayesdoc.plot.numbers; print(*sys.modules)"
    root = Path(__file__).parents[1]
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True).split()
    assert not {"bayesdoc.learning.base", "bayesdoc.evaluation.report"} & set(loaded)
    assert all(getattr(bd.plot, name).__name__.endswith(name) for name in bd.plot.__all__)


def test_editors_are_told_the_same_names_as_python():
    stub = {}
    exec(Path(bd.__file__).with_suffix(".pyi").read_text(), stub)
    assert sorted(stub["__all__"]) == sorted(bd.__all__)
    assert all(getattr(bd, name) is stub[name] for name in bd.__all__)


def test_no_documented_argument_is_typed_any():
    public = {*bd.__all__, *bd.plot.__all__, *bd.plot.numbers.__all__, "Learner", "Classifier"}
    vague = [
        f"{each.name}({argument.arg})"
        for each in definitions()
        if each.name.partition(".")[0] in public and "\nArgs:\n" in each.docstring
        for node in (each.node, *each.node.body)
        if isinstance(node, ast.FunctionDef) and (node is each.node or node.name == "__init__")
        for argument in (*node.args.args, *node.args.kwonlyargs)
        if argument.annotation and ast.unparse(argument.annotation) == "Any"
    ]
    assert vague == []
