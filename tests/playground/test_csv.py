"""The table reader: a file as people save it gives the clean table, a question or a refusal."""

import csv
import io
import json
import random
from datetime import date, timedelta

from playground.engine.data import tables
from tests.playground.tables import read, read_all, sheet, workbook

GAPS = ["", "NA", "na", "Na", "N/A", "n/a", "NaN", "nan", "NULL", "#N/A", "?"]
LABELS = ["salmon", "sea bass", "鲑鱼", "鲈鱼", "a,b", "c;d", 'the "big"', "=1+1", "None", "é"]
TITLES = ["Catch of the day", "Catch, sorted; by hand", "# exported 2024-05-01", "渔获记录"]


def cells(table):
    """The columns as Python gets them, by name."""
    tables.keep("test", table["packed"])
    return {
        c.name: [
            None if x != x else x if c.kind == "number" else c.levels[int(x)]
            for x in c.values.tolist()
        ]
        for c in tables.table("test", [])
    }


def questions(table):
    """What blocks the fit: each question by its topic, and each column's by its name."""
    asked = {each["topic"]: each["question"] for each in table["settings"] if "question" in each}
    return asked | {each["name"]: each["asks"] for each in table["columns"] if "asks" in each}


def unused(table):
    return {each["name"]: each["reason"] for each in table["columns"] if not each["useful"]}


def written(**columns):
    text = io.StringIO()
    csv.writer(text).writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


def random_table(rng):
    n, labels = rng.randint(12, 40), rng.sample(LABELS, rng.randint(2, 4))
    columns = []
    for j in range(rng.randint(1, 5)):
        digits, scale = rng.choice([0, 1, 2, 4]), 10 ** rng.randint(0, 4)
        values = [round(rng.gauss(0, scale), digits) for _ in range(n)]
        name = rng.choice(["length", "重量", "width, cm", "a; b"]) + f" {j}"
        columns.append((name, [None if rng.random() < 0.1 else value for value in values]))
    columns.insert(rng.randint(0, len(columns)), ("kind", [rng.choice(labels) for _ in range(n)]))
    return dict(columns)


def as_saved(table, rng):
    """Write a table with a random choice of the habits of people and spreadsheets."""
    separator = rng.choice(",;\t")
    comma, padded, spaces = (rng.random() < 0.4 for _ in range(3))

    def spelled(cell):
        text = rng.choice(GAPS) if cell is None else str(cell)
        text = text.replace(".", ",") if comma and isinstance(cell, float) else text
        return rng.choice(["", " ", "\xa0"]) + text + rng.choice(["", "  "]) if spaces else text

    rows = [list(map(spelled, row)) for row in [table, *zip(*table.values(), strict=True)]]
    padding = [""] * (len(table) - 1) * padded
    if rng.random() < 0.4 and (padded or separator == "\t" or len(table) > 2):
        rows.insert(0, [rng.choice(TITLES), *padding])
    for _ in range(rng.choice([0, 0, 3])):
        rows.insert(rng.randint(0, len(rows)), ["", *padding] if padding else [])
    if rng.random() < 0.2:
        rows = [[*row, ""] if len(row) > 1 else row for row in rows]
    text, ending = io.StringIO(), rng.choice(["\n", "\r\n", "\r"])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting).writerows(rows)
    return rng.choice(["", "\ufeff"]) + text.getvalue().removesuffix(rng.choice(["", ending]))


def test_fuzzed_habits_give_the_clean_table():
    rng = random.Random(0)
    clean = [random_table(rng) for _ in range(400)]
    files = [as_saved(table, rng) for table in clean]
    asked = 0
    for table, file, found in zip(clean, files, read_all(files), strict=True):
        assert "refused" not in found, (found, file)
        assert cells(found) == table, file
        assert found["columns"][found["label"]]["name"] == "kind", file
        asked += bool(questions(found))
    assert asked < 20


def test_fuzzed_damage_gives_a_table_or_a_message():
    rng, files = random.Random(1), []
    for _ in range(600):
        file = bytearray(as_saved(random_table(rng), rng).encode()[: rng.choice([9, 60, 9999])])
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(file) + 1)
            file[at : at + rng.randint(0, 3)] = rng.choice([b'"', b"\n", b",", b";", b"\xff", b"x"])
        files.append(bytes(file))
    found = read_all(files)
    accepted = [table for table in found if "refused" not in table]
    assert 50 < len(accepted) < 550
    for table in accepted:
        assert {len(column) for column in cells(table).values()} == {table["rows"]}
    assert not [table for table in found if "undefined" in table.get("refused", "")]


