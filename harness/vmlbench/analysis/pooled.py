"""One paired difference over several tasks, each of which counts the same."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

from vmlbench.analysis.chance import Chance
from vmlbench.analysis.paired import MAX_SILENCE, MIN_PAIRS, Paired


@dataclass(frozen=True)
class Pooled:
    """The tasks are taken as a sample, so their spread holds the chance of items and seeds too.

    That makes one seed enough. But a few tasks may agree by luck, so the interval is never
    narrower than the items and the seeds alone would make it.
    """

    # For each task, the first side against one other, or against several on the same seeds: then
    # against their mean.
    tasks: Sequence[Sequence[Paired]]

    @cached_property
    def _all(self) -> list[Paired]:
        return [paired for task in self.tasks for paired in task]

    @property
    def runs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(run for paired in self._all for run in paired.runs))

    @property
    def seeds(self) -> list[int]:
        """The numbers of seeds that the tasks have."""
        return sorted({paired.pairs for paired in self._all})

    @property
    def has_gain(self) -> bool:
        return bool(self.tasks) and not any(paired.failures for paired in self._all)

    @cached_property
    def obstacle(self) -> str:
        """Why there is no interval, if there is none."""
        if unfinished := sum(max(paired.unfinished for paired in task) for task in self.tasks):
            return f"unfinished runs: {unfinished}"
        if len(self.tasks) < MIN_PAIRS:
            return f"needs {MIN_PAIRS} tasks"
        if not self.has_gain:
            return "has failed runs"
        is_silent = fmean(min(paired.unanswered) for paired in self._all) > MAX_SILENCE
        return "both mostly unanswered" if is_silent else ""

    @cached_property
    def gains(self) -> list[float]:
        return [fmean(_by_seed(task)) for task in self.tasks]

    @property
    def gain(self) -> float:
        return fmean(self.gains)

    @property
    def interval(self) -> tuple[float, float]:
        reach = max(chance.reach() for chance in self._chances)
        most = 1 if all(paired.metric.is_percent for paired in self._all) else math.inf
        return max(self.gain - reach, -most), min(self.gain + reach, most)

    @property
    def p(self) -> float | None:
        """Two-sided. It is under 0.05 where the interval leaves out 0."""
        return None if self.obstacle else max(each.p(abs(self.gain)) for each in self._chances)

    @cached_property
    def _chances(self) -> tuple[Chance, Chance]:
        count = len(self.tasks)
        between = Chance(count, stdev(self.gains) / math.sqrt(count))
        observations = sum(max(task[0].items, task[0].pairs) for task in self.tasks)
        return between, Chance(observations, math.hypot(*map(_error, self.tasks)) / count)


def _by_seed(task: Sequence[Paired]) -> list[float]:
    return [*map(fmean, zip(*(paired.gains for paired in task), strict=True))]


def _error(task: Sequence[Paired]) -> float:
    """The standard error of one task's gain, from its items and its seeds."""
    gains, items = _by_seed(task), task[0].items
    by_item: defaultdict[Hashable, float] = defaultdict(float)
    for pulls in (each for paired in task for each in paired.pulls):
        for item, pull in pulls.items():
            by_item[item] += pull / len(gains) / len(task)
    of_seeds = stdev(gains) / math.sqrt(len(gains)) if len(gains) > 1 else 0
    # As in `Chance`, the test may have missed an item that goes to each side.
    missed = math.sqrt(2) / items if items and task[0].metric.is_percent else 0
    return math.hypot(*by_item.values(), of_seeds, missed)
