"""What must hold on every page of the site, all checked in one visit."""

import re

from playwright.sync_api import expect

from tests.browser.accessibility import OVERFLOW, new_findings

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
TEXTS = "selector => [...document.querySelectorAll(selector)].map(each => each.textContent)"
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


def resize(page, size):
    page.set_viewport_size(size)
    page.evaluate(SETTLE)


def assert_sound(page, site, name):
    page.emulate_media(reduced_motion="reduce")  # or each change of width is drawn many times
    page.set_viewport_size(DESK)
    page.goto(site + name)
    if name == "playground/index.html":
        expect(page.locator("#risk")).to_be_visible()
    page.evaluate(UNFOLD)
    page.evaluate(SETTLE)
    assert RAW_TEX.findall(page.evaluate(PROSE)) == []
    assert page.evaluate(TEXTS, KATEX_ERRORS) == []
    assert page.evaluate(TEXTS, UNNAMED) == []
    assert page.evaluate(TEXTS, UNTESTED) == []
    assert page.evaluate(OVERFLOW) == 0
    if name != "playground/index.html":
        assert [w.url for w in page.workers if "search" not in w.url] == []
        assert [url for url in page.evaluate(FETCHED) if url.endswith("live.js")] == []

    if name.startswith("book/"):
        resize(page, {"width": 390, "height": 844})
        cut = page.evaluate(f"({CUT_OFF})([...document.querySelectorAll('div.arithmatex')])")
        assert cut == [], "A phone cuts these formulas off. Break them into lines, with `aligned`."

    resize(page, PHONE)
    assert page.evaluate(OVERFLOW) == 0
    assert page.evaluate(UNREACHABLE) == []
    page.evaluate(THIN_OUT)
    assert new_findings(page, **AXE_OPTIONS) == ""

    resize(page, DESK)
    assert new_findings(page, **AXE_OPTIONS) == ""
