import json
from collections import Counter
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vmlbench.errors import UsageError
from vmlbench.tabular import file_formats, numbers_and_dates
from vmlbench.tabular.options import TableOptions
from vmlbench.tabular.to_task import read_table

HEADER = ["Area", "Town", "Date", "Price"]
ROWS = [
    [
        30.5 + 7 * n,
        ["Zürich", "St. Gallen, East"][n % 2],
        date(2024, 1 + n, 9 + n),
        900.25 + 310 * n,
    ]
    for n in range(12)
]
TABLE = [HEADER, *ROWS]


def read(path, target="Price", **options):
    return read_table(TableOptions.read({"table": str(path), "target": target, **options}))


def rows_of(split):
    return {shown: target for shown, target, _ in split.train + split.test}


def respelled(kind, spell):
    return [[spell(cell) if isinstance(cell, kind) else cell for cell in row] for row in TABLE]


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


@pytest.fixture
def clean(write):
    return read(write(TABLE, "clean.csv"))


def test_a_row_is_shown_with_its_names_and_the_kinds_are_said(clean):
    assert rows_of(clean)['area = 30.5, date = 2024-01-09, town = "Zürich"'] == 900.25
    assert clean.task().settings["definition"] == (
        "The task is regression. The input is a row with these values: area (a number), "
        "date (a date), town (text). The output is price, a number."
    )
    assert clean.notes[0].startswith("Task: regression, since Price holds numbers.")
    assert clean.notes[1].startswith("Split: 10 rows to train and 2 others to test, of 12")


SAVED_AS = {
    "semicolons and decimal commas": (respelled(float, german), {"delimiter": ";"}),
    "tabs": (TABLE, {"delimiter": "\t"}),
    "a byte-order mark": (TABLE, {"encoding": "utf-8-sig"}),
    "old line ends": (TABLE, {"lineterminator": "\r"}),
    "a title": ([["Price"], ["Sorted by", "Price"], [], *TABLE], {}),
    "a title with commas": ([["Flats, sold, 2024"], *TABLE], {"delimiter": ";"}),
    "empty rows": ([HEADER, [], *ROWS[:3], [" "], *ROWS[3:], [""] * 4], {}),
    "a total": ([*TABLE, ["Total", "", "", 31263]], {}),
    "an index": ([[n or "", *row, ""] for n, row in enumerate(TABLE)], {}),
    "an id": ([[n or "ID", *row] for n, row in enumerate(TABLE)], {}),
    "capitals": ([[f"{name.upper()} " for name in HEADER], *ROWS], {}),
    "another order": ([row[::-1] for row in TABLE], {}),
    "currency": (respelled(float, "${:,}".format), {}),
    "day first": (respelled(date, "{:%d/%m/%Y}".format), {}),
    "month first": (respelled(date, "{:%m/%d/%Y}".format), {}),
    "serial dates": (respelled(date, lambda day: (day - date(1899, 12, 30)).days), {}),
    "decomposed accents": (respelled(str, lambda text: text.replace("ü", "u\u0308")), {}),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_files_task(way, write, clean):
    rows, dialect = SAVED_AS[way]
    split = read(write(rows, **dialect))
    assert (split.name, split.train, split.test) == (clean.name, clean.train, clean.test)


def test_every_format_gives_the_same_task(write, clean, tmp_path):
    import openpyxl
    import pandas

    frame = pandas.DataFrame(ROWS, columns=HEADER, index=range(50, 38, -1))
    frame.to_parquet(tmp_path / "t.parquet", index=True)
    lines = (json.dumps(dict(zip(HEADER, row, strict=True)), default=str) for row in ROWS)
    book = openpyxl.Workbook()
    book.active.append(["These flats were sold in 2024."])
    sheet = book.create_sheet("Flats")
    for row in [["Flats"], [], *TABLE]:
        sheet.append([None, *row])
    book.save(tmp_path / "t.XLSX")
    for path in (write("\n".join(lines), "t.jsonl"), tmp_path / "t.parquet", tmp_path / "t.XLSX"):
        assert read(path).name == clean.name

    book.copy_worksheet(sheet).merge_cells("C4:C15")
    book.save(tmp_path / "two.xlsx")
    with pytest.raises(UsageError, match="sheet=Flats"):
        read(tmp_path / "two.xlsx")
    merged = read(tmp_path / "two.xlsx", sheet="Flats Copy")
    assert all(row.endswith('town = "Zürich"') for row in rows_of(merged))


def test_a_data_set_keeps_its_own_split_and_the_names_of_its_classes(tmp_path, monkeypatch):
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "hf")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    features = datasets.Features(
        text=datasets.Value("string"), label=datasets.ClassLabel(names=["bad", "good"])
    )
    for name, labels in {"train": [0, 1] * 4, "validation": [1, 0], "test": [-1] * 3}.items():
        rows = {"text": [f"{name} {n}" for n in range(len(labels))], "label": labels}
        datasets.Dataset.from_dict(rows, features).to_parquet(tmp_path / "set" / f"{name}.parquet")
    split = read(tmp_path / "set", "label")
    assert len(split.train) == 8
    assert sorted(split.test) == [('"validation 0"', "good", ()), ('"validation 1"', "bad", ())]
    with pytest.raises(UsageError, match="It is no file, and `datasets` can't load it"):
        read(tmp_path, "label", subset="none")


