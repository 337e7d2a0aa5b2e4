import re

import pytest

from benchmarks import quickstart_dev
from tests.conftest import ROOT
from tests.player import text_of
from vmlbench.analysis.board import Board
from vmlbench.backends import spec as specs
from vmlbench.backends.model import DEFAULT_MODEL
from vmlbench.store.runs import open_run
from vmlbench_suites.vml.suites.quickstart import ARM, MODEL, SUITE
from vmlbench_suites.vml.tasks.text import FEMALE, MALE


def test_it_was_developed_on_other_names():
    assert {*MALE, *FEMALE}.isdisjoint([*quickstart_dev.MALE, *quickstart_dev.FEMALE])


def test_no_prompt_hints_at_the_rule_or_shows_the_optimizer_a_test_name(run, server):
    server.respond = lambda body: "New Model Descriptions: Guess.\nOutput: 0"
    summary = run("quickstart", seeds=1)
    prompts = [text_of(message) for body in server.requests for message in body["messages"]]
    wording = " ".join([*prompts, *summary.runs[0].manifest.templates.values()])
    assert not re.search(r"male|gender|sex|boy|girl|\b(wo)?m[ae]n\b|\bnames?\b", wording, re.I)
    shown = {
        word for prompt in prompts if "separates" in prompt for word in re.split(r"\W", prompt)
    }
    data = ARM.task.load(0, None)
    assert data.train[0].shown in shown
    assert shown.isdisjoint(example.shown for example in data.test)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["quickstart"], MODEL),
        (["ape"], DEFAULT_MODEL),
        (["quickstart", "ape"], DEFAULT_MODEL),
        (["quickstart", "--model", "hf:named"], "hf:named"),
    ],
)
def test_it_keeps_a_smaller_default_model_when_run_alone(
    arguments, expected, cli, spec, tmp_path, monkeypatch
):
    asked, find = set(), specs._find
    monkeypatch.setattr(specs, "_find", lambda given, *rest: asked.add(given) or find(spec, *rest))
    assert cli("run", *arguments, "--dry-run", "--results", tmp_path).code == 0
    assert asked == {expected}
    assert MODEL != DEFAULT_MODEL


@pytest.fixture(scope="module")
def board():
    runs = map(open_run, ROOT.glob("results/names-vml-*"))
    return Board((run for run in runs if run.manifest.models["learner"].spec == MODEL), [ARM])


def test_the_figure_shows_the_best_run_that_took_most_updates(board):
    figures = {figure.name: figure for figure in SUITE.figures[0](board)}
    (panel,) = figures["learning-smollm2-1-7b-int8"].panels
    test, _, holdout = panel.marks
    assert "Run 3" in panel.title
    assert (test.x, test.y) == ([0, 2], [0.55, 1.0])
    assert holdout.y[0] < holdout.y[1] == 1
    assert panel.x_names[1].startswith("Step 1: Class 0 is for individuals named Benjamin")
    assert ">Step 2: Class 0 is" in figures["learning-smollm2-1-7b-int8"]._repr_svg_()


def test_the_committed_runs_learned(board):
    (entrant,) = (each for each in board.entrants([ARM]) if not each.departures)
    scores = board.scores(ARM, entrant)
    assert len(scores.runs) == 5
    assert scores.best >= 0.8
    assert scores.mean >= 0.65
