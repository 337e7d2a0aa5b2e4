"""What a source claims, as a suite declares it, and which runs bear on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.paired import Paired
from vmlbench.analysis.scores import Scores
from vmlbench.analysis.verdicts import Evidence
from vmlbench.suite import Arm
from vmlbench.task import Metric

# One of the runs' metrics, or a function that derives one with `Scores.measured`.
Measure = Metric | Callable[[Scores], Scores]


@dataclass(frozen=True)
class Beats:
    """With one model, the arm `better` does better than `worse`. Their tasks may differ."""

    better: Arm
    worse: Arm
    metric: Measure | None = None  # In place of the task's.
    worse_metric: Measure | None = None  # Where that side is read from another one.
    label: str = ""  # In place of the task's name.
    _: KW_ONLY
    # How much better: a factor for a heavy-tailed metric, else a difference. A factor under 1, or
    # a negative difference, claims only that the first side is no worse than that.
    by: float | None = None
    # From the scores of both sides, a reason why they say nothing about the claim, or "".
    unless: Callable[[Scores, Scores], str] | None = None

    @property
    def arms(self) -> tuple[Arm, ...]:
        return self.better, self.worse

    def evidence(self, board: Board, entrant: Entrant) -> Evidence:
        first, second = (board.scores(arm, entrant) for arm in self.arms)
        seeds = first.by_seed.keys() & second.by_seed.keys()
        first = _by(self.metric, first.at(seeds))
        second = _by(self.worse_metric or self.metric, second.at(seeds))
        paired = Paired.of(first, second)
        doubt = self.unless(first, second) if self.unless and not paired.obstacle else ""
        return Evidence(self.label or self.better.task.name, paired, self.by, doubt)


@dataclass(frozen=True)
class LargerIsBetter:
    """On one arm, each model does better than the next smaller one."""

    arm: Arm
    metric: Metric | None = None
    label: str = ""

    @property
    def arms(self) -> tuple[Arm, ...]:
        return (self.arm,)

    def evidence(self, board: Board) -> Iterator[Evidence]:
        for larger, smaller in board.size_steps(self.arm):
            sides = (board.scores(self.arm, side, self.metric) for side in (larger, smaller))
            label = f"{self.label or self.arm.task.name}: {larger.label} against {smaller.label}"
            yield Evidence(label, Paired.of(*sides))


@dataclass(frozen=True)
class Claim:
    text: str
    source: str  # Such as `Xiao et al., Table 1`.
    contrasts: Sequence[Beats | LargerIsBetter]  # One for each task.
    # If set, the claim is of no effect beyond this: a factor such as 2 for a heavy-tailed metric,
    # else a difference such as 0.05.
    margin: float | None = None


def _by(measure: Measure | None, scores: Scores) -> Scores:
    return (
        measure(scores) if callable(measure) else replace(scores, metric=measure or scores.metric)
    )
