"""A user's function in place of the optimizer."""

import random
from statistics import fmean

import pytest

import vmlbench
from tests.vml.support import alone, cells, last_turn, trace_of
from vmlbench.errors import UsageError, VmlbenchError
from vmlbench.methods.custom import optimizer
from vmlbench.methods.vml import VML
from vmlbench.own.layout import plain_suite
from vmlbench.suite import Arm
from vmlbench_suites.vml.tasks.regression import LINEAR

SHORT = {"steps": 2, "test_size": 4}


def worst_rows(description, batch, ask):
    worst = sorted(batch, key=lambda row: -abs(row.prediction - row.target))[:3]
    shown = "\n".join(f"Input: {row.input} | Wrong | Target: {row.target}" for row in worst)
    reply = ask(f"{batch.given}\n{description}\n{shown}\nNew Pattern Descriptions:")
    return reply.rpartition(": ")[2]


def shifted(offset):
    @optimizer
    def shift(description, batch):
        return f"y = 3.00 * x + {offset:.2f}"

    return shift


def test_it_gets_estimates_a_journal_and_a_table_beside_vml(run, server):
    arms = [Arm(LINEAR, kind(**SHORT), seeds=1) for kind in (optimizer(worst_rows), VML)]
    suite = plain_suite("mine", "", arms)
    (estimate,) = run(suite, dry_run=True).estimates
    summary = run(suite)
    assert estimate.calls == summary.calls == len(server.requests) == 2 * (2 * 11 + 4)
    own = summary.runs[0]
    assert own.manifest.method == "worst-rows"
    assert own.result.metrics["test_mse"] < 5
    assert own.result.spending["optimizer"].calls == 2
    assert "worst-rows" in str([summary.tables[0].columns, cells(summary.tables[0])])
    asked = [last_turn(body) for body in server.requests if "| Wrong |" in last_turn(body)]
    assert trace_of(own).steps[0].description in asked[1]
    assert run(suite).calls == 0


def test_an_async_function_may_ask_several_times(run):
    @optimizer(calls=2)
    async def twice(description, batch, ask):
        return await ask(f"The text below: {await ask('The text below')}")

    suite = alone(LINEAR, twice(**SHORT))
    (estimate,) = run(suite, dry_run=True).estimates
    summary = run(suite)
    assert estimate.calls == summary.calls == 2 * 12 + 4
    assert trace_of(summary.runs[0]).description.startswith("Remark")


def test_what_it_returned_is_not_computed_again(run):
    made = []

    @optimizer
    def by_chance(description, batch):
        made.append(batch.step)
        return f"y = {random.random():.2f} * x + {fmean(row.target for row in batch):.2f}"

    suite = alone(LINEAR, by_chance(**SHORT))
    (first,) = run(suite).runs
    assert list(first.manifest.models) == ["learner"]
    description = trace_of(first).description
    (second,) = run(suite, curves=True).runs
    assert (made, trace_of(second).description) == ([1, 2], description)


def test_an_edit_makes_a_new_run(run):
    scores = [run(alone(LINEAR, shifted(n)(**SHORT))).runs[0].result.metrics for n in (4, 5, 4)]
    assert [each["test_mse"] for each in scores] == pytest.approx([0, 1, 0])


def test_none_keeps_the_description_and_a_holdout_still_chooses(run):
    @optimizer
    def worse_then_none(description, batch):
        return {1: "y = 3.00 * x + 4.00", 2: "y = 1.00 * x + 0.00"}.get(batch.step)

    (stored,) = run(alone(LINEAR, worse_then_none(steps=3, test_size=4, holdout=5))).runs
    steps = trace_of(stored).steps
    assert [step.kept for step in steps] == ["", "no better", "no change wanted"]
    assert steps[-1].description == "y = 3.00 * x + 4.00"


def test_a_run_of_a_function_that_is_not_installed_verifies_in_part(run, results):
    run(alone(LINEAR, shifted(4)(**SHORT)))
    assert [check.status for check in vmlbench.verify(results)] == ["in part"]


def test_a_misuse_is_explained(run, server):
    with pytest.raises(UsageError, match="description, batch"):
        optimizer(lambda batch: "")
    with pytest.raises(UsageError, match="drop formula"):
        run(alone(LINEAR, shifted(4)()), settings={"formula": True})
    assert not server.requests
    with pytest.raises(VmlbenchError, match="returned float"):
        run(alone(LINEAR, optimizer(lambda description, batch: 1.0)(**SHORT)))
