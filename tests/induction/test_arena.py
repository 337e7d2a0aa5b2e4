from dataclasses import replace
from random import Random

import pytest
from msgspec import structs

import vmlbench
from tests.induction.stand_ins import reverse
from tests.reporting.made_up import runs_of, texts
from tests.server import LlmServer
from vmlbench.analysis.board import Board
from vmlbench.analysis.items import Items
from vmlbench.analysis.paired import Paired, Result
from vmlbench.analysis.pooled import Pooled
from vmlbench.registry import Registry
from vmlbench.reporting.figure import Level, Line
from vmlbench.reporting.outline import suite_page
from vmlbench.task import ACCURACY
from vmlbench_suites.induction import SUITE
from vmlbench_suites.induction.arms import ENTRIES, METHODS

FOUR = ("diff", "rhymes", "synonyms", "larger_animal")
SMALL = {"budget_tokens": 3000, "test_size": 3, "train_size": 6}


@vmlbench.optimizer
def mine(description, batch):
    return f"Write it backwards, as {batch.rows[0].target}."


def made_up(scores, tasks=FOUR, settings=None, **metrics):
    """Runs of each method, by its label, with a score for each task."""
    return [
        run
        for label, by_task in scores.items()
        for task, score in zip(tasks, by_task, strict=False)
        for entry in ENTRIES[task]
        if entry.label == label
        for run in runs_of(entry.arm, [score], settings=settings, **metrics)
    ]


def page_of(runs):
    return suite_page(SUITE, Board(runs, SUITE.arms, seeds=1))


def rows_of(table):
    return {row[0].text: dict(zip(table.columns, row, strict=True)) for row in table.rows}


def test_the_means_leave_out_development_tasks_and_those_that_an_optimizer_lacks():
    scores = {"GEPA": [0.5, 0.4, 0.3, 0.0], "VML+": [0.8, 0.6, 0.4], "Gold instruction": [0.9, 0.9]}
    runs = made_up(scores) + made_up({"VML+": [1.0], "GEPA": [0.2]}, ["sum"])
    tables = page_of(runs).named_tables
    rows = rows_of(tables["induction"])
    assert tables["induction"].sections[0].title == "m, budget 40,000 tokens: 3 tasks"
    assert [rows[name]["Acc."].text for name in ("VML+", "GEPA")] == ["60%", "40%"]
    assert (rows["VML+"]["Without †"].text, rows["VML+"]["Acc."].bold) == ("60%", True)
    # The mean of 0.3, 0.2 and 0.1, with t = 4.303.
    assert rows["VML+"]["Less GEPA's"].text == "+20.0%"
    assert rows["VML+"]["Less GEPA's"].detail.startswith("−4.8% to +44.8%")
    gold = rows["Gold instruction (control)"]
    assert (gold["Acc."].text, gold["Acc."].detail) == ("–", "2 of 3 tasks")
    assert gold["Less GEPA's"].detail == "needs 3 tasks\non 2 tasks"
    assert rows["APE (published)"]["Acc."].text == "74%"
    assert "optimistic" in " ".join(tables["induction"].notes)
    each = rows_of(tables["induction-tasks"])
    assert [*each] == ["diff", "larger_animal", "rhymes †", "synonyms"]
    assert "--task induction-larger_animal" in " ".join(tables["induction-tasks"].commands)
    assert rows_of(tables["induction-development"])["VML+"]["Acc."].text == "100%"


def test_other_budgets_and_tests_are_never_compared():
    small = {"test_size": 20}
    runs = made_up({"GEPA": [0.1] * 4, "Gold instruction": [0.7] * 4})
    runs += made_up({"GEPA": [0.2] * 4, "Gold instruction": [0.8] * 4}, settings=small)
    runs += made_up({"VML+": [0.3] * 4}, settings={**small, "budget_dollars": 0.5})
    table = page_of(runs).named_tables["induction"]
    shown = {
        section.title: {row[0].text[:4]: row[1].text for row in section.rows[:-1] if row[1].runs}
        for section in table.sections
    }
    smaller = "smaller test (20 items at most): 4 tasks"
    assert shown == {
        "m, budget 40,000 tokens: 4 tasks": {"GEPA": "10%", "Gold": "70%"},
        f"m, budget 40,000 tokens, {smaller}": {"GEPA": "20%", "Gold": "80%"},
        f"m, budget $0.5, {smaller}": {"VML+": "30%", "Gold": "80%"},
    }


@pytest.mark.parametrize(
    ("gold", "needs", "verdict"), [(0.9, "70%", "contradicted"), (0.2, "50%", "supported")]
)
def test_the_goals(gold, needs, verdict):
    runs = made_up({"VML+": [0.6, 0.61, 0.59, 0.6]}, half_test_accuracy=0.52)
    runs += made_up({"GEPA": [0.45, 0.55, 0.5, 0.5]}, half_test_accuracy=0.0)
    runs += made_up({"Gold instruction": [gold] * 4})
    table = page_of(runs).named_tables["goals"]
    first, second = texts(table)
    assert (first[1:4], first[-1]) == (["52%", "50%", "+2.0%"], "inconclusive")
    assert table.rows[0][-1].detail == "met"
    assert (second[1:3], second[-1]) == (["60%", needs], verdict)


