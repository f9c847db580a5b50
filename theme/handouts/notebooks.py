"""Write a Jupyter notebook for each chapter."""

import inspect
import json
import re
import symtable
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent, indent
from typing import Any

from bs4 import Tag

from theme.handouts.pages import BIBLIOGRAPHY, element, pandoc, read
from theme.problems import checksum

Cell = dict[str, Any]

MARKDOWN = "gfm-raw_html-tex_math_gfm+tex_math_dollars"
METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}
OPENING = """\
This notebook needs bayesdoc and Matplotlib. To install both, run `pip install ".[plot]"` in a \
clone of bayesdoc. Then run the cells in order. The first one sets up the figures and the problems.\
"""
SETUP = f'''\
import zlib

import matplotlib

matplotlib.rcParams.update({{"figure.figsize": (5.6, 3.6), "figure.constrained_layout.use": True}})


{inspect.getsource(checksum)}

def check_answer(answer, accepted, checksum=checksum):
    """Say whether an answer is right to three significant digits."""
    if answer is None:
        print("Put your number in place of None, and run this cell again.")
    else:
        print("Correct." if checksum(answer) in accepted else "Not correct. Try again.")'''

# Paragraphs that pass through Pandoc, and mark where a code cell or a worked answer stands.
_MARK = re.compile(r"^ *NOTEBOOK(CELL|ANSWER|END)$", re.MULTILINE)


def write(site: Path, addresses: list[str], folder: Path) -> None:
    articles = [read(site, address) for address in addresses]
    bibliography = read(site, BIBLIOGRAPHY)
    codes = [_take_code(article) for article in articles]
    for address, article in zip(addresses, articles, strict=True):
        _add_references(article, bibliography)
        _flatten(article, [other for other in addresses if other != address])
    for address, text, code in zip(addresses, pandoc(articles, MARKDOWN), codes, strict=True):
        cells = [cell | {"id": f"cell-{k}"} for k, cell in enumerate(_cells(text, code))]
        notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": METADATA, "cells": cells}
        path = folder / f"{Path(address).stem}.ipynb"
        path.write_text(json.dumps(notebook, indent=1, ensure_ascii=False), "utf-8")


def _take_code(article: Tag) -> list[str]:
    """Return the code cells, and leave a mark in the place of each."""
    cells: list[str] = []
    names: set[str] = set()
    for tag in article.select(".example, .plot-code, form.check"):
        if tag.name == "form":
            accepted = str(tag["data-accepted"]).replace(" ", ", ")
            cells.append(f"my_answer = None\ncheck_answer(my_answer, accepted=[{accepted}])")
        elif (code := tag.select("pre")[0].get_text()).startswith(">>>"):
            continue
        elif "plot-code" in tag["class"]:
            (figure,) = tag.find_all_previous("figure", limit=1)
            cells.append(_figure(code, figure, names))
            # The caption follows the cell, whose output is the picture.
            tag.replace_with(*figure.select("figcaption > *"))
            tag = figure
        elif tag.has_attr("data-raises"):
            cells.append(_caught(code, tag.select(".output")[0].get_text()))
        else:
            cells.append(code)
            names |= _assigned(code)
        tag.replace_with(element("p", "NOTEBOOKCELL"))
    return cells


def _assigned(code: str) -> set[str]:
    symbols = symtable.symtable(code, "<cell>", "exec").get_symbols()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned()}


def _figure(code: str, figure: Tag, names: set[str]) -> str:
    """A function, since a figure's code sees the page's names but must not change them."""
    name = start = note = ""
    if label := figure.select_one(".slider label"):
        first, _, code = code.partition("\n")
        name, start = first.split(" = ", 1)[0], first.replace(" = ", "=", 1)
        note = f"# {label.get_text().strip()}: change this value, and run the cell again.\n"
    shared = [f"{each}={each}" for each in sorted(_assigned(code) & names - {name})]
    parameters = ", ".join(filter(None, [name, *shared]))
    return f"def draw_figure({parameters}):\n{indent(code, '    ')}\n\n\n{note}draw_figure({start})"


def _caught(code: str, output: str) -> str:
    """An example that shows an error must not stop the cells after it."""
    error = re.findall(r"^(\w+): ", output, re.MULTILINE)[-1]
    return f'try:\n{indent(code, "    ")}\nexcept Exception as error:\n    print("{error}:", error)'


def _add_references(article: Tag, bibliography: Tag) -> None:
    cited = {str(link["href"]) for link in article.select("a[href]")}
    records = [
        element("p", " ".join(record.get_text().split()))
        for record in bibliography.select("p")
        if any(f"{BIBLIOGRAPHY}#{anchor['id']}" in cited for anchor in record.select("[id]"))
    ]
    if records:
        article.extend([element("h2", "References"), *records])


def _flatten(article: Tag, others: list[str]) -> None:
    """Markdown has no panels, and a notebook can link only to the notebooks beside it."""
    for link in article.select("a"):
        page = str(link.get("href", "")).partition("#")[0]
        if page in others:
            link["href"] = f"{Path(page).stem}.ipynb"
        elif ":" not in page:
            link.unwrap()
    for answer in article.select(".answer"):
        answer.select(".title")[0].replace_with(element("p", "NOTEBOOKANSWER"))
        answer.append(element("p", "NOTEBOOKEND"))
    for title in article.select(".title"):
        title.append(element("strong", *title.contents))
    for tag in article.select("div, span"):
        tag.unwrap()


def _cells(text: str, code: list[str]) -> Iterator[Cell]:
    title, _, text = text.partition("\n")
    yield _markdown(f"{title}\n\n{OPENING}")
    yield _code(SETUP, folded=True)
    pieces, waiting, in_answer = ["", *_MARK.split(text)], iter(code), False
    for mark, prose in zip(pieces[::2], pieces[1::2], strict=True):
        if mark == "CELL":
            yield _code(next(waiting), folded=in_answer)
        else:
            in_answer = mark == "ANSWER"
        for section in re.split(r"(?m)^(?=## )", dedent(prose)):
            if section := section.strip():
                folded = f"<details><summary>Answer</summary>\n\n{section}\n\n</details>"
                yield _markdown(folded if in_answer else section)


def _markdown(source: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def _code(source: str, folded: bool) -> Cell:
    metadata = {"jupyter": {"source_hidden": True}} if folded else {}
    unrun: Cell = {"execution_count": None, "outputs": []}
    return {"cell_type": "code", "metadata": metadata, "source": source} | unrun
