"""The suite, with stand-ins that learn and that recall."""

import json

import pytest

import vmlbench
from tests.fresh.stand_ins import MODELS, respond
from tests.reporting.made_up import erring, store_predicted, titled
from tests.server import LlmServer
from vmlbench.analysis.board import Board
from vmlbench.errors import UsageError
from vmlbench.reporting.table import DASH
from vmlbench.store.runs import load_runs
from vmlbench_suites.fresh import SUITE
from vmlbench_suites.fresh.tables import GAPS

SEED = 918273645
LINES = {"task": ["linear", "fresh-linear"], "method": "vml"}
SHORT = {"steps": 1, "test_size": 40}
TINY = {"steps": 1, "batch_size": 2, "test_size": 2}


def rows(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def ratios(cell):
    return [float(part) for part in cell.text.replace("×", "").split(" to ")]


@pytest.fixture(scope="module")
def proof(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fresh")
    with LlmServer() as server:
        server.respond = respond
        models = [f"openai:{name}@{server.url}" for name in MODELS]
        settings = SHORT | {"fresh_seed": SEED}
        summary = vmlbench.run("fresh", model=models, settings=settings, results=folder, **LINES)
    table = titled(summary.tables, "The paper's instances")
    by_model = {row["Model"].text.partition("@")[0][7:]: row for row in rows(table)}
    return by_model, summary, server.requests


@pytest.mark.parametrize(("model", "least"), [("recalls", 1e4), ("recalls_if_it_fits", 2)])
def test_a_model_that_has_memorised_the_papers_line_shows_a_gap(proof, model, least):
    row = proof[0][model]
    assert ratios(row["95% interval"])[0] > least
    assert (row["Large gap"].text, row["Large gap"].red) == ("yes", True)
    (paper,), (fresh,) = ratios(row["Paper's"]), ratios(row["Fresh"])
    assert ratios(row["Gap"]) == [pytest.approx(fresh / paper, rel=0.02)]


@pytest.mark.parametrize(
    ("model", "answers"), [("learns", ["no"]), ("rounds", ["no", "can't tell"])]
)
def test_a_model_that_learns_shows_none(proof, model, answers):
    low, high = ratios(proof[0][model]["95% interval"])
    assert low < 1 < high < 3
    assert proof[0][model]["Large gap"].text in answers


def test_the_seed_is_in_the_table_and_in_no_request(proof):
    by_model, summary, requests = proof
    assert {row["Fresh seed"].text for row in by_model.values()} == {str(SEED)}
    assert len({row["Rule"].text for row in rows(titled(summary.tables, "The fresh"))}) > 3
    sent = json.dumps([body["messages"] for body in requests])
    assert str(SEED) not in sent
    assert "fresh" not in sent.lower()


def test_every_command_finds_the_runs_with_no_seed_given(proof, tmp_path):
    _, summary, _ = proof
    results = summary.runs[0].folder.parent
    assert rows(vmlbench.table("fresh", results=results)) == rows(summary.tables[-1])
    report = vmlbench.report(results, tmp_path, suite="fresh", tables_only=True)
    assert rows(report[-1]) == rows(summary.tables[-1])
    assert "fresh-linear" in str(vmlbench.compare(results, task="fresh-linear"))
    with pytest.raises(UsageError, match="names has no fresh instances"):
        vmlbench.table("fresh", results=results, add="names")


def test_another_seed_makes_other_runs_and_rows_but_shares_the_papers(run, results):
    def ids(seed):
        summary = run("fresh", seeds=1, settings=TINY | {"fresh_seed": seed}, **LINES)
        return [each.id for each in summary.runs], summary.calls

    (public, _), (own, calls), (again, no_calls) = ids(0), ids(7), ids("7")
    assert [a == b for a, b in zip(public, own, strict=True)] == [True, False]
    assert (calls, again, no_calls) == (5, own, 0)
    table = vmlbench.table("fresh", results=results, seeds=1)
    shown = [(row["Fresh seed"].text, *row["Fresh"].runs) for row in rows(table)]
    assert shown == [("0", public[1]), ("7", own[1])]
    assert "are public" in table.notes[-1]
    assert [check.status for check in vmlbench.verify(results)] == ["verified"] * 3


def test_an_unfinished_run_keeps_its_seed_in_the_table_and_in_the_command_that_ends_it(run):
    run("fresh", task="linear", method="vml", seeds=1, settings=TINY)
    summary = run("fresh", seeds=1, settings=TINY | {"fresh_seed": 7}, max_calls=7, **LINES)
    (row,) = rows(table := summary.tables[-1])
    assert (row["Fresh seed"].text, row["Fresh"].text, row["Gap"].text) == ("7", DASH, DASH)
    assert ["--set fresh_seed=7" in command for command in table.commands] == [True]


def test_every_task_and_method_gets_a_row(run):
    summary = run("fresh", seeds=1, settings=TINY | {"train_size": 2})
    assert [row["Large gap"].detail for row in rows(summary.tables[-1])] == ["needs 3 seeds"] * 12


@pytest.mark.parametrize("seed", ["abc", -1, 1.5, 10**15])
def test_a_bad_seed_is_refused_before_any_call(run, server, seed):
    with pytest.raises(UsageError, match="Bad value for fresh_seed"):
        run("fresh", settings={"fresh_seed": seed})
    assert not server.requests


@pytest.mark.parametrize(
    ("wrong", "gap", "answer", "reason"),
    [
        ((0, 100), "−50.0%", "yes", ""),
        ((0, 0), "+0.0%", "no", ""),
        ((10, 100), "+0.0%", "can't tell", "no better than a constant"),
    ],
)
def test_a_gap_in_accuracy(results, wrong, gap, answer, reason):
    arms = [arm for arm in SUITE.arms if "digits" in arm.task.name and arm.method.name == "vml"]
    for arm, size in zip(arms, wrong, strict=True):
        store_predicted(arm, [erring(arm.task, size)] * 5, results)
    (row,) = rows(*GAPS(Board(load_runs(results), SUITE.arms)))
    assert (row["Gap"].text, row["Large gap"].text, row["Large gap"].detail) == (
        gap,
        answer,
        reason,
    )


def test_failed_runs_are_put_down_to_their_column(run, server):
    respond, server.respond = server.respond, lambda body: "I don't know."
    run("fresh", task="linear", method="vml", seeds=1, settings=TINY)
    server.respond = respond

    def row(seeds):
        return rows(run("fresh", seeds=seeds, settings=TINY, **LINES).tables[-1])[0]

    assert row(seeds=1)["Gap"].detail == "Paper's failed 1 of 1"
    assert row(seeds=3)["Large gap"].detail == "Paper's failed 1 of 3"
