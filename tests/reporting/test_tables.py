"""Tables for a paper: their digits, their LaTeX, their names, and picking rows and columns."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import vmlbench
from tests.reporting.made_up import erring, runs_of, store, store_predicted, texts, titled
from vmlbench import ICL, MSE, VML, Arm, Task, UsageError, plain_suite
from vmlbench.analysis.board import Board, Entrant
from vmlbench.reporting.cells import best_cell, number, percent
from vmlbench.reporting.effects import effect
from vmlbench.reporting.figure import Figure
from vmlbench.reporting.formats.latex import latex
from vmlbench.reporting.names import for_entrant
from vmlbench.reporting.suite_tables import draw_tables
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.store.records import settings_label
from vmlbench.store.runs import load_runs
from vmlbench.suite import Suite
from vmlbench.task import ACCURACY
from vmlbench_suites.beyond.arms import CONTESTS
from vmlbench_suites.vml.suites import chinese
from vmlbench_suites.vml.tasks.plane import BLOBS_IN
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL, SINE

LINE, LINE_ICL = Arm(LINEAR, VML()), Arm(LINEAR, ICL())


class Mine(ICL, frozen=True):
    name = "mine"


@pytest.fixture
def stored(results):
    for arm, a, b in ((LINE, 1, 2), (LINE_ICL, 4, 3), (Arm(POLYNOMIAL, VML()), 6, 5)):
        store(runs_of(arm, [a] * 5, "a") + runs_of(arm, [b] * 5, "b"), results)
    return results


@given(st.floats(-1e12, 1e12, allow_subnormal=False), st.integers(0, 5))
def test_a_score_keeps_three_significant_digits(value, decimals):
    assert float(number(value, MSE, decimals)) == pytest.approx(value, rel=0.0051, abs=0)


def test_a_share_is_not_rounded_to_none_or_all():
    shares = [0, 0.0004, 0.5, 0.99996, 1]
    assert list(map(percent, shares)) == ["0%", "0.04%", "50%", "99.996%", "100%"]


def test_a_half_rounds_away_from_zero_however_it_was_summed():
    assert list(map(percent, [0.4625, 0.6625, 0.3 + 0.1625])) == ["46.3%", "66.3%", "46.3%"]
    assert [number(value, MSE, 2) for value in (1.125, 2.675, -1.125)] == ["1.13", "2.68", "-1.13"]
    gains = 0.0125, -0.0125, -0.0004
    assert [effect(gain, ACCURACY) for gain in gains] == ["+1.3%", "−1.3%", "+0.0%"]


def test_latex_has_a_label_bold_and_one_line_for_a_cell(results):
    store(runs_of(LINE, [1, 3], "hf:Org/m", {"epochs": 1}) + runs_of(LINE_ICL, [4] * 5), results)
    source = latex(vmlbench.table("table-1", results=results))
    assert r"\caption{VML and" in source
    assert r"\label{tab:table-1}" in source
    assert source.count(r"\begin{tabular}") == 1
    assert r"m\textsuperscript{a} & VML & \textbf{1.00} {\scriptsize (2.00 $\pm$ 1.41)}" in source
    assert r"\textsuperscript{a}epochs=1." in source
    assert r"\textsuperscript{b}Best@2; 2 of 5 runs; 3 not run." in source


def test_scores_on_different_tests_are_no_rivals(results):
    store(runs_of(LINE, [1], "a", {"test_size": 2}) + runs_of(LINE, [2], "b"), results)
    store(runs_of(LINE, [3], "c"), results)
    table = vmlbench.table(results=results)
    assert [row[0].text for row in table.rows if row[2].bold] == ["b"]


def test_a_figures_file_is_named_by_its_number_and_model():
    def name(model, **departures):
        entrant = Entrant({"learner": model}, {}, departures)
        return for_entrant(Figure("Figures 10b, 17. Updates", []), entrant).name

    assert name("hf:HuggingFaceTB/SmolLM2-1.7B-Instruct") == "figure-10b-smollm2-1-7b"
    assert name("ollama:qwen3:8b@http://localhost:1/v1") == "figure-10b-qwen3-8b"
    assert len({name("m"), name("m", epochs=1), name("m", epochs=2)}) == 3


def test_a_label_holds_no_chinese_definition():
    assert settings_label(chinese.ARMS[0].variant({})).isascii()


def test_published_numbers_of_a_users_table_go_beneath_it(stored):
    def draw(board):
        models = board.entrants([LINE])
        rows = [[Cell(m.label), best_cell(board.scores(LINE, m), published=0.12)] for m in models]
        yield Table("T", ["Model", "Best@5"], [Section(rows)], source="A paper")

    (table,) = draw_tables(Suite("s", "", [LINE], [draw]), Board(load_runs(stored), [LINE]))
    assert texts(table) == [["a", "1.000"], ["b", "2.000"], ["Published", "0.120"]]


def test_the_best_run_is_the_best_of_all_models(results):
    for model, error in (("a", 3), ("b", 1), ("c", 2)):
        store_predicted(LINE, [erring(LINEAR, error)], results, model)
    tables = draw_tables(plain_suite("s", "", [LINE]), Board(load_runs(results), [LINE]))
    assert [each.title for each in titled(tables, "What the best run").sections] == ["vml: b"]
    assert [each.title for each in titled(tables, "What other").sections] == ["vml: c", "vml: a"]


def test_beyond_is_not_set_against_the_paper_without_its_caveat(results, tmp_path):
    store_predicted(CONTESTS[0].ours, [erring(LINEAR, 0.1)], results)
    vmlbench.report(results, tmp_path / "out", suite="beyond", tables_only=True)
    source = (tmp_path / "out/suites/beyond/against-paper.tex").read_text(encoding="utf-8")
    assert "the fitting and the holdout" in source


def test_any_axis_can_be_the_columns(stored):
    def picked(**options):
        table = vmlbench.table(results=stored, task="linear", method=["icl", "vml"], **options)
        return [[each.split(" (")[0] for each in row] for row in (table.columns, *texts(table))]

    assert picked(columns="method") == [
        ["Model", "Task", "icl", "vml"],
        ["a", "linear", "4.000", "1.000"],
        ["b", "linear", "3.000", "2.000"],
    ]
    assert picked(rows="method", columns="model")[:2] == [
        ["Method", "Task", "a", "b"],
        ["icl", "linear", "4.000", "3.000"],
    ]
    assert picked(model="b")[1:] == [["b", "icl", "3.000"], ["b", "vml", "2.000"]]


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("table-1", LINEAR),
        ("table-3", LINEAR),
        ("table-4", BLOBS_IN[2]),
        ("table-5", SINE),
        ("indirect", LINEAR),
    ],
)
def test_an_own_method_and_task_join_a_table_of_the_paper(results, name, task):
    own = Task("own", MSE, LINEAR.load)
    runs = runs_of(Arm(task, Mine()), [0.5]) + runs_of(Arm(own, VML(history=0)), [7])
    store(runs + runs_of(Arm(task, VML(steps=1)), [0.1]), results)
    table = vmlbench.table(name, results=results, add=["mine", "own"])
    assert {run.id for run in runs} <= table.runs
    assert "history=0" in str(texts(table))
    assert {len(row) for row in table.rows} == {len(table.columns)}


def test_no_command_is_offered_that_would_run_other_settings(stored):
    table = vmlbench.table(
        "table-1", results=stored, task=["blobs", "sine", "linear"], method="vml", model="a"
    )
    assert table.commands
    suites = {each.split()[2] for each in table.commands if "sine" in each}
    assert suites <= {"priors", "fresh"}  # These have plain VML on it.


def test_the_command_prints_a_format_and_names_mistakes(cli, stored):
    printed = cli(
        "table", "table-1", "--task", "polynomial", "--model", "b", "--format", "markdown"
    )
    assert "| b | VML | 5.00<br>" in printed.out
    assert "linear" not in printed.out
    for options, hint in [
        ({"name": "table1"}, "table-1"),
        ({"add": "vmll"}, "vml"),
        ({"rows": "task", "columns": "task"}, "both"),
        ({"name": "gsm"}, "vmlbench run gsm"),
    ]:
        with pytest.raises(UsageError, match=hint):
            vmlbench.table(results=stored, **options)