def test_two_versions_of_a_method_never_share_a_row():
    runs = made_up({"GEPA": [0.1] * 4})
    runs[0] = replace(runs[0], manifest=structs.replace(runs[0].manifest, version=7))
    rows = rows_of(page_of(runs).named_tables["induction-tasks"])
    assert [name for name, cell in rows["diff"].items() if cell.runs] == ["GEPA [version=7]"]


def test_the_figure_sets_scores_against_tokens():
    runs = made_up({"GEPA": [0.5] * 4}, half_test_accuracy=0.25, train_tokens=39_000)
    runs += made_up({"Untrained": [0.0] * 4, "Gold instruction": [0.75] * 4})
    (panel,) = page_of(runs).named_figures["induction-curves"].panels
    assert Line([0, 20_000, 39_000], [0, 0.25, 0.5], "GEPA") in panel.marks
    assert Level(0.75, "Gold instruction") in panel.marks


def paired(random, first, second, items=20):
    def result(chance):
        hits = [(n, float(random.random() < chance)) for n in range(items)]
        return Result(sum(hit for _, hit in hits) / items, Items.of_mean(hits))

    return Paired(ACCURACY, [(result(first), result(second))])


def test_an_interval_over_tasks_holds_its_level_and_finds_a_real_gain():
    def found(gain):
        random = Random(0)
        studies = (
            [[paired(random, 0.5 + gain + random.gauss(0, 0.1), 0.5)] for _ in range(6)]
            for _ in range(100)
        )
        return sum(Pooled(tasks).p < 0.05 for tasks in studies)

    assert found(0) <= 5
    assert found(0.35) >= 80


def test_tasks_that_agree_by_luck_leave_the_chance_of_the_items():
    one = paired(Random(1), 0.6, 0.5)
    low, high = Pooled([[one]] * 3).interval
    assert high - low > 0.25
    assert Pooled([[one], [one], [replace(one, unfinished=1)]]).p is None


@pytest.fixture(scope="module")
def arena(clone, tmp_path_factory):
    """Every method on one task, and a user's optimizer from a script."""
    results = tmp_path_factory.mktemp("arena")
    with LlmServer(reverse) as server:
        options = {"task": "induction-rhymes", "seeds": 1, "settings": SMALL, "quiet": True}
        options |= {"model": f"openai:m@{server.url}", "results": results, "data_dir": clone}
        summary = vmlbench.run(SUITE.joined_by(mine()), **options)
        assert vmlbench.run(SUITE.joined_by(mine()), **options).calls == 0
    return results, summary


def test_every_method_runs_under_the_budget_and_verifies(arena, clone):
    results, summary = arena
    metrics = {run.manifest.method: run.result.metrics for run in summary.runs}
    assert metrics.keys() == {"mine", *(method.name for method in METHODS.values())}
    scores = {method: own["test_accuracy"] for method, own in metrics.items()}
    assert scores == dict.fromkeys(scores, 1) | {"untrained": 0}
    assert all(0 < metrics[name]["train_tokens"] <= 3000 for name in ("mine", "gepa", "vml-plus"))
    checks = vmlbench.verify(results, data_dir=clone)
    assert {each.status for each in checks if "-mine-" not in each.folder.name} == {"verified"}


def test_a_users_optimizer_is_in_the_report_with_no_script_and_no_data(arena, tmp_path):
    results, _ = arena
    tables = vmlbench.report(results, tmp_path, seeds=1, tables_only=True)
    assert not any("No installed suite" in str(texts(table)) for table in tables)
    for table in (tables[0], vmlbench.table("induction", results=results)):
        row = rows_of(table)["mine"]
        assert (row["Acc."].text, row["Less untrained"].text) == ("100%", "+100.0%")
    compared = vmlbench.compare(results, suite="induction", method=["mine", "gepa"])
    assert "mine" in str(texts(compared[0]))
    picked = vmlbench.table("induction", results=results, method="gepa")
    assert not any(label.startswith("mine") for label in rows_of(picked))


def test_an_installed_optimizer_enters_by_its_name(run, clone, monkeypatch):
    registry = Registry.installed()
    registry.add(mine)
    monkeypatch.setattr(Registry, "installed", lambda: registry)
    options = {"task": "induction-sum", "seeds": 1, "settings": SMALL, "data_dir": clone}
    (stored,) = run("induction", method="mine", **options).runs
    assert stored.manifest.settings["prompt_set"] == "induction"
    assert 2500 < stored.result.metrics["train_tokens"] <= 3000
    with pytest.raises(vmlbench.UsageError, match="doesn't work on the task"):
        run("induction", method="tpe", **{**options, "settings": {}})
