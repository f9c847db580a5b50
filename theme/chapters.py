"""A Markdown extension that tells the templates when a docstring is shown in a chapter."""

import re
from textwrap import dedent
from typing import Any

import yaml
from markdown import Extension, Markdown
from markdown.preprocessors import Preprocessor

_DIRECTIVE = re.compile(r"^(?P<line>(?P<margin> *)::: .+)(?P<yaml>(?:\n(?P=margin) {4}.*)*)", re.M)
_AFTER_FENCES = 22


def _source(md: Any) -> str:
    """The path in docs/ of the page being converted. Each builder keeps it in its own place."""
    if "relpath" in md.treeprocessors:
        return str(md.treeprocessors["relpath"].file.src_uri)
    if "rendering_context" in md.preprocessors:
        return str(md.preprocessors["rendering_context"].page.path)
    return ""


def _in_chapter(directive: re.Match[str]) -> str:
    settings = yaml.safe_load(dedent(directive["yaml"])) or {}
    options = settings.get("options", {}) | {"extra": {"chapter": True}}
    line = yaml.safe_dump(options, default_flow_style=True, width=float("inf")).strip()
    return f"{directive['line']}\n{directive['margin']}    options: {line}"


class _MarkDirectives(Preprocessor):
    def run(self, lines: list[str]) -> list[str]:
        if not _source(self.md).startswith("book/"):
            return lines
        return _DIRECTIVE.sub(_in_chapter, "\n".join(lines)).split("\n")


class Chapters(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.preprocessors.register(_MarkDirectives(md), "chapters", _AFTER_FENCES)
