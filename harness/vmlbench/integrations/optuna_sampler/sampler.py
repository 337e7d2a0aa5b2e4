"""The LLM searcher as an Optuna sampler, for users' own models."""

import random
import weakref
from collections.abc import Mapping
from functools import cached_property
from inspect import signature
from pathlib import Path
from threading import Lock
from typing import Any, ClassVar
from uuid import uuid4

import msgspec
import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from vmlbench.backends.model import DEFAULT_MODEL
from vmlbench.errors import UsageError, unknown
from vmlbench.hpo.llm import Briefing
from vmlbench.hpo.problem import BEST_ERROR
from vmlbench.hpo.searchers import Trial
from vmlbench.integrations.optuna_sampler.conditions import conditions
from vmlbench.integrations.optuna_sampler.distributions import meant, parameter, written_config
from vmlbench.integrations.optuna_sampler.history import PROPOSAL, history, objectives, others
from vmlbench.integrations.optuna_sampler.proposing import Propose, Question
from vmlbench.method import Method
from vmlbench.own.stored import OwnFolder
from vmlbench.runner.items import complete_run
from vmlbench.runner.runner import Runner
from vmlbench.store.journal import Journal
from vmlbench.support.downloads import cache_folder
from vmlbench.support.hashing import digest
from vmlbench.task import Task

REPLIES = "llm_replies"  # A key of a trial's `user_attrs`.
Distributions = Mapping[str, BaseDistribution]


class LLMSampler(optuna.samplers.BaseSampler):
    """Lets an LLM propose each trial, from a description and the trials so far.

    Args:
        model: A model spec, as for `vmlbench run --model`.
        description: What is being tuned, and on what data.
        search_space: The distributions that the objective suggests from. Without it they are
            learnt from earlier trials, so the first trial is random.
        n_trials: The budget that the LLM is told.
        seed: Of the requests and the random draws. None takes a new one.
        results: The folder of the journals. By default it is `samplers` in the user's cache.
        max_cost, max_calls: Caps on all the trials of this sampler's studies.
        settings: `memory`, `shown_trials`, `reasoning`, `optimizer_temperature` and
            `optimizer_tokens`.

    A trial for which three replies give no valid configuration is pruned.
    """

    _method_class: ClassVar[type[Method]] = Propose

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        description: str = "You are tuning the hyperparameters of a model.",
        search_space: Distributions | None = None,
        n_trials: int | None = None,
        seed: int | None = 0,
        models_file: str | Path | None = None,
        results: str | Path | None = None,
        max_cost: float | None = None,
        max_calls: int | None = None,
        **settings: Any,
    ) -> None:
        for name in settings.keys() - self._method_class.model_fields:
            options = signature(LLMSampler).parameters.keys() - {"settings"}
            raise unknown("option", name, [*options, *self._method_class.model_fields])
        for name, values in (search_space or {}).items():
            if not isinstance(values, BaseDistribution):
                raise UsageError(
                    f"search_space has {values!r} for {name!r}. Give one of optuna.distributions, "
                    "such as FloatDistribution(0, 1)."
                )
        self._method = self._method_class.with_settings(settings)
        self._description, self._search_space = description, dict(search_space or {})
        self._n_trials = n_trials
        self._seed = random.SystemRandom().getrandbits(31) if seed is None else int(seed)
        self._results = results
        self._options: dict[str, Any] = {
            "model": model,
            "models_file": models_file,
            "max_cost": max_cost,
            "max_calls": max_calls,
            "account": uuid4().hex,  # Its copies share the caps.
        }
        self._one_at_a_time = Lock()  # So that each of parallel trials is shown the others.
        self._check_model()

    def _check_model(self) -> None:
        """Find a bad model before the first trial."""
        self._runner.casts()

    def __getstate__(self) -> dict[str, Any]:
        """A copy reaches its model only when it is asked for a trial."""
        return {key: v for key, v in vars(self).items() if key not in ("_runner", "_one_at_a_time")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _one_at_a_time=Lock())

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        """Return every parameter that is declared or was used, each with its latest range."""
        space = dict(self._search_space)
        for each in study.get_trials(deepcopy=False):
            if each.state.is_finished():  # A running one may have asked for only some so far.
                space |= each.distributions
        fixed = _already_set(trial)
        return {name: v for name, v in space.items() if not v.single() and name not in fixed}

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        with self._one_at_a_time:
            proposal = self._ask(study, trial, search_space, late=False)
            note(study, trial, PROPOSAL, proposal)
        if proposal.config is None:
            raise optuna.TrialPruned(f"The LLM proposed nothing valid: {proposal.failure}.")
        return {name: meant(value, search_space[name]) for name, value in proposal.config.items()}

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """Ask for a parameter that the trial's proposal lacks, or has for another range."""
        if PROPOSAL in _notes(study, trial):
            with self._one_at_a_time:
                proposal = self._ask(study, trial, {param_name: param_distribution}, late=True)
            if proposal.config:
                return meant(proposal.config[param_name], param_distribution)
        # Seeded by place, so that a resumed study doesn't draw its first values again.
        seed = int(digest([self._seed, trial.number, param_name]), 16) >> 33
        sampler = optuna.samplers.RandomSampler(seed)
        return sampler.sample_independent(study, trial, param_name, param_distribution)

    def _ask(
        self, study: optuna.Study, trial: FrozenTrial, asked: Distributions, *, late: bool
    ) -> Trial:
        """Ask for values. A `late` question is for what the objective is waiting for."""
        space = {name: parameter(values) for name, values in asked.items()}
        assert isinstance(self._method, Propose)
        budget = self._n_trials if trial.number < (self._n_trials or 0) else None
        goals = objectives(study)
        heard = history(others(study, trial), goals, space)
        complete = [each.run_as or {} for each in heard if each.values]
        question = Question(
            study.study_name,
            self._seed,
            trial.number,
            Briefing(self._description, space, "", budget, self._method.shown_trials),
            goals,
            {} if late else conditions(space, complete),
            written_config(_already_set(trial)),
            heard,
            late,
        )
        return msgspec.convert(self._answer(study, trial, question), Trial)

    def _answer(self, study: optuna.Study, trial: FrozenTrial, question: Question) -> Any:
        """Return the method's answer, from the journal if it is there, and note its replies."""
        task = Task("study", BEST_ERROR, lambda seed, data_dir: question)
        run = complete_run(task, self._method, [question.key], self._runner)
        *calls, result = (e for e in Journal(run.folder) if e.place.startswith(question.key))
        earlier = _notes(study, trial).get(REPLIES, [])
        note(study, trial, REPLIES, [*earlier, *(call.reply for call in calls)])
        return result.value

    @cached_property
    def _runner(self) -> Runner:
        results = OwnFolder(Path(self._results or cache_folder("samplers"))).unscored("proposals")
        runner = Runner(**self._options, results=results, quiet=True)
        # Open for the sampler's life, so that connections and weights are kept.
        weakref.finalize(self, runner.__enter__().__exit__).atexit = False
        return runner


def _already_set(trial: FrozenTrial) -> dict[str, Any]:
    """Return the parameters that `enqueue_trial` fixed, and those that the objective has got."""
    return {**trial.system_attrs.get("fixed_params", {}), **trial.params}


def _notes(study: optuna.Study, trial: FrozenTrial) -> dict[str, Any]:
    return study._storage.get_trial_user_attrs(trial._trial_id)


def note(study: optuna.Study, trial: FrozenTrial, key: str, value: object) -> None:
    """A sampler has no public way to keep something with a trial."""
    study._storage.set_trial_user_attr(trial._trial_id, key, msgspec.to_builtins(value))
