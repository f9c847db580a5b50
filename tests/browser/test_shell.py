"""What all the views share: links, files, undo, export, embedding and loading."""

import json
import re
import struct
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import bayesdoc as bd
from playground.assemble.packs import unzipped
from tests.browser.accessibility import assert_accessible
from tests.browser.driving import (
    box,
    download,
    drag,
    open_address,
    open_file,
    open_preset,
    packed,
    saved_scene,
    settle,
    shown,
)

ROOT = Path(__file__).parents[2]
SCENE = (ROOT / "tests/playground/scenes/version-1-one-feature.json").read_text("utf-8")
PRESETS = ["reject", "samples", "triage"]
MARKUP = '<img src=x onerror="throw 1">$\\frac{'


@pytest.mark.parametrize("name", PRESETS)
def test_a_link_and_a_file_bring_a_scene_back(playground, name):
    page = playground(name)
    page.get_by_role("textbox", name="name of class 1").fill(MARKUP)
    box(page, f"{MARKUP} prior").fill("0.3")
    scene, risk = saved_scene(page), shown(page, "bayes-risk")
    assert scene["problem"]["classes"][0]["label"] == MARKUP
    expect(page.locator(".readings")).to_contain_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)
    page.locator("summary", has_text="Share").click()
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_text("Link copied.")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    expect(page).to_have_url(link)

    for reopen in (
        lambda: open_address(page, link.partition("#")[2]),
        lambda: open_file(page, json.dumps(scene)),
    ):
        open_preset(page, "fish")
        reopen()
        expect(box(page, f"{MARKUP} prior")).to_have_value("0.3")
        assert shown(page, "bayes-risk") == pytest.approx(risk)
        assert saved_scene(page)["settings"] == scene["settings"]


def test_a_model_saved_from_python_opens(playground):
    page = playground("fish")
    X, y = bd.datasets.iris()
    model = bd.QDA().fit(X[:, :2], y).classifier_
    open_file(page, model.to_json())
    expect(box(page, "setosa prior")).to_be_visible()
    assert shown(page, "bayes-error") == pytest.approx(bd.bayes_error(model).value, rel=1e-7)


@pytest.mark.parametrize(
    ("fragment", "message"),
    [
        (packed(SCENE)[:-9], "damaged"),
        ("scene=%%%", "damaged"),
        ("scene=" + "A" * 200_000, "too large"),
        (packed(" " * 30_000_000), "too large"),
        (packed(SCENE.replace('"version": 1', '"version": 7', 1)), "format version 7"),
        ("preset=cod", 'no preset "cod"'),
    ],
    ids=["cut short", "garbled", "long", "swollen", "later version", "unknown preset"],
)
def test_a_bad_link_says_why_and_loses_nothing(playground, fragment, message):
    page = playground("fish")
    box(page, "salmon mean").fill("5")
    open_address(page, fragment)
    expect(page.get_by_role("alert")).to_contain_text(message)
    expect(box(page, "salmon mean")).to_have_value("5")


def test_a_bad_file_says_why(playground, tmp_path):
    page = playground("fish")
    open_file(page, "length,species", "fish.csv")
    expect(page.get_by_role("alert")).to_contain_text("Could not open fish.csv. It is not JSON")
    with (tmp_path / "huge.json").open("wb") as huge:
        huge.truncate(50_000_001)
    page.locator("#scene-file").set_input_files(huge.name)
    expect(page.get_by_role("alert")).to_contain_text("50 MB")


def test_a_whole_drag_is_undone_and_redone_at_once(playground):
    page = playground("overlap")
    risks = [shown(page, "risk")]
    for distance in (-30, -20):
        drag(page, "salmon peak", distance)
        risks.append(shown(page, "risk"))
    page.keyboard.press("Control+z")
    assert shown(page, "risk") == risks[1]
    page.get_by_role("button", name="Undo").click()
    assert shown(page, "risk") == risks[0]
    page.keyboard.press("Control+Shift+z")
    page.get_by_role("button", name="Redo").click()
    assert shown(page, "risk") == risks[2]
    page.get_by_role("button", name="Reset to the preset").click()
    assert shown(page, "risk") == risks[0]


