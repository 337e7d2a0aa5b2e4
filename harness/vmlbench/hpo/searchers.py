"""The ask/tell interface of all searchers, and those that need no LLM."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from msgspec import structs

from vmlbench.chat import Record
from vmlbench.context import Context
from vmlbench.hpo.problem import Problem
from vmlbench.hpo.space import Choice, Config, Integer, Logit, Parameter, Space, check

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from optuna.distributions import BaseDistribution
    from optuna.samplers import BaseSampler

LLM = "LLM"  # The `source` of a trial that the tuner took from an LLM.


class Trial(Record, frozen=True):
    """A proposal and, once it is tried, what came of it."""

    config: Config | None  # None if no valid one was proposed.
    reply: str = ""  # The LLM's own words.
    partial: bool = False  # Stopped early by design, so it can't be the search's result.
    error: float | None = None  # The score that the searcher minimises.
    failure: str = ""  # Why there is no error.
    repeated: bool = False
    cpu_seconds: float | None = 0.0  # None on a GPU, where the CPU only waits.
    test_error: float | None = None  # On rows that no searcher hears of.
    source: str = ""  # The part of the tuner that proposed it.
    advice: tuple[Config, ...] | None = None  # What the tuner read in `reply`, if it asked.

    @property
    def rank(self) -> float:
        return math.inf if self.error is None else self.error

    def scored_as(self, other: Self) -> Self:
        return structs.replace(self, error=other.error)


class Searcher(ABC):
    """Proposals depend on the seed and `history` alone, so a resumed search goes on unchanged."""

    def __init__(self) -> None:
        self.history: list[Trial] = []

    @abstractmethod
    async def ask(self) -> list[Trial]:
        """Return the trials that can be made side by side now, or none to end the search."""

    def tell(self, trial: Trial) -> None:
        self.history.append(trial)


class ListSearcher(Searcher):
    def __init__(self, configs: Sequence[Config]) -> None:
        super().__init__()
        self.configs = configs

    async def ask(self) -> list[Trial]:
        return [Trial(config) for config in self.configs[len(self.history) :]]


class PruningSearcher(ListSearcher):
    """Trains every configuration for a few rounds, then the most promising ones to the end."""

    def __init__(self, configs: Sequence[Config], rounds: str, probe: int, survivors: int) -> None:
        super().__init__(configs)
        self.rounds, self.probe, self.survivors = rounds, probe, survivors

    async def ask(self) -> list[Trial]:
        if not self.history:
            return [
                Trial({**config, self.rounds: self.probe}, partial=True)
                if config[self.rounds] > self.probe
                else Trial(config)
                for config in self.configs
            ]
        if len(self.history) > len(self.configs):
            return []
        unfinished = [n for n, trial in enumerate(self.history) if trial.partial]
        unfinished.sort(key=lambda n: self.history[n].rank)
        return [Trial(self.configs[n]) for n in unfinished[: self.survivors]]


class Sampler(Searcher):
    """A library's searcher, asked for one trial at a time. Its proposals are journalled."""

    def __init__(self, context: Context[Any], space: Space, trials: int) -> None:
        super().__init__()
        self.context, self.space, self.trials = context, space, trials

    @abstractmethod
    def sample(self, seed: int) -> Config:
        """Propose the trial that follows `history`."""

    async def ask(self) -> list[Trial]:
        if len(self.history) >= self.trials:
            return []
        place = f"propose/{len(self.history)}"
        known = [(trial.config, trial.error) for trial in self.history]
        return [Trial(await self.context.record(place, known, lambda: self._propose(place)))]

    async def _propose(self, place: str) -> Config:
        import asyncio

        loop, seed = asyncio.get_running_loop(), self.context.seed_at(place)
        config = check(self.space, await loop.run_in_executor(_thread(), self.sample, seed))
        problem = self.context.data
        return problem.rounded(config) if isinstance(problem, Problem) else config


@cache
def _thread() -> "Executor":
    """Where samplers think, so that the event loop goes on feeding trial processes and models."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1)


class OptunaSearcher(Sampler):
    """One of Optuna's samplers. It draws at random until it has `startup` trials to learn from."""

    def __init__(self, context: Context[Any], space: Space, trials: int, startup: int) -> None:
        super().__init__(context, space, trials)
        self.startup = startup

    @abstractmethod
    def sampler(self, seed: int) -> "BaseSampler": ...

    def value(self, trial: Trial) -> float:
        return trial.rank

    def sample(self, seed: int) -> Config:
        import optuna

        distributions = {name: _distribution(parameter) for name, parameter in self.space.items()}
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)  # It announces each new study.
        study = optuna.create_study(sampler=self.sampler(seed))
        optuna.logging.set_verbosity(verbosity)
        study.add_trials(
            optuna.create_trial(
                params={name: _for_optuna(self.space[name], config[name]) for name in config},
                distributions=distributions,
                value=self.value(trial),
            )
            for trial in self.history
            if (config := trial.config) is not None
        )
        params = study.ask(distributions).params
        return {
            name: each.at(params[name]) if isinstance(each, Logit | Choice) else params[name]
            for name, each in self.space.items()
        }


class TpeSearcher(OptunaSearcher):
    def sampler(self, seed: int) -> "BaseSampler":
        from optuna.samplers import TPESampler

        return TPESampler(n_startup_trials=self.startup, seed=seed)


class GpSearcher(OptunaSearcher):
    def sampler(self, seed: int) -> "BaseSampler":
        from optuna.samplers import GPSampler

        return GPSampler(n_startup_trials=self.startup, seed=seed)

    def value(self, trial: Trial) -> float:
        return error_or_worst(trial, self.history)


def error_or_worst(trial: Trial, history: Sequence[Trial]) -> float:
    """Count a failed trial as the worst of the others, for a searcher that needs a number."""
    errors = (each.error for each in history if each.error is not None)
    return max(errors, default=0.0) if trial.error is None else trial.error


class Relay(Searcher):
    """One searcher makes the first trials, and another goes on from what they showed."""

    def __init__(self, first: Searcher, then: Searcher) -> None:
        super().__init__()
        self.first, self.then = first, then

    async def ask(self) -> list[Trial]:
        return await self.first.ask() or await self.then.ask()

    def tell(self, trial: Trial) -> None:
        super().tell(trial)
        self.first.tell(trial)
        self.then.tell(trial)


def _for_optuna(parameter: Parameter, value: Any) -> Any:
    """It has no logit scale, and takes no list as a choice, so it searches their positions."""
    return parameter.position(value) if isinstance(parameter, Logit | Choice) else value


def _distribution(parameter: Parameter) -> "BaseDistribution":
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if isinstance(parameter, Choice):
        return CategoricalDistribution([*map(parameter.position, parameter.values)])
    if isinstance(parameter, Logit):
        return FloatDistribution(0, 1)
    if isinstance(parameter, Integer):
        return IntDistribution(parameter.low, parameter.high, parameter.log, parameter.step or 1)
    return FloatDistribution(parameter.low, parameter.high, parameter.log, parameter.step)
