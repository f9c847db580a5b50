"""Every chapter of the book is sound."""

import pytest

from tests.browser.conftest import PAGES
from tests.browser.soundness import assert_sound


@pytest.mark.parametrize("name", [name for name in PAGES if name.startswith("book/")])
def test_chapter_is_sound(shared_page, site, name):
    assert_sound(shared_page, site, name)
