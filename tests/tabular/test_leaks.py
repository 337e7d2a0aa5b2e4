"""No input gives the answer away, and no row is on both sides of the split."""

import math
import uuid
from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tabular.test_tables import read
from vmlbench.errors import UsageError
from vmlbench.tabular.drawing import Draw
from vmlbench.tabular.options import TableOptions

KINDS = ["ash", "elm", "oak"]


def trees(name, cell, target="kind", count=60):
    """Rows sorted by kind, and a column made from a row's number, its target and a generator."""
    random, rows = Random(1), [["girth", name, target]]
    for n in range(count):
        y = KINDS[3 * n // count] if target == "kind" else round(random.uniform(20, 900), 2)
        rows.append([round(random.uniform(1, 9), 2), cell(n, y, random), y])
    return rows


def inputs(split):
    return [column.name for column in split.schema.columns]


def scattered(n, y, random):
    return random.randrange(10**7)


def sides(split):
    return ({shown for shown, *_ in part} for part in (split.train, split.test))


LEAKS = [
    *(
        (name, scattered, "kind")
        for name in [
            "customerID",
            "user_id",
            "userid",
            "Loan ID",
            "Sample code number",
            "RowNumber",
            "S.No.",
            "#",
        ]
    ),
    ("Person", lambda n, *_: n + 1, "kind"),
    ("X", lambda n, *_: n, "price"),
    ("ref", lambda n, *_: f"{n + 1001:,}".replace(",", ""), "kind"),
    ("tag", lambda n, *_: f"T-{n * 3:04}", "kind"),
    ("token", lambda n, y, random: uuid.UUID(int=random.getrandbits(128)), "kind"),
    ("Name", lambda n, *_: f"Tree no. {n}", "kind"),
    ("id", lambda n, *_: n % 30, "kind"),  # It starts again in a joined file.
    ("plot_id", lambda n, *_: n // 5, "kind"),
    ("code", lambda n, y, _: KINDS.index(y), "kind"),
    ("Baum", lambda n, y, _: "" if n % 7 == 0 else y[::-1].upper(), "kind"),
    ("wood", lambda n, y, _: y.title() if n % 2 else y, "kind"),
    ("is_oak", lambda n, y, _: int(y == "oak"), "kind"),
    ("kind_detail", lambda n, y, _: f"{y} {n % 2}", "kind"),
    ("kind_score", lambda n, y, random: 10 * KINDS.index(y) + random.random(), "kind"),
    ("paid", lambda n, y, _: y, "price"),
    ("eur", lambda n, y, _: f"€{y * 0.93:.2f}", "price"),
    ("left", lambda n, y, _: round(1000 - y), "price"),
    ("ln", lambda n, y, _: round(math.log(y), 3), "price"),
    ("price_band", lambda n, y, _: y // 300, "price"),
    ("PriceRoot", lambda n, y, _: round(y**0.5, 2), "price"),
    ("price_class", lambda n, y, _: "dear" if y > 400 else "cheap", "price"),
]


@pytest.mark.parametrize(("name", "cell", "target"), LEAKS, ids=[each[0] for each in LEAKS])
def test_a_leak_is_left_out_with_a_note_and_can_be_brought_back(name, cell, target, write):
    path = write(trees(name, cell, target))
    split = read(path, target)
    assert inputs(split) == ["girth"]
    assert any(note.startswith(f"Left out: {name}, which") for note in split.notes)
    (remedy,) = (note.partition("columns=")[2][:-1] for note in split.notes if "columns=" in note)
    assert inputs(read(path, target, columns=remedy)) == [name.lower(), "girth"]


PREDICTORS = [
    ("leaf", lambda n, y, _: "lobed" if n == 0 else f"{y[0]}-shaped", "kind"),  # Right but once.
    ("height", lambda n, y, random: round(10 * KINDS.index(y) + random.random(), 3), "kind"),
    ("acorns", lambda n, y, _: y == "oak", "kind"),
    ("store_id", lambda n, *_: n % 4, "kind"),
    ("amount_paid", scattered, "kind"),
    ("heat index", scattered, "kind"),
    ("index", lambda n, y, random: round(random.random(), 4), "kind"),
    ("built", lambda n, *_: 1950 + n, "kind"),
    ("wealth", lambda n, *_: n * 7 % 60 + 1, "kind"),  # A rank.
    ("dose", lambda n, *_: n + 1, "price"),
    ("x2", lambda n, *_: n, "kind"),
    ("day", lambda n, *_: n + 1, "price"),
    ("review", lambda n, y, _: f"Tree {n} is tall", "kind"),
    ("smiles", lambda n, *_: f"C1{'C' * n}O1", "kind"),
    ("area", lambda n, y, random: round(y / 3 + random.gauss(0, 2), 1), "price"),
    ("list_price", lambda n, y, random: round(y * random.uniform(1, 1.1)), "price"),
]


@pytest.mark.parametrize(("name", "cell", "target"), PREDICTORS, ids=[p[0] for p in PREDICTORS])
def test_a_mere_predictor_stays(name, cell, target, write):
    assert set(inputs(read(write(trees(name, cell, target)), target))) == {"girth", name}


@pytest.mark.parametrize("name", ["id", "Person"])
def test_row_numbers_are_found_in_a_long_table_and_among_duplicates(name, write):
    header, *rows = trees(name, lambda n, *_: n + 1, count=3000)
    assert inputs(read(write([header, *rows]), "kind")) == ["girth"]
    assert inputs(read(write([header, *rows[:1020:17] * 3]), "kind", ignore=name)) == ["girth"]
    header, *rows = trees(name, lambda n, *_: n + 1)
    assert inputs(read(write([header, *rows * 3]), "kind")) == ["girth"]


def test_shuffled_row_numbers_are_found_in_the_first_column(write):
    rows = trees("drawn", lambda n, *_: n * 7 % 60 + 1)
    assert inputs(read(write([[b, a, y] for a, b, y in rows]), "kind")) == ["girth"]


def test_a_word_that_many_names_share_makes_no_copy(write):
    _, *rows = trees("", lambda n, y, _: 10 * KINDS.index(y) + n % 3)
    split = read(write([["item a", "item b", "item c"], *rows]), "item c")
    assert inputs(split) == ["item a", "item b"]
    assert any(note.startswith("Check item b") for note in split.notes)


def test_an_input_that_is_all_there_is_stays_with_a_warning(write):
    split = read(write([["id", "C", "F"], *([n, n * n, n * n * 1.8 + 32] for n in range(20))]), "F")
    assert inputs(split) == ["c"]
    assert split.notes[-1].startswith("Check C: it may give F away")


@pytest.mark.parametrize(("distinct", "copies"), [(30, 5), (12, 2), (8, 20), (400, 3)])
def test_duplicates_stay_on_one_side(distinct, copies, write):
    header, *rows = trees("note", lambda n, *_: f"seen {n} times", count=distinct)
    spelled = [[f"{girth:.3f}", note.upper(), y] for girth, note, y in rows]
    numbered = ([n, *row] for n, row in enumerate(spelled + rows * (copies - 1)))
    split = read(write([["id", *header], *numbered]), "kind")
    train, test = ({shown.lower() for shown in side} for side in sides(split))
    assert test
    assert not train & test
    assert len(split.train + split.test) >= min(200, distinct * copies) - copies
    assert "repeat another's inputs" in split.notes[-1]


def test_rows_that_are_equal_by_chance_are_split_as_any_others(write):
    """Kept apart, the women would be on one side and the men on the other."""
    rows = [["sex", "lived"], *(["fm"[n % 2], int(n % 10 in (0, 1, 2, 4))] for n in range(400))]
    split = read(write(rows), "lived")
    assert [*sides(split)] == [{'"f"', '"m"'}] * 2
    assert (len(split.train), len(split.test)) == (100, 100)
    assert "equal by chance" in split.notes[-1]


def test_sizes_that_duplicates_forbid_are_refused(write):
    header, *rows = trees("age", scattered, count=6)
    with pytest.raises(UsageError, match=r"once duplicates are kept apart\. Lower train_size"):
        read(write([header, *rows * 5]), "kind", train_size=28, test_size=2)


@settings(max_examples=40)
@given(st.lists(st.integers(1, 4), min_size=8, max_size=200))
def test_no_group_is_on_both_sides(sizes):
    groups = [*Counter(dict(enumerate(sizes))).elements()]
    draw = Draw(groups, (), len(groups), TableOptions(table="t", target="y"))
    train, test, _ = draw.split({n: groups[n] for n in draw.pool()})
    assert not {groups[n] for n in train} & {groups[n] for n in test}
    assert len(train + test) == len({*train, *test}) >= min(200, len(groups)) - 4
