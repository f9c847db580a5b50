"""The search box of the book."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.soundness import RAW_TEX


@pytest.fixture
def page(shared_page):
    """One tab serves until a test leaves the page, since the index is slow to build."""
    shared_page.set_extra_http_headers({"Search-Index": "whole"})
    return shared_page


def search(page, site, words):
    start = f"{site}reference/glossary.html"  # quicker to load than the home page
    if page.url != start:
        page.goto(start)

    def enter(text):
        page.get_by_role("textbox", name="Search").fill(text)
        # Material listens for keys, and filling a box presses none.
        page.keyboard.press("End")

    enter("")
    expect(page.locator(".md-search-result__meta")).to_contain_text("Type to start searching")
    expect(page.locator(".md-search-result li")).to_have_count(0)
    enter(words)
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


@pytest.mark.parametrize("term", ["马氏距离", "白化", "拒识", "Parzen"])
def test_search_finds_the_glossary(page, site, term):
    expect(search(page, site, term).locator("a[href*='glossary']").first).to_be_visible()
