"""The book, as a reader's browser shows it."""

import json
import re
from html.parser import HTMLParser
from urllib.parse import unquote, urldefrag, urljoin

import pytest
from playwright.sync_api import expect

from bayesdoc.decision.risk import action_risks
from playground.engine import views
from tests.browser.accessibility import OVERFLOW, serious_findings
from tests.browser.conftest import SITE, watched_context
from theme import formulas

PHONE, DESK = {"width": 360, "height": 740}, {"width": 1280, "height": 900}

PROSE = """() => {
    const copy = document.querySelector("main").cloneNode(true);
    for (const part of copy.querySelectorAll(".katex, pre, code, script, style")) part.remove();
    return copy.textContent;
}"""
RAW_TEX = re.compile(r".{0,30}(?:\$|\\[A-Za-z(\[]|[_^]\{|\{python\}).{0,30}")
# KaTeX marks a formula that it cannot parse by class, but an unknown command only by colour.
KATEX_ERRORS = ".katex-error, .katex [mathcolor='#cc0000']"
UNNAMED = "div.arithmatex:not(:is(.equation, .derivation, .answer) *)"
UNTESTED = ".result > .equation-name:not(:has(a[href*='checks/']))"
FETCHED = "performance.getEntriesByType('resource').map(entry => entry.name)"
UNFOLD = "for (const panel of document.querySelectorAll('article details')) panel.open = true"
SETTLE = """async () => {
    await document.fonts.ready;
    await new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)));
    for (const each of document.getAnimations()) if (each instanceof CSSTransition) each.finish();
}"""
UNREACHABLE = """() => [...document.querySelectorAll("article :is(div, pre, code)")]
    .filter(box => box.scrollWidth > box.clientWidth && box.tabIndex < 0)
    .filter(box => getComputedStyle(box).overflowX === "auto")
    .map(box => box.textContent.slice(0, 80))"""
# Nine in ten of a page's elements are glyphs of formulas and tokens of code, and axe's time grows
# with their number. This keeps the size of every box, and one token of each colour.
THIN_OUT = """() => {
    const drawn = [...document.querySelectorAll("article .katex-html, article .katex-mathml")];
    const boxes = drawn.map(part => part.getBoundingClientRect());
    drawn.forEach((part, k) => {
        if (part.matches(".katex-html")) {
            part.style = `display: inline-block; max-width: 100%; width: ${boxes[k].width}px`;
        }
        part.replaceChildren();
    });
    for (const picture of document.querySelectorAll("article .plot svg")) picture.replaceChildren();
    const seen = new Set();
    for (const token of document.querySelectorAll("article pre > code span")) {
        if (seen.has(token.className)) token.replaceWith(...token.childNodes);
        seen.add(token.className);
    }
    document.body.normalize();
}"""
CUT_OFF = """boxes => boxes.filter(box => box.scrollWidth > box.clientWidth + 2)
    .map(box => (box.querySelector("annotation") ?? box).textContent.trim())"""
AXE_OPTIONS = {"iframes": False, "preload": False}


def page_of(function, page, site):
    """Go to the place where the book presents a function, and return its element."""
    anchor = f"{function.__module__}.{function.__name__}"
    entries = page.request.get(f"{site}search/search_index.json").json()["docs"]
    location = min(e["location"] for e in entries if e["location"].endswith(f"#{anchor}"))
    page.goto(site + location)
    page.evaluate(SETTLE)
    return page.locator(f".doc-function:has(> [id='{anchor}'])")


@pytest.fixture(scope="module")
def shared_page(browser, site):
    """One tab for all the pages, as a new one costs more than most of them."""
    faults = []
    with watched_context(browser, site, faults) as context:
        # Every page would otherwise build the search index, which has tests of its own.
        empty = json.loads((SITE / "search/search_index.json").read_bytes()) | {"docs": []}
        context.route("**/search_index.json", lambda route: route.fulfill(json=empty))
        yield context.new_page(), faults


def test_page_is_sound(shared_page, site, built_page):
    """`faults` gathers script errors, missing files and requests to other hosts."""
    page, faults = shared_page
    faults.clear()
    page.set_viewport_size(DESK)
    page.goto(site + built_page)
    if built_page == "playground/index.html":
        expect(page.locator("#risk")).to_be_visible()
    page.evaluate(UNFOLD)
    page.evaluate(SETTLE)
    assert RAW_TEX.findall(page.evaluate(PROSE)) == []
    assert page.locator(KATEX_ERRORS).all_text_contents() == []
    assert page.locator(UNNAMED).all_text_contents() == []
    assert page.locator(UNTESTED).all_text_contents() == []
    assert page.evaluate(OVERFLOW) == 0
    if built_page != "playground/index.html":
        assert [w.url for w in page.workers if "search" not in w.url] == []
        assert [url for url in page.evaluate(FETCHED) if url.endswith("live.js")] == []

    page.set_viewport_size(PHONE)
    page.evaluate(SETTLE)
    assert page.evaluate(OVERFLOW) == 0
    assert page.evaluate(UNREACHABLE) == []
    page.evaluate(THIN_OUT)
    assert serious_findings(page, **AXE_OPTIONS) == ""

    page.set_viewport_size(DESK)
    page.evaluate(SETTLE)
    assert serious_findings(page, **AXE_OPTIONS) == ""
    assert faults == []


