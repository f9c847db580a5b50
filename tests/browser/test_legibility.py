"""Nothing is cut short, on the screen or in an export."""

import re
import struct
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import OVERFLOW
from tests.browser.driving import (
    box,
    centre,
    download,
    handle,
    open_file,
    open_preset,
    saved_scene,
    settle,
    shown,
)
from tests.playground.calls import all_presets

CUT_SHORT = """() => {
    const faults = [], seen = part => part.checkVisibility({opacityProperty: true});
    const blame = (part, fault) => faults.push(`${fault}: ${part.value ?? part.textContent}`);
    const ruler = document.createElement("canvas").getContext("2d");
    const parts = document.querySelectorAll("body *:not(.cm-editor *, .katex *)");
    for (const part of [...parts].filter(seen)) {
        const style = getComputedStyle(part), bounds = part.getBoundingClientRect();
        if (part.matches(".plot text")) {
            const frame = part.closest(".plot").getBoundingClientRect();
            if (part.textContent.includes("…")) blame(part, "shortened");
            if (bounds.width && (bounds.left < frame.left - 2 || bounds.right > frame.right + 2))
                blame(part, "outside its picture");
        } else if (part.matches("select:not(.list > *)")) {
            ruler.font = `${style.fontSize} ${style.fontFamily}`;
            if (ruler.measureText(part.selectedOptions[0]?.text).width > bounds.width - 30)
                blame(part, "too narrow a list");
        } else if (part.matches(".list > select")) {
            if (part.parentNode.dataset.text !== part.selectedOptions[0].textContent)
                blame(part, "not the chosen name");
        } else if (part instanceof HTMLElement && bounds.width > 1) {
            const holds = style.overflowX !== "visible" || part.matches("td, th, dd, dt, .boxes");
            if (holds && part.scrollWidth > part.clientWidth + 1) blame(part, "too narrow");
            if (part.matches(".box > *") && part.scrollHeight > part.clientHeight + 1)
                blame(part, "too low");
        }
    }
    return faults;
}"""
REDRAWN = "new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)))"
LONG_NAME = "Atlantic salmon from the northern fjords"


def cut_short(page):
    """What cannot be read whole, on a laptop, a common phone and a small phone."""
    faults = []
    for width in (1366, 390, 320):
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate(REDRAWN)
        sideways = ["the page scrolls sideways"] if page.evaluate(OVERFLOW) else []
        faults += [f"{width} px, {fault}" for fault in page.evaluate(CUT_SHORT) + sideways]
    return faults


def export(page, figure, kind):
    page.locator(f"#{figure} summary").click()
    return download(page, page.get_by_role("button", name=f"Save as {kind}").click)


def texts(element):
    return ["".join(text.itertext()) for text in element.iterfind(".//{*}text")]


def test_nothing_in_a_preset_is_cut_short(playground):
    faults = {name: cut_short(playground(name)) for name in all_presets()}
    assert {name: found for name, found in faults.items() if found} == {}


def test_nothing_in_a_panel_of_your_data_is_cut_short(playground):
    page = playground("iris")
    for panel in page.get_by_role("radiogroup", name="Panel").get_by_role("radio").all()[1:]:
        panel.check()
        settle(page)
        assert cut_short(page) == []
        page.set_viewport_size({"width": 1366, "height": 800})


@pytest.mark.parametrize(
    ("name", "means"),
    [("two-cuts", ["mean"]), ("qdf-to-ldf", ["mean 1", "mean 2"]), ("screening", [])],
)
def test_long_names_and_numbers_are_whole(playground, name, means):
    page = playground(name)
    labels = [each["label"] for each in saved_scene(page)["problem"]["classes"]]
    for i, label in enumerate(labels):
        for mean in means:
            box(page, f"{label} {mean}").fill(f"-100000{i}.25")
    box(page, f"{labels[0]} prior").fill("0.4999999")
    page.get_by_role("textbox", name="name of class 1").fill(LONG_NAME)
    settle(page)
    assert cut_short(page) == []
    expect(page.locator(".key").first).to_contain_text(LONG_NAME)


def test_a_probability_is_never_rounded_to_0_or_1(playground):
    page = playground("screening")
    box(page, "abnormal prior").fill("0.00001")
    expect(box(page, "normal prior")).to_have_value("0.99999")
    expect(page.locator(".posterior")).to_have_text(["2.0e−5", "0.99998", "7.5e−6", "0.99999"])
    box(page, "abnormal prior").fill("1e-30")
    expect(page.locator(".posterior").nth(1)).to_have_text("1−2e−30")
    expect(page.locator("#cases .key").first).to_contain_text("< 1 abnormal")


def test_the_knobs_of_close_cuts_are_a_finger_apart(playground):
    page = playground("reject", width=320)
    (x1, y1), (x2, y2) = (centre(handle(page, f"cut {i}")) for i in (1, 2))
    assert abs(x2 - x1) < 44 <= round(abs(y2 - y1))


@pytest.mark.parametrize(
    ("name", "figure", "labels"),
    [
        ("reject", "curves", {"salmon", "sea bass", "reject", "rejected"}),
        ("reject", "roc", {"this rule", "least risk", "sea bass detected"}),
        ("samples", "plane", {"salmon", "sea bass", "fitted QDA", "optimum"}),
        ("triage", "cases", {"20 pneumonia", "→ refer"}),
        ("iris", "rejections", {"found", "promised", "share left wrong"}),
    ],
)
def test_an_export_is_the_same_light_slide_from_any_screen(playground, name, figure, labels):
    text = export(playground(name, width=320, scheme="dark"), figure, "SVG").decode()
    assert text == export(playground(name), figure, "SVG").decode()
    slide = ElementTree.fromstring(text)
    assert (slide.get("width"), slide.get("height")) == ("1280", "720")
    assert labels <= set(texts(slide))
    assert not re.search(r"paint-order|var\(| style=|…|<text[^>]* stroke=", text)


def test_a_png_is_a_slide(playground):
    picture = export(playground("fish", width=320), "curves", "PNG")
    assert struct.unpack(">II", picture[16:24]) == (3840, 2160)


def test_the_axes_are_named_and_the_names_stay_text(playground):
    page, names = playground("circle"), ['<b>"length"</b>', r"$\depth & }"]
    for i, name in enumerate(names):
        page.get_by_role("textbox", name=f"name of feature {i + 1}").fill(name)
    expect(page.locator("#plane .axis-name")).to_have_text(names[::-1])
    assert set(names) <= set(texts(ElementTree.fromstring(export(page, "plane", "SVG"))))
    scene = download(page, page.get_by_role("button", name="Save", exact=True).click)
    open_preset(page, "line")
    open_file(page, scene.decode())
    expect(page.get_by_role("textbox", name="name of feature 2")).to_have_value(names[1])


def test_the_decision_table_says_what_the_test_is_worth(playground):
    page = playground("screening")
    found = [
        shown(page, name) for name in ("blind-risk", "bayes-risk", "test-worth", "perfect-worth")
    ]
    assert found == pytest.approx([0.6, 0.54, 0.06, 0.6])
    box(page, "loss of pass when the truth is abnormal").fill("4")
    expect(page.locator(".headline")).to_contain_text("the test is worth nothing")


def test_a_browser_that_is_too_old_is_told_so(page, site, faults):
    page.add_init_script("delete Array.prototype.with")
    page.goto(f"{site}playground/index.html?embed")
    expect(page.get_by_role("alert")).to_contain_text("This browser is too old")
    assert "too old" in faults.pop()
