"""Nothing is lost: reloads, links, hidden controls, and values on the way to another."""

import json
import math
import re

import pytest
from playwright.sync_api import expect

import bayesdoc as bd
from tests.browser.accessibility import assert_accessible
from tests.browser.driving import (
    box,
    open_address,
    open_file,
    open_preset,
    saved_scene,
    settle,
    shown,
)
from tests.browser.test_python_view import button, open_code, tab
from tests.playground.first_release import RECORDS

CATCH = "length,fish\n" + "".join(
    f"{4.0625 + i % 7 + 9 * (i % 2)},{'ab'[i % 2]}\n" for i in range(40)
)


@pytest.fixture
def address(page, site):
    """The playground's address. Its Python never arrives, since keeping work needs none."""
    page.context.route("**/worker.js", lambda route: route.fulfill(content_type="text/javascript"))
    return f"{site}playground/index.html"


def pick(page, name):
    page.get_by_role("radio", name=name, exact=True).check(force=True)


def retype(page, name, text):
    box(page, name).press("Control+a")
    box(page, name).press_sequentially(text)


def code(page):
    return page.locator(".cm-content")


def test_every_view_and_undo_outlast_a_reload_and_a_trip_to_the_book(page, address):
    page.goto(f"{address}#preset=python-fit")
    code(page).press("Control+End")
    page.keyboard.type("# mine")
    tab(page, "Decision table")
    box(page, "abnormal prior").fill("0.25")
    tab(page, "Two features")
    box(page, "trout mean 2").fill("7")
    tab(page, "One feature")
    box(page, "salmon variance").clear()
    box(page, "salmon mean").fill("3")
    page.reload()
    expect(box(page, "salmon variance")).to_have_value("")
    expect(box(page, "salmon mean")).to_have_value("3")

    # The value changes and the page is left in one and the same task.
    with page.expect_navigation():
        box(page, "sea bass mean").evaluate("""box => {
            box.value = "11";
            box.dispatchEvent(new Event("input"));
            document.querySelector(".brand").click();
        }""")
    page.go_back()
    expect(box(page, "sea bass mean")).to_have_value("11")
    tab(page, "Decision table")
    expect(box(page, "abnormal prior")).to_have_value("0.25")
    tab(page, "Two features")
    expect(box(page, "trout mean 2")).to_have_value("7")
    tab(page, "Python")
    expect(code(page)).to_contain_text("# mine")

    for _ in range(3):
        button(page, "Undo").click()
    page.reload()
    expect(button(page, "Reset to the preset")).to_have_attribute("aria-disabled", "true")
    for _ in range(3):
        button(page, "Redo").click()
    expect(box(page, "sea bass mean")).to_have_value("11")


def test_a_new_link_wins_for_its_own_view_and_can_be_undone(page, address):
    page.goto(f"{address}#preset=fish")
    box(page, "salmon mean").fill("3")
    tab(page, "Two features")
    box(page, "trout mean 2").fill("7")
    page.goto("about:blank")
    page.goto(f"{address}#preset=fish")
    expect(box(page, "salmon mean")).to_have_value("4")
    button(page, "Undo").click()
    page.goto("about:blank")
    page.goto(address)
    expect(box(page, "trout mean 2")).to_have_value("7")
    tab(page, "One feature")
    expect(box(page, "salmon mean")).to_have_value("3")

    # An embedded view neither reads the stored work nor writes over it.
    page.goto(f"{address}?embed")
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    expect(button(page, "Undo")).to_have_attribute("aria-disabled", "true")
    box(page, "salmon mean").fill("1")
    page.goto(address)
    expect(box(page, "salmon mean")).to_have_value("3")


def test_an_embedded_view_opens_in_full(page, address):
    page.goto(f"{address}?embed#preset=triage")
    with page.expect_popup() as opened:
        button(page, "Open in the playground").click()
    expect(opened.value).to_have_url(f"{address}#preset=triage")


