"""One budget for every optimizer."""

import asyncio
import itertools
import random

import pytest

from tests.optimizers.support import TASK, noisy, one, training_calls
from tests.server import Fault
from tests.vml.support import alone, trace_of
from vmlbench import (
    ICL,
    VML,
    Calls,
    Learner,
    LearnerMethod,
    Message,
    Method,
    Outcome,
    Request,
    UsageError,
    optimizer,
)
from vmlbench.analysis.items import items_of
from vmlbench.methods.contestants import OPTIMIZERS
from vmlbench.runner.replay import replay_complete
from vmlbench_suites.vml.tasks.regression import LINEAR

BUDGET = 5000


@optimizer(calls=2)
def twice(description, batch, ask):
    return ask(f"Improve {ask(f'Study {batch.rows}')}")


class Greedy(LearnerMethod, frozen=True):
    """It knows nothing of budgets, asks much at once, and swallows every error."""

    name = "greedy"
    rounds: int = 10_000
    tells: bool = True

    def templates(self):
        return super().templates() + self.in_prompt_set("learner")

    def calls(self, data, tests):
        asking = Calls("optimizer", 40 * self.rounds, 50, 5)
        return [asking, self.learner_calls(len(data.test), data.test[:1])]

    async def run(self, context):
        async def ask(step, n):
            request = Request((Message("user", ("Give me a rule. " * 10,)),), 8)
            try:
                return await context.ask("optimizer", f"ask/{step}/{n}/0", request, read)
            except Exception:
                return None

        def read(reply):
            return reply.text

        for step in range(self.rounds):
            best = max(e.value for e in await asyncio.gather(*(ask(step, n) for n in range(40))))
            if self.tells:
                context.description_changed(step, best)
        return await Learner(context, self).test(best)


METHODS = {**OPTIMIZERS, "hook": twice(steps=500, candidates=2, holdout=6), "class": Greedy()}


def within(method, tokens=BUDGET):
    smaller = {name: 8 for name in ("holdout", "judges") if getattr(method, name, 0)}
    to_the_end = {"patience": 0} if getattr(method, "patience", 0) else {}
    return method.model_copy(update={"budget_tokens": tokens, **smaller, **to_the_end})


def replays(stored, method):
    method = type(method).restore(stored.manifest.settings)
    replay = asyncio.run(replay_complete(stored, method, TASK.load(0, None)))
    return (
        not replay.faults(stored.result.metrics) and replay.outcome["details"] == stored.details()
    )


@pytest.fixture(autouse=True)
def _noisy(server):
    server.respond = noisy


@pytest.mark.parametrize("name", METHODS)
def test_a_budget_binds_and_no_timing_or_break_changes_the_result(name, run, server, tmp_path):
    method = within(METHODS[name])
    stored = one(run, method)
    calls, trace, metrics = training_calls(stored), trace_of(stored), stored.result.metrics
    assert BUDGET <= sum(calls) < BUDGET + max(calls)
    assert metrics["train_tokens"] == BUDGET
    assert trace.description.startswith("Rule ")
    assert trace.description == trace.held[-1].description
    assert trace.held[-1].spent <= BUDGET
    assert replays(stored, method)

    timing, sent = random.Random(0), itertools.count()
    server.latency = lambda body: timing.random() / 300
    server.faults = lambda body: Fault(401) if next(sent) >= len(calls) - 6 else None
    if name != "class":  # It would swallow the fault.
        assert not run(alone(TASK, method), results=tmp_path / "again").complete
    server.faults = None
    again = one(run, method, results=tmp_path / "again")
    assert (again.result.metrics, again.details()) == (metrics, stored.details())
    assert sum(training_calls(again)) < BUDGET + max(calls)
    assert replays(again, method)


