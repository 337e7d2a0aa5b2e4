"""The LLM searcher as an Optuna sampler, for users' own models."""

import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import msgspec

from vmlbench.backends.model import DEFAULT_MODEL
from vmlbench.context import Context
from vmlbench.errors import UsageError, needs_extra, unknown
from vmlbench.hpo.llm import TEMPLATES, Briefing, Conversation, LlmSearcher
from vmlbench.hpo.problem import BEST_ERROR
from vmlbench.hpo.searchers import Trial
from vmlbench.hpo.space import Choice, Integer, Parameter, Real
from vmlbench.method import Calls, Method, Outcome
from vmlbench.own.stored import OwnFolder
from vmlbench.runner.items import complete_run
from vmlbench.runner.runner import Runner
from vmlbench.store.journal import Journal
from vmlbench.support.downloads import cache_folder
from vmlbench.support.hashing import digest
from vmlbench.task import Task

with needs_extra("hpo"):
    import optuna
    from optuna.distributions import (
        BaseDistribution,
        CategoricalDistribution,
        FloatDistribution,
        IntDistribution,
    )
    from optuna.trial import FrozenTrial, TrialState

# Keys of a trial's `user_attrs`.
PROPOSAL = "llm_proposal"
REPLIES = "llm_replies"


@dataclass(frozen=True)
class _Study:
    """A study as it stands before one trial. All its trials are items of one run."""

    name: str
    seed: int
    briefing: Briefing
    history: list[Trial]
    number: int

    @property
    def digests(self) -> dict[str, str]:
        return {"study": digest(self.name)}

    @cached_property
    def key(self) -> str:
        """Name the trial with all that its request depends on, the order of parameters too."""
        space = [repr(item) for item in self.briefing.space.items()]
        configs = [list(trial.config or ()) for trial in self.history]
        return f"{self.number}-{digest([self.seed, self.briefing, space, self.history, configs])}"


class Propose(Method, Conversation, frozen=True):
    name = "propose"

    def templates(self) -> list[str]:
        return list(TEMPLATES)

    def calls(self, data: _Study, tests: frozenset[str]) -> list[Calls]:
        return [self.proposal_calls(len(tests), data.briefing.space, len(data.history))]

    async def run(self, context: Context[_Study]) -> Outcome:
        study = context.data
        if study.key in context.tests:
            searcher = LlmSearcher(context, study.briefing, self)
            for trial in study.history:
                searcher.tell(trial)
            await context.record(study.key, None, lambda: searcher.propose(study.key))
        return Outcome({})


class LLMSampler(optuna.samplers.BaseSampler):
    """Lets an LLM propose each trial, from a description and the trials so far.

    Args:
        model: A model spec, as for `vmlbench run --model`.
        description: What is being tuned, and on what data.
        search_space: The distributions that the objective suggests from. Without it they are
            learnt from finished trials, so the first trial is random.
        n_trials: The budget that the LLM is told.
        results: The folder of the journals. By default it is `samplers` in the user's cache.
        max_cost, max_calls: Caps on all the trials of this sampler's studies.
        settings: `memory`, `reasoning`, `optimizer_temperature` and `optimizer_tokens`.

    Parameters that only some trials have are drawn at random. A trial for which three replies
    give no valid configuration is pruned.
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        description: str = "You are tuning the hyperparameters of a model.",
        search_space: Mapping[str, BaseDistribution] | None = None,
        n_trials: int | None = None,
        seed: int = 0,
        models_file: str | Path | None = None,
        results: str | Path | None = None,
        max_cost: float | None = None,
        max_calls: int | None = None,
        **settings: Any,
    ) -> None:
        for name in settings.keys() - Conversation.model_fields:
            raise unknown("setting", name, Conversation.model_fields)
        self._method = Propose.with_settings(settings)
        self._description, self._search_space = description, search_space
        self._n_trials, self._seed = n_trials, seed
        self._one_at_a_time = Lock()  # So that each of parallel trials is shown the others.
        self._runner = Runner(
            model,
            results=OwnFolder(Path(results or cache_folder("samplers"))).unscored("proposals"),
            models_file=models_file,
            max_cost=max_cost,
            max_calls=max_calls,
            quiet=True,
        )
        # Open for the sampler's life, so that connections and weights are kept.
        weakref.finalize(self, self._runner.__enter__().__exit__).atexit = False
        self._runner.casts()  # A bad model is found before the first trial.

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        if len(study.directions) > 1:
            raise UsageError("LLMSampler takes a study with one objective. Combine yours into one.")
        space = self._search_space or optuna.search_space.intersection_search_space(
            study.get_trials(deepcopy=False)
        )
        return {name: values for name, values in space.items() if not values.single()}

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        space = {name: _parameter(values) for name, values in search_space.items()}
        maximize = study.direction == optuna.study.StudyDirection.MAXIMIZE
        briefing = Briefing(self._description, space, "objective value", self._n_trials, maximize)

        def note(key: str, value: object) -> None:  # A sampler has no public way to do so.
            study._storage.set_trial_user_attr(trial._trial_id, key, msgspec.to_builtins(value))

        with self._one_at_a_time:
            others = (t for t in study.get_trials(deepcopy=False) if t.number != trial.number)
            history = list(filter(None, map(_as_trial, others)))
            data = _Study(study.study_name, self._seed, briefing, history, trial.number)
            task = Task("study", BEST_ERROR, lambda seed, data_dir: data)
            run = complete_run(task, self._method, [data.key], self._runner)
            *calls, result = (e for e in Journal(run.folder) if e.place.startswith(data.key))
            proposal = msgspec.convert(result.value, Trial)
            note(REPLIES, [call.reply for call in calls])
            note(PROPOSAL, proposal)
        if proposal.config is None:
            raise optuna.TrialPruned(f"The LLM proposed nothing valid: {proposal.failure}.")
        return proposal.config

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        if param_name in (self._search_space or ()):
            raise UsageError(
                f"The objective's range for {param_name!r} leaves out the LLM's proposal. "
                "Give search_space the same range."
            )
        # Seeded by place, so that a resumed study doesn't draw its first values again.
        seed = int(digest([self._seed, trial.number, param_name]), 16) >> 33
        sampler = optuna.samplers.RandomSampler(seed)
        return sampler.sample_independent(study, trial, param_name, param_distribution)


def _parameter(values: BaseDistribution) -> Parameter:
    if isinstance(values, CategoricalDistribution):
        return Choice(tuple(values.choices))
    if isinstance(values, IntDistribution):
        return Integer(
            values.low, values.high, values.log, values.step if values.step > 1 else None
        )
    assert isinstance(values, FloatDistribution)
    return Real(values.low, values.high, values.log, values.step)


def _as_trial(trial: FrozenTrial) -> Trial | None:
    """Return an earlier trial as the LLM should hear of it, unless it has no parameters yet."""
    proposal = msgspec.convert(trial.user_attrs.get(PROPOSAL, {"config": None}), Trial)
    if proposal.failure:
        return proposal
    if not (config := (proposal.config or {}) | trial.params):
        return None
    # Fixed and random parameters make the trial differ from what the LLM said.
    reply = proposal.reply if config == proposal.config else ""
    if trial.state == TrialState.COMPLETE:
        return Trial(config, reply, error=trial.value)
    failures = {TrialState.PRUNED: "it was stopped early", TrialState.FAIL: "it failed"}
    return Trial(config, reply, failure=failures.get(trial.state, "it is still running"))
