"""`Runner`: its events, its cap and its models."""

import sys

import pytest

from vmlbench import DescriptionChanged, RunEnded, Runner, Selection, StepEnded, UsageError
from vmlbench.backends.openai import OpenAIBackend
from vmlbench.store.runs import load_runs

CALLS = 2 * 11 + 3


def short(task="linear", seeds=1):
    return Selection(task=task, method="vml", seeds=seeds, settings={"steps": 2, "test_size": 3})


@pytest.fixture
def runner(spec, results):
    return lambda **options: Runner(spec, results=results, quiet=True, **options)


def test_callbacks_hear_each_runs_steps_descriptions_and_end(runner):
    events = []
    summary = runner(callbacks=[events.append]).run("llms", selection=short(seeds=2))
    for run in summary.runs:
        steps, own = run.details()["steps"], [event for event in events if event.run == run.id]
        assert [e for e in own if isinstance(e, StepEnded)] == [
            StepEnded(run.id, n, step["score"]) for n, step in enumerate(steps, 1)
        ]
        changes = [e.description for e in own if isinstance(e, DescriptionChanged)]
        assert changes == [step["description"] for step in steps]
        assert own[-1] == RunEnded(run.id, "complete", run.result.metrics, "")


def test_every_run_ends_once_though_it_was_stored_or_never_started(runner):
    runner().run("llms", selection=short())
    events = []
    runner(callbacks=[events.append], max_calls=CALLS + 1).run("llms", selection=short(seeds=3))
    ends = [event for event in events if isinstance(event, RunEnded)]
    assert [end.status for end in ends] == ["complete", "incomplete", "incomplete"]
    assert all("--max-calls" in end.reason for end in ends[1:])


def test_a_searchs_trials_are_its_steps(runner):
    events = []
    selection = Selection(task="branin", method="random", seeds=1)
    run = runner(callbacks=[events.append]).run("hpo-functions", selection=selection).runs[0]
    *steps, _ = (event for event in events if event.run == run.id)
    assert [step.score for step in steps] == [trial["error"] for trial in run.details()["trials"]]


@pytest.mark.parametrize(
    ("callback", "error"), [(lambda event: 1 / 0, ZeroDivisionError), (sys.exit, SystemExit)]
)
def test_a_callback_that_raises_loses_no_reply(callback, error, runner, server, results):
    server.latency, events = 0.005, []
    with pytest.raises(error):
        runner(callbacks=[callback, events.append]).run("llms", selection=short(seeds=3))
    assert [run.complete for run in load_runs(results)] == [True] * 3
    assert sum(isinstance(event, RunEnded) for event in events) == 3
    assert len(server.requests) == 3 * CALLS


def test_one_cap_covers_all_that_a_runner_is_asked_for(runner, server):
    capped = runner(max_calls=CALLS + 5)
    assert capped.run("llms", selection=short()).complete
    assert capped.run("llms", selection=short()).complete
    assert not capped.run("llms", selection=short("polynomial")).complete
    assert len(server.requests) == CALLS + 5


def test_models_stay_open_to_the_end_of_a_with_block(runner, monkeypatch):
    closed, close = [], OpenAIBackend.close
    monkeypatch.setattr(OpenAIBackend, "close", lambda self: closed.append(self) or close(self))
    with runner() as kept:
        assert kept.run("llms", selection=short()).calls == CALLS
        assert kept.run("llms", selection=short(seeds=2)).calls == CALLS
        assert not closed
    assert len(closed) == 1
    assert kept.run("llms", selection=short(seeds=3)).calls == CALLS
    assert len(closed) == 2


def test_a_lone_callback_is_refused_before_any_call(runner):
    with pytest.raises(UsageError, match=r"callbacks=\[print\]"):
        runner(callbacks=print)


def test_the_tables_hold_what_earlier_commands_ran_with_these_models(runner, server, results):
    def methods_shown(summary):
        return [row[1].text for row in summary.tables[0].rows if row[2].runs]

    def only(method):
        return Selection(task="linear", method=method, seeds=1)

    other = Runner(f"openai:other@{server.url}", results=results, quiet=True)
    other.run("vml-vs-icl", selection=only("icl"))
    runner().run("vml-vs-icl", selection=only("constant"))
    summary = runner().run("vml-vs-icl", selection=only("sklearn"))
    assert methods_shown(summary) == ["Constant (control)", "SVM (control)"]
    assert [run.manifest.method for run in summary.runs] == ["sklearn"]
    assert "ICL" in methods_shown(other.run("vml-vs-icl", selection=only("sklearn")))