def changed(row, column, cell):
    rows = [list(each) for each in TABLE]
    rows[row][column] = cell
    return rows


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (TABLE, {"target": "Prize"}, "Did you mean 'Price'. The columns are Area, Town"),
        (TABLE, {"ignore": "Twon"}, "Did you mean 'Town'"),
        (TABLE, {"ignore": "Area, Town, Date"}, "No column is left"),
        (TABLE, {"columns": "Area,Price"}, "can't be among the columns"),
        (TABLE, {"train_size": 12}, "12 rows are too few"),
        (TABLE, {"test_size": 11}, "12 rows are too few"),
        (TABLE, {"target": "Town", "kind": "regression"}, "holds text values"),
        (TABLE, {"target": "Date"}, "holds date values"),
        (TABLE, {"encoding": "klingon"}, "Unknown encoding"),
        (TABLE[:4], {}, "at least 5"),
        (changed(3, 3, ""), {}, "'Price' is empty in line 4 .*skip_unlabelled"),
        (changed(3, 3, "NA"), {}, "is empty in line 4 .*text=Price"),
        (changed(3, 3, "-"), {}, "is empty in line 4 .*If '-' is a class, set text=Price"),
        (changed(3, 3, "about 7"), {}, "holds numbers, but line 4 has 'about 7'"),
        (changed(3, 3, "1e999"), {}, "line 4 has '1e999'"),
        (changed(3, 0, "7 m²"), {}, "line 4 has '7 m²'"),
        (changed(0, 0, "Town"), {}, "Two columns are named 'Town'"),
        ([HEADER, *([*row[:3], ""] for row in ROWS)], {}, "empty in every row"),
        ([HEADER, *([*row[:3], 1] for row in ROWS)], {}, "nothing to learn"),
        ([HEADER], {}, "no rows of data"),
        ("", {}, "It is empty"),
        ("Price\n1\n2\n", {}, "one column"),
        ("Area,Price\n1,2\n3,5,4\n", {}, "line 3, '4' stands under no column name"),
        ('Area,Price\n1,2\n"3,4\n5,6\n', {}, "line 3.*quote"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(content, options, message, write):
    with pytest.raises(UsageError, match=f"table.csv: .*{message}"):
        read(write(content), **options)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.jsonl", "t.docx"])
def test_a_file_of_another_format_is_refused(name, write):
    with pytest.raises(UsageError, match=name):
        read(write(TABLE, name))


def test_a_file_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(file_formats, "MAX_BYTES", 100)
    with pytest.raises(UsageError, match="Save a sample"):
        read(write(TABLE))


def test_another_encoding_is_asked_for(write, clean):
    path = write(TABLE, encoding="cp1252")
    with pytest.raises(UsageError, match=r"not in UTF-8.*encoding=cp1252"):
        read(path)
    assert read(path, encoding="cp1252").name == clean.name


def test_an_ambiguous_number_is_settled_by_the_rest_of_the_file_or_by_the_user(write):
    def prices(area, separator, **options):
        rows = [["Area", "Price"], *([area, f"{n}.250"] for n in range(1, 7))]
        split = read(write(rows, delimiter=separator), **options)
        return min(target for _, target, _ in split.train + split.test)

    assert prices("7", ",") == prices("7", "\t") == prices("7.5", ";") == 1.25
    assert prices("7,5", ";") == prices("7", ";", decimal=",") == 1250
    with pytest.raises(UsageError, match=r"line 2, '1.250' .* may be 1.25 or 1250"):
        prices("7", ";")


def test_an_ambiguous_date_is_settled_by_the_user(write):
    path = write([["Day", "Price"], *([f"0{n}/02/2024", n] for n in range(1, 7))])
    with pytest.raises(UsageError, match="may be 2024-02-01 or 2024-01-02"):
        read(path)
    assert rows_of(read(path, dates="day-first"))["2024-02-01"] == 1


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]), st.booleans())
def test_a_number_is_read_in_any_spelling(cents, marks, brackets):
    text = f"{abs(cents) / 100:,.2f}".translate(str.maketrans(",.", marks))
    text = text if cents >= 0 else f"({text})" if brackets else f"−{text}"
    assert numbers_and_dates.numbers([text], marks[1]) == ({text: cents / 100}, "")


