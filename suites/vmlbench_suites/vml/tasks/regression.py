"""Noisy samples of a function of one number."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from vmlbench.learning.answers import Number
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.task import MSE, Task
from vmlbench_suites.vml.tasks.common import TRAIN_SIZE

TEST_POINTS = 40
# The learner is asked for two decimals, so an error under 0.01 tells nothing of its skill.
METRIC = replace(MSE, floor=0.01**2)
SETTINGS = {
    "definition": "The task is regression. The input and the output are each a real number.",
    "epochs": 2,
}


@dataclass(frozen=True)
class Curve:
    function: Callable[[float], float]
    noise: float
    decimals: int
    train_range: tuple[float, float]
    test_range: tuple[float, float]

    def __call__(self, seed: int, data_dir: Path | None) -> Dataset:
        random = Random(seed)
        train = []
        for _ in range(TRAIN_SIZE):
            x = self._round(random.uniform(*self.train_range))
            y = self._round(self.function(x) + random.gauss(0, self.noise))
            train.append(Example(str(x), y, (x,)))
        return Dataset(Number(), train, self.test(TEST_POINTS))

    def test(self, count: int) -> list[Example]:
        """Evenly spaced points, with no noise."""
        low, high = self.test_range
        xs = (low + (high - low) * n / (count - 1) for n in range(count))
        return [self._test_example(self._round(x)) for x in xs]

    def _test_example(self, x: float) -> Example:
        low, high = self.train_range
        y = round(self.function(x), 10)  # The last bits differ between platforms.
        return Example(str(x), y, (x,), "inside" if low <= x <= high else "outside")

    def _round(self, value: float) -> float:
        return round(value, self.decimals) + 0.0  # Adding 0.0 turns -0.0 into 0.0.


LINE = Curve(lambda x: 3 * x + 4, 0.1, 2, (0, 2), (-1, 3))
PARABOLA = Curve(lambda x: 3 * x * x + x + 2, 1, 1, (-3, 1), (-5, 3))
WAVE = Curve(lambda x: math.sin(x) + 2, 0.01, 1, (-3, 3), (-6, 6))
LINEAR = Task("linear", METRIC, LINE, SETTINGS)
POLYNOMIAL = Task("polynomial", METRIC, PARABOLA, SETTINGS)
SINE = Task("sine", METRIC, WAVE, SETTINGS)
SINE_PRIOR = "The data seems to come from a periodic function."
# What the paper's run on `linear` had learned at step 15.
FITTED_LINE = Task(
    "fitted-line", METRIC, Curve(lambda x: 3.34 * x + 3.28, 0, 2, (0, 2), (-1, 3)), SETTINGS
)
