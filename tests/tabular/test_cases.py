"""Small files shaped like well-known public tables, from `tests/cases/tables.jsonl`."""

import json

import pytest

from tests.conftest import ROOT
from vmlbench.own.stored import OwnFolder

FOLDER = ROOT / "tests" / "cases"
CASES = [*map(json.loads, (FOLDER / "tables.jsonl").read_text(encoding="utf-8").splitlines())]
PLANT = "height leaf_length leaf_width"
NO_HEADER = "It seems to have no header, since line 1 (2.6, 1.1, 19.5, fernlet) is like the others"

# By file and last argument: the rows, the inputs, the classes and a note. Or else an error.
RIGHT = {
    "rownames_plants.csv species": (48, PLANT, 3, "Left out: rownames, which only names the rows"),
    "ferry_passengers.csv Survived": (50, "age deck fare", 2, "Left out: PassengerId, which only"),
    "voyage_alive.csv survived": (56, "age deck fare", 2, "Left out: alive, which gives survived"),
    "plants_no_header.csv 4": (48, "column 1 column 2 column 3", 3, "It has no header"),
    "plants_no_header.csv fernlet": NO_HEADER,
    "plants_no_header.csv reedwort": NO_HEADER,
    "sms_latin1.csv v1": "--set encoding=cp1252",
    "sms_latin1.csv encoding=latin-1": (60, "v2", 2, "Inputs: v2 (text)."),
    "sms_spillover_cp1252.csv label": "--set encoding=cp1252",
    "sms_spillover_cp1252.csv encoding=cp1252": (48, "message", 2, "spills out of message"),
    "kilns_pretty.json hardness": (45, "celsius hours", 0, "Task: regression"),
    "kilns.csv.gz hardness": (50, "celsius hours", 0, "Task: regression"),
    "plants.arff class": (45, PLANT, 3, "Task: classification"),
    "kilns_aligned.txt hardness": (46, "celsius hours", 0, "Task: regression"),
    "rides_write_table.txt arrival": (54, "km stops weather", 2, "Left out: the first column"),
    "sms_concatenated.tsv label": (60, "message", 2, "the header's repeats, in line 22, 43"),
}


@pytest.fixture
def run_file(cli, spec):
    def run(file, *arguments):
        path = FOLDER / "tables" / file
        return cli("run", path, *arguments, "--method", "constant", "--seeds", 1, "--model", spec)

    return run


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['file']} {case['args'][-1]}")
def test_a_file_gives_the_right_result(case, run_file, results):
    ran = run_file(case["file"], *case["args"])
    right, said = RIGHT[f"{case['file']} {case['args'][-1]}"], " ".join(ran.err.split())
    if isinstance(right, str):
        assert (ran.code, right in said) == (2, True), said
        return
    (task,) = (results / "own" / "tasks").iterdir()
    split = OwnFolder(results).split(task.name.removesuffix(".json.gz"))
    inputs = " ".join(column.name for column in split.schema.columns)
    assert (len(split.train + split.test), inputs, len(split.schema.labels)) == right[:3]
    assert right[3] in said
    assert not {row[0] for row in split.train} & {row[0] for row in split.test}


def test_the_remedies_work(run_file):
    assert run_file("sms_latin1.csv", "--target", "v1", "--set", "encoding=cp1252").code == 0
    assert "--target 4" in " ".join(run_file("plants_no_header.csv", "--target", "y").err.split())
