"""A problem whose score is the error rate of a classifier, fitted in trial processes."""

from abc import abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from vmlbench.hpo.problem import Evaluate, Problem, Score
from vmlbench.hpo.space import Config

if TYPE_CHECKING:
    from vmlbench.hpo.fits import Labels, Objective, SharedFitter


class Classification(Problem):
    score_name = "validation error rate"

    @property
    @abstractmethod
    def objective(self) -> "Objective": ...

    @property
    @abstractmethod
    def labels(self) -> "Labels":
        """The true classes of the rows that the objective predicts."""

    @asynccontextmanager
    async def evaluator(self) -> AsyncIterator[Evaluate]:
        async with self._fitter.in_use():
            yield self._evaluate

    @cached_property
    def _fitter(self) -> "SharedFitter":
        from vmlbench.hpo.fits import SharedFitter

        return SharedFitter(lambda: self.objective)

    async def _evaluate(self, config: Config, time_limit: float) -> Score:
        fit = await self._fitter.fit(config, time_limit)
        wrong = fit.predictions != self.labels
        validation, test = halves(self.labels)
        return Score(
            float(wrong.mean()),
            float(wrong[validation].mean()),
            float(wrong[test].mean()),
            round(fit.cpu_seconds, 3),
            self.objective.library,
        )


def halves(labels: "Labels") -> tuple["Labels", "Labels"]:
    """Split the rows in two at random, each class evenly, and always in the same way."""
    import numpy as np

    # RandomState's stream is frozen, unlike that of NumPy's newer generators.
    order = np.lexsort([np.random.RandomState(0).permutation(len(labels)), labels])
    return order[::2], order[1::2]
