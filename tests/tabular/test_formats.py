"""Files as people have them, data frames, and test sets of their own."""

import bz2
import gzip
import json
import lzma
import tracemalloc
import zipfile

import pandas
import pyarrow
import pytest

from tests.tabular.test_tables import HEADER, ROWS, TABLE, read, rows_of
from vmlbench.errors import UsageError
from vmlbench.tabular import file_formats, grid
from vmlbench.tabular.options import TableOptions
from vmlbench.tabular.to_task import read_table

FRAME = pandas.DataFrame(ROWS, columns=HEADER).astype({"Date": str})
RECORDS = FRAME.to_dict("records")
CSV = FRAME.to_csv(index=False)
ARFF = """% Flats
@relation flats
@attribute Area numeric
@attribute\t'Town'\tstring
@attribute Date date "yyyy-MM-dd"
@attribute Price real
@data
""" + FRAME.to_csv(index=False, header=False, quoting=2)


@pytest.fixture
def clean(write):
    return read(write(TABLE, "clean.csv"))


def read_frame(frame, target="Price", **options):
    return read_table(TableOptions.read({"table": frame, "target": target, **options}))


TEXTS = {
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"count": 12, "results": RECORDS}),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "lines.json": FRAME.to_json(orient="records", lines=True),
    **{f"{way}.json": FRAME.to_json(orient=way) for way in ("columns", "index", "split", "table")},
    "t.arff": ARFF,
    "spaces.txt": FRAME.to_csv(index=False, sep=" "),
    "padded.dat": FRAME.to_csv(index=False, sep="|", quoting=2).replace("|", "    "),
    "pasted.txt": FRAME.to_csv(index=False, sep=" ").replace("Area ", "Area\u00a0 "),
    "r.txt": FRAME.to_csv(sep=" ", index_label=False),
    "r.csv": FRAME.set_axis(list("abcdefghijkl")).to_csv(index_label=False),
    "joined.csv": FRAME[:5].to_csv(index=False) + "\ufeff" + FRAME[5:].to_csv(index=False),
    "joined r.txt": "".join(f.to_csv(sep=" ", index_label=False) for f in (FRAME[:5], FRAME[5:])),
}


@pytest.mark.parametrize("name", TEXTS)
def test_every_shape_gives_the_clean_files_task(name, write, clean):
    assert read(write(TEXTS[name], name)).name == clean.name


def test_a_packed_file_is_read_and_held_to_the_limit(tmp_path, clean, monkeypatch):
    for name, module in {"t.csv.gz": gzip, "t.csv.bz2": bz2, "t.CSV.XZ": lzma}.items():
        (tmp_path / name).write_bytes(module.compress(CSV.encode()))
    with zipfile.ZipFile(tmp_path / "t.json.zip", "w") as archive:
        archive.writestr("t.json", TEXTS["array.json"])
    assert {read(path).name for path in tmp_path.glob("t.*")} == {clean.name}

    packed = tmp_path / "t.csv.gz"
    packed.write_bytes(packed.read_bytes()[:-20])
    with pytest.raises(UsageError, match="Can't read it: Compressed file ended"):
        read(packed)
    packed.write_bytes(gzip.compress(CSV.encode() * 100))
    monkeypatch.setattr(file_formats, "MAX_BYTES", 10_000)
    with pytest.raises(UsageError, match="Save a sample"):
        read(packed)


def test_a_data_frame_gives_the_clean_files_task(clean, tmp_path):
    typed = FRAME.astype({"Area": "float32", "Town": "category", "Date": "datetime64[ns]"})
    typed.to_feather(tmp_path / "t.feather")
    for frame in (
        FRAME,
        typed,
        FRAME.convert_dtypes(),
        pyarrow.table(typed),
        pyarrow.table(FRAME).set_column(1, "Town", pyarrow.array([*FRAME.Town], "string_view")),
        tmp_path / "t.feather",
    ):
        assert read_frame(frame).name == clean.name


