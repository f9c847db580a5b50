"""What the build makes of a page's Python."""

import base64
import re
import zlib
from html import unescape

import markdown
import pytest
from matplotlib import pyplot

from playground.engine import scenes
from theme.formulas import ROOT
from theme.liveness import Liveness
from theme.problems import accepted, checksum

NOTES = "# alt: A line.\n# caption: It *rises*,\n#   to `{python} top`.\n"
SLIDER = "# slider: k in [1, 1 / 2, 3]\n# start: 1 / 2\n# label: Slope\n"
PYPLOT = "import matplotlib.pyplot as plt\n"


def block(code, options=""):
    return f"```python {options}\n{code}\n```"


def build(*parts):
    extensions = ["theme.examples:Examples", "admonition", "pymdownx.superfences"]
    return markdown.markdown("\n\n".join(parts), extensions=extensions)


def outputs(html):
    return re.findall(r"<samp>(.*?)</samp>", html, re.DOTALL)


def test_blocks_share_names_and_show_their_output_as_text():
    html = build(block("x = 2"), block("print('<b>')\nx / 3"), "So `{python} x / 3`.")
    assert outputs(html) == ["&lt;b&gt;\n0.6666666666666666"]
    assert "<p>So 0.667.</p>" in html


def test_pages_do_not_share_names():
    build(block("x = 2"))
    with pytest.raises(ValueError, match="NameError"):
        build(block("x"))


def test_python_inside_another_fence_is_only_shown():
    html = build(f"````markdown\n{block('1 / 0')}\n````", "`` `{python} 1 / 0` ``")
    assert re.sub("<.*?>", "", html).count("1 / 0") == 2


def test_an_expected_error_is_shown():
    html = build(block("1 / 0", 'raises="ZeroDivisionError"'))
    assert outputs(html) == ["ZeroDivisionError: division by zero"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        (block("1 / 0"), "ZeroDivisionError"),
        (block("import numpy as np\nnp.log(0)"), "RuntimeWarning"),
        (block("1", 'raises="KeyError"'), "should raise KeyError"),
        (block("1", "figrue"), "takes figure"),
        (block(PYPLOT + "plt.plot([0, 1])", "figure"), "needs the comments"),
        (block(NOTES + "pass", "figure"), "draws nothing"),
        (block(NOTES + PYPLOT + "plt.figure(figsize=(9, 3))", "figure"), "on a phone"),
        (block(NOTES + PYPLOT + "plt.plot(range(3000), 'o')", "figure"), "fewer points"),
        (block(NOTES + "# slider: k in [1, 2]", "figure"), "A slider needs"),
        (block(NOTES + SLIDER.replace("3]", "3, " * 8 + "]"), "figure"), "2 to 9 values"),
        (block(NOTES + SLIDER.replace("t: 1 / 2", "t: 4"), "figure"), "The start, 4,"),
        (block("[0.25]", "check"), "one finite number"),
        (block("float('nan')", "check"), "one finite number"),
        (block("import scipy") + "\n[Open](playground/index.html#example)", "browser can run"),
    ],
)
def test_a_faulty_page_fails_the_build(page, complaint):
    with pytest.raises(ValueError, match=complaint):
        build(page)


def test_a_figure_that_other_code_left_open_is_not_shown():
    pyplot.switch_backend("svg")
    pyplot.figure(figsize=(4, 3))
    with pytest.raises(ValueError, match="draws nothing"):
        build(block(NOTES + "pass", "figure"))


def test_a_figure_follows_the_scheme_and_keeps_its_ids_and_names_to_itself():
    figure = block(NOTES + PYPLOT + "plt.plot([0, top], 'C1o-')\nline = 1", "figure")
    html = build(block("top = 3"), figure, figure, block("'line' in dir()"))
    assert 'role="img" aria-label="A line."' in html
    assert "<strong>Figure 2.</strong> It <em>rises</em>, to 3." in html
    pictures = "".join(re.findall(r"<svg.*?</svg>", html, re.DOTALL))
    assert "stroke: var(--series-1)" in pictures
    assert re.findall(r": #[0-9a-f]{6}", pictures) == []
    ids = re.findall(r' id="(.*?)"', pictures)
    assert len(ids) == len(set(ids)) > 0
    assert outputs(html) == ["False"]


