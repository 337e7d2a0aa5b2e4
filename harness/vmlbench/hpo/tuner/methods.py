"""The tuner as a method of a suite, alone and with an LLM."""

from math import ceil
from typing import Any

import msgspec

from vmlbench.context import Context
from vmlbench.hpo.llm import Briefing
from vmlbench.hpo.methods import Search
from vmlbench.hpo.problem import Problem
from vmlbench.hpo.searchers import Searcher, Trial
from vmlbench.hpo.tuner.advice import ADVICE_TEMPLATE, Advice, Advising, advised
from vmlbench.hpo.tuner.opening import opening_trials, portfolio
from vmlbench.method import Calls


class TunerSearch(Search, frozen=True):
    """A portfolio of good starts, and then a Gaussian process. It needs no LLM."""

    name = "tuner"

    async def searcher(self, context: Context[Problem]) -> Searcher:
        return TunerSearcher(context, self.trials, None)


class LlmTunerSearch(Search, Advising, frozen=True):
    """The tuner, with an LLM's advice."""

    name = "llm-tuner"

    def templates(self) -> list[str]:
        return [ADVICE_TEMPLATE]

    def calls(self, data: Problem, tests: frozenset[str]) -> list[Calls]:
        later = max(self.trials - opening_trials(portfolio(data.space), len(data.starts)), 0)
        return [self.advice_calls(ceil(later / self.advice_every), data.space)]

    async def searcher(self, context: Context[Problem]) -> Searcher:
        return TunerSearcher(context, self.trials, self)


class TunerSearcher(Searcher):
    def __init__(self, context: Context[Problem], trials: int, llm: Advising | None) -> None:
        super().__init__()
        self.context, self.trials, self.llm = context, trials, llm

    async def ask(self) -> list[Trial]:
        if (number := len(self.history)) >= self.trials:
            return []
        space, advice = self.context.data.space, await self._advice(f"advise/{number}")
        suggested = advised(self.history, advice)

        async def choose() -> Any:
            from vmlbench.hpo.tuner.choosing import Chooser  # A replay needs no scikit-learn.

            chooser = Chooser(space, self.history, self.context.seed_at("tuner"))
            return chooser.choose(portfolio(space), suggested)

        known = [[(trial.config, trial.error) for trial in self.history], suggested]
        trial = msgspec.convert(
            await self.context.record(f"propose/{number}", known, choose), Trial
        )
        return [advice.noted_in(trial) if advice else trial]

    async def _advice(self, place: str) -> Advice | None:
        problem = self.context.data
        if not (self.llm and self.llm.is_due(problem.space, self.history)):
            return None
        briefing = Briefing(
            problem.description, problem.space, f"lowest {problem.score_name}", None
        )
        return await self.llm.advise(
            self.context, place, briefing, self.history, lambda trial: [trial.error]
        )
