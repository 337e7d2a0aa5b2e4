import re
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.reporting.made_up import runs_of
from vmlbench.analysis.board import Board
from vmlbench.analysis.scores import Scores
from vmlbench.methods.ape import APE
from vmlbench.methods.icl import ICL
from vmlbench.methods.vml import VML
from vmlbench.reporting.cells import best_cell
from vmlbench.suite import Arm
from vmlbench.task import ACCURACY, MSE
from vmlbench_suites.vml import published
from vmlbench_suites.vml.tasks.plane import BLOBS, CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL

LINE, LINE_ICL, RING = Arm(LINEAR, VML()), Arm(LINEAR, ICL()), Arm(CIRCLES, VML())


def best_by_label(runs, arms):
    board = Board(runs, arms)
    return {e.label: [board.scores(arm, e).best for arm in arms] for e in board.entrants(arms)}


def test_the_papers_runs_give_its_best_at_5(shared):
    paper = (shared / "seeds/vml-paper.txt").read_text(encoding="utf-8")
    printed = re.findall(r"^([CGDQ]\S+)((?:\t[\d.%]+){5})\t([\d.%]+)$", paper, re.MULTILINE)
    tasks = {task.name: task for task in (LINEAR, POLYNOMIAL, BLOBS, CIRCLES)}
    ours = [(tasks[key[1]], *row) for key, rows in published.LLMS.items() for row in rows.items()]
    assert len(printed) == 24
    for (task, model, values), (name, runs, best) in zip(ours, printed, strict=True):
        scale = 1 if task.metric.is_loss else 100
        assert model == name
        assert [v * scale for v in values] == pytest.approx(
            [float(r.strip("%")) for r in runs.split()]
        )
        assert best_cell(Scores(task.metric, runs_of(Arm(task, VML()), values))).text == best


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_best_and_mean_follow_the_metrics_direction(values):
    loss, accuracy = Scores(MSE, runs_of(LINE, values)), Scores(ACCURACY, runs_of(RING, values))
    assert (loss.best, accuracy.best) == (min(values), max(values))
    assert loss.mean == accuracy.mean == pytest.approx(fmean(values))
    assert (f"Best@{len(values)}" in best_cell(loss).text) == (len(values) != 5)


def test_a_silent_regression_run_fails_ranks_last_and_removes_the_mean():
    silent = runs_of(LINE, [0.1], unanswered=0.125)
    scores = Scores(MSE, (*silent, runs_of(LINE, [0, 9.0], unanswered=0.1)[1]))
    assert (scores.best, scores.mean, scores.failed) == (9.0, None, 1)
    assert "1 of 2 failed" in best_cell(scores).detail
    assert best_cell(Scores(MSE, silent)).text.startswith("failed")
    assert Scores(ACCURACY, runs_of(RING, [0.2], unanswered=0.8)).mean == 0.2


def test_incomplete_runs_and_extra_seeds_stay_out():
    runs = runs_of(LINE, [5, 4, 3, 2, 1, 0]) + runs_of(LINE_ICL, [0], status="incomplete")
    assert best_by_label(runs, [LINE, LINE_ICL]) == {"m": [1, None]}


def test_a_departure_has_its_own_label_and_shares_the_runs_it_does_not_touch():
    runs = runs_of(LINE, [1]) + runs_of(LINE, [2], settings={"epochs": 1}) + runs_of(LINE_ICL, [3])
    assert best_by_label(runs, [LINE, LINE_ICL]) == {"m": [1, 3], "m [epochs=1]": [2, 3]}
    assert best_by_label(runs[1:], [LINE, LINE_ICL]) == {"m [epochs=1]": [2, 3]}


def test_departures_that_touch_different_methods_share_an_entrant():
    ape = Arm(LINEAR, APE())
    runs = runs_of(LINE, [1], settings={"epochs": 1})
    runs += runs_of(ape, [2], settings={"ranking": "training_score"})
    assert best_by_label(runs, [LINE, ape]) == {"m [epochs=1, ranking=training_score]": [1, 2]}
    runs[1:] = runs_of(ape, [2], settings={"test_size": 3}) + runs_of(LINE, [3], "m", {"steps": 1})
    assert best_by_label(runs, [LINE, ape]) == {
        "m [epochs=1]": [1, None],
        "m [steps=1]": [3, None],
        "m [test_size=3]": [None, 2],
    }


def test_runs_with_older_prompts_never_share_a_cell():
    runs = runs_of(LINE, [1, 1], created="2026") + runs_of(LINE, [2])
    (plain, new), (label, old) = best_by_label(runs, [LINE]).items()
    assert (plain, new, old) == ("m", [2], [1])
    assert label.startswith("m [older=#")


@pytest.mark.parametrize("settings", [{}, {"epochs": 1}])
def test_older_prompts_are_labelled_beside_another_models_newer_ones(settings):
    runs = runs_of(LINE, [1], "a", created="2026") + runs_of(LINE, [2], "b", created="2026")
    assert [*best_by_label(runs, [LINE])] == ["a", "b"]
    a, b, c = best_by_label(runs + runs_of(LINE, [3], "c", settings), [LINE])
    assert a.startswith("a [older=#")
    assert a[1:] == b[1:]
    assert "older" not in c


def test_an_ablations_runs_stay_under_its_own_arm():
    ablation = Arm(LINEAR, VML(history=0))
    runs = runs_of(LINE, [1]) + runs_of(ablation, [2])
    assert best_by_label(runs, [LINE, ablation]) == {"m": [1, 2]}
