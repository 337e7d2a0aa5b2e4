import math
import pickle
import shutil
import sys
from html import unescape

import nbformat
import pytest
from nbclient import NotebookClient

import vmlbench
from tests.conftest import ROOT
from tests.player import play
from tests.server import Fault
from vmlbench.errors import UsageError
from vmlbench.reporting.displays import Rows, Story
from vmlbench.reporting.figure import Figure, Line, Panel
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench_suites.vml.suites import quickstart

LINEAR = {"task": "linear", "method": "vml", "seeds": 1, "settings": {"steps": 2}}
MARKUP = "<script>alert(1)</script> $1 and $2"


def test_the_example_notebook_runs_and_each_result_shows_itself(spec, tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    for cell in notebook.cells:
        cell.source = cell.source.replace(quickstart.MODEL, spec)
    shutil.copy(ROOT / "examples" / "prices.csv", tmp_path)
    NotebookClient(notebook, timeout=300).execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [each.data["text/html"] for each in outputs if each.output_type == "execute_result"]
    expected = [
        *("Still to run", "What the best run learned", "Mean", "test_mse", "batch_score"),
        *("prediction", "Step 1", '<img src="data:image/svg+xml', "reasoning", "dataframe"),
    ]
    for words, html in zip(expected, shown, strict=True):
        assert words in html
    assert "Warning" not in str(outputs)


def test_a_summary_leads_to_each_runs_steps_and_predictions(run, results, tmp_path):
    summary = pickle.loads(pickle.dumps(run("vml-vs-icl", **LINEAR)))
    (learned,) = summary.runs
    steps, predictions = learned.steps.to_pandas(), learned.predictions.to_pandas()
    assert steps["step"].tolist() == [1, 2]
    assert learned.description == steps["description"][1] != ""
    error = ((predictions["target"] - predictions["prediction"]) ** 2).mean()
    assert [learned.score, steps["test_score"][1]] == pytest.approx([error, error])
    assert summary.to_pandas()["score"].tolist() == [learned.score]
    assert learned.story == vmlbench.show(learned.id, results)

    summary.figures[0].save(tmp_path / "line.PDF")
    assert (tmp_path / "line.PDF").read_bytes().startswith(b"%PDF")
    with pytest.raises(UsageError, match=r"\.svg or \.pdf"):
        summary.figures[0].save(tmp_path / "line.doc")
    report = vmlbench.report(results, tmp_path / "out", suite="vml-vs-icl", tables_only=True)
    assert [each.title for each in report.figures] == [each.title for each in summary.figures]
    assert report[0].title in unescape(report._repr_html_())
    assert learned.id in vmlbench.export(results)._repr_html_()


def test_a_searchs_steps_are_its_trials(run):
    search = run("hpo-functions", task="branin", method="random", seeds=1).runs[0]
    trials = search.steps.to_pandas()
    assert trials["error"].min() == search.score
    assert len(trials.filter(like="params_").columns) == 2
    assert search.predictions == []


def test_a_run_that_is_unfinished_or_failed_has_no_score_and_says_so(run, server):
    server.faults = lambda body: Fault(400)
    summary = run("vml-vs-icl", **LINEAR)
    assert "Something broke" in summary._repr_html_()
    assert (summary.runs[0].score, summary.runs[0].steps, summary.figures) == (None, [], [])

    server.faults = None
    server.respond = lambda body: play(body) if body["max_tokens"] > 1024 else "No idea."
    summary = run("vml-vs-icl", **LINEAR)
    assert summary.to_pandas()[["status", "score"]].values.tolist() == [["failed", None]]
    assert {row["prediction"] for row in summary.runs[0].predictions} == {None}


def test_a_tables_numbers_are_numbers_in_pandas():
    rows = [
        [Cell("007"), Cell("57.3%", "± 2%"), Cell("1,200"), Cell("$0.44"), Cell("2 of 5")],
        [Cell("1"), Cell("100% (Best@3)", red=True), Cell("3"), Cell("1.50e+07"), Cell("5")],
        [Cell("2"), Cell("failed"), Cell("−4"), Cell(DASH), Cell("5")],
    ]
    sections = [Section(rows[:2], "Ours"), Section(rows[2:], "Theirs")]
    frame = Table("", ["Name", "Score", "Calls", "Cost", "Wins"], sections).to_pandas()
    assert frame.fillna(math.inf).to_dict("list") == {
        "Section": ["Ours", "Ours", "Theirs"],
        "Name": ["007", "1", "2"],
        "Score": [0.573, 1, math.inf],
        "Score (notes)": ["± 2%", "(Best@3); red", "failed"],
        "Calls": [1200, 3, -4],
        "Cost": [0.44, 1.5e7, math.inf],
        "Wins": ["2 of 5", "5", "5"],
    }


def test_without_pandas_its_install_command_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(UsageError, match=r"pip install .*tables"):
        Rows().to_pandas()


@pytest.mark.parametrize(
    "shown",
    [
        Table(MARKUP, [MARKUP], [Section([[Cell(MARKUP, MARKUP)]], MARKUP)], [MARKUP]),
        Figure(MARKUP, [Panel([Line([0, 1], [0, 1], MARKUP)])], notes=[MARKUP]),
        Figure(MARKUP, [Panel([])]),
        Story(MARKUP),
        Rows([{MARKUP: MARKUP}]),
    ],
    ids=lambda shown: type(shown).__name__,
)
def test_a_models_text_stays_text(shown):
    html = shown._repr_html_()
    assert "<script>" not in html
    assert MARKUP in unescape(html)
    assert "mathjax_ignore" in html


def test_a_long_list_shows_its_start_and_says_so():
    html = Rows({"step": number} for number in range(1000))._repr_html_()
    assert html.count("<td") == 60
    assert "60 of 1,000 rows" in html
