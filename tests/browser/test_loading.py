"""Python's files arrive when they are needed, and no sooner."""

from playwright.sync_api import expect

from benchmarks.slow_line import compressed
from tests.browser.conftest import SITE
from tests.browser.driving import box, drag, open_preset, settle, shown
from tests.browser.test_python_view import button, open_code


def archives(addresses):
    names = (address.rpartition("/")[2] for address in addresses)
    return sorted(name.partition(".")[0] for name in names if name.endswith((".pack", ".whl")))


def run(page, code):
    open_code(page, code)
    button(page, "Run").click()


def test_the_first_view_needs_under_nine_megabytes_and_the_others_follow_unasked(page, site):
    asked, held = [], []
    page.context.on("request", lambda request: asked.append(request.url.partition("#")[0]))
    page.context.route("**/views.pack", lambda route: held.append(route))
    page.goto(f"{site}playground/index.html")
    settle(page)
    drag(page, "salmon peak", 30)
    assert archives(asked) == ["first", "python", "views"]
    paths = {SITE / url.removeprefix(site) for url in asked if url != held[0].request.url}
    assert sum(len(compressed(path)) for path in paths) < 9e6

    with page.context.expect_event("requestfinished", lambda done: "library.pack" in done.url):
        held[0].continue_()
    for preset in ("reject-region", "three-fish", "samples"):
        open_preset(page, preset)
        drag(page, "salmon centre", 40, 20)
    assert archives(asked) == ["first", "library", "python", "views"]


def test_a_view_whose_files_do_not_arrive_says_so_and_can_try_again(page, site, faults):
    page.context.route("**/views.pack", lambda route: route.abort())
    page.goto(f"{site}playground/index.html")
    settle(page)
    page.get_by_role("button", name="Two features").click()
    expect(page.get_by_role("alert")).to_contain_text("download views.pack: the connection failed")
    before = float(page.locator("#bayes-error").get_attribute("value"))
    box(page, "trout mean 2").fill("7")

    page.context.unroute("**/views.pack")
    faults.clear()
    button(page, "Try again").click()
    assert shown(page, "bayes-error") > 1.2 * before
    expect(page.get_by_role("alert")).to_have_count(0)


def test_the_readers_code_has_every_module_with_its_help_and_source(playground):
    page = playground("python")
    code = """\
import fractions, inspect, numpy as np, bayesdoc as bd
X, y = bd.datasets.digits()
help(bd.posterior)
print(inspect.getsource(bd.decide), inspect.getsource(np.cov), inspect.getsource(inspect.ismodule))
print(fractions.Fraction(6, 8), np.fft.fft([1, 2]).real, X.shape)
bd.Gaussian(0, -1)"""
    run(page, code)
    for text in ("Args:", "def decide(", "def cov(", "def ismodule(", "3/4 [ 3. -1.] (1797, 64)"):
        expect(page.locator(".output")).to_contain_text(text)
    expect(page.locator(".traceback")).to_contain_text("raise ")


def test_an_import_that_cannot_be_downloaded_is_not_passed_over(page, site, faults):
    page.goto(f"{site}playground/index.html?embed#preset=python")
    page.context.route("**/numpy.pack", lambda route: route.fulfill(body="Please sign in."))
    run(page, "try: import numpy.fft\nexcept Exception: pass\nnumpy.fft.fft([5]).real")
    expect(page.locator(".traceback")).to_contain_text("download numpy.pack: it arrived damaged")
    page.context.unroute("**/numpy.pack")
    button(page, "Run").click()
    expect(page.locator(".printed .value")).to_have_text("array([5.])")
