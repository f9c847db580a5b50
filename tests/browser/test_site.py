"""The book, as a reader's browser shows it."""

import json
import re
from html.parser import HTMLParser
from urllib.parse import unquote, urldefrag, urljoin

import pytest
from playwright.sync_api import expect

from bayesdoc.decision.risk import action_risks
from playground.engine import views
from tests.browser.accessibility import new_findings
from tests.browser.conftest import SEARCH_INDEX, SITE
from tests.browser.soundness import AXE_OPTIONS, CUT_OFF, DESK, PHONE, SETTLE, UNFOLD
from theme import formulas


def page_of(function, page, site):
    """Go to the place where the book presents a function, and return its element."""
    anchor = f"{function.__module__}.{function.__name__}"
    entries = json.loads(SEARCH_INDEX.read_bytes())["docs"]
    location = min(e["location"] for e in entries if e["location"].endswith(f"#{anchor}"))
    page.goto(site + location)
    page.evaluate(SETTLE)
    return page.locator(f".doc-function:has(> [id='{anchor}'])")


@pytest.fixture
def chapter(shared_page, site):
    """A chapter, newly loaded in a tab whose cache is warm, and one of its functions."""
    shared_page.goto("about:blank")
    shared_page.set_viewport_size(DESK)
    return shared_page, page_of(action_risks, shared_page, site)


