"""Set out a report's figures, for a terminal and for a notebook."""

from collections.abc import Sequence
from typing import NamedTuple

from bayesdoc._core.printing import html_table, html_text, text_table

Table = Sequence[Sequence[str]]


class Page(NamedTuple):
    """A title, a name with a figure and a note on each line, and perhaps a table."""

    title: str
    lines: Sequence[tuple[str, str, str]]
    table: Table | None = None

    def text(self) -> str:
        """Align the page for a terminal."""
        figures = text_table([line[:2] for line in self.lines]).split("\n")
        notes = (f"{start}  {line[2]}" for start, line in zip(figures, self.lines, strict=True))
        parts = [self.title, "\n".join(note.rstrip() for note in notes)]
        return "\n\n".join(parts + ([] if self.table is None else [text_table(self.table)]))

    def html(self) -> str:
        """Mark up the page, with every label escaped."""
        rows = "".join(
            f'<tr><th style="text-align:left">{html_text(name)}</th>'
            f'<td style="text-align:right">{html_text(figure)}</td>'
            f'<td style="text-align:left">{html_text(note)}</td></tr>'
            for name, figure, note in self.lines
        )
        body = f"<p>{html_text(self.title)}</p><table><tbody>{rows}</tbody></table>"
        table = "" if self.table is None else html_table(self.table)
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}{table}</div>'


def figure(value: float) -> str:
    """Write four digits, or a whole number in full."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0.0:.4g}"


def between(low: float, high: float, level: float) -> str:
    """Write an interval."""
    return f"{100 * level:.10g}% interval {figure(low)} to {figure(high)}"
