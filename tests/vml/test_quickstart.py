import re

import pytest

from benchmarks import quickstart_dev
from tests.conftest import ROOT
from tests.player import text_of
from vmlbench.analysis.board import Board
from vmlbench.backends import spec as specs
from vmlbench.backends.model import DEFAULT_MODEL
from vmlbench.store.runs import load_runs
from vmlbench_suites.vml.suites.quickstart import ARM, MODEL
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


def test_the_committed_runs_learned():
    def specs_of(run):
        return [model.spec for model in run.manifest.models.values()]

    runs = load_runs(ROOT / "results")
    board = Board((run for run in runs if MODEL in specs_of(run)), [ARM])
    (entrant,) = (each for each in board.entrants([ARM]) if not each.departures)
    scores = board.scores(ARM, entrant)
    assert len(scores.runs) == 5
    assert scores.best >= 0.8
    assert scores.mean >= 0.65
