import pytest

from tests.tabular.test_tables import read
from vmlbench.tabular.features import encode
from vmlbench.tabular.schema import Column

MIXED = [["Size", "Day", "Town", "Note", "Mark", "Price"]] + [
    [
        "" if n % 7 == 0 else n * 1.37,
        "" if n % 5 == 0 else f"2024-{1 + n % 12:02}-{1 + n % 28:02}",
        ["Bern", "bern", "Zürich", ""][n % 4],
        f"word{n} Word{n * 7 % 150} x{n}y and more",  # More words than get a flag.
        "!" * (n + 1),  # Free text with no word.
        n * 31 % 97 + 0.5,
    ]
    for n in range(150)
]


def test_a_table_keeps_the_name_that_version_0_1_0_gave_it(write, prices):
    """The name holds a digest of the features, and finds the runs that were paid for."""
    assert [read(write(MIXED)).name, read(prices).name] == ["price-3b7e1ec1", "price-eadb00ab"]


@pytest.mark.parametrize(
    ("kind", "train", "new", "numbers"),
    [
        ("number", [1, None, 2, 9, 4], None, (3.0,)),
        ("number", [None, None], None, (0.0,)),
        ("date", ["0001-01-02", "0001-01-04"], None, (3.0,)),
        ("text", ["b", "b", "b", "a"], "A", (0.0, 1.0)),
        ("text", ["b", "b", "b", "a"], "unseen", (0.0, 0.0)),
        ("text", ["free text", "more text"], "text", ()),
    ],
)
def test_a_new_row_is_encoded_by_the_training_rows(kind, train, new, numbers):
    assert encode([Column("x", kind)], [[value] for value in train], [[new]]) == [numbers]