def test_what_cannot_be_read_is_named():
    causes = {
        "x,y\n1,鲑\n".encode("gbk"): "not UTF-8",
        "x,y\n1,a\n".encode("utf-16"): "not UTF-8",
        "x,y\n1,a\n".encode("utf-16-le"): "not UTF-8",
        " \n": "empty",
        "x\n1\n2\n": "only one column",
        "x,y\n": "no rows",
        'x,y\n1,a\n2,"b\n3,a\n': "Row 3 has a quotation mark",
        b"PK\x03\x04 and no more": "not an .xlsx workbook",
        workbook(a=sheet([["note"]])): "None of its sheets",
        workbook(a=" " * 50_000_001): "unpacks to more than the limit of 50 MB",
        workbook(a='<row r="999999"><c r="XFD999999"><v>1</v></c></row>'): "25,000,000 cells",
        "x," * 1999 + "y\n" + "1,a\n" * 13_000: "25,000,000 cells",
        ("1," * 2000 + "a\n") * 3: "over 2,000 columns",
    }
    for cause, table in zip(causes.values(), read_all(causes), strict=True):
        assert cause in table["refused"]
    assert len(read(("1," * 1999 + "a\n") * 3)["columns"]) == 2000


def test_an_ambiguous_mark_is_asked_about():
    file = "x;y\n1,234;a\n2,500;b\n"
    table = read(file)
    assert "Row 2 of “x” holds “1,234”, which could be 1234 or 1.234" in questions(table)["mark"]
    assert table["obstacle"]
    for mark, first in [("comma", 1.234), ("point", 1234)]:
        table = read(file, mark=mark)
        assert (table.get("obstacle"), cells(table)["x"][0]) == (None, first)


def test_numbers_are_read_as_people_write_them():
    spellings = {
        "x;z;y\n1,234;0,5;a\n2.500,5;1;b\n": [1.234, 2500.5],
        'x,y\n"$1,200.50",a\n($3),b\n$4-,a\n': [1200.5, -3, -4],
        "x,y\n3449.50元,a\n−１２元,b\n#DIV/0!,a\n": [3449.5, -12, None],
        "x;y\n1 200,5 kg;a\n2 kg;b\n": [1200.5, 2],
        "x,y\n1e3,a\n2E-2,b\n": [1000, 0.02],
        "x,y\n" + "1st,a\n2nd,b\n3rd,a\n3rd,b\n": ["1st", "2nd", "3rd", "3rd"],
        "x,y\n" + "0,a\n1,b\n2,a\n3+,a\n" * 3: ["0", "1", "2", "3+"] * 3,
    }
    for values, table in zip(spellings.values(), read_all(spellings), strict=True):
        assert (cells(table)["x"], questions(table)) == (values, {})


def test_a_stray_word_among_numbers_is_asked_about():
    file = "x,y\n1,a\n2 kg,b\n3,a\n"
    table = read(file)
    assert questions(table) == {"x": "lenient"}
    assert "Row 3 of “x” holds “2 kg”" in table["columns"][0]["odd"]
    table = read(file, columns=[{"name": "x", "lenient": True}])
    assert (cells(table)["x"], questions(table)) == ([1, None, 3], {})


def test_dates_in_any_spelling_give_one_number():
    days = [date(2024, 8, 1) + timedelta(11 * i) for i in range(12)]
    formats = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%Y%m%d", "%d-%b-%y"]
    formats += ["{d} %b %Y", "%B {d}, %Y", "%A, {d} %B %Y", "%Y年{m}月{d}日", "%Y-%m-%dT00:00:00Z"]
    formats += ["%Y-%m-%d 02:30+02:30", "{m}/{d}/%Y 12:00 AM"]
    columns = [[f"{day:{each}}".format(d=day.day, m=day.month) for day in days] for each in formats]
    serials = [(day - date(1899, 12, 30)).days for day in days]
    files = [written(day=column, y="ab" * 6) for column in [*columns, serials]]
    for table, file in zip(read_all(files), files, strict=True):
        assert (cells(table)["day"], questions(table), unused(table)) == (serials, {}, {}), file
    foreign = ["1 août 2024", "1. August 2024", "1 de agosto de 2024", "1st Aug 2024 6:00 pm"]
    assert cells(read(written(day=foreign, y="abab")))["day"] == [45505] * 3 + [45505.75]


def test_day_or_month_first_is_asked_about():
    file = "day,y\n01/02/2024,a\n03/04/2024,b\n"
    assert "could be 1 February 2024 or 2 January 2024" in questions(read(file))["order"]
    for order, first in [("d M y", 45323), ("M d y", 45293)]:
        table = read(file, order=order)
        assert (cells(table)["day"][0], questions(table)) == (first, {})
    impossible = written(day=[f"2024-02-{day}" for day in (1, 2, 30, 3, 4, 5)], y="ababab")
    assert questions(read(impossible)) == {"day": "lenient"}


