"""The LLM searcher as an Optuna sampler, for users' own models."""

import asyncio
import weakref
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock, Thread
from typing import Any

import msgspec

from vmlbench.backends.gateway import Gateway
from vmlbench.backends.model import DEFAULT_MODEL
from vmlbench.backends.spec import resolve_backends
from vmlbench.chat import Reply, Request
from vmlbench.context import Context
from vmlbench.errors import UsageError, needs_extra, unknown
from vmlbench.hpo.llm import PROMPTS, TEMPLATES, Briefing, Conversation, LlmSearcher
from vmlbench.hpo.methods import LlmSearch
from vmlbench.hpo.searchers import Trial
from vmlbench.hpo.space import Choice, Integer, Parameter, Real
from vmlbench.prompts import PromptLibrary
from vmlbench.registry import Registry
from vmlbench.store.journal import Journal
from vmlbench.support.hashing import digest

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


class LLMSampler(optuna.samplers.BaseSampler):
    """Lets an LLM propose each trial, from a description and the trials so far.

    Args:
        model: A model spec, as for `vmlbench run --model`.
        description: What is being tuned, and on what data.
        search_space: The distributions that the objective suggests from. Without it they are
            learnt from finished trials, so the first trial is random.
        n_trials: The budget that the LLM is told.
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
        **settings: Any,
    ) -> None:
        for name in settings.keys() - Conversation.model_fields:
            raise unknown("setting", name, Conversation.model_fields)
        self._settings = LlmSearch.with_settings(settings)
        self._description, self._search_space = description, search_space
        self._n_trials, self._seed = n_trials, seed
        self._templates = PromptLibrary([PROMPTS]).sources(TEMPLATES)
        file = Path(models_file) if models_file else None
        self._gateway = Gateway(
            resolve_backends([model], Registry.installed().backends, file)[model]
        )
        self._one_at_a_time = Lock()  # So that each of parallel trials is shown the others.
        # One loop for the sampler's life keeps connections and weights, also in a notebook.
        self._loop = asyncio.new_event_loop()
        Thread(target=_serve, args=(self._loop, self._gateway), daemon=True).start()
        weakref.finalize(self, self._loop.call_soon_threadsafe, self._loop.stop).atexit = False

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
        replies = []

        def note(key: str, value: object) -> None:  # A sampler has no public way to do so.
            study._storage.set_trial_user_attr(trial._trial_id, key, msgspec.to_builtins(value))

        async def call(role: str, request: Request) -> Reply:
            replies.append(await self._gateway.complete(request))
            note(REPLIES, replies)
            return replies[-1]

        with self._one_at_a_time, TemporaryDirectory() as folder:
            journal = Journal(Path(folder))  # What lasts is kept in the study.
            context: Context[Any] = Context(
                None, self._seed, frozenset(), self._templates, journal, call
            )
            searcher = LlmSearcher(context, briefing, self._settings)
            for other in study.get_trials(deepcopy=False):
                if other.number != trial.number and (earlier := _as_trial(other)):
                    searcher.tell(earlier)
            job = asyncio.run_coroutine_threadsafe(searcher.propose(str(trial.number)), self._loop)
            try:
                proposal = job.result()
            finally:
                job.cancel()  # After Ctrl-C.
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


def _serve(loop: asyncio.AbstractEventLoop, gateway: Gateway) -> None:
    loop.run_forever()
    loop.run_until_complete(gateway.close())
    loop.close()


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
