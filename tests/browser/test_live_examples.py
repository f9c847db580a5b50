"""What a reader works in the page: examples, sliders and problems."""

import re
from html.parser import HTMLParser
from pathlib import Path

import markdown
import pytest
from playwright.sync_api import expect

from playground.engine.python.running import run
from tests.browser.conftest import PAGES, SITE

# Not in live_page.md, where pytest would collect it.
DOCTEST = """```pycon
>>> import numpy as np
>>> np.arange(2)
array([0, 1])
>>> "fish"
'fish'
```"""
SHOWN = "array([0, 1])\n'fish'\n"


@pytest.fixture(scope="module")
def sample_html():
    """A built page with live_page.md for its text, so that no chapter's wording matters here."""
    source = Path(__file__).with_name("live_page.md").read_text("utf-8")
    extensions = ["theme.examples:Examples", "admonition", "attr_list", "pymdownx.superfences"]
    text = markdown.markdown(source.replace("DOCTEST", DOCTEST), extensions=extensions)
    built = (SITE / "guides/costs.html").read_text("utf-8")
    return re.sub(r"(<article.*?>).*(?=</article>)", lambda m: m[1] + text, built, flags=re.S)


@pytest.fixture
def sample(page, site, sample_html):
    page.route("**/sample.html", lambda to: to.fulfill(body=sample_html, content_type="text/html"))
    page.goto(f"{site}guides/sample.html")
    return page


def retype(example, code):
    example.get_by_role("textbox").press("ControlOrMeta+a")
    example.page.keyboard.insert_text(code)


def press(example, name):
    example.get_by_role("button", name=name, exact=True).click()


def start(page, index):
    example = page.locator(".example").nth(index)
    press(example, "Edit and run")
    expect(example.get_by_role("status")).to_have_text("Finished.")
    return example


def rerun(example, code):
    retype(example, code)
    press(example, "Run")


def test_a_reader_edits_runs_stops_and_resets_examples(sample):
    first, later = start(sample, 0), start(sample, 2)
    expect(later.locator(".output")).to_have_text("twice 8")
    note = sample.locator(".plot-note")
    expect(note).to_have_count(0)

    retype(first, "cut = 5")
    sample.keyboard.press("ControlOrMeta+Enter")
    expect(note).to_contain_text("shows the original example")
    press(later, "Run")
    expect(later.locator(".output")).to_have_text("twice 10")
    press(first, "Reset")
    expect(note).to_have_count(0)

    rerun(later, "print('<b>looping</b>')\nwhile True: pass")
    expect(later.locator(".output")).to_have_text("<b>looping</b>")
    press(later, "Stop")
    expect(later.get_by_role("status")).to_have_text("Stopped.")
    press(later, "Reset")
    expect(later.locator(".output")).to_have_text("twice 8")


def test_an_error_shows_its_message_first_and_breaks_no_other_example(sample):
    first, later = start(sample, 0), start(sample, 2)
    rerun(later, "x = 1\nbd.Gaussian(0, -1)")
    expect(later.get_by_role("alert")).to_have_text(re.compile(r"^[\w.]+Error: "))
    expect(later.locator(".failure > p").last).to_have_text("Line 2: bd.Gaussian(0, -1)")
    frames = later.locator(".failure pre")
    expect(frames).to_be_hidden()
    later.get_by_text("Full traceback").click()
    expect(frames).to_be_visible()
    expect(frames).to_contain_text("bayesdoc/")

    rerun(first, "cut = (")
    expect(first.get_by_role("alert")).to_have_text("SyntaxError: '(' was never closed")
    rerun(later, "cut")
    expect(later.locator(".output")).to_have_text("4")

    rerun(first, "cut = 0")
    expect(first.get_by_role("status")).to_have_text("Finished.")
    rerun(later, "cut + 1")
    expect(later.locator(".output")).to_have_text("5")
    expect(later.locator(".example-note")).to_contain_text("ran without them")


def test_a_doctest_prints_what_it_shows_and_the_playground_link_carries_an_edit(sample):
    """Two matters in one test, to start Python once."""
    sample.locator("[data-copy]").get_by_title("Copy to clipboard").click()
    assert run({"code": sample.evaluate("navigator.clipboard.readText()")})["output"] == SHOWN
    expect(start(sample, 4).locator(".output")).to_have_text(SHOWN)

    link = sample.get_by_role("link", name="Open it in the playground")
    built = link.get_attribute("href").partition("#")[2]
    retype(start(sample, 0), "cut = 21")
    expect(link).not_to_have_attribute("href", re.compile(built))
    link.click()
    expect(sample.locator(".cm-content")).to_contain_text(re.compile("cut = 21.*twice"))


def test_an_example_that_cannot_run_says_why(sample):
    example = sample.locator(".example").nth(3)
    expect(example).to_contain_text("needs SciPy")
    expect(example.get_by_role("button", name="Edit and run")).to_have_count(0)


def test_a_slider_moves_between_frames(sample):
    sample.set_viewport_size({"width": 390, "height": 800})
    slider, picture = sample.get_by_label("Slope of the line"), sample.get_by_label("A line.")
    expect(picture).to_contain_text("slope 1")
    for key, value in [("ArrowRight", "2"), ("Home", "0.5"), ("ArrowRight", "1")]:
        slider.press(key)
        expect(picture.locator("svg")).to_contain_text(f"slope {value}")
        expect(slider).to_have_attribute("aria-valuetext", value)
    assert slider.bounding_box()["height"] >= 44
    sample.emulate_media(media="print")
    expect(slider).to_be_hidden()
    expect(picture).to_be_visible()


def test_a_problem_checks_an_answer(sample):
    replies = dict.fromkeys(["0.25", "1/4", "25%", "2.5e-1", " .2504", "\uff12\uff15%"], "Correct.")
    replies |= {"0.252": "Close.", "25": "Not correct.", "0": "Not correct."}
    replies |= dict.fromkeys(["", "1/0", "a quarter", "0,25"], "Type a number")
    for answer, reply in replies.items():
        sample.get_by_label("Your answer").fill(answer)
        sample.keyboard.press("Enter")
        assert sample.locator(".check [role=status]").inner_text().startswith(reply), answer


def test_a_failed_download_can_be_tried_again(sample, faults):
    sample.route("**/live.js", lambda route: route.abort())
    example = sample.locator(".example").first
    press(example, "Edit and run")
    expect(example.get_by_role("status")).to_contain_text("Try again")
    faults.clear()
    press(example, "Edit and run")
    expect(example.get_by_role("textbox")).to_contain_text("cut = 4")


def test_a_guide_runs_in_place(page, site):
    page.goto(f"{site}guides/reject.html")
    expect(start(page, -1).locator(".output")).to_be_visible()


class LiveExamples(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.found = []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        if "data-code" in dict(attrs):
            self.found.append(dict(attrs))


@pytest.mark.parametrize("built_page", PAGES)
def test_live_examples_need_nothing_from_the_others(built_page, tmp_path, monkeypatch):
    """Natively, but by the browser's runner, and with just the code that the page gives it."""
    monkeypatch.chdir(tmp_path)
    scopes = {}
    for example in LiveExamples(SITE / built_page).found:
        earlier = scopes.setdefault(example["data-scope"], [])
        if "data-raises" in example:
            assert run({"code": example["data-code"], "before": "\n".join(earlier)})["error"]
        else:
            earlier.append(example["data-code"])
    for codes in scopes.values():
        assert run({"code": "None", "before": "\n".join(codes)})["error"] is None