def test_ids_start_unused_and_measurements_do_not():
    rng, n = random.Random(0), 60
    label = [rng.choice("ab") for _ in range(n)]
    ids = {
        "CustomerID": range(1001, 1001 + n),
        "": rng.sample(range(n), n),
        "ref": [*range(500, 550), *[""] * 10],
        "filtered": sorted(rng.sample(range(10**5), n)),
        "phone": rng.sample(range(13 * 10**9, 19 * 10**9), n),
        "PatientId": [rng.randrange(30) * 997 for _ in range(n)],
        "who": [f"Lee, Ms. Ann {chr(65 + i % 26)}{'x' * (i // 26)}" for i in range(n)],
        "code": [int(each == "a") for each in label],
        "site": ["north"] * n,
    }
    measured = {
        "income": rng.sample(range(20_000, 90_000), n),
        "paid": [rng.randrange(100) for _ in range(n)],
        "time": [i / 4 for i in range(n)],
        "risk": [rng.random() for _ in range(n)],
    }
    added = dict.fromkeys(["risk (bayesdoc)", "P(a)", "P(b)"], measured["risk"])
    added = {"decision": label[::-1], "use": ["fitted", "held out"] * 30} | added
    table = read(written(**ids, **measured, answer=label, **added))
    assert set(unused(table)) == {name or "column 2" for name in [*ids, *added]}
    assert unused(table)["code"] == "It restates the label."
    assert table["columns"][table["label"]]["name"] == "answer"
    table = read(written(**ids, y=label), columns=[{"name": "ref", "used": True}])
    assert "ref" not in unused(table)


def test_an_index_with_no_name_starts_unused_however_sparse():
    columns = {"": random.Random(0).sample(range(10**5), 30), "x": [1.5, 2.5] * 15, "y": "aab" * 10}
    file = written(**columns)
    assert list(unused(read(file))) == ["column 1"]
    assert unused(read(file.partition("\n")[2])) == {}


def test_a_few_long_names_are_not_text():
    answers = ["no", "I would rather not say, or I have not yet made up my mind about it"]
    table = read(written(town="ppqq" * 5, x=[1.5, 2.5, 4, 3] * 5, answer=answers * 10))
    assert table["columns"][table["label"]]["name"] == "answer"


def test_kinds_and_merges_are_the_persons_to_choose():
    file = written(note=["win cash", "lunch", "NA", "hi"], y=["Yes", "yes", "YES", "yes"])
    assert questions(read(file, header="1")) == {"y": "merged"}
    table = read(
        file,
        label="y",
        columns=[{"name": "y", "merged": True}, {"name": "note", "kind": "text", "literal": True}],
    )
    assert cells(table) == {"note": ["win cash", "lunch", "NA", "hi"], "y": ["yes"] * 4}
    assert tables.table("test", [])[0].kind == "text"
    labels = ["1.1", "1.10", "1.2"] * 3
    file = written(x=range(9), y=labels)
    assert questions(read(file, label="y")) == {"y": "merged"}
    table = read(file, label="y", columns=[{"name": "y", "merged": False}])
    assert (cells(table)["y"], questions(table)) == (labels, {})


BODY = "1.5,2,a\n2.5,3,b\n" * 4


def test_the_header_is_found_or_asked_about():
    unnamed = ["column 1", "column 2", "column 3"]
    tops = {
        "": (unnamed, False),
        "x,x,y\n": (["x", "x (2)", "y"], False),
        "Exported,3 May\nx,z,y\ncm,kg,\n": (["x", "z", "y"], False),
        "Year,2024,\n\nx,z,y\n": (["x", "z", "y"], False),
        "450,500,kind\n": (["450", "500", "kind"], True),
        "Exported,today\n,z,y\n": (["column 1", "z", "y"], True),
    }
    found = read_all(top + BODY for top in tops)
    for (names, asked), table in zip(tops.values(), found, strict=True):
        columns = [[1.5, 2.5] * 4, [2, 3] * 4, ["a", "b"] * 4]
        assert cells(table) == dict(zip(names, columns, strict=True))
        assert ("header" in questions(table)) == asked
    doubtful = ["Exported,today\n" + BODY, "Catch,May\nx,y\n1,a\n2,b\n", "1,2,0\n3,4,1\n5,6,0\n"]
    assert all("header" in questions(table) for table in read_all(doubtful))
    assert read("red,apple\ngreen,pear\nred,pear\ngreen,apple\n")["rows"] == 4
    assert list(cells(read(doubtful[1], header="2"))) == ["x", "y"]


