"""Bringing a table into "Your data", and the review that comes before its fit."""

import csv
import io

import numpy as np
from playwright.sync_api import expect

from tests.browser.accessibility import assert_accessible
from tests.browser.driving import download, settle
from tests.playground.tables import sheet, workbook

X = np.random.default_rng(0).normal(np.arange(40) % 2, 1).round(2).tolist()
SAID = ["No", "Yes", "No", "Yes", "No", "yes", "No", "YES"] * 5
NOTES = ["win cash", "lunch", "hi"]
ROWS = [
    f"{1001 + i},{x}元,0{1 + i % 9}/02/2024,{NOTES[i % 3]},{said},{'pq'[i // 20]}"
    for i, (x, said) in enumerate(zip(X, SAID, strict=True))
]
ORDERS = "\n".join(["Orders,May", "CustomerID,spent,day,note,bought,shop", *ROWS, "Source: us"])


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tick(page, name):
    return page.locator(".review").get_by_role("checkbox", name=name, exact=True)


def choose(page, content, name="orders.csv"):
    content = content.encode() if isinstance(content, str) else content
    page.locator("#data-file").set_input_files({"name": name, "mimeType": "", "buffer": content})


def fit(page):
    expect(button(page, "Fit")).to_be_enabled()
    button(page, "Fit").click()
    expect(page.locator(".review")).to_have_count(0)
    settle(page)


def decisions(page):
    text = download(page, button(page, "Download the decisions").click).decode("utf-8-sig")
    return text, list(csv.DictReader(io.StringIO(text)))


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_review_asks_shows_all_and_starts_from_the_last_fit(playground):
    page = playground("iris", width=320)
    choose(page, ORDERS)
    review = page.locator(".review")
    expect(review).to_contain_text("which could be 1 February 2024 or 2 January 2024")
    expect(button(page, "Fit")).to_be_disabled()
    expect(tick(page, "CustomerID")).not_to_be_checked()
    expect(review).to_contain_text("It looks like an id.")
    assert_accessible(page)
    assert fits_the_screen(page)
    button(page, "Day first").click()
    page.get_by_label("Label", exact=True).select_option("4")
    button(page, "Merge them").click()
    page.get_by_label("Kind of note").select_option("text")
    tick(page, "shop").uncheck()
    tick(page, "Row 43").check()
    expect(review).to_contain_text("41 rows")
    tick(page, "Row 43").uncheck()
    expect(review).to_contain_text("40 rows")
    fit(page)
    text, rows = decisions(page)
    assert [row["bought"] for row in rows] == SAID
    assert {row["decision"] for row in rows} <= {"Yes", "No"}

    page.reload()
    choose(page, text, "bayesdoc-decisions.csv")
    expect(review).to_contain_text("It starts from the choices of the last fit.")
    expect(page.get_by_label("Label", exact=True)).to_have_value("4")
    expect(page.get_by_label("Kind of note")).to_have_value("text")
    expect(button(page, "Fit")).to_be_enabled()
    for name in ("shop", "decision", "risk", "use", "P(Yes)"):
        expect(tick(page, name)).not_to_be_checked()
    button(page, "Start afresh").click()
    expect(page.get_by_label("Kind of note")).to_have_value("name")
    button(page, "Cancel").click()


def test_a_pasted_table_stays_to_be_mended(playground):
    page = playground("iris")
    button(page, "Paste a table").click()
    text, box = "a,b,kind\n1,2,p\n3,q\n5,6,p\n7,8,q", page.locator("#pasted")
    page.evaluate("text => navigator.clipboard.writeText(text)", text + '\n9,"0,p')
    page.keyboard.press("Control+V")
    expect(page.get_by_role("alert")).to_contain_text("Row 6 has a quotation mark")
    expect(box).to_have_value(text + '\n9,"0,p')
    box.fill(text)
    button(page, "Read").click()
    expect(page.locator(".question")).to_contain_text("Row 3 has 2 cells")
    expect(box).to_have_value(text)
    box.fill(text.replace("3,q", "3,4,q"))
    button(page, "Read again").click()
    expect(page.locator(".review")).to_contain_text("4 rows")
    expect(button(page, "Fit")).to_be_enabled()
    button(page, "Cancel").click()


def test_a_workbook_is_fitted_and_its_reader_comes_only_when_needed(playground):
    page = playground("iris")
    loaded = "performance.getEntriesByType('resource').map(each => each.name).join()"
    assert "workbook" not in page.evaluate(loaded)
    rows = [["Catch"], ["length", "fish"], *([x, "ab"[i % 2]] for i, x in enumerate(X)), [], [9]]
    choose(page, workbook(old=sheet([["p", "q"], [1, "a"]]), new=sheet(rows)), "catch.xlsx")
    button(page, "new").click()
    fit(page)
    rows = decisions(page)[1]
    assert [float(row["length"]) for row in rows] == [*X, 9]
    assert (rows[-1]["use"], rows[-1]["decision"]) == ("no label", "b")


def test_any_of_a_thousand_columns_can_be_reached(playground):
    page = playground("iris", width=320)
    lines = [[f"gene {j}" for j in range(1000)] + ["tissue"]]
    lines += [[f"{i}.{j}5" for j in range(1000)] + ["ab"[i % 2]] for i in range(6)]
    choose(page, "\n".join(map(",".join, lines)))
    button(page, "Next columns").click()
    expect(tick(page, "gene 40")).to_be_checked()
    page.get_by_label("Find a column").fill("gene 99")
    button(page, "Untick these").click()
    tick(page, "gene 999").check()
    expect(page.locator(".review")).to_contain_text("990 used")
    assert fits_the_screen(page)
    button(page, "Cancel").click()


def test_reading_shows_its_progress_and_stop_ends_its_worker(playground):
    page = playground("iris")
    before = set(page.workers)
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["x,y\\n", "1.5,a\\n2.5,b\\n".repeat(2e6)], "long.csv"));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }""")
    expect(page.locator(".activity progress[value]")).to_be_attached()
    (worker,) = set(page.workers) - before
    with worker.expect_event("close"):
        button(page, "Stop").click()
    expect(page.locator(".activity, .review")).to_have_count(0)
