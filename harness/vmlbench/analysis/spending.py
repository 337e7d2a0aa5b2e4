"""What runs took: calls, tokens, money and time."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from math import fsum
from statistics import fmean
from typing import Any, Self

from vmlbench.store.runs import StoredRun


@dataclass(frozen=True)
class Bill:
    """The mean of one run."""

    calls: float
    failed: float
    tokens_in: float | None  # These are None where they are unknown for any call.
    tokens_out: float | None
    cost: float | None
    seconds: float | None  # Of the calls themselves, added up. Results format 1 doesn't have it.

    @classmethod
    def of(cls, runs: Sequence[StoredRun]) -> Self:
        roles = [spent for run in runs for spent in run.result.spending.values()]
        costs = [spent.cost for spent in roles if spent.cost is not None]
        times = [spent.seconds for spent in roles if spent.seconds is not None]
        counted = all(spent.has_counts for spent in roles)
        return cls(
            sum(spent.calls for spent in roles) / len(runs),
            sum(sum(spent.failures.values()) for spent in roles) / len(runs),
            sum(spent.usage.input for spent in roles) / len(runs) if counted else None,
            sum(spent.usage.output for spent in roles) / len(runs) if counted else None,
            fsum(costs) / len(runs) if len(costs) == len(roles) else None,
            fsum(times) / len(runs) if len(times) == len(roles) else None,
        )

    @classmethod
    def mean(cls, bills: Sequence[Self]) -> Self:
        fields = zip(*map(astuple, bills), strict=True)
        means: list[Any] = [None if None in values else fmean(values) for values in fields]
        return cls(*means)
