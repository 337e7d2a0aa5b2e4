"""The scores of one arm and model over its seeds."""

import math
from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, stdev
from typing import Any, Self

from msgspec import structs

from vmlbench.analysis.gaps import Gap, Missing
from vmlbench.analysis.items import Items, items_of
from vmlbench.store.runs import StoredRun
from vmlbench.task import Metric, Task

ByItem = Callable[[StoredRun], Sequence[tuple[Hashable, float]]]  # Test items, with a value each.


@dataclass(frozen=True)
class Scores:
    """Complete runs, in the order of their seeds. A failed run has None for its value."""

    metric: Metric
    runs: tuple[StoredRun, ...] = ()
    prefix: str = ""  # Of every metric's name: `initial_` gives the test before training.
    seeds: int = 0  # How many runs there should be.
    origin: Gap | None = None  # How to make them, where that is known.
    task: Task[Any] | None = field(default=None, kw_only=True)
    by_item: ByItem | None = field(default=None, kw_only=True)  # `averaged` sets it.
    missing: tuple[Missing, ...] = field(default=(), kw_only=True)

    @property
    def gap(self) -> Gap | None:
        return self.origin if len(self.runs) < self.seeds else None

    def gap_in(self, test: str) -> Gap | None:
        """Like `gap`, but each run must also have `test`, one of those that `--curves` adds."""
        if self.origin and (self.gap or any(test not in run.result.tests for run in self.runs)):
            return replace(self.origin, options=(*self.origin.options, "--curves"))
        return None

    def at(self, seeds: Container[int]) -> Self:
        return replace(self, runs=tuple(run for run in self.runs if run.manifest.seed in seeds))

    @property
    def by_seed(self) -> dict[int, float | None]:
        return {run.manifest.seed: self.value(run) for run in self.runs}

    def value(self, run: StoredRun) -> float | None:
        """The run's score, or None if it has none or left too much unanswered."""
        silent = self.unanswered(run) > self.metric.max_unanswered
        return None if silent else self._read(run, self.metric.name)

    def unanswered(self, run: StoredRun) -> float:
        """A share such as `train_unanswered` bears on the metrics whose names start as its does."""
        name = self.metric.name
        starts = [name[: n + 1] for n, letter in enumerate(name) if letter == "_"]
        return max(self._read(run, f"{start}unanswered") or 0 for start in ("", *starts))

    def measured(self, metric: Metric, measure: Callable[[StoredRun], float | None]) -> Self:
        """The same runs by a metric that they don't store, such as one read from their details."""

        def with_value(run: StoredRun) -> StoredRun:
            value = measure(run)
            finite = value if value is not None and math.isfinite(value) else None
            metrics = run.result.metrics | {self.prefix + metric.name: finite}
            return replace(run, result=structs.replace(run.result, metrics=metrics))

        return replace(self, metric=metric, runs=tuple(map(with_value, self.runs)), by_item=None)

    def averaged(self, metric: Metric, by_item: ByItem) -> Self:
        """Like `measured`, for a mean over test items. Its intervals cover those too."""

        def mean(run: StoredRun) -> float | None:
            values = by_item(run)
            return sum(value / len(values) for _, value in values) if values else None

        return replace(self.measured(metric, mean), by_item=by_item)

    def items(self, run: StoredRun) -> Items | None:
        """How the run's score rests on its test items, if it is a score of any."""
        if self.by_item:
            return Items.of_mean(self.by_item(run))
        return items_of(run, self.task, self.prefix + self.metric.name) if self.task else None

    def _read(self, run: StoredRun, name: str) -> float | None:
        return run.result.metrics.get(self.prefix + name)

    def rank(self, value: float | None) -> float:
        """Return a sort key: the best value first, and a failed run last."""
        if value is None:
            return math.inf
        return -self.metric.sign * value

    @property
    def best_run(self) -> StoredRun:
        return min(self.runs, key=lambda run: self.rank(self.value(run)))

    @property
    def best(self) -> float | None:
        return self.value(self.best_run) if self.runs else None

    @property
    def failed(self) -> int:
        return sum(value is None for value in self.by_seed.values())

    @property
    def values(self) -> list[float]:
        """Every run's value, or none at all if a run failed: the rest would flatter the cell."""
        values = [value for value in self.by_seed.values() if value is not None]
        return values if len(values) == len(self.runs) else []

    @property
    def mean(self) -> float | None:
        values = self.values
        return math.fsum(value / len(values) for value in values) if values else None

    @property
    def median(self) -> float | None:
        """A failed run counts as the worst, so this is None once half of the runs have failed."""
        ordered = sorted(self.by_seed.values(), key=self.rank)
        low, high = (ordered[(len(ordered) - n) // 2] if ordered else None for n in (1, 0))
        return None if low is None or high is None else low / 2 + high / 2

    @property
    def spread(self) -> float | None:
        """The sample standard deviation. Values that differ by rounding alone have none."""
        if len(values := self.values) < 2:
            return None
        return 0.0 if math.isclose(min(values), max(values), rel_tol=1e-12) else stdev(values)

    def share(self, name: str) -> float | None:
        """Average a share of the test, such as `unanswered`, over the runs that have it."""
        shares = [share for run in self.runs if (share := self._read(run, name)) is not None]
        return fmean(shares) if shares else None
