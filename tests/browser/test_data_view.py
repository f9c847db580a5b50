"""The view "Your data", in a real browser."""

import csv
import io
import json

import numpy as np
import pytest
from playwright.sync_api import expect

import bayesdoc as bd
from tests.browser.accessibility import assert_accessible
from tests.browser.driving import box, download, saved_scene, settle, shown, values
from tests.browser.test_python_view import button, tab

LABELS = ["=1+1", "<b>鲑鱼</b>"]
X = np.random.default_rng(0).normal(np.arange(60)[:, None] % 2, 1, (60, 3)).round(2)
Y = np.array(LABELS * 30)
ROWS = [";".join([*map(str, x), y]).replace(".", ",") for x, y in zip(X, Y, strict=True)]
MESSY = "\ufeffSecret catch\r\n\r\nsecret 长度; weight ;depth;fish\r\n" + "\r\n".join(ROWS)


def choose(page, content, name="secret.csv"):
    content = content.encode() if isinstance(content, str) else content
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.locator("#data-file").set_input_files(file)


def fit(page):
    button(page, "Fit").press("Enter")
    settle(page)


def decisions(page, delimiter=","):
    text = download(page, button(page, "Download the decisions").click).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


def test_a_messy_file_is_shown_fitted_downloaded_and_never_shared(playground):
    page = playground("iris", width=360, scheme="dark")
    choose(page, MESSY)
    expect(page.locator(".review")).to_contain_text("60 rows, 4 columns")
    expect(page.locator(".review")).to_contain_text("Decimals are written with a comma")
    expect(page.locator(".preview")).to_contain_text(LABELS[1])
    assert_accessible(page)
    fit(page)
    page.get_by_label("Model", exact=True).select_option("QDA")
    box(page, f"loss of {LABELS[0]} when the truth is {LABELS[1]}").fill("3")
    page.get_by_role("radio", name="Regions").check()
    cost = shown(page, "mean-cost")
    expect(page.locator(".stage")).to_contain_text("A slice through 3 features")

    rows = decisions(page, ";")
    held = np.array([row["use"] == "held out" for row in rows])
    loss = bd.Loss([[0, 3], [1, 0]], rows="action", classes=LABELS)
    native = bd.QDA(loss=loss).fit(X[~held], Y[~held])
    assert cost == pytest.approx(-bd.cost_scorer(loss)(native, X[held], Y[held]))
    assert [row["weight"] for row in rows] == [row.split(";")[1] for row in ROWS]
    said = [label.replace("=", "'=") for label in native.predict(X)]
    assert [row["decision"] for row in rows] == said
    text = json.dumps(saved_scene(page), ensure_ascii=False)
    assert not [word for word in ("secret", "鲑鱼", str(X[0, 0])) if word in text]

    choose(page, MESSY.encode("utf-16"))
    expect(page.get_by_role("alert")).to_contain_text("not UTF-8")
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(50e6 + 1)], "huge.csv"));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }""")
    expect(page.get_by_role("alert")).to_contain_text("huge.csv. It is over the limit of 50 MB")
    assert shown(page, "mean-cost") == cost

    playground("python")
    tab(page, "Your data")
    tab(page, "Python")
    expect(page.locator(".cm-content")).to_contain_text("your-rows.json")
    button(page, "Run").click()
    expect(page.locator(".output")).to_contain_text(f"Mean cost: {cost}")
    assert_accessible(page)


def test_a_typed_text_is_explained_by_the_text_classifier(playground):
    page = playground("iris")
    texts, labels = ["silver and pink, upstream", "grey spines by the rocks"], ["salmon", "bass"]
    texts = [f"{text} day {i}" for i in range(5) for text in texts]
    table = "log\tfish\n" + "\n".join(map("\t".join, zip(texts, labels * 5, strict=True)))
    page.evaluate("text => navigator.clipboard.writeText(text)", table)
    button(page, "Paste a table").press("Enter")
    expect(page.locator("#pasted")).to_be_focused()
    page.keyboard.press("Control+V")
    fit(page)
    box(page, "share held out").fill("0")
    page.get_by_label("Model", exact=True).select_option("TextClassifier")
    page.get_by_role("radio", name="Words").check()
    page.get_by_label("Try a text").fill("pink spines upstream")
    settle(page)
    native = bd.TextClassifier().fit(texts, labels * 5).predict_proba(["pink spines upstream"])
    assert values(page.locator("data.posterior")) == pytest.approx(native[0])
    expect(page.locator("#words")).to_contain_text("spines")
    assert_accessible(page)


def test_points_are_placed_by_pointer_keys_and_typing(playground):
    page = playground("points")
    page.get_by_role("radio", name="C", exact=True).check()
    page.locator(".sheet").click(position={"x": 60, "y": 50})
    page.get_by_role("slider", name="cursor").focus()
    for key in ("Shift+ArrowRight", "Enter", "Shift+ArrowDown", "Enter"):
        page.keyboard.press(key)
    box(page, "cursor x1").fill("4")
    box(page, "cursor x2").fill("6")
    button(page, "Place at the cursor").click()
    error, rows = shown(page, "error-rate"), decisions(page)
    points = np.array([[row["x₁"], row["x₂"]] for row in rows], dtype=float)
    labels = [row["class"] for row in rows]
    assert labels[-5:] == ["B", "C", "C", "C", "C"]
    assert np.sign(np.diff(points[-4:-1], axis=0)).tolist() == [[1, 0], [0, -1]]
    assert error == pytest.approx(1 - bd.QDA().fit(points, labels).score(points, labels))
    assert sum(values(page.locator(".confusion data"))) == len(rows)
    assert_accessible(page)
    button(page, "Undo").click()
    expect(page.locator(".readings")).to_contain_text(f"the {len(rows) - 1} fitted rows")