@pytest.mark.parametrize(
    ("name", "part"),
    [("reject", "roc"), ("reject", "curves"), ("samples", "plane"), ("triage", "cases")],
)
def test_a_picture_is_exported(playground, name, part):
    page = playground(name)

    def export(kind):
        page.locator(f"#{part} summary").click()
        return download(page, page.get_by_role("button", name=f"Save as {kind}").click)

    text = export("SVG").decode()
    picture = ElementTree.fromstring(text)
    assert "rgb(0, 114, 178)" in text
    assert not re.search(r"screen-only|color\(|url\(&quot;", text)
    size = struct.unpack(">II", export("PNG")[16:24])
    assert size == pytest.approx(
        [3 * float(picture.get(key)) for key in ("width", "height")], abs=1
    )


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize(("width", "scheme"), [(1366, "light"), (360, "dark")])
def test_axe_finds_nothing_serious_and_nothing_overflows(playground, name, width, scheme):
    assert_accessible(playground(name, width=width, scheme=scheme))


def test_the_opening_scene_and_the_presets_are_painted_before_python_is_ready(page, site):
    held = []
    page.context.route("**/first.pack", lambda route: held.append(route))
    page.goto(f"{site}playground/index.html")
    expect(page.locator("#risk")).to_have_text("0.1056")
    page.get_by_role("button", name="Two features").click()
    expect(page.locator(".region")).to_have_count(3)
    page.wait_for_function("document.querySelector('progress')?.position > 0")
    expect(page.locator("#status")).to_have_attribute("data-phase", "loading")

    # A change that is made meanwhile is answered as soon as it can be.
    before = page.locator("#bayes-error").inner_text()
    box(page, "trout mean 2").fill("7")
    held[0].continue_()
    assert shown(page, "bayes-error") > 1.2 * float(before)


def test_failed_downloads_are_named_and_the_link_still_opens(page, site, faults):
    spoilt = {
        "worker.js": {"status": 404},
        "pyodide.asm.mjs": None,
        "pyodide.asm.wasm": {"body": "Not a module."},
        "contents.json": None,
        "python.pack": {"status": 503},
        "first.pack": {"body": "Please sign in to this network."},
    }
    address = f"{site}playground/index.html#{packed(SCENE)}"
    for attempt, (name, answer) in enumerate(spoilt.items()):
        page.context.route(
            f"**/{name}*", lambda route, _, a=answer: route.fulfill(**a) if a else route.abort()
        )
        page.get_by_role("button", name="Try again").click() if attempt else page.goto(address)
        expect(page.get_by_role("alert")).to_contain_text(f"Could not download {name}")
        page.context.unroute(f"**/{name}*")
    faults.clear()
    assert page.url == address
    page.get_by_role("button", name="Try again").click()
    expect(box(page, "cut")).to_have_value("6")


def test_a_view_stands_in_a_page_of_the_book(page, site):
    page.goto(f"{site}playground.html")
    holder = page.locator("iframe").first
    holder.scroll_into_view_if_needed()
    frame = holder.content_frame
    expect(frame.locator(".plot").first).to_be_visible()
    expect(frame.get_by_role("banner")).to_be_hidden()
    expect(frame.locator("#status")).to_have_attribute("data-phase", "idle")
    page.wait_for_function("""() => {
        const frame = document.querySelector("iframe").contentWindow;
        return Math.abs(frame.innerHeight - frame.document.body.offsetHeight) <= 1;
    }""")
    page.evaluate("document.body.dataset.mdColorScheme = 'slate'")
    expect(frame.locator("html")).to_have_attribute("data-md-color-scheme", "slate")
    box(frame, "salmon mean").fill("2")
    settle(frame)
    expect(frame.locator("#risk")).to_have_text("0.001350")


def test_every_file_has_a_hash_in_its_address_and_the_library_is_this_checkouts():
    folder = ROOT / "site/playground"
    files = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    assert [name for name in files if not re.search(r"/[0-9a-f]{12}/|-[0-9A-Z]{8}\.", name)] == [
        "index.html"
    ]
    (path,) = folder.glob("files/*/bayesdoc-*.whl")
    shipped = {name: text for name, text in unzipped(path).items() if name.endswith(".py")}
    source = {p.relative_to(ROOT).as_posix(): p.read_bytes() for p in ROOT.glob("bayesdoc/**/*.py")}
    assert shipped == source, "The site is stale. Run `make site`."
