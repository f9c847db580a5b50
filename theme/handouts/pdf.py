"""Typeset the course with Typst. course.typ holds the design."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import typst
from bs4 import Tag

from bayesdoc import __version__
from bayesdoc.plot._style import GREY, INK, ON_LIGHT
from theme.handouts import fonts
from theme.handouts.pages import HERE, ROOT, element, pandoc, read

COLOURS = {"--paper": "#ffffff", "--ink": INK, "--ink-soft": GREY} | {
    f"--series-{k}": colour for k, colour in enumerate(ON_LIGHT)
}
# Pandoc turns an id into a Typst label, and course.typ has a rule for each of these.
STYLES = {
    ".title": "title",
    ".equation": "equation",
    "p:not(.title, .formula):has(+ .equation, + .formula)": "before-formula",
    ".derivation": "derivation",
    ".code-listing": "listing",
    ".example": "example",
    ".output": "output",
    ".exercise, .problem": "exercise",
    ".answer": "answer",
    ".mistake": "mistake",
    "figure.plot": "figure",
    "figure [role=img]": "pictures",
    "figcaption": "caption",
}
# TeX that Pandoc misreads, and what it is given instead.
BEFORE_PANDOC = {
    # It lacks the sized relations, such as \bigm|.
    r"\\([bB]igg?)m(\\\w+|\\?.)": r"\\;\\\1\2\\;",
    # An index on a bracket would run into the next letter: (a)_i n would become (a) sub "in".
    r"([)\]|]|vert)(\s*[_^]\s*(\{[^{}]*\}|\\(?!math|text)[a-zA-Z]+|\w))++": r"\g<0>{}",
    # It drops these spaces: the thick one, and those between columns.
    r"\\;": r"\\,\\,",
    r"&(?=(?:(?!\\begin).)*\\end\{(?:cases|array)\})": r"& \\quad ",
    # A comma in a number takes no space.
    r"\{,\}": r"\\text{,}",
}
# The Typst that Pandoc writes, and what sets better.
AFTER_PANDOC = {
    r'"(arg.m(?:in|ax))"_': r'op("\1", limits: #true)_',
    r"\[parallel\]": "[‖]",
    # Typst adds its own space beside the words in a formula.
    r'(?<=\w) upright\(" ': ' upright("',
    r'(upright\("[^"]*) "\) (?=\w)': r'\1") ',
    # An anchor with no text needs something to which its label can attach.
    r"\u200b?PLACE ?(<place-\d+>)": r"#metadata(none)\1",
}


def write(site: Path, addresses: list[str], file: Path) -> None:
    """Write the chapters and, last, the bibliography. No font of the system's is used."""
    articles = {address: read(site, address) for address in addresses}
    with TemporaryDirectory() as name:
        folder = Path(name)
        for address, article in articles.items():
            _drop_controls(article)
            for formula in article.select("script"):
                formula.string = _replace(formula.get_text(), BEFORE_PANDOC)
            _save_pictures(article, folder, Path(address).stem)
        _link(articles)
        for article in articles.values():
            _style(article)
        *chapters, bibliography = pandoc(list(articles.values()), "typst")
        opening = (HERE / "course.typ").read_text("utf-8")
        source = "\n".join([opening, *chapters, "#show: references", bibliography])
        (folder / "course.typ").write_text(_replace(source, AFTER_PANDOC), "utf-8")
        shutil.copy(ROOT / "theme/assets/logo.svg", folder)
        fonts.gather(source + "".join(p.read_text("utf-8") for p in folder.glob("*.svg")), folder)
        try:
            typst.compile(
                folder / "course.typ",
                file,
                font_paths=[folder],
                ignore_system_fonts=True,
                sys_inputs={"version": __version__},
            )
        except typst.TypstError as error:
            raise ValueError(error.diagnostic) from None


def _drop_controls(article: Tag) -> None:
    for figure in article.select("figure:has(.slider)"):
        label, value = (tag.text for tag in figure.select(".slider label, .slider-value"))
        note = element("em", f"On the website, a slider moves this figure. {label}: {value}.")
        figure.select("figcaption p")[-1].extend([" ", note])
    for tag in article.select(".plot-code, .slider, form"):
        tag.extract()


def _save_pictures(article: Tag, folder: Path, stem: str) -> None:
    """Make each picture a file that stands alone, with what the site's styles give to it."""
    for number, picture in enumerate(article.select("figure svg")):
        svg = re.sub(r"var\(([\w-]+)\)", lambda name: COLOURS[name[1]], str(picture["source"]))
        width, height = re.findall(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)[0]
        root = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
            f'font-family="DejaVu Sans" fill="{INK}" stroke-linejoin="round" xml:space="preserve"'
        )
        name = f"{stem}-{number}.svg"
        (folder / name).write_text(svg.replace("<svg", root, 1), "utf-8")
        alt = str(picture.find_parents(role="img")[0]["aria-label"])
        picture.replace_with(element("img", src=name, alt=alt))


def _link(articles: dict[str, Tag]) -> None:
    """Keep the links that lead to a place in the PDF, or off the site. Underline the others."""
    places: dict[str, Tag] = {}
    for address, article in articles.items():
        places[address] = article.select("h1")[0]
        for tag in article.select("[id]"):
            places[f"{address}#{tag.attrs.pop('id')}"] = tag
    numbers = {address: number for number, address in enumerate(places)}
    links = [link for article in articles.values() for link in article.select("a[href]")]
    for link in links:
        address = str(link["href"])
        if address in places and not link.find_parent(class_="title"):
            label = places[address].attrs.setdefault("id", f"place-{numbers[address]}")
            link["href"] = f"#{label}"
        elif ":" not in address.partition("#")[0]:
            del link["href"]
            if not link.find_parent(class_="title"):
                link.wrap(element("u"))
    for article in articles.values():
        for anchor in article.select("a:not([href])"):
            if anchor.has_attr("id"):
                anchor.insert_before(element("span", "PLACE", id=str(anchor["id"])))
            anchor.unwrap()


def _style(article: Tag) -> None:
    title = article.select("h1")[0]
    title.string = re.sub(r"^\d+\. ", "", title.get_text())
    for lead in article.select(":not(.code-listing) > .title > span:not([id])"):
        lead.name = "strong"
        lead.wrap(element("span", id="lead"))
    styled = [(tag, style) for kind, style in STYLES.items() for tag in article.select(kind)]
    for tag, style in styled:
        if tag.name in ("p", "pre"):
            tag = tag.wrap(element("div"))
        tag.name, tag.attrs = "div", {"id": style}
    for tag in article.select("div:not([id])"):
        tag.unwrap()


def _replace(text: str, changes: dict[str, str]) -> str:
    for pattern, replacement in changes.items():
        text = re.sub(pattern, replacement, text)
    return text
