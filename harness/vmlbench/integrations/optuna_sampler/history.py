"""A study's trials as the LLM hears of them."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np
import optuna
from msgspec import structs
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from vmlbench.hpo.searchers import Trial
from vmlbench.hpo.space import Config
from vmlbench.integrations.optuna_sampler.distributions import written_config

PROPOSAL = "llm_proposal"  # A key of a trial's `user_attrs`.
SHOWN_REPORTS = 5
RUNNING = "it is still running"
_FAILURES = {TrialState.PRUNED: "it was stopped early", TrialState.FAIL: "it failed"}


@dataclass(frozen=True)
class Objective:
    name: str
    maximize: bool

    @property
    def goal(self) -> str:
        return f"{'highest' if self.maximize else 'lowest'} {self.name}"


class StudyTrial(Trial, frozen=True):
    """Its `config` is that of the LLM's turn, and its `error` counts the trials that beat it."""

    run_as: Config | None = None  # Fixed, unused and late parameters make it differ from `config`.
    values: tuple[float, ...] = ()  # For each objective.
    broken: tuple[tuple[str, float], ...] = ()  # Constraints, each with its excess.
    reports: tuple[tuple[int, float], ...] = ()  # Steps and values, of one that has no result.

    def scored_as(self, other: Self) -> Self:
        return structs.replace(self, error=other.error, values=other.values, broken=other.broken)


def objectives(study: optuna.Study) -> tuple[Objective, ...]:
    numbered = [f"objective {number + 1}" for number in range(len(study.directions))]
    names = study.metric_names or (numbered if len(numbered) > 1 else ["objective value"])
    maximize = (direction == StudyDirection.MAXIMIZE for direction in study.directions)
    return tuple(map(Objective, names, maximize))


def others(study: optuna.Study, trial: FrozenTrial) -> list[FrozenTrial]:
    return [each for each in study.get_trials(deepcopy=False) if each.number != trial.number]


def history(
    trials: Sequence[FrozenTrial],
    goals: Sequence[Objective],
    asked: Collection[str],
    key: str = PROPOSAL,
) -> list[StudyTrial]:
    """Leave out the trials that have no parameters yet. `asked` are those that the LLM sets."""
    heard = [each for trial in trials if (each := _heard(trial, asked, key))]
    scored = [number for number, trial in enumerate(heard) if trial.values]
    signs = [-1.0 if goal.maximize else 1.0 for goal in goals]
    losses = np.array([heard[number].values for number in scored]).reshape(-1, len(goals)) * signs
    losses[[bool(heard[number].broken) for number in scored]] = math.inf
    for number, beaten in zip(scored, _times_beaten(losses), strict=True):
        heard[number] = structs.replace(heard[number], error=beaten)
    return heard


def _times_beaten(losses: np.ndarray) -> list[int]:
    """Count for each row the others that dominate it."""
    no_worse = np.logical_and.reduce([column[:, None] <= column for column in losses.T])
    counts: list[int] = (no_worse & ~no_worse.T).sum(axis=0).tolist()
    return counts


def _heard(trial: FrozenTrial, asked: Collection[str], key: str) -> StudyTrial | None:
    proposal = msgspec.convert(trial.user_attrs.get(key, {"config": None}), StudyTrial)
    if proposal.failure:
        return proposal
    run_as = written_config(trial.params)
    if not trial.state.is_finished():
        run_as = (proposal.config or {}) | run_as
    if not run_as:
        return None
    config = proposal.config or {name: run_as[name] for name in run_as if name in asked}
    heard = structs.replace(proposal, config=config, run_as=run_as)
    if trial.state == TrialState.COMPLETE:
        broken = tuple((name, excess) for name, excess in trial.constraints.items() if excess > 0)
        return structs.replace(heard, values=tuple(trial.values), broken=broken)
    return structs.replace(heard, failure=_FAILURES.get(trial.state, RUNNING), reports=_few(trial))


def _few(trial: FrozenTrial) -> tuple[tuple[int, float], ...]:
    """Return evenly spaced reports, the first and the last among them."""
    reports = sorted(trial.intermediate_values.items())
    places = np.linspace(0, len(reports) - 1, min(len(reports), SHOWN_REPORTS), dtype=int)
    return tuple(reports[place] for place in places)
