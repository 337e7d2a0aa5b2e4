"""What runs took: calls, tokens, money and time."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from math import fsum
from statistics import fmean
from typing import Any, ClassVar, Self

from vmlbench.reporting.cells import percent
from vmlbench.reporting.table import DASH
from vmlbench.store.runs import StoredRun


@dataclass(frozen=True)
class Bill:
    """The mean of one run."""

    COLUMNS: ClassVar = ("Calls", "Failed replies", "Tokens in", "Tokens out", "Cost", "Time")

    calls: float
    failed: float
    tokens_in: float
    tokens_out: float
    cost: float | None  # None where any price is unknown.
    seconds: float

    @classmethod
    def of(cls, runs: Sequence[StoredRun]) -> Self:
        roles = [spent for run in runs for spent in run.result.spending.values()]
        costs = [spent.cost for spent in roles if spent.cost is not None]
        return cls(
            sum(spent.calls for spent in roles) / len(runs),
            sum(sum(spent.failures.values()) for spent in roles) / len(runs),
            sum(spent.usage.input for spent in roles) / len(runs),
            sum(spent.usage.output for spent in roles) / len(runs),
            fsum(costs) / len(runs) if len(costs) == len(roles) else None,
            fmean(run.result.seconds for run in runs),
        )

    @classmethod
    def mean(cls, bills: Sequence[Self]) -> Self:
        fields = zip(*map(astuple, bills), strict=True)
        means: list[Any] = [None if None in values else fmean(values) for values in fields]
        return cls(*means)

    def texts(self) -> list[str]:
        """The cells under `COLUMNS`."""
        return [
            f"{self.calls:,.0f}",
            percent(self.failed / self.calls) if self.calls else DASH,
            f"{self.tokens_in:,.0f}",
            f"{self.tokens_out:,.0f}",
            DASH if self.cost is None else _dollars(self.cost),
            f"{self.seconds:.1f} s" if self.seconds < 100 else f"{self.seconds / 60:.1f} min",
        ]


MEASURES: dict[str, Callable[[Bill], float | None]] = {
    "US dollars": lambda bill: bill.cost,
    "Tokens": lambda bill: bill.tokens_in + bill.tokens_out,
    "Seconds": lambda bill: bill.seconds,
}


def _dollars(cost: float) -> str:
    if 0 < cost < 0.0001:
        return "<$0.0001"
    return f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"