def test_every_skipped_row_is_listed_and_can_be_taken_back():
    file = f"Catch\nx,z,y\ncm,kg,\n{BODY}x,z,y\n7,b\n{BODY}Total,9,\nSource: us\n"
    table = read(file)
    assert [each["number"] for each in table["skipped"]] == [1, 3, 12, 13, 22, 23]
    assert "Row 13 has 2 cells, where the table has 3 columns" in questions(table)["ragged"]
    assert table["rows"] == 16
    assert read(file, restored=[13, 23])["rows"] == 18
    assert read(file, ragged="keep")["rows"] == 17
    assert "Row 4 has 3 cells" in questions(read("x,y\n1,a\n\n2,5,\n3,a\n4,b\n"))["ragged"]


def test_unlabelled_last_rows_are_kept():
    texts = "text,y\n" + "".join(f"some words on day {i},{'ab'[i % 2]}\n" for i in range(8))
    files = [f"x,z,y\n{BODY}{last}" for last in ["3,4\n5,6\n", "3,4,\n5,,\n"]]
    files += [texts + last for last in ["new words\nmore words\n", "new words,\nmore words,\n"]]
    for table in read_all(files):
        assert cells(table)["y"] == ["a", "b"] * 4 + [None, None]
        assert (table["skipped"], questions(table)) == ([], {})


def test_quotes_and_separators():
    def tsv(*texts):
        return "x\ty\n" + "".join(f"{text}\ta\n" for text in texts)

    swallowing = ['"Hello', "b", "c", 'a rod of 5"', "d"]
    files = {
        tsv('"Great" he said', "b"): ['"Great" he said', "b"],
        tsv(*swallowing): swallowing,
        tsv('"two\nlines"', '"b"'): ["two\nlines", "b"],
        'z, x, y\n1.5, "p, q", a\n2, "r, ""s"", t" , b\n': ["p, q", 'r, "s", t'],
        "x,size (a;b),y\np,1,a\nq,2,b\n": ["p", "q"],
        "x,size (a;b),y\np;q,1,a\nq;r,2,b\n": ["p;q", "q;r"],
        "x,y\np\xa0q,a\np q,b\n": ["p q", "p q"],
        "x;width, cm\np;1,5\nq;2,5\n": ["p", "q"],
    }
    for values, table in zip(files.values(), read_all(files), strict=True):
        assert cells(table)["x"] == values
    assert "quotes" in questions(read(tsv(*swallowing).replace("\t", ",")))
    file = "a;b,c\np;q,r\ns;t,u\n"
    assert "separator" in questions(read(file))
    assert list(cells(read(file, separator=","))) == ["a;b", "c"]


def test_a_workbook_gives_its_values_and_its_decisions_line_up():
    day, formula = ('s="1"', "<v>45505.25</v>"), ("", "<f>0.1+0.2</f><v>0.30000000000000004</v>")
    error = 't="e"', "<f>1/0</f><v>#DIV/0!</v>"
    rows = [["Catch"], [], ["x", "day", "y"], [1.234, day, "a"], [], [formula, day, "b"]]
    file = workbook(old=sheet([["p", "q"], [1, "a"]]), new=sheet([*rows, [error, day]]))
    assert "sheet" in questions(read(file))
    assert list(cells(read(file, sheet="old"))) == ["p", "q"]
    table = read(file, sheet="new", added=json.dumps([["decision", "a", "b", "c"]]))
    assert cells(table) == {"x": [1.234, 0.3, None], "day": [45505.25] * 3, "y": ["a", "b", None]}
    assert (questions(table), table["skipped"][0]["number"]) == ({}, 1)
    assert table["written"].decode("utf-8-sig").splitlines()[2:] == [
        "0.3,2024-08-01 06:00:00,b,b",
        ",2024-08-01 06:00:00,,c",
    ]


def test_the_written_file_keeps_rows_and_spellings_and_holds_no_formula():
    file = "id;x;=y\n007;-1,5;=1+1\n\n008;2;@鲑\n009;NA;-2+3\n"
    added = json.dumps([["decision", "=1+1", "+cmd", "-1"], ["risk", -0.5, 1e-9, None]])
    text = read(file, added=added)["written"].decode("utf-8-sig")
    assert cells(read(text, header="1"))["=y"] == ["=1+1", "@鲑", "-2+3"]
    assert list(csv.reader(io.StringIO(text), delimiter=";")) == [
        ["id", "x", "'=y", "decision", "risk"],
        ["007", "-1,5", "'=1+1", "'=1+1", "-0,5"],
        ["008", "2", "'@鲑", "'+cmd", "1e-9"],
        ["009", "NA", "'-2+3", "-1", ""],
    ]
