"""The suite's contests, with one seed."""

import pytest

import vmlbench
from tests.reporting.made_up import erring, store_predicted
from tests.server import LlmServer
from tests.vml.support import cells
from vmlbench.analysis.board import Board
from vmlbench.reporting.table import DASH
from vmlbench.store.runs import load_runs
from vmlbench_suites.beyond import SUITE
from vmlbench_suites.beyond.arms import BUDGET, CONTESTS
from vmlbench_suites.beyond.tables import targets


@pytest.fixture(scope="module")
def summary(tmp_path_factory):
    with LlmServer(record=False) as server:
        model, folder = f"openai:player@{server.url}", tmp_path_factory.mktemp("beyond")
        tasks = [contest.task.name for contest in CONTESTS]  # The laws have tests of their own.
        return vmlbench.run("beyond", model=model, task=tasks, seeds=1, results=folder)


def test_every_method_has_the_same_budget():
    for contest in CONTESTS:
        data = contest.task.load(0, None)
        for arm in (contest.plain, contest.gepa, contest.ours):
            method = arm.resolve({})
            test = 0 if getattr(method, "formula", False) else len(data.test)
            assert sum(calls.count for calls in method.calls(data, frozenset())) == BUDGET + test


def test_every_table_is_full_and_labelled_apart_from_the_papers(summary):
    assert summary.complete
    assert len(summary.tables) == 5
    for table in summary.tables:
        assert table.title.startswith("Beyond the paper")
        assert not any(DASH in row for row in cells(table)), table.title


def test_one_seed_gives_a_ratio_and_no_verdict(summary):
    errors = {
        (run.manifest.task, run.manifest.settings.get("epochs") == 1): run.result.metrics
        for run in summary.runs
        if run.manifest.method == "vml"
    }
    for contest, row in zip(CONTESTS, cells(summary.tables[3]), strict=True):
        plain, ours = (
            metrics["test_mse"] if "test_mse" in metrics else 1 - metrics["test_accuracy"]
            for metrics in (errors[contest.task.name, is_plain] for is_plain in (True, False))
        )
        assert float(row[4]) == pytest.approx(ours / plain, rel=0.05)
        assert row[5] == "can't tell"


def test_half_the_error_is_judged_over_seeds_and_items(results):
    linear, _, _, circles, names = CONTESTS[:5]
    for contest, plain, ours in [(linear, 4, 3.5), (circles, 16, 0), (names, 2, 0)]:
        for arm, size in ((contest.plain, plain), (contest.ours, ours)):
            store_predicted(arm, [erring(arm.task, size)] * 5, results)
    (table, _) = targets(Board(load_runs(results), SUITE.arms))
    assert [row[-1] for row in cells(table)[:5]] == ["no", DASH, DASH, "yes", "can't tell"]


def test_the_figure_has_marks_in_every_panel(summary):
    (figure,) = SUITE.figures[0](Board(summary.runs, SUITE.arms, seeds=1))
    assert [bool(panel.marks) for panel in figure.panels] == [True] * 6


def test_every_run_replays(summary):
    checks = vmlbench.verify(summary.runs[0].folder.parent)
    assert [check.status for check in checks] == ["verified"] * len(summary.runs)


def test_one_epoch_of_plain_vml_still_shows_in_the_papers_tables(summary, tmp_path):
    results = summary.runs[0].folder.parent
    (table,) = vmlbench.report(results, tmp_path, suite="llms", seeds=1, tables_only=True)
    ours = [row for row in cells(table) if row[0].startswith("openai:player")]
    assert [row[0].endswith("[epochs=1]") for row in ours] == [True] * 4
    assert [DASH in row for row in ours] == [False, False, True, False]  # It has no blobs.
