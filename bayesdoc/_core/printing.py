"""Write labels, numbers and equations, and lay out small tables whose first column holds labels."""

import html
import math
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from bayesdoc._core.types import Array, Floats

MOST_TERMS = 14  # of a polynomial, before its constant. A quadric in four features has so many.


def printable(label: object) -> str:
    """Write a label on one line, with control characters spelled out."""
    return "".join(
        repr(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") else c
        for c in str(label)
    )


def from_log(log_value: float) -> str:
    """Write exp(log_value) to four digits, even where no float can hold it."""
    if log_value == -math.inf or abs(log_value) < -math.log(sys.float_info.min):
        return f"{math.exp(log_value):.4g}"
    if abs(log_value) > 1e9:  # the logarithm no longer fixes the leading digits
        return f"exp({log_value:.4g})"
    power, fraction = divmod(log_value / math.log(10), 1)
    digits, carry = f"{10**fraction:.3e}".split("e")
    return f"{float(digits):g}e{int(power) + int(carry):+d}"


def polynomial(quadratic: Floats, linear: Floats, constant: float, names: Array | None) -> str:
    """Write xᵀAx + wᵀx + w₀ to six digits, such as "-0.75 x1^2 + 4 x2 - 14.0569"."""
    terms = list(islice(_terms(quadratic, linear, names), MOST_TERMS + 1))
    words = [_signed(*term) for term in terms[:MOST_TERMS]] + ["+ ..."] * (len(terms) > MOST_TERMS)
    if constant or not words:
        words.append(_signed(constant, ""))
    text = " ".join(words)
    return text[2:] if text[0] == "+" else f"-{text[2:]}"


def _terms(A: Floats, w: Floats, names: Array | None) -> Iterator[tuple[float, str]]:
    def symbol(j: int) -> str:
        if names is None:
            return "x" if len(w) == 1 else f"x{j + 1}"
        return name if (name := printable(names[j])).isidentifier() else f"[{name}]"

    if any(A.strides) or A[0, 0]:  # a linear function's zeros take no memory, and no time here
        roots = np.sqrt(abs(A.diagonal()))
        for i in range(len(w)):
            # A cross term that is this small beside its two squares is rounding, in any units.
            for j in (i + np.flatnonzero(abs(A[i, i:]) > 1e-12 * roots[i] * roots[i:])).tolist():
                product = f"{symbol(i)}^2" if i == j else f"{symbol(i)} {symbol(j)}"
                yield float(A[i, j]) * (1 if i == j else 2), product
    yield from ((float(w[j]), symbol(j)) for j in np.flatnonzero(w).tolist())


def _signed(weight: float, symbol: str) -> str:
    size = f"{abs(weight):.6g}"
    term = symbol if symbol and size == "1" else f"{size} {symbol}".rstrip()
    return f"{'-' if weight < 0 else '+'} {term}"


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """Align a header and its rows for a terminal."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        pads = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        numbers = [pad + cell for pad, cell in zip(pads[1:], row[1:], strict=True)]
        lines.append("  ".join([row[0] + pads[0], *numbers]).rstrip())
    return "\n".join(lines)


def html_table(rows: Sequence[Sequence[str]], bold: int | None = None) -> str:
    """Mark up a header and its rows, one of which may be bold."""
    body = "".join(_html_row(row, "td", i == bold) for i, row in enumerate(rows[1:]))
    return f"<table><thead>{_html_row(rows[0], 'th', False)}</thead><tbody>{body}</tbody></table>"


def html_text(text: str) -> str:
    """Escape text. Each $ stands in its own element, so that a notebook finds no maths."""
    return html.escape(text).replace("$", "<span>$</span>")


def _html_row(row: Sequence[str], tag: str, bold: bool) -> str:
    weight = ";font-weight:bold" if bold else ""
    cells = (
        f'<{tag} style="text-align:{"right" if j else "left"}{weight}">{html_text(cell)}</{tag}>'
        for j, cell in enumerate(row)
    )
    return f"<tr>{''.join(cells)}</tr>"


def _width(text: str) -> int:
    """Count terminal columns: two for a Chinese character, none for a combining mark."""
    visible = [c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf")]
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)