SPOILERS = {
    "another build": "sessionStorage[key] = sessionStorage[key].replace('files/', 'older/')",
    "damaged": "sessionStorage[key] = sessionStorage[key].slice(0, -9)",
    "full": "Storage.prototype.setItem = () => { throw new Error('full') }; sessionStorage.clear()",
    "blocked": "Object.defineProperty(window, 'sessionStorage', {get() { throw new Error() }})",
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_the_address_opens_when_the_storage_is_of_no_use(page, address, spoiler):
    page.goto(f"{address}#preset=fish")
    box(page, "salmon mean").fill("3")
    page.add_init_script(f"for (const key of Object.keys(sessionStorage)) {{{SPOILERS[spoiler]}}}")
    page.reload()
    expect(box(page, "salmon mean")).to_have_value("4")
    box(page, "salmon mean").fill("2")
    page.reload()
    expect(box(page, "salmon mean")).to_have_value("4")


def test_a_link_shows_no_other_scene_and_code_gets_no_other_rows(page, site):
    page.add_init_script("""window.seen = new Set();
        new MutationObserver(() => {
            for (const each of document.querySelectorAll(".view, [aria-current]"))
                seen.add(each.className || each.textContent.trim());
        }).observe(document, {subtree: true, childList: true, attributes: true});""")
    record = next(record for record in RECORDS if record["scene"]["view"] == "data")
    page.goto(f"{site}playground/index.html#{record['link']}")
    settle(page)
    assert sorted(page.evaluate("[...seen]")) == ["Your data", "view data"]

    def load():
        tab(page, "Your data")
        file = {"name": "catch.csv", "mimeType": "text/csv", "buffer": CATCH.encode()}
        page.locator("#data-file").set_input_files(file)
        button(page, "Fit").click()
        settle(page)

    load()
    box(page, "share held out").fill("0.45")
    tab(page, "Python")
    expect(code(page)).to_contain_text("your-rows.json")
    code(page).press("Control+End")
    page.keyboard.type("print(len(y), 'rows')")
    page.reload()
    assert "4.0625" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    button(page, "Run").click()
    for message in (page.get_by_role("note"), page.locator(".traceback")):
        expect(message).to_contain_text("The rows of catch.csv are gone.")
    load()
    expect(box(page, "share held out")).to_have_value("0.45")
    tab(page, "Python")
    button(page, "Run").click()
    expect(page.locator(".output")).to_contain_text("40 rows")

    open_address(page, "preset=points")
    tab(page, "Python")
    button(page, "Run").click()
    expect(page.locator(".traceback")).to_contain_text("written for the rows of catch.csv")


def test_linked_code_gets_rows_only_when_the_reader_says_so(playground):
    page = playground("points", width=320)
    open_code(page, "import json\nlen(json.load(open('your-rows.json'))['y'])")
    button(page, "Run").click()
    expect(page.locator(".traceback")).to_contain_text("came with no rows")
    assert_accessible(page)
    button(page, "Use Clicked points").click()
    button(page, "Run").click()
    expect(page.locator(".printed .value")).to_have_text("30")


def test_a_run_shows_its_time_and_its_steps(playground):
    page = playground("fish")
    open_code(
        page,
        "import time\nfrom bayesdoc._core.progress import track\n"
        "for _ in track(range(900)):\n    time.sleep(0.1)",
    )
    button(page, "Run").click()
    expect(page.get_by_role("status")).to_have_text(re.compile(r"Running… \d+ s, step \d+ of 900"))
    button(page, "Stop").click()
    expect(page.get_by_role("status")).to_have_text("Stopped.")


def test_cuts_by_hand_are_kept_added_and_removed(playground):
    page = playground("fish")
    retype(page, "cut", "5.5")
    pick(page, "Min risk")
    expect(box(page, "cut")).to_have_value("7")
    open_file(page, json.dumps(saved_scene(page) | {"preset": None}))
    expect(page.get_by_role("heading", level=1)).to_have_text("Your own scene")
    pick(page, "By hand")
    expect(box(page, "cut")).to_have_value("5.5")

    page.get_by_role("checkbox", name="Allow rejection").check()
    button(page, "Add a cut").click()
    box(page, "cut 2").fill("8")
    page.get_by_role("combobox", name="action in region 2").select_option("reject")
    page.get_by_role("combobox", name="action in region 3").select_option("sea bass")
    ends = [(-math.inf, 5.5, "salmon"), (5.5, 8, "reject"), (8, math.inf, "sea bass")]
    fish = bd.datasets.fish()
    truth = fish.replace(loss=fish.loss.with_reject(0.2))
    risk = bd.expected_risk([bd.Region(*each) for each in ends], truth=truth).value
    assert shown(page, "risk") == pytest.approx(risk)

    box(page, "cut 2").clear()
    pick(page, "MAP")
    assert saved_scene(page)["settings"]["rule"] == "map"
    pick(page, "By hand")
    button(page, "Remove cut 1").click()
    expect(box(page, "cut")).to_have_value("8")
    button(page, "Remove cut").click()
    assert shown(page, "risk") == pytest.approx(0.5)


@pytest.mark.parametrize("preset", ["three-fish", "triage"])
def test_priors_keep_their_proportions_across_a_bad_value(playground, preset):
    page = playground(preset)
    if page.locator("#prior-2").count() == 0:
        button(page, "Add class").click()
    priors = [page.locator(f"#prior-{i}") for i in range(3)]
    priors[0].fill("0.6")
    priors[1].fill("0.35")
    for text in ("10", ".6", "1", ".6"):
        priors[0].press("Control+a")
        priors[0].press_sequentially(text)
        priors[0].blur()
    assert [float(prior.input_value()) for prior in priors] == [0.6, 0.35, 0.05]


def test_a_reload_with_a_bad_value_keeps_the_last_picture(playground):
    page = playground("fish")
    box(page, "salmon mean").fill("3")
    risk = shown(page, "risk")
    box(page, "salmon variance").clear()
    page.reload()
    expect(box(page, "salmon variance")).to_have_attribute("aria-invalid", "true")
    assert shown(page, "risk") == risk


def test_a_bad_value_never_goes_out_of_sight(playground):
    page = playground("qdf-to-ldf")
    before = box(page, "salmon covariance").input_value()
    box(page, "salmon covariance").clear()
    pick(page, "Shared")
    box(page, "common covariance").clear()
    pick(page, "Spherical")
    for switch, name in [
        ("Allow rejection", "reject cost"),
        ("Fit to samples", "samples per class"),
    ]:
        page.get_by_role("checkbox", name=switch).check()
        box(page, name).fill("-1")
        expect(box(page, name)).to_have_attribute("aria-invalid", "true")
        page.get_by_role("checkbox", name=switch).uncheck()
    risk, scene = shown(page, "bayes-risk"), saved_scene(page)
    assert (scene["settings"]["rejectCost"], scene["settings"]["samples"]) == (0.2, 10)
    open_preset(page, "fish")
    open_file(page, json.dumps(scene))
    expect(box(page, "common variance")).to_be_visible()
    assert shown(page, "bayes-risk") == pytest.approx(risk)
    pick(page, "Separate")
    expect(box(page, "salmon covariance")).to_have_value(before)


def test_a_link_is_copied_within_the_click(playground):
    page = playground("fish")
    box(page, "salmon mean").fill("3")
    page.locator("summary", has_text="Share").click()
    asked = button(page, "Copy link").evaluate("""button => {
        const {clipboard} = navigator;
        let asked = false;
        clipboard.write = items => {
            asked = delete clipboard.write;
            return clipboard.write(items);
        };
        button.click();
        return asked;
    }""")
    assert asked
    expect(page.get_by_text("Link copied.")).to_be_visible()
    assert "#scene=" in page.evaluate("navigator.clipboard.readText()")


@pytest.mark.parametrize("view", ["one-feature", "two-features", "table", "data", "python"])
def test_a_link_of_the_first_release_opens_whole(playground, view):
    page = playground("overlap")
    record = next(record for record in RECORDS if record["scene"]["view"] == view)
    open_address(page, record["link"])
    expect(page.locator(f".view.{view}")).to_be_visible()
    settle(page)
    old, new = record["scene"], saved_scene(page)
    assert new["settings"] | old["settings"] == new["settings"]
    assert new["preset"] == old["preset"]
    if view == "python":
        assert new["code"] == old["code"]
    if old["problem"]:
        first, second = (bd.from_json(json.dumps(each["problem"])) for each in (old, new))
        assert first.to_json() == second.to_json()
