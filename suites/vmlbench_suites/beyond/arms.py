"""Each method on each task, with the same budget of calls."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from vmlbench.method import Method
from vmlbench.methods.forms import Forms
from vmlbench.methods.gepa import GEPA
from vmlbench.methods.vml import VML
from vmlbench.suite import Arm
from vmlbench.task import Task
from vmlbench_suites.beyond.tasks import ANIMALS, DECAY, MOONS
from vmlbench_suites.vml.tasks.plane import CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL, SINE, SINE_PRIOR
from vmlbench_suites.vml.tasks.text import NAMES

BUDGET = 110  # Calls for training: one epoch of plain VML.

# Developed on other data, with benchmarks/beyond_dev.py and benchmarks/quickstart_dev.py.
FORMULA = VML(
    formula=True,
    steps=10,
    candidates=11,
    holdout=30,
    patience=4,
    history=0,
    prefill=True,
    optimizer_temperature=1,
    optimizer_tokens=96,
)
WORDS = VML(
    prompt_set="brief",
    prefill=True,
    steps=2,
    batch_size=16,
    history=0,
    candidates=3,
    holdout=12,
    patience=1,
    learner_tokens=64,
    optimizer_tokens=64,
)


@dataclass(frozen=True)
class Contest:
    task: Task[Any]
    method: VML = FORMULA
    prior: str = ""

    def _arm(self, method: Method, *tests: str) -> Arm:
        given = method.model_copy(update={"prior": self.prior}) if self.prior else method
        return Arm(self.task, given, tests=frozenset(tests))

    @cached_property
    def title(self) -> str:
        return f"{self.task.name} with its prior" if self.prior else self.task.name

    @cached_property
    def plain(self) -> Arm:
        return replace(self._arm(VML(epochs=1)), shortens=self._arm(VML()))

    @cached_property
    def gepa(self) -> Arm:
        return self._arm(GEPA(budget=BUDGET))

    @cached_property
    def ours(self) -> Arm:
        """A formula's decision boundary costs no call."""
        return self._arm(self.method, "grid") if self.method.formula else self._arm(self.method)

    @cached_property
    def forms(self) -> dict[str, Arm]:
        families = {"Random forms": Forms(), "Polynomials": Forms(family="polynomial")}
        return {k: Arm(self.task, forms) for k, forms in families.items() if self.method.formula}


TARGETED = (
    Contest(LINEAR),
    Contest(POLYNOMIAL),
    Contest(SINE, prior=SINE_PRIOR),
    Contest(CIRCLES),
    Contest(NAMES, WORDS),
)
FRESH = (Contest(DECAY), Contest(MOONS), Contest(ANIMALS, WORDS))
CONTESTS = (*TARGETED, *FRESH)
