"""The tuner as an Optuna sampler, alone or with an LLM's advice."""

import warnings
from collections.abc import Sequence
from statistics import median
from typing import Any

import msgspec
import optuna
from msgspec import structs
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from vmlbench.context import Context
from vmlbench.errors import ServiceError
from vmlbench.hpo.llm import Briefing
from vmlbench.hpo.space import Space
from vmlbench.hpo.tuner.advice import ADVICE_TEMPLATE, Advice, Advising, advised
from vmlbench.hpo.tuner.choosing import Chooser
from vmlbench.hpo.tuner.opening import portfolio
from vmlbench.integrations.optuna_sampler.distributions import meant, parameter
from vmlbench.integrations.optuna_sampler.history import (
    RUNNING,
    Objective,
    StudyTrial,
    history,
    objectives,
    others,
)
from vmlbench.integrations.optuna_sampler.proposing import Question
from vmlbench.integrations.optuna_sampler.sampler import LLMSampler, note
from vmlbench.method import Calls, Method, Outcome

CHOICE = "tuner_proposal"  # A key of a trial's `user_attrs`.


class Advise(Method, Advising, frozen=True):
    name = "advise"

    def templates(self) -> list[str]:
        return [ADVICE_TEMPLATE]

    def calls(self, data: Question, tests: frozenset[str]) -> list[Calls]:
        return [self.advice_calls(len(tests), data.briefing.space)]

    async def run(self, context: Context[Question]) -> Outcome:
        question = context.data

        async def advise() -> Advice:
            return await self.advise(
                context, question.key, question.briefing, question.history, lambda t: t.values
            )

        if question.key in context.tests:
            await context.record(question.key, None, advise)
        return Outcome({})


class TunerSampler(LLMSampler):
    """Chooses each trial by a portfolio and a Gaussian process, which an LLM may advise.

    Args:
        model: A model spec, as for `vmlbench run --model`. With None, no LLM is asked.
        options: The arguments of `LLMSampler`. The settings are `advice_every`, `suggestions` and
            `optimizer_temperature`.

    If a call fails or a cap is reached, the study goes on without that advice, with a warning.
    """

    _method_class = Advise

    def __init__(self, model: str | None = None, **options: Any) -> None:
        self._has_llm = model is not None
        super().__init__(model or "", **options)

    def _check_model(self) -> None:
        if self._has_llm:
            super()._check_model()

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        space = {name: parameter(values) for name, values in search_space.items()}
        goals = objectives(study)
        with self._one_at_a_time:
            heard = _as_tried(history(others(study, trial), goals, space, CHOICE), goals)
            advice = self._advice(study, trial, space, heard)
            chooser = Chooser(space, _with_guesses(heard), self._seed % 2**32)
            choice = chooser.choose(portfolio(space), advised(heard, advice))
            note(study, trial, CHOICE, advice.noted_in(choice) if advice else choice)
        config = choice.config or {}
        return {name: meant(value, search_space[name]) for name, value in config.items()}

    def _advice(
        self, study: optuna.Study, trial: FrozenTrial, space: Space, heard: Sequence[StudyTrial]
    ) -> Advice | None:
        assert isinstance(self._method, Advise)
        if not (self._has_llm and self._method.is_due(space, heard)):
            return None
        goals = objectives(study)
        goal = " and the ".join(each.goal for each in goals)
        briefing = Briefing(self._description, space, goal, None)
        question = Question(
            study.study_name, self._seed, trial.number, briefing, goals, {}, {}, heard, late=False
        )
        try:
            return msgspec.convert(self._answer(study, trial, question), Advice)
        except ServiceError as error:
            warnings.warn(f"The tuner goes on without the LLM's advice. {error}", stacklevel=2)
            return Advice()


def _as_tried(heard: Sequence[StudyTrial], goals: Sequence[Objective]) -> list[StudyTrial]:
    """Give each trial the values that it ran with, and its loss if there is one objective.

    With several, its error stays the number of trials that dominate it.
    """

    def error(trial: StudyTrial) -> float | None:
        if trial.broken or not trial.values:
            return None
        loss = -trial.values[0] if goals[0].maximize else trial.values[0]
        return loss if len(goals) == 1 else trial.error

    return [
        structs.replace(
            trial, config=(trial.config or {}) | (trial.run_as or {}), error=error(trial)
        )
        for trial in heard
    ]


def _with_guesses(trials: Sequence[StudyTrial]) -> list[StudyTrial]:
    """A running trial counts as a middling one, so that parallel trials go elsewhere."""
    guess = median([trial.error for trial in trials if trial.error is not None] or [0.0])
    return [structs.replace(t, error=guess) if t.failure == RUNNING else t for t in trials]
