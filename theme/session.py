"""Run the examples of one page in order."""

import ast
import io
import warnings
from contextlib import redirect_stdout
from numbers import Integral, Real
from typing import Any


class Session:
    """The names that a page's examples share."""

    def __init__(self) -> None:
        self.names: dict[str, Any] = {"__name__": "__main__"}

    def run(self, code: str, *, raises: str | None = None, keep: bool = True) -> str:
        """Return what the code prints, and then the value of a last line that has one.

        A warning is an error. `raises` names the exception with which the code must end.
        Without `keep`, the names that the code binds are forgotten.
        """
        names = self.names if keep else dict(self.names)
        with redirect_stdout(io.StringIO()) as output, warnings.catch_warnings(action="error"):
            try:
                if (value := _execute(code, names)) is not None:
                    print(repr(value))
            except Exception as error:
                if type(error).__name__ != raises:
                    raise
                print(f"{raises}: {error}")
            else:
                if raises:
                    raise ValueError(f"The example should raise {raises}, and does not.")
        return output.getvalue().rstrip()

    def answer(self, code: str) -> object:
        """Return the value of the code's last line. What it prints and binds is forgotten."""
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="error"):
            return _execute(code, dict(self.names))

    def value(self, expression: str) -> str:
        """Return a value for use in a sentence. A float gets three significant digits."""
        with warnings.catch_warnings(action="error"):
            value = eval(expression, self.names)
        if isinstance(value, Real) and not isinstance(value, Integral):
            return f"{float(value):,.0f}" if abs(float(value)) >= 999.5 else f"{float(value):.3g}"
        return str(value)


def _execute(code: str, names: dict[str, Any]) -> object:
    """Run the code, and return the value of a last line that has one."""
    body = ast.parse(code).body
    last = body.pop() if body and isinstance(body[-1], ast.Expr) else None
    exec(compile(ast.Module(body, []), "<example>", "exec"), names)
    if isinstance(last, ast.Expr):
        return eval(compile(ast.Expression(last.value), "<example>", "eval"), names)
    return None
