"""Every page outside the chapters is sound."""

import pytest

from tests.browser.accessibility import new_findings
from tests.browser.conftest import PAGES
from tests.browser.soundness import SETTLE, assert_sound


@pytest.mark.parametrize("name", [name for name in PAGES if not name.startswith("book/")])
def test_page_is_sound(shared_page, site, name):
    assert_sound(shared_page, site, name)


@pytest.mark.parametrize(
    ("rule", "spoiler"),
    [
        ("color-contrast", "link.style.color = '#ccc'"),
        ("link-name", "link.replaceChildren(); link.style.padding = '1em'"),
        ("aria-valid-attr-value", "link.ariaHidden = 'perhaps'"),
    ],
)
def test_one_faulty_link_among_sound_ones_is_found(shared_page, site, rule, spoiler):
    shared_page.goto(f"{site}checks/index.html")
    assert new_findings(shared_page) == ""
    shared_page.locator("article a:not(.headerlink)").last.evaluate(f"link => {{{spoiler}}}")
    shared_page.evaluate(SETTLE)
    assert rule in new_findings(shared_page)
