"""The tuner's choice of the next trial, from the seed, the trials so far and an LLM's advice."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.stats.qmc import Halton

from vmlbench.hpo.searchers import LLM, Trial
from vmlbench.hpo.space import RESOLUTION, Config, Space
from vmlbench.hpo.tuner.cube import Array, Cube
from vmlbench.hpo.tuner.opening import PORTFOLIO, opening_trials
from vmlbench.hpo.tuner.surrogate import Surrogate

CANDIDATES = 300  # Of each kind.
TRUST = 4  # Advice is taken if it promises 1/TRUST of what the surrogate's own choice does.


class Chooser:
    """Nothing is drawn for the advice, so advice that is not taken changes nothing."""

    def __init__(self, space: Space, history: Sequence[Trial], seed: int) -> None:
        self.cube, self.seed = Cube(space), seed
        self.trials = [trial for trial in history if trial.config is not None]
        self.tried = self.cube.points([trial.config or {} for trial in self.trials])

    def choose(self, portfolio: Sequence[Config], advice: Sequence[Config]) -> Trial:
        used = sum(trial.source == PORTFOLIO for trial in self.trials)
        waiting = self.cube.snapped(self.cube.points(portfolio[used:]))
        if len(waiting := waiting[self._is_new(waiting)]):
            return self._trial(waiting[0], PORTFOLIO)
        if len(self.trials) < opening_trials(portfolio, 0):
            sequence = Halton(len(self.cube.space), seed=self.seed).random(CANDIDATES)
            spread = self.cube.snapped(sequence[len(self.trials) :])
            return self._trial(spread[self._is_new(spread).argmax()], "spread")
        return self._most_promising(self.cube.snapped(self.cube.points(advice)))

    def _most_promising(self, advised: Array) -> Trial:
        cube, chance = self.cube, np.random.default_rng([self.seed, len(self.trials)])
        errors = np.array([trial.rank for trial in self.trials])
        surrogate = Surrogate(cube.features(self.tried), errors)

        def promise(points: Array) -> Array:
            return np.where(self._is_new(points), surrogate.improvement(cube.features(points)), -1)

        anywhere = chance.uniform(-0.1, 1.1, (CANDIDATES, len(cube.space)))  # The ends get a share.
        leaders = self.tried[np.argsort(errors, kind="stable")[:3]]
        points = cube.snapped(np.r_[anywhere, _near(leaders, chance)])
        leaders = points[np.argsort(-promise(points), kind="stable")[:5]]
        points = np.r_[leaders, cube.snapped(_near(leaders, chance))]
        own = promise(points)

        if len(advised):
            plausible = surrogate.mean(cube.features(advised)) < surrogate.typical
            theirs = np.where(plausible, promise(advised), -1)
            if theirs.max() * self._trust() > max(own.max(), 0):
                return self._trial(advised[theirs.argmax()], LLM)
        return self._trial(points[own.argmax()], "surrogate")

    def _trust(self) -> float:
        """Each of the LLM's trials that set no record halves it, and one that did restores it."""
        trust, record = float(TRUST), np.inf
        for trial in self.trials:
            if trial.source == LLM:
                trust = TRUST if trial.rank < record else trust / 2
            record = min(record, trial.rank)
        return trust

    def _is_new(self, points: Array) -> NDArray[np.bool_]:
        """A point that is nearer to a trial might be rounded to it."""
        nearest: Array = cdist(points, self.tried, "chebyshev").min(axis=1, initial=1)
        return nearest > 2 * RESOLUTION

    def _trial(self, point: Array, source: str) -> Trial:
        return Trial(self.cube.config(point), source=source)


def _near(leaders: Array, chance: np.random.Generator) -> Array:
    """Move about half of a leader's axes, by steps of many sizes."""
    shape = (CANDIDATES, leaders.shape[1])
    sizes = np.exp(chance.uniform(np.log(0.003), np.log(0.5), (CANDIDATES, 1)))
    steps = chance.normal(0, sizes, shape) * (chance.random(shape) < 0.6)
    moved: Array = chance.choice(leaders, CANDIDATES) + steps
    return moved
