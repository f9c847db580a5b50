"""Read the built pages, where docstrings, outputs and figures are already in place."""

import json
import posixpath
import re
import subprocess
from pathlib import Path

import yaml
from bs4 import BeautifulSoup, Tag
from bs4.element import PageElement

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BIBLIOGRAPHY = "reference/bibliography.html"

# What serves only on a screen, and the notes on how to call a function.
_LEFT_OUT = """
    .headerlink, .downloads, .usage, .doc-name, .live-figure, a.playground, .equation-name > a + *,
    style, template
"""


def chapters() -> list[str]:
    """The addresses of the course's chapters, in the order of the navigation."""
    nav = yaml.load((ROOT / "mkdocs.yml").read_bytes(), yaml.BaseLoader)["nav"]
    (course,) = (section["The course"] for section in nav if "The course" in section)
    sources = [next(iter(entry.values())) if isinstance(entry, dict) else entry for entry in course]
    return [source.replace(".md", ".html") for source in sources if source.startswith("book/")]


def element(name: str, *children: PageElement | str, **attributes: str) -> Tag:
    tag = Tag(name=name, attrs=attributes)
    tag.extend(children)
    return tag


def read(site: Path, address: str) -> Tag:
    """A page's article, as HTML that Pandoc reads well. Its links start from the site's root."""
    html = (site / address).read_text("utf-8")
    html = html[html.index("<article") : html.index("</article>")]
    # The colours of code are most of a page's tags, and would take most of the time.
    html = re.sub(r"(?s)<pre>.*?</pre>", lambda code: re.sub("</?span.*?>", "", code[0]), html)
    # An HTML parser would put SVG's names, such as viewBox, in lower case.
    pictures = re.findall(r"<svg.*?</svg>", html, re.DOTALL)
    article = BeautifulSoup(re.sub(r"(?s)<svg.*?</svg>", "<svg></svg>", html), "html.parser")
    for tag, picture in zip(article.find_all("svg"), pictures, strict=True):
        tag["source"] = picture
    for name in article.select(".doc-name[id]"):
        name.insert_before(element("a", id=str(name["id"])))
    for tag in article.select(_LEFT_OUT):
        tag.extract()
    for link in article.select("a:empty"):
        del link["href"]
    for link in article.select("a[href]"):
        page, mark, anchor = str(link["href"]).partition("#")
        if ":" not in page:
            page = posixpath.join(posixpath.dirname(address), page) if page else address
            link["href"] = posixpath.normpath(page) + mark + anchor
        del link["title"]
    _plain_code(article)
    _plain_maths(article)
    _plain_titles(article)
    return article


def _plain_code(article: Tag) -> None:
    for listing in article.select("div.highlight"):
        code = element("code", listing.get_text().strip("\n"))
        listing.replace_with(element("pre", code, **{"class": "python"}))


def _plain_maths(article: Tag) -> None:
    for formula in article.select(".arithmatex"):
        tex = re.sub(r"(?<!\\)%.*", "", formula.get_text().strip()[2:-2])
        tex = " ".join(tex.split())
        if formula.name == "div":
            script = element("script", tex, type="math/tex; mode=display")
            formula.replace_with(element("p", script, **{"class": "formula"}))
        else:
            formula.replace_with(element("script", tex, type="math/tex"))


def _plain_titles(article: Tag) -> None:
    """Give every panel a `.title`, with the words that the site's styles put before it."""
    for title in article.select("summary, .admonition-title, .equation-name"):
        title.name, title["class"] = "p", "title"
    for panel in article.select("details"):
        panel.name = "div"
    for kind, label in [
        ("exercise", "Exercise {}."),
        ("problem", "Problem {}."),
        ("mistake", "The usual mistake:"),
    ]:
        for number, title in enumerate(article.select(f".{kind} > .title"), 1):
            title.insert(0, element("span", label.format(number)), " ")
    for word in article.select(".equation > .title span:first-child"):
        word.append(".")


def pandoc(articles: list[Tag], to: str) -> list[str]:
    """Convert the articles to one of Pandoc's formats. An unreadable formula is an error."""
    pages = json.dumps([article.decode() for article in articles]).encode()
    command = ["node", str(HERE / "pandoc.mjs"), to]
    done = subprocess.run(command, input=pages, stdout=subprocess.PIPE, check=True)
    return list(json.loads(done.stdout))
