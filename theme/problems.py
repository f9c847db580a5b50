"""The box that checks a reader's answer. theme/assets/problems.ts does the checking.

The page holds only a checksum of the answer. That keeps it from the eye, though not from a reader
who tries every number.
"""

import math
import zlib
from numbers import Real

# An answer such as 0.3125 may be rounded either way.
_TIE = 1e-6


def checksum(number: float) -> int:
    """The CRC-32 of a number's three significant digits, written as in "2.50e-1"."""
    digits, exponent = f"{number + 0.0:.2e}".split("e")
    return zlib.crc32(f"{digits}e{int(exponent):+d}".encode())


def accepted(answer: object) -> list[int]:
    """The checksums of the right answers."""
    if not isinstance(answer, Real) or not math.isfinite(answer):
        raise ValueError(f"A check must end with one finite number, not {answer!r}.")
    return sorted({checksum(float(answer) * (1 + shift)) for shift in (-_TIE, _TIE)})


def answer_box(answer: object) -> str:
    """The form stays hidden until a script can work it."""
    return (
        f'<form class="check" data-accepted="{" ".join(map(str, accepted(answer)))}" '
        "data-search-exclude hidden><label>Your answer "
        '<input autocomplete="off" autocapitalize="off" spellcheck="false" size="10"></label>'
        '<button>Check</button><span role="status">Give three significant digits.</span></form>'
    )
