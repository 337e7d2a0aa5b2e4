"""Normalised regret: an error on the scale of its task's two fixed bounds."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from vmlbench.hpo.searchers import Trial

# What a reference search found, which is none of the searchers. `benchmarks/bayesmark.py` makes it.
BOUNDS = Path(__file__).with_name("bounds.json")


class Bounds(NamedTuple):
    best: float
    worst: float
    held_out: float  # The error of the best configuration on the held-out rows.


@cache
def bounds() -> dict[str, Bounds]:
    stored = json.loads(BOUNDS.read_bytes())
    return {task: Bounds(*(each[key] for key in Bounds._fields)) for task, each in stored.items()}


class Measure(NamedTuple):
    """The best configuration of a search's first trials, by one of its two errors."""

    trials: int
    held_out: bool = False


@dataclass(frozen=True)
class Course:
    """Each trial of a search that was the best so far: its number, error and held-out error."""

    task: str
    records: Sequence[tuple[int, float, float | None]]
    trials: float

    @classmethod
    def of(cls, task: str, trials: Iterable[Trial], budget: float) -> Self:
        records: list[tuple[int, float, float | None]] = []
        for number, trial in enumerate(trials, 1):
            if trial.rank < (records[-1][1] if records else math.inf):
                records.append((number, trial.rank, trial.test_error))
        return cls(task, records, budget)

    def error(self, measure: Measure) -> float:
        """It is infinite if no trial had a result, or the refit failed."""
        reached = [record for record in self.records if record[0] <= measure.trials]
        _, error, held_out = reached[-1] if reached else (0, None, None)
        chosen = held_out if measure.held_out else error
        return math.inf if chosen is None else chosen

    def regret(self, measure: Measure) -> float:
        """At most 1, so that no one diverged fit decides a mean. Below 0, it beat the reference."""
        best, worst, held_out = bounds()[self.task]
        return min(
            1.0, (self.error(measure) - (held_out if measure.held_out else best)) / (worst - best)
        )