@pytest.mark.parametrize("kind", ["float32", "float64", "Float64", "object"])
def test_a_data_frames_gaps_are_missing(kind):
    frame = FRAME.assign(Area=pandas.Series([None, *[0.1] * 11], dtype=kind))
    frame["Date"] = pandas.to_datetime(frame["Date"]).where(frame.index > 0)
    frame.loc[0, "Town"] = None
    first, second = sorted(rows_of(read_frame(frame)).items(), key=lambda row: row[1])[:2]
    assert first[0] == "area = missing, date = missing, town = missing"
    assert second[0].startswith("area = 0.1, date = 2024-02-10,")


def test_classes_that_a_table_declares_are_classes(write):
    frame = pandas.DataFrame({0: [n % 5 for n in range(36)], 1: [*range(12)] * 3})
    assert not read_frame(frame, 1).schema.labels
    assert read_frame(frame.astype({1: "category"}), 1).schema.labels == tuple(range(12))
    head = "@relation r\n@attribute a real\n@attribute y {0,1,2,3,4,5,6,7,8,9,10,11}\n@data\n"
    sparse = "".join(f"{{0 {a}, 1 {y}}}\n" for a, y in frame.to_numpy())
    assert read(write(head + sparse, "t.arff"), "y").schema.labels == tuple(range(12))


