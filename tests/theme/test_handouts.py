"""The PDF and the notebooks in the built site."""

import re
import unicodedata
from contextlib import closing
from subprocess import CalledProcessError

import matplotlib
import nbformat
import pypdfium2
import pytest
from matplotlib import pyplot

from theme import problems
from theme.handouts import notebooks, pages, pdf
from theme.session import Session

SITE = pages.ROOT / "site"
CHAPTERS = pages.chapters()
PDF = "course/bayesdoc-course.pdf"


def letters(text):
    """What is left of a text whatever its ligatures, hyphens and line breaks."""
    return re.sub(r"\W", "", unicodedata.normalize("NFKC", text))


def sheets_of(file):
    with closing(pypdfium2.PdfDocument(file)) as document:
        return [page.get_textpage().get_text_range() for page in document]


def notebook_of(chapter):
    return chapter.replace("book/", "course/").replace(".html", ".ipynb")


def cells_of(file):
    notebook = nbformat.read(file, as_version=4)
    nbformat.validate(notebook)
    return notebook.cells


def run(cells):
    """What each cell prints, and how many pictures they draw. Figures are counted, not rendered."""
    session, outputs, pictures = Session(), [], 0
    matplotlib.use("svg")
    with matplotlib.rc_context():
        for cell in cells:
            if cell.cell_type == "code":
                outputs.append(session.run(cell.source))
                pictures += len(pyplot.get_fignums())
                pyplot.close("all")
    return outputs, pictures


@pytest.fixture(scope="module")
def sheets():
    return sheets_of(SITE / PDF)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_notebook_runs_and_gives_what_its_page_shows(chapter):
    page, cells = pages.read(SITE, chapter), cells_of(SITE / notebook_of(chapter))
    outputs, pictures = run(cells)
    assert pictures == len(page.select("figure svg"))
    assert [each.text for each in page.select(".output") if each.text not in outputs] == []
    assert sum(each.startswith("Put your number") for each in outputs) == len(page.select(".check"))
    assert not any(re.search(r"NOTEBOOK|<div|<span|\[TABLE\]", cell.source) for cell in cells)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_links_to_its_handouts(chapter):
    html = (SITE / chapter).read_text("utf-8")
    assert f'href="../{notebook_of(chapter)}"' in html
    assert f'href="../{PDF}"' in html


def test_the_pdf_has_a_title_contents_and_page_numbers(sheets):
    assert sheets[0].startswith("Bayesian Decision Theory")
    assert sheets[1].startswith("Contents")
    for number, sheet in enumerate(sheets[1:], 2):
        assert sheet.endswith(str(number))
    assert re.findall(r"\\[a-z]{3,}\{|limits:|PLACE|\x00|\ufffd", "".join(sheets)) == []


@pytest.mark.parametrize("address", [*CHAPTERS, pages.BIBLIOGRAPHY])
def test_the_pdf_holds_the_headings_outputs_and_chinese_terms_of_a_page(sheets, address):
    text = letters("".join(sheets))
    parts = pages.read(SITE, address).select("h1, h2, h3, .output, [lang=zh]")
    lines = [line for part in parts for line in part.get_text().splitlines()]
    assert [line for line in lines if letters(line) not in text] == []


SAMPLE = f"""<article><h1>Sample</h1>
<div class="example"><div class="highlight"><pre>x = 1</pre></div></div>
<figure class="plot"><div role="img" aria-label="Nothing"><svg viewBox="0 0 9 9"></svg></div>
<figcaption><p>A caption.</p></figcaption></figure>
<details class="plot-code"><div class="highlight"><pre>x = x + 1</pre></div></details>
<div class="example" data-raises><div class="highlight"><pre>x / 0</pre></div>
<pre class="output">ZeroDivisionError: division by zero</pre></div>
<div class="example"><div class="highlight"><pre>x</pre></div></div>
<p><span class="arithmatex">\\(FORMULA\\)</span> <span lang="zh">条件风险</span></p>
<div class="admonition problem"><p class="admonition-title">Easy</p>
{problems.answer_box(2 / 3)}</div>
</article>"""


def sample(site, formula):
    for address, html in [
        ("book/a.html", SAMPLE.replace("FORMULA", formula)),
        (pages.BIBLIOGRAPHY, "<article><h1>Bibliography</h1></article>"),
    ]:
        (site / address).parent.mkdir()
        (site / address).write_text(html, "utf-8")


def test_a_notebook_keeps_its_names_goes_on_after_an_error_and_checks_an_answer(tmp_path):
    sample(tmp_path, r"a_i < \alpha")
    notebooks.write(tmp_path, ["book/a.html"], tmp_path)
    cells = cells_of(tmp_path / "a.ipynb")
    assert run(cells)[0][-3:-1] == ["ZeroDivisionError: division by zero", "1"]
    assert any(r"$a_i < \alpha$" in cell.source for cell in cells)
    blank = cells[-1].source
    assert "0.66" not in blank
    for answer, verdict in [("0.667", "Correct."), ("2 / 3", "Correct."), ("0.67", "Not correct.")]:
        cells[-1].source = blank.replace("None", answer)
        assert run(cells)[0][-1].startswith(verdict)


def test_an_index_on_a_bracket_stays_apart_from_the_next_letter(tmp_path):
    sample(tmp_path, r"(a)_i n + \lvert a \rvert^\top \Sigma \bigm| b")
    pdf.write(tmp_path, ["book/a.html", pages.BIBLIOGRAPHY], tmp_path / "a.pdf")
    text = letters("".join(sheets_of(tmp_path / "a.pdf")))
    assert "ainaΣb条件风险" in text


def test_a_formula_that_cannot_be_typeset_stops_the_build(tmp_path, capfd):
    sample(tmp_path, r"\unknown{x}")
    with pytest.raises(CalledProcessError):
        pdf.write(tmp_path, ["book/a.html", pages.BIBLIOGRAPHY], tmp_path / "a.pdf")
    assert r"\unknown" in capfd.readouterr().err