def test_codes_quotes_and_gaps_stay_what_they_are(write):
    lines = [f'0{n}1\t"Fine" view\t{"n/a" if n == 1 else n}\tNA\t{n}.5' for n in range(1, 7)]
    split = read(write("\n".join(["Zip\tNote\tRooms\tLand\tPrice", *lines]), "t.tsv"))
    assert rows_of(split)[r'land = "NA", note = "\"Fine\" view", rooms = missing, zip = "011"']


def test_json_lines_as_python_writes_them(write):
    rows = [{"x": float("nan"), "tags": ["\ud83d"], "y": 0.5}]
    rows += [{"x": n, "y": n * n} for n in range(1, 6)]
    split = read(write("\n".join(map(json.dumps, rows)), "t.jsonl"), "y")
    assert rows_of(split)[r'tags = "[\"?\"]", x = missing'] == 0.5


def test_a_class_named_like_its_column_is_not_taken_for_the_header(write):
    rows = [["", "text", "spam"], *([n, f"mail {n}", ["ham", "spam"][n % 2]] for n in range(8))]
    assert len(rows_of(read(write(rows), "spam"))) == 8


def test_rows_with_no_target_can_be_skipped(write):
    split = read(write(changed(3, 3, "")), skip_unlabelled="true")
    assert len(rows_of(split)) == 11
    assert "Left out: 1 of the rows, which have no target." in split.notes


@pytest.mark.parametrize(
    ("name", "targets", "options", "labels"),
    [
        ("y", [0, 1, 2], {}, (0, 1, 2)),
        ("y", [0, 1, 2], {"kind": "regression"}, ()),
        ("y", range(15), {}, ()),
        ("label", range(15), {}, tuple(range(15))),
        ("y", [0.5, 1.5], {}, ()),
        ("y", [0.5, 1.5], {"kind": "classification"}, ("0.5", "1.5")),
        ("y", ["Yes", "Yes", "yes ", "No"], {}, ("No", "Yes")),
        ("y", ["1 star", *["2 stars"] * 9], {}, ("1 star", "2 stars")),
        ("y", ["A", "a"], {}, ("A", "a")),
        ("y", ["TRUE", "False"], {}, ("false", "true")),
        ("y", ["NA", "EU"], {"text": "y"}, ("EU", "NA")),
    ],
)
def test_the_kind_of_task_follows_the_target(name, targets, options, labels, write):
    path = write([["x", name], *enumerate([*targets] * 4)])
    assert read(path, name, **options).schema.labels == labels


def test_the_split_keeps_the_shares_of_classes_and_no_row_is_in_both_parts(write):
    targets = ["common"] * 700 + ["less"] * 299 + ["single"]
    split = read(write([["x", "y"], *enumerate(targets)]), "y")
    train, test = (Counter(target for _, target, _ in part) for part in (split.train, split.test))
    assert (train.total(), test.total(), len(rows_of(split))) == (100, 100, 200)
    assert train["single"] == 1
    assert abs(train["common"] - 70) <= 1
    assert abs(test["common"] - 70) <= 1
    first, second = (split.task().load(seed, None) for seed in (0, 1))
    assert first.test == second.test
    assert first.train != second.train
    assert set(first.train) == set(second.train)


def test_the_controls_features_come_from_training_rows_alone(write):
    rows = [["area", "note", "y"], *([n, f"word{n} same", n + 0.5] for n in range(10))]
    before = read(write(rows), "y")
    for _, target, _ in before.test:
        rows[int(target) + 1][:2] = ["", "new words"]
    after = read(write(rows), "y")
    assert after.train == before.train
    middle = sorted(features[0] for _, _, features in after.train)[3:5]
    assert {features for _, _, features in after.test} == {(sum(middle) / 2, *[0.0] * 9)}


@pytest.mark.parametrize(
    ("target", "stem"), [("../../Größe: a/b", "groe-a-b"), ("价格", "table"), ("x" * 300, "x" * 24)]
)
def test_a_tasks_name_is_safe_in_a_path(target, stem, write):
    split = read(write([[*HEADER[:3], target], *ROWS]), target)
    assert split.name.rpartition("-")[0] == stem
