"""A Markdown extension that runs a page's Python, and puts in what it prints and draws.

docs/contributing.md describes what an author writes.
"""

import base64
import json
import re
import zlib
from html import escape
from itertools import count
from textwrap import dedent, indent

from markdown import Extension, Markdown
from markdown.preprocessors import Preprocessor
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from playground.engine.limits import SCENE_FORMAT, SCENE_VERSION
from theme import doctests, problems, sliders
from theme.blocks import HEADER, PIECE, Figure, read_figure
from theme.liveness import Liveness, excuse
from theme.session import Session

_BEFORE_FENCES = 28
_SCOPES = count()


def listing(code: str, language: str = "python") -> str:
    """Python, highlighted as the theme does it."""
    formatter = HtmlFormatter(cssclass="highlight", wrapcode=True)
    return highlight(code, get_lexer_by_name(language), formatter).strip()


class _Scope:
    """Examples that share their names. theme/assets/live.ts reads the marks that it gives them."""

    def __init__(self) -> None:
        self.id = next(_SCOPES)
        self.liveness = Liveness()
        self.live: list[str] = []
        self.last_is_live = False

    def example(self, content: str, code: str, raises: bool, marks: str = "") -> str:
        marks += " data-raises" if raises else ""
        needs = self.liveness.needs(code)
        self.last_is_live = not needs
        if needs:
            content += f'<p class="example-note" data-search-exclude>{excuse(needs)}</p>'
        else:
            marks += f' data-scope="{self.id}" data-code="{escape(code.strip())}"'
            self.live += [] if raises else [code]
        return f'<div class="example"{marks}>{content}</div>'


class _Page:
    def __init__(self, md: Markdown) -> None:
        self.stash = md.htmlStash.store
        self.session = Session()
        self.examples, self.doctests = _Scope(), _Scope()
        self.groundwork: list[str] = []
        self.figures = 0

    def replace(self, piece: re.Match[str]) -> str:
        try:
            if piece["expression"]:
                return self.session.value(piece["expression"])
            if piece["example"]:
                return self._scene()
            if (piece["header"] or "").split()[:1] in (["python"], ["pycon"]):
                blocks = self._block(piece["header"].strip(), dedent(piece["code"]))
                return indent("\n" + "\n\n".join(blocks) + "\n", piece["margin"])
        except Exception as error:
            raise ValueError(f"{type(error).__name__}: {error}\n\nin\n\n{piece[0]}") from error
        return piece[0]

    def _block(self, header: str, code: str) -> list[str]:
        if header == "pycon":
            return self._doctest(code)
        options = HEADER.fullmatch(header)
        if not options:
            raise ValueError('After "python", a fence takes figure, check or raises="Name".')
        if options["figure"]:
            return self._figure(read_figure(code))
        if options["check"]:
            return [self.stash(problems.answer_box(self.session.answer(code)))]
        return self._example(code, options["raises"])

    def _example(self, code: str, raises: str | None) -> list[str]:
        output = self.session.run(code, raises=raises)
        shown = f'<pre class="output" data-search-exclude><samp>{escape(output)}</samp></pre>'
        content = listing(code) + (output and shown)
        return [self.stash(self.examples.example(content, code, bool(raises)))]

    def _doctest(self, transcript: str) -> list[str]:
        """The tests run these, and compare their output."""
        raises = "\nTraceback (most recent call last):" in transcript.rpartition(">>> ")[2]
        code = doctests.script(transcript)
        whole = "\n".join([*self.groundwork, code])
        self.groundwork += doctests.groundwork(transcript)
        # Material's copy button takes this attribute in place of the text.
        copy = f' data-copy="{escape(whole)}"'
        return [self.stash(self.doctests.example(listing(transcript, "pycon"), code, raises, copy))]

    def _figure(self, figure: Figure) -> list[str]:
        # Matplotlib takes a second to import, and many pages have no need of it.
        from theme import figures

        def draw(code: str) -> str:
            with figures.drawing(salt=str(self.figures)) as pictures:
                self.session.run(code, keep=False)
            return "".join(pictures)

        self.figures += 1
        if slider := figure.slider:
            frames = [draw(figure.code(k)) for k in range(len(slider.values))]
            picture, control = frames[slider.start], sliders.control(slider, frames)
        else:
            picture, control = draw(figure.code()), ""
        style = f"<style>{figures.palette()}</style>" if self.figures == 1 else ""
        opening = (
            f'<figure class="plot">{style}<div role="img" aria-label="{escape(figure.alt)}">'
            f"{picture}</div>{control}<figcaption>"
        )
        closing = (
            '</figcaption></figure><details class="plot-code" data-search-exclude>'
            f"<summary>Code for this figure</summary>{listing(figure.code())}</details>"
        )
        caption = f"**Figure {self.figures}.** {PIECE.sub(self.replace, figure.caption)}"
        return [self.stash(opening), caption, self.stash(closing)]

    def _scene(self) -> str:
        """The playground's address for the page's examples so far, as one script."""
        if not self.examples.last_is_live:
            raise ValueError("A link to #example must follow an example that a browser can run.")
        scene = {"format": SCENE_FORMAT, "version": SCENE_VERSION, "view": "python"}
        packed = zlib.compress(json.dumps(scene | {"code": "\n".join(self.examples.live)}).encode())
        return "scene=" + base64.urlsafe_b64encode(packed).decode().rstrip("=")


class _RunExamples(Preprocessor):
    def run(self, lines: list[str]) -> list[str]:
        return PIECE.sub(_Page(self.md).replace, "\n".join(lines)).split("\n")


class Examples(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.preprocessors.register(_RunExamples(md), "examples", _BEFORE_FENCES)
