"""The libraries' samplers, on a problem that needs no fit."""

import asyncio
from contextlib import nullcontext
from itertools import islice

import pytest

from vmlbench.context import Context
from vmlbench.hpo.methods import FlamlSearch, GpSearch, RandomSearch, TpeSearch
from vmlbench.hpo.problem import Problem, Score, TrialError
from vmlbench.hpo.space import Choice, Integer, Logit, check, uniform_draws
from vmlbench.store.journal import Journal


class Bowl(Problem):
    space = {"share": Logit(0.01, 0.99), "n": Integer(1, 50, log=True), "kind": Choice(("a", None))}  # noqa: RUF012
    starts = tuple(islice(uniform_draws(space, 7), 5))
    tested_after = (6,)
    digests = {}  # noqa: RUF012

    def __init__(self, lasts=100):
        self.lasts, self.tested = lasts, []

    def draws(self, seed):
        return uniform_draws(self.space, seed)

    def evaluator(self):
        async def evaluate(config, time_limit):
            if (lasts := self.lasts) == 0:
                raise RuntimeError("killed")
            self.lasts = lasts - 1
            if config == self.starts[1]:
                raise TrialError("bad luck")
            error = (config["share"] - 0.9) ** 2 + config["n"] / 100
            return Score(error, error)

        return nullcontext(evaluate)

    async def test(self, config, time_limit):
        self.tested.append(config)
        return config["share"]


def search(method, problem, folder):
    folder.mkdir(exist_ok=True)
    context = Context(problem, 0, frozenset(), {}, Journal(folder), None)
    return asyncio.run(method.run(context))


@pytest.mark.parametrize(
    "method",
    [RandomSearch(trials=12), TpeSearch(trials=12), FlamlSearch(trials=12), GpSearch(trials=7)],
    ids=lambda method: method.name,
)
def test_a_search_goes_on_from_the_starts_and_resumes_as_if_unbroken(method, tmp_path):
    whole = search(method, problem := Bowl(), tmp_path / "whole")
    trials = whole.details["trials"]
    assert tuple(trial.config for trial in trials[:5]) == Bowl.starts
    assert len(trials) == method.trials
    assert all(check(Bowl.space, trial.config) == trial.config for trial in trials)
    chosen = [min(trials[:budget], key=lambda trial: trial.rank).config for budget in (6, 12)]
    assert problem.tested == (chosen if chosen[0] != chosen[1] else chosen[:1])
    assert whole.metrics["test_error"] == chosen[1]["share"]

    with pytest.raises(RuntimeError, match="killed"):
        search(method, Bowl(lasts=method.trials * 3 // 4 + 1), tmp_path / "broken")
    assert search(method, Bowl(), tmp_path / "broken") == whole


def test_flaml_goes_on_when_it_has_tried_a_whole_space(tmp_path):
    problem = Bowl()
    problem.space = {"share": Choice((0.1, 0.9)), "n": Integer(1, 1)}
    problem.starts = [{"share": 0.1, "n": 1}] * 2
    assert search(FlamlSearch(trials=8), problem, tmp_path).metrics["best_error"] == 0.01
