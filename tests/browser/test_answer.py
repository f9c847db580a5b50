"""What the view "Your data" answers, in a real browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

import bayesdoc as bd
from playground.engine.limits import MOST_FILES
from tests.browser.accessibility import assert_accessible
from tests.browser.driving import box, download, open_file, saved_scene, settle, shown, values
from tests.browser.test_data_view import choose, decisions, fit
from tests.browser.test_python_view import button, tab

RNG = np.random.default_rng(0)
ILL = RNG.random(240) < 0.35
Y = np.where(ILL, "ill", "well")
TABLE = {
    "pulse": RNG.normal(2 * ILL).round(2),
    "age": RNG.normal(ILL).round(2),
    "ward": np.where(RNG.random(240) < 0.3 + 0.3 * ILL, "north", "south"),
}
LOSS = bd.Loss([[0, 1], [4, 0]], rows="action", classes=["ill", "well"]).with_reject(0.2)


def csv(columns, count=None):
    rows = zip(*(cells[:count] for cells in columns.values()), strict=True)
    return "\n".join(",".join(map(str, row)) for row in [columns, *rows])


def ward(count):
    """A file whose label is not its last column. Rows from 200 on have none."""
    return csv({"health": np.where(np.arange(240) < 200, Y, "")} | TABLE, count)


def panel(page, name):
    page.get_by_role("radio", name=name, exact=True).check()
    settle(page)


def model(page):
    return page.get_by_label("Model", exact=True)


def with_costs(page):
    choose(page, ward(200), "ward.csv")
    page.locator(".review").get_by_label("Label").first.select_option(index=0)
    fit(page)
    box(page, "loss of well when the truth is ill").fill("4")
    page.get_by_label("Allow rejection").check()
    settle(page)


def test_the_answer_its_reasons_its_rivals_and_its_model(playground):
    page = playground("iris")
    with_costs(page)
    expect(model(page)).to_have_value("AutoClassifier")
    held = np.flatnonzero([row["use"] == "held out" for row in decisions(page)])
    kept = np.setdiff1d(range(200), held)
    native = bd.AutoClassifier(loss=LOSS).fit({k: x[kept] for k, x in TABLE.items()}, Y[kept])
    report = bd.evaluate(
        Y[held], native.predict_proba({k: x[held] for k, x in TABLE.items()}), LOSS
    )
    assert shown(page, "mean-cost") == pytest.approx(report.cost)
    assert shown(page, "baseline-cost") == pytest.approx(report.baseline)
    expect(page.locator("#cost-interval")).to_contain_text(f"{report.interval[1]:.3f}")
    expect(page.locator("#reliability-finding")).to_contain_text("The probabilities hold")
    expect(page.locator("#benefit")).to_contain_text("your costs")
    assert_accessible(page)

    panel(page, "One row")
    box(page, "row to explain").fill("7")
    expect(page.locator("#row-finding")).to_contain_text("row 7 ")
    expect(page.locator("#weights")).to_contain_text(
        f"pulse: {TABLE['pulse'][6]}".replace("-", "−")
    )
    why = native.explain({name: cells[6] for name, cells in TABLE.items()})
    assert values(page.locator("data.posterior")) == pytest.approx(why.posteriors, abs=0.02)

    expect(page.locator("#model-contents")).to_contain_text("holds rows")
    saved = download(page, button(page, "Download the model").click).decode()
    assert bd.from_json(saved).predict(TABLE)[:200].tolist() == [
        row["decision"] for row in decisions(page)
    ]

    panel(page, "Compare")
    cost = shown(page, "cost-LDA")
    assert_accessible(page)
    button(page, "Use LDA").click()
    assert shown(page, "mean-cost") == cost
    expect(page.locator(".unread")).to_have_text("LDA reads only numbers, so it leaves out ward.")
    expect(page.locator(".ticks :checked")).to_have_count(3)
    expect(page.locator("#model-contents")).to_contain_text("holds no rows")

    open_file(page, saved)
    expect(page.locator(".cm-content")).to_contain_text("your-model.json")
    assert "north" not in saved_scene(page)["code"]
    button(page, "Run").click()
    expect(page.get_by_label("Results")).to_contain_text("AutoClassifier(")


def test_a_longer_file_keeps_every_setting_and_obeys_the_limit(playground):
    page = playground("iris", width=320)
    with_costs(page)
    model(page).select_option("NaiveBayes")
    page.locator(".ticks").get_by_label("age").uncheck()
    page.get_by_label("Equal priors").check()
    page.get_by_label("Limit the rows").check()
    box(page, "most rows sent to review").fill("3")
    expect(box(page, "share sent to review")).to_have_value("0.05")
    cost, before = shown(page, "mean-cost"), decisions(page)

    choose(page, ward(240), "ward.csv")
    fit(page)
    expect(page.locator(".carried")).to_contain_text("the label, the model, the ticks, the costs")
    expect(page.locator(".limit-count")).to_contain_text("of the 40 rows with no label")
    expect(box(page, "most rows sent to review")).to_have_value("2")
    assert shown(page, "mean-cost") == cost
    after = decisions(page)
    assert after[:200] == before
    assert [row["decision"] for row in after[200:]].count("reject") == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_new_label_is_reviewed_and_dates_stay_dates(playground):
    page = playground("iris")
    days = np.datetime64("2024-08-01") + (RNG.normal(30 * ILL, 20)).astype(int)
    code, said = (TABLE["ward"] == "north").astype(int), ["Yes", "yes", "no"] * 80
    choose(page, csv(TABLE | {"code": code, "day": days, "said": said, "class": Y}))
    page.locator(".review").get_by_role("checkbox", name="said", exact=True).uncheck()
    fit(page)
    panel(page, "One row")
    box(page, "row to explain").fill("1")
    expect(page.locator("#weights")).to_contain_text(f"day: {days[0]}")
    expect(page.locator("#model-contents")).to_contain_text("“day” as days since")

    page.get_by_label("Label", exact=True).select_option("ward")
    expect(page.locator(".carried")).to_contain_text("the label in other words: code.")
    assert shown(page, "error-rate") > 0.1
    page.get_by_label("Label", exact=True).select_option("said")
    button(page, "Merge them").click()
    fit(page)
    assert len(values(page.locator(".confusion data"))) == 4


def test_writing_the_decisions_shows_progress_and_stops(playground):
    page = playground("iris")
    choose(page, ward(200))
    fit(page)
    saved = []
    page.once("download", lambda file: saved.append(file))
    # The worker that writes gets no message, so Stop comes after Python's half of the work.
    page.evaluate("""() => {
        const real = Worker;
        window.Worker = class extends real {
            postMessage() { window.Worker = real; }
        };
    }""")
    button(page, "Download the decisions").click()
    page.wait_for_function("!String(Worker).startsWith('class')")
    expect(page.locator(".activity")).to_contain_text("Writing the decisions")
    assert 0 < float(page.locator(".activity progress").get_attribute("value")) <= 0.5
    button(page, "Stop").click()
    expect(page.locator(".activity")).to_have_count(0)
    assert saved == []
    assert len(decisions(page)) == 200


def test_the_confusion_table_names_fifteen_classes(playground):
    page = playground("iris")
    names = [f"species {letter}" for letter in "abcdefghijklmno"]
    x = RNG.normal(np.arange(150) % 15).round(2)
    choose(page, csv({"x": x, "kind": names * 10}))
    fit(page)
    expect(page.locator(".confusion span")).to_have_text(names)
    assert sum(values(page.locator(".confusion data"))) == 45
    assert page.locator(".wide .scroller").evaluate("box => box.scrollWidth <= box.clientWidth")
    expect(page.locator("#rejections")).to_be_visible()


def test_a_long_fit_looks_stale_holds_up_no_other_view_and_stops(playground):
    page = playground("iris")
    # Scattered gaps in a wide table keep RDA's search busy for minutes.
    cells = np.where(RNG.random((150, 900)) < 0.3, "", RNG.normal(size=(150, 900)).round(2))
    wide = {f"x{j}": x for j, x in enumerate(cells)} | {"side": ["a", "b"] * 450}
    choose(page, csv({name: wide[name] for name in ("x0", "side")}, 60))
    fit(page)
    model(page).select_option("GaussianNB")
    choose(page, csv(wide))
    fit(page)
    cost = shown(page, "mean-cost")
    model(page).select_option("RDA")
    expect(page.locator(".activity")).to_contain_text("Fitting RDA")
    expect(page.locator(".answer .fades")).to_have_css("opacity", "0.45")

    tab(page, "Decision table")
    page.get_by_role("spinbutton").first.fill("0.25")
    settle(page)
    tab(page, "Your data")
    button(page, "Stop").click()
    expect(page.get_by_role("alert")).to_contain_text("The fit was stopped.")
    expect(model(page)).to_have_value("RDA")
    model(page).select_option("GaussianNB")
    assert shown(page, "mean-cost") == cost
    expect(page.locator(".answer .fades")).to_have_css("opacity", "1")


def test_a_file_that_is_no_longer_held_is_asked_for_with_its_settings_kept(playground):
    page = playground("iris")
    with_costs(page)
    model(page).select_option("LDA")
    cost = shown(page, "mean-cost")
    for count in range(20, 20 + MOST_FILES):
        choose(page, ward(count))
        fit(page)
    for _ in range(MOST_FILES):
        button(page, "Undo").click()
    expect(page.locator(".missing")).to_contain_text("Load ward.csv again")
    expect(page.locator("#mean-cost")).to_have_count(0)
    choose(page, ward(200), "ward.csv")
    fit(page)
    assert shown(page, "mean-cost") == cost


def test_numbers_fade_in_another_view_while_a_value_is_bad(playground):
    page = playground("wine")
    tab(page, "One feature")
    first, numbers = page.get_by_role("spinbutton").first, page.locator(".readings > *").first
    value = first.input_value()
    first.fill("")
    expect(numbers).to_have_css("opacity", "0.45")
    first.fill(value)
    expect(numbers).to_have_css("opacity", "1")
