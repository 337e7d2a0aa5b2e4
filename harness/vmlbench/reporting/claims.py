"""What a source claims, as a suite declares it. `scorecard` judges it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vmlbench.task import Metric

if TYPE_CHECKING:
    from vmlbench.suite import Arm


@dataclass(frozen=True)
class Beats:
    """With one model, the arm `better` does better than `worse`. Their tasks may differ."""

    better: "Arm"
    worse: "Arm"
    metric: Metric | None = None  # Any of a run's metrics, in place of the task's.
    worse_metric: Metric | None = None  # Where that side is read from another one.
    label: str = ""  # In place of the task's name.

    @property
    def arms(self) -> tuple["Arm", ...]:
        return self.better, self.worse


@dataclass(frozen=True)
class LargerIsBetter:
    """On one arm, each model does better than the next smaller one."""

    arm: "Arm"
    metric: Metric | None = None
    label: str = ""

    @property
    def arms(self) -> tuple["Arm", ...]:
        return (self.arm,)


@dataclass(frozen=True)
class Claim:
    text: str
    source: str  # Such as `Xiao et al., Table 1`.
    contrasts: Sequence[Beats | LargerIsBetter]  # One for each task.
    # If set, the claim is of no effect beyond this: a factor such as 2 for a heavy-tailed metric,
    # else a difference such as 0.05.
    margin: float | None = None