NUMBERS = [[round(0.3 * (n * 7 % 11) - 1, 1), n * 5 % 7, n * n % 13 + 0.5] for n in range(20)]
MESSAGES = [[["ham", "spam"][n % 3 == 2], f"See you at {n}, or later"] for n in range(20)]
FLAGS = [[n % 2, n // 2 % 2, n // 4 % 2] for n in range(20)]


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize(
    ("rows", "target"), [(NUMBERS, 3), (MESSAGES, 1), (FLAGS, 1), ([r[::-1] for r in MESSAGES], 2)]
)
def test_a_row_of_data_is_never_the_header(rows, target, separator, write):
    path = write(rows, delimiter=separator)
    split = read(path, target)
    assert (len(split.train + split.test), split.schema.target) == (20, f"column {target}")
    for row in (row for row in rows[:3] if not str(row[target - 1]).isdigit()):
        with pytest.raises(UsageError, match="seems to have no header"):
            read(path, row[target - 1])


@pytest.mark.parametrize("header", [[0, 1, 2], [1990, 2000, 2010], ["a", 1, 2], [400.5, 401, "y"]])
def test_numbers_can_be_names(header, write):
    split = read(write([header, *NUMBERS]), header[2])
    assert (len(split.train + split.test), split.schema.target) == (20, str(header[2]))


def test_the_user_settles_whether_there_is_a_header(write):
    path = write([[1, 2, 3], *NUMBERS])
    assert len(rows_of(read(path, 3, header="false"))) == 21
    assert len(rows_of(read(write([[0.5, 3, 2], *NUMBERS]), 2, header="true"))) == 20
    with pytest.raises(UsageError, match="Unknown column 'spam'"):
        read(write([["label", "text"], *MESSAGES]), "spam")


def test_a_repeated_header_that_was_given_an_id_is_no_class(write):
    rows = [[n, *row] for n, row in enumerate([*MESSAGES[:9], ["label", "text"], *MESSAGES[9:]])]
    assert read(write([["id", "label", "text"], *rows]), "label").schema.labels == ("ham", "spam")


def test_a_test_file_with_no_header_and_full_stops_has_the_same_classes(write):
    """This is how the census data of the UCI repository come."""
    lines = [
        f"{20 + n}, {['Private', '?'][n % 3 == 0]}, {['<=50K', '>50K'][n % 2]}" for n in range(30)
    ]
    test = write("|1x3 Cross validator\n" + ".\n".join([*lines[20:], ""]), "adult.test")
    split = read(write("\n".join(lines[:20]), "adult.data"), 3, test=test)
    assert (split.schema.labels, len(split.train), len(split.test)) == (("<=50K", ">50K"), 20, 10)


def test_spilled_text_is_put_back_only_where_it_is_last(write):
    lines = [f"{label},{text}" for label, text in MESSAGES]
    quoted = read(write([["label", "text"], *MESSAGES]), "label")
    assert read(write("\n".join(["label,text", *lines])), "label").name == quoted.name
    with pytest.raises(UsageError, match="line 2, 'phone' stands under no column name"):
        read(write("\n".join(["label,text,via,,", *(f"{line},phone" for line in lines)])), "label")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.json", '[{"a": 1}, {"a": 2', "not valid JSON.*line 1"),
        ("t.json", '[{"a": 1}, 7]', "Item 2 is no object"),
        ("t.json", '{"a": 1}', "no list of rows"),
        ("t.json", "[]", "It is empty"),
        ("t.arff", ARFF + "1,2\n", "no ARFF file.*line 20"),
        ("t.arff", CSV, "no ARFF file"),
        ("t.csv.gz", CSV, "Not a gzipped file"),
        ("t.txt", "Area Town Price\n" + "1 Bern 2\n" * 5 + "1 2\n", "2 cells in line 7, not 3"),
        ("t.txt", "Floor area Price\n" + "1 2\n" * 6, "2 cells in line 2, not 3.*put quotes"),
        (
            "t.tsv",
            "Price\tText\n" + "low\ta\nhigh\tb\n" * 4 + "Source: us",
            "only 'Source: us' in line 10",
        ),
        ("t.csv", CSV + "Price,Area,Town,Date\n", "again in line 14, in another order"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, content, message, write):
    with pytest.raises(UsageError, match=f"{name}: .*{message}"):
        read(write(content, name))


def test_a_sample_of_a_long_file_finds_its_rows_among_those_of_several_lines(write, monkeypatch):
    monkeypatch.setattr(grid, "MAX_ROWS", 50)
    rows = [[f"row {n}" + "\n\nmore" * (n % 3), n + 0.5] for n in range(300)]
    records = "\n\n".join(json.dumps({"text": text, "y": y}) for text, y in rows)
    split = read(write([["text", "y"], *rows]), "y")
    assert len(rows_of(split)) == 50
    assert all(shown == json.dumps(rows[int(y)][0]) for shown, y in rows_of(split).items())
    assert read(write(records, "t.jsonl"), "y").name == split.name


def test_memory_follows_the_rows_that_are_used(write, clean):
    def peak(count):
        rows = ([n % 3, *(f"{(n * k) % 9973}.5" for k in range(1, 100))] for n in range(count))
        path = write([["y", *(f"x{k}" for k in range(1, 100))], *rows])
        tracemalloc.start()
        read(path, "y", columns="x1")
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(3000) < 1.5 * peak(600)


def test_a_test_file_is_matched_by_name_and_its_rows_leave_the_training_set(write):
    train = write([["id", *HEADER], *([n, *row] for n, row in enumerate(ROWS[:9]))])
    test = write([[name.upper() for name in HEADER[::-1]], *(r[::-1] for r in ROWS[8:])], "t.csv")
    split = read(train, test=test)
    assert [sorted(y for _, y, _ in part) for part in (split.train, split.test)] == [
        [row[3] for row in rows] for rows in (ROWS[:8], ROWS[8:])
    ]
    assert rows_of(split) == rows_of(read(write(TABLE, "all.csv")))
    assert "8 of 9 rows to train and 4 of 4 test rows" in split.notes[1]
    assert read_frame(FRAME[:9], test=FRAME[8:]).name == split.name


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (FRAME[8:].drop(columns="Price"), "its test set, the data frame: Unknown column 'Price'"),
        (FRAME[8:].drop(columns="Town"), "The test set lacks Town"),
        (FRAME[8:].assign(Price=None), "empty in every test row"),
        (FRAME[8:].assign(Area=["big", 1, 2, 3]), "test row 1 has 'big'"),
        (FRAME, "too few to train and test on, once duplicates are kept apart"),
        ([1, 2], "It must be a file"),
    ],
)
def test_a_bad_test_set_is_refused(test, message):
    with pytest.raises(UsageError, match=message):
        read_frame(FRAME[:8], test=test)
