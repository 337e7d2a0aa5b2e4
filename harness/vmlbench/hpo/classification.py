"""A problem whose score is the error rate of a classifier, fitted in trial processes."""

from abc import abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from vmlbench.hpo.problem import Evaluate, Problem, Score
from vmlbench.hpo.space import Config

if TYPE_CHECKING:
    from vmlbench.hpo.fits import Fitter, Labels, Objective


class Classification(Problem):
    score_name = "validation error rate"
    _fitter: "Fitter | None" = None
    _searches = 0

    @property
    @abstractmethod
    def objective(self) -> "Objective": ...

    @property
    @abstractmethod
    def labels(self) -> "Labels":
        """The true classes of the rows that the objective predicts."""

    @asynccontextmanager
    async def evaluator(self) -> AsyncIterator[Evaluate]:
        """Searches that overlap share their trial processes, which end with the last of them."""
        self._searches += 1
        try:
            yield self._evaluate
        finally:
            self._searches -= 1
            if not self._searches and (fitter := self._fitter):
                self._fitter = None
                await fitter.aclose()

    async def _evaluate(self, config: Config, time_limit: float) -> Score:
        from vmlbench.hpo.fits import Fitter

        self._fitter = self._fitter or Fitter(self.objective)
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
