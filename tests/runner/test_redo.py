"""Listing stored runs, setting some aside, and reading their rejected replies."""

import shlex
import shutil
from dataclasses import replace

import pytest

import vmlbench
from tests.player import play
from tests.reporting.made_up import contents, runs_of, store
from vmlbench import ICL, VML, Arm, UsageError
from vmlbench.runner.workspace import Workspace
from vmlbench.store.records import Result
from vmlbench_suites.vml.tasks.regression import LINEAR

TINY = {"task": "linear", "method": "vml", "settings": {"steps": 2, "test_size": 4}}
CALLS = 26  # Of such a run.


@pytest.fixture
def stored(results):
    runs = [
        *runs_of(Arm(LINEAR, VML()), [1.5, None], "a"),
        *runs_of(Arm(LINEAR, ICL()), [2.5], "b"),
    ]
    (stopped,) = runs_of(Arm(LINEAR, ICL()), [0], "c")
    runs.append(replace(stopped, result=Result("incomplete", "No \x1b[2Jkey.")))
    store(runs, results)
    return [run.id for run in runs]


def test_runs_are_filtered(stored, results):
    def found(**filters):
        return sorted(stored.index(run.id) for run in vmlbench.runs(results, **filters))

    assert found() == found(task="linear") == [0, 1, 2, 3]
    assert found(method="icl") == found(model=["b", "c"]) == [2, 3]
    assert found(suite="llms") == found(run=stored[0][:8]) == [0, 1]
    assert found(status="failed") == found(seed=1) == [1]
    assert found(status="incomplete", seed=[0, 1]) == [3]
    assert found(status="untrained") == found(model="a", method="icl") == []
    for typo in ({"task": "liner"}, {"status": "faild"}, {"run": "nothing"}, {"seed": 7}):
        with pytest.raises(UsageError, match=str(*typo.values())):
            found(**typo)


def test_the_list_has_each_runs_score_or_reason(cli, stored):
    lines = cli("runs").out.splitlines()
    rows = [next(line for line in lines if line.startswith(run)).split()[1:] for run in stored]
    assert rows[:3] == [
        ["a", "complete", "1.500"],
        ["a", "failed", "failed"],
        ["b", "complete", "2.500"],
    ]
    assert rows[3] == ["c", "incomplete", "–", "No", "\\x1b[2Jkey."]
    assert "1 run\n" in cli("runs", "--model", "a", "--seed", "1").out


def test_redo_moves_nothing_unless_the_choice_is_clear_and_free(cli, stored, results):
    for words in ([], [stored[0][:8]], ["--status", "damaged"]):
        assert cli("redo", *words).code == 2
    (workspace := Workspace(results)).prepare()
    with workspace.try_lock(results / stored[1]):
        assert "is being run" in cli("redo", "--model", "a").err
    assert len(vmlbench.runs(results)) == len(stored)


def test_a_redone_run_is_kept_and_the_printed_command_makes_it_alone(run, cli, server, tmp_path):
    results = tmp_path / "elsewhere"
    first, second = run("llms", seeds=2, results=results, **TINY).runs
    shutil.copytree(second.folder, results / "laptop" / second.id)
    paid = contents(second.folder)
    printed = cli("redo", "--seed", "1", "--results", "elsewhere").out
    assert [each.id for each in vmlbench.runs(results)] == [first.id]
    assert contents(results / "superseded" / f"{second.id}-1") == paid
    assert cli(*shlex.split(printed.splitlines()[-1])[1:]).code == 0
    assert (server.answered, len(vmlbench.runs(results))) == (3 * CALLS, 2)


def test_a_run_of_ones_own_table_can_be_redone(run, cli, results, prices):
    (made,) = run(prices, target="Price", method="constant", seeds=1).runs
    (command,) = vmlbench.redo(made, results)
    assert cli(*shlex.split(command)[1:]).code == 0
    assert [each.id for each in vmlbench.runs(results)] == [made.id]


def test_rejected_replies_are_shown_with_their_place_and_reason(run, cli, server):
    replies = ["Who knows? \x1b[H" + "la" * 2000]
    server.respond = lambda body: replies.pop() if replies else play(body)
    (made,) = run("llms", seeds=1, **TINY).runs
    (entry,) = made.rejected()
    shown = cli("show", "linear", "--rejected").out
    assert f"{entry.place} (learner) unreadable: {entry.explanation}\n  Who knows? \\x1b" in shown
    assert len(shown) < 3000
