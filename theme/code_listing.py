"""A Griffe extension that lists an object's code without what the page already shows."""

import re
import subprocess
from textwrap import dedent
from typing import Any

import griffe
from ruff import find_ruff_bin  # type: ignore[import-untyped]

from theme.derivations import with_links

COLUMNS = 64
SHORT_LINES = 20
INTERNAL = "# For the library's other parts."


class CodeListing(griffe.Extension):
    """Store in `extra["book"]`, for templates, the `code` and if it is `derived` or `short`."""

    def on_function(self, *, func: griffe.Function, **kwargs: Any) -> None:
        _store(func, _listing(func, omit=_docstring_lines(func)))

    def on_class(self, *, cls: griffe.Class, **kwargs: Any) -> None:
        """A documented public method has its own listing, so the class's leaves it out."""
        _hide_internal_members(cls)
        omit = _docstring_lines(cls)
        for name, member in cls.members.items():
            if not isinstance(member, griffe.Object) or member.docstring is None:
                continue
            if name == "__init__" or member.is_attribute:
                omit |= _docstring_lines(member)
            elif not name.startswith("_"):
                omit |= _lines(member)
        code = _listing(cls, omit)
        _store(cls, "" if code.endswith(":") else code)


def _hide_internal_members(cls: griffe.Class) -> None:
    """What follows the comment `INTERNAL` in a class is not for users, so it gets no entry."""
    lines = [line.strip() for line in cls.lines]
    if INTERNAL in lines:
        start = (cls.lineno or 0) + lines.index(INTERNAL)
        for name, member in list(cls.members.items()):
            if isinstance(member, griffe.Object) and (member.lineno or 0) > start:
                cls.del_member(name)


def _store(obj: griffe.Object, code: str) -> None:
    derived = bool(code and obj.docstring and "\nDerivation:\n" in obj.docstring.value)
    if obj.docstring:
        obj.docstring.value = with_links(obj.docstring.value)
    obj.extra["book"] |= {
        "code": _narrow(code) if derived else code,
        "derived": derived,
        "short": obj.is_function and code.count("\n") < SHORT_LINES,
    }


def _comment_first(line: str) -> str:
    """Put the comment of a line that must be broken above it, and not after its last bracket."""
    found = re.fullmatch(r"( *)([^ )\]#][^#]*)  (# .*)", line)
    if found is None or len(line) <= COLUMNS:
        return line
    return f"{found[1]}{found[3]}\n{found[1]}{found[2]}"


def _narrow(code: str) -> str:
    """Break the lines again, to fit beside a derivation."""
    code = "\n".join(map(_comment_first, code.split("\n")))
    command = [find_ruff_bin(), "format", "--isolated", f"--line-length={COLUMNS}", "-"]
    done = subprocess.run(command, input=code, capture_output=True, encoding="utf-8", check=True)
    return done.stdout.strip()


def _lines(part: griffe.Object | griffe.Docstring) -> set[int]:
    # Generated members, such as a dataclass's __init__, are on no line.
    return set(range(part.lineno, part.endlineno + 1)) if part.lineno and part.endlineno else set()


def _docstring_lines(obj: griffe.Object) -> set[int]:
    return _lines(obj.docstring) if obj.docstring else set()


def _listing(obj: griffe.Object, omit: set[int]) -> str:
    kept = (line for number, line in enumerate(obj.lines, obj.lineno or 0) if number not in omit)
    return re.sub(r"\n{3,}", "\n\n", dedent("\n".join(kept))).strip()
