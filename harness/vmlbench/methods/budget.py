"""A limit on what one run may spend on training."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from vmlbench.chat import Request

TESTS = ("test/", "grid/")  # The places of the calls that are no part of training.
# The shares of a budget at which a run can be tested, by the prefix of their metrics.
SHARES = {"eighth_": 0.125, "quarter_": 0.25, "half_": 0.5, "three_quarters_": 0.75}

Rates = Mapping[str, tuple[float, float]]  # By role, dollars for a million tokens in and out.


class BudgetSpent(BaseException):
    """Training is over. No `except Exception` of a method can swallow it."""


@dataclass(frozen=True)
class TrainingBudget:
    limit: float
    unit: Literal["tokens", "dollars"]

    def amount(self, rates: Rates, role: str, read: int, written: int) -> float:
        """Cached tokens count in full, since a hit depends on timing and on other runs."""
        if self.unit == "tokens":
            return read + written
        return (read * rates[role][0] + written * rates[role][1]) / 1e6


@dataclass(frozen=True)
class Billing:
    """What a budget needs to know of a run's models. A replay makes no call, and needs nothing."""

    rates: Rates = field(default_factory=dict)
    most_tokens: Callable[[str, Request], tuple[int, int]] = lambda role, request: (0, 0)