def test_no_formula_of_the_book_is_cut_off_on_a_phone(shared_page, site):
    """The cure is to break the formula into lines, with `aligned`."""
    page, _ = shared_page
    page.set_viewport_size({"width": 390, "height": 844})
    cut = []
    for path in sorted(SITE.glob("book/*.html")):
        page.goto(f"{site}book/{path.name}")
        page.evaluate(UNFOLD)
        page.evaluate(SETTLE)
        found = page.locator("div.arithmatex").evaluate_all(CUT_OFF)
        cut += [f"{path.name}: {' '.join(formula.split())}" for formula in found]
    assert not cut, "\n".join(cut)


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


def test_derivation_stands_beside_its_code_and_above_it_on_a_phone(page, site):
    function = page_of(action_risks, page, site)
    derivation, code = function.locator(".derivation").last, function.locator(".code-listing")
    expect(code).to_contain_text("def action_risks(")
    expect(code).to_contain_text("return")
    expect(code).not_to_contain_text('"""')
    derivation.locator("li").last.scroll_into_view_if_needed()
    expect(code).to_be_in_viewport(ratio=0.99)  # scrolling is by whole pixels
    left, right = derivation.bounding_box(), code.bounding_box()
    assert left["x"] + left["width"] <= right["x"]
    page.set_viewport_size(PHONE)
    above, below = derivation.bounding_box(), code.bounding_box()
    assert above["y"] + above["height"] <= below["y"]


def test_a_chapter_folds_away_how_to_call_a_function(page, site):
    function = page_of(action_risks, page, site)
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


def test_a_result_leads_to_its_test_and_back(page, site):
    function = page_of(action_risks, page, site)
    expect(page.locator("#eq-conditional-risk")).to_have_text("Definition Conditional risk")
    name = "Expected risk is the mean conditional risk"
    function.locator(".result", has_text=name).get_by_role("link", name="Test").click()
    expect(page.locator("h2:target + p + .highlight")).to_contain_text(f'result("{name}")')
    page.get_by_role("link", name=name).first.click()
    expect(page.locator(".equation:has(:target)")).to_contain_text(name)


def test_maths_is_set_in_its_own_fonts(page, site):
    page_of(action_risks, page, site)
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
    assert serious_findings(page, **AXE_OPTIONS) == ""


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


def search(page, site, words):
    page.goto(f"{site}reference/glossary.html")  # quicker to load than the home page
    expect(page.locator(".md-search-result__meta")).to_contain_text("Type to start searching")
    page.get_by_role("textbox", name="Search").fill(words)
    # Material listens for keys, and filling a box presses none.
    page.keyboard.press("End")
    return page.locator(".md-search-result")


def best(results):
    """The first result. A page's title stands above its sections, and has a score of its own."""
    return results.locator("li").first.locator("a:has(> :not([data-md-score='0.00']))").first


@pytest.mark.parametrize("name", ["conditional_risk", "with_reject"])
def test_search_for_a_name_leads_to_its_docstring(page, site, name):
    results = search(page, site, name)
    expect(best(results)).to_have_attribute("href", re.compile(rf"#bayesdoc\..*\.{name}$"))
    assert RAW_TEX.findall(results.text_content()) == []
    best(results).click()
    expect(page.locator(".doc-object:has(> :target)")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("words", "pages"),
    [
        ("Bayes' rule", "book/bayes-rule"),
        ("regularization", "book/criteria|book/models"),
        ("minimize", "book/risk|book/rules"),
        ("imbalance", "book/risk|book/prior-shift|guides/new-priors"),
    ],
)
def test_search_puts_the_right_page_first(page, site, words, pages):
    first = best(search(page, site, words))
    expect(first).to_have_attribute("href", re.compile(rf"/({pages})\.html"))


@pytest.mark.parametrize(
    ("american", "british"),
    [("neighbors", "neighbour"), ("centered", "centre"), ("regularizat", "regularis")],
)
def test_search_takes_american_spellings(page, site, american, british):
    expect(search(page, site, american).locator("mark").first).to_contain_text(
        british, ignore_case=True
    )


@pytest.mark.parametrize("term", ["条件风险", "拒识", "马氏距离"])
def test_a_chinese_term_leads_to_its_definition(page, site, term):
    best(search(page, site, term)).click()
    expect(page).to_have_url(re.compile("/book/"))
    expect(page.locator("article [lang=zh]", has_text=term).first).to_be_in_viewport()


def test_search_finds_a_part_of_a_chinese_term(page, site):
    expect(best(search(page, site, "条件风"))).to_contain_text("条件风险")


@pytest.mark.parametrize("words", ["qqqq", "(*", "龘"])
def test_search_says_when_it_finds_nothing(page, site, words):
    expect(search(page, site, words)).to_contain_text("No matching documents")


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
