"""The searches that a suite can name."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from vmlbench.context import Context
from vmlbench.errors import UsageError, require
from vmlbench.hpo.blend_search import BlendSearcher
from vmlbench.hpo.llm import (
    OMITTED_TEMPLATE,
    SHOWN_TRIALS,
    SHOWN_TRIALS_MEANING,
    TEMPLATES,
    Briefing,
    Conversation,
    LlmSearcher,
)
from vmlbench.hpo.problem import Problem
from vmlbench.hpo.searchers import (
    GpSearcher,
    ListSearcher,
    PruningSearcher,
    Relay,
    Searcher,
    TpeSearcher,
)
from vmlbench.hpo.space import Config, contains
from vmlbench.hpo.tuning import narrate, outcome, tune
from vmlbench.method import Calls, Earlier, Method, Outcome


class Search(Method, frozen=True):
    trials: int = Field(default=10, ge=1, le=1000, description="The budget of trials.")
    trial_seconds: float = Field(
        default=3600, gt=0, description="A trial that takes longer has failed."
    )
    fair: bool = Field(
        default=False,
        description="Search on a validation half, report the test half, and stay inside the space.",
    )

    @abstractmethod
    async def searcher(self, context: Context[Problem]) -> Searcher: ...

    def starts(self, problem: Problem) -> Sequence[Config]:
        """Return the given first trials. The searcher finds them in its history."""
        return problem.starts[: self.trials]

    def narrate(self, details: Any) -> Iterable[str]:
        return narrate(details)

    async def run(self, context: Context[Problem]) -> Outcome:
        searcher = await self.searcher(context)
        if starts := self.starts(context.data):
            searcher = Relay(ListSearcher(starts), searcher)
        trials = await tune(context, searcher, fair=self.fair, time_limit=self.trial_seconds)
        return outcome(trials, context.data.rounds)


class RandomSearch(Search, frozen=True):
    """Random configurations, drawn as the problem's source draws them."""

    name = "random"

    async def searcher(self, context: Context[Problem]) -> Searcher:
        return ListSearcher(await self.configs(context))

    async def configs(self, context: Context[Problem]) -> list[Config]:
        problem = context.data

        async def draw() -> list[Config]:
            draws = problem.draws(context.seed)
            wanted = (draw for draw in draws if not self.fair or contains(problem.space, draw))
            return list(islice(wanted, self.trials))

        configs: list[Config] = await context.record("draws", [self.trials, self.fair], draw)
        return configs


class PrunedSearch(RandomSearch, frozen=True):
    """Random search that trains each model briefly, and then the best ones to the end."""

    name = "pruned"

    probe_rounds: int = Field(
        default=50, ge=1, description="The rounds that every configuration gets."
    )
    survivors: int = Field(default=2, ge=1, description="How many are then trained to the end.")

    def calls(self, data: Problem, tests: frozenset[str]) -> list[Calls]:
        if not data.rounds:
            raise UsageError("Only a model that trains in rounds can be pruned. Use `random`.")
        return []

    async def searcher(self, context: Context[Problem]) -> Searcher:
        assert context.data.rounds
        configs = await self.configs(context)
        return PruningSearcher(configs, context.data.rounds, self.probe_rounds, self.survivors)


class OptunaSearch(Search, frozen=True):
    # With Optuna's own default of 10, a search of ten trials would be a random one.
    startup_trials: int = Field(
        default=5, ge=1, description="The trials before the sampler takes over."
    )

    @classmethod
    def check_installed(cls) -> None:
        require("hpo", "optuna")

    def calls(self, data: Problem, tests: frozenset[str]) -> list[Calls]:
        self.check_installed()
        return []


class TpeSearch(OptunaSearch, frozen=True):
    """Optuna's tree-structured Parzen estimator."""

    name = "tpe"

    async def searcher(self, context: Context[Problem]) -> Searcher:
        return TpeSearcher(context, context.data.space, self.trials, self.startup_trials)


class GpSearch(OptunaSearch, frozen=True):
    """Optuna's Gaussian process sampler."""

    name = "gp"

    @classmethod
    def check_installed(cls) -> None:
        require("hpo", "optuna", "torch")

    async def searcher(self, context: Context[Problem]) -> Searcher:
        return GpSearcher(context, context.data.space, self.trials, self.startup_trials)


class FlamlSearch(Search, frozen=True):
    """FLAML's searcher, on the problem's space and with a budget of trials."""

    name = "flaml-tune"

    @classmethod
    def check_installed(cls) -> None:
        require("hpo", "flaml", "optuna")

    def calls(self, data: Problem, tests: frozenset[str]) -> list[Calls]:
        self.check_installed()
        return []

    async def searcher(self, context: Context[Problem]) -> Searcher:
        return BlendSearcher(context, self.trials, len(self.starts(context.data)))


class Defaults(Search, frozen=True):
    """One trial, with no parameter set. The defaults may lie outside the space."""

    name = "defaults"

    @field_validator("trials")
    @classmethod
    def _one(cls, trials: int) -> int:
        """It is the same run under any budget."""
        return 1

    def calls(self, data: Problem, tests: frozenset[str]) -> list[Calls]:
        if not data.estimator:
            raise UsageError("Only an estimator has defaults. Leave that method out.")
        return []

    def starts(self, problem: Problem) -> Sequence[Config]:
        return []

    async def searcher(self, context: Context[Problem]) -> Searcher:
        return ListSearcher([{}])


class LlmSearch(Search, Conversation, frozen=True):
    """An LLM proposes each trial, and is told its error."""

    name = "llm"

    shown_trials: Annotated[int, Earlier(0)] = Field(
        default=SHOWN_TRIALS, ge=0, description=SHOWN_TRIALS_MEANING
    )

    @field_validator("shown_trials")
    @classmethod
    def _only_where_it_cuts(cls, shown: int, info: ValidationInfo) -> int:
        """A search that is shown whole is the same run under any bound."""
        trials = info.data.get("trials", 0)
        return shown if min(trials, info.data.get("startup_trials", trials)) > shown + 1 else 0

    @property
    def proposals(self) -> int:
        return self.trials

    def templates(self) -> list[str]:
        return [*TEMPLATES, OMITTED_TEMPLATE] if self.shown_trials else list(TEMPLATES)

    def calls(self, data: Problem, tests: frozenset[str]) -> list[Calls]:
        given = min(len(data.starts), self.proposals)
        earlier = min((given + self.proposals - 1) / 2, self.shown_trials or self.proposals)
        return [self.proposal_calls(self.proposals - given, data.space, earlier)]

    async def searcher(self, context: Context[Problem]) -> Searcher:
        problem = context.data
        briefing = Briefing(
            problem.description,
            problem.space,
            problem.score_name,
            self.proposals,
            shown_trials=self.shown_trials,
            # An LLM would copy their 17 digits in each proposal.
            starts=tuple(map(problem.rounded, self.starts(problem))),
        )
        return LlmSearcher(context, briefing, self)


class LlmThenTpe(LlmSearch, TpeSearch, frozen=True):
    """An LLM makes the first trials, and TPE goes on from them."""

    name = "llm-tpe"

    @property
    def proposals(self) -> int:
        return min(self.startup_trials, self.trials)

    def calls(self, data: Problem, tests: frozenset[str]) -> list[Calls]:
        return TpeSearch.calls(self, data, tests) + LlmSearch.calls(self, data, tests)

    async def searcher(self, context: Context[Problem]) -> Searcher:
        llm = await LlmSearch.searcher(self, context)
        return Relay(llm, await TpeSearch.searcher(self, context))
