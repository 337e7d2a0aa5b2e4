"""The ask/tell interface of all searchers, and those that need no LLM."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from msgspec import structs

from vmlbench.chat import Record
from vmlbench.context import Context
from vmlbench.hpo.space import Choice, Config, Integer, Parameter, Space, check

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution


class Trial(Record, frozen=True):
    """A proposal and, once it is tried, what came of it."""

    config: Config | None  # None if no valid one was proposed.
    reply: str = ""  # The LLM's own words.
    partial: bool = False  # Stopped early by design, so it can't be the search's result.
    error: float | None = None  # The score that the searcher minimises.
    failure: str = ""  # Why there is no error.
    repeated: bool = False
    cpu_seconds: float | None = 0.0  # None on a GPU, where the CPU only waits.
    test_error: float | None = None  # In a fair search. No searcher is told it.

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


class TpeSearcher(Searcher):
    """Optuna's TPE. It draws at random until it has `startup` trials to learn from."""

    def __init__(self, context: Context[Any], space: Space, trials: int, startup: int) -> None:
        super().__init__()
        self.context, self.space, self.trials, self.startup = context, space, trials, startup

    async def ask(self) -> list[Trial]:
        if len(self.history) >= self.trials:
            return []
        place = f"propose/{len(self.history)}"
        known = [(trial.config, trial.error) for trial in self.history]
        return [Trial(await self.context.record(place, known, lambda: self._sample(place)))]

    async def _sample(self, place: str) -> Config:
        import optuna

        distributions = {name: distribution(parameter) for name, parameter in self.space.items()}
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=self.startup, seed=self.context.seed_at(place)
        )
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)  # It announces each new study.
        study = optuna.create_study(sampler=sampler)
        optuna.logging.set_verbosity(verbosity)
        study.add_trials(
            optuna.create_trial(params=trial.config, distributions=distributions, value=trial.rank)
            for trial in self.history
            if trial.config is not None
        )
        return check(self.space, study.ask(distributions).params)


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


def distribution(parameter: Parameter) -> "BaseDistribution":
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if isinstance(parameter, Choice):
        return CategoricalDistribution(parameter.values)
    if isinstance(parameter, Integer):
        return IntDistribution(parameter.low, parameter.high, parameter.log, parameter.step or 1)
    return FloatDistribution(parameter.low, parameter.high, parameter.log, parameter.step)
