"""Turn a doctest into a program, for the reader to run in the page or to copy."""

import ast
import doctest
from textwrap import indent

_HANDLER = 'except Exception as error:\n    print(f"{type(error).__name__}: {error}")'


def script(transcript: str) -> str:
    """A program that prints what the doctest shows. Only an error in its last line ends it."""
    examples = doctest.DocTestParser().get_examples(transcript)
    lines = []
    for example in examples:
        source = example.source.rstrip()
        if example.exc_msg and example is not examples[-1]:
            lines.append(f"try:\n{indent(source, '    ')}\n{_HANDLER}")
        elif example.want and not example.exc_msg:
            lines.append(_printing(source, example.want))
        else:
            lines.append(source)
    return "\n".join(lines)


def groundwork(transcript: str) -> list[str]:
    """The statements that a later doctest may build on: those that neither print nor fail."""
    return [
        example.source.rstrip()
        for example in doctest.DocTestParser().get_examples(transcript)
        if not example.want or not (example.exc_msg or "print(" in example.source)
    ]


def _printing(source: str, shown: str) -> str:
    match ast.parse(source).body:
        case [ast.Expr(ast.Call(ast.Name("print")))]:
            return source
        case [ast.Expr(value) as statement]:
            written = ast.get_source_segment(source, statement) or source
            expression = f"({written})" if isinstance(value, ast.Tuple) else written
            printed = expression if _prints_as_shown(shown) else f"repr({expression})"
            return source.replace(written, f"print({printed})", 1)
    return source


def _prints_as_shown(shown: str) -> bool:
    """A plain number, list, tuple or dict prints as its `repr`. An array or a string does not."""
    try:
        return not isinstance(ast.literal_eval(shown), str)
    except (SyntaxError, ValueError):
        return False
