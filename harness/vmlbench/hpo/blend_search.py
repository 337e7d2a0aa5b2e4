"""FLAML's BlendSearch, which is what `flaml.tune` runs, as a searcher."""

from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from vmlbench.context import Context
from vmlbench.hpo.problem import Problem
from vmlbench.hpo.searchers import Sampler, error_or_worst
from vmlbench.hpo.space import Choice, Config, uniform_draws

ATTEMPTS = 100  # FLAML proposes nothing now and then, and `flaml.tune` asks this often.


class BlendSearcher(Sampler):
    """It searches positions on each scale, and hears of no trial's cost, so it is repeatable."""

    def __init__(self, context: Context[Problem], trials: int, given: int) -> None:
        super().__init__(context, context.data.space, trials)
        self._given = given  # The trials that it did not propose.
        self._proposals = enumerate(self._search(), given)

    def sample(self, seed: int) -> Config:
        """FLAML has a state, so a resumed search first goes over its earlier trials again."""
        return next(config for number, config in self._proposals if number == len(self.history))

    def _search(self) -> Iterator[Config]:
        from flaml import tune
        from flaml.tune.searcher.blendsearch import BlendSearch
        from optuna import logging

        flaml: Any = tune
        starts = self.history[: self._given]
        domains = {
            name: flaml.choice([*map(each.position, each.values)])
            if isinstance(each, Choice)
            else flaml.uniform(0, 1)
            for name, each in self.space.items()
        }
        verbosity = logging.get_verbosity()
        logging.set_verbosity(logging.WARNING)  # Its global search announces a new study.
        search = BlendSearch(
            metric="error",
            mode="min",
            space=domains,
            points_to_evaluate=[self._point(trial.config or {}) for trial in starts],
            evaluated_rewards=[error_or_worst(trial, starts) for trial in starts],
            seed=self.context.seed_at("propose"),
        )
        logging.set_verbosity(verbosity)
        names, draws = map(str, count()), uniform_draws(self.space, self.context.seed_at("draws"))
        for number in count(self._given):
            suggestions = ((name, search.suggest(name)) for name in islice(names, ATTEMPTS))
            name, point = next((each for each in suggestions if each[1]), ("", None))
            if point is None:  # It has tried all of a small space.
                yield next(draws)
                continue
            yield {key: parameter.at(point[key]) for key, parameter in self.space.items()}
            error = error_or_worst(self.history[number], self.history[: number + 1])
            search.on_trial_complete(name, {"error": error, "config": point})

    def _point(self, config: Config) -> dict[str, float]:
        return {name: self.space[name].position(value) for name, value in config.items()}
