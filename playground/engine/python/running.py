"""Run code as a notebook's cell is run. playground/view/python/runner.ts describes the answer."""

import ast
import io
import linecache
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from playground.engine.limits import MOST_CHARACTERS
from playground.engine.python.drawing import drawing

CUT = f"\n[Only the first {MOST_CHARACTERS:,} characters are shown.]\n"

_PROMPT_WRITES = 400
_PAUSE = 0.1


class _Output(io.TextIOBase):
    """Keep what is printed, up to the cap, and pass it on: at once at first, then in batches."""

    def __init__(self, emit: Callable[[str], None]) -> None:
        self.text, self.emit = "", emit
        self._sent, self._writes, self._due = 0, 0, 0.0

    def write(self, text: str) -> int:
        if len(self.text) <= MOST_CHARACTERS:
            self.text = _capped(self.text + text)
            self._writes += 1
            full = len(self.text) > MOST_CHARACTERS
            if full or self._writes < _PROMPT_WRITES or time.monotonic() > self._due:
                self.emit(self.text[self._sent :])
                self._sent, self._due = len(self.text), time.monotonic() + _PAUSE
        return len(text)


class _Errors(io.TextIOBase):
    """Act as a terminal, so that the library counts its steps. A count is shown and not kept."""

    def __init__(self, output: _Output) -> None:
        self._output = output

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if text.startswith("\r") and "\n" not in text:
            self._output.emit(text)
            return len(text)
        return self._output.write(text)


def run(
    request: dict[str, Any], emit: Callable[[str], None] = lambda _: None, data: bytes | None = None
) -> dict[str, Any]:
    """Run `code` in a fresh namespace, after the code `before`, whose output is not shown.

    `data` is saved under the name `file` for the code to open, and no later run can read it.
    """
    output, namespace = _Output(emit), {"__name__": "__main__"}
    answer: dict[str, Any] = {"value": None, "error": None, "drawing": None}
    file = None
    if data is not None:
        file = Path(request["file"]).resolve()
        file.write_bytes(data)
    keyboard, sys.stdin = sys.stdin, io.StringIO()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default")
            _evaluate(
                request.get("before") or "", "<earlier code>", namespace, _Output(lambda _: None)
            )
            value = _evaluate(request["code"], "<your code>", namespace, output)
            if value is not None:
                answer |= {"value": _capped(repr(value)), "drawing": drawing(value)}
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code:
            answer["error"] = _traceback(error)
    finally:
        sys.stdin = keyboard
        if file is not None:
            file.unlink(missing_ok=True)
    return answer | {"output": output.text}


def _evaluate(code: str, name: str, namespace: dict[str, Any], output: Any) -> Any:
    """Return the value of the last statement, if that is an expression."""
    linecache.cache[name] = (len(code), None, [f"{line}\n" for line in code.split("\n")], name)
    errors: Any = _Errors(output)
    with redirect_stdout(output), redirect_stderr(errors):
        tree = compile(code, name, "exec", ast.PyCF_ONLY_AST)
        assert isinstance(tree, ast.Module)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, name, "exec"), namespace)
        if isinstance(last, ast.Expr):
            return eval(compile(ast.Expression(last.value), name, "eval"), namespace)
    return None


def _traceback(error: BaseException) -> str:
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    return _capped("".join(traceback.format_exception(type(error), error, frames)))


def _capped(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + CUT
