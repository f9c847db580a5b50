"""Only a chapter's docstrings are marked, and they keep their options."""

from types import SimpleNamespace

import pytest
import yaml
from markdown import Markdown

from theme.chapters import Chapters


def prepared(text, source):
    md = Markdown(extensions=[Chapters()])
    md.treeprocessors.register(SimpleNamespace(file=SimpleNamespace(src_uri=source)), "relpath", 0)
    return md.preprocessors["chapters"].run(text.split("\n"))


@pytest.mark.parametrize(
    ("written", "options"),
    [
        ("", {}),
        ("\n    options: {members: false}", {"members": False}),
        ("\n    options:\n      members:\n        - a\n        - b", {"members": ["a", "b"]}),
    ],
)
def test_a_chapter_marks_its_docstrings(written, options):
    line, settings, *rest = prepared(f"::: some.module{written}\n\nProse.", "book/risk.md")
    assert (line, rest) == ("::: some.module", ["", "Prose."])
    assert yaml.safe_load(settings) == {"options": options | {"extra": {"chapter": True}}}


def test_a_look_up_page_is_left_alone():
    assert prepared("::: some.module", "reference/types.md") == ["::: some.module"]