@pytest.mark.parametrize("name", ["VML+", "GEPA", "class"])
def test_the_test_at_half_is_what_half_the_budget_buys(name, run):
    whole, half = (one(run, within(METHODS[name], n)) for n in (BUDGET, BUDGET // 2))
    assert trace_of(whole).checkpoints["half_"].predictions == trace_of(half).tests[-1].predictions
    assert whole.result.metrics["half_test_accuracy"] == half.result.metrics["test_accuracy"]
    assert items_of(whole, TASK, "half_test_accuracy") == items_of(half, TASK, "test_accuracy")


def test_curves_add_tests_and_pay_once_for_each_description(run, server):
    method = within(OPTIMIZERS["APE"])
    one(run, method)
    before = len(server.requests)
    stored = one(run, method, curves=True)
    trace = trace_of(stored)
    assert set(trace.checkpoints) == {"eighth_", "quarter_", "half_", "three_quarters_"}
    new = [body for body in server.requests[before:] if len(body["messages"]) == 1]
    prompts = [str(body["messages"]) for body in server.requests if "Input: n19" in str(body)]
    assert new
    assert all("Input: n19" in str(body) for body in new)  # The test's inputs.
    assert len(prompts) == len(set(prompts))


def test_a_method_that_ends_within_its_budget_is_as_it_was(run):
    free, bound = one(run, VML(steps=2)), one(run, VML(steps=2, budget_tokens=10**6))
    assert trace_of(bound).steps == trace_of(free).steps
    assert bound.result.metrics.items() >= free.result.metrics.items()
    assert bound.result.metrics["train_tokens"] == sum(training_calls(bound))


def test_nothing_counts_that_was_bought_with_a_token_too_many(run):
    method = Greedy(rounds=1, tells=False)
    cost, untrained = sum(training_calls(one(run, method))), one(run, within(method, 1))
    enough, short = (one(run, within(method, tokens)) for tokens in (cost, cost - 1))
    assert len(training_calls(short)) == 40
    assert trace_of(short).tests == trace_of(untrained).tests != trace_of(enough).tests
    assert trace_of(enough).checkpoints["half_"] == trace_of(untrained).tests[0]


def test_dollars_count_cached_tokens_in_full_at_the_first_price(run, server, write):
    def cached(body):
        usage = {"prompt_tokens": 900, "completion_tokens": 10}
        usage["prompt_tokens_details"] = {"cached_tokens": random.choice([0, 800])}
        return {"text": noisy(body), "fields": {"usage": usage}}

    server.respond, method = cached, VML(steps=50, batch_size=2, budget_dollars=0.01)
    price = "{input = 1, output = 10, cache_read = 0.1}"
    text = f'[m]\nspec = "openai:m@{server.url}"\nprice = {price}'
    stored = one(run, method, model="m", models_file=write(text, "models.toml"))
    assert len(training_calls(stored)) == 10  # Of $0.001 each.
    assert stored.result.metrics["train_dollars"] == 0.01
    assert replays(stored, method)


def test_dollars_need_a_price(run, server):
    with pytest.raises(UsageError, match="needs the price"):
        run(alone(TASK, VML(budget_dollars=1)))
    assert not server.requests


def test_a_method_that_no_budget_can_bind_is_refused(run, server):
    class Bare(Method, frozen=True):
        name = "bare"

        def calls(self, data, tests):
            return [Calls("optimizer", 1, 1, 1)]

        async def run(self, context):
            return Outcome({})

    with pytest.raises(UsageError, match="Derive it from LearnerMethod"):
        run(alone(TASK, Bare()), alone(TASK, VML()), settings={"budget_tokens": 5})


def test_a_method_that_does_not_train_keeps_its_runs(run):
    assert one(run, ICL()).id == one(run, ICL(budget_tokens=5)).id


def test_a_formula_is_tested_with_no_learner(run, server):
    server.respond = lambda body: "Formula: y = a * x + b"
    method = VML(formula=True, holdout=30, steps=50, budget_tokens=600, history=0)
    stored = one(run, method, LINEAR)
    assert stored.result.metrics["test_mse"] < 0.1
    assert set(stored.result.spending) == {"optimizer"}


@pytest.mark.parametrize("name", METHODS)
def test_a_dry_run_counts_the_budget_and_two_tests(name, run):
    (row,) = run(alone(TASK, within(METHODS[name], 100_000)), dry_run=True).estimates
    call = VML().learner_calls(1, TASK.load(0, None).test[:1])
    tests = 2 * 8 * (call.input_tokens + call.output_tokens)
    assert row.input_tokens + row.output_tokens - tests == pytest.approx(100_000, rel=0.03)


def test_a_dry_run_of_a_broken_run_counts_what_is_left_of_its_budget(run, server):
    suite = alone(TASK, within(OPTIMIZERS["APE"], 20_000))
    (whole,) = run(suite, dry_run=True).estimates
    run(suite, max_calls=60)
    (left,) = run(suite, dry_run=True).estimates
    saved = whole.input_tokens + whole.output_tokens - left.input_tokens - left.output_tokens
    assert saved == pytest.approx(server.tokens_in + server.tokens_out, rel=0.15)


def test_rescoring_changes_and_costs_nothing(run, server):
    method = within(OPTIMIZERS["OPRO"])
    metrics, sent = one(run, method).result.metrics, len(server.requests)
    assert one(run, method, rescore=True).result.metrics == metrics
    assert len(server.requests) == sent
