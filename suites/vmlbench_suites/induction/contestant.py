"""One method's scores on several tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vmlbench.analysis.paired import Paired
from vmlbench.analysis.pooled import Pooled
from vmlbench.analysis.scores import Scores


@dataclass(frozen=True)
class Contestant:
    label: str
    method: str
    is_optimizer: bool  # It has the round's budget, and is no control.
    scores: Mapping[str, Scores]  # By task. One that it hasn't run may be there, with no runs.

    @cached_property
    def tasks(self) -> set[str]:
        return {task for task, scores in self.scores.items() if scores.runs}

    def at(self, prefix: str) -> "Contestant":
        """Its scores at a share of the budget, from the runs that were tested there."""

        def tested(scores: Scores) -> Scores:
            name = prefix + scores.metric.name
            runs = tuple(run for run in scores.runs if name in run.result.metrics)
            return replace(scores, runs=runs, prefix=prefix)

        return replace(self, scores={task: tested(each) for task, each in self.scores.items()})

    def mean(self, tasks: Sequence[str]) -> float | None:
        """None unless it has a score on each: a mean of other tasks would not compare."""
        means = [self.scores[task].mean for task in tasks if task in self.tasks]
        known = [mean for mean in means if mean is not None]
        return sum(known) / len(known) if tasks and len(known) == len(tasks) else None

    def against(self, others: Sequence["Contestant"], tasks: Sequence[str]) -> Pooled:
        """Pair it with the mean of `others`, on the tasks and seeds that all have."""
        pairs = []
        for task in (each for each in tasks if all(each in c.tasks for c in (self, *others))):
            own, *theirs = sides = [each.scores[task] for each in (self, *others)]
            seeds = set.intersection(*(set(side.by_seed) for side in sides))
            paired = [Paired.of(own.at(seeds), other.at(seeds)) for other in theirs]
            if seeds and all(each.pairs == len(seeds) for each in paired):  # On the same data.
                pairs.append(paired)
        return Pooled(pairs)
