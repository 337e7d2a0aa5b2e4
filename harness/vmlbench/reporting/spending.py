"""What runs took: calls, tokens, money and time."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from math import fsum
from statistics import fmean
from typing import Any, ClassVar, Self

from vmlbench.reporting.cells import percent
from vmlbench.reporting.table import DASH
from vmlbench.store.runs import StoredRun

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Bill:
    """The mean of one run."""

    COLUMNS: ClassVar = ("Calls", "Failed replies", "Tokens in", "Tokens out", "Cost", "Time")

    calls: float
    failed: float
    tokens_in: float | None  # These three are None where they are unknown for any call.
    tokens_out: float | None
    cost: float | None
    seconds: float

    @classmethod
    def of(cls, runs: Sequence[StoredRun]) -> Self:
        roles = [spent for run in runs for spent in run.result.spending.values()]
        costs = [spent.cost for spent in roles if spent.cost is not None]
        counted = all(spent.has_counts for spent in roles)
        return cls(
            sum(spent.calls for spent in roles) / len(runs),
            sum(sum(spent.failures.values()) for spent in roles) / len(runs),
            sum(spent.usage.input for spent in roles) / len(runs) if counted else None,
            sum(spent.usage.output for spent in roles) / len(runs) if counted else None,
            fsum(costs) / len(runs) if len(costs) == len(roles) else None,
            fmean(run.result.seconds for run in runs),
        )

    @classmethod
    def mean(cls, bills: Sequence[Self]) -> Self:
        fields = zip(*map(astuple, bills), strict=True)
        means: list[Any] = [None if None in values else fmean(values) for values in fields]
        return cls(*means)

    @property
    def _cost_text(self) -> str:
        if self.cost is not None:
            return _dollars(self.cost)
        return UNKNOWN if self.tokens_in is None else DASH  # A dash is for want of a price.

    def texts(self) -> list[str]:
        """The cells under `COLUMNS`."""
        return [
            f"{self.calls:,.0f}",
            percent(self.failed / self.calls) if self.calls else DASH,
            UNKNOWN if self.tokens_in is None else f"{self.tokens_in:,.0f}",
            UNKNOWN if self.tokens_out is None else f"{self.tokens_out:,.0f}",
            self._cost_text,
            f"{self.seconds:.1f} s" if self.seconds < 100 else f"{self.seconds / 60:.1f} min",
        ]


MEASURES: dict[str, Callable[[Bill], float | None]] = {
    "US dollars": lambda bill: bill.cost,
    "Tokens": lambda bill: (bill.tokens_in or 0) + (bill.tokens_out or 0) or None,
    "Seconds": lambda bill: bill.seconds,
}


def _dollars(cost: float) -> str:
    if 0 < cost < 0.0001:
        return "<$0.0001"
    return f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"