def test_a_slider_has_a_frame_for_each_value_and_shows_the_start():
    figure = block(NOTES + SLIDER + PYPLOT + "plt.title(f'slope {k}')", "figure")
    html = build(block("top = 3"), figure)
    assert re.findall(r">slope (.*?)<", html) == ["0.5", "1", "3"]
    assert html.index("slope 0.5") < html.index("<template")
    assert "k = 1 / 2\nimport" in re.sub("<.*?>", "", html)


def test_a_check_shows_neither_its_code_nor_its_value():
    html = build(block("x = 2"), block("secret = x / 7\nprint(secret)\nsecret", "check"))
    assert f'data-accepted="{checksum(0.286)}" data-search-exclude' in html
    assert re.findall(r"secret|0\.28", html) == []


def test_a_tie_may_be_rounded_either_way():
    assert set(accepted(0.3125)) == {checksum(0.312), checksum(0.313)}


def test_a_hatch_is_not_faded_with_its_tint():
    code = "plt.fill([0, 1, 1], [0, 0, 1], fc=('grey', 0.1), ec='black', hatch='//')"
    html = build(block("top = 1"), block(NOTES + PYPLOT + code, "figure"))
    assert "opacity" not in re.search(r'style="fill: url[^"]*', html)[0]
    assert 'fill-opacity="0.1"' in re.search(r"<pattern.*?<rect[^>]*", html)[0]


def test_the_playground_opens_a_pages_own_example():
    html = build(block("x = 2"), block("x + 1"), "[Open](../playground/index.html#example)")
    packed = re.search(r"#scene=([\w-]+)", html)[1]
    scene = scenes.read(zlib.decompress(base64.urlsafe_b64decode(packed + "==")).decode())
    assert (scene["view"], scene["state"]["code"]) == ("python", "x = 2\n\nx + 1\n")


def test_an_example_is_live_unless_it_leans_on_another_package():
    examples = {
        "import bayesdoc as bd\nmodel, fish = bd.LDA(), bd.datasets.fish()": True,
        "import bayesdoc as bd\nfrom sklearn.datasets import load_iris\nX, y = load_iris()": False,
        "X.shape": False,
        "model.fit(X, y)": False,
        "model.classes_": False,
        "bd.plot.risks(fish)": False,
        "bd.plot.numbers.limits(fish)": True,
        "X = [1]": True,
        "[(lambda v: v)(x) for x in X]": True,
    }
    liveness = Liveness()
    assert {code: not liveness.needs(code) for code in examples} == examples


def test_an_example_that_cannot_run_in_the_page_says_why():
    html = build(block("import scipy, sklearn\nx = 1"), block("x + 1"), block("2"))
    assert html.count("needs scikit-learn and SciPy, so it cannot run in the page.") == 2


def copies(*transcripts):
    html = build(*(f"```pycon\n{transcript}```" for transcript in transcripts))
    return [unescape(code) for code in re.findall(r'data-copy="(.*?)"', html, re.DOTALL)]


def test_a_copied_doctest_prints_what_it_shows(capsys):
    first, second = copies(
        ">>> x = 2\n>>> x + 1, x  # three\n(3, 2)\n>>> print(x)\n2\n"
        ">>> 1 / 0\nTraceback (most recent call last):\nZeroDivisionError: division by zero\n"
        ">>> str(x)\n'2'\n",
        ">>> x * 2\n4\n",
    )
    exec(first, {})
    assert capsys.readouterr().out == "(3, 2)\n2\nZeroDivisionError: division by zero\n'2'\n"
    exec(second, {})
    assert capsys.readouterr().out == "4\n"


def test_no_page_types_its_outputs():
    """A doctest is checked only in a docstring. On a page, write a `python` block."""
    pages = [*ROOT.glob("docs/*.md"), *ROOT.glob("docs/*/*.md")]
    assert [page.name for page in pages if "```pycon" in page.read_text("utf-8")] == []
