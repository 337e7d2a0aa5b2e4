"""The two-dimensional test functions of Zhang et al. (arXiv 2312.04528), with their ranges."""

import random
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from math import cos, e, exp, pi, sqrt

from vmlbench.hpo.problem import BEST_ERROR, Evaluate, Problem, Score
from vmlbench.hpo.space import Config, Real
from vmlbench.support.hashing import digest
from vmlbench.task import Task

Formula = Callable[[float, float], float]
Pair = tuple[float, float]

SHIFT = (0.93, 0.59)  # It moves each minimum off the point that an LLM may know by heart.
QUADRATIC_MINIMUM = (-4.15, 3.35)


def rosenbrock(x: float, y: float) -> float:
    return (1 - x) ** 2 + 100 * (y - x**2) ** 2


def branin(x: float, y: float) -> float:
    valley = y - 5.1 * x**2 / (4 * pi**2) + 5 * x / pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * pi)) * cos(x) + 10


def himmelblau(x: float, y: float) -> float:
    return (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2


def ackley(x: float, y: float) -> float:
    funnel = 20 - 20 * exp(-0.2 * sqrt((x**2 + y**2) / 2))
    return funnel + (e - exp((cos(2 * pi * x) + cos(2 * pi * y)) / 2))


def sphere(x: float, y: float) -> float:
    return x**2 + y**2


def ellipse(x: float, y: float) -> float:
    return x**2 + 10 * y**2


class Function(Problem):
    description = "You are tuning two hyperparameters of a model whose loss is deterministic."
    score_name = "loss"

    def __init__(self, formula: Formula, x1: Pair, x2: Pair, shift: Pair = (0, 0)) -> None:
        self.formula, self.shift, self.ranges = formula, shift, {"x1": x1, "x2": x2}
        self.space = {name: Real(*ends) for name, ends in self.ranges.items()}

    def __call__(self, x1: float, x2: float) -> float:
        return self.formula(x1 - self.shift[0], x2 - self.shift[1])

    @property
    def digests(self) -> dict[str, str]:
        return {"function": digest([self.formula.__name__, self.ranges, self.shift])}

    def draws(self, seed: int) -> Iterator[Config]:
        generator = random.Random(seed)
        while True:
            yield {name: generator.uniform(*ends) for name, ends in self.ranges.items()}

    def evaluator(self) -> AbstractAsyncContextManager[Evaluate]:
        async def evaluate(config: Config, time_limit: float) -> Score:
            loss = self(**config)
            return Score(loss, loss, loss)

        return nullcontext(evaluate)

    def task(self, name: str) -> Task["Function"]:
        return Task(name, replace(BEST_ERROR, heavy_tailed=True), lambda seed, data_dir: self)


_CLASSICS: list[tuple[Formula, Pair, Pair]] = [
    (rosenbrock, (-5, 10), (-5, 10)),
    (branin, (-5, 10), (0, 15)),
    (himmelblau, (-5, 5), (-5, 5)),
    (ackley, (-5, 5), (-5, 5)),
]
KNOWN = [Function(*classic).task(classic[0].__name__) for classic in _CLASSICS]
SHIFTED = [
    *(Function(*classic, SHIFT).task(f"shifted-{classic[0].__name__}") for classic in _CLASSICS),
    Function(sphere, (-5, 5), (-5, 5), QUADRATIC_MINIMUM).task("quadratic"),
    Function(ellipse, (-5, 5), (-5, 5), QUADRATIC_MINIMUM).task("quadratic-steep"),
]
FUNCTIONS = [*KNOWN, *SHIFTED]
