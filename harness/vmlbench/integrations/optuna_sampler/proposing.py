"""One question to the LLM about a study, as an item of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pydantic import Field

from vmlbench.chat import Reply
from vmlbench.context import Context
from vmlbench.hpo.llm import (
    OMITTED_TEMPLATE,
    SHOWN_TRIALS,
    SHOWN_TRIALS_MEANING,
    Briefing,
    Conversation,
    LlmSearcher,
)
from vmlbench.hpo.proposal import read_entries
from vmlbench.hpo.searchers import Trial
from vmlbench.hpo.space import Config, as_json, check, contains
from vmlbench.integrations.optuna_sampler.conditions import Condition
from vmlbench.integrations.optuna_sampler.history import Objective, StudyTrial
from vmlbench.method import Calls, Method, Outcome
from vmlbench.parsing import whole_text
from vmlbench.support.hashing import digest


@dataclass(frozen=True)
class Question:
    """A study as it stands when it needs values for the parameters in `briefing.space`."""

    study: str
    seed: int
    number: int  # Of the trial.
    briefing: Briefing
    objectives: Sequence[Objective]
    optional: Mapping[str, Condition]
    given: Config  # The trial's parameters that are already set.
    history: Sequence[StudyTrial]
    late: bool  # The trial has had its proposal, which lacks these parameters.

    @property
    def digests(self) -> dict[str, str]:
        return {"study": digest(self.study)}

    @cached_property
    def key(self) -> str:
        """Name it by all that its request depends on, the order of parameters too."""
        orders = [[*(each.config or ()), *(each.run_as or ())] for each in self.history]
        rest = repr(replace(self, study="", history=()))
        return f"{self.number}-{digest([rest, self.history, orders])}"


class Propose(Method, Conversation, frozen=True):
    name = "propose"

    shown_trials: int = Field(default=SHOWN_TRIALS, ge=0, description=SHOWN_TRIALS_MEANING)

    def templates(self) -> list[str]:
        names = "study_start", "study_result", "search_answer", "search_again"
        return [*(f"hpo/{name}" for name in names), OMITTED_TEMPLATE]

    def calls(self, data: Question, tests: frozenset[str]) -> list[Calls]:
        earlier = min(len(data.history), self.shown_trials or len(data.history))
        return [self.proposal_calls(len(tests), data.briefing.space, earlier)]

    async def run(self, context: Context[Question]) -> Outcome:
        question = context.data
        if question.key in context.tests:
            searcher = _StudySearcher(context, self)
            await context.record(question.key, None, lambda: searcher.propose(question.key))
        return Outcome({})


class _StudySearcher(LlmSearcher):
    def __init__(self, context: Context[Question], settings: Conversation) -> None:
        self.question = question = context.data
        if question.late:  # The earlier turns of a chat would answer another question.
            settings = settings.model_copy(update={"memory": "compressed"})
        super().__init__(context, question.briefing, settings)
        self.history.extend(question.history)

    def _start(self) -> str:
        question = self.question
        return self._render(
            "study_start",
            objectives=question.objectives,
            optional=question.optional,
            given=as_json(question.given) if question.given else "",
        )

    def _result(self, number: int, trial: Trial, *, listed: bool) -> str:
        assert isinstance(trial, StudyTrial)
        is_news = trial.run_as and (listed or trial.run_as != trial.config)
        return self._render(
            "study_result",
            objectives=self.question.objectives,
            trial=trial,
            number=number,
            config=as_json(trial.run_as) if is_news else "",
        )

    def _read(self, reply: Reply) -> Config:
        return self._checked(read_entries(whole_text(reply), self.briefing.space))

    def _checked(self, config: Config) -> Config:
        """Drop the values that no trial would take, whatever they are, and check the rest."""
        question, space = self.question, self.briefing.space
        valid = {
            name: space[name].accept(value)
            for name, value in config.items()
            if name in space and contains({name: space[name]}, {name: value})
        }
        wanted = {
            name: parameter
            for name, parameter in space.items()
            if name in valid
            or name not in question.optional
            or question.optional[name].holds(valid)
        }
        known = set(space).union(question.given, *(each.run_as or () for each in question.history))
        kept = {name: config[name] for name in config if name in wanted or name not in known}
        return check(wanted, kept)