class Addresses(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.links = [], set()
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        values = dict(attrs)
        self.ids += [values["id"]] if "id" in values else []
        self.links |= {values[name] for name in ("href", "src") if name in values}


@pytest.fixture(scope="module")
def pages(site):
    return {f"/{p.relative_to(SITE).as_posix()}": Addresses(p) for p in SITE.rglob("*.html")}


def test_every_named_equation_is_on_a_page(pages):
    shown = {name for page in pages.values() for name in page.ids}
    named = [equation for equation in formulas.equations() if equation.name]
    assert [str(each) for each in named if formulas.anchor(each.name) not in shown] == []


def test_every_link_anchor_and_preset_exists(pages):
    presets = [preset for view in views.VIEWS for preset in views.presets(view)]
    playground = pages["/playground/index.html"]
    playground.ids += [f"preset={preset.name}" for preset in presets]
    playground.links |= {f"../{preset.chapter}" for preset in presets}
    broken = []
    for name, page in pages.items():
        for link in page.links:
            if re.match(r"\w+:", link):
                continue
            address, anchor = urldefrag(urljoin(name, link))
            path = re.sub(r"/$", "/index.html", address.partition("?")[0])
            free = not anchor or (pages.get(path) is playground and anchor.startswith("scene="))
            if not (SITE / path[1:]).is_file() or not (free or unquote(anchor) in pages[path].ids):
                broken.append(f"{name}: {link}")
    assert broken == []


def test_derivation_stands_beside_its_code_and_above_it_on_a_phone(chapter):
    page, function = chapter
    derivation, code = function.locator(".derivation").last, function.locator(".code-listing")
    expect(code).to_contain_text("def action_risks(")
    expect(code).to_contain_text("return")
    expect(code).not_to_contain_text('"""')
    derivation.locator("li").last.scroll_into_view_if_needed()
    left, right = derivation.bounding_box(), code.bounding_box()
    # The code is wholly in view, but for the rounding of the scroll to a whole pixel.
    for start, size in [("x", "width"), ("y", "height")]:
        assert -1 < right[start] < right[start] + right[size] < page.viewport_size[size] + 1
    assert left["x"] + left["width"] <= right["x"]
    page.set_viewport_size(PHONE)
    above, below = derivation.bounding_box(), code.bounding_box()
    assert above["y"] + above["height"] <= below["y"]


def test_a_chapter_folds_away_how_to_call_a_function(chapter):
    page, function = chapter
    expect(function.locator(".equation").first).to_be_in_viewport()
    expect(page.locator(".md-nav a[href*='#bayesdoc.']")).to_have_count(0)
    signature, arguments = function.locator(".doc-signature"), function.get_by_text("Parameters:")
    expect(signature).to_be_hidden()
    expect(arguments).to_be_hidden()
    function.get_by_text("How to use action_risks").click()
    expect(signature).to_contain_text("action_risks(losses")
    expect(arguments).to_be_visible()


def test_the_course_alone_is_unfolded_and_follows_the_home_page(page, site):
    page.goto(site)
    navigation = page.locator(".md-nav--primary")
    chapter = navigation.locator("a[href='book/risk.html']")
    expect(chapter).to_be_visible()
    expect(navigation.locator("a[href^='guides/']").first).to_be_hidden()
    expect(navigation.locator("a[href^='reference/']").first).to_be_hidden()
    navigation.locator("label.md-nav__link", has_text="The course").click()
    expect(chapter).to_be_hidden()
    page.locator(".md-footer__link--next").click()
    expect(page).to_have_url(f"{site}book/bayes-rule.html")


def test_a_result_leads_to_its_test_and_back(chapter):
    page, function = chapter
    expect(page.locator("#eq-conditional-risk")).to_have_text("Definition Conditional risk")
    name = "Expected risk is the mean conditional risk"
    function.locator(".result", has_text=name).get_by_role("link", name="Test").click()
    expect(page.locator("h2:target + p + .highlight")).to_contain_text(f'result("{name}")')
    page.get_by_role("link", name=name).first.click()
    expect(page.locator(".equation:has(:target)")).to_contain_text(name)


def test_maths_is_set_in_its_own_fonts(chapter):
    page, _ = chapter
    loaded = page.evaluate(
        "[...document.fonts].filter(f => f.status == 'loaded').map(f => f.family)"
    )
    assert {"KaTeX_Main", "KaTeX_Math", "Inter Variable"} <= {name.strip('"') for name in loaded}


def test_a_wide_formula_scrolls_by_keyboard(page, site):
    page.set_viewport_size({"width": 200, "height": 740})
    page_of(action_risks, page, site)
    formula = page.locator("div.arithmatex[tabindex='0']").first
    formula.press("ArrowRight")
    page.wait_for_function("formula => formula.scrollLeft > 0", arg=formula.element_handle())


@pytest.mark.parametrize(
    ("scheme", "salmon"), [("light", "rgb(200, 90, 0)"), ("dark", "rgb(245, 160, 74)")]
)
def test_a_wide_chapter_is_legible_in_each_scheme(page, site, scheme, salmon):
    page.emulate_media(color_scheme=scheme)
    page.goto(f"{site}book/risk.html")
    page.evaluate(UNFOLD)
    page.evaluate(SETTLE)
    expect(page.locator(".plot path[style*='stroke: var(--series-0)']").first).to_have_css(
        "stroke", salmon
    )
    assert new_findings(page, **AXE_OPTIONS) == ""


def test_a_chapter_prints_whole_and_in_black_on_white(page, site):
    page.emulate_media(color_scheme="dark")
    page.goto(f"{site}book/risk.html")
    # Narrower than any paper, so that some formulas must shrink and some code must wrap.
    page.set_viewport_size({"width": 300, "height": 900})
    page.emulate_media(media="print")
    expect(page.locator(".plot-code:visible, .usage:visible")).to_have_count(0)
    expect(page.locator("h1")).to_have_css("color", "rgb(27, 34, 43)")
    page.evaluate(SETTLE)
    assert page.locator("div.arithmatex, pre > code, .output").evaluate_all(CUT_OFF) == []


def test_every_output_prints_and_so_does_a_panel_that_the_reader_opened(page, site):
    page.goto(f"{site}book/risk.html")
    page.locator(".usage > summary").first.click()
    page.emulate_media(media="print")
    expect(page.locator(".usage:visible")).to_have_count(1)
    outputs = page.locator(".output:not(.usage *, .plot-code *)")
    assert outputs.count() > 0
    assert outputs.evaluate_all("all => all.filter(each => !each.checkVisibility()).length") == 0


def test_the_home_pages_figure_starts_python_only_when_it_is_moved(page, site):
    page.goto(site)
    figure = page.frame_locator(".live-figure")
    before = figure.locator("#risk").inner_text()
    assert [worker.url for worker in page.workers if "playground" in worker.url] == []
    figure.locator(".plot").get_by_role("slider").first.press("Shift+ArrowLeft")
    expect(figure.locator("#risk")).not_to_have_text(before)


def test_a_missing_page_leads_back_to_the_book(page, site, faults):
    missing = f"{site}book/no/such/page.html"
    page.route(missing, lambda route: route.fulfill(path=SITE / "404.html", status=404))
    page.goto(missing)
    expect(page.get_by_role("link")).to_have_attribute("href", f"{site}index.html")
    assert all("404" in fault for fault in faults)
    faults.clear()


def test_book_and_playground_link_to_each_other_and_share_colours(page, site):
    page.goto(site)
    page.locator(".md-nav--primary").get_by_role("link", name="Playground", exact=True).click()
    page.get_by_role("button", name="Switch to dark colours").click()
    expect(page.locator("html")).to_have_attribute("data-md-color-scheme", "slate")
    page.get_by_role("link", name="Book").click()
    expect(page).to_have_url(f"{site}index.html")
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
