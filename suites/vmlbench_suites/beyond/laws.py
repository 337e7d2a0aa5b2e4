"""Laws of physics with several inputs, on which a model's knowledge could suggest the form.

Each is read off an instrument with a scale and a zero of our own, so no textbook has its numbers.
A prior says what the quantities are, and never how they combine.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from statistics import pstdev

from vmlbench.learning.answers import Number
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.task import Task
from vmlbench_suites.vml.tasks import regression
from vmlbench_suites.vml.tasks.common import TRAIN_SIZE

TEST_ITEMS = 200  # A formula's predictions cost no call.
NOISE = 0.02  # Of the standard deviation of the targets.
WIDER = 1.3  # Half of the test is drawn from ranges whose ends lie this factor further out.


@dataclass(frozen=True)
class Law:
    name: str
    function: Callable[..., float]
    ranges: Sequence[tuple[float, float]]
    quantities: str

    @property
    def prior(self) -> str:
        return f"{self.quantities} The instrument that measures y has an unknown scale and zero."

    @cached_property
    def task(self) -> Task[Dataset]:
        inputs = f"The input is a list of {len(self.ranges)} numbers"
        definition = f"The task is regression. {inputs}, and the output is a real number."
        settings = regression.SETTINGS | {"definition": definition}
        return Task(f"law-{self.name}", regression.METRIC, self._load, settings)

    def _load(self, seed: int, data_dir: Path | None) -> Dataset:
        """The inputs have no names here, so that a run with no prior knows nothing of them."""
        random = Random(self.name)
        test = [self._test_example(random, ("inside", "outside")[n % 2]) for n in range(TEST_ITEMS)]
        noise = NOISE * pstdev(example.y for example in test[::2])
        random = Random(f"{self.name} {seed}")
        rows = [self._row(random, 1) for _ in range(TRAIN_SIZE)]
        train = [
            Example(str(list(x)), round(self.function(*x) + random.gauss(0, noise), 2), x)
            for x in rows
        ]
        return Dataset(Number(), train, test)

    def _test_example(self, random: Random, part: str) -> Example:
        while True:
            x = self._row(random, 1 if part == "inside" else WIDER)
            within = (low <= v <= high for v, (low, high) in zip(x, self.ranges, strict=True))
            if all(within) == (part == "inside"):
                return Example(str(list(x)), round(self.function(*x), 8), x, part)

    def _row(self, random: Random, factor: float) -> tuple[float, ...]:
        return tuple(round(random.uniform(a / factor, b * factor), 2) for a, b in self.ranges)


LAWS = (
    Law(
        "gravity",
        lambda m1, m2, r: 7.3 * m1 * m2 / r**2 + 1.9,
        [(1, 9), (1, 9), (2, 6)],
        "Two bodies attract each other by gravity. x1 is the first mass m1, x2 is the second mass "
        "m2, x3 is their distance r, and y is the force.",
    ),
    Law(
        "projectile",
        lambda v, angle, g: 1.7 * v**2 * math.sin(2 * angle) / g - 3.1,
        [(4, 12), (0.15, 1.2), (2, 10)],
        "A ball is thrown over level ground on some planet. x1 is the initial velocity v, "
        "x2 is the launch angle θ in radians, x3 is the acceleration of gravity g, and y is the "
        "distance at which it lands.",
    ),
    Law(
        "discharge",
        lambda v0, t, r, c: 4.6 * v0 * math.exp(-t / (r * c)) + 2.4,
        [(3, 12), (0.5, 8), (1, 4), (0.5, 3)],
        "A capacitor discharges through a resistor. x1 is the initial voltage V0, x2 is the time "
        "t, x3 is the resistance R, x4 is the capacitance C, and y is the voltage at that time.",
    ),
    Law(
        "impedance",
        lambda v, r, x: 8.2 * v / math.hypot(r, x) - 1.3,
        [(5, 20), (1, 8), (1, 8)],
        "An alternating current flows through a resistor and a coil in series. x1 is the voltage "
        "V, x2 is the resistance R, x3 is the reactance X, and y is the current.",
    ),
)
